//! Configuration: the value that is in force for each setting, and mistakes in it.

use crate::facts::schema::Schema;
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}

/// The settings in force.
#[derive(Clone, Debug, Default)]
pub struct Settings {}

impl Settings {
    pub fn of(_series: &crate::facts::series::Series) -> Self {
        Self::default()
    }

    /// What the bundle sets `name` to, with variables resolved.
    pub fn stated(&self, _name: &str) -> Option<&crate::model::Property> {
        None
    }

    /// The stated value, or else the scheduler's default if the bundle has the file that would state it.
    pub fn effective(&self, _name: &str) -> Option<&str> {
        None
    }
}
