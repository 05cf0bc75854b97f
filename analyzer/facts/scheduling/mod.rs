//! Gate replay: what holds each waiting demand back, and the smallest change that frees it.

mod capacity;
pub mod demands;
mod fair;
pub mod fix;
pub mod gate;
mod holds;
mod inferred;
pub mod layout;
pub mod replay;
mod room;
pub mod search;
mod yunikorn;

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

/// The gates of the bundle's scheduler. Only the Capacity Scheduler's diagnostics can come with no other sign of it.
pub fn gates_of(sample: &crate::model::Sample, settings: &crate::facts::config::Settings) -> Box<dyn gate::Gates> {
    use crate::model::Scheduler;
    match sample.origin.scheduler {
        Some(Scheduler::Fair) => Box::new(fair::Fair::new(sample, settings)),
        Some(Scheduler::YuniKorn) => Box::new(yunikorn::YuniKorn::new(sample, settings)),
        Some(Scheduler::Capacity | Scheduler::Fifo) | None => Box::new(capacity::Capacity::new(sample, settings)),
    }
}
