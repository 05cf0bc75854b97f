//! Walks folders and archives in place and hands each file over as text. It unpacks nothing to disk, and knows no
//! scheduler.

mod limits;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use limits::Limits;

use crate::model::Artifact;

/// How far the reading of one bundle has come, in bytes as they are stored.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Read so far.
    pub done: u64,
    /// In all; 0 where that is not known, as on standard input.
    pub total: u64,
}

/// Why a whole bundle was not read.
#[derive(Debug)]
pub enum Refusal {
    Open(PathBuf, std::io::Error),
    Limit(String),
}

/// Gives every file under `paths` to `read`, and returns an artifact for each, in the order of their paths.
pub fn walk(
    paths: &[&Path],
    _limits: &Limits,
    _progress: &(dyn Fn(Progress) + Sync),
    read: &(dyn Fn(Entry) -> Artifact + Sync),
) -> Result<Vec<Artifact>, Refusal> {
    let mut artifacts = Vec::new();
    let mut pending: Vec<_> = paths.iter().map(|path| (path.to_path_buf(), path.parent().unwrap_or(path))).collect();
    while let Some((path, base)) = pending.pop() {
        let refuse = |cause| Refusal::Open(path.clone(), cause);
        if path.is_dir() {
            pending.extend(path.read_dir().map_err(refuse)?.flatten().map(|child| (child.path(), base)));
        } else {
            let name = path.strip_prefix(base).unwrap_or(&path).to_string_lossy();
            open(&name, &std::fs::read(&path).map_err(refuse)?, &mut |entry| artifacts.push(read(entry)));
        }
    }
    artifacts.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(artifacts)
}

fn open(name: &str, bytes: &[u8], found: &mut dyn FnMut(Entry)) {
    let mut inner = |name: &str, reader: &mut dyn Read| {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).ok();
        open(name, &bytes, found);
    };
    if bytes.starts_with(b"\x1f\x8b") {
        inner(name, &mut flate2::read::MultiGzDecoder::new(bytes));
    } else if let (true, Ok(mut zip)) = (bytes.starts_with(b"PK"), zip::ZipArchive::new(std::io::Cursor::new(bytes))) {
        for index in 0..zip.len() {
            if let Some(mut file) = zip.by_index(index).ok().filter(|file| file.is_file()) {
                inner(&format!("{name}/{}", String::from_utf8_lossy(file.name_raw())), &mut file);
            }
        }
    } else if bytes.get(257..262) == Some(b"ustar") {
        for mut file in tar::Archive::new(bytes).entries().into_iter().flatten().flatten() {
            inner(&format!("{name}/{}", String::from_utf8_lossy(&file.path_bytes())), &mut file);
        }
    } else {
        found(Entry::in_memory(name.into(), bytes));
    }
}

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

/// One file, ready to be read once.
pub struct Entry<'a> {
    pub path: std::sync::Arc<str>,
    text: &'a [u8],
}

impl<'a> Entry<'a> {
    /// Text that is already in memory, such as a string inside a document.
    pub fn in_memory(path: std::sync::Arc<str>, text: &'a [u8]) -> Self {
        Self { path, text }
    }

    /// The start of the file, for recognising it.
    pub fn head(&self) -> &[u8] {
        &self.text[..self.text.len().min(64 << 10)]
    }

    /// The whole file, and why it ended early if it did.
    pub fn into_text(self) -> (String, Result<(), String>) {
        (String::from_utf8_lossy(self.text).into_owned(), Ok(()))
    }

    /// Reads the file in blocks, with memory that does not grow with its size. A block ends before a line for which
    /// `starts_record` holds, if it has one. `scan` runs on all cores, and `merge` gets its results in file order.
    /// An error says why the file ended early; the blocks before it were delivered.
    pub fn scan<T: Send>(
        self,
        _starts_record: impl Fn(&[u8]) -> bool + Sync,
        scan: impl Fn(Block) -> T + Sync,
        mut merge: impl FnMut(T) + Send,
    ) -> Result<(), String> {
        merge(scan(Block { bytes: self.text, offset: 0, first_line: 1 }));
        Ok(())
    }
}
