//! What a log alone, or a log beside replies, is taken to prove.

use serde_json::json;

use super::*;

fn container(number: i64) -> String {
    format!("container_1772323200000_0001_01_{number:06}")
}

fn allocated(secs: i64, number: i64) -> String {
    info(secs, &format!("{} Container Transitioned from NEW to ALLOCATED", container(number)))
}

fn preempted(secs: i64, number: i64) -> String {
    let id = container(number);
    info(
        secs,
        &format!(
            "Non-AM container preempted, current appAttemptId=x, containerId={id}, resource=<memory:4096, vCores:1>"
        ),
    )
}

fn churn() -> String {
    (0..4).map(|round| allocated(round * 60, round) + &preempted(round * 60 + 40, round)).collect()
}

fn backlog(from_secs: i64) -> String {
    (0..4).map(|step| info(from_secs + step * 20, &format!("Size of event-queue is {}000", step + 1))).collect()
}

/// YuniKorn's events for an application that is given a pod and loses it, once a minute.
fn events(rounds: i64) -> Vec<Value> {
    let event = |secs: i64, change: i64, detail: i64, pod: i64| {
        json!({ "type": 2, "objectID": "etl-7", "referenceID": format!("pod-{pod}"), "eventChangeType": change,
            "eventChangeDetail": detail, "timestampNano": (MIDNIGHT_MS + secs * 1000) * 1_000_000 })
    };
    (0..rounds)
        .flat_map(|n| [event(n * 60, 2, 201, n), event(n * 60 + 20, 2, 200, n), event(n * 60 + 50, 3, 501, n)])
        .collect()
}

#[test]
fn losing_what_was_just_won_back_is_churn() {
    let report = log(churn()).analyze();
    assert_eq!(report.cause(), Some(("preemption-churn", APPLICATION)));
    let message = messages(&report, "preemption-churn")[0];
    assert!(message.contains("4 times in 4 rounds within 3 min") && message.contains("run for 2 min"), "{message}");
}

#[test]
fn one_long_burst_of_preemption_is_not_churn() {
    let given: String = (0..10).map(|n| allocated(0, n)).collect();
    let taken: String = (0..10).map(|n| preempted(60 + n * 30, n)).collect();
    assert!(messages(&log(given + &taken).analyze(), "preemption-churn").is_empty());
}

#[test]
fn churn_that_has_stopped_is_history_until_the_focus_goes_back_to_it() {
    let logs = log(churn() + &info(7200, "later"));
    assert!(logs.analyze().alarms().is_empty());
    let then = Report(json(&logs, &["analyze", "--until", "2026-03-01T00:04:00Z"]));
    assert_eq!(then.alarms(), ["preemption-churn"]);
}

#[test]
fn batches_that_overlap_and_a_stream_tell_the_same_story() {
    let all = events(4);
    let batch = |records: &[Value]| json!({ "InstanceUUID": "u", "EventRecords": records }).to_string();
    let stream: String = all.iter().map(|event| format!("{event}\r\n")).collect();
    let forms =
        [batch(&all), batch(&all[..8]) + "\n" + &batch(&all[4..]), format!("{{\"InstanceUUID\":\"u\"}}\n{stream}")];
    let mut together = bundle();
    for (index, form) in forms.iter().enumerate() {
        together = together.file(&format!("events-{index}"), form);
    }
    for events in forms.iter().map(|form| bundle().file("events", form)).chain([together]) {
        let report = events.analyze();
        assert_eq!(report.cause(), Some(("preemption-churn", "etl-7")));
        assert!(messages(&report, "preemption-churn")[0].contains("4 times in 4 rounds"));
    }
}

#[test]
fn a_stream_that_is_cut_keeps_the_events_before_the_cut() {
    let stream: String = events(4).iter().map(|event| format!("{event}\n")).collect();
    let report = bundle().file("events", &stream[..stream.len() - 20]).analyze();
    assert_eq!(report.0["artifacts"][0]["status"], "partial");
    assert!(messages(&report, "preemption-churn")[0].contains("3 times"));
}

#[test]
fn a_backlog_is_the_cause_only_while_it_lasts() {
    assert_eq!(log(backlog(0)).analyze().alarms(), ["dispatcher-backlog"]);
    assert!(log(backlog(0) + &info(3600, "later")).analyze().alarms().is_empty());
    assert!(log(backlog(0) + &info(70, "Transitioned to active state")).analyze().alarms().is_empty());
}

