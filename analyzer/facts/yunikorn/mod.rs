//! Facts that only YuniKorn has.

use crate::facts::schema::Schema;
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}
