//! Layouts, records, rotations and rules' patterns.

use super::*;

const RULE: &str = r#"
id = "lookups"
title = "Lookups fail"
why = "A test."
verdict = "fault"
rank = 70
severity = "info"
needs = "a log"
collect = "Copy it."
for_each = "log"
log = { pattern = 'PATTERN', group_by = ["group"], window_secs = 60 }
when = "true"
message = "{log.name}: {log.count}, peak {log.peak}"

[[example]]
expect = "found"
log = { name = "a", count = 1, peak = 1 }

[[example]]
expect = "quiet"
input = "2026-03-01 00:00:00,000 INFO a.B: fine"
"#;

/// The messages of a rule with this pattern, sorted.
fn hits(logs: &Bundle, pattern: &str, options: &[&str]) -> Vec<String> {
    let rules = bundle().file("lookups.toml", RULE.replace("PATTERN", pattern));
    let report = Report(json(logs, &[&["analyze", "--rules", rules.path().to_str().unwrap()], options].concat()));
    let mut found: Vec<_> = messages(&report, "lookups").into_iter().map(str::to_owned).collect();
    found.sort();
    found
}

const LOOKUP: &str = r"Lookup of (?<group>\w+) failed";

fn lookups(seconds: impl IntoIterator<Item = i64>) -> String {
    seconds.into_iter().map(|secs| line(secs, "WARN", "Lookup of staff failed")).collect()
}

#[test]
fn every_common_layout_gives_the_same_time_and_message() {
    for header in [
        "2026-03-01 00:01:40,000 ERROR org.apache.Plugin: ",
        "26/03/01 00:01:40 ERROR site.Plugin: ",
        "2026-03-01 00:01:40,000 ERROR  site.Plugin (Plugin.java:handle(804)) - ",
        "2026-03-01 00:01:40,000 ERROR [main] site.Plugin (Plugin.java:handle(804)) - ",
        "2026-03-01 00:01:40,000 FATAL org.apache.Plugin (IPC Server handler 1: on 8030): ",
        "2026-03-01 00:01:40,000 [pool 1] ERROR site.Plugin - ",
        "[2026-03-01 00:01:40,000] ERROR site.Plugin: ",
        "rm.log.3:17:2026-03-01 00:01:40,000 ERROR site.Plugin: ",
        "Mar  1 00:01:40 master yarn[71]: 2026-03-01 00:01:40,000 ERROR site.Plugin: ",
        "2026-03-01T05:31:40.000+0530\tERROR\tcore.scheduler\tscheduler/context.go:12\t",
        "2026-03-01T00:01:40.000Z ERROR scheduler/context.go:12 ",
    ] {
        let [rows, _] = timeline(&log(format!("{header}It broke: badly\r\n")), &[]);
        let read: Vec<_> = rows.iter().map(|row| (row["time"].as_i64(), row["what"].as_str())).collect();
        assert_eq!(read, [(Some(MIDNIGHT_MS + 100_000), Some("It broke: badly"))], "{header}");
    }
}

#[test]
fn a_pattern_reaches_into_its_own_stack_trace_and_no_further() {
    let text = line(1, "WARN", "Lookup of staff failed\njava.io.IOException\n\tat Ldap.search(Ldap.java:1)")
        + &line(2, "WARN", "Lookup of guests failed")
        + &info(3, "Ldap.search is back");
    assert_eq!(hits(&log(text), &format!(r"{LOOKUP}(?s:.*)Ldap\.search"), &[]), ["staff: 1, peak 1"]);
}

#[test]
fn patterns_with_short_literals_any_case_or_no_literal_find_the_same() {
    let logs = log(lookups([0, 10, 59, 200]) + &info(201, "all is well"));
    for pattern in [LOOKUP, r"(?i)LOOKUP OF (?<group>\w+)", r" of (?<group>\w+)", r"(?<group>[s-t]{2}[a-f]{3})"] {
        assert_eq!(hits(&logs, pattern, &[]), ["staff: 4, peak 3"], "{pattern}");
    }
}

#[test]
fn overlapping_rotations_count_once_and_a_peak_may_straddle_them() {
    let logs = log(lookups(20..50)).file("rm.log.1", lookups(0..30)).file("slice.txt", lookups(25..28));
    assert_eq!(hits(&logs, LOOKUP, &[]), ["staff: 50, peak 50"]);
}

