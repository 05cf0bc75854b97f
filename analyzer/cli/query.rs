//! `whystuck query`: the facts of a bundle that match an expression.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::input::ReadingArgs;
use super::output::{TableArgs, TableFormat};
use super::progress::Bar;
use super::rules::{emit_rows, to_json};
use crate::engine::{Answer, Query, field_named, show};
use crate::facts::Facts;
use crate::facts::schema::{Fact, Schema, Type, Value};
use crate::model::log::LogPattern;
use crate::phrase;
use crate::report::views::{Cell, Table};

/// How many columns a table is filled up to, after those that were asked for.
const COLUMNS: usize = 6;
const LOG: &str = "Log search";

/// Print the facts that match an expression, to try a rule's condition on a real bundle
#[derive(Args)]
#[command(after_help = "Examples:\n  whystuck query queue 'queue.name.startsWith(\"root.etl\")' case.zip\n  \
    whystuck query log 'log.count > 10' case.zip --pattern 'Connection refused'")]
pub struct QueryArgs {
    /// What to run over; `whystuck rules fields` lists the subjects
    subject: String,
    /// A condition, as in a rule's `when`; `true` matches everything
    #[arg(value_name = "EXPR")]
    expression: String,
    /// Files, folders and archives that together form one bundle; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show only these fields [default: some in a table, all in JSON]
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    fields: Vec<String>,
    #[command(flatten)]
    table: TableArgs,
    /// Search the logs for this regular expression, as a rule over `log` does
    #[arg(long, value_name = "REGEX", help_heading = LOG)]
    pattern: Option<String>,
    /// Count the hits apart for each value of these named captures
    #[arg(long, value_name = "CAPTURE", value_delimiter = ',', requires = "pattern", help_heading = LOG)]
    group_by: Vec<String>,
    /// The span in which the peak rate is counted
    #[arg(long, value_name = "SECS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..), help_heading = LOG)]
    window_secs: u32,
    #[command(flatten)]
    reading: ReadingArgs,
}

impl QueryArgs {
    pub fn run(self) -> Result<ExitCode> {
        let window_secs = Some(self.window_secs.into());
        let log = self.pattern.map(|regex| LogPattern { regex, group_by: self.group_by, window_secs });
        let query = Query::new(&self.subject, &self.expression, log)?;
        let chosen = self.fields.iter().map(|name| field_named(query.subject, name)).collect::<Result<Vec<_>, _>>()?;
        let mut rules = self.reading.rules()?;
        query.prepare(&mut rules);
        let analysis = {
            let bar = Bar::of_bytes();
            let analyzer =
                self.reading.analyzer(&rules).on_progress(|progress| bar.show(progress.done, progress.total));
            analyzer.analyze(&self.paths)?
        };
        let answer = query.run(&rules, &analysis.facts, &analysis.settings)?;

        let is_json = self.table.format == TableFormat::Json;
        let fields = columns(&query, chosen, is_json);
        let names: Vec<_> = fields.iter().map(|&index| query.subject.fields[index].name).collect();
        let mut table = Table::new("", &names);
        let row = |fact: &&dyn Fact| fields.iter().map(|&index| cell(*fact, index, &analysis.facts)).collect();
        table.rows = answer.matches.iter().map(row).collect();
        table.notes = notes(query.subject, &answer);
        emit_rows(table, &self.table, &self.paths)
    }
}

/// The name, and then the fields that were asked for. Failing that: those that the condition reads, and more.
fn columns(query: &Query, chosen: Vec<usize>, all: bool) -> Vec<usize> {
    let fields = query.subject.fields;
    let is_short = |&index: &usize| !matches!((fields[index].ty)(), Type::List(_) | Type::Map(_));
    let (wanted, least): (Vec<_>, _) = match (chosen.is_empty(), all) {
        (false, _) => (chosen, 0),
        (true, true) => ((0..fields.len()).collect(), 0),
        (true, false) => (query.fields().to_vec(), COLUMNS),
    };
    let mut columns = vec![0];
    let mut add = |index, most| columns.extend((!columns.contains(&index) && columns.len() < most).then_some(index));
    wanted.into_iter().for_each(|index| add(index, usize::MAX));
    (0..fields.len()).filter(is_short).for_each(|index| add(index, least));
    columns
}

fn cell(fact: &dyn Fact, index: usize, facts: &Facts) -> Cell {
    let value = fact.field(index, facts);
    let json = to_json(&value, facts);
    match (&value, show(&value)) {
        (Value::Absent, _) => Cell::new("-", json),
        (_, Some(text)) => Cell::new(text, json),
        (_, None) => Cell::new(json.to_string(), json),
    }
}

fn notes(subject: &Schema, answer: &Answer) -> Vec<String> {
    let Some(of) = answer.of else { return vec![format!("Not checked: this bundle cannot show `{}`.", subject.name)] };
    let unjudged = answer.unjudged.iter().map(|(facts, lack)| {
        format!(
            "Not checked: {}, for want of {lack}. `has(...)` asks whether a value is there.",
            phrase::count(*facts as i64, "fact")
        )
    });
    std::iter::once(format!("Matched {} of {of}.", answer.matches.len())).chain(unjudged).collect()
}
