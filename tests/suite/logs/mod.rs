//! Logs, events, the timeline and the state chart.

mod diagnoses;
mod reading;
mod timeline;

use serde_json::Value;

use crate::support::{Bundle, Report, bundle, stdout, whystuck};

/// 2026-03-01 00:00:00 UTC, the day on which every log of these tests is written.
const MIDNIGHT_MS: i64 = 1_772_323_200_000;
const APPLICATION: &str = "application_1772323200000_0001";

fn clock(secs: i64) -> String {
    format!("{:02}:{:02}:{:02}", secs / 3600, secs / 60 % 60, secs % 60)
}

/// A record of the ResourceManager's log, this many seconds after midnight.
fn line(secs: i64, level: &str, message: &str) -> String {
    format!("2026-03-01 {},000 {level} org.apache.hadoop.yarn.server.resourcemanager.Some: {message}\n", clock(secs))
}

fn info(secs: i64, message: &str) -> String {
    line(secs, "INFO", message)
}

fn state(secs: i64, application: &str, to: &str) -> String {
    info(secs, &format!("{application} State change from NEW to {to} on event = START"))
}

/// A record that says what time it is in UTC, from a log that is `ahead_secs` ahead of it.
fn dated(secs: i64, ahead_secs: i64) -> String {
    let utc_ms = MIDNIGHT_MS + (secs - ahead_secs) * 1000;
    info(secs, &format!("update the launch time for applicationId: x, attemptId: ylaunchTime: {utc_ms}"))
}

fn log(text: impl AsRef<[u8]>) -> Bundle {
    bundle().file("rm.log", text)
}

fn json(bundle: &Bundle, arguments: &[&str]) -> Value {
    serde_json::from_str(&stdout(whystuck().args(arguments).args(["--format", "json"]).arg(bundle.path()))).unwrap()
}

/// The rows of the account and of the chart.
fn timeline(bundle: &Bundle, options: &[&str]) -> [Vec<Value>; 2] {
    let view = json(bundle, &[&["show", "timeline"], options].concat());
    [0, 1].map(|index| view["tables"][index]["rows"].as_array().cloned().unwrap_or_default())
}

/// What each row of the account says, and how many events it stands for.
fn account(bundle: &Bundle, options: &[&str]) -> Vec<(String, i64)> {
    let [rows, _] = timeline(bundle, options);
    rows.iter().map(|row| (row["what"].as_str().unwrap().to_owned(), row["count"].as_i64().unwrap())).collect()
}

fn messages<'a>(report: &'a Report, rule: &str) -> Vec<&'a str> {
    let findings = report.findings().iter().filter(|finding| finding["rule"] == rule);
    findings.map(|finding| finding["message"].as_str().unwrap()).collect()
}

#[test]
fn the_table_of_failure_modes_names_only_rules_that_exist() {
    let rules: Value = serde_json::from_str(&stdout(whystuck().args(["rules", "list", "--format", "json"]))).unwrap();
    let ids: Vec<_> = rules.as_array().unwrap().iter().flat_map(|rule| [&rule["id"], &rule["reports_as"]]).collect();
    let page = std::fs::read_to_string(crate::support::in_project("docs/failure-modes.md")).unwrap();
    let answers = page.lines().filter_map(|row| row.split('|').nth(3));
    let named: Vec<_> = answers.flat_map(|answer| answer.split('`').skip(1).step_by(2)).collect();
    assert!(named.len() > 45);
    assert_eq!(named.iter().find(|id| ids.iter().all(|known| *known != *id)), None);
}
