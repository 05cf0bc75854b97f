//! The Capacity Scheduler's activities, for one node, in bulk or for one application, in the shapes of every version.
//!
//! All of them are trees whose levels are not named, so one entry type reads any level, and a walk flattens it.

use std::collections::BTreeMap;

use super::Reading;
use super::values::{JavaDate, owning_application, resources_in_text};
use crate::model::{Activity, Reason, Reservation, Sample, Source};
use crate::parse::document::Element;

/// Each diagnostic by its first words, in the wording of 3.3 and later and then in that of 2.9 to 3.2.
const REASONS: &[(Reason, &[&str])] = &[
    (
        Reason::NoDemand,
        &["Queue does not need", "Application does not need", "Request does not need", "Application priority does not"],
    ),
    (
        Reason::QueueMax,
        &[
            "Queue hits max-capacity",
            "Queue does not have enough headroom",
            "Hit queue max-capacity",
            "Queue skipped because of headroom",
        ],
    ),
    (Reason::UserLimit, &["Queue hits user max-capacity", "Hit user capacity"]),
    (Reason::Fifo, &["Queue skipped to respect FIFO", "To respect FIFO"]),
    (
        Reason::PartitionAccess,
        &[
            "Queue is not able to access partition",
            "Request skipped in Ignore Exclusivity",
            "Node does not match partition or placement constraints, unsatisfied node partition",
            "Not able to access partition",
            "Priority skipped because partition",
            "Resource request can not access the label",
            "Skipping assigning to Node in Ignore Exclusivity",
        ],
    ),
    (
        Reason::NodeFull,
        &[
            "Initial check: node resource is insufficient",
            "Initial check: insufficient resource",
            "Queue skipped because node resource is insufficient",
            "Node does not have sufficient resource",
        ],
    ),
    (Reason::NodeTooSmall, &["Node's total resource is insufficient"]),
    (Reason::NodeReserved, &["Queue skipped because node has been reserved", "Node has been reserved"]),
    (Reason::Blacklisted, &["Node is blacklisted", "Skip black listed node"]),
    (
        Reason::Constraint,
        &[
            "Node skipped because relax locality",
            "Node does not match partition or placement",
            "Priority skipped because of relax locality",
        ],
    ),
    (
        Reason::LocalityDelay,
        &[
            "Node skipped because node/rack locality",
            "Node skipped because of off-switch delay",
            "Request skipped because non-partitioned",
            "Non-partitioned resource request",
            "Locality skipped",
            "Skip node-local",
            "Skip rack-local",
            "Skip offswitch",
        ],
    ),
];

pub fn read(element: Element, reading: &mut Reading) {
    let Some(top) = entry(element) else { return };
    let mut walk = Walk { sample: &mut reading.sample, last_on_node: BTreeMap::new() };
    walk.visit(&top, Context::default());
    let Walk { sample, last_on_node } = walk;
    sample.reservations.extend(last_on_node.into_values().filter_map(|(_, reservation)| reservation));
}

/// A reply, a cycle, an allocation, a queue, an application, a request, a container or a node.
#[derive(Default)]
struct Entry {
    name: Option<String>,
    application: Option<String>,
    queue: Option<String>,
    nodes: Vec<String>,
    partition: Option<String>,
    container: Option<String>,
    state: Option<String>,
    final_state: Option<String>,
    diagnostic: Option<String>,
    at_ms: Option<i64>,
    date: Option<JavaDate>,
    children: Vec<Entry>,
    source: Source,
}

fn entry(element: Element) -> Option<Entry> {
    let mut found = Entry { source: element.source(), ..Entry::default() };
    let whole = element.fields(|key, value| match key {
        "name" => found.name = value.text(),
        "applicationId" => found.application = value.text(),
        "queueName" => found.queue = value.text(),
        // With multi-node placement a cycle has no node of its own, which bulk replies write as `:0`.
        "nodeId" | "nodeIds" => found.nodes.extend(value.text().filter(|node| node != ":0")),
        "partition" => found.partition = Some(value.text().unwrap_or_default()),
        "updatedContainerId" | "allocatedContainerId" => found.container = value.text(),
        "allocationState" => found.state = value.text(),
        "finalAllocationState" => found.final_state = value.text(),
        "diagnostic" => found.diagnostic = value.text(),
        "timestamp" => found.at_ms = value.int(),
        "dateTime" | "timeStamp" => found.date = value.str().as_deref().and_then(JavaDate::parse),
        "bulkActivities" | "activities" | "allocations" | "root" | "children" | "allocationAttempt" => {
            found.children.extend(entry(value));
        }
        _ => {}
    });
    (whole || !found.children.is_empty()).then_some(found)
}

/// What the levels above an entry say.
#[derive(Clone, Default)]
struct Context<'e> {
    node: Option<&'e String>,
    partition: Option<&'e String>,
    queue: Option<String>,
    application: Option<&'e String>,
    container: Option<&'e String>,
    final_state: Option<&'e str>,
    at_ms: Option<i64>,
}

