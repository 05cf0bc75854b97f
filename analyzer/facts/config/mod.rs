//! Configuration: the value that is in force for each setting, and mistakes in it.

mod defaults;
mod settings;

pub use settings::Settings;

use crate::facts::schema::Schema;
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}
