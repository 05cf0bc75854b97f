//! Bytes to model: one module for each format. A parser never judges, and a bad file costs only its own facts.

pub mod document;
pub mod logs;
pub mod threads;
pub mod yarn;
pub mod yunikorn;

use crate::bundle::Entry;
use crate::model::{Artifact, Source};

/// Recognises one file by its content, and reads it.
pub fn read<'a>(entry: Entry, scanner: impl FnOnce() -> &'a logs::Scanner, keep_text: bool) -> Artifact {
    let mut artifact = Artifact { path: entry.path.clone(), kind: "unknown", ..Artifact::default() };
    let head = String::from_utf8_lossy(entry.head());
    let offset = head.len() - head.trim_start().len();
    let mut formats = [yarn::FORMATS, yunikorn::FORMATS, threads::FORMATS, logs::FORMATS].into_iter().flatten();
    let Some(format) = formats.find(|format| (format.recognises)(&head[offset..])) else {
        logs::scan(entry, scanner(), &mut artifact);
        return artifact;
    };
    let line = 1 + head[..offset].matches('\n').count() as u64;
    let start = Source { path: entry.path.clone(), line, offset: offset as u64 };
    let (text, _) = entry.into_text();
    artifact.kind = format.kind;
    (format.read)(&text[offset..], &start, &mut artifact);
    artifact.text = keep_text.then_some(text);
    artifact
}

/// A format that is read as a whole text. Whatever no format recognises is streamed through [`logs::scan`].
pub struct Format {
    /// The artifact's kind, unless `read` names a closer one.
    pub kind: &'static str,
    /// Judges by the start of the text, from which prompts, HTTP headers and blank lines were already cut.
    pub recognises: fn(head: &str) -> bool,
    /// Reads the one document at the beginning of `text`, which lies at `start`, into the artifact, and returns its
    /// length: other replies or a prompt may follow it. Where its end cannot be told, it takes all of `text`.
    pub read: fn(text: &str, start: &Source, artifact: &mut Artifact) -> usize,
}
