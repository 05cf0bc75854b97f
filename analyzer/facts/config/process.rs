//! The ResourceManager's own gauges, from `/jmx` and `/metrics`, set against the configuration that sizes it.

use super::Settings;
use crate::facts::schema::{subject, words};
use crate::facts::{Basis, Facts, Inputs};
use crate::model::{ProcessMetrics, RpcMetrics};

subject! {
    /// The ResourceManager process, as of its latest metrics. There is at most one.
    pub struct Process as "process" {
        /// Always `ResourceManager`.
        pub name: String,
        /// How long it has run.
        pub uptime_secs: Option<i64>,
        /// Heap in use, garbage included.
        pub heap_used_mb: Option<i64>,
        /// The most heap that it may take.
        pub heap_max_mb: Option<i64>,
        /// The share of the time between the first and the last JMX capture that went to garbage collection.
        pub gc_share: Option<f64>,
        /// The time between those captures.
        pub gc_span_secs: Option<i64>,
        /// The share of its whole uptime that went to garbage collection.
        pub lifetime_gc_share: Option<f64>,
        /// Pauses since its start that were long enough for a warning, by default 10 s.
        pub long_pauses: Option<i64>,
        /// Events that wait for the main dispatcher.
        pub event_queue: Option<i64>,
        /// Events that wait for the scheduler.
        pub scheduler_event_queue: Option<i64>,
        /// How much the two queues together grew from the first capture to the last.
        pub event_queue_growth: Option<i64>,
        /// How busy the scheduler's event thread is.
        pub scheduler_busy_percent: Option<i64>,
        /// The mean time to handle one node's heartbeat.
        pub node_update_ms: Option<f64>,
        /// Nodes times that time, over the heartbeat interval. At 1.0 the scheduler is saturated.
        pub heartbeat_load: Option<f64>,
        /// The share of allocation proposals that failed to commit.
        pub failed_commit_share: Option<f64>,
    }
}

words! {
    /// Who calls an RPC port.
    pub enum Callers {
        Unknown = "unknown",
        Applications = "applications",
        Nodes = "nodes",
        Clients = "clients",
        Administrators = "administrators",
    }
}

subject! {
    /// One of the ResourceManager's RPC servers, from the latest JMX capture.
    pub struct RpcPort as "rpc_port" {
        /// The port's number.
        pub name: String,
        /// The server's name, in versions that give it.
        pub server: Option<String>,
        /// Who calls it.
        pub serves: Callers,
        /// Calls that wait for a handler.
        pub queued_calls: Option<i64>,
        /// Its handler threads, as configured.
        pub handlers: Option<i64>,
        /// The mean wait for a handler, in the last interval that had calls.
        pub queue_time_ms: Option<f64>,
        /// The mean time in a handler, in that interval.
        pub processing_time_ms: Option<f64>,
    }
}

/// Each server's callers, with a word of its name, its default port, and the start of its settings.
const SERVERS: &[(Callers, &str, &str, &str)] = &[
    (Callers::Applications, "ApplicationMaster", "8030", "scheduler.client"),
    (Callers::Nodes, "ResourceTracker", "8031", "resource-tracker.client"),
    (Callers::Clients, "ApplicationClient", "8032", "client"),
    (Callers::Administrators, "Admin", "8033", "admin.client"),
];

pub fn derive(inputs: &Inputs, facts: &mut Facts) {
    let captures = &inputs.series.latest.process;
    if captures.is_empty() {
        return;
    }
    facts.put(vec![process(inputs, captures)]);
    if let Some(latest) = captures.iter().rfind(|capture| !capture.rpc_ports.is_empty()) {
        facts.put(latest.rpc_ports.iter().map(|port| rpc_port(port, inputs.settings)).collect());
    }
}

