//! `/scheduler`: the queue tree of whichever scheduler is running.

use super::capacity::CapacityQueue;
use super::values::{owning_application, positive, set_amount};
use super::{Reading, fair};
use crate::model::{Queue, QueuePartition, Reservation, ResourceType, Sample, Scheduler, Source, Usage};
use crate::parse::document::Element;

/// A queue with those below it. Its path may still be only its own name.
#[derive(Default)]
pub struct Branch {
    pub queue: Queue,
    pub children: Vec<Branch>,
}

impl Branch {
    /// The branch, unless too little of it was read: a parent's record ends after its children's.
    pub fn kept(self, whole: bool) -> Option<Self> {
        (!self.queue.path.is_empty() && (whole || !self.children.is_empty())).then_some(self)
    }

    fn flatten_into(mut self, parent: Option<&str>, queues: &mut Vec<Queue>) {
        if let Some(parent) = parent.filter(|_| !self.queue.path.starts_with("root.")) {
            self.queue.path = format!("{parent}.{}", self.queue.path);
        }
        let path = self.queue.path.clone();
        queues.push(self.queue);
        self.children.into_iter().for_each(|child| child.flatten_into(Some(&path), queues));
    }
}

pub fn read(element: Element, reading: &mut Reading) {
    let whole = element.each("schedulerInfo", |info| read_info(info, reading));
    if whole && reading.sample.origin.scheduler.is_none() {
        reading.foreign = Some("a scheduler reply without queues");
    }
}

/// Reads `schedulerInfo`. Its type attribute is spelt differently by each writer, so its fields tell the scheduler.
pub fn read_info(info: Element, reading: &mut Reading) {
    let sample = &mut reading.sample;
    let source = info.source();
    let mut capacity = CapacityQueue::at(source.clone());
    let (mut fair, mut fifo_total, mut fifo_used) = (None, None, None);
    let whole = info.fields(|key, value| match key {
        "rootQueue" => fair = Some(fair::root(value)),
        "totalNodeCapacity" => set_amount(&mut fifo_total, ResourceType::Memory, value.int()),
        "usedNodeCapacity" => set_amount(&mut fifo_used, ResourceType::Memory, value.int()),
        "health" => health(value, sample),
        _ => capacity.field(key, value),
    });
    let (scheduler, root) = if let Some(root) = fair {
        (Scheduler::Fair, root)
    } else if fifo_total.is_some() {
        let usage = Usage { used: fifo_used, ..Usage::default() };
        let share = QueuePartition { guaranteed: fifo_total.clone(), maximum: fifo_total, usage, ..Default::default() };
        (Scheduler::Fifo, Some(fifo(share, source)))
    } else if let Some(root) = capacity.finish().kept(whole) {
        (Scheduler::Capacity, Some(root))
    } else {
        return;
    };
    sample.origin.scheduler = Some(scheduler);
    sample.some_queues_only = !whole;
    if let Some(root) = root {
        root.flatten_into(None, sample.queues.insert(Vec::new()));
    }
}

/// The FIFO scheduler has one queue, which applications know as `default`.
fn fifo(share: QueuePartition, source: Source) -> Branch {
    let root = Queue { path: "root".into(), partitions: vec![share], source, ..Queue::default() };
    let only = Queue { path: "default".into(), leaf: true, policy: Some("fifo".into()), ..root.clone() };
    Branch { queue: root, children: vec![Branch { queue: only, children: Vec::new() }] }
}

fn health(element: Element, sample: &mut Sample) {
    element.fields(|key, value| match key {
        "lastrun" => sample.taken_ms = sample.taken_ms.max(positive(value)),
        "operationsInfo" => last_reservation(value, &mut sample.reservations),
        _ => {}
    });
}

/// An operation is a record of its own from 3.2, and a map's entry before.
fn last_reservation(element: Element, reservations: &mut Vec<Reservation>) {
    fn detail(key: &str, value: Element, seen: &mut Reservation) {
        let set = |value: Element| value.text().filter(|text| text != "N/A");
        match key {
            "nodeId" => seen.node = set(value).unwrap_or_default(),
            "containerId" => seen.key = set(value),
            "queue" => seen.queue = set(value),
            _ => {}
        }
    }
    let mut operation = None;
    let mut seen = Reservation { may_be_stale: true, source: element.source(), ..Reservation::default() };
    element.fields(|key, value| match key {
        "entry" => last_reservation(value, reservations),
        "operation" | "key" => operation = value.text(),
        "value" => _ = value.fields(|key, value| detail(key, value, &mut seen)),
        _ => detail(key, value, &mut seen),
    });
    if operation.as_deref() == Some("last-reservation") && !seen.node.is_empty() {
        seen.application = seen.key.as_deref().and_then(owning_application);
        reservations.push(seen);
    }
}
