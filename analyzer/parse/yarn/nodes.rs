//! `/nodes`, and the replies about node labels.

use std::collections::BTreeMap;

use super::Reading;
use super::values::{positive, resources, set_amount};
use crate::model::{Label, Node, ResourceType, Resources, Sample};
use crate::parse::document::Element;

pub fn read_list(element: Element, reading: &mut Reading) {
    reading.sample.some_nodes_only = reading.items(element, "node", add);
    reading.sample.nodes.get_or_insert_default();
}

pub fn read_one(element: Element, reading: &mut Reading) {
    reading.sample.some_nodes_only = true;
    add(element, &mut reading.sample);
}

pub fn add(element: Element, sample: &mut Sample) {
    sample.nodes.get_or_insert_default().extend(node(element));
}

/// A node of `/nodes`, or of JMX's `RMNMInfo`, which has some of the same fields under other names.
pub fn node(element: Element) -> Option<Node> {
    let mut node = Node { source: element.source(), ..Node::default() };
    let (mut used, mut free) = (None, None);
    let whole = element.fields(|key, value| match key {
        "id" | "NodeId" => node.id = value.text().unwrap_or_default(),
        "rack" | "Rack" => node.rack = value.text(),
        "state" | "State" => node.state = value.text().unwrap_or_default().to_uppercase(),
        "nodeLabels" => node.partition = value.text().unwrap_or_default(),
        "numContainers" | "NumContainers" => node.containers = value.int(),
        "healthReport" | "HealthReport" => node.health_report = value.text(),
        "lastHealthUpdate" | "LastHealthUpdate" => node.last_health_update_ms = positive(value),
        "usedMemoryMB" | "UsedMemoryMB" => set_amount(&mut used, ResourceType::Memory, value.int()),
        "availMemoryMB" | "AvailableMemoryMB" => set_amount(&mut free, ResourceType::Memory, value.int()),
        "usedVirtualCores" => set_amount(&mut used, ResourceType::Vcores, value.int()),
        "availableVirtualCores" => set_amount(&mut free, ResourceType::Vcores, value.int()),
        "usedResource" => node.used = resources(value),
        "availableResource" => node.free = resources(value),
        "totalResource" => node.total = resources(value),
        _ => {}
    });
    (node.used, node.free) = (node.used.or(used), node.free.or(free));
    // A node that the scheduler has dropped reports nothing used and nothing free, whatever its size.
    let sum = || Some(node.used.as_ref()? + node.free.as_ref()?);
    node.total = node.total.or_else(sum).filter(Resources::any_positive);
    (whole && !node.id.is_empty()).then_some(node)
}

/// Reads the list of labels, the map from nodes to labels, or the UI download's form of either.
pub fn read_labels(element: Element, reading: &mut Reading) {
    let mut labels: BTreeMap<_, _> = reading.sample.labels.drain(..).map(|label| (label.name.clone(), label)).collect();
    labels_below(element, &mut labels);
    reading.sample.labels = labels.into_values().collect();
}

/// Adds every label under `element`, and returns the names that are not yet tied to a node.
pub fn labels_below(element: Element, labels: &mut BTreeMap<String, Label>) -> Vec<String> {
    let (mut names, mut exclusive, mut node) = (Vec::new(), None, None);
    element.fields(|key, value| match key {
        "name" | "nodeLabels" => names.extend(value.text()),
        "exclusivity" => exclusive = value.boolean(),
        "key" | "nodeId" => node = value.text(),
        "nodeLabelInfo" | "nodeToLabels" | "entry" | "value" => names.extend(labels_below(value, labels)),
        _ => {}
    });
    for name in &names {
        let label = labels.entry(name.clone()).or_insert_with(|| Label { name: name.clone(), ..Label::default() });
        label.exclusive = label.exclusive.or(exclusive);
        label.nodes.extend(node.clone());
    }
    if node.is_some() { Vec::new() } else { names }
}
