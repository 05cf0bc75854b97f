use super::{STARTED_MS, apps, count, fate, info, jstack, nodes};
use crate::support::bundle;

const REDIRECT: &str = "This is standby RM. The redirect url is: /ws/v1/cluster/scheduler\n";
const STANDBY_THREADS: &[&str] = &["RM Event dispatcher", "main-EventThread"];
const ACTIVE_THREADS: &[&str] =
    &["RM Event dispatcher", "main-EventThread", "SchedulerEventDispatcher:Event Processor"];

#[test]
fn the_newest_capture_wins_whatever_it_is_called() {
    let newer = bundle().file("a/apps", apps(STARTED_MS, 5, 120)).file("a/nodes", nodes("w", 4));
    let report = newer.file("b/apps", apps(STARTED_MS, 2, 60)).file("b/nodes", nodes("w", 3)).analyze();
    assert_eq!((count(&report, "applications"), count(&report, "nodes")), (Some(5), Some(4)));
}

#[test]
fn a_reply_without_a_time_takes_that_of_its_round() {
    let newer = bundle().file("apps-1.json", apps(STARTED_MS, 5, 120)).file("nodes-1.json", nodes("w", 4));
    let report = newer.file("apps-2.json", apps(STARTED_MS, 2, 60)).file("nodes-2.json", nodes("w", 3)).analyze();
    assert_eq!(count(&report, "nodes"), Some(4));
}

#[test]
fn names_order_what_nothing_dates() {
    for (older, newer) in [("nodes-9", "nodes-10"), ("before/nodes", "after/nodes"), ("nodes", "later/nodes")] {
        let report = bundle().file(older, nodes("w", 3)).file(newer, nodes("w", 4)).analyze();
        assert_eq!(count(&report, "nodes"), Some(4), "{newer}");
    }
}

#[test]
fn one_application_adds_to_a_list_and_does_not_replace_it() {
    let one = format!(r#"{{"app":{{"id":"application_{STARTED_MS}_0009","state":"RUNNING","queue":"etl"}}}}"#);
    let report = bundle().file("apps", apps(STARTED_MS, 2, 60)).file("one", one).analyze();
    assert_eq!(count(&report, "applications"), Some(3));
}

#[test]
fn lists_that_were_requested_state_by_state_are_one_list() {
    let accepted = apps(STARTED_MS, 1, 61).replace("RUNNING", "ACCEPTED").replace("_0001", "_0009");
    let case = bundle().file("running", apps(STARTED_MS, 2, 60)).file("accepted", accepted);
    let report = case.file("good", nodes("w", 3)).file("lost", nodes("x", 1).replace("RUNNING", "LOST")).analyze();
    assert_eq!((count(&report, "applications"), count(&report, "nodes")), (Some(3), Some(4)));
}

#[test]
fn the_same_file_twice_counts_once() {
    let dump = jstack(&["main", "worker"]);
    let report = bundle().file("dump", &dump).file("copy/dump.gz", super::gzip(dump.as_bytes())).analyze();
    assert_eq!((count(&report, "thread_dumps"), count(&report, "threads")), (Some(1), Some(2)));
    assert!(fate(&report, "dump.gz").1.starts_with("the same as "));
}

#[test]
fn two_clusters_are_not_blended() {
    for (ours, theirs) in [("prod/", "test/"), ("prod-", "test-")] {
        let case = bundle().file(&format!("{ours}apps"), apps(STARTED_MS + 5, 2, 60));
        let case = case.file(&format!("{theirs}apps"), apps(STARTED_MS, 7, 60));
        let case = case.file(&format!("{theirs}nodes"), nodes("w", 9)).file(&format!("{ours}dump"), jstack(&["a"]));
        let report = case.file(&format!("{theirs}dump"), jstack(&["b", "c"])).analyze();
        let counts = ["applications", "nodes", "threads"].map(|what| count(&report, what));
        assert_eq!(counts, [Some(2), None, Some(1)], "{ours}");
        assert!(report.findings().iter().any(|finding| finding["rule"] == "mixed-bundle"));
    }
}

#[test]
fn applications_from_before_a_failover_belong_to_the_cluster() {
    let case = bundle().file("info", info(STARTED_MS + 50_000, "ACTIVE")).file("apps", apps(STARTED_MS, 2, 60));
    let report = case.analyze();
    assert_eq!((fate(&report, "info").0, fate(&report, "apps").0), ("read", "read"));
}

#[test]
fn a_bundle_from_the_standby_says_that_first() {
    let case = bundle().file("scheduler", REDIRECT).file("info", info(STARTED_MS, "STANDBY"));
    let report = case.file("dump", jstack(STANDBY_THREADS)).analyze();
    assert_eq!((report.verdict(), report.alarms()), ("unknown", vec!["standby-capture"]));
}

#[test]
fn the_standbys_files_are_left_out_beside_the_actives() {
    let case = bundle().file("apps", apps(STARTED_MS, 2, 60)).file("a", jstack(ACTIVE_THREADS));
    let report = case.file("b", jstack(STANDBY_THREADS)).file("c", info(STARTED_MS, "STANDBY")).analyze();
    assert_eq!(count(&report, "threads"), Some(3));
    for name in ["/b", "/c"] {
        assert_eq!(fate(&report, name), ("ignored", "from the standby ResourceManager"));
    }
    assert!(!report.alarms().contains(&"standby-capture"));
}

#[test]
fn no_active_resourcemanager_is_a_fault() {
    let case = bundle().file("scheduler", "Can not find any active RM. Will retry in next 5 seconds.\n");
    let report = case.file("info", info(STARTED_MS, "STANDBY")).analyze();
    assert_eq!((report.verdict(), report.alarms()), ("fault", vec!["no-active-resourcemanager"]));
}