#[test]
fn the_focus_is_in_utc_whatever_the_zone_of_the_log() {
    let logs = log(dated(7200, 7200) + &lookups([7260, 7320, 7380, 7440, 9000]));
    let focus = ["--since", "2026-03-01T00:01:30Z", "--until", "2026-03-01T00:03:00Z"];
    assert_eq!(hits(&logs, LOOKUP, &focus), ["staff: 2, peak 1"]);
}

#[test]
fn errors_that_no_rule_knows_are_grouped_by_shape() {
    let text: String = (0..3).map(|n| line(n, "ERROR", &format!("No route to host-{n}:8041 for job_{n}"))).collect();
    let report = log(text + &line(9, "ERROR", "Disk gone") + &line(9, "WARN", "Only a warning")).analyze();
    let mut found = messages(&report, "unknown-error");
    found.sort_unstable();
    assert_eq!(found.len(), 2);
    assert!(found[1].contains("3 times, from 2026-03-01 00:00:00 UTC to 2026-03-01 00:00:02 UTC"), "{found:?}");
    assert_eq!(report.verdict(), "unknown");
}

#[test]
fn text_that_holds_nothing_known_is_ignored() {
    let report = log(info(0, "fine")).file("notes.txt", "Call the customer back.\n").analyze();
    let artifacts = report.0["artifacts"].as_array().unwrap();
    let fates: Vec<_> = artifacts.iter().map(|it| it["status"].as_str().unwrap()).collect();
    assert_eq!(fates, ["ignored", "read"]);
}

/// Blank lines at the start move every block boundary, and nothing else but the line numbers.
#[test]
fn neither_block_boundaries_nor_threads_change_the_result() {
    let mut random = fastrand::Rng::with_seed(11);
    let record = |secs: i64| match random.u8(..5) {
        0 => line(
            secs,
            "ERROR",
            &format!("Broke\njava.io.IOException{}", "\n\tat A.b(A.java:1)".repeat(random.usize(..60))),
        ),
        1 => state(secs, &format!("application_1772323200000_{:04}", random.u8(..30)), "RUNNING"),
        2 => info(secs, &format!("Size of event-queue is {}000", random.u8(1..9))),
        _ => info(secs, &"x".repeat(random.usize(..600))),
    };
    let text: String = (0..3000).map(record).collect();
    let run = |padding: usize, threads: &str| {
        let logs = log(info(0, &"y".repeat(padding)) + &text);
        let mut command = whystuck();
        command.current_dir(logs.path()).env("RAYON_NUM_THREADS", threads);
        stdout(command.args(["show", "timeline", "--format", "json", "rm.log"]))
    };
    let expected = run(0, "1");
    assert!(expected.contains("Broke"));
    for padding in [1, 7_919, 30_011] {
        assert_eq!(run(padding, "4"), expected);
    }
}

#[test]
fn no_damage_to_a_log_makes_it_panic() {
    let whole = [
        state(1, APPLICATION, "ACCEPTED"),
        dated(2, 0),
        info(3, "Size of event-queue is 9000"),
        info(4, "Detected pause in JVM or host machine (eg GC): pause of approximately 99999ms"),
        info(
            5,
            "Application application_1_0001 unreserved  on node host: é:1 #c, currently has 0; currentReservation <>",
        ),
        info(6, "Non-AM container preempted, containerId=container_e1_1_0001_01_000002, resource=<memory:1, vCores:1>"),
        line(7, "ERROR", "Ünknown – 错误\nCaused by: x.YException: é"),
    ]
    .concat();
    let mut random = fastrand::Rng::with_seed(5);
    let mut logs = bundle();
    for copy in 0..150 {
        let mut bytes = whole.clone().into_bytes();
        for _ in 0..random.usize(1..12) {
            let at = random.usize(..bytes.len() - 9);
            let junk: &[&[u8]] = &[b"", b"\n", b"\xff", "é".as_bytes(), b"99999999999999999999", b"-", b" "];
            bytes.splice(at..at + random.usize(..9), junk[random.usize(..junk.len())].iter().copied());
        }
        logs = logs.file(&format!("rm.log.{copy}"), bytes);
    }
    assert_eq!(logs.analyze().0["artifacts"].as_array().unwrap().len(), 150);
    assert!(!account(&logs, &[]).is_empty());
}
