//! The Fair Scheduler's gates.

use super::demands::Demand;
use super::gate::{Check, Gates, queue_maximums};
use super::replay::Replay;
use crate::facts::config::Settings;
use crate::model::Sample;

pub struct Fair {}

impl Fair {
    pub fn new(_sample: &Sample, _settings: &Settings) -> Self {
        Self {}
    }
}

impl Gates for Fair {
    fn limits(&self, replay: &Replay, demand: &Demand) -> Vec<Check> {
        queue_maximums(replay, demand, |queue| replay.layout.maximum(queue, demand.partition))
    }

    fn apply(&self) -> &'static str {
        "edit the allocation file, which is reloaded within 10 s"
    }
}
