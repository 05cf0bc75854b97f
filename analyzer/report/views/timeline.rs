//! One ordered account across all files, and each application's states.

use super::Table;
use crate::Analysis;

pub fn timeline(_analysis: &Analysis) -> Vec<Table> {
    Vec::new()
}
