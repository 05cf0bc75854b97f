//! Gate replay: what holds each waiting demand back, and the smallest change that frees it.
//!
//! `layout` indexes the capture and `demands` finds what waits. Each scheduler supplies its [`gate::Gates`]; `replay`
//! walks them, `causes` picks the gate to blame, `search` finds the fix, and `subjects` states all that for the rules.

mod capacity;
pub mod causes;
pub mod demands;
mod fair;
pub mod fix;
pub mod gate;
mod holds;
mod inferred;
pub mod layout;
pub mod progress;
pub mod replay;
mod room;
pub mod search;
mod shared_gates;
pub mod subjects;
pub mod what_if;
mod yunikorn;

pub use fair::Spell;
pub use subjects::SUBJECTS;
pub use what_if::WhatIf;

use crate::facts::config::Settings;
use crate::facts::{Facts, Inputs};
use crate::model::{Sample, Scheduler};

pub fn derive(inputs: &Inputs, facts: &mut Facts) {
    let gates = gates_of(&inputs.series.latest, inputs.settings);
    let layout = layout::Layout::new(inputs.series, inputs.settings, &*gates);
    let progress = progress::Progress::new(&layout, inputs);
    let walks = causes::walk_all(&layout, &progress);
    subjects::state(&layout, &walks, &progress, facts);
}

/// The gates of the bundle's scheduler. Only the Capacity Scheduler's diagnostics can come with no other sign of it.
pub fn gates_of(sample: &Sample, settings: &Settings) -> Box<dyn gate::Gates> {
    match sample.origin.scheduler {
        Some(Scheduler::Fair) => Box::new(fair::Fair::new(sample, settings)),
        Some(Scheduler::YuniKorn) => Box::new(yunikorn::YuniKorn::new(sample, settings)),
        Some(Scheduler::Capacity | Scheduler::Fifo) | None => Box::new(capacity::Capacity::new(sample, settings)),
    }
}