struct Walk<'s> {
    sample: &'s mut Sample,
    /// When each node was last reserved or allocated on, and the reservation that stood on it then.
    last_on_node: BTreeMap<String, (Option<i64>, Option<Reservation>)>,
}

impl Walk<'_> {
    fn visit<'e>(&mut self, entry: &'e Entry, above: Context<'e>) {
        let mut context = Context {
            node: entry.nodes.first().or(above.node),
            partition: entry.partition.as_ref().or(above.partition),
            queue: entry.queue.clone().or(above.queue),
            application: entry.application.as_ref().or(above.application),
            container: entry.container.as_ref().or(above.container),
            final_state: entry.final_state.as_deref().or(above.final_state),
            at_ms: self.time_of(entry).or(above.at_ms),
        };
        match &entry.name {
            Some(name) if name.starts_with("application_") => context.application = Some(name),
            Some(name) if name.starts_with("container_") => context.container = Some(name),
            // Queue names are full paths from 3.3.6, and short before.
            Some(name) if context.application.is_none() && entry.nodes.is_empty() => {
                let parent = context.queue.filter(|_| name != "root" && !name.starts_with("root."));
                context.queue = Some(parent.map_or_else(|| name.clone(), |parent| format!("{parent}.{name}")));
            }
            _ => {}
        }
        // A diagnostic without a state is about the recording, such as "waiting for display".
        if let Some(state) = entry.state.as_ref().filter(|_| entry.diagnostic.is_some() || entry.children.is_empty()) {
            self.statement(entry, state, &context);
        }
        entry.children.iter().for_each(|child| self.visit(child, context.clone()));
    }

    fn time_of(&mut self, entry: &Entry) -> Option<i64> {
        let at_ms = entry.at_ms.or(entry.date.and_then(JavaDate::epoch_ms))?;
        let origin = &mut self.sample.origin;
        origin.utc_offset_secs = origin.utc_offset_secs.or(entry.date.and_then(|date| date.offset_secs_at(at_ms)));
        self.sample.taken_ms = self.sample.taken_ms.max(Some(at_ms));
        Some(at_ms)
    }

    fn statement(&mut self, entry: &Entry, state: &str, context: &Context) {
        let text = entry.diagnostic.as_deref().unwrap_or(state);
        // Up to 3.2, a cycle on a reserved node is a skipped one that names a container.
        let held = state == "ACCEPTED" && context.final_state == Some("SKIPPED") && context.container.is_some();
        let reason = match state {
            _ if held => Reason::Reserved,
            "RESERVED" | "RE_RESERVED" => Reason::Reserved,
            "ALLOCATED" => Reason::Allocated,
            "ACCEPTED" if context.final_state.is_some_and(|state| state.starts_with("ALLOCATED")) => Reason::Allocated,
            _ => {
                let known = REASONS.iter().find(|(_, starts)| starts.iter().any(|start| text.starts_with(start)));
                known.map_or(Reason::Other, |&(reason, _)| reason)
            }
        };
        let amount = |label| text.split_once(label).and_then(|(_, rest)| resources_in_text(rest));
        let named = text.rsplit_once(" from ").map(|(_, id)| id.to_owned()).filter(|id| id.starts_with("application_"));
        let owner = context.container.filter(|_| held).and_then(|container| owning_application(container));
        let activity = Activity {
            reason,
            text: text.to_owned(),
            node: context.node.cloned(),
            partition: context.partition.cloned(),
            queue: context.queue.clone(),
            application: context.application.cloned().or(named).or(owner),
            required: amount("required="),

            at_ms: context.at_ms,
            source: entry.source.clone(),
        };
        // Grouping by diagnostic gives one entry several nodes.
        for node in entry.nodes.iter().skip(1) {
            self.add(Activity { node: Some(node.clone()), ..activity.clone() }, context.container);
        }
        self.add(activity, context.container);
    }

    fn add(&mut self, activity: Activity, container: Option<&String>) {
        if let Some(node) = &activity.node {
            let (seen_ms, standing) = self.last_on_node.entry(node.clone()).or_default();
            if activity.reason == Reason::Reserved && activity.at_ms >= *seen_ms {
                let earlier_size = standing.take().and_then(|earlier| earlier.size);
                *standing = Some(Reservation {
                    node: node.clone(),
                    application: activity.application.clone(),
                    queue: activity.queue.clone(),
                    key: container.cloned(),
                    size: activity.required.clone().or(earlier_size),
                    source: activity.source.clone(),
                    ..Reservation::default()
                });
            } else if activity.reason == Reason::Allocated && activity.at_ms > *seen_ms {
                *standing = None;
            }
            if matches!(activity.reason, Reason::Reserved | Reason::Allocated) {
                *seen_ms = activity.at_ms.max(*seen_ms);
            }
        }
        self.sample.activities.get_or_insert_default().push(activity);
    }
}
