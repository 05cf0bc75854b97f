//! Nodes on which the scheduler and Kubernetes disagree.

use crate::facts::Basis;
use crate::facts::schema::subject;
use crate::model::Sample;

subject! {
    /// The nodes that Kubernetes has cordoned and YuniKorn still takes for schedulable, if there are any.
    pub struct MissedCordon as "missed_cordon" {
        /// The first node's id.
        pub name: String,
        /// All their ids.
        pub nodes: Vec<String>,
    }
}

pub fn missed_cordons(sample: &Sample) -> Vec<MissedCordon> {
    let missed: Vec<_> = sample.nodes.iter().flatten().filter(|node| node.kubernetes.cordon_missed).collect();
    let Some(first) = missed.first() else { return Vec::new() };
    let shown = first.source.shows(format!("{} is schedulable, and has the unschedulable taint", first.id));
    let nodes = missed.iter().map(|node| node.id.clone()).collect();
    vec![MissedCordon { name: first.id.clone(), nodes, basis: Basis::seen(vec![shown]) }]
}
