//! Loads, checks and runs rule files, folds symptoms under their causes, and chooses the verdict. It knows no
//! particular rule.

mod diagnosis;

pub use diagnosis::*;

use crate::facts::Facts;
use crate::facts::config::Settings;
use crate::model::log::LogPattern;

/// Rules that have passed every check.
#[derive(Default)]
pub struct Rules {
    patterns: Vec<LogPattern>,
}

impl Rules {
    /// The rules that are embedded in the binary.
    pub fn built_in() -> Self {
        Self::default()
    }

    pub(crate) fn log_patterns(&self) -> &[LogPattern] {
        &self.patterns
    }

    pub(crate) fn diagnose(&self, _facts: &Facts, _settings: &Settings) -> Diagnosis {
        Diagnosis::default()
    }
}
