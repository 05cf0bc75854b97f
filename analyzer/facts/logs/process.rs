//! The health of the process that wrote a log: its dispatchers' backlogs and its pauses.

use super::history::{first_and_last, grouped};
use super::hits::Process;
use super::{History, Moment};
use crate::facts::Basis;
use crate::facts::schema::subject;
use crate::model::log::{Change, Writer};

/// Reports further apart than this are of different backlogs.
const ONE_BACKLOG_MS: i64 = 20 * 60_000;
/// Pauses are summed over this much, up to the last.
const PERIOD_MS: i64 = 10 * 60_000;
/// A ResourceManager that lost its ZooKeeper session in a pause steps down within this time.
const STEP_DOWN_MS: i64 = 30_000;

subject! {
    /// The latest backlog of one of the ResourceManager's dispatchers. It logs its queue's size at each multiple of
    /// 1000, so smaller queues are never seen.
    pub struct Backlog as "event_backlog" {
        /// The dispatcher's name, or `AsyncDispatcher` for those that log none.
        pub name: String,
        /// The size that was last logged.
        pub size: i64,
        /// The size that was first logged.
        pub first_size: i64,
        /// The largest size that was logged.
        pub peak: i64,
        /// How many times a size was logged.
        pub reports: usize,
        /// Seconds from the first report to the last.
        pub span_secs: i64,
        /// Seconds from the last report to the capture.
        pub age_secs: i64,
        /// Whether the ResourceManager has stopped, started or changed its role since.
        pub superseded: bool,
    }
}

subject! {
    /// The pauses of one JVM in the ten minutes up to its last. Hadoop logs those of more than a second.
    pub struct Pauses as "pauses" {
        /// `ResourceManager`, or the log's file name for another process.
        pub name: String,
        /// The process.
        pub process: Process,
        /// How many there were.
        pub count: usize,
        /// The longest, in seconds.
        pub longest_secs: i64,
        /// All together, in seconds.
        pub total_secs: i64,
        /// Seconds from the start of the first to the end of the last.
        pub span_secs: i64,
        /// Seconds from the last to the capture.
        pub age_secs: i64,
        /// Whether garbage collection accounts for most of the time. If not, the host stood still.
        pub in_gc: bool,
        /// Whether the ResourceManager went to standby right after one of them.
        pub stepped_down: bool,
    }
}

pub fn backlogs(history: &History) -> Vec<Backlog> {
    let dispatchers = grouped(&history.moments, |moment| match moment.change() {
        Change::Backlog { dispatcher, .. } if moment.writer.may_be_scheduler() => Some(&**dispatcher),
        _ => None,
    });
    let break_ms = history.last_ms(|moment| moment.change().is_break());
    let size = |moment: &Moment| if let Change::Backlog { size, .. } = moment.change() { *size } else { 0 };
    let backlog = |(name, reports): (&str, Vec<Moment>)| {
        // A queue that is back at its first mark has drained in between.
        let together = |one: &Moment, next: &Moment| next.at_ms - one.at_ms < ONE_BACKLOG_MS && size(next) > 1000;
        let reports = reports.chunk_by(together).next_back()?;
        let (first, last) = (reports.first()?, reports.last()?);
        Some(Backlog {
            name: if name.is_empty() { "AsyncDispatcher" } else { name }.to_owned(),
            size: size(last),
            first_size: size(first),
            peak: reports.iter().map(size).max()?,
            reports: reports.len(),
            span_secs: (last.at_ms - first.at_ms) / 1000,
            age_secs: history.clock.age_secs(last.at_ms),
            superseded: break_ms > Some(last.at_ms),
            basis: Basis::seen(first_and_last(reports)),
        })
    };
    dispatchers.into_iter().filter_map(backlog).collect()
}

pub fn pauses(history: &History) -> Vec<Pauses> {
    let processes = grouped(&history.moments, |moment| match (moment.change(), moment.writer) {
        (Change::Pause { .. }, Writer::ResourceManager) => Some("ResourceManager"),
        (Change::Pause { .. }, _) => moment.event.evidence.source.path.rsplit('/').next(),
        _ => None,
    });
    let standby_ms = history.last_ms(|moment| *moment.change() == Change::Standby);
    let length =
        |moment: &Moment| if let Change::Pause { ms, in_gc } = moment.change() { (*ms, *in_gc) } else { (0, false) };
    let sum = |(name, pauses): (&str, Vec<Moment>)| {
        let last = pauses.last()?;
        let pauses = &pauses[pauses.partition_point(|pause| last.at_ms - pause.at_ms > PERIOD_MS)..];
        let (first, longest) = (pauses.first()?, pauses.iter().max_by_key(|pause| length(pause))?);
        let total_ms: i64 = pauses.iter().map(|pause| length(pause).0).sum();
        let gc_ms: i64 = pauses.iter().map(length).filter(|(_, in_gc)| *in_gc).map(|(ms, _)| ms).sum();
        let precedes = |standby_ms| pauses.iter().any(|pause| (0..STEP_DOWN_MS).contains(&(standby_ms - pause.at_ms)));
        let mut evidence = vec![longest.evidence(), last.evidence()];
        evidence.dedup();
        Some(Pauses {
            name: name.to_owned(),
            process: last.writer.into(),
            count: pauses.len(),
            longest_secs: length(longest).0 / 1000,
            total_secs: total_ms / 1000,
            span_secs: (last.at_ms - first.at_ms + length(first).0) / 1000,
            age_secs: history.clock.age_secs(last.at_ms),
            in_gc: gc_ms >= total_ms / 2,
            stepped_down: last.writer.may_be_scheduler() && standby_ms.is_some_and(precedes),
            basis: Basis::seen(evidence),
        })
    };
    processes.into_iter().filter_map(sum).collect()
}
