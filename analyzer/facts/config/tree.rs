//! The queues that a scheduler's configuration declares.

use std::collections::BTreeMap;

use super::Settings;
use super::defaults::{self, CAPACITY, FAIR, QueueSetting};
use crate::model::{Property, Sample, Scheduler};

/// The Capacity Scheduler's queues, or the Fair Scheduler's.
pub struct Tree<'a> {
    pub prefix: &'static str,
    /// The settings that a queue can have.
    pub known: &'static [QueueSetting],
    /// Each queue's path, with the paths of its children.
    pub queues: BTreeMap<String, Vec<String>>,
    settings: &'a Settings,
}

impl<'a> Tree<'a> {
    /// The trees that the bundle has whole. A configuration folder holds the files of both schedulers, so where the
    /// scheduler is known, only its own counts.
    pub fn all(sample: &Sample, settings: &'a Settings) -> Vec<Self> {
        let kinds =
            [(Scheduler::Capacity, CAPACITY, defaults::CAPACITY_QUEUE), (Scheduler::Fair, FAIR, defaults::FAIR_QUEUE)];
        let in_use = |&(scheduler, prefix, _): &(Scheduler, &str, _)| {
            settings.covers(prefix) && sample.origin.scheduler.is_none_or(|running| running == scheduler)
        };
        kinds.into_iter().filter(in_use).map(|(_, prefix, known)| Self::new(prefix, known, settings)).collect()
    }

    fn new(prefix: &'static str, known: &'static [QueueSetting], settings: &'a Settings) -> Self {
        let (mut queues, mut open) = (BTreeMap::new(), vec!["root".to_owned()]);
        while let Some(path) = open.pop() {
            if let std::collections::btree_map::Entry::Vacant(entry) = queues.entry(path.clone()) {
                let children = settings.children(prefix, &path).map(|child| format!("{path}.{child}")).collect();
                open.extend_from_slice(Vec::as_slice(entry.insert(children)));
            }
        }
        Self { prefix, known, queues, settings }
    }

    pub fn is_fair(&self) -> bool {
        self.prefix == FAIR
    }

    /// A queue's own setting.
    pub fn stated(&self, path: &str, suffix: &str) -> Option<&'a Property> {
        self.settings.stated(&[self.prefix, path, ".", suffix].concat())
    }

    pub fn is_on(&self, path: &str, suffix: &str) -> bool {
        self.stated(path, suffix).is_some_and(|property| property.value.eq_ignore_ascii_case("true"))
    }

    /// Whether queues that are not declared can come to exist below this one.
    pub fn creates_children(&self, path: &str) -> bool {
        let switches = ["auto-create-child-queue.enabled", "auto-queue-creation-v2.enabled", "reservable"];
        self.is_fair() || switches.iter().any(|switch| self.is_on(path, switch))
    }

    /// The deepest declared queue that a setting's name begins with, and the rest of the name.
    pub fn owner<'n>(&self, name: &'n str) -> Option<(&'n str, &'n str)> {
        let name = name.strip_prefix(self.prefix)?;
        let splits = name.match_indices('.').map(|(at, _)| (&name[..at], &name[at + 1..]));
        splits.take_while(|(path, _)| self.queues.contains_key(*path)).last()
    }

    /// Whether capacities may be written as they please, which 3.4 allows on request.
    pub fn mixes_modes(&self) -> bool {
        let legacy = self.settings.effective(&[CAPACITY, "legacy-queue-mode.enabled"].concat());
        legacy.is_some_and(|legacy| legacy.eq_ignore_ascii_case("false"))
    }
}
