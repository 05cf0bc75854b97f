//! Facts and rules as JSON.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value as Json, json};

use crate::cli::output::{TableArgs, TableFormat};
use crate::facts::Facts;
use crate::facts::schema::Value;
use crate::report::json::pretty;
use crate::report::text::visible;
use crate::report::views::Table;

/// Prints one table. As JSON it is a bare array with an object for each row, and its notes go to standard error.
pub fn emit_rows(table: Table, args: &TableArgs, inputs: &[PathBuf]) -> Result<ExitCode> {
    if args.format != TableFormat::Json {
        return args.emit(vec![table], inputs);
    }
    args.destination.check(inputs)?;
    let Table { columns, rows, notes, .. } = table.masked();
    let objects = rows.into_iter().map(|row| {
        let values = row.into_iter().map(|cell| cell.value.unwrap_or(Json::String(cell.text)));
        columns.iter().copied().zip(values).collect::<Json>()
    });
    args.destination.write(&pretty(&objects.collect::<Json>()))?;
    for note in notes {
        let _ = writeln!(std::io::stderr(), "{}", visible(&note));
    }
    Ok(ExitCode::SUCCESS)
}

/// A related subject is given by its name, since relations run in circles.
pub fn to_json(value: &Value, facts: &Facts) -> Json {
    match value {
        Value::Absent => Json::Null,
        Value::Bool(flag) => json!(flag),
        Value::Int(number) => json!(number),
        Value::Float(number) => json!(number),
        Value::Text(text) => json!(text),
        Value::List(items) => items.iter().map(|item| to_json(item, facts)).collect(),
        Value::Map(entries) => entries.iter().map(|(key, item)| (*key, to_json(item, facts))).collect(),
        Value::Fact(subject) if subject.basis().is_some() => json!(subject.label()),
        Value::Fact(record) => {
            let names = record.schema().field_names().enumerate();
            names.map(|(index, name)| (name, to_json(&record.field(index, facts), facts))).collect()
        }
    }
}
