//! Threads by pool and stack, and the blocking tree.

use super::Table;
use crate::Analysis;

pub fn threads(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}

pub fn locks(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}
