//! Loads, checks and runs rule files, folds symptoms under their causes, and chooses the verdict. It knows no
//! particular rule.
//!
//! Loading goes `file` → `read` (with `expr` for the expressions) → `load` and `links`. A diagnosis goes `run`, for
//! each rule → `fold` → `verdict`.

mod diagnosis;
mod example;
mod expr;
mod file;
mod fold;
mod inline;
mod links;
mod load;
mod mistake;
mod read;
mod reader;
mod rule;
mod run;
mod trial;
mod tuning;
mod verdict;
mod world;

pub use diagnosis::*;
use file::File;
use mistake::Complaint;
pub use mistake::RuleError;
use rayon::prelude::*;
use rule::Rule;
pub use trial::{Trial, test};
pub use tuning::Tuning;
use world::World;

use crate::facts::config::Settings;
use crate::facts::schema::Schema;
use crate::facts::{Facts, subjects};
use crate::model::log::LogPattern;

/// Rules that have passed every check.
#[derive(Default)]
pub struct Rules {
    /// In the order of their ids.
    rules: Vec<Rule>,
    patterns: Vec<LogPattern>,
}

impl Rules {
    /// The rules that are embedded in the binary.
    pub fn built_in() -> Self {
        Self::new(load::layers(&[File::built_in(true)]).0)
    }

    fn new(rules: Vec<Rule>) -> Self {
        let mut patterns = Vec::new();
        for pattern in rules.iter().flat_map(|rule| &rule.cases).filter_map(|case| case.log.as_ref()) {
            if !patterns.contains(pattern) {
                patterns.push(pattern.clone());
            }
        }
        Self { rules, patterns }
    }

    pub(crate) fn log_patterns(&self) -> &[LogPattern] {
        &self.patterns
    }

    pub(crate) fn diagnose(&self, facts: &Facts, settings: &Settings) -> Diagnosis {
        let world = World::new(facts, settings, &self.patterns);
        verdict::diagnose(self.rules.par_iter().map(|rule| (rule, run::rule(rule, &world))).collect())
    }
}

fn subject_named(name: &str) -> Result<&'static Schema, Complaint> {
    subjects().find(|subject| subject.name == name).ok_or_else(|| {
        let help = mistake::suggest(name, subjects().map(|subject| subject.name));
        Complaint::new(format!("there is no subject `{name}`"), help)
    })
}
