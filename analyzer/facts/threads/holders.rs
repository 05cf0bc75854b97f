//! Infers the holders that a dump does not name: of read locks always, of other `java.util.concurrent` locks without
//! `jstack -l`, of classes that are being initialised, and of every Go lock.
//!
//! A lock's waiters say what its holder's stack should have in it. Those wishes and the stacks' frames are both turned
//! into keys, so one pass over the threads finds the candidates for all locks.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::graph::{Contended, Graph, Holder};
use super::knowledge::KNOWLEDGE;
use super::profile::Profiles;
use super::{Activity, Clue};
use crate::facts::Confidence;
use crate::model::threads::{Dialect, Frame, Mode, Stack};

/// Threads that are considered for one key, and waits that are followed from one candidate. Both keep the work linear.
const MAX_CANDIDATES: usize = 32;
const MAX_STEPS: usize = 64;

/// Something in a stack that can mark it as a lock's holder.
#[derive(Hash)]
enum Key<'a> {
    /// A method that is known to hold this kind of lock, for reading or not.
    Holds(&'a str, bool),
    Method(&'a str),
    Class(&'a str),
    Object(u64),
    Initialises(&'a str),
    InitialisesAny,
    AwaitsClass,
}

impl Key<'_> {
    fn hashed(&self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

/// A key, and the depth of the frame that has it.
pub type Sign = (u64, usize);

/// What a lock's holder should show.
struct Wish {
    key: u64,
    clue: Clue,
    /// How the lock is held there, if that is known.
    reads: Option<bool>,
}

#[derive(Clone, Copy)]
struct Candidate {
    holder: Holder,
    strength: u8,
    activity: Activity,
}

pub fn infer(graph: &mut Graph, profiles: &Profiles) {
    let shows_owners = graph.dump.threads.iter().any(|thread| thread.stack.lists_synchronizers);
    let open = graph.locks.iter().enumerate().filter(|(_, lock)| lock.holder.is_none());
    let wishes: Vec<_> = open.map(|(place, lock)| (place, wishes(graph, lock, shows_owners))).collect();
    let mut bearers: FxHashMap<u64, Vec<(usize, usize)>> =
        wishes.iter().flat_map(|(_, wishes)| wishes).map(|wish| (wish.key, Vec::new())).collect();
    if bearers.is_empty() {
        return;
    }
    // A key's list is bounded, so those that wait for no lock get onto it first, and each stack only once.
    let mut order: Vec<usize> = (0..graph.wants.len()).collect();
    order.sort_by_key(|&thread| graph.wants[thread].is_some());
    let mut seen = FxHashSet::default();
    for index in order {
        let thread = &graph.dump.threads[index];
        let profile = profiles.of(thread);
        if graph.wants[index].is_some_and(|lock| !seen.insert((lock, profile.shape))) {
            continue;
        }
        for &(key, depth) in profile.signs.get_or_init(|| signs(&thread.stack)) {
            if let Some(list) = bearers.get_mut(&key).filter(|list| list.len() < MAX_CANDIDATES) {
                list.push((index, depth));
            }
        }
    }
    let ranked: Vec<_> =
        wishes.iter().map(|(lock, wishes)| (*lock, candidates(graph, *lock, wishes, &bearers, profiles))).collect();
    for (lock, candidates) in &ranked {
        graph.locks[*lock].holder = candidates.first().map(|best| best.holder);
    }
    // Only now that every lock has a holder can each choice be judged by where it leads.
    for (lock, candidates) in &ranked {
        graph.locks[*lock].holder = choose(graph, *lock, candidates);
    }
}

fn signs(stack: &Stack) -> Vec<Sign> {
    let mut signs = Vec::new();
    for (depth, frame) in stack.frames.iter().enumerate() {
        let mut add = |key: Key| signs.push((key.hashed(), depth));
        if let Some(class) = frame.name.strip_suffix(".<clinit>") {
            add(Key::Initialises(class));
            add(Key::InitialisesAny);
        }
        let kind = KNOWLEDGE.locks.iter().find(|kind| kind.owns(frame));
        if kind.is_some_and(|kind| kind.lockless.match_frame(frame)) {
            continue;
        }
        add(Key::Method(&frame.name));
        kind.map(|kind| &*kind.id).or(frame.class()).map(Key::Class).into_iter().for_each(&mut add);
        frame.receiver.map(Key::Object).into_iter().for_each(&mut add);
        let Some(kind) = kind else { continue };
        for (methods, reads) in [(&kind.write, false), (&kind.read, true)] {
            if methods.match_frame(frame) {
                add(Key::Holds(&kind.id, reads));
            }
        }
    }
    if stack.wait.as_ref().is_some_and(|wait| wait.mode == Mode::ClassInit) {
        signs.push((Key::AwaitsClass.hashed(), 0));
    }
    signs
}

fn wishes(graph: &Graph, lock: &Contended, shows_owners: bool) -> Vec<Wish> {
    let wish = |key: Key, clue, reads| Wish { key: key.hashed(), clue, reads };
    let first = lock.waiters[0];
    let mut wishes = Vec::new();
    match graph.wait(first).map(|wait| wait.mode) {
        Some(Mode::ClassInit) if lock.lock.class.is_empty() => {
            return vec![wish(Key::InitialisesAny, Clue::SameClass, None)];
        }
        // A thread that needs the superclass first has claimed the class, and has no frame to show for it yet.
        Some(Mode::ClassInit) => {
            let running = wish(Key::Initialises(&lock.lock.class), Clue::Initialiser, None);
            return vec![running, wish(Key::AwaitsClass, Clue::SameClass, None)];
        }
        // Every dump that shows a wait for a monitor would show its holder; so the monitor is changing hands.
        Some(Mode::Monitor) | None => return wishes,
        Some(_) => {}
    }
    if let Some(kind) = lock.kind {
        wishes.extend([false, true].map(|reads| wish(Key::Holds(&kind.id, reads), Clue::KnownMethod, Some(reads))));
    }
    for &waiter in &lock.waiters {
        let Some((site, wait)) = graph.site(waiter).zip(graph.wait(waiter)) else { continue };
        wishes.push(wish(Key::Method(&site.name), Clue::SameMethod, Some(wait.mode == Mode::Read)));
        wishes.extend(site.receiver.map(|object| wish(Key::Object(object), Clue::SameObject, None)));
        let class = lock.kind.map(|kind| &*kind.id).or(site.class());
        wishes.extend(class.map(|class| wish(Key::Class(class), Clue::SameClass, None)));
    }
    // Readers do not keep readers out, and a dump that lists owners would have listed one that writes.
    let (may_read, may_write) = (lock.writer.is_some(), !shows_owners);
    wishes.retain(|wish| wish.reads.map_or(may_read || may_write, |reads| if reads { may_read } else { may_write }));
    wishes.sort_by_key(|wish| (wish.key, wish.reads));
    wishes.dedup_by_key(|wish| (wish.key, wish.reads));
    wishes
}

/// The threads that may hold the lock, the likeliest first.
fn candidates(
    graph: &Graph,
    place: usize,
    wishes: &[Wish],
    bearers: &FxHashMap<u64, Vec<(usize, usize)>>,
    profiles: &Profiles,
) -> Vec<Candidate> {
    let lock = &graph.locks[place];
    let mut sites: FxHashMap<&str, Option<u32>> = FxHashMap::default();
    for site in lock.waiters.iter().filter_map(|&waiter| graph.site(waiter)) {
        sites.entry(&site.name).and_modify(|line| *line = site.line().min(*line)).or_insert(site.line());
    }
    let mut found = Vec::new();
    for wish in wishes {
        for &(index, depth) in bearers.get(&wish.key).into_iter().flatten() {
            let thread = &graph.dump.threads[index];
            let Some(frame) = thread.stack.frames.get(depth) else { continue };
            let lock_line = sites.get(&*frame.name).copied().flatten();
            let is_own = graph.wants[index] == Some(place);
            if !is_past(graph, lock, index, depth, frame, lock_line)
                || (is_own && !can_block_itself(graph, lock, index, wish))
            {
                continue;
            }
            let strength = match wish.clue {
                Clue::KnownMethod | Clue::Initialiser => 4,
                Clue::SameMethod => 3,
                _ => 2,
            };
            let reads = wish.reads.unwrap_or(lock.writer.is_some());
            let holder =
                Holder { thread: index, clue: wish.clue, depth: Some(depth), reads, confidence: Confidence::Inferred };
            found.push(Candidate {
                holder,
                strength: strength - u8::from(is_own),
                activity: profiles.of(thread).activity,
            });
        }
    }
    // A running thread may be passing through, and one that waits for work is rarely inside a lock.
    found.retain(|it| it.strength > 2 || it.activity != Activity::Idle);
    found.sort_by_key(|it| {
        (it.holder.thread, Reverse(it.strength), it.holder.clue, Reverse(it.holder.depth), !it.holder.reads)
    });
    found.dedup_by_key(|it| it.holder.thread);
    found.sort_by_key(|it| {
        let is_own = graph.wants[it.holder.thread] == Some(place);
        let stuck = matches!(it.activity, Activity::Remote | Activity::Disk | Activity::Forever);
        (Reverse(it.strength), is_own, !stuck, it.activity == Activity::Running, it.activity == Activity::Sleep)
    });
    found
}

/// Whether the frame can be past the point at which it takes the lock.
fn is_past(
    graph: &Graph,
    lock: &Contended,
    thread: usize,
    depth: usize,
    frame: &Frame,
    lock_line: Option<u32>,
) -> bool {
    if graph.wait(lock.waiters[0]).is_some_and(|wait| wait.mode == Mode::ClassInit) {
        return true;
    }
    let is_other_object = frame.receiver.zip(lock.lock.id).is_some_and(|(receiver, object)| receiver != object);
    let is_before = frame.line().zip(lock_line).is_some_and(|(line, lock_line)| line < lock_line);
    let is_asking = graph.wait(thread).filter(|_| graph.wants[thread].is_some()).is_some_and(|own| {
        let is_second_lock = lock.kind.is_none() && !graph.dump.dialect.is_go() && frame.line() != lock_line;
        depth < own.depth || (depth == own.depth && own.lock.class == lock.lock.class && !is_second_lock)
    });
    !is_other_object && !is_before && !is_asking
}

/// Java's locks are re-entrant, so only a reader that asks to write blocks itself. Go's are not.
fn can_block_itself(graph: &Graph, lock: &Contended, thread: usize, wish: &Wish) -> bool {
    let Some(wait) = graph.wait(thread) else { return false };
    // With one lock for each queue, a frame further down is most likely that of another queue.
    let is_only_one = !lock.kind.is_some_and(|kind| kind.many);
    if graph.dump.dialect.is_go() {
        return (lock.lock.id.is_some() && wish.clue != Clue::SameClass)
            || (is_only_one && wish.clue == Clue::KnownMethod);
    }
    wait.mode == Mode::Write
        && is_only_one
        && wish.reads != Some(false)
        && (lock.kind.is_none() || wish.reads.is_some())
}

/// Where the waits from a candidate lead.
#[derive(Clone, Copy, PartialEq)]
enum Lead {
    To(usize),
    /// Back to the lock, in a way that the JVM's own detector would have seen, or not.
    Back {
        visibly: bool,
    },
}

fn lead(graph: &Graph, place: usize, holder: &Holder) -> Lead {
    let (mut thread, mut visibly) = (holder.thread, !holder.reads);
    for _ in 0..MAX_STEPS {
        let read_held = graph.wants[thread].and_then(|lock| graph.locks[lock].holder).is_some_and(|it| it.reads);
        visibly &= graph.wait(thread).is_some_and(|wait| wait.mode != Mode::ClassInit);
        if graph.wants[thread] == Some(place) {
            return Lead::Back { visibly };
        }
        visibly &= !read_held;
        let Some(next) = graph.next(thread) else { break };
        thread = next;
    }
    Lead::To(thread)
}

fn choose(graph: &Graph, place: usize, candidates: &[Candidate]) -> Option<Holder> {
    let jvm_looked = graph.dump.dialect == Dialect::HotSpot && graph.dump.complete;
    let mut led: Vec<_> = candidates.iter().map(|it| (it, lead(graph, place, &it.holder))).collect();
    led.retain(|(_, lead)| !(jvm_looked && *lead == Lead::Back { visibly: true }));
    let strength = led.first()?.0.strength;
    led.retain(|(candidate, _)| candidate.strength == strength);
    // A cycle rarely closes by chance, unless there are many locks alike and the frames belong to another of them.
    let is_one_of_many = graph.locks[place].kind.is_some_and(|kind| kind.many);
    let is_own = |candidate: &Candidate| graph.wants[candidate.holder.thread] == Some(place);
    let preferred = |(candidate, lead): &&(&Candidate, Lead)| {
        !is_own(candidate) && matches!(lead, Lead::Back { .. }) != is_one_of_many
    };
    let &(best, best_lead) = led.iter().find(preferred).or(led.first())?;
    let agree = led.iter().all(|&(candidate, lead)| lead == best_lead || is_own(candidate));
    // A class has methods that take no lock. The knowledge lists those that do; and a thread that rests may be in any.
    let may_be_bystander =
        graph.locks[place].kind.is_some() || matches!(best.activity, Activity::Sleep | Activity::Wait);
    let is_weak = best.strength < 2 || (best.holder.clue == Clue::SameClass && may_be_bystander);
    let confidence = if agree && !is_weak { Confidence::Inferred } else { Confidence::Suspected };
    Some(Holder { confidence, ..best.holder })
}
