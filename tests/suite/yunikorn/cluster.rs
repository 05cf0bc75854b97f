//! Writes state dumps whose sums agree, in the shape of release 1.9. Every pod has 4Gi for each core.

use serde_json::{Value, json};

use crate::support::{Bundle, Report, bundle};

const NOW_SECS: i64 = 1_750_000_000;

pub fn ago(secs: i64) -> i64 {
    (NOW_SECS - secs) * 1_000_000_000
}

pub fn cores(count: i64) -> Value {
    json!({"vcore": count * 1000, "memory": count << 32})
}

#[derive(Clone, Default)]
pub struct App {
    id: String,
    queue: String,
    user: String,
    fields: Value,
    /// Cores, node and further fields.
    pods: Vec<(i64, usize, Value)>,
    asks: Vec<(i64, Value)>,
}

pub fn app(id: &str, queue: &str) -> App {
    App { id: id.into(), queue: queue.into(), user: "ann".into(), ..App::default() }
}

impl App {
    pub fn of(self, user: &str) -> Self {
        Self { user: user.into(), ..self }
    }

    pub fn with(self, fields: Value) -> Self {
        Self { fields, ..self }
    }

    pub fn runs(self, cores: i64, node: usize) -> Self {
        self.holds(cores, node, json!({}))
    }

    pub fn holds(mut self, cores: i64, node: usize, fields: Value) -> Self {
        self.pods.push((cores, node, fields));
        self
    }

    pub fn asks(self, count: usize, cores: i64) -> Self {
        self.asks_with(count, cores, json!({}))
    }

    pub fn asks_with(mut self, count: usize, cores: i64, fields: Value) -> Self {
        self.asks.extend(vec![(cores, fields); count]);
        self
    }

    fn used(&self) -> i64 {
        self.pods.iter().map(|pod| pod.0).sum()
    }

    fn is_running(&self) -> bool {
        self.pods.iter().any(|pod| pod.2["placeholder"].is_null())
    }

    fn record(&self) -> Value {
        let state = if self.is_running() { "Running" } else { "Accepted" };
        let pod = |(size, node, fields): &(i64, usize, Value)| {
            let pod = json!({"resource": cores(*size), "nodeId": format!("n{node}"), "allocationTime": ago(900)});
            merged(pod, fields)
        };
        let ask = |(number, (size, fields)): (usize, &(i64, Value))| {
            let key = format!("{}-{number}", self.id);
            let ask = json!({"allocationKey": key, "resource": cores(*size), "requestTime": ago(600), "priority": "0"});
            merged(merged(ask, &said("Preemption does not help")), fields)
        };
        let real = self.pods.iter().filter(|pod| pod.2["placeholder"].is_null());
        let record = json!({
            "applicationID": self.id, "queueName": self.queue, "partition": "default", "user": self.user,
            "groups": ["staff"], "submissionTime": ago(900), "applicationState": state,
            "stateLog": [{"time": ago(900), "applicationState": state}],
            "usedResource": cores(real.map(|pod| pod.0).sum()),
            "allocations": Vec::from_iter(self.pods.iter().map(pod)),
            "requests": Vec::from_iter(self.asks.iter().enumerate().map(ask)),
        });
        merged(record, &self.fields)
    }
}

/// The fields of an ask whose allocation log has just had `message`.
pub fn said(message: &str) -> Value {
    json!({"allocationLog": [{"message": message, "lastOccurrence": ago(0), "count": 9}]})
}

fn merged(mut record: Value, fields: &Value) -> Value {
    record
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().into_iter().flatten().map(|(k, v)| (k.clone(), v.clone())));
    record
}

