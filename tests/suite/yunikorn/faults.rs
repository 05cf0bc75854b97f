//! Gangs, broken accounting, a stalled loop, and queue files that are not in force.

use serde_json::{Value, json};

use super::cluster::{App, Dump, ago, app, cores, dump, said, subjects};

fn gang(id: &str, node: usize, placed: usize, missing: usize) -> App {
    let placeholder = || json!({"placeholder": true, "taskGroupName": "workers"});
    let waiting = app(id, "root.ml").asks_with(missing, 2, placeholder());
    (0..placed).fold(waiting, |gang, _| gang.holds(2, node, placeholder()))
}

fn in_a_queue_of_16(apps: &[App]) -> Dump {
    dump(4, json!([{"Name": "ml", "max": 16}]), apps)
}

#[test]
fn of_gangs_that_block_each_other_the_last_is_named() {
    let late = gang("a-late", 1, 4, 2).with(json!({"submissionTime": ago(700)}));
    let report = in_a_queue_of_16(&[gang("early", 0, 4, 2), late]).analyze();
    assert_eq!((report.verdict(), report.cause()), ("fault", Some(("gang-incomplete", "a-late"))));
}

#[test]
fn a_gang_that_waits_for_ordinary_work_sits_under_the_limit() {
    let report = in_a_queue_of_16(&[gang("g", 0, 4, 2), app("work", "root.ml").runs(8, 1)]).analyze();
    assert_eq!(report.cause(), Some(("queue-max-capacity", "root.ml")));
    assert_eq!(subjects(&report, "gang-incomplete"), ["g"]);
}

#[test]
fn gangs_that_can_form_one_after_another_are_not_stuck() {
    let apps = [gang("small", 0, 2, 1), gang("large", 1, 3, 4), app("work", "root.ml").runs(6, 2)];
    assert_eq!(in_a_queue_of_16(&apps).analyze().cause(), Some(("queue-max-capacity", "root.ml")));
}

#[test]
fn a_gang_larger_than_the_nodes_blocks_itself() {
    let apps = [gang("g", 0, 8, 1), app("other", "root.etl").asks(1, 4)];
    let report = dump(1, json!([{"Name": "ml"}, {"Name": "etl"}]), &apps).analyze();
    assert_eq!(report.cause(), Some(("gang-incomplete", "g")));
    assert_eq!(report.findings().iter().filter(|finding| finding["caused_by"].is_null()).count(), 1);
}

#[test]
fn idle_placeholders_are_the_cause_when_others_lack_their_room() {
    let apps = [gang("g", 0, 7, 0).runs(2, 0), app("b", "root.ml").asks_with(1, 2, said("Not enough queue quota"))];
    assert_eq!(in_a_queue_of_16(&apps).analyze().cause(), Some(("gang-incomplete", "g")));
}

#[test]
fn hard_gangs_that_keep_timing_out_are_a_fault_until_one_forms() {
    let failed = |secs: i64| {
        app(&format!("g{secs}"), "root.ml").with(json!({"applicationState": "Failed", "finishedTime": ago(secs),
            "placeholderData": [{"taskGroupName": "workers", "count": 6, "timedout": 6}]}))
    };
    let mut apps = vec![failed(400), failed(200), failed(50)];
    assert_eq!(in_a_queue_of_16(&apps).analyze().cause(), Some(("gang-incomplete", "g50")));
    assert!(in_a_queue_of_16(&apps[1..]).analyze().alarms().is_empty());
    apps.push(app("formed", "root.ml").runs(2, 0).with(json!({"startTime": ago(20) / 1_000_000,
        "placeholderData": [{"taskGroupName": "workers", "count": 1, "replaced": 1}]})));
    assert!(in_a_queue_of_16(&apps).analyze().alarms().is_empty());
}

fn leaking(running: App) -> Dump {
    let apps = [running, app("b", "root.ml").asks_with(1, 2, said("Not enough queue quota"))];
    in_a_queue_of_16(&apps).set("/queues/0/children/0", "allocatedResource", cores(16))
}

#[test]
fn use_that_no_application_holds_explains_the_limit_and_names_the_bug() {
    let leaked = leaking(app("a", "root.ml").runs(4, 0));
    let report = leaked.clone().version("1.6.1").analyze();
    assert_eq!(report.cause(), Some(("accounting-drift", "root.ml")));
    assert_eq!(subjects(&report, "known-bug"), ["YUNIKORN-3036"]);
    assert!(subjects(&leaked.version("1.6.2").analyze(), "known-bug").is_empty());
}

#[test]
fn a_mismatch_in_a_busy_queue_needs_a_second_dump() {
    let busy = leaking(app("a", "root.ml").holds(4, 0, json!({"allocationTime": ago(2)})));
    assert!(subjects(&busy.analyze(), "accounting-drift").is_empty());
    let earlier = busy.clone().set("", "timestamp", json!(ago(40)));
    let report = busy.bundle().file("earlier.json", earlier.text()).analyze();
    assert_eq!(report.cause(), Some(("accounting-drift", "root.ml")));
}

#[test]
fn a_leaked_count_of_running_applications_explains_the_cap() {
    let cluster = dump(2, json!([{"Name": "q", "MaxApplications": 2}]), &[app("b", "root.q").asks(1, 2)]);
    let report = cluster.set("/queues/0/children/0", "runningApps", json!(2)).analyze();
    assert_eq!(report.cause(), Some(("accounting-drift", "root.q")));
}

fn last_tried(secs: i64) -> Dump {
    let log: Value = json!({"allocationLog": [{"message": "Not enough queue quota", "lastOccurrence": ago(secs)}]});
    in_a_queue_of_16(&[app("a", "root.ml").runs(16, 0).asks_with(1, 2, log)])
}

#[test]
fn allocation_logs_that_stopped_minutes_ago_mean_a_stalled_loop() {
    assert_eq!(last_tried(400).analyze().cause(), Some(("scheduling-loop-stalled", "cluster")));
    assert_eq!(last_tried(1).analyze().cause(), Some(("queue-max-capacity", "root.ml")));
}

#[test]
fn silence_proves_nothing_where_attempts_are_not_logged() {
    let without_preemption = last_tried(400).set("/partitions/0", "preemptionEnabled", json!(false));
    for cluster in [without_preemption, last_tried(400).version("1.5.2")] {
        assert_eq!(cluster.analyze().cause(), Some(("queue-max-capacity", "root.ml")));
    }
}

#[test]
fn a_raised_maximum_that_the_scheduler_does_not_have_is_pointed_out() {
    let file = "partitions:\n- name: default\n  queues:\n  - name: root\n    queues:\n    \
                - {name: ml, resources: {max: {vcore: 16000m, memory: 128Gi}}}\n";
    let report = last_tried(1).bundle().file("queues.yaml", file).analyze();
    assert_eq!(report.cause(), Some(("queue-max-capacity", "root.ml")));
    assert_eq!(subjects(&report, "setting-not-in-effect"), ["root.ml.resources.max.memory"]);
}
