//! The records that a rule's log pattern matched.

use std::collections::BTreeMap;

use crate::facts::schema::subject;

subject! {
    /// The log records that match a rule's pattern: one fact for each group of its `group_by` captures.
    pub struct LogHits as "log" {
        /// The values of the `group_by` captures, or the log's file name where the rule has none.
        pub name: String,
        /// Records that matched.
        pub count: i64,
        /// The most that fell within any one `window_secs` of the rule.
        pub peak: Option<i64>,
        /// When the first was written, in ms since the epoch.
        pub first_ms: Option<i64>,
        /// When the last was written, in ms since the epoch.
        pub last_ms: Option<i64>,
        /// Seconds from the last to the capture, or to the end of the log where nothing else dates the capture.
        pub age_secs: Option<i64>,
        /// The pattern's named captures in the last record.
        pub captures: BTreeMap<String, String>,
        /// The first line of the last record's message.
        pub text: String,
    }
    hidden {
        /// The pattern's place among those that the scan was given.
        pub pattern: usize,
    }
}
