//! Queues, nodes, applications and activities.

use super::Table;
use crate::Analysis;

pub fn queues(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}

pub fn nodes(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}

pub fn applications(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}

pub fn activities(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}

/// Every gate for one application or queue, in the cluster as it is or as `what_if` changes it.
pub fn explain(
    _analysis: &Analysis,
    _subject: &str,
    _what_if: &crate::facts::scheduling::WhatIf,
) -> Result<Vec<Table>, String> {
    Ok(Vec::new())
}
