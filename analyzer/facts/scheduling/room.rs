//! The gates that every scheduler shares: whether there is a node for an ask, and room on it that is not reserved.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::demands::Demand;
use super::gate::{Check, Gate, Outcome};
use super::holds::{Hold, could_be_reserved};
use super::layout::Layout;
use super::replay::Replay;
use crate::model::{Node, Reason, Resources};

/// What a replay has done to the nodes, and what it has learnt about where each kind of ask fits.
#[derive(Default)]
pub struct Room {
    taken_on_node: FxHashMap<usize, Resources>,
    taken_in_partition: FxHashMap<usize, Resources>,
    /// Room that the capture lacks, with its partition: added nodes, and what an ended application held.
    extra: Vec<(usize, Resources)>,
    added: FxHashMap<usize, Resources>,
    /// Applications whose reservations are gone.
    ended: BTreeSet<String>,
    searches: FxHashMap<Shape, Search>,
}

/// All about a demand that decides which nodes will do. Thousands of demands have only a few shapes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    partition: usize,
    size: Resources,
    borrows: bool,
    only_on: Vec<String>,
    refused: BTreeSet<String>,
}

/// Free room only shrinks during a replay, so a node that was too full once is never looked at again.
struct Search {
    large_enough: bool,
    acceptable: bool,
    /// Acceptable nodes that had room, the next to try last.
    open: Vec<usize>,
    /// Acceptable nodes with room that are reserved.
    reserved: Vec<usize>,
    largest_node: Option<usize>,
    emptiest_node: Option<usize>,
}

enum Spot {
    Node(usize),
    Extra(usize),
}

impl Room {
    pub fn add_node(&mut self, partition: usize, size: &Resources) {
        *self.added.entry(partition).or_default() += size;
        self.release(partition, size);
    }

    /// Frees room on a node that the bundle does not name.
    pub fn release(&mut self, partition: usize, size: &Resources) {
        *self.taken_in_partition.entry(partition).or_default() -= size;
        self.extra.push((partition, size.clone()));
    }

    pub fn drop_reservations_of(&mut self, application: &str) {
        self.ended.insert(application.to_owned());
    }

    pub fn has_new_nodes(&self) -> bool {
        !self.added.is_empty()
    }

    pub fn added_to(&self, partition: usize) -> Resources {
        self.added.get(&partition).cloned().unwrap_or_default()
    }

    fn keeps_out(&self, hold: &Hold, demand: &Demand) -> bool {
        !hold.application.as_ref().is_some_and(|holder| self.ended.contains(holder)) && !is_own(hold, demand)
    }

    /// Where the demand's next container would go.
    fn find(&mut self, layout: &Layout, demand: &Demand, shape: &Shape) -> Option<Spot> {
        if !self.searches.contains_key(shape) {
            self.searches.insert(shape.clone(), Search::new(layout, shape));
        }
        let taken = &self.taken_on_node;
        let has_room = |node: &usize| match (&layout.nodes[*node].free, taken.get(node)) {
            (Some(free), Some(taken)) => demand.size.fits_in(&(free - taken)),
            _ => true,
        };
        let open = &mut self.searches.get_mut(shape)?.open;
        while open.pop_if(|node| !has_room(node)).is_some() {}
        let search = &self.searches[shape];
        let may_use =
            |node: &&usize| layout.holds.on(**node).is_none_or(|hold| !self.keeps_out(hold, demand)) && has_room(node);
        let node = search.open.last().or_else(|| search.reserved.iter().find(may_use));
        let extra = || {
            self.extra.iter().position(|(partition, room)| *partition == demand.partition && demand.size.fits_in(room))
        };
        node.map(|&node| Spot::Node(node)).or_else(|| extra().filter(|_| demand.only_on.is_empty()).map(Spot::Extra))
    }
}

impl Shape {
    fn of(demand: &Demand) -> Self {
        Self {
            partition: demand.partition,
            size: demand.size.clone(),
            borrows: demand.partition == 0 && !demand.master,
            only_on: demand.only_on.clone(),
            refused: demand.refused.clone(),
        }
    }

    fn accepts(&self, node: &Node) -> bool {
        let names = || [Some(node.id.as_str()), Some(node.host()), node.rack.as_deref()].into_iter().flatten();
        let wanted = self.only_on.is_empty() || names().any(|name| self.only_on.iter().any(|only| only == name));
        wanted && !names().any(|name| self.refused.contains(name))
    }

    fn partitions<'a>(&self, layout: &'a Layout) -> impl Iterator<Item = usize> + use<'a> {
        let (own, borrows, partitions) = (self.partition, self.borrows, &layout.partitions);
        (0..partitions.len()).filter(move |&partition| partition == own || borrows && partitions[partition].shared)
    }
}

