//! Rows and columns, with a text for people and a value for programs in each cell.

use serde_json::Value;

use crate::model::Resources;

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: String,
    /// In lower case; with underscores for spaces they are the keys in JSON.
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
    /// Sentences that go below the table.
    pub notes: Vec<String>,
}

impl Table {
    pub fn new(title: impl Into<String>, columns: &[&'static str]) -> Self {
        Self { title: title.into(), columns: columns.to_vec(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// Raw text from the bundle may be in it: the formats escape and mask it.
    pub text: String,
    /// What JSON gives in place of the text.
    pub value: Option<Value>,
    /// Its depth in a tree.
    pub indent: usize,
}

impl Cell {
    pub fn new(text: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { text: text.into(), value: Some(value.into()), indent: 0 }
    }

    pub fn indented(self, indent: usize) -> Self {
        Self { indent, ..self }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::new(number.to_string(), number)
    }
}

impl From<&Resources> for Cell {
    fn from(resources: &Resources) -> Self {
        let amounts = resources.iter().map(|(kind, amount)| (kind.name().to_owned(), amount.into()));
        Self::new(resources.to_string(), Value::Object(amounts.collect()))
    }
}

/// A value that the bundle lacks is a dash, and `null` in JSON.
impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Self::new("-", Value::Null), Into::into)
    }
}
