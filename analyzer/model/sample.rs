//! What one reply, dump or configuration file says about a cluster at one moment.

use super::{Activity, Application, Attempt, Label, Node, Queue, Reservation, Resources, Source, kubernetes};

/// Part of a cluster's state. A list is `None` unless the sample holds one; an empty list means that there is nothing.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub origin: Origin,
    pub channel: Channel,
    /// When it was taken, where the content tells.
    pub taken_ms: Option<i64>,
    /// Parents come before their children.
    pub queues: Option<Vec<Queue>>,
    pub nodes: Option<Vec<Node>>,
    pub applications: Option<Vec<Application>>,
    /// The nodes are not all of them: a single node's reply, or a file that was cut short.
    pub some_nodes_only: bool,
    /// The applications are not all of them.
    pub some_applications_only: bool,
    /// The queues are not all of them.
    pub some_queues_only: bool,
    pub attempts: Vec<Attempt>,
    pub activities: Option<Vec<Activity>>,
    pub reservations: Vec<Reservation>,
    pub labels: Vec<Label>,
    pub totals: Option<Totals>,
    /// Configuration, from the least trusted origin to the most.
    pub properties: Vec<Property>,
    pub kubernetes: kubernetes::SampleDetail,
    pub source: Source,
}

/// The way by which a sample left the scheduler, from the fullest account to the thinnest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Channel {
    /// A REST reply, a state dump or a configuration file.
    #[default]
    Reply,
    Jmx,
    /// A state dump in a log, whose time is local time read as UTC.
    Log,
}

/// Whose sample it is.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub scheduler: Option<Scheduler>,
    pub version: Option<String>,
    /// When the scheduler process started. YARN's application ids hold it, so it tells clusters apart.
    pub started_ms: Option<i64>,
    pub standby: Option<bool>,
    /// Seconds east of UTC of the scheduler's clock, which is what its logs are written in.
    pub utc_offset_secs: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    Capacity,
    Fair,
    Fifo,
    YuniKorn,
}

/// Cluster-wide gauges and counters.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The default partition's size.
    pub total: Option<Resources>,
    /// Allocated in the default partition, without reservations.
    pub allocated: Option<Resources>,
    pub reserved: Option<Resources>,
    pub active_nodes: Option<i64>,
    pub unhealthy_nodes: Option<i64>,
    pub lost_nodes: Option<i64>,
    pub applications_submitted: Option<i64>,
    pub applications_completed: Option<i64>,
    pub source: Source,
}

/// One setting. Allocation files and YuniKorn's queue configuration are flattened to the keys that `--set` takes:
/// `fair.root.etl.maxAMShare`, `root.etl.resources.max.memory`.
#[derive(Clone, Debug, Default)]
pub struct Property {
    pub name: String,
    pub value: String,
    pub source: Source,
}
