//! The folded account, time zones and the state chart.

use serde_json::json;

use super::*;

const OTHER: &str = "application_1772323200000_0002";

fn lost(secs: i64, node: i64) -> String {
    info(secs, &format!("w{node}:8041 Node Transitioned from RUNNING to LOST"))
}

fn applications(reports: Value) -> String {
    json!({ "apps": { "app": reports } }).to_string()
}

#[test]
fn files_merge_in_order_and_repeats_fold() {
    let logs = log(lost(20, 2) + &lost(30, 3) + &lost(4000, 4))
        .file("rm.log.1", info(0, "Transitioned to active state") + &lost(10, 1) + &lost(20, 2));
    let expected = [("ResourceManager became active", 1), ("node LOST", 3), ("node LOST", 1)];
    assert_eq!(account(&logs, &[]), expected.map(|(what, count)| (what.to_owned(), count)));
    assert_eq!(
        account(&logs, &["--since", "2026-03-01T00:00:15Z", "--until", "2026-03-01T00:10:00Z"]),
        [("node LOST".to_owned(), 2)]
    );
}

#[test]
fn the_zone_comes_from_the_log_or_from_a_report() {
    let ahead_secs = 5 * 3600 + 1800;
    let submitted = state(ahead_secs + 60, APPLICATION, "NEW_SAVING") + &lost(ahead_secs + 90, 1);
    let report =
        applications(json!([{ "id": APPLICATION, "state": "NEW_SAVING", "startedTime": MIDNIGHT_MS + 60_000 }]));
    let lost_ms = |logs: Bundle| {
        let [rows, _] = timeline(&logs, &[]);
        rows.iter().find(|row| row["what"] == "node LOST").unwrap()["time"].as_i64().unwrap() - MIDNIGHT_MS
    };
    assert_eq!(lost_ms(log(dated(ahead_secs, ahead_secs) + &submitted)), 90_000);
    assert_eq!(lost_ms(log(&submitted).file("apps.json", report)), 90_000);

    let unrelated = log(&submitted);
    assert!(stdout(whystuck().args(["show", "timeline"]).arg(unrelated.path())).contains("as written"));
    assert_eq!(lost_ms(unrelated), (ahead_secs + 90) * 1000);
}

#[test]
fn the_chart_gives_the_time_in_each_state_and_notes_an_overdue_one() {
    let text = [(0, APPLICATION, "ACCEPTED"), (0, OTHER, "ACCEPTED"), (20, OTHER, "RUNNING"), (900, OTHER, "FINISHED")];
    let logs = log(text.map(|(secs, id, to)| state(secs, id, to)).concat());
    let [_, chart] = timeline(&logs, &[]);
    assert_eq!(chart[0]["time_in_each"], json!({ "ACCEPTED": 900 }));
    assert_eq!(chart[0]["note"], "ACCEPTED for longer than the usual 5 min");
    assert_eq!(chart[1]["time_in_each"], json!({ "ACCEPTED": 20, "RUNNING": 880 }));
    assert_eq!(chart[1]["note"], "");

    let [_, focused] = timeline(&logs, &["--app", OTHER]);
    assert_eq!(focused.iter().map(|row| &row["application"]).collect::<Vec<_>>(), [OTHER]);
}

#[test]
fn reports_alone_draw_the_chart() {
    let report = json!([{ "id": APPLICATION, "state": "KILLED", "startedTime": MIDNIGHT_MS,
        "launchTime": MIDNIGHT_MS + 30_000, "finishedTime": MIDNIGHT_MS + 100_000 }]);
    let [_, chart] = timeline(&bundle().file("apps.json", applications(report)), &[]);
    assert_eq!(chart[0]["time_in_each"], json!({ "ACCEPTED": 30, "RUNNING": 70 }));
    assert_eq!(chart[0]["states"]["last"], "KILLED");
}

#[test]
fn yunikorn_s_log_shows_waits_within_running() {
    let record = |secs, message: &str, fields: Value| {
        format!(
            "2026-03-01T{}.000Z\tINFO\tcore.scheduler\tobjects/application.go:1\t{message}\t{fields}\n",
            clock(secs)
        )
    };
    let text = record(0, "Application state transition", json!({ "appID": "etl-7", "destination": "Running" }))
        + &record(10, "ask added successfully to application", json!({ "appID": "etl-7", "ask": "a" }))
        + &record(50, "scheduler allocation processed", json!({ "appID": "etl-7", "allocationKey": "a" }))
        + &record(90, "Preempting task", json!({ "victimApplicationID": "etl-7", "victimAllocationKey": "a" }))
        + &record(
            99,
            "removing allocation from application",
            json!({ "appID": "etl-7", "allocationKey": "a", "terminationType": "PREEMPTED_BY_SCHEDULER" }),
        );
    let [_, chart] = timeline(&log(text), &[]);
    assert_eq!(chart[0]["time_in_each"], json!({ "Running": 99, "pending": 40 }));
    assert_eq!(chart[0]["states"]["preempted_ms"], json!([MIDNIGHT_MS + 90_000]));
}

#[test]
fn a_stuck_application_outlasts_more_states_than_a_file_keeps() {
    let finished = (2..61_000).map(|n| state(600, &format!("application_1772323200000_{n:05}"), "FINISHED"));
    let logs = log(state(0, APPLICATION, "ACCEPTED") + &finished.collect::<String>());
    let [_, chart] = timeline(&logs, &["--app", APPLICATION]);
    assert_eq!(chart[0]["time_in_each"], json!({ "ACCEPTED": 600 }));
}
