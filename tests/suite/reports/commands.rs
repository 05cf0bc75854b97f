//! Exit codes, files, pipes and colour.

use std::fs;
use std::process::{Command, Stdio};

use super::cluster::Cluster;
use super::{assert_has, command, printed};
use crate::support::{bundle, stdout, whystuck};

/// What a command that must fail with 2 printed on standard error.
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{command:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_finding_fails_the_run_only_at_the_severity_asked_for() {
    let bundle = Cluster::default().bundle();
    let code = |arguments: &[&str]| command(arguments, &bundle).output().unwrap().status.code();
    assert_eq!(code(&["analyze"]), Some(0));
    assert_eq!(code(&["analyze", "--fail-on", "critical"]), Some(0));
    assert_eq!(code(&["analyze", "--fail-on", "warning"]), Some(1));
    assert_eq!(code(&["triage", "--fail-on", "info"]), Some(1));
}

#[test]
fn a_missing_or_unreadable_path_gets_one_line_that_says_what_is_accepted() {
    let bundle = bundle().file("notes.txt", "call the customer back");
    for path in [bundle.path().join("notes.txt"), bundle.path().join("absent")] {
        let message = refusal(whystuck().arg("analyze").arg(path));
        assert_eq!(message.lines().count(), 1, "{message}");
        assert_has(&message, &["error: ", "thread dumps"]);
    }
}

#[test]
fn bad_usage_says_how_to_write_it() {
    let bundle = Cluster::default().bundle();
    assert_has(&refusal(&mut command(&["explain", "root.etl", "--set", "0.3"], &bundle)), &["KEY=VALUE"]);
    assert_has(&refusal(&mut command(&["analyze", "--since", "noon"], &bundle)), &["2026-09-29 13:50:49"]);
    let backwards = ["analyze", "--since", "2026-09-29 13:50 UTC", "--until", "2026-09-29T15:49+02:00"];
    assert_has(&refusal(&mut command(&backwards, &bundle)), &["--since is later"]);
}

#[test]
fn output_replaces_a_file_whole_and_leaves_nothing_beside_it() {
    let (cluster, folder) = (Cluster::default().bundle(), bundle().file("report.txt", "old"));
    let path = folder.path().join("report.txt");
    let arguments = ["analyze", "--output", path.to_str().unwrap()];

    refusal(&mut command(&arguments, &bundle()));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");

    assert_eq!(stdout(command(&arguments, &cluster).env("CLICOLOR_FORCE", "1")), "");
    assert_eq!(fs::read_to_string(&path).unwrap(), printed(&["analyze"], &cluster));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn output_never_overwrites_an_input() {
    let bundle = Cluster::default().bundle();
    let path = bundle.path().join(".").join("nodes.json");
    let (path, before) = (path.to_str().unwrap(), fs::read(&path).unwrap());
    for start in [&["analyze"][..], &["show", "nodes"], &["explain", "root.etl"], &["triage"], &["diff", path]] {
        let message = refusal(&mut command(&[start, &["--output", path]].concat(), &bundle));
        assert_has(&message, &["is part of the input"]);
    }
    assert_eq!(fs::read(path).unwrap(), before);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let bundle = Cluster::default().bundle();
    for arguments in [&["analyze"][..], &["show", "apps"], &["triage", "--format", "json"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(arguments, &bundle).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_no_color_outranks_a_request_for_it() {
    let bundle = Cluster::default().bundle();
    let is_coloured = |variables: &[&str]| {
        stdout(command(&["analyze"], &bundle).envs(variables.iter().map(|name| (name, "1")))).contains('\u{1b}')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_view_of_what_the_bundle_lacks_says_so() {
    assert_has(&printed(&["show", "locks"], &Cluster::default().bundle()), &["The bundle "]);
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    for name in ["analyze", "explain", "show", "diff", "triage"] {
        assert_has(&stdout(whystuck().args([name, "--help"])), &[&format!("Examples:\n  whystuck {name} ")]);
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&stdout(whystuck().args(["completions", shell])), &["triage", "fail-on"]);
    }
}
