//! The Prometheus metrics, for the cluster's totals. They are all that a hung scheduler still serves of them.

use super::{empty_sample, values};
use crate::model::{Artifact, ResourceType, Resources, Source, Totals};

pub fn recognises(head: &str) -> bool {
    ["# HELP ", "# TYPE ", "go_", "yunikorn_"].iter().any(|start| head.starts_with(start))
        && head.lines().any(|line| line.starts_with("yunikorn_"))
}

pub fn read(text: &str, start: &Source, artifact: &mut Artifact) -> usize {
    let mut totals = Totals { source: start.clone(), ..Totals::default() };
    for metric in text.lines().filter_map(Metric::parse) {
        let value = Some(metric.value);
        match (metric.name, metric.label("state").or_else(|| metric.label("result"))) {
            ("scheduler_node", Some("active")) => totals.active_nodes = value,
            ("scheduler_application_submission_total", Some("accepted")) => totals.applications_submitted = value,
            ("scheduler_application_total", Some("completed")) => totals.applications_completed = value,
            ("queue_resource", Some("max")) => metric.add_if_root(&mut totals.total),
            ("queue_resource", Some("allocated")) => metric.add_if_root(&mut totals.allocated),
            _ => {}
        }
    }
    let mut sample = empty_sample(start);
    sample.totals = Some(totals);
    artifact.samples.push(sample);
    text.len()
}

/// One line: `yunikorn_NAME{LABELS} VALUE`.
struct Metric<'a> {
    name: &'a str,
    labels: &'a str,
    value: i64,
}

impl<'a> Metric<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.strip_prefix("yunikorn_")?.split_once('{')?;
        let (labels, value) = rest.rsplit_once('}')?;
        let value: f64 = value.split_whitespace().next()?.parse().ok()?;
        value.is_finite().then_some(Self { name, labels, value: value as i64 })
    }

    fn label(&self, name: &str) -> Option<&'a str> {
        self.labels.split(',').find_map(|pair| pair.strip_prefix(name)?.strip_prefix("=\"")?.strip_suffix('"'))
    }

    fn add_if_root(&self, amounts: &mut Option<Resources>) {
        if let (Some("root"), Some(kind)) = (self.label("queue"), self.label("resource")) {
            amounts.get_or_insert_with(values::nothing).set(ResourceType::named(kind), self.value);
        }
    }
}
