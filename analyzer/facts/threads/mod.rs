//! Wait-for graphs: who waits for whom, and whether anything moves.

use crate::facts::schema::Schema;
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}

/// Sums over all dumps.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadCounts {
    pub dumps: usize,
    pub threads: usize,
    pub deadlocked: usize,
}

/// `None` when the bundle has no thread dump.
pub fn counts(_facts: &Facts) -> Option<ThreadCounts> {
    None
}
