//! The Fair Scheduler's gates, from its REST reply and from its state dump.

use serde_json::{Value, json};

use crate::support::{Bundle, Report, bundle, stdout, whystuck};
use crate::yarn::facts;

const GIB: i64 = 1024;

/// A leaf of a cluster of 100 GiB and 100 vcores. Every master has 2 GiB, and every worker 4 GiB.
#[derive(Clone, Copy, Default)]
struct Leaf {
    name: &'static str,
    share_gib: i64,
    most_gib: Option<i64>,
    most_apps: Option<i64>,
    master_share: Option<f64>,
    masters: i64,
    workers: i64,
    waiting_masters: i64,
    held_back: i64,
    waiting_workers: i64,
}

fn leaf(name: &'static str, share_gib: i64) -> Leaf {
    Leaf { name, share_gib, masters: 1, ..Leaf::default() }
}

impl Leaf {
    fn used(&self) -> (i64, i64) {
        ((2 * self.masters + 4 * self.workers) * GIB, self.masters + self.workers)
    }

    fn most(&self) -> (i64, i64) {
        (self.most_gib.unwrap_or(100) * GIB, 100)
    }

    fn demand(&self) -> (i64, i64) {
        let all = Self {
            masters: self.masters + self.waiting_masters,
            workers: self.workers + self.waiting_workers,
            ..*self
        };
        (all.used().0.min(self.most().0), all.used().1)
    }

    fn master_limit(&self) -> (i64, i64) {
        (((self.share_gib * GIB) as f64 * f64::from(self.master_share.unwrap_or(0.5) as f32)).ceil() as i64, 10)
    }
}

fn used_by(leaves: &[Leaf]) -> (i64, i64) {
    leaves.iter().map(Leaf::used).fold((0, 0), |sum, used| (sum.0 + used.0, sum.1 + used.1))
}

fn reply(leaves: &[Leaf]) -> Bundle {
    let amount = |(memory, vcores): (i64, i64)| json!({"memory": memory, "vCores": vcores});
    let cluster = amount((100 * GIB, 100));
    let queue = |leaf: &Leaf| {
        json!({"queueName": format!("root.{}", leaf.name), "schedulingPolicy": "fair", "preemptable": true,
            "maxApps": leaf.most_apps.unwrap_or(i32::MAX.into()), "clusterResources": cluster,
            "maxResources": amount(leaf.most()), "fairResources": amount((leaf.share_gib * GIB, 0)),
            "usedResources": amount(leaf.used()), "demandResources": amount(leaf.demand()),
            "amUsedResources": amount((2 * GIB * leaf.masters, leaf.masters)), "amMaxResources": amount(leaf.master_limit()),
            "allocatedContainers": leaf.used().1, "pendingContainers": leaf.waiting_masters + leaf.waiting_workers,
            "numActiveApps": leaf.masters, "numPendingApps": leaf.waiting_masters})
    };
    let root = json!({"queueName": "root", "maxResources": cluster, "clusterResources": cluster, "fairResources": cluster,
        "usedResources": amount(used_by(leaves)), "childQueues": {"queue": leaves.iter().map(queue).collect::<Vec<_>>()}});
    bundle().file("scheduler", json!({"scheduler": {"schedulerInfo": {"rootQueue": root}}}).to_string())
}

/// One dump without its header, as 2.10 logs it, so many seconds after midnight.
fn dump(secs: i64, leaves: &[Leaf]) -> String {
    let amount = |(memory, vcores): (i64, i64)| format!("<memory:{memory}, vCores:{vcores}>");
    let queue = |leaf: &Leaf| {
        format!(
            ", {{Name: root.{}, Weight: 1.0, Policy: fair, FairShare: {}, MaxShare: {}, MinShare: <memory:0, vCores:0>, \
             ResourceUsage: {}, Demand: {}, Runnable: {}, NumPendingApps: {}, NonRunnable: {}, MaxAMShare: {}, \
             MaxAMResource: {}, AMResourceUsage: {}}}",
            leaf.name,
            amount((leaf.share_gib * GIB, 0)),
            amount(leaf.most()),
            amount(leaf.used()),
            amount(leaf.demand()),
            leaf.masters + leaf.waiting_masters - leaf.held_back,
            leaf.waiting_masters,
            leaf.held_back,
            leaf.master_share.unwrap_or(0.5),
            amount(leaf.master_limit()),
            amount((2 * GIB * leaf.masters, leaf.masters)),
        )
    };
    format!(
        "2026-03-11 {:02}:{:02}:{:02},000 DEBUG fair.FairScheduler.statedump: {{Name: root, FairShare: {}, MaxShare: \
         <memory:9223372036854775807, vCores:2147483647>, ResourceUsage: {}}}{}\n",
        secs / 3600,
        secs / 60 % 60,
        secs % 60,
        amount((100 * GIB, 100)),
        amount(used_by(leaves)),
        leaves.iter().map(queue).collect::<String>(),
    )
}

