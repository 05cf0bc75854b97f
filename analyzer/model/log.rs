//! What is kept of a log or an event stream after its one pass.

/// What a rule looks for in log records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogPattern {
    /// A regular expression, already checked, that is searched for in each record with its stack trace.
    pub regex: String,
    /// Named captures whose values separate the hits into groups.
    pub group_by: Vec<String>,
    /// The span in which the peak rate is counted.
    pub window_secs: Option<i64>,
}

/// The part of a log that outlives the scan.
#[derive(Clone, Debug, Default)]
pub struct Log {}

/// Narrows the timeline and the log findings.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    pub since_ms: Option<i64>,
    pub until_ms: Option<i64>,
    pub application: Option<String>,
}
