//! Bytes to model: one module for each format. A parser never judges, and a bad file costs only its own facts.

pub mod document;
pub mod logs;
pub mod threads;
pub mod yarn;
pub mod yunikorn;

use crate::model::{Artifact, Source};

/// A format that is read as a whole text. Whatever no format recognises is streamed through [`logs::scan`].
pub struct Format {
    /// The artifact's kind, unless `read` names a closer one.
    pub kind: &'static str,
    /// Judges by the start of the text, from which prompts, HTTP headers and blank lines were already cut.
    pub recognises: fn(head: &str) -> bool,
    /// Reads `text`, which begins at `start`, into the artifact.
    pub read: fn(text: &str, start: &Source, artifact: &mut Artifact),
}
