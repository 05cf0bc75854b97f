//! Values that a rule file states: literals, thresholds and the facts of examples.

use std::fmt;
use std::sync::Arc;

use super::show;
use crate::facts::schema::{Fact, Value};

/// The owner of what a [`Value`] borrows.
#[derive(Clone)]
pub enum Constant {
    Absent,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Constant>),
    Map(Vec<(String, Constant)>),
    Fact(Arc<dyn Fact>),
}

impl Constant {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Absent => Value::Absent,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Int(number) => Value::Int(*number),
            Self::Float(number) => Value::Float(*number),
            Self::Text(text) => Value::Text(text.into()),
            Self::List(items) => Value::List(items.iter().map(Self::value).collect()),
            Self::Map(entries) => Value::Map(entries.iter().map(|(key, item)| (key.as_str(), item.value())).collect()),
            Self::Fact(fact) => Value::Fact(fact.as_ref()),
        }
    }
}

/// As it is written in a rule file.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List(items) => write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            _ => f.write_str(&show(&self.value()).unwrap_or_default()),
        }
    }
}
