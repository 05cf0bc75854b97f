//! The Capacity Scheduler UI's download: several replies and a jstack series in one JSON file.

use std::collections::BTreeMap;

use super::{Reading, activities, configuration, nodes, scheduler};
use crate::bundle::Entry;
use crate::model::{Artifact, Scheduler, Source};
use crate::parse::document::Element;
use crate::parse::threads::{self, DumpReader, DumpScanner};

pub fn read(element: Element, reading: &mut Reading) {
    let mut generated = None;
    element.fields(|key, value| match key {
        "generatedAt" => generated = value.str().and_then(|time| time.parse::<jiff::Timestamp>().ok()),
        "datasets" => datasets(value, reading),
        _ => {}
    });
    let sample = &mut reading.sample;
    sample.origin.scheduler.get_or_insert(Scheduler::Capacity);
    sample.taken_ms = generated.map(|time| time.as_millisecond()).or(sample.taken_ms);
}

fn datasets(element: Element, reading: &mut Reading) {
    let (mut labels, mut last_was_node) = (BTreeMap::new(), false);
    let whole = element.fields(|key, value| {
        last_was_node = key == "nodes";
        match key {
            "schedulerConf" => _ = value.each("properties", |map| configuration::read_map(map, &mut reading.sample)),
            "schedulerInfo" => scheduler::read_info(value, reading),
            "nodeLabels" | "nodeToLabels" => _ = nodes::labels_below(value, &mut labels),
            "nodes" => nodes::add(value, &mut reading.sample),
            "bulkActivities" => activities::read(value, reading),
            "rmJstack" => {
                let source = value.source();
                reading.stacks = value.str().map(|text| (text.into_owned(), source));
            }
            _ => {}
        }
    });
    reading.sample.some_nodes_only = !whole && last_was_node;
    reading.sample.labels = labels.into_values().collect();
}

/// Reads the jstack series. It is one JSON string, so its positions are those of a file of its own inside the download.
pub fn read_stacks(text: &str, source: &Source, artifact: &mut Artifact) {
    let (scanner, mut reader) = (DumpScanner::default(), DumpReader::default());
    let entry = Entry::in_memory(format!("{}#rmJstack", source.path).into(), text.as_bytes());
    if let Err(problem) =
        entry.scan(threads::starts_record, |block| scanner.scan_block(block), |scanned| reader.add(scanned))
    {
        artifact.damaged(problem);
    }
    reader.finish(artifact);
}
