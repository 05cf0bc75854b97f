//! A small document as a tree with positions, so that configuration is flattened once for both YAML and JSON.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use crate::model::Source;
use crate::parse::document::Element;

/// A scalar or a record. A list is a repeated field.
#[derive(Default)]
pub struct Tree {
    pub text: Option<String>,
    pub fields: Vec<(String, Tree)>,
    pub source: Source,
}

impl Tree {
    pub fn of_json(element: Element) -> Self {
        let mut tree = Self { source: element.source(), ..Self::default() };
        if element.is_nested() {
            element.fields(|key, value| tree.fields.push((key.to_owned(), Self::of_json(value))));
        } else {
            tree.text = element.str().map(String::from);
        }
        tree
    }

    /// Every document of `text`, as the fields of one tree. `place` turns a line of `text` into a position.
    pub fn of_yaml(text: &str, place: &impl Fn(u64) -> Source) -> Result<Self, String> {
        let documents: Vec<Yaml> = serde_saphyr::from_multiple(text)
            .map_err(|error| format!("its YAML is malformed: {}", error.without_snippet()))?;
        let mut tree = Self { source: place(1), ..Self::default() };
        documents.into_iter().for_each(|document| tree.add("", document, 1, place));
        Ok(tree)
    }

    fn add(&mut self, key: &str, value: Yaml, line: u64, place: &impl Fn(u64) -> Source) {
        let mut field = Self { source: place(line), ..Self::default() };
        match value {
            Yaml::List(items) => return items.into_iter().for_each(|item| self.add(key, item, line, place)),
            Yaml::Scalar(text) => field.text = text,
            Yaml::Map(entries) => {
                entries.into_iter().for_each(|(key, value)| field.add(&key.value, value, key.defined.line(), place));
            }
        }
        self.fields.push((key.to_owned(), field));
    }

    /// The fields named `key`, in any letter case: YAML has `maxapplications` where JSON has `MaxApplications`.
    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Self> {
        self.fields.iter().filter(move |(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, field)| field)
    }

    pub fn name(&self) -> Option<&str> {
        self.all("name").next()?.text.as_deref()
    }

    /// The first record, at any depth, that has a field named `key`.
    pub fn record_with(&self, key: &str) -> Option<&Self> {
        if self.all(key).next().is_some() {
            return Some(self);
        }
        self.fields.iter().find_map(|(_, field)| field.record_with(key))
    }
}

enum Yaml {
    Scalar(Option<String>),
    List(Vec<Yaml>),
    Map(Vec<(Spanned<String>, Yaml)>),
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyYaml)
    }
}

struct AnyYaml;

macro_rules! scalars_as_text {
    ($($method:ident: $ty:ty),*) => {$(
        fn $method<E>(self, value: $ty) -> Result<Yaml, E> {
            Ok(Yaml::Scalar(Some(value.to_string())))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyYaml {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    scalars_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(None))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Yaml::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Yaml::Map)
    }
}
