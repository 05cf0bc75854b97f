//! How long the state dumps have shown a queue waiting, through the files of a rotated log.

use crate::facts::series::Series;
use crate::model::{Channel, Queue};

/// Dumps that cover less than this, and all show the same, say no more than a single one.
const SHORTEST_COVER_SECS: i64 = 300;

/// An unbroken run of dumps, up to the latest, in which a condition held.
pub struct Spell {
    pub secs: i64,
    /// It held in the first dump already, so it may be older.
    pub is_open: bool,
}

impl Spell {
    /// `span_ms` gives the spell within one file, which the file's last dump knows.
    pub fn of(series: &Series, queue: &Queue, span_ms: fn(&Queue) -> Option<i64>) -> Option<Self> {
        let (mut lasted_ms, now_ms) = (span_ms(queue)?, series.now_ms?);
        let dumps = series.earlier.iter().rev().filter(|sample| sample.channel == Channel::Log);
        let mut aged = dumps.filter_map(|dump| Some((now_ms.saturating_sub(dump.taken_ms?), dump)));
        while let Some((age_ms, before)) = aged.find(|&(age_ms, _)| age_ms > lasted_ms) {
            let same = before.queues.iter().flatten().find(|other| other.path == queue.path);
            let Some(more_ms) = same.and_then(span_ms) else {
                return Some(Self { secs: lasted_ms / 1000, is_open: false });
            };
            lasted_ms = age_ms.saturating_add(more_ms);
        }
        Some(Self { secs: lasted_ms / 1000, is_open: true })
    }

    pub fn is_telling(&self) -> bool {
        !self.is_open || self.secs >= SHORTEST_COVER_SECS
    }
}
