//! Queues as a scheduler reports them.

use super::{Resources, Source, kubernetes};

/// A queue in one sample.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// The full path, from `root`.
    pub path: String,
    pub leaf: bool,
    /// In the scheduler's own words: `RUNNING`, `STOPPED`, `Active`, `Draining`.
    pub state: Option<String>,
    /// Created on demand, so the configuration need not list it.
    pub dynamic: bool,
    /// One entry for each partition that the queue reports. The default partition is `""`.
    pub partitions: Vec<QueuePartition>,
    /// The node labels that the queue may use; `*` is all.
    pub labels: Option<Vec<String>>,
    pub default_label: Option<String>,
    /// The ordering or scheduling policy, in lower case: `fifo`, `fair`, `drf`.
    pub policy: Option<String>,
    pub preemptable: Option<bool>,
    /// Every application, whatever holds it.
    pub applications: Option<i64>,
    /// Capacity: activated. Fair: those with a container. YuniKorn: running.
    pub active_applications: Option<i64>,
    /// Capacity: runnable but not activated. Fair: those without a container, runnable or not.
    pub pending_applications: Option<i64>,
    /// Applications that have no container yet, for whatever reason.
    pub unstarted_applications: Option<i64>,
    /// Applications that a cap on running applications holds back.
    pub non_runnable_applications: Option<i64>,
    /// The cap on applications that run at once; `None` when unlimited or not reported.
    pub max_running_applications: Option<i64>,
    /// The cap past which submissions are refused.
    pub max_applications: Option<i64>,
    pub allocated_containers: Option<i64>,
    pub reserved_containers: Option<i64>,
    pub pending_containers: Option<i64>,
    /// Containers allocated since the scheduler started.
    pub containers_ever_allocated: Option<i64>,
    pub maximum_allocation: Option<Resources>,
    pub weight: Option<f64>,
    pub user_limit_factor: Option<f64>,
    pub minimum_user_limit_percent: Option<f64>,
    /// For how long every state dump up to this one has shown demand that waits.
    pub waiting_ms: Option<i64>,
    /// For how long they have shown it wait while the queue is below its fair or minimum share.
    pub below_share_ms: Option<i64>,
    pub users: Vec<QueueUser>,
    pub kubernetes: kubernetes::QueueDetail,
    pub source: Source,
}

impl Queue {
    pub fn parent_path(&self) -> Option<&str> {
        self.path.rsplit_once('.').map(|(parent, _)| parent)
    }

    /// Stopped or draining, so that it takes no new application.
    pub fn is_closed(&self) -> bool {
        self.state
            .as_deref()
            .is_some_and(|state| ["stopped", "draining"].iter().any(|closed| closed.eq_ignore_ascii_case(state)))
    }

    pub fn partition(&self, name: &str) -> Option<&QueuePartition> {
        self.partitions.iter().find(|partition| partition.name == name)
    }
}

/// A queue's share and use of one partition. Shares are ratios: 1.0 is all of it.
#[derive(Clone, Debug, Default)]
pub struct QueuePartition {
    pub name: String,
    /// Of the parent's guarantee.
    pub capacity: Option<f64>,
    /// Of the parent's maximum.
    pub max_capacity: Option<f64>,
    /// Of the partition.
    pub absolute_capacity: Option<f64>,
    pub absolute_max_capacity: Option<f64>,
    pub absolute_used_capacity: Option<f64>,
    /// Of the queue's own guarantee.
    pub used_capacity: Option<f64>,
    /// Capacity: the effective minimum. Fair: the minimum share. YuniKorn: the guarantee.
    pub guaranteed: Option<Resources>,
    /// The queue's own maximum. A type that it does not state is unlimited.
    pub maximum: Option<Resources>,
    /// The Fair Scheduler's instantaneous share.
    pub fair_share: Option<Resources>,
    /// The Fair Scheduler's demand: it includes use, and is capped at the maximum.
    pub demand: Option<Resources>,
    /// The ApplicationMasters' share: `maximum-am-resource-percent` or `maxAMShare`.
    pub master_share: Option<f64>,
    pub usage: Usage,
}

/// Use of one partition by a queue, a user or an application.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// As the scheduler counts it: a Capacity Scheduler queue or user includes what it has reserved.
    pub used: Option<Resources>,
    pub reserved: Option<Resources>,
    pub pending: Option<Resources>,
    pub master_used: Option<Resources>,
    pub master_limit: Option<Resources>,
    pub user_master_limit: Option<Resources>,
}

/// A user's or a group's use of one queue.
#[derive(Clone, Debug, Default)]
pub struct QueueUser {
    pub name: String,
    pub is_group: bool,
    pub active_applications: Option<i64>,
    pub pending_applications: Option<i64>,
    /// The Capacity Scheduler's user limit as last computed, for whichever partition; or a YuniKorn quota.
    pub limit: Option<Resources>,
    pub weight: Option<f64>,
    /// Whether the user has asks pending.
    pub active: Option<bool>,
    /// By partition name.
    pub usage: Vec<(String, Usage)>,
    pub source: Source,
}
