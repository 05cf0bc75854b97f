//! The rule engine and its commands.

mod causes;
mod commands;
mod expressions;
mod manual;
mod mistakes;

use std::process::Command;

use crate::support::{Bundle, Report, bundle, in_project, stdout, whystuck};

/// A bundle with queues, applications, settings, a log and thread dumps.
const SAMPLE: &str = "sample-bundles/am-limit";

/// A folder with one rule file for each id. Each gets a title and a message.
fn rules(bodies: &[(&str, &str)]) -> Bundle {
    bodies.iter().fold(bundle(), |folder, (id, body)| {
        folder.file(&format!("{id}.toml"), format!("id = '{id}'\ntitle = 'Title'\nmessage = 'Found {id}.'\n{body}\n"))
    })
}

/// An analysis of the sample's queues and applications with these rules alone.
fn analysis(folder: &Bundle) -> Command {
    let mut command = whystuck();
    command.args(["analyze", "--format", "json", "--no-built-in", "--rules"]).arg(folder.path());
    command.args(["scheduler.json", "apps.json", "nodes.json"].map(|file| in_project(SAMPLE).join(file)));
    command
}

fn report(command: &mut Command) -> Report {
    Report(serde_json::from_str(&stdout(command)).unwrap())
}

/// What a command says as it fails with exit code 2.
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{command:?}: {said}");
    said
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

#[test]
fn every_built_in_rule_loads_and_passes_its_examples() {
    assert_says(&stdout(whystuck().args(["rules", "test"])), "ok: ");
}
