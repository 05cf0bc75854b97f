//! Settings that differ from the defaults.

use super::Table;
use crate::Analysis;

pub fn config(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}