fn process(inputs: &Inputs, captures: &[ProcessMetrics]) -> Process {
    let latest = |gauge: fn(&ProcessMetrics) -> Option<i64>| captures.iter().rev().find_map(gauge);
    let growth = |gauge: fn(&ProcessMetrics) -> Option<i64>| {
        let mut values = captures.iter().filter_map(gauge);
        let first = values.next()?;
        Some(values.next_back()?.saturating_sub(first))
    };
    let share = |part: Option<i64>, whole: Option<i64>| Some(part? as f64 / whole.filter(|&whole| whole > 0)? as f64);
    // After a restart the counters begin again, and their differences mean nothing.
    let gc_span_ms = growth(|it| it.gc_time_ms.and(it.uptime_ms)).filter(|&span_ms| span_ms > 0);
    let gc_ms = growth(|it| it.uptime_ms.and(it.gc_time_ms)).filter(|&gc_ms| gc_ms >= 0);
    let node_update_ms = captures.iter().rev().find_map(|capture| capture.node_update_ms);
    let nodes = inputs.series.latest.totals.as_ref().and_then(|totals| totals.active_nodes);
    let interval = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms";
    let interval_ms = inputs.settings.effective(interval).or(inputs.settings.default_of(interval));
    let heartbeats_per_ms = share(nodes, interval_ms.and_then(|ms| ms.parse().ok()));
    let failed_commits = latest(|it| it.failed_commits);
    Process {
        name: "ResourceManager".into(),
        uptime_secs: latest(|it| it.uptime_ms).map(|ms| ms / 1000),
        heap_used_mb: latest(|it| it.heap_used_mb),
        heap_max_mb: latest(|it| it.heap_max_mb),
        gc_share: share(gc_ms, gc_span_ms),
        gc_span_secs: gc_span_ms.map(|ms| ms / 1000),
        lifetime_gc_share: share(latest(|it| it.gc_time_ms), latest(|it| it.uptime_ms)),
        long_pauses: latest(|it| it.long_pauses),
        event_queue: latest(|it| it.event_queue),
        scheduler_event_queue: latest(|it| it.scheduler_event_queue),
        event_queue_growth: growth(|it| it.event_queue?.checked_add(it.scheduler_event_queue?)),
        scheduler_busy_percent: latest(|it| it.scheduler_busy_percent),
        node_update_ms,
        heartbeat_load: node_update_ms.zip(heartbeats_per_ms).map(|(ms, per_ms)| ms * per_ms),
        failed_commit_share: share(failed_commits, latest(|it| it.commits?.checked_add(it.failed_commits?))),
        basis: Basis::seen(
            captures.iter().rev().take(3).map(|capture| capture.source.shows(gauges(capture))).collect(),
        ),
    }
}

fn gauges(capture: &ProcessMetrics) -> String {
    listed(&[
        ("heap used MB", capture.heap_used_mb),
        ("heap max MB", capture.heap_max_mb),
        ("GC ms", capture.gc_time_ms),
        ("uptime ms", capture.uptime_ms),
        ("event queue", capture.event_queue),
        ("scheduler event queue", capture.scheduler_event_queue),
        ("scheduler busy %", capture.scheduler_busy_percent),
    ])
}

fn listed(gauges: &[(&str, Option<i64>)]) -> String {
    gauges.iter().filter_map(|(name, value)| Some(format!("{name} {}", (*value)?))).collect::<Vec<_>>().join(", ")
}

fn rpc_port(port: &RpcMetrics, settings: &Settings) -> RpcPort {
    let by_name = SERVERS.iter().find(|(_, word, ..)| port.server.as_ref().is_some_and(|name| name.contains(word)));
    let server = by_name.or_else(|| SERVERS.iter().find(|(_, _, number, _)| *number == port.port));
    let handlers = server.and_then(|(.., key)| settings.effective(&format!("yarn.resourcemanager.{key}.thread-count")));
    let whole_ms = |time: Option<f64>| time.map(|ms| ms.round() as i64);
    let shown = listed(&[
        ("CallQueueLength", port.queued_calls),
        ("RpcQueueTimeAvgTime", whole_ms(port.queue_time_ms)),
        ("RpcProcessingTimeAvgTime", whole_ms(port.processing_time_ms)),
    ]);
    RpcPort {
        name: port.port.clone(),
        server: port.server.clone(),
        serves: server.map_or(Callers::Unknown, |&(callers, ..)| callers),
        queued_calls: port.queued_calls,
        handlers: handlers.and_then(|count| count.parse().ok()),
        queue_time_ms: port.queue_time_ms,
        processing_time_ms: port.processing_time_ms,
        basis: Basis::seen(vec![port.source.shows(shown)]),
    }
}
