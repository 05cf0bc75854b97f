//! Zip archives: by their index and in parallel where there is one, else member after member.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use zip::ZipArchive;
use zip::result::ZipError;

use super::folder::not_a_file;
use super::limits::Budget;
use super::readers::{counted, describe, expecting, locked, peek};
use super::signature::{self, Packing};
use super::unpack::{ARCHIVE, Place, Walk};
use crate::model::Artifact;

const ENCRYPTED: &str = "in an encrypted zip archive: unpack it with its password first";

pub fn read(walk: &Walk, place: &Place, mut reader: impl Read + Seek + Clone + Send + Sync) {
    // An index at another offset belongs to a zip within this one, whose own was cut off. One that repeats a name
    // hides all but the last of them.
    let archive = ZipArchive::new(reader.clone()).ok().filter(|it| it.offset() == 0 && !it.has_duplicate_names());
    let Some(archive) = archive else {
        return match reader.rewind() {
            Ok(()) => read_in_order(walk, place, reader),
            Err(error) => walk.record_damage(place, &describe(&error)),
        };
    };
    if walk.budget.add_entries(archive.len() as u64).is_err() {
        return;
    }
    let mut members = Vec::new();
    for (index, member) in (0..archive.len()).filter_map(|index| Some((index, archive.by_index_data(index).ok()?))) {
        let inner = place.member(member.name_raw(), Some(member.size()));
        if member.is_symlink() {
            walk.record(not_a_file(&inner.name, true));
        } else if member.encrypted() {
            walk.record(Artifact::unreadable(&inner.name, "unknown", ENCRYPTED));
        } else if !member.is_dir() {
            members.push((index, inner, member.size()));
        }
    }
    // The index tells at once what would take long to find out by inflating. Heap dumps and their like are not read.
    let total = |sizes: &mut dyn Iterator<Item = u64>| sizes.fold(0, u64::saturating_add);
    if total(&mut members.iter().map(|(_, _, size)| *size)) > walk.budget.limits.max_inflated_bytes {
        let is_read = |index: usize, inner: &Place| {
            let start = archive.clone().by_index(index).map(|member| peek(member, signature::LENGTH).0);
            !matches!(signature::packing(&inner.name, &start.unwrap_or_default()), Packing::Useless(_))
        };
        let read = members.iter().filter(|(index, inner, _)| is_read(*index, inner));
        if walk.budget.allow_inflated(total(&mut read.map(|(_, _, size)| *size))).is_err() {
            return;
        }
    }
    let open = |(index, inner, size): (usize, Place, u64)| match archive.clone().by_index(index) {
        Ok(member) => walk.open_inflated(&inner, expecting(member, size)),
        Err(error) => walk.record(Artifact::unreadable(&inner.name, "unknown", format!("cannot be unpacked: {error}"))),
    };
    super::largest_first(members, |(_, _, size)| *size, open);
}

/// Reads an archive whose index is missing or out of reach, by the header before each member.
pub fn read_in_order(walk: &Walk, place: &Place, reader: impl Read) {
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let mut members = || {
        while next_member(&mut reader)? {
            walk.budget.add_entries(1)?;
            read_member(walk, place, &mut reader)?;
        }
        Ok(())
    };
    match members() {
        Ok(()) => {}
        Err(ZipError::Io(error)) => walk.record_damage(place, &describe(&error)),
        Err(error) => walk.record_damage(place, &format!("cannot be read to its end: {error}")),
    }
}

const MEMBER: [u8; 4] = *b"PK\x03\x04";

/// Moves past the next member's signature; false if the index comes first.
fn next_member(reader: &mut impl BufRead) -> io::Result<bool> {
    let mut last = [0; 4];
    for byte in reader.bytes() {
        last = [last[1], last[2], last[3], byte?];
        match &last {
            &MEMBER => return Ok(true),
            b"PK\x01\x02" | b"PK\x05\x06" => return Ok(false),
            _ => {}
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

fn read_member(walk: &Walk, archive: &Place, reader: &mut impl BufRead) -> Result<(), ZipError> {
    const IS_ENCRYPTED: u16 = 1;
    const SIZE_FOLLOWS: u16 = 8;
    const DEFLATE: u16 = 8;
    let mut header = [0; 26];
    reader.read_exact(&mut header)?;
    let field = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
    let (flags, method, name_length, extra_length) = (field(2), field(4), field(22), field(24));

    if flags & (IS_ENCRYPTED | SIZE_FOLLOWS) == 0 {
        let mut whole = MEMBER.chain(header.as_slice()).chain(reader);
        if let Some(member) = zip::read::read_zipfile_from_stream(&mut whole)?.filter(|member| !member.is_dir()) {
            let size = member.size();
            walk.open_inflated(&archive.member(member.name_raw(), Some(size)), expecting(member, size));
        }
        return Ok(());
    }
    // The library cannot stream a member whose size follows it, as Java and macOS write them; deflate marks its own end.
    let mut name = vec![0; usize::from(name_length) + usize::from(extra_length)];
    reader.read_exact(&mut name)?;
    let inner = archive.member(&name[..name_length.into()], None);
    if inner.name.ends_with('/') {
        return Ok(());
    } else if flags & IS_ENCRYPTED != 0 {
        walk.record(Artifact::unreadable(&inner.name, "unknown", ENCRYPTED));
    } else if method == DEFLATE {
        let mut decoder = flate2::bufread::DeflateDecoder::new(reader);
        walk.open_inflated(&inner, &mut decoder);
        io::copy(&mut counted(decoder, |read| walk.budget.add_inflated(read)), &mut io::sink())?;
    } else {
        walk.record(Artifact::unreadable(&inner.name, ARCHIVE, "its length is known only to the archive's lost index"));
    }
    Ok(())
}

/// A file that several threads read, each at its own position.
#[derive(Clone)]
pub struct SharedFile<'a> {
    /// With the position that it was left at, if that is known.
    file: Arc<Mutex<(BufReader<&'a File>, Option<u64>)>>,
    position: u64,
    budget: &'a Budget<'a>,
}

impl<'a> SharedFile<'a> {
    pub fn of(file: &'a File, budget: &'a Budget<'a>) -> Self {
        Self { file: Arc::new(Mutex::new((BufReader::new(file), None))), position: 0, budget }
    }
}

impl Read for SharedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, left_at) = &mut *locked(&self.file);
        match left_at.take().and_then(|left_at| self.position.checked_signed_diff(left_at)) {
            Some(distance) => file.seek_relative(distance)?,
            None => drop(file.seek(SeekFrom::Start(self.position))?),
        }
        let read = file.read(buffer)?;
        self.position += read as u64;
        *left_at = Some(self.position);
        self.budget.add_stored(read as u64)?;
        Ok(read)
    }
}

impl Seek for SharedFile<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => locked(&self.file).0.get_ref().metadata()?.len().checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
