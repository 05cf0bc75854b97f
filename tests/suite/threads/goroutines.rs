//! YuniKorn's goroutines, in which no lock has a stated holder.

use super::dumps::{analyze, counts, known_bugs, root};
use crate::support::bundle;

const CORE: &str = "github.com/apache/yunikorn-core/pkg/scheduler";
const LOOP: [&str; 2] = ["(*Application).tryAllocate(0xa1)", "(*Scheduler).internalSchedule(0x5)"];
const READ: [&str; 2] = ["sync.runtime_SemacquireRWMutexR(0x0?)", "sync.(*RWMutex).RLock(...)"];

/// Frames that start with a parenthesis are the scheduler's.
fn goroutine(id: u32, status: &str, frames: &[&[&str]]) -> String {
    let frame = |call: &&str| {
        let package = if call.starts_with('(') { format!("{CORE}.") } else { String::new() };
        format!("{package}{call}\n\tsource.go:10 +0x25\n")
    };
    format!("goroutine {id} [{status}]:\n{}\n", frames.concat().iter().map(frame).collect::<String>())
}

fn reader(id: u32, minutes: &str, application: &str) -> String {
    let site = format!("(*Application).GetQueue({application})");
    goroutine(id, &format!("sync.RWMutex.RLock{minutes}"), &[&READ, &[&site, "(*Scheduler).handleRMEvent(0x5)"]])
}

fn waiting_loop() -> String {
    goroutine(46, "IO wait", &[&["internal/poll.runtime_pollWait(0x7f, 0x72)"], &LOOP])
}

#[test]
fn the_holder_is_the_goroutine_inside_the_same_object() {
    let bystander = goroutine(9, "IO wait", &[&["(*Application).RemoveAllocation(0xb2)"]]);
    let report = analyze([bystander, reader(41, ", 8 minutes", "0xa1"), waiting_loop()].concat());
    assert_eq!((report.cause(), root(&report, "confidence")), (Some(("lock-contention", "goroutine 46")), "inferred"));
    assert!(root(&report, "message").contains("nothing is scheduled"));
}

#[test]
fn two_minutes_may_be_no_time_at_all_but_two_dumps_are() {
    let once = [reader(41, ", 2 minutes", "0xa1"), waiting_loop()].concat();
    assert_eq!(analyze(&once).alarms(), [""; 0]);
    assert_eq!(bundle().file("one", &once).file("copy", &once).analyze().alarms(), [""; 0]);
    assert_eq!(analyze(once.repeat(2)).cause(), Some(("lock-contention", "goroutine 46")));
}

#[test]
fn locking_an_application_twice_is_a_known_deadlock() {
    let lock = ["sync.runtime_SemacquireMutex(0x0?)", "sync.(*Mutex).Lock(...)", "sync.(*RWMutex).Lock(0x1?)"];
    let preempt = ["(*Application).UnReserve(0xa1)", "(*Preemptor).initWorkingState(0xc3)"];
    let report = analyze(goroutine(46, "sync.Mutex.Lock, 7 minutes", &[&lock, &preempt, &LOOP]));
    assert_eq!(report.cause(), Some(("deadlock", "goroutine 46")));
    assert_eq!(known_bugs(&report), ["YUNIKORN-3318"]);
}

#[test]
fn a_cycle_may_pass_through_the_rm_proxys_channel() {
    let notify =
        goroutine(46, "chan receive, 9 minutes", &[&["(*Application).notifyRMAllocationReleased(0xa1)"], &LOOP]);
    let proxy = reader(30, ", 9 minutes", "0xa1").replace("(*Scheduler).handleRMEvent", "(*RMProxy).handleRMEvents");
    assert_eq!(analyze(notify + &proxy).cause(), Some(("deadlock", "goroutine 46")));
}

#[test]
fn loops_that_wait_for_hours_are_idle() {
    let inbox = goroutine(41, "select, 600 minutes", &[&["(*Scheduler).handleRMEvent(0x5)"]]);
    assert_eq!(analyze(inbox + &goroutine(46, "select", &[&LOOP[1..]])).findings().len(), 0);
}

#[test]
fn a_profile_counts_each_goroutine_of_a_group() {
    let group = |size: u32, name: &str| format!("{size} @ 0x44 0x48\n#\t0x99\t{name}+0xb0\tsource.go:8\n\n");
    let report =
        analyze(format!("goroutine profile: total 9\n{}1 @ 0x45\n\n{}", group(7, "main.serve"), group(1, "main.main")));
    assert_eq!(counts(&report), [1, 9, 0]);
}

#[test]
fn a_go_deadlock_timeout_is_a_stall_and_a_recursion_a_deadlock() {
    let record = "2026-03-01T10:00:00.123Z\tERROR\tcore.diagnostics\tlocking/locking.go:127\tPOTENTIAL DEADLOCK:";
    let place = |id: u32, method: &str| {
        format!("goroutine {id} lock 0xa1f\n{CORE}/application.go:31 objects.(*Application).{method} ??? <<<<<\n\n")
    };
    let timeout = format!(
        "{record}\nPrevious place where the lock was grabbed\n{}Have been trying to lock it again for more than 1m0s\n{}\
         Here is what goroutine 46 doing now\n{}",
        place(46, "tryAllocate"),
        place(47, "GetQueue"),
        waiting_loop()
    );
    let report = analyze(&timeout);
    assert_eq!(report.cause(), Some(("lock-contention", "goroutine 46")));
    assert!(report.0["counts"]["thread_dumps"].is_null());

    let again = "Previous place where the lock was grabbed (same goroutine)";
    let recursion =
        format!("{record} Recursive locking:\ncurrent {}{again}\n{}", place(46, "UnReserve"), place(46, "tryAllocate"));
    assert_eq!(analyze(recursion).cause(), Some(("deadlock", "goroutine 46")));
}

#[test]
fn a_group_that_is_larger_than_its_profile_counts_once_and_is_damage() {
    let report = analyze(
        "goroutine profile: total 2\n4611686018427387904 @ 0x44\n#\t0x99\tmain.serve+0xb0\ta.go:8\n\n1 @ 0x45\n",
    );
    assert_eq!(counts(&report), [1, 2, 0]);
    assert_eq!(report.0["artifacts"][0]["status"], "partial");
}
