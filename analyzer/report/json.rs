//! JSON for programs.

use std::fmt::Write;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::text::is_hidden;
use super::views::Table;

/// An indented document.
pub fn pretty(value: &impl Serialize) -> String {
    finish(serde_json::to_string_pretty(value))
}

/// A document on one line.
pub fn line(value: &impl Serialize) -> String {
    finish(serde_json::to_string(value))
}

/// JSON lets through some characters that steer a terminal. They can only stand in strings, so they can be escaped here.
fn finish(json: serde_json::Result<String>) -> String {
    let mut json = json.expect("reports hold only maps with text keys");
    let is_raw = |character: char| character != '\n' && is_hidden(character);
    if json.contains(is_raw) {
        json = json.chars().fold(String::new(), |mut escaped, character| {
            if is_raw(character) {
                let _ = write!(escaped, "\\u{:04x}", u32::from(character));
            } else {
                escaped.push(character);
            }
            escaped
        });
    }
    json + "\n"
}

/// Each table with its title, its notes, and an object for each row. The rows of a tree also have a `depth`.
pub fn tables(tables: Vec<Table>) -> String {
    pretty(&Map::from_iter([("tables".to_owned(), tables.into_iter().map(table).collect())]))
}

fn table(table: Table) -> Value {
    let keys: Vec<String> = table.columns.iter().map(|column| column.replace(' ', "_")).collect();
    let is_tree = table.rows.iter().flatten().any(|cell| cell.indent > 0);
    let rows = table.rows.into_iter().map(|row| {
        let depth = is_tree.then(|| ("depth".to_owned(), json!(row.iter().map(|cell| cell.indent).max())));
        let values = row.into_iter().map(|cell| cell.value.unwrap_or(Value::String(cell.text)));
        Value::Object(keys.iter().cloned().zip(values).chain(depth).collect())
    });
    let fields = [("title", Value::from(table.title)), ("rows", rows.collect()), ("notes", table.notes.into())];
    fields.into_iter().collect()
}
