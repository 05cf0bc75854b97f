//! Logs and events: rule hits, errors by shape, and the timeline.

mod hits;

use crate::facts::schema::{Schema, Subject};
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[LogHits::SCHEMA];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}
pub use hits::LogHits;
