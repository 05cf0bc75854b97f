use super::{STARTED_MS, apps, count, fate, nodes};
use crate::support::bundle;

const HEADERS: &str =
    "HTTP/1.1 200 OK\r\nDate: Mon, 21 Sep 2026 14:20:00 GMT\r\nContent-Type: application/json\r\n\r\n";
const PROMPT: &str = "[yarn@master ~]$ curl -s http://rm:8088/ws/v1/cluster/nodes\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// One reply, as it reaches a ticket.
pub fn savings(reply: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = reply.replace('\n', "\r\n");
    let meter = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n   \
        Dload  Upload   Total   Spent    Left  Speed\n\r100  7k  100  7k    0     0   9k      0 --:--:-- --:--:-- --:--:--  9k\n";
    let texts = [
        ("mark", format!("\u{feff}{reply}")),
        ("blank lines", format!("\n \r\n{reply}\n\n")),
        ("headers", format!("{HEADERS}{reply}")),
        ("redirect", format!("HTTP/1.1 307 Temporary Redirect\r\nLocation: http://rm2\r\n\r\n{HEADERS}{reply}")),
        ("prompts", format!("{PROMPT}{reply}[yarn@master ~]$ ")),
        ("PowerShell", format!("PS C:\\Users\\ann> curl.exe http://rm:8088\r\n{crlf}")),
        ("title", format!("Mon Sep 21 14:20:00 UTC 2026\n=== nodes ===\n{reply}")),
        ("meter", format!("{meter}{reply}")),
    ];
    let encoded = [
        ("UTF-16LE", utf16(&crlf, u16::to_le_bytes)),
        ("UTF-16BE", utf16(reply, u16::to_be_bytes)),
        ("stray byte", [b"$ curl caf\xe9\n", reply.as_bytes()].concat()),
    ];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(encoded).collect()
}

#[test]
fn a_reply_is_read_however_it_was_saved() {
    for (saving, content) in savings(&nodes("w", 3)) {
        let report = bundle().file("saved", content).analyze();
        assert_eq!((count(&report, "nodes"), fate(&report, "saved")), (Some(3), ("read", "")), "{saving}");
    }
}

#[test]
fn replies_that_were_appended_to_one_file_are_all_read() {
    let replies = [nodes("w", 2), "{\"unknown\":1}".into(), apps(STARTED_MS, 4, 60), nodes("w", 3)];
    for between in ["", "\n", PROMPT, HEADERS] {
        let report = bundle().file("all", replies.join(between)).analyze();
        assert_eq!((count(&report, "nodes"), count(&report, "applications")), (Some(3), Some(4)), "{between}");
    }
}

#[test]
fn a_thread_dump_below_a_reply_keeps_its_place() {
    let report = bundle().file("all", nodes("w", 2) + "\n$ jstack 42\n" + &super::jstack(&["main"])).analyze();
    assert_eq!((count(&report, "nodes"), count(&report, "threads")), (Some(2), Some(1)));
}

#[test]
fn text_that_was_quoted_in_a_mail_is_not_taken_for_curls_output() {
    let quoted: String = super::jstack(&["main"]).lines().map(|line| format!("> {line}\n")).collect();
    assert_eq!(count(&bundle().file("mail", quoted).analyze(), "threads"), Some(1));
}

#[test]
fn a_file_that_begins_with_a_hole_is_text() {
    let report = bundle().file("out", "\0".repeat(100_000) + &super::jstack(&["main"])).analyze();
    assert_eq!(count(&report, "threads"), Some(1));
}

#[test]
fn an_error_in_place_of_data_is_a_failed_collection() {
    let errors = [
        (
            r#"{"RemoteException":{"exception":"WebApplicationException","message":"boom"}}"#,
            "WebApplicationException: boom",
        ),
        (
            "<?xml version=\"1.0\"?><RemoteException><exception>X</exception><message>boom</message></RemoteException>",
            "X: boom",
        ),
        ("<html>\n<head><title>Error 401 Authentication required</title></head></html>", "Error 401"),
        (r#"{"status_code":500,"message":"boom","description":"boom"}"#, "HTTP 500: boom"),
        ("<a href=\"/debug/fullstatedump\">Moved Permanently</a>.\n\n", "redirected to /debug/fullstatedump"),
        ("HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n", "HTTP 503"),
        ("$ curl http://rm:8088\ncurl: (28) Operation timed out after 30001 milliseconds\n", "timed out"),
        ("Unexpected error: timed out", "timed out"),
    ];
    for (body, said) in errors {
        let report = bundle().file("scheduler", body).analyze();
        let (status, problem) = fate(&report, "scheduler");
        assert!(status == "failed" && problem.contains(said), "{body}: {status} {problem}");
        assert_eq!((report.verdict(), report.cause().unwrap().0), ("unknown", "failed-collection"));
        assert_eq!(count(&report, "queues"), None);
    }
}

#[test]
fn an_error_among_appended_replies_costs_only_itself() {
    let report = bundle().file("all", format!("curl: (7) Failed to connect\n{}", nodes("w", 3))).analyze();
    assert_eq!((count(&report, "nodes"), fate(&report, "all").0), (Some(3), "partial"));
}
