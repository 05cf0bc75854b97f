//! Logs and event streams, in one pass.

use super::{Format, threads};
use crate::bundle::Entry;
use crate::model::log::{Focus, LogPattern};
use crate::model::{Artifact, Status};

pub const FORMATS: &[Format] = &[];

/// The rules' log patterns, prepared once for any number of files.
pub struct Scanner {}

impl Scanner {
    pub fn new(_patterns: &[LogPattern], _focus: &Focus) -> Self {
        Self {}
    }
}

/// Reads free text in one pass: log records, and any thread dumps or state dumps among them.
pub fn scan(entry: Entry, _scanner: &Scanner, artifact: &mut Artifact) {
    let mut dumps = threads::DumpReader::default();
    let ended = entry.scan(threads::starts_record, threads::scan_block, |scanned| dumps.add(scanned));
    dumps.finish(artifact);
    if artifact.dumps.is_empty() {
        artifact.status = Status::Ignored;
    } else if artifact.kind.is_empty() {
        artifact.kind = "thread-dump";
    }
    if let Err(problem) = ended {
        artifact.damaged(problem);
    }
}
