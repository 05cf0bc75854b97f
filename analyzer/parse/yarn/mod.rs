//! The ResourceManager's replies and configuration files.

use super::Format;

pub const FORMATS: &[Format] = &[];

/// The Fair Scheduler's state dumps in one log.
#[derive(Default)]
pub struct StateDumps {}

impl StateDumps {
    /// A log message is part of a state dump if it starts with one of these.
    pub const PREFIXES: &[&str] = &["FairScheduler state: ", "Cluster Capacity: ", "{Name: root, "];

    /// Takes such messages in order. `local_ms` is the record's time, read as if it were UTC.
    pub fn add(&mut self, _message: &str, _local_ms: i64, _source: crate::model::Source) {}

    /// Puts the samples into the artifact.
    pub fn finish(self, _artifact: &mut crate::model::Artifact) {}
}
