//! `whystuck rules`, and the options that choose the rules of an analysis.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::output;
use crate::facts::Facts;
use crate::facts::config::Settings;
use crate::{Analyzer, Rules, Tuning, engine, phrase};

/// Which rules to run.
#[derive(Args)]
pub struct RuleArgs {
    /// Add the rules in this folder or file; one with a built-in rule's id replaces it
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    rules: Vec<PathBuf>,
    /// Read rule folders, switches and thresholds from a shared whystuck.toml
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    config: Option<PathBuf>,
    /// Switch off rules, by id or by group
    #[arg(long, value_name = "ID", value_delimiter = ',', help_heading = HEADING)]
    disable: Vec<String>,
    /// Change a rule's threshold; `whystuck rules list` names them
    #[arg(long, value_name = "ID.NAME=VALUE", value_parser = assignment, help_heading = HEADING)]
    threshold: Vec<[String; 3]>,
}

const HEADING: &str = "Rules";

impl RuleArgs {
    pub fn load(&self) -> Result<Rules> {
        let mut tuning = Tuning::default();
        if let Some(path) = &self.config {
            tuning.read(path)?;
        }
        self.rules.iter().for_each(|folder| tuning.add(folder));
        self.disable.iter().for_each(|name| tuning.disable(name));
        self.threshold.iter().for_each(|[rule, name, value]| tuning.set_threshold(rule, name, value));
        Ok(tuning.load()?)
    }
}

fn assignment(text: &str) -> Result<[String; 3], &'static str> {
    let parts =
        text.split_once('=').and_then(|(key, value)| key.split_once('.').map(|(rule, name)| [rule, name, value]));
    Ok(parts.ok_or("write it as queue-am-limit.min_wait_secs=60")?.map(|part| part.trim().into()))
}

/// Read, write and test rules
#[derive(Args)]
#[command(after_help = "Example:\n  whystuck rules new slow-renewer\n  whystuck rules test slow-renewer.toml\n  \
    whystuck analyze case.zip --rules slow-renewer.toml")]
pub struct RulesArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check rule files and run their examples
    Test {
        /// Folders or files of rules; without any, the built-in rules
        #[arg(value_name = "DIR")]
        paths: Vec<PathBuf>,
    },
}

impl RulesArgs {
    pub fn run(self) -> Result<ExitCode> {
        let text = match self.command {
            Command::Test { paths } => test(&paths)?,
        };
        output::print(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn test(paths: &[PathBuf]) -> Result<String> {
    let engine::Trial { rules, examples } = engine::test(paths, &read_example)?;
    Ok(format!("ok: {}, {}\n", phrase::count(rules as i64, "rule"), phrase::count(examples as i64, "example")))
}

/// A near miss that is quiet only because nothing could read it would prove nothing.
fn read_example(rules: &Rules, files: &[(&str, &str)]) -> Result<(Facts, Settings), String> {
    let analysis = Analyzer::new(rules).analyze_texts(files);
    match analysis.artifacts.iter().find(|artifact| artifact.status == crate::model::Status::Ignored) {
        Some(ignored) => Err(ignored.problem.clone().unwrap_or_default()),
        None => Ok((analysis.facts, analysis.settings)),
    }
}
