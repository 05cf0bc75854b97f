//! Nodes and their reservations. A node repeats the allocations that the applications list, so they are only counted.

use super::values::{flag, nothing, partition_name, resources};
use crate::model::{Node, Reservation, Sample};
use crate::parse::document::Element;

/// The state of a node that takes no new pods.
pub const UNSCHEDULABLE: &str = "UNSCHEDULABLE";

/// One node of a reply, which lists all nodes in an array or is about this node alone.
pub fn reply(record: Element, sample: &mut Sample) {
    sample.some_nodes_only = record.source().offset == sample.source.offset;
    read(record, sample);
}

/// Adds a node, or the nodes of one partition as the state dump wraps them.
pub fn read(record: Element, sample: &mut Sample) {
    let first = sample.nodes.get_or_insert_default().len();
    let mut node = Node {
        state: UNSCHEDULABLE.into(),
        used: Some(nothing()),
        free: Some(nothing()),
        occupied: Some(nothing()),
        source: record.source(),
        ..Node::default()
    };
    let (mut pods, mut reserved_by) = (0, Vec::new());
    let whole = record.fields(|key, value| match key {
        "nodesInfo" => read(value, sample),
        "partitionName" => node.partition = partition_name(value),
        "nodeID" => node.id = value.text().unwrap_or_default(),
        "rackName" => node.rack = value.text(),
        "capacity" => node.total = Some(resources(value)),
        "allocated" => node.used = Some(resources(value)),
        "available" => node.free = Some(resources(value)),
        "occupied" => node.occupied = Some(resources(value)),
        "allocations" => pods += i64::from(value.is_nested()),
        "schedulable" => node.state = if flag(value) { "RUNNING" } else { UNSCHEDULABLE }.into(),
        "reservations" => reserved_by.extend(value.text()),
        "attributes" => {
            value.each("si/node-partition", |name| node.partition = partition_name(name));
        }
        _ => {}
    });

    let nodes = sample.nodes.get_or_insert_default();
    if node.id.is_empty() {
        nodes[first..].iter_mut().for_each(|wrapped| wrapped.partition.clone_from(&node.partition));
    } else if whole {
        sample.reservations.extend(reserved_by.iter().map(|holder| reservation(&node, holder)));
        node.containers = Some(pods);
        nodes.push(node);
    }
}

/// Up to 1.6.0 the holder is written `application|key`, and from then on as the key alone.
fn reservation(node: &Node, holder: &str) -> Reservation {
    let (application, key) = holder.rsplit_once('|').map_or((None, holder), |(id, key)| (Some(id.to_owned()), key));
    Reservation {
        node: node.id.clone(),
        application,
        key: Some(key.to_owned()),
        source: node.source.clone(),
        ..Reservation::default()
    }
}
