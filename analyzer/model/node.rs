//! Nodes, and the reservations that stand on them.

use super::{Resources, Source, kubernetes};

/// A node in one sample.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub id: String,
    pub rack: Option<String>,
    /// In YARN's words: `RUNNING`, `UNHEALTHY`, `LOST`, `DECOMMISSIONING` and so on. A node that Kubernetes has
    /// cordoned is `UNSCHEDULABLE`.
    pub state: String,
    /// The default partition is `""`.
    pub partition: String,
    /// `None` for a node that the scheduler has dropped, where the reply does not keep its size.
    pub total: Option<Resources>,
    pub used: Option<Resources>,
    /// Not allocated. A reservation is not subtracted.
    pub free: Option<Resources>,
    /// Taken by the pods of other schedulers.
    pub occupied: Option<Resources>,
    pub containers: Option<i64>,
    pub health_report: Option<String>,
    pub last_health_update_ms: Option<i64>,
    pub kubernetes: kubernetes::NodeDetail,
    pub source: Source,
}

impl Node {
    pub fn is_usable(&self) -> bool {
        self.state == "RUNNING"
    }

    /// The id without its port.
    pub fn host(&self) -> &str {
        self.id.rsplit_once(':').map_or(&self.id, |(host, _)| host)
    }
}

/// A sighting of a reservation on a node. Each kind of artifact knows other parts of it.
#[derive(Clone, Debug, Default)]
pub struct Reservation {
    /// A node's id, or only its host.
    pub node: String,
    pub application: Option<String>,
    pub queue: Option<String>,
    /// The container id or the ask's key.
    pub key: Option<String>,
    pub size: Option<Resources>,
    /// When it was made.
    pub since_ms: Option<i64>,
    /// The sighting may have outlived the reservation, as a log line or `last-reservation` can.
    pub may_be_stale: bool,
    pub source: Source,
}

/// A node label.
#[derive(Clone, Debug, Default)]
pub struct Label {
    pub name: String,
    pub exclusive: Option<bool>,
    /// The ids of its nodes, where the reply lists them.
    pub nodes: Vec<String>,
}
