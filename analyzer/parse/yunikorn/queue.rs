//! The queue tree of one partition.

use rustc_hash::FxHashMap;

use super::values::{cap, flag, nothing, partition_name, resources, stated_resources};
use crate::model::{Queue, QueuePartition, ResourceType, Resources, Sample, Usage};
use crate::parse::document::Element;

/// Adds a queue and all below it. A path that several partitions have becomes one queue with a share in each.
pub fn reply(top: Element, sample: &mut Sample) {
    let mut tree = Tree::default();
    tree.read(top);
    tree.queues.sort_by(|a, b| a.path.split('.').cmp(b.path.split('.')));
    sample.some_queues_only |= tree.incomplete || tree.queues.first().is_none_or(|top| top.path != "root");
    if tree.queues.is_empty() {
        return;
    }

    let queues = sample.queues.get_or_insert_default();
    let known: FxHashMap<_, _> = queues.iter().enumerate().map(|(at, queue)| (queue.path.clone(), at)).collect();
    for mut queue in tree.queues {
        queue.partitions.iter_mut().for_each(|share| share.name.clone_from(&tree.partition));
        match known.get(&queue.path) {
            Some(&at) => queues[at].partitions.append(&mut queue.partitions),
            None => queues.push(queue),
        }
    }
}

#[derive(Default)]
struct Tree {
    queues: Vec<Queue>,
    /// Only the root names it.
    partition: String,
    incomplete: bool,
}

impl Tree {
    fn read(&mut self, record: Element) {
        if record.is_null() {
            return;
        }
        let mut queue = Queue { active_applications: Some(0), source: record.source(), ..Queue::default() };
        let usage = Usage { used: Some(nothing()), pending: Some(nothing()), ..Usage::default() };
        let mut share = QueuePartition { usage, ..QueuePartition::default() };
        let (mut names_children, before) = (false, self.queues.len());
        let whole = record.fields(|key, value| match key {
            "queuename" => queue.path = value.text().unwrap_or_default(),
            "status" => queue.state = value.text(),
            "partition" if self.partition.is_empty() => self.partition = partition_name(value),
            "isLeaf" => queue.leaf = flag(value),
            "isManaged" => queue.dynamic = !flag(value),
            "maxResource" => share.maximum = stated_resources(value),
            "guaranteedResource" => share.guaranteed = stated_resources(value),
            "allocatedResource" => share.usage.used = Some(resources(value)),
            "pendingResource" => share.usage.pending = Some(resources(value)),
            "preemptingResource" => queue.kubernetes.preempting = resources(value),
            "maxRunningApps" => queue.max_running_applications = cap(value),
            "runningApps" => queue.active_applications = value.int(),
            "allocatingAcceptedApps" => queue.kubernetes.starting.extend(value.text()),
            "sortingPolicy" => queue.policy = value.text(),
            "properties" => {
                let properties = &mut queue.kubernetes.properties;
                value.fields(|name, value| properties.extend(value.text().map(|value| (name.to_owned(), value))));
            }
            "children" => self.read(value),
            "childNames" | "childrenNames" => names_children |= !value.is_null(),
            _ => {}
        });
        self.incomplete |= !whole || (names_children && self.queues.len() == before);
        if whole && !queue.path.is_empty() {
            let property = |name: &str| queue.kubernetes.properties.get(name).map(|value| value.to_lowercase());
            queue.preemptable = Some(property("preemption.policy").as_deref() != Some("disabled"));
            queue.policy = queue.policy.take().or_else(|| property("application.sort.policy"));
            let pods = |amount: &Option<Resources>| amount.as_ref()?.stated(&ResourceType::Pods);
            (queue.allocated_containers, queue.pending_containers) =
                (pods(&share.usage.used), pods(&share.usage.pending));
            queue.partitions.push(share);
            self.queues.push(queue);
        }
    }
}
