//! A made-up Capacity Scheduler cluster, saved as the replies that a ResourceManager would give. Sizes are in GiB.

use serde_json::{Value, json};

use crate::support::{Bundle, Report, bundle};

const NOW_MS: i64 = 1_790_000_000_000;

#[derive(Clone, Default)]
pub struct Cluster {
    /// Size and state. Containers fill the running ones evenly.
    pub nodes: Vec<(i64, &'static str)>,
    pub queues: Vec<Leaf>,
    pub applications: Vec<App>,
}

/// A leaf just under root. Shares are ratios of the cluster.
#[derive(Clone)]
pub struct Leaf {
    pub name: &'static str,
    pub capacity: f64,
    pub maximum: f64,
    pub master_share: f64,
    pub user_limit_factor: f64,
}

#[derive(Clone)]
pub struct App {
    pub queue: &'static str,
    pub user: &'static str,
    pub master: i64,
    /// Whether its master runs; otherwise it waits for the queue's share.
    pub started: bool,
    /// Held by its workers.
    pub holds: i64,
    /// Size and count.
    pub asks: (i64, i64),
    /// The size of the one container that it has reserved.
    pub reserves: i64,
    pub age_secs: i64,
}

pub fn leaf(name: &'static str, capacity: f64) -> Leaf {
    Leaf { name, capacity, maximum: 1.0, master_share: 0.1, user_limit_factor: 100.0 }
}

pub fn running(queue: &'static str, holds: i64, asks: (i64, i64)) -> App {
    App { queue, user: "etl", master: 2, started: true, holds, asks, reserves: 0, age_secs: 1800 }
}

pub fn accepted(queue: &'static str, master: i64) -> App {
    App { master, started: false, ..running(queue, 0, (0, 0)) }
}

pub fn id(number: usize) -> String {
    format!("application_1789990000000_{number:04}")
}

pub fn cluster(nodes: usize, size: i64, queues: &[Leaf], applications: &[App]) -> Cluster {
    Cluster { nodes: vec![(size, "RUNNING"); nodes], queues: queues.to_vec(), applications: applications.to_vec() }
}

fn resource(gib: i64) -> Value {
    json!({ "memory": gib * 1024, "vCores": gib.min(1) })
}

impl App {
    fn used(&self) -> i64 {
        if self.started { self.master + self.holds } else { 0 }
    }

    fn pending(&self) -> (i64, i64) {
        if self.started { self.asks } else { (self.master, 1) }
    }
}

impl Cluster {
    pub fn analyze(&self) -> Report {
        self.save().analyze()
    }

    pub fn save(&self) -> Bundle {
        self.save_without_applications().file("apps.json", json!({ "apps": { "app": self.reports() } }).to_string())
    }

    pub fn save_without_applications(&self) -> Bundle {
        let queues: Vec<_> = self.queues.iter().map(|leaf| self.queue(leaf)).collect();
        let root =
            json!({ "type": "capacityScheduler", "queueName": "root", "capacity": 100, "queues": { "queue": queues } });
        bundle()
            .file("scheduler.json", json!({ "scheduler": { "schedulerInfo": root } }).to_string())
            .file("nodes.json", json!({ "nodes": { "node": self.node_reports() } }).to_string())
    }

    fn total(&self) -> i64 {
        self.nodes.iter().filter(|(_, state)| *state == "RUNNING").map(|(size, _)| size).sum()
    }

    fn node_reports(&self) -> Vec<Value> {
        let mut left: i64 = self.applications.iter().map(App::used).sum();
        let mut open = self.nodes.iter().filter(|(_, state)| *state == "RUNNING").count() as i64;
        let report = |(at, &(size, state)): (usize, &(i64, &str))| {
            let size = if state == "RUNNING" { size } else { 0 };
            let used = (left / open.max(1)).min(size);
            (left, open) = (left - used, open - size.signum());
            json!({ "id": format!("n{at}:8041"), "state": state, "rack": "/r1", "usedMemoryMB": used * 1024,
                    "availMemoryMB": (size - used) * 1024, "usedVirtualCores": 0, "availableVirtualCores": size })
        };
        self.nodes.iter().enumerate().map(report).collect()
    }

    fn queue(&self, leaf: &Leaf) -> Value {
        let members: Vec<_> = self.applications.iter().filter(|app| app.queue == leaf.name).collect();
        let part = |ratio: f64| (self.total() as f64 * ratio).round() as i64;
        let master_limit = (part(leaf.maximum) as f64 * leaf.master_share).ceil() as i64;
        let reserving = || members.iter().filter(|app| app.reserves > 0);
        let usage = |apps: &[&App], reserved| {
            let sum = |part: fn(&App) -> i64| resource(apps.iter().map(|app| part(app)).sum());
            let (masters, pending) =
                (sum(|app| app.used().min(app.master)), sum(|app| app.pending().0 * app.pending().1));
            json!({ "resourceUsagesByPartition": [{ "partitionName": "", "used": sum(|app| app.used() + app.reserves), "reserved": resource(reserved),
                    "pending": pending, "amUsed": masters, "amLimit": resource(master_limit) }] })
        };
        let count = |apps: &[&App], started| apps.iter().filter(|app| app.started == started).count();
        let names: std::collections::BTreeSet<_> = members.iter().map(|app| app.user).collect();
        let user = |name| {
            let own: Vec<_> = members.iter().copied().filter(|app| app.user == name).collect();
            json!({ "username": name, "numActiveApplications": count(&own, true), "numPendingApplications": count(&own, false),
                    "resources": usage(&own, 0), "isActive": own.iter().any(|app| app.pending().1 > 0) })
        };
        json!({
            "queueName": leaf.name, "state": "RUNNING", "orderingPolicyInfo": "fifo", "preemptionDisabled": true,
            "numApplications": members.len(), "numActiveApplications": count(&members, true),
            "numPendingApplications": count(&members, false), "reservedContainers": reserving().count(),
            "pendingContainers": members.iter().map(|app| app.pending().1).sum::<i64>(),
            "userLimit": 100, "userLimitFactor": leaf.user_limit_factor, "resources": usage(&members, reserving().map(|app| app.reserves).sum()),
            "users": { "user": names.into_iter().map(user).collect::<Vec<_>>() },
            "capacities": { "queueCapacitiesByPartition": [{
                "partitionName": "", "capacity": leaf.capacity * 100.0, "absoluteCapacity": leaf.capacity * 100.0,
                "maxCapacity": leaf.maximum * 100.0, "absoluteMaxCapacity": leaf.maximum * 100.0,
                "maxAMLimitPercentage": leaf.master_share * 100.0,
                "effectiveMinResource": resource(part(leaf.capacity)), "effectiveMaxResource": resource(part(leaf.maximum)),
            }] },
        })
    }

    fn reports(&self) -> Vec<Value> {
        let report = |(at, app): (usize, &App)| {
            let (size, count) = app.pending();
            json!({
                "id": id(at + 1), "user": app.user, "queue": app.queue, "state": if app.started { "RUNNING" } else { "ACCEPTED" },
                "startedTime": NOW_MS - app.age_secs * 1000, "elapsedTime": app.age_secs * 1000, "finishedTime": 0,
                "allocatedMB": app.used() * 1024, "allocatedVCores": 1, "reservedMB": app.reserves * 1024, "reservedVCores": 0, "runningContainers": i64::from(app.started) + app.holds,
                "resourceRequests": [{ "resourceName": "*", "capability": resource(size), "numContainers": count, "relaxLocality": true }],
            })
        };
        self.applications.iter().enumerate().map(report).collect()
    }
}
