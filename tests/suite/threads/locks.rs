//! Deadlocks and stalls in any JVM, and what only looks like them.

use super::dumps::*;

const WAIT: &str = "java.lang.Object.wait";
const WORKER: [&str; 2] = ["java.util.concurrent.FutureTask.run", "java.util.concurrent.ThreadPoolExecutor.runWorker"];

fn holder() -> Thread {
    thread("refresher", "RUNNABLE", &[SOCKET_READ, "demo.Cache.refresh"]).holding(1)
}

fn behind(first: Vec<Thread>, waiters: usize) -> Vec<Thread> {
    [first, blocked("request-", "demo.Cache.get", 1).times(waiters)].concat()
}

fn awaiting(name: &str) -> Thread {
    let blocker = "- parking to wait for  <0x99> (a java.util.concurrent.FutureTask)";
    thread(name, "WAITING", &[PARK, blocker, "java.util.concurrent.FutureTask.get", "demo.Report.build"])
}

#[track_caller]
fn check(threads: &[Thread], cause: Option<(&str, &str)>) {
    let report = analyze(series(threads));
    assert_eq!((report.cause(), report.alarms()), (cause, Vec::from_iter(cause.map(|(rule, _)| rule))));
}

#[test]
fn the_root_of_a_chain_is_blamed_and_described() {
    let mut threads = vec![holder(), blocked("middle", "demo.Cache.get", 1).under(&["demo.Cart.total"]).holding(2)];
    threads.extend(blocked("request-", "demo.Cart.add", 2).times(5));
    let report = analyze(series(&threads));
    assert_eq!((report.cause(), root(&report, "confidence")), (Some(("lock-contention", "refresher")), "observed"));
    for words in ["reads from a socket", "5 threads (request-*)", "\"middle\" -> \"refresher\"", "at least 20 s"] {
        assert!(root(&report, "message").contains(words), "{}", root(&report, "message"));
    }
    let tree = show("locks", &series(&threads));
    assert!(tree.contains("\n  middle") && tree.contains("\n    request-*"), "{tree}");
}

#[test]
fn dumps_that_are_close_together_prove_less() {
    let threads = behind(vec![holder()], 5);
    for text in [dump(0, &threads).repeat(3), dump(0, &threads)] {
        let report = analyze(text);
        assert_eq!(
            (report.cause(), root(&report, "confidence")),
            (Some(("lock-contention", "refresher")), "suspected")
        );
    }
    assert_eq!(analyze(dump(0, &behind(vec![holder()], 2))).alarms(), [""; 0]);
}

#[test]
fn a_lock_that_changes_hands_is_not_a_stall() {
    let turn = |secs: u32| {
        let worker = |number: u32| match number == secs / 10 {
            true => thread(&format!("w{number}"), "RUNNABLE", &["demo.Counter.add"]).holding(1).working(),
            false => blocked(&format!("w{number}"), "demo.Counter.add", 1).working(),
        };
        dump(secs, &(0..8).map(worker).collect::<Vec<_>>())
    };
    assert_eq!(analyze([0, 10, 20].map(turn).concat()).alarms(), [""; 0]);
}

#[test]
fn an_endless_loop_under_a_lock_is_a_stall_unless_the_waiters_get_to_run() {
    let spinner = || vec![thread("spinner", "RUNNABLE", &["demo.Cache.resize"]).holding(1).working()];
    check(&behind(spinner(), 3), Some(("lock-contention", "spinner")));
    check(&[spinner(), blocked("request-", "demo.Cache.get", 1).working().times(3)].concat(), None);
}

#[test]
fn two_processes_are_not_one_series() {
    let threads = behind(vec![holder()], 2);
    assert_eq!(analyze([dump_of(100, 0, &threads), dump_of(900, 20, &threads)].concat()).alarms(), [""; 0]);
}

#[test]
fn a_monitor_given_up_in_wait_is_not_held() {
    let sleeper = thread("sleeper", "WAITING", &[WAIT, "demo.Cache.await"]).holding(1);
    check(&behind(vec![sleeper, holder()], 3), Some(("lock-contention", "refresher")));
}

#[test]
fn only_a_blocked_thread_wants_its_monitor_back() {
    let lines = [
        WAIT,
        "- waiting on <0x1> (a demo.Monitor)",
        "demo.Queue.get",
        "- waiting to re-lock in wait() <0x1> (a demo.Monitor)",
    ];
    let pair =
        |state| [thread("consumer", state, &lines).holding(2), blocked("producer", "demo.Queue.put", 2).holding(1)];
    check(&pair("BLOCKED"), Some(("deadlock", "consumer")));
    check(&pair("WAITING"), None);
}

