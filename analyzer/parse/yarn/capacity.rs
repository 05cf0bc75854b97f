//! The Capacity Scheduler's queues.

use std::collections::BTreeMap;

use super::scheduler::Branch;
use super::values::{is_limit, partition_name, ratio, resources, usage_by_partition};
use crate::model::{Queue, QueuePartition, QueueUser, Source, Usage};
use crate::parse::document::Element;

/// A queue whose fields are being read.
#[derive(Default)]
pub struct CapacityQueue {
    branch: Branch,
    /// The fields of the queue itself describe the default partition. Old versions have no others.
    own: QueuePartition,
    usage: Vec<(String, Usage)>,
    declared_parent: bool,
}

impl CapacityQueue {
    pub fn at(source: Source) -> Self {
        Self { branch: Branch { queue: Queue { source, ..Queue::default() }, children: Vec::new() }, ..Self::default() }
    }

    fn read(element: Element) -> Option<Branch> {
        let mut queue = Self::at(element.source());
        let whole = element.fields(|key, value| queue.field(key, value));
        queue.finish().kept(whole)
    }

    pub fn field(&mut self, key: &str, value: Element) {
        let Self { branch: Branch { queue, children }, own, .. } = self;
        match key {
            "queueName" if queue.path.is_empty() => queue.path = value.text().unwrap_or_default(),
            "queues" => {
                self.declared_parent = true;
                value.each("queue", |child| children.extend(Self::read(child)));
            }
            "state" => queue.state = value.text(),
            "creationMethod" => queue.dynamic |= value.str().is_some_and(|method| method.starts_with("dynamic")),
            "isAutoCreatedLeafQueue" => queue.dynamic |= value.boolean() == Some(true),
            "nodeLabels" => queue.labels.get_or_insert_default().extend(value.text()),
            "defaultNodeLabelExpression" => queue.default_label = value.str().map(|label| partition_name(&label)),
            "orderingPolicyInfo" => queue.policy = value.text().map(|policy| policy.to_lowercase()),
            "preemptionDisabled" => queue.preemptable = value.boolean().map(|disabled| !disabled),
            "numApplications" => queue.applications = value.int(),
            "numActiveApplications" => queue.active_applications = value.int(),
            "numPendingApplications" => queue.pending_applications = value.int(),
            "maxParallelApps" => queue.max_running_applications = value.int().filter(|&cap| is_limit(cap)),
            "maxApplications" => queue.max_applications = value.int().filter(|&cap| cap >= 0),
            "allocatedContainers" => queue.allocated_containers = value.int(),
            "numContainers" => queue.allocated_containers = queue.allocated_containers.or(value.int()),
            "reservedContainers" => queue.reserved_containers = value.int(),
            "pendingContainers" => queue.pending_containers = value.int(),
            "maximumAllocation" => queue.maximum_allocation = resources(value),
            "weight" => queue.weight = value.float().filter(|&weight| weight >= 0.0),
            "userLimitFactor" => queue.user_limit_factor = value.float(),
            "userLimit" => queue.minimum_user_limit_percent = value.float(),
            "users" => _ = value.each("user", |entry| queue.users.extend(user(entry))),
            "capacities" => _ = value.each("queueCapacitiesByPartition", |entry| queue.partitions.extend(share(entry))),
            "resources" => self.usage = usage_by_partition(value),
            "resourcesUsed" => own.usage.used = resources(value),
            "usedAMResource" => own.usage.master_used = resources(value),
            "AMResourceLimit" => own.usage.master_limit = resources(value),
            "userAMResourceLimit" => own.usage.user_master_limit = resources(value),
            "configuredMaxAMResourceLimit" => own.master_share = value.float(),
            _ => share_field(own, key, value),
        }
    }

