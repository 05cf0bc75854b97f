//! The state in which the scheduler's log leaves the cluster. It stands in for the replies where a bundle has none.

use rustc_hash::FxHashMap;

use super::history::grouped;
use super::{History, Moment};
use crate::facts::schema::{record, subject};
use crate::facts::{Basis, Facts};
use crate::model::log::Change;

subject! {
    /// What the scheduler's logs show at their end, counted from its last start or failover. There is one at most.
    pub struct LogSummary as "log_summary" {
        /// Always `cluster`.
        pub name: String,
        /// Whether the logs' times could be related to UTC. If not, they are as written.
        pub in_utc: bool,
        /// Whether they hold any event, error or match of a pattern.
        pub eventful: bool,
        /// Seconds from their last record to the capture.
        pub age_secs: i64,
        /// The applications that wait for an ApplicationMaster.
        pub accepted: Waiting,
        /// The applications that wait for the state store.
        pub saving: Waiting,
        /// The cluster's memory after the last node joined or left.
        pub memory_mb: Option<i64>,
        /// That memory as a share of the most that it had.
        pub remaining_share: Option<f64>,
    }
}

record! {
    /// The applications that the log leaves in one state.
    pub struct Waiting as "logged_wait" {
        /// How many there are.
        pub count: usize,
        /// The longest that one has been in it, up to the end of the log.
        pub longest_secs: i64,
        /// Whether another application has left that state since the first of them entered it.
        pub overtaken: bool,
    }
}

subject! {
    /// A node that the scheduler's log leaves in a state other than `RUNNING`.
    pub struct LoggedNode as "logged_node" {
        /// The node's id.
        pub name: String,
        /// `UNHEALTHY`, `LOST`, `DECOMMISSIONING` and so on.
        pub state: String,
        /// Its last health report.
        pub report: Option<String>,
        /// Seconds from entering that state to the capture.
        pub age_secs: i64,
        /// How many times it has left `RUNNING`.
        pub departures: usize,
    }
}

pub fn derive(history: &History, facts: &mut Facts) {
    let sizes = history.current().filter_map(|moment| match moment.change() {
        Change::ClusterSize { memory_mb } => Some((*memory_mb, moment)),
        _ => None,
    });
    let size = sizes.clone().next_back();
    let peak_mb = sizes.map(|(memory_mb, _)| memory_mb).max().filter(|peak_mb| *peak_mb > 0);
    let ((accepted, _), (saving, first_saving)) = (waiting(history, "ACCEPTED"), waiting(history, "NEW_SAVING"));
    let evidence = first_saving.or(size.map(|(_, moment)| *moment)).iter().map(Moment::evidence).collect();
    facts.put(vec![LogSummary {
        name: "cluster".into(),
        in_utc: history.clock.in_utc,
        age_secs: history.clock.scheduler_end_ms().map_or(0, |end_ms| history.clock.age_secs(end_ms)),
        eventful: !history.moments.is_empty() || history.clock.logs.iter().any(|it| !it.log.hits.is_empty()),
        accepted,
        saving,
        memory_mb: size.map(|(memory_mb, _)| memory_mb),
        remaining_share: size.zip(peak_mb).map(|((memory_mb, _), peak_mb)| memory_mb as f64 / peak_mb as f64),
        basis: Basis::seen(evidence),
    }]);
    facts.put(nodes(history));
}

/// Those in `state`, and the change of the one that has been in it for longest.
fn waiting<'a>(history: &History<'a>, state: &str) -> (Waiting, Option<Moment<'a>>) {
    let mut within = FxHashMap::default();
    let mut last_left_ms = None;
    for moment in history.current() {
        match moment.change() {
            Change::State(to) if *to == state => _ = within.insert(moment.subject(), *moment),
            Change::State(_) => last_left_ms = last_left_ms.max(within.remove(moment.subject()).map(|it| it.at_ms)),
            _ => {}
        }
    }
    let first = within.values().copied().min_by_key(|moment| (moment.at_ms, moment.subject()));
    let longest_ms = first.zip(history.clock.scheduler_end_ms()).map_or(0, |(first, end_ms)| end_ms - first.at_ms);
    let overtaken = first.is_some_and(|first| last_left_ms > Some(first.at_ms));
    (Waiting { count: within.len(), longest_secs: longest_ms / 1000, overtaken }, first)
}

fn nodes(history: &History) -> Vec<LoggedNode> {
    // A NodeManager that restarts may come back on another port.
    let hosts = grouped(history.current(), |moment| node(moment).and_then(|_| moment.subject().split(':').next()));
    let is_running = |moment: &Moment| node(moment).is_some_and(|(state, _)| state == "RUNNING");
    let gone = |(_, changes): (&str, Vec<Moment>)| {
        let since_running = changes.rsplit(is_running).next()?;
        let last = since_running.last()?;
        let is_replaced = |other: &Moment| other.subject() != last.subject();
        if changes.iter().rfind(|change| is_running(change)).is_some_and(is_replaced) {
            return None;
        }
        let reported = since_running.iter().rfind(|change| node(change).is_some_and(|(_, report)| report.is_some()));
        Some(LoggedNode {
            name: last.subject().to_owned(),
            state: node(last)?.0.to_owned(),
            report: reported.and_then(node).and_then(|(_, report)| report.map(str::to_owned)),
            age_secs: history.clock.age_secs(last.at_ms),
            departures: changes.split(is_running).filter(|absence| !absence.is_empty()).count(),
            basis: Basis::seen(vec![reported.unwrap_or(last).evidence()]),
        })
    };
    hosts.into_iter().filter_map(gone).collect()
}

fn node<'a>(moment: &Moment<'a>) -> Option<(&'a str, Option<&'a str>)> {
    match moment.change() {
        Change::Node { state, report } => Some((state, report.as_deref())),
        _ => None,
    }
}
