//! Logs and event streams, in one pass.

use super::Format;

pub const FORMATS: &[Format] = &[];

/// The rules' log patterns, prepared once for any number of files.
pub struct Scanner {}

impl Scanner {
    pub fn new(_patterns: &[crate::model::log::LogPattern], _focus: &crate::model::log::Focus) -> Self {
        Self {}
    }
}

/// Reads free text in one pass: log records, and any thread dumps or state dumps among them.
pub fn scan(_entry: crate::bundle::Entry, _scanner: &Scanner, _artifact: &mut crate::model::Artifact) {}