    pub fn finish(self) -> Branch {
        let Self { mut branch, own, usage, declared_parent } = self;
        let queue = &mut branch.queue;
        queue.leaf = queue.active_applications.is_some() || !(declared_parent || queue.dynamic || queue.path == "root");
        queue.leaf &= branch.children.is_empty();
        if let (Some(all), Some(active), Some(pending)) =
            (queue.applications, queue.active_applications, queue.pending_applications)
        {
            queue.non_runnable_applications = Some(all.saturating_sub(active).saturating_sub(pending).max(0));
        }
        let named = |share: QueuePartition| (share.name.clone(), share);
        let mut shares: BTreeMap<_, _> = queue.partitions.drain(..).map(named).collect();
        for (name, usage) in usage {
            shares.entry(name).or_default().usage = usage;
        }
        fill_gaps(shares.entry(String::new()).or_default(), own);
        queue.partitions = shares.into_iter().map(|(name, share)| QueuePartition { name, ..share }).collect();
        if !queue.leaf {
            queue.partitions.iter_mut().for_each(|partition| partition.master_share = None);
        }
        if queue.path == "root" {
            let root = &mut queue.partitions[0];
            root.absolute_capacity = root.absolute_capacity.or(root.capacity);
            root.absolute_max_capacity = root.absolute_max_capacity.or(root.max_capacity);
            root.absolute_used_capacity = root.absolute_used_capacity.or(root.used_capacity);
        } else {
            // An empty list is left out of the reply.
            queue.labels.get_or_insert_default();
        }
        branch
    }
}

fn fill_gaps(partition: &mut QueuePartition, own: QueuePartition) {
    macro_rules! fill {
        ($($($field:ident).+),*) => { $(partition.$($field).+ = partition.$($field).+.take().or(own.$($field).+);)* };
    }
    fill!(capacity, max_capacity, absolute_capacity, absolute_max_capacity, absolute_used_capacity, used_capacity);
    fill!(guaranteed, maximum, master_share);
    fill!(usage.used, usage.master_used, usage.master_limit, usage.user_master_limit);
}

fn share(element: Element) -> Option<QueuePartition> {
    let mut share = QueuePartition::default();
    element.fields(|key, value| share_field(&mut share, key, value)).then_some(share)
}

fn share_field(share: &mut QueuePartition, key: &str, value: Element) {
    match key {
        "partitionName" => share.name = value.text().unwrap_or_default(),
        "capacity" => share.capacity = ratio(value),
        "maxCapacity" => share.max_capacity = ratio(value),
        "usedCapacity" => share.used_capacity = ratio(value),
        "absoluteCapacity" => share.absolute_capacity = ratio(value),
        "absoluteMaxCapacity" => share.absolute_max_capacity = ratio(value),
        "absoluteUsedCapacity" => share.absolute_used_capacity = ratio(value),
        "maxAMLimitPercentage" => share.master_share = ratio(value),
        "effectiveMinResource" | "minEffectiveCapacity" => share.guaranteed = resources(value),
        "effectiveMaxResource" | "maxEffectiveCapacity" => share.maximum = resources(value),
        _ => {}
    }
}

fn user(element: Element) -> Option<QueueUser> {
    let mut user = QueueUser { source: element.source(), ..QueueUser::default() };
    let mut overall = Usage::default();
    let whole = element.fields(|key, value| match key {
        "username" => user.name = value.text().unwrap_or_default(),
        "numActiveApplications" => user.active_applications = value.int(),
        "numPendingApplications" => user.pending_applications = value.int(),
        // Zero means that it has not been computed yet.
        "userResourceLimit" => user.limit = resources(value).filter(|limit| limit.memory() > 0),
        "userWeight" => user.weight = value.float(),
        "isActive" => user.active = value.boolean(),
        "resources" => user.usage = usage_by_partition(value),
        "resourcesUsed" => overall.used = resources(value),
        "AMResourceUsed" => overall.master_used = resources(value),
        _ => {}
    });
    if user.usage.is_empty() {
        user.usage.push((String::new(), overall));
    }
    (whole && !user.name.is_empty()).then_some(user)
}
