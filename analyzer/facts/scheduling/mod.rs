//! Gate replay: what holds each waiting demand back, and the smallest change that frees it.

pub mod fix;

use crate::facts::schema::Schema;
use crate::facts::{Facts, Inputs};

pub const SUBJECTS: &[&Schema] = &[];

pub fn derive(_inputs: &Inputs, _facts: &mut Facts) {}

/// Changes to replay with.
#[derive(Clone, Debug, Default)]
pub struct WhatIf {
    /// Settings, as key and value.
    pub set: Vec<(String, String)>,
    /// Applications to end.
    pub without: Vec<String>,
    /// Nodes to add, each like the partition's commonest.
    pub add_nodes: usize,
    /// The most that one container of the subject asks for, as typed: `8g`, `8192`, `4Gi,2`.
    pub ask_at_most: Option<String>,
}
