//! Which gate is blamed, and which look-alike is not.

use super::cluster::{App, Leaf, accepted, cluster, id, leaf, running};
use crate::support::bundle;

fn two_queues() -> [Leaf; 2] {
    [leaf("etl", 0.5), leaf("bi", 0.5)]
}

#[test]
fn a_cluster_on_which_nothing_waits_is_healthy_even_at_its_limits() {
    let report = cluster(4, 25, &[Leaf { maximum: 0.5, ..leaf("etl", 0.5) }], &[running("etl", 48, (0, 0))]).analyze();
    assert_eq!((report.verdict(), report.alarms()), ("healthy", vec![]));
}

#[test]
fn a_queue_dump_alone_is_never_called_healthy() {
    let idle = cluster(4, 25, &two_queues(), &[]);
    assert_eq!(idle.save_without_applications().analyze().verdict(), "unknown");
}

#[test]
fn five_hundred_applications_behind_one_limit_have_one_cause() {
    let mut applications = vec![App { master: 10, ..running("etl", 0, (0, 0)) }];
    applications.extend(vec![accepted("etl", 2); 500]);
    let report = cluster(4, 25, &two_queues(), &applications).analyze();
    assert_eq!(report.cause(), Some(("queue-am-limit", "root.etl")));
    let under_it = report.findings().iter().filter(|finding| finding["caused_by"] == report.root().unwrap()["id"]);
    assert_eq!(under_it.count(), 500);
}

#[test]
fn a_limit_is_not_blamed_while_the_cluster_is_full() {
    let applications =
        [App { master: 10, ..running("etl", 40, (0, 0)) }, running("bi", 48, (0, 0)), accepted("etl", 2)];
    let report = cluster(4, 25, &two_queues(), &applications).analyze();
    assert_eq!((report.verdict(), report.cause()), ("full", Some(("cluster-full", ""))));
    assert_eq!(report.alarms(), ["cluster-full", "starved-application"]);
}

#[test]
fn a_full_cluster_caught_just_after_a_container_ended_is_still_full() {
    let report = cluster(1, 100, &[leaf("etl", 1.0)], &[running("etl", 96, (2, 30))]).analyze();
    assert_eq!(report.cause(), Some(("cluster-full", "")));
}

#[test]
fn a_queue_at_its_maximum_is_one_cause_although_its_master_share_is_used_up_too() {
    let applications = [App { master: 4, ..running("etl", 36, (4, 5)) }, accepted("etl", 2)];
    let report = cluster(4, 25, &[Leaf { maximum: 0.4, ..leaf("etl", 0.2) }], &applications).analyze();
    assert_eq!(report.alarms(), ["queue-max-capacity", "starved-application"]);
}

#[test]
fn a_user_limit_that_only_a_reservation_fills_is_not_blamed() {
    let queues = [Leaf { user_limit_factor: 1.0, ..leaf("etl", 0.2) }, leaf("bi", 0.8)];
    let applications =
        [running("bi", 60, (0, 0)), App { reserves: 20, ..running("etl", 0, (20, 1)) }, running("etl", 0, (2, 4))];
    let report = cluster(4, 25, &queues, &applications).analyze();
    assert_eq!(report.cause(), Some(("reserved-unallocatable-node", "root.etl")));
    assert!(!report.alarms().contains(&"user-limit"));
}

#[test]
fn a_few_seconds_at_a_limit_raise_no_alarm() {
    let young = App { age_secs: 5, ..accepted("etl", 2) };
    let report = cluster(4, 25, &two_queues(), &[App { master: 10, ..running("etl", 0, (0, 0)) }, young]).analyze();
    assert_eq!(report.alarms(), [""; 0]);
}

#[test]
fn the_size_of_an_ask_separates_too_large_from_fragmented() {
    let cause = |size| {
        let report =
            cluster(4, 25, &two_queues(), &[running("bi", 40, (0, 0)), running("etl", 0, (size, 1))]).analyze();
        report.cause().map(|(rule, subject)| (rule.to_owned(), subject.to_owned()))
    };
    assert_eq!(cause(26), Some(("request-too-large".into(), id(2))));
    assert_eq!(cause(20), Some(("fragmentation".into(), id(2))));
    assert_ne!(cause(10).map(|(rule, _)| rule).as_deref(), Some("fragmentation"));
}

#[test]
fn an_unmet_guarantee_leads_on_a_full_cluster() {
    let report = cluster(4, 25, &two_queues(), &[running("bi", 96, (0, 0)), running("etl", 0, (4, 5))]).analyze();
    assert_eq!((report.verdict(), report.cause()), ("limit", Some(("guarantee-not-honoured", "root.etl"))));
}

#[test]
fn lost_nodes_lead_only_when_work_waits_for_their_room() {
    let with_asks = |count| {
        let mut full = cluster(4, 25, &[leaf("etl", 1.0)], &[running("etl", 98, (4, count))]);
        full.nodes.push((25, "LOST"));
        full.analyze()
    };
    assert_eq!(with_asks(3).cause(), Some(("lost-nodes", "n4:8041")));
    assert_eq!(with_asks(0).alarms(), [""; 0]);
}

#[test]
fn masters_that_fill_a_queue_outrank_its_maximum() {
    let queue = Leaf { maximum: 0.2, master_share: 1.0, ..leaf("etl", 0.2) };
    let report = cluster(4, 25, &[queue], &vec![running("etl", 0, (2, 3)); 10]).analyze();
    assert_eq!(report.cause(), Some(("masters-hold-everything", "root.etl")));
    assert_eq!(report.alarms(), ["masters-hold-everything", "starved-application"]);
}

#[test]
fn the_cause_is_inferred_from_totals_when_no_application_is_listed() {
    let queue = Leaf { user_limit_factor: 1.0, ..leaf("etl", 0.2) };
    let report = cluster(4, 25, &[queue], &[running("etl", 20, (4, 5))]).save_without_applications().analyze();
    assert_eq!(report.cause(), Some(("user-limit", "etl")));
    assert_eq!(report.root().unwrap()["confidence"], "inferred");
}

#[test]
fn a_pasted_diagnostics_line_is_enough() {
    let line = "[Tue Sep 29 13:09:02 +0000 2026] Application is added to the scheduler and is not yet activated. Queue's AM \
        resource limit exceeded.  Details : AM Partition = <DEFAULT_PARTITION>; AM Resource Request = <memory:4096, vCores:1>; \
        Queue Resource Limit for AM = <memory:8192, vCores:1>; User AM Resource Limit of the queue = <memory:8192, vCores:1>; \
        Queue AM Resource Usage = <memory:6144, vCores:3>; ";
    let report = bundle().file("ticket.txt", line).analyze();
    let root = report.root().unwrap();
    assert_eq!((&root["rule"], &root["fix"]), (&"queue-am-limit".into(), &serde_json::Value::Null));
    assert!(root["message"].as_str().unwrap().contains("6 GiB of a limit of 8 GiB"), "{root}");
}