/// A cluster of `nodes` nodes with 16 cores each. `queues` are root's children as the configuration has them, but
/// that `max` and `guaranteed` are numbers of cores.
pub fn dump(nodes: usize, queues: Value, apps: &[App]) -> Dump {
    let (tree, config) = queue("root", &json!({"Name": "root", "max": nodes * 16, "Queues": queues}), apps);
    let node = |number: usize| {
        let used = apps.iter().flat_map(|app| &app.pods).filter(|pod| pod.1 == number).map(|pod| pod.0).sum();
        json!({"nodeID": format!("n{number}"), "capacity": cores(16), "allocated": cores(used),
               "available": cores(16 - used), "schedulable": true})
    };
    Dump(json!({
        "timestamp": ago(0),
        "partitions": [{"name": "default", "state": "Active", "nodeSortingPolicy": {}, "preemptionEnabled": true}],
        "applications": Vec::from_iter(apps.iter().map(App::record)),
        "nodes": [{"partitionName": "default", "nodesInfo": Vec::from_iter((0..nodes).map(node))}],
        "clusterInfo": [{"startTime": ago(9000), "rmBuildInformation": [{"buildVersion": "1.9.0"}]}],
        "queues": [tree],
        "config": {"Partitions": [{"Name": "default", "Queues": [config]}]},
    }))
}

/// The queue as it is reported, and as it is configured.
fn queue(path: &str, spec: &Value, apps: &[App]) -> (Value, Value) {
    let child = |child: &Value| queue(&format!("{path}.{}", child["Name"].as_str().unwrap()), child, apps);
    let (children, configs): (Vec<_>, Vec<_>) = spec["Queues"].as_array().into_iter().flatten().map(child).unzip();
    let members = || apps.iter().filter(|app| format!("{}.", app.queue).starts_with(&format!("{path}.")));
    let written = |count: i64| json!({"vcore": count.to_string(), "memory": format!("{}Gi", count * 4)});
    let (max, guaranteed) = (spec["max"].as_i64(), spec["guaranteed"].as_i64());
    let report = json!({
        "queuename": path, "status": "Active", "isLeaf": children.is_empty(), "isManaged": true,
        "maxResource": max.map(cores), "guaranteedResource": guaranteed.map(cores),
        "allocatedResource": cores(members().map(App::used).sum()),
        "pendingResource": cores(members().flat_map(|app| &app.asks).map(|ask| ask.0).sum()),
        "maxRunningApps": spec["MaxApplications"], "runningApps": members().filter(|app| app.is_running()).count(),
        "properties": spec["Properties"], "children": children,
    });
    let config = json!({
        "Name": spec["Name"], "MaxApplications": spec["MaxApplications"], "Limits": spec["Limits"],
        "Resources": {"Max": max.filter(|_| path != "root").map(written), "Guaranteed": guaranteed.map(written)},
        "Properties": spec["Properties"], "Queues": configs,
    });
    (report, config)
}

#[derive(Clone)]
pub struct Dump(pub Value);

impl Dump {
    /// Sets a field of the record at a JSON pointer.
    pub fn set(mut self, record: &str, field: &str, value: Value) -> Self {
        self.0.pointer_mut(record).unwrap()[field] = value;
        self
    }

    pub fn version(self, version: &str) -> Self {
        self.set("/clusterInfo/0/rmBuildInformation/0", "buildVersion", json!(version))
    }

    pub fn text(&self) -> String {
        serde_json::to_string_pretty(&self.0).unwrap()
    }

    pub fn bundle(&self) -> Bundle {
        bundle().file("dump.json", self.text())
    }

    pub fn analyze(&self) -> Report {
        self.bundle().analyze()
    }
}

/// The root cause's settings, and how many applications they free.
pub fn fix(report: &Report) -> (Value, i64) {
    let fix = &report.root().unwrap()["fix"];
    (fix["set"].clone(), fix["frees"].as_i64().unwrap())
}

/// The subjects of the findings of one rule, whatever their severity.
pub fn subjects<'a>(report: &'a Report, rule: &str) -> Vec<&'a str> {
    let findings = report.findings().iter().filter(|finding| finding["rule"] == rule);
    findings.map(|finding| finding["subject"]["name"].as_str().unwrap()).collect()
}