#[test]
fn a_pause_explains_the_standby_that_it_caused() {
    let text =
        info(60, "Detected pause in JVM or host machine (eg GC): pause of approximately 45000ms\nNo GCs detected")
            + &info(61, "Transitioned to standby state");
    let report = log(text).analyze();
    assert_eq!(report.cause(), Some(("gc-pressure", "ResourceManager")));
    assert!(messages(&report, "gc-pressure")[0].contains("the host itself stalled"));
}

#[test]
fn another_service_s_pauses_are_not_the_resourcemanager_s() {
    let pause = "util.JvmPauseMonitor: Detected pause in JVM or host machine (eg GC): pause of approximately 20000ms";
    let pauses: String = (1..6).map(|minute| format!("2026-03-01 00:0{minute}:00,000 WARN {pause}\n")).collect();
    let namenode = "2026-03-01 00:00:00,000 INFO org.apache.hadoop.hdfs.StateChange: DIR* completeFile\n";
    assert!(log(namenode.to_owned() + &pauses).analyze().alarms().is_empty());
    assert_eq!(log(info(0, "fine") + &pauses).analyze().alarms(), ["gc-pressure"]);
}

#[test]
fn a_fatal_error_before_a_restart_is_history() {
    let crash = line(0, "FATAL", "Error in dispatcher thread\njava.lang.NullPointerException");
    assert_eq!(log(&crash).analyze().alarms(), ["resourcemanager-fatal-error"]);
    let restarted = log(crash + &info(30, "Transitioned to active state")).analyze();
    assert!(restarted.alarms().is_empty());
    assert_eq!(messages(&restarted, "resourcemanager-fatal-error").len(), 1);
}

#[test]
fn stepping_down_on_the_way_out_is_not_a_standby() {
    let standby = info(0, "Transitioned to standby state");
    assert_eq!(log(&standby).analyze().cause().map(|(rule, _)| rule), Some("standby-capture"));
    let stopped = standby + &info(1, "SHUTDOWN_MSG: \nSHUTDOWN_MSG: Shutting down ResourceManager at master");
    assert_eq!(log(stopped).analyze().cause(), None);
}

#[test]
fn a_failed_application_s_report_is_diagnosed_by_its_exit_code() {
    let cause = |diagnostics: &str| {
        let diagnostics =
            format!("Application {APPLICATION} failed 2 times due to AM Container exited with  {diagnostics}");
        let report = json!({ "app": { "id": APPLICATION, "state": "FAILED", "finalStatus": "FAILED", "queue": "etl",
            "startedTime": MIDNIGHT_MS, "finishedTime": MIDNIGHT_MS + 60_000, "diagnostics": diagnostics } });
        let report = bundle().file("app.json", report.to_string()).analyze();
        report.cause().map(|(rule, _)| rule.to_owned())
    };
    assert_eq!(cause("exitCode: 13").as_deref(), Some("am-failure"));
    assert_eq!(cause("exitCode: -104").as_deref(), Some("container-memory-kill"));
    let hidden =
        "exitCode: 143\nis running beyond virtual memory limits. Current usage: 1 GB of 2 GB. Killing container.";
    assert_eq!(cause(hidden).as_deref(), Some("container-memory-kill"));
}

#[test]
fn one_failing_application_among_many_is_no_alarm() {
    let attempt = |secs, number| {
        let id = format!("appattempt_1772323200000_0001_00000{number}");
        info(secs, &format!("Updating application attempt {id} with final state: FAILED, and exit status: 1"))
    };
    let failing = attempt(10, 1) + &attempt(20, 2) + &state(21, APPLICATION, "FAILED");
    let others: String = (2..20).map(|n| state(0, &format!("application_1772323200000_{n:04}"), "RUNNING")).collect();
    assert_eq!(log(&failing).analyze().alarms(), ["am-failure"]);
    assert!(log(others + &failing).analyze().alarms().is_empty());
}

#[test]
fn a_note_on_the_log_is_not_prefixed_with_its_subject() {
    let log = "2026-03-01 10:00:00,000 ERROR site.Plugin: Lookup of group 17 failed\n";
    let files = crate::support::bundle().file("rm.log", log);
    let printed =
        crate::support::stdout(crate::support::whystuck().args(["analyze", "-f", "markdown"]).arg(files.path()));
    assert!(printed.contains("- The log says"), "{printed}");
}
