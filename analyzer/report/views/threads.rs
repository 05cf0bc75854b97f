//! Threads by pool and stack, and the blocking tree.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Cell, Table};
use crate::facts::threads::{Activity, Clue, Process, Stall, StallKind, Thread};
use crate::facts::{Facts, Id};
use crate::{Analysis, phrase};

/// Deeper waiters are drawn at this depth, so that a long chain stays readable.
const MAX_INDENT: usize = 12;

/// For each process, its threads with work by pool and stack, the busiest first, and then its idle pools.
pub fn threads(analysis: &Analysis) -> Vec<Table> {
    let facts = &analysis.facts;
    let mut tables = Vec::new();
    for all in facts.all::<Thread>().chunk_by(|one, next| one.process == next.process) {
        let process = &facts[all[0].process];
        let (idle, busy): (Vec<_>, Vec<_>) = all.iter().partition(|thread| thread.idle);

        let columns = ["threads", "pool", "role", "state", "cpu", "doing", "stack"];
        let mut at_work = Table::new(format!("Threads at work in {}", process.name), &columns);
        let mut groups = group(busy, |thread| (thread.pool.0, thread.stack.0));
        let cpu = |group: &[&Thread]| group.iter().filter_map(|thread| thread.cpu).reduce(|sum, more| sum + more);
        groups
            .sort_by_key(|group| Reverse(((cpu(group).unwrap_or(0.0) * 100.0) as i64, group[0].holds_up, group.len())));
        at_work.rows.extend(groups.iter().map(|group| {
            let (first, cpu) = (group[0], cpu(group).map(|share| Cell::new(phrase::percent(share), share)));
            let (state, doing) = (first.state.into(), first.doing.as_str().into());
            vec![size(group), names(facts, group), role(first), state, cpu.into(), doing, stack(facts, first)]
        }));
        at_work.notes.push(summary(process));

        let mut resting =
            Table::new(format!("Idle threads in {}", process.name), &["threads", "pool", "role", "doing"]);
        // The VM's own threads have no frames, and nothing to tell them apart by.
        let is_internal = |thread: &Thread| facts[thread.stack].calls.is_empty();
        let mut groups = group(idle, |thread| (!is_internal(thread)).then_some(thread.pool.0));
        groups.sort_by_key(|group| Reverse(group.len()));
        resting.rows.extend(groups.iter().map(|group| {
            let pool = if is_internal(group[0]) { "(the runtime's own)".into() } else { names(facts, group) };
            vec![size(group), pool, role(group[0]), group[0].doing.as_str().into()]
        }));
        tables.push(at_work);
        tables.extend(Some(resting).filter(|table| !table.rows.is_empty()));
    }
    tables
}

/// One tree for each stall: its root, and below each thread those that wait for it.
pub fn locks(analysis: &Analysis) -> Vec<Table> {
    let facts = &analysis.facts;
    let mut tables: Vec<_> = facts.all::<Stall>().iter().map(|stall| tree(facts, stall)).collect();
    if tables.is_empty() && !facts.all::<Process>().is_empty() {
        let note = |process: &Process| format!("{} None of them waits for a lock.", summary(process));
        tables.push(Table { notes: facts.all::<Process>().iter().map(note).collect(), ..Table::new("Locks", &[]) });
    }
    tables
}

fn tree(facts: &Facts, stall: &Stall) -> Table {
    let waiting = phrase::count(stall.waiters.len() as i64, "thread");
    let title = match stall.kind {
        StallKind::Holder => format!("{waiting} behind \"{}\"", stall.name),
        StallKind::Cycle => format!("a cycle of {}, with {waiting} behind it", stall.members.len()),
        StallKind::Unowned => format!("{waiting} behind a holder that the dump does not show"),
    };
    let process = &facts[stall.process];
    let mut table =
        Table::new(format!("In {}, {title}", process.name), &["thread", "threads", "doing", "holder", "stack"]);

    let mut behind: FxHashMap<Option<usize>, Vec<Id<Thread>>> = FxHashMap::default();
    stall.waiters.iter().for_each(|&id| behind.entry(facts[id].behind.map(|other| other.0)).or_default().push(id));
    // Threads with the same stack share a row, unless others wait for them.
    let mut rows_behind = |thread: Option<usize>| {
        let key = |id: &Id<Thread>| (facts[*id].stack.0, facts[*id].pool.0, (facts[*id].holds_up > 0).then_some(id.0));
        let mut groups = group(behind.remove(&thread).unwrap_or_default(), key);
        groups.sort_by_key(|group| Reverse(group.len() + facts[group[0]].holds_up));
        groups
    };
    let roots = stall.members.iter().map(|&member| vec![member]).chain(rows_behind(None));
    let mut pending: Vec<_> = roots.rev().map(|group| (group, 0)).collect();
    while let Some((ids, depth)) = pending.pop() {
        let group: Vec<_> = ids.iter().map(|&id| &facts[id]).collect();
        let (first, name) = (group[0], names(facts, &group).indented(MAX_INDENT.min(depth)));
        table.rows.push(vec![
            name,
            size(&group),
            first.doing.as_str().into(),
            holder(facts, first),
            stack(facts, first),
        ]);
        pending.extend(rows_behind(Some(ids[0].0)).into_iter().rev().map(|group| (group, depth + 1)));
    }
    let span =
        stall.secs.filter(|&secs| secs >= 1.0).map(|secs| format!(", for at least {}", phrase::duration(secs as i64)));
    table.notes.push(format!(
        "Seen in {} of {}{}.",
        stall.dumps,
        phrase::count(process.dumps as i64, "dump"),
        span.unwrap_or_default()
    ));
    table
}

/// Groups in the order in which they first appear.
fn group<T, K: Eq + std::hash::Hash>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

fn summary(process: &Process) -> String {
    let span = process.span_secs.filter(|_| process.dumps > 1).map(|secs| format!(", which span {secs:.1} s,"));
    let threads = phrase::count(process.threads as i64, "thread");
    let which =
        if process.dumps == 1 { "The only dump".to_owned() } else { format!("The last of {} dumps", process.dumps) };
    format!("{which} of {}{} has {threads}.", process.name, span.unwrap_or_default())
}

fn size(group: &[&Thread]) -> Cell {
    (group.len() as i64).into()
}

fn names(facts: &Facts, group: &[&Thread]) -> Cell {
    let text = if let [only] = group { &*only.name } else { &facts[group[0].pool].name };
    Cell::new(text, group.iter().map(|thread| &*thread.name).collect::<Vec<_>>())
}

fn role(thread: &Thread) -> Cell {
    Some(thread.title).filter(|_| !thread.role.is_empty()).into()
}

fn stack(facts: &Facts, thread: &Thread) -> Cell {
    let stack = &facts[thread.stack];
    Cell::new(&stack.name, stack.printed.iter().map(ToString::to_string).collect::<Vec<_>>())
}

/// Whom the thread waits for, and how that is known.
fn holder(facts: &Facts, thread: &Thread) -> Cell {
    let lock = thread.lock.map(|lock| &facts[lock]);
    let Some(other) = thread.behind else { return (thread.activity == Activity::Lock).then_some("not shown").into() };
    let how = match lock {
        None => " (inferred: its work is awaited)".to_owned(),
        Some(lock) if lock.holder != Some(other) => " (queued ahead, to write)".to_owned(),
        Some(lock) if lock.clue == Some(Clue::Stated) => String::new(),
        Some(lock) => format!(" (inferred from {})", lock.frame.as_deref().unwrap_or("its stack")),
    };
    format!("{}{how}", facts[other].name).into()
}