fn log(leaves: &[Leaf]) -> Bundle {
    bundle().file("statedump.log", dump(0, leaves) + &dump(600, leaves))
}

fn fix(report: &Report) -> (&Value, &Value) {
    let fix = &report.root().unwrap()["fix"];
    (&fix["set"], &fix["frees"])
}

#[test]
fn the_master_share_is_found_and_raised_just_enough_without_the_allocation_file() {
    let leaves = [Leaf { master_share: Some(0.1), masters: 2, waiting_masters: 3, ..leaf("etl", 50) }, leaf("bi", 50)];
    for bundle in [reply(&leaves), log(&leaves)] {
        let report = bundle.analyze();
        assert_eq!(report.cause(), Some(("queue-am-limit", "root.etl")));
        assert_eq!(fix(&report), (&json!({"fair.root.etl.maxAMShare": "0.2"}), &json!(3)));
    }
}

#[test]
fn a_queues_first_master_is_not_exempt() {
    let report = log(&[Leaf { masters: 0, waiting_masters: 1, ..leaf("tiny", 1) }, leaf("big", 99)]).analyze();
    assert_eq!(report.cause(), Some(("queue-am-limit", "root.tiny")));
    assert_eq!(fix(&report), (&json!({"fair.root.tiny.maxAMShare": "-1"}), &json!(1)));
}

#[test]
fn a_reply_that_does_not_count_held_back_applications_still_shows_the_cap() {
    let report = reply(&[Leaf { most_apps: Some(2), masters: 2, waiting_masters: 3, ..leaf("etl", 100) }]).analyze();
    assert_eq!(report.cause(), Some(("running-apps-limit", "root.etl")));
    assert_eq!(fix(&report), (&json!({"fair.root.etl.maxRunningApps": "5"}), &json!(3)));
}

#[test]
fn a_state_dump_shows_that_a_cap_binds_but_offers_no_value_for_it() {
    let report = log(&[Leaf { masters: 2, waiting_masters: 3, held_back: 3, ..leaf("etl", 100) }]).analyze();
    assert_eq!(report.cause(), Some(("running-apps-limit", "root.etl")));
    assert_eq!(report.root().unwrap()["fix"], Value::Null);
}

#[test]
fn a_users_cap_is_found_in_a_version_that_writes_no_diagnostics() {
    let app = |number: i64, state: &str, containers: i64| {
        json!({"id": format!("application_1700000000000_000{number}"), "user": "ann", "queue": "root.etl", "state": state,
            "startedTime": 1_700_000_000_000 + number, "elapsedTime": 900_000, "runningContainers": containers})
    };
    let report = reply(&[Leaf { waiting_masters: 1, ..leaf("etl", 100) }])
        .file("apps", json!({"apps": {"app": [app(1, "RUNNING", 1), app(2, "ACCEPTED", 0)]}}).to_string())
        .file("fair-scheduler.xml", "<allocations><userMaxAppsDefault>1</userMaxAppsDefault></allocations>")
        .analyze();
    assert_eq!(report.cause(), Some(("running-apps-limit", "ann")));
    assert_eq!(fix(&report), (&json!({"fair.user.ann.maxRunningApps": "2"}), &json!(1)));
}

#[test]
fn workers_are_seen_although_demand_is_cut_off_at_the_maximum() {
    let capped = Leaf { most_gib: Some(42), workers: 10, ..leaf("etl", 42) };
    let leaves = [Leaf { waiting_workers: 5, ..capped }];
    for bundle in [reply(&leaves), log(&leaves)] {
        let report = bundle.analyze();
        assert_eq!(report.cause(), Some(("queue-max-capacity", "root.etl")));
        assert_eq!(fix(&report).0, &json!({"fair.root.etl.maxResources": "63488 mb, 100 vcores"}));
    }
    for satisfied in [reply(&[capped]), log(&[capped])] {
        assert_eq!(satisfied.analyze().alarms(), [] as [&str; 0]);
    }
}