impl Search {
    fn new(layout: &Layout, shape: &Shape) -> Self {
        let nodes = || {
            shape.partitions(layout).flat_map(|partition| layout.partitions[partition].nodes.iter().flatten().copied())
        };
        let fits = |room: &Option<Resources>| room.as_ref().is_none_or(|room| shape.size.fits_in(room));
        let large = || nodes().filter(|&node| fits(&layout.nodes[node].total));
        let acceptable: Vec<_> = large().filter(|&node| shape.accepts(&layout.nodes[node])).collect();
        let with_room = acceptable.iter().rev().filter(|&&node| fits(&layout.nodes[node].free));
        let (reserved, open): (Vec<_>, Vec<_>) = with_room.partition(|&&node| layout.holds.on(node).is_some());
        let closest = |nodes: &mut dyn Iterator<Item = usize>, room: fn(&Node) -> &Option<Resources>| {
            let nearness =
                |&node: &usize| room(&layout.nodes[node]).as_ref().map_or(0.0, |room| room.holds_of(&shape.size));
            nodes.max_by(|one, other| nearness(one).total_cmp(&nearness(other)).then(other.cmp(one)))
        };
        Self {
            large_enough: large().next().is_some(),
            acceptable: !acceptable.is_empty(),
            largest_node: closest(&mut nodes(), |node| &node.total),
            emptiest_node: closest(&mut acceptable.iter().copied(), |node| &node.free),
            open,
            reserved,
        }
    }
}

/// Where the bundle names no application on one side, a reservation belongs to its queue's demand.
pub fn is_own(hold: &Hold, demand: &Demand) -> bool {
    match &hold.application {
        Some(holder) if demand.named => **holder == *demand.name,
        _ => {
            hold.queue == Some(demand.queue)
                && hold.size.as_ref().is_none_or(|size| size.memory() <= demand.size.memory() * 2)
        }
    }
}

/// A scheduler's `limits`, between the shared gates.
pub fn around(replay: &Replay, demand: &Demand, limits: Vec<Check>) -> Vec<Check> {
    let (before, mut after) = checks(replay, demand);
    if let Some(reached) = limits.iter().find_map(|limit| through_reservations(replay, demand, limit))
        && let Some(reservation) = after.last_mut().filter(|reservation| !reservation.binds())
    {
        *reservation = reached;
    }
    before.into_iter().chain(limits).chain(after).collect()
}

/// Where reservations count as use, those of others can fill a limit that allocations leave open.
fn through_reservations(replay: &Replay, demand: &Demand, limit: &Check) -> Option<Check> {
    let (layout, room) = (replay.layout, replay.room.borrow());
    let applies =
        layout.gates.charges_reservations() && matches!(limit.gate, Gate::QueueMax | Gate::UserLimit) && !limit.binds();
    let owner = limit.queue.filter(|_| applies)?;
    let user_of = |hold: &Hold| layout.applications[layout.find_application(hold.application.as_ref()?)?].user.clone();
    let is_charged = |hold: &&Hold| {
        let below = hold.queue.is_some_and(|queue| layout.lineage(queue).any(|above| above == owner));
        below
            && hold.partition == demand.partition
            && room.keeps_out(hold, demand)
            && (limit.user.is_none() || user_of(hold) == limit.user)
    };
    let reserved = layout.holds.all.iter().filter(is_charged).map(Hold::amount).reduce(|sum, more| &sum + &more)?;
    let check =
        Check::within(Gate::Reservation, &demand.size, Some(limit.used.as_ref()? + &reserved), limit.limit.clone());
    check.binds().then(|| check.of_queue(owner, &layout.queue(owner).source))
}

