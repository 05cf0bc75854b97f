//! Compiling at first use. Most built-in rules never need their texts, and many have no facts to run over, so
//! compiling all at load would more than double the cost of starting.

use std::sync::OnceLock;

use super::{Evaluator, Faults, Names};
use crate::facts::schema::Fact;

type Compile<T> = fn(&str, Names) -> Result<T, Faults>;

pub struct Deferred<T> {
    source: String,
    compile: Compile<T>,
    compiled: OnceLock<Option<T>>,
}

impl<T> Deferred<T> {
    /// Compiles now, unless the source comes from a file that its tests have checked.
    pub fn new(source: &str, names: Names, compile: Compile<T>) -> Result<Self, Faults> {
        let compiled = if names.trusted { OnceLock::new() } else { Some(compile(source, names)?).into() };
        Ok(Self { source: source.into(), compile, compiled })
    }

    /// `None` only if the trust was misplaced.
    pub fn get(&self, evaluator: &Evaluator, fact: &dyn Fact) -> Option<&T> {
        let names =
            || Names { subject: fact.schema(), thresholds: evaluator.thresholds, captures: None, trusted: true };
        self.compiled.get_or_init(|| (self.compile)(&self.source, names()).ok()).as_ref()
    }

    /// What has been compiled so far.
    pub fn peek(&self) -> Option<&T> {
        self.compiled.get()?.as_ref()
    }
}
