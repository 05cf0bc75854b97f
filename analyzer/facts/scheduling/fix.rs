//! A change that replay found to help.

use std::collections::BTreeMap;

use crate::facts::schema::record;

record! {
    /// The smallest change of settings that frees what a gate holds back.
    pub struct Fix as "fix" {
        /// The new value of each setting.
        pub set: BTreeMap<String, String>,
        /// The present value of each, where it has one.
        pub was: BTreeMap<String, String>,
        /// How to apply it: a command, or the file to edit.
        pub apply: String,
        /// The change as it is written in the scheduler's own file, where that is not a plain key and value.
        pub snippet: Option<String>,
        /// Applications that then make progress.
        pub frees: i64,
        /// Applications that the gate holds back now.
        pub of: i64,
        /// The gate that binds next, with its owner: `the user limit of etl_svc`.
        pub next: Option<String>,
    }
}
