//! Names and secrets from a bundle, in every command and format.

use std::collections::BTreeMap;

use super::cluster::{Cluster, deadlock};
use super::{assert_has, printed};
use crate::support::{Bundle, bundle, whystuck};

/// Markup, Markdown, shell, a terminal's colour and title sequences, and a change of direction.
const NAME: &str = "<script>x</script>[a](b)**c**|`d`$(e);'f'\u{1b}[31m\u{1b}]0;g\u{7}\u{9b}\u{202e}h";
const RAW: [char; 4] = ['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}'];

/// What each command prints in each of its formats, by its arguments.
fn outputs(bundle: &Bundle, queue: &str) -> BTreeMap<String, String> {
    let (queue, empty) = (format!("root.{queue}"), Cluster { waiting: 0, ..Cluster::default() }.bundle());
    let views = ["queues", "nodes", "apps", "config", "threads", "locks", "timeline", "files"];
    let others =
        [vec!["analyze"], vec!["triage"], vec!["explain", &queue], vec!["diff", empty.path().to_str().unwrap()]];
    let commands = views.map(|view| vec!["show", view]).into_iter().chain(others);
    let runs =
        commands.flat_map(|start| ["table", "json", "markdown"].map(|format| [&start[..], &["-f", format]].concat()));
    runs.chain([vec!["analyze", "-f", "html"]]).map(|run| (run.join(" "), printed(&run, bundle))).collect()
}

/// Markdown without its fenced blocks and code spans, inside which nothing has a meaning.
fn prose(markdown: &str) -> String {
    let mut rest = markdown;
    let mut prose = String::new();
    while let Some(character) = rest.chars().next() {
        let ticks = &rest[..rest.len() - rest.trim_start_matches('`').len()];
        rest = match character {
            '\\' => &rest[2..],
            '`' => rest[ticks.len()..].split_once(ticks).expect("an open code span").1,
            _ => {
                prose.push(character);
                &rest[character.len_utf8()..]
            }
        };
    }
    prose
}

#[test]
fn names_stay_text() {
    let bundle = Cluster { queue: NAME, user: NAME, job: NAME, ..Cluster::default() }.bundle();
    let outputs = outputs(&bundle.file("jstack", deadlock(NAME)), NAME);
    for (run, output) in &outputs {
        assert!(!output.contains(RAW), "{run}:\n{output}");
        if run.ends_with("markdown") {
            let prose = prose(output);
            assert!(["<script", "[a]", "**c", "$("].iter().all(|live| !prose.contains(live)), "{run}:\n{output}");
        }
    }
    assert_has(&outputs["analyze -f table"], &["<script>x</script>", r"\u{1b}[31m", r"\u{202e}h"]);
    assert_has(&outputs["analyze -f html"], &["&#60;script&#62;x", r"\u{202e}h"]);
    assert_eq!(outputs["analyze -f html"].matches("<script").count(), 1);
    let report: serde_json::Value = serde_json::from_str(&outputs["analyze -f json"]).unwrap();
    assert!(
        report["findings"].as_array().unwrap().iter().any(|found| found["subject"]["name"] == format!("root.{NAME}"))
    );
}

#[test]
fn secrets_are_masked() {
    let secret = "password=hunter2secret";
    let site = "<configuration>\n<property>\n<name>ssl.server.keystore.password</name>\n<value>hunter2secret</value>\n\
        </property>\n</configuration>\n";
    let bundle = Cluster { job: secret, user: secret, ..Cluster::default() }.bundle();
    let bundle = bundle.file("jstack", deadlock(secret)).file("yarn-site.xml", site).file(secret, "?");
    for (run, output) in outputs(&bundle, "etl") {
        assert!(!output.contains("hunter2"), "{run}:\n{output}");
    }
}

#[test]
fn errors_are_masked_and_escaped_too() {
    let absent = bundle().path().join("\u{1b}[2J\u{202e} password=hunter2secret");
    let message = String::from_utf8(whystuck().arg("analyze").arg(absent).output().unwrap().stderr).unwrap();
    assert_has(&message, &[r"\u{1b}[2J\u{202e}"]);
    assert!(!message.contains("hunter2"), "{message}");
}
