//! `triage` and `diff`.

use serde_json::{Value, json};

use super::cluster::{Cluster, deadlock};
use super::{assert_has, printed};
use crate::support::{Bundle, bundle, stdout, whystuck};

#[test]
fn triage_keeps_the_order_given_and_gives_a_broken_bundle_its_own_row() {
    let (large, hung) =
        (Cluster { waiting: 300, ..Cluster::default() }.bundle(), bundle().file("dump", deadlock("mover")));
    let broken = bundle().file("case.zip", "PK\x03\x04");
    let paths = [&large, &broken, &hung, &hung, &large].map(|bundle| bundle.path().to_str().unwrap());

    let lines = stdout(whystuck().args(["triage", "--jobs", "4", "--format", "json"]).args(paths));
    let rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let column = |pointer| rows.iter().map(|row| row.pointer(pointer).and_then(Value::as_str)).collect::<Vec<_>>();
    assert_eq!(column("/path"), paths.map(Some));
    assert_eq!(column("/verdict/kind"), ["limit", "unknown", "fault", "fault", "limit"].map(Some));
    assert_eq!(column("/error").iter().map(Option::is_some).collect::<Vec<_>>(), [false, true, false, false, false]);
    assert_eq!(rows[0]["verdict"], large.analyze().0["verdict"]);

    let table = stdout(whystuck().arg("triage").args(paths));
    let titles: Vec<_> = table.lines().filter(|line| line.ends_with("bundles)") || line.ends_with("bundle)")).collect();
    assert_eq!(titles, ["fault: deadlock (2 bundles)", "limit: queue-am-limit (2 bundles)", "unreadable (1 bundle)"]);
}

#[test]
fn triage_fails_when_no_bundle_is_readable() {
    let output = whystuck().arg("triage").arg(bundle().path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}

fn diff(before: &Bundle, after: &Bundle) -> Value {
    serde_json::from_str(&printed(&["diff", "--format", "json", before.path().to_str().unwrap()], after)).unwrap()
}

fn fate<'a>(diff: &'a Value, rule: &str) -> &'a Value {
    &diff["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == rule).unwrap()["change"]
}

#[test]
fn a_fix_that_worked_shows_the_finding_gone_and_what_was_changed() {
    let before = Cluster::default().bundle();
    let after = Cluster { waiting: 0, master_share: 0.5, unhealthy: 1, ..Cluster::default() }.bundle();
    let changes = diff(&before, &after);
    assert_eq!(fate(&changes, "queue-am-limit"), "went");
    let name = "yarn.scheduler.capacity.root.etl.maximum-am-resource-percent";
    assert_eq!(changes["settings"], json!([{ "name": name, "field": "value", "before": "0.0625", "after": "0.5" }]));
    let added = json!({ "name": "worker-04:8041", "field": "state", "before": null, "after": "UNHEALTHY" });
    assert_eq!(changes["nodes"], json!([added]));
    assert_eq!(fate(&diff(&after, &before), "queue-am-limit"), "appeared");

    let text = printed(&["diff", before.path().to_str().unwrap()], &after);
    assert_has(&text, &["before  LIMIT  ", "went", "7 applications", name]);
}

#[test]
fn a_fix_that_did_not_work_shows_the_finding_still_there() {
    let before = Cluster::default().bundle();
    assert_eq!(fate(&diff(&before, &before), "queue-am-limit"), "stayed");
    let worse = Cluster { waiting: 12, ..Cluster::default() }.bundle();
    assert_eq!(fate(&diff(&before, &worse), "queue-am-limit"), "changed");
}

#[test]
fn what_the_later_bundle_lacks_has_not_gone() {
    let changes = diff(&Cluster::default().bundle(), &bundle().file("dump", deadlock("mover")));
    assert_eq!(fate(&changes, "queue-am-limit"), "not-checked");
    assert_eq!([&changes["settings"], &changes["nodes"], &changes["queues"]], [&Value::Null; 3]);
}
