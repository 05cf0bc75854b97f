//! The small replies: partitions, the cluster's build, history, the health check, and user and group usage.

use super::values::{cap, flag, nothing, partition_name, resources, stated_resources, time_ms};
use crate::model::Sample;
use crate::model::kubernetes::{HealthCheck, Partition, TrackedUse};
use crate::parse::document::Element;

pub fn partition(record: Element, sample: &mut Sample) {
    let mut partition = Partition { source: record.source(), ..Partition::default() };
    let whole = record.fields(|key, value| match key {
        "name" => partition.name = partition_name(value),
        "state" => partition.state = value.text(),
        "preemptionEnabled" => partition.preemption_enabled = value.boolean(),
        _ => {}
    });
    sample.kubernetes.partitions.get_or_insert_default().extend(whole.then_some(partition));
}

pub fn cluster(record: Element, sample: &mut Sample) {
    let origin = &mut sample.origin;
    record.fields(|key, value| match key {
        "startTime" => origin.started_ms = time_ms(value),
        "rmBuildInformation" => {
            value.each("buildVersion", |version| origin.version = version.text().as_deref().and_then(release));
        }
        _ => {}
    });
}

/// A build may call itself anything, such as `latest`.
fn release(version: &str) -> Option<String> {
    Some(version.trim_start_matches('v')).filter(|number| number.starts_with("1.")).map(str::to_owned)
}

pub fn history(record: Element, sample: &mut Sample) {
    let (mut time, mut containers) = (None, None);
    record.fields(|key, value| match key {
        "timestamp" => time = time_ms(value),
        "totalContainers" => containers = value.int().filter(|&count| count >= 0),
        _ => {}
    });
    sample.kubernetes.container_history.extend(time.zip(containers));
}

pub fn health(reply: Element, sample: &mut Sample) {
    reply.each("HealthChecks", |record| {
        let mut check = HealthCheck { source: record.source(), ..HealthCheck::default() };
        let whole = record.fields(|key, value| match key {
            "Name" => check.name = value.text().unwrap_or_default(),
            "Succeeded" => check.succeeded = flag(value),
            "Description" => check.description = value.text().unwrap_or_default(),
            "DiagnosisMessage" => check.message = value.text().unwrap_or_default(),
            _ => {}
        });
        sample.kubernetes.health.get_or_insert_default().extend(whole.then_some(check));
    });
}

/// One user or group, with its tree of queues.
pub fn usage(record: Element, sample: &mut Sample) {
    let (mut name, mut is_group, mut uses) = (None, false, Vec::new());
    record.fields(|key, value| match key {
        "userName" | "groupName" => (name, is_group) = (value.text(), key == "groupName"),
        "queues" => tracked_use(value, &mut uses),
        _ => {}
    });
    let Some(name) = name else { return };
    let list = if is_group { &mut sample.kubernetes.groups } else { &mut sample.kubernetes.users };
    list.get_or_insert_default().extend(uses.into_iter().map(|tracked| TrackedUse { name: name.clone(), ..tracked }));
}

fn tracked_use(record: Element, uses: &mut Vec<TrackedUse>) {
    let mut tracked = TrackedUse { used: nothing(), source: record.source(), ..TrackedUse::default() };
    let whole = record.fields(|key, value| match key {
        "queuePath" => tracked.queue = value.text().unwrap_or_default(),
        "resourceUsage" => tracked.used = resources(value),
        "runningApplications" => tracked.running.extend(value.text()),
        "maxResources" => tracked.max_resources = stated_resources(value),
        "maxApplications" => tracked.max_applications = cap(value),
        "children" => tracked_use(value, uses),
        _ => {}
    });
    uses.extend(whole.then_some(tracked));
}
