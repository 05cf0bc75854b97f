//! The Kubernetes shim's cache in a state dump. It describes the whole cluster, so only what the core does not know
//! about waiting pods and cordoned nodes is taken from it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::node::UNSCHEDULABLE;
use crate::model::Sample;
use crate::parse::document::Element;

#[derive(Default)]
pub struct Cache {
    cordoned: FxHashSet<String>,
    /// Pods without a node, by UID.
    waiting: FxHashMap<String, WaitingPod>,
}

#[derive(Default)]
struct WaitingPod {
    selector: Vec<String>,
    never_preempts: bool,
    gang_parameters: Option<String>,
}

impl Cache {
    pub fn read(diagnostics: Element) -> Self {
        let mut cache = Self::default();
        diagnostics.each("cache", |sections| {
            sections.fields(|section, by_name| {
                match section {
                    "nodes" => {
                        by_name.fields(|name, node| cache.cordoned.extend(is_cordoned(node).then(|| name.into())))
                    }
                    "pods" => by_name.fields(|_, pod| cache.waiting.extend(waiting_pod(pod))),
                    _ => false,
                };
            });
        });
        cache
    }

    pub fn annotate(&self, sample: &mut Sample) {
        for node in sample.nodes.iter_mut().flatten().filter(|node| self.cordoned.contains(&node.id)) {
            node.kubernetes.cordon_missed = node.is_usable();
            node.state = UNSCHEDULABLE.into();
        }
        for application in sample.applications.iter_mut().flatten() {
            for ask in application.asks.iter_mut().flatten() {
                let Some(pod) = ask.kubernetes.keys.iter().find_map(|key| self.waiting.get(key)) else { continue };
                ask.constraint = (!pod.selector.is_empty()).then(|| format!("nodeSelector {}", pod.selector.join(",")));
                ask.kubernetes.never_preempts = pod.never_preempts;
                if pod.gang_parameters.is_some() {
                    application.kubernetes.gang_parameters.clone_from(&pod.gang_parameters);
                }
            }
        }
    }
}

fn is_cordoned(node: Element) -> bool {
    let mut cordoned = false;
    node.each("taints", |taint| {
        taint.each("key", |key| cordoned |= key.str().is_some_and(|key| key == "node.kubernetes.io/unschedulable"));
    });
    cordoned
}

fn waiting_pod(record: Element) -> Option<(String, WaitingPod)> {
    let (mut uid, mut node, mut pod) = (None, None, WaitingPod::default());
    record.fields(|key, value| match key {
        "uid" => uid = value.text(),
        "nodeName" => node = value.text(),
        "preemptionPolicy" => pod.never_preempts = value.str().is_some_and(|policy| policy == "Never"),
        "nodeSelector" => {
            value.fields(|label, value| pod.selector.push(format!("{label}={}", value.text().unwrap_or_default())));
        }
        "annotations" => {
            value.each("yunikorn.apache.org/schedulingPolicyParameters", |text| pod.gang_parameters = text.text());
        }
        _ => {}
    });
    uid.filter(|_| node.is_none()).map(|uid| (uid, pod))
}