/// The shared gates that come before the scheduler's limits, and those that come after.
fn checks(replay: &Replay, demand: &Demand) -> (Vec<Check>, Vec<Check>) {
    let layout = replay.layout;
    let partition = &layout.partitions[demand.partition];
    let shape = Shape::of(demand);
    let has_nodes = |partition| replay.total(partition).map(|total| total.any_positive());
    let any_has_nodes = |partitions: &mut dyn Iterator<Item = usize>| {
        let answers: Vec<_> = partitions.map(has_nodes).collect();
        if answers.contains(&Some(true)) {
            Some(true)
        } else {
            answers.into_iter().collect::<Option<Vec<_>>>().map(|_| false)
        }
    };
    let seen = |check| Check { source: Some(partition.source.clone()), ..check };
    let before = vec![
        seen(Check::plain(Gate::ClusterNodes, any_has_nodes(&mut (0..layout.partitions.len())))),
        seen(Check::plain(Gate::PartitionNodes, any_has_nodes(&mut shape.partitions(layout)))),
    ];
    let total = replay.total(demand.partition).map(|total| demand.size.map(|kind, _| total.get(kind)));
    let mut room = replay.room.borrow_mut();
    let taken = room.taken_in_partition.get(&demand.partition).cloned().unwrap_or_default();
    let free = partition.free.as_ref().map(|free| free - &taken);
    let used = total
        .as_ref()
        .zip(free.as_ref())
        .map(|(total, free)| total.map(|kind, all| all.saturating_sub(free.get(kind))));
    let mut in_all = seen(Check::within(Gate::PartitionRoom, &demand.size, used.clone(), total.clone()));

    let mut kept_from_it = Resources::default();
    let holds = || layout.holds.all.iter().filter(|hold| hold.partition == demand.partition);
    for hold in holds().filter(|hold| room.keeps_out(hold, demand)) {
        kept_from_it += &hold.amount();
    }
    let mut unreserved = seen(match layout.gates.charges_reservations() && kept_from_it.any_positive() {
        true => Check::within(Gate::Reservation, &demand.size, used.map(|used| &used + &kept_from_it), total),
        false => Check::plain(Gate::Reservation, holds().next().is_none().then_some(true)),
    });

    if partition.nodes.is_none() {
        // A scheduler reserves only when no node has room, and says so when one is too small.
        let reserves = holds().any(|hold| is_own(hold, demand)).then_some(false);
        let sized = seen(Check::plain(
            Gate::NodeSize,
            demand.was_told(Reason::NodeTooSmall).then_some(false).filter(|_| reserves.is_none()),
        ));
        let refused = demand.was_told(Reason::Blacklisted).then_some(false);
        let on_one_node = Check { need: Some(demand.size.clone()), ..seen(Check::plain(Gate::NodeRoom, reserves)) };
        // A sample of nodes that turn the ask away proves nothing about the rest.
        let unproven = |check: Check| Check { outcome: Outcome::Unknown, ..check };
        return (
            before,
            vec![unproven(sized), unproven(Check::plain(Gate::Placement, refused)), in_all, on_one_node, unreserved],
        );
    }

    let spot = room.find(layout, demand, &shape);
    let search = &room.searches[&shape];
    let on_node = |gate, passes: bool, node: Option<usize>, room_of: fn(&Node) -> &Option<Resources>| {
        let node = node.map(|node| &layout.nodes[node]);
        let limit = node.and_then(|node| room_of(node).as_ref()).map(|room| demand.size.map(|kind, _| room.get(kind)));
        let short = Check::within(gate, &demand.size, Some(Resources::default()), limit.clone()).short;
        let (detail, source) = (node.map(|node| node.id.clone()), node.map(|node| node.source.clone()));
        Check { need: Some(demand.size.clone()), limit, short, detail, source, ..Check::plain(gate, Some(passes)) }
    };
    let found = spot.is_some();
    let sized = on_node(Gate::NodeSize, found || search.large_enough, search.largest_node, |node| &node.total);
    let hosts: BTreeSet<_> =
        demand.refused.iter().map(|name| name.rsplit_once(':').map_or(&**name, |(host, _)| host)).collect();
    let named: Vec<_> = if demand.only_on.is_empty() {
        hosts.into_iter().collect()
    } else {
        demand.only_on.iter().map(String::as_str).collect()
    };
    let accepts = found || search.acceptable || !search.large_enough;
    let placement =
        Check { detail: (!named.is_empty()).then(|| named.join(", ")), ..Check::plain(Gate::Placement, Some(accepts)) };
    let on_one_node =
        on_node(Gate::NodeRoom, found || !search.reserved.is_empty(), search.emptiest_node, |node| &node.free);
    let borrowed = matches!(spot, Some(Spot::Node(node)) if layout.nodes[node].partition != partition.name);
    if borrowed {
        in_all.outcome = Outcome::Passed;
    }
    let unlocated: Vec<_> = holds().filter(|hold| hold.node.is_none() && room.keeps_out(hold, demand)).collect();
    let may_be_reserved = |&node: &usize| {
        unlocated.iter().any(|hold| hold.size.as_ref().is_none_or(|size| could_be_reserved(layout, node, size)))
    };
    let all_may_be_reserved = matches!(spot, Some(Spot::Node(_)))
        && search.open.len() as i64 <= unlocated.iter().map(|hold| hold.count).sum()
        && !search.open.is_empty()
        && search.open.iter().all(may_be_reserved);
    if !found && !search.reserved.is_empty() || all_may_be_reserved {
        unreserved = Check { need: Some(demand.size.clone()), ..seen(Check::plain(Gate::Reservation, Some(false))) };
    } else if borrowed || !unreserved.binds() {
        unreserved.outcome = Outcome::Passed;
    }
    (before, vec![sized, placement, in_all, on_one_node, unreserved])
}

/// Takes the room for one of the demand's containers.
pub fn place(replay: &Replay, demand: &Demand) {
    let mut room = replay.room.borrow_mut();
    *room.taken_in_partition.entry(demand.partition).or_default() += &demand.size;
    match room.find(replay.layout, demand, &Shape::of(demand)) {
        Some(Spot::Node(node)) => *room.taken_on_node.entry(node).or_default() += &demand.size,
        Some(Spot::Extra(extra)) => room.extra[extra].1 -= &demand.size,
        None => {}
    }
}
