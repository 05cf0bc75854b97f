//! Names and secrets from a bundle, in every command and format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::cluster::{Cluster, deadlock};
use super::{assert_has, printed};
use crate::support::{bundle, whystuck};

/// Markup, Markdown, shell, a terminal's colour and title sequences, and a change of direction.
const NAME: &str = "<script>x</script>[a](b)**c**|`d`$(e);'f'\u{1b}[31m\u{1b}]0;g\u{7}\u{9b}\u{202e}h";
const RAW: [char; 4] = ['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}'];

const SECRET: &str = "password=hunter2secret";
const SITE: &str = "<configuration>\n<property>\n<name>ssl.server.keystore.password</name>\n\
    <value>hunter2secret</value>\n</property>\n</configuration>\n";

/// What each command prints in each of its formats, by its arguments.
static OUTPUTS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let name = format!("{NAME} {SECRET}");
    let bundle = Cluster { queue: NAME, user: &name, job: &name, ..Cluster::default() }.bundle();
    let bundle = bundle.file("jstack", deadlock(&name)).file("yarn-site.xml", SITE).file(SECRET, "?");
    let (queue, calm) = (format!("root.{NAME}"), Cluster { waiting: 0, ..Cluster::default() }.bundle());
    let calm = calm.file("yarn-site.xml", SITE.replace("secret", "other"));

    let commands = [&["analyze"][..], &["show", "locks"], &["triage"], &["diff", calm.path().to_str().unwrap()]];
    let runs = commands
        .iter()
        .flat_map(|start| ["table", "json", "markdown"].map(|format| [start, &["-f", format][..]].concat()));
    // The page has the tables of the other views.
    let runs =
        runs.chain([vec!["analyze", "-f", "html"], vec!["explain", &queue], vec!["show", "config", "-f", "json"]]);
    runs.map(|run| (run.join(" "), printed(&run, &bundle))).collect()
});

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
    let outputs = &*OUTPUTS;
    for (run, output) in outputs {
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
    for (run, output) in &*OUTPUTS {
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