#[test]
fn pasted_diagnostics_name_the_gate_without_any_numbers() {
    let reasons = [
        ("(Resource request: <memory:4096, vCores:1> exceeds maximum AM resource allowed).", "queue-am-limit"),
        ("exceeds current queue or its parents maximum resource allowed).", "queue-max-capacity"),
        ("The user \"ann\" has reached the maximum limit of runnable applications.", "running-apps-limit"),
    ];
    for (reason, rule) in reasons {
        let pasted = format!(
            "\t diagnostics: [Wed Mar 11 09:12:00 +0000 2026] Application is added to the scheduler and is not yet \
             activated. {reason}\n\t queue: root.etl\n\t start time: 1773220319000\n"
        );
        assert_eq!(bundle().file("note", pasted).analyze().cause().map(|(rule, _)| rule), Some(rule));
    }
}

fn starved(workers: i64) -> [Leaf; 2] {
    [Leaf { workers, waiting_workers: 9, ..leaf("bi", 50) }, Leaf { workers: 24 - workers, ..leaf("batch", 50) }]
}

#[test]
fn a_starved_queue_is_told_what_keeps_preemption_from_it() {
    let site =
        |on| format!("<configuration><property name='yarn.scheduler.fair.preemption' value='{on}'/></configuration>");
    let timeout =
        "<allocations><defaultFairSharePreemptionTimeout>30</defaultFairSharePreemptionTimeout></allocations>";
    let cases = [
        (false, timeout, json!({"yarn.scheduler.fair.preemption": "true"})),
        (true, "<allocations/>", json!({"fair.root.bi.fairSharePreemptionTimeout": "60"})),
    ];
    for (on, allocations, set) in cases {
        let report =
            reply(&starved(0)).file("yarn-site.xml", site(on)).file("fair-scheduler.xml", allocations).analyze();
        assert_eq!(report.cause(), Some(("guarantee-not-honoured", "root.bi")));
        assert_eq!(fix(&report).0, &set);
    }
}

#[test]
fn a_queue_above_half_its_share_is_not_starved() {
    assert_eq!(reply(&starved(8)).analyze().cause(), Some(("cluster-full", "")));
}

#[test]
fn a_long_rotated_log_tells_to_the_dump_since_when_a_queue_is_starved() {
    let satisfied = [leaf("bi", 50), leaf("batch", 50)];
    let dumps = |numbers: std::ops::Range<i64>| -> String {
        numbers.map(|number| dump(number * 10, &if number < 333 { satisfied } else { starved(0) })).collect()
    };
    let rotated = bundle().file("statedump.log.1", dumps(0..900)).file("statedump.log", dumps(900..903));
    assert_eq!(facts(&rotated, "demand", &["wait_secs"]), json!([[(902 - 333) * 10]]));
    let queues = stdout(whystuck().args(["show", "queues", "--format", "json"]).arg(rotated.path()));
    assert!(queues.contains("since 2026-03-11 00:55:30 UTC"), "{queues}");
}

#[test]
fn a_wait_that_began_seconds_ago_is_no_finding() {
    let before = Leaf { master_share: Some(0.1), masters: 2, ..leaf("etl", 50) };
    let text = dump(0, &[before]) + &dump(13, &[Leaf { waiting_masters: 1, ..before }]);
    assert_eq!(bundle().file("statedump.log", text).analyze().alarms(), [] as [&str; 0]);
}

#[test]
fn a_changed_weight_divides_the_shares_anew() {
    let cluster =
        log(&[Leaf { master_share: Some(0.1), masters: 2, waiting_masters: 1, ..leaf("etl", 50) }, leaf("bi", 50)]);
    let explain = |set| stdout(whystuck().args(["explain", "root.etl", "--set", set]).arg(cluster.path()));
    assert!(explain("fair.root.etl.weight=3").contains("7.5 GiB"));
    let refused =
        whystuck().args(["explain", "root.etl", "--set", "fair.root.maxAMShare=0.3"]).arg(cluster.path()).output();
    assert!(String::from_utf8_lossy(&refused.unwrap().stderr).contains("only a leaf"));
}
