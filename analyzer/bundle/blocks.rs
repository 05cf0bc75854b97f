//! Spreads one stream over all cores.
//!
//! The calling thread reads, which for an archive means that it inflates, and cuts what it reads into blocks of whole
//! records. Idle threads take the blocks from a short queue; when it is full the caller takes one itself. So reading
//! overlaps with scanning, nobody waits for a busy pool, and a few buffers serve a file of any size.

use std::collections::{BTreeMap, VecDeque};
use std::io::{ErrorKind, Read};
use std::sync::Mutex;

use memchr::{memchr_iter, memrchr};

use super::limits;
use super::readers::{describe, locked};

/// Small enough to stay in a core's cache, large enough that handing it over costs next to nothing.
const BLOCK_BYTES: usize = 256 << 10;

/// A run of whole records from a streamed file.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// UTF-8, apart from stray bytes.
    pub bytes: &'a [u8],
    /// Bytes of the file before this block.
    pub offset: u64,
    /// The number of its first line, counted from 1.
    pub first_line: u64,
}

pub fn scan<T: Send>(
    mut cutter: Cutter,
    scan: impl Fn(Block) -> T + Sync,
    merge: impl FnMut(T) + Send,
) -> Result<(), String> {
    let queue: Mutex<VecDeque<(u64, Piece)>> = Mutex::default();
    let spare_buffers: Mutex<Vec<Vec<u8>>> = Mutex::default();
    let results = Mutex::new(InOrder { next: 0, waiting: BTreeMap::new(), merge });
    let scan_one = || {
        let Some((number, piece)) = locked(&queue).pop_front() else { return false };
        let result = scan(Block { bytes: &piece.buffer[..piece.length], offset: piece.offset, first_line: piece.line });
        locked(&spare_buffers).push(piece.buffer);
        locked(&results).add(number, result);
        true
    };
    let helpers = rayon::current_num_threads() - 1;
    let cut_next = |cutter: &mut Cutter| {
        let buffer = locked(&spare_buffers).pop();
        cutter.next(buffer.unwrap_or_else(|| vec![0; 2 * BLOCK_BYTES]))
    };
    rayon::in_place_scope(|scope| {
        let mut number = 0;
        while let Some(piece) = cut_next(&mut cutter) {
            locked(&queue).push_back((number, piece));
            number += 1;
            if locked(&queue).len() > 4 * helpers {
                scan_one();
            } else if cutter.ended.is_none() {
                scope.spawn(|_| while scan_one() {});
            }
        }
        while scan_one() {}
    });
    cutter.ended.unwrap_or(Ok(()))
}

/// Holds results back until those before them are in.
struct InOrder<T, F> {
    next: u64,
    waiting: BTreeMap<u64, T>,
    merge: F,
}

impl<T, F: FnMut(T)> InOrder<T, F> {
    fn add(&mut self, number: u64, result: T) {
        self.waiting.insert(number, result);
        while let Some(result) = self.waiting.remove(&self.next) {
            (self.merge)(result);
            self.next += 1;
        }
    }
}

/// A block that owns its bytes.
struct Piece {
    buffer: Vec<u8>,
    length: usize,
    offset: u64,
    line: u64,
}

/// Cuts a stream into pieces. Where it cuts depends on the content alone, never on how the reads fell.
pub struct Cutter<'a> {
    reader: &'a mut dyn Read,
    starts_record: &'a dyn Fn(&[u8]) -> bool,
    max_line_bytes: u64,
    /// What was read past the last cut.
    carried: Vec<u8>,
    offset: u64,
    line: u64,
    ended: Option<Result<(), String>>,
}

impl<'a> Cutter<'a> {
    pub fn new(
        reader: &'a mut dyn Read,
        starts_record: &'a dyn Fn(&[u8]) -> bool,
        (offset, line): (u64, u64),
        max_line_bytes: u64,
    ) -> Self {
        Self { reader, starts_record, max_line_bytes, carried: Vec::new(), offset, line, ended: None }
    }

    fn next(&mut self, mut buffer: Vec<u8>) -> Option<Piece> {
        if self.ended.is_some() {
            return None;
        }
        let mut filled = self.carried.len();
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        let length = loop {
            let before = filled;
            filled = self.fill(&mut buffer, filled);
            let last_newline = memrchr(b'\n', &buffer[before..filled]).map(|at| before + at);
            match (last_newline, &self.ended) {
                (_, Some(_)) => break filled,
                (Some(at), None) => break self.cut(&buffer[..=at]),
                (None, None) if filled as u64 > self.max_line_bytes => break self.refuse_line(&buffer[..filled]),
                (None, None) => {}
            }
        };
        self.carried.clear();
        self.carried.extend_from_slice(&buffer[length..filled]);
        let (offset, line) = (self.offset, self.line);
        self.offset += length as u64;
        self.line += memchr_iter(b'\n', &buffer[..length]).count() as u64;
        (length > 0).then_some(Piece { buffer, length, offset, line })
    }

    /// Reads one block's worth after the first `filled` bytes, and returns the new count.
    fn fill(&mut self, buffer: &mut Vec<u8>, mut filled: usize) -> usize {
        let wanted = filled + BLOCK_BYTES;
        buffer.resize(buffer.len().max(wanted), 0);
        while filled < wanted && self.ended.is_none() {
            match self.reader.read(&mut buffer[filled..wanted]) {
                Ok(0) => self.ended = Some(Ok(())),
                Ok(read) => filled += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => self.ended = Some(Err(describe(&error))),
            }
        }
        filled
    }

    /// The start of the last record among whole lines, or else their end.
    fn cut(&self, lines: &[u8]) -> usize {
        let mut end = lines.len() - 1;
        while let Some(newline) = memrchr(b'\n', &lines[..end]) {
            if (self.starts_record)(&lines[newline + 1..end]) {
                return newline + 1;
            }
            end = newline;
        }
        lines.len()
    }

    /// Ends the file before the unfinished line at the end of `bytes`.
    fn refuse_line(&mut self, bytes: &[u8]) -> usize {
        let line = self.line + memchr_iter(b'\n', bytes).count() as u64;
        let most = limits::size(self.max_line_bytes);
        self.ended = Some(Err(format!("line {line} is longer than {most}; --max-line-bytes raises the limit")));
        memrchr(b'\n', bytes).map_or(0, |at| at + 1)
    }
}