#[test]
fn idle_threads_that_take_turns_are_not_a_stall() {
    let leader =
        thread("acceptor-0", "RUNNABLE", &["java.net.PlainSocketImpl.socketAccept", "demo.Server.accept"]).holding(1);
    check(&[vec![leader], blocked("acceptor-", "demo.Server.accept", 1).times(6)].concat(), None);
}

#[test]
fn an_unseen_reader_is_blamed_rather_than_the_writer_or_a_bystander() {
    let threads = [
        thread("janitor", "TIMED_WAITING", &["java.lang.Thread.sleep", "demo.Index.tidy"]),
        thread("exporter", "RUNNABLE", &[SOCKET_READ, "demo.Index.export"]),
        parked("writer", "Write", 1, &["demo.Index.swap", "demo.Index.refresh"]),
        parked("reader", "Read", 1, &["demo.Index.find"]),
    ];
    check(&threads, Some(("lock-contention", "exporter")));
    assert!(root(&analyze(series(&threads)), "message").contains("inferred from its frame Index.export"));
}

#[test]
fn a_cycle_through_a_read_lock_is_inferred_and_not_counted() {
    let threads = [
        blocked("exporter", "demo.Peers.announce", 2).under(&["demo.Routes.export"]),
        parked("monitor", "Read", 1, &["demo.Routes.size", "demo.Peers.reconcile"]).holding(2),
        parked("watcher", "Write", 1, &["demo.Routes.replace"]),
    ];
    let report = analyze(series(&threads));
    assert_eq!((report.cause(), root(&report, "confidence")), (Some(("deadlock", "exporter")), "inferred"));
    assert_eq!(counts(&report)[2], 0);
}

#[test]
fn a_reader_that_asks_to_write_blocks_itself_but_only_if_that_lasts() {
    let threads = [
        parked("loader", "Write", 1, &["demo.Cache.load", "demo.Cache.get:60"]),
        parked("reader", "Read", 1, &["demo.Cache.get"]),
    ];
    check(&threads, Some(("deadlock", "loader")));
    let before = [idle("loader", &[]), idle("reader", &[])];
    assert_eq!(analyze([dump(0, &before), dump(10, &threads)].concat()).alarms(), [""; 0]);
}

#[test]
fn a_cycle_that_the_jvm_would_have_reported_is_not_inferred() {
    let threads = [
        parked("a", "Read", 1, &["demo.One.get", "demo.Two.put"]),
        parked("b", "Read", 2, &["demo.Two.get", "demo.One.put"]),
    ];
    assert!(!analyze(series(&threads)).alarms().contains(&"deadlock"));
}

#[test]
fn a_lock_that_was_left_locked_has_no_thread_to_blame() {
    check(
        &parked("request-", "Write", 1, &["demo.Store.put"]).times(4),
        Some(("lock-contention", "the lock in Store")),
    );
}

#[test]
fn static_initialisers_that_need_each_other_are_a_deadlock() {
    let needs = |name, own: &str, other: &str| {
        let wait = format!("- waiting on the Class initialization monitor for demo.{other}");
        thread(name, "RUNNABLE", &[&format!("demo.{own}.<clinit>"), &wait])
    };
    check(&[needs("one", "A", "B"), needs("two", "B", "A")], Some(("deadlock", "one")));

    let silent = [thread("one", "RUNNABLE", &["demo.A.<clinit>"]), thread("two", "RUNNABLE", &["demo.B.<clinit>"])];
    assert_eq!(
        analyze(series(&silent).replace(" runnable\n", " in Object.wait()\n")).cause(),
        Some(("deadlock", "one"))
    );
}

#[test]
fn a_pool_that_waits_for_itself_is_a_deadlock_unless_another_is_at_work() {
    let starved = awaiting("worker-").under(&WORKER).times(3);
    check(&starved, Some(("deadlock", "worker-1")));
    check(&[starved, vec![thread("backend-1", "RUNNABLE", &[SOCKET_READ]).under(&WORKER)]].concat(), None);
}

#[test]
fn a_holder_that_awaits_the_task_it_blocks_is_a_deadlock() {
    let task = blocked("io-1", "demo.Report.part", 1).under(&WORKER);
    check(&[awaiting("committer").holding(1), task], Some(("deadlock", "committer")));
}
