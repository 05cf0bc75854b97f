//! Reads typed values out of a TOML file. Unlike a derived deserializer it goes on after a mistake, so that an
//! author sees them all at once, and it can point into the middle of a string.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::expr::{Constant, Faults};
use super::file::File;
use super::mistake::{Complaint, Mistake, Place, suggest};
use crate::facts::schema::{Type, Words};

pub type Item<'t> = Spanned<DeValue<'t>>;

/// A method that returns `None` has recorded why.
pub struct Reader<'f> {
    pub file: &'f Arc<File>,
    pub mistakes: Vec<Mistake>,
}

impl<'f> Reader<'f> {
    pub fn new(file: &'f Arc<File>) -> Self {
        Self { file, mistakes: Vec::new() }
    }

    pub fn parse(&mut self) -> Option<DeTable<'f>> {
        let text = &self.file.text[..self.file.trusted_length.unwrap_or(self.file.text.len())];
        let error = match DeTable::parse(text) {
            Ok(table) => return Some(table.into_inner()),
            Err(error) => error,
        };
        let help = match error.message() {
            message if message.contains("escape") => "a text in single quotes keeps its backslashes as they are",
            message if message.contains("duplicate") => "keep one of the two",
            _ => "write `key = \"text\"`; a text with quotes or line breaks in it goes between ''' and '''",
        };
        self.fail(
            error.span().unwrap_or_default(),
            Complaint::new(format!("not valid TOML: {}", error.message()), help),
        )
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        Place { file: self.file.clone(), span }
    }

    pub fn fail<T>(&mut self, span: Range<usize>, complaint: Complaint) -> Option<T> {
        self.mistakes.push(self.place(span).has(complaint));
        None
    }

    pub fn complain(&mut self, span: Range<usize>, complaint: Complaint) {
        self.fail::<()>(span, complaint);
    }

    fn expect<T>(&mut self, item: &Item, wanted: &str, example: &str, value: Option<T>) -> Option<T> {
        value.or_else(|| {
            let message = format!("expected {wanted}, found {}", item.get_ref().type_str());
            self.fail(item.span(), Complaint::new(message, format!("write it like this: {example}")))
        })
    }

    pub fn text<'i>(&mut self, item: &'i Item) -> Option<&'i str> {
        self.expect(item, "a text", "\"text\"", item.get_ref().as_str())
    }

    pub fn integer(&mut self, item: &Item) -> Option<i64> {
        let number = item.get_ref().as_integer().and_then(|n| i64::from_str_radix(n.as_str(), n.radix()).ok());
        self.expect(item, "a whole number", "60", number)
    }

    pub fn flag(&mut self, item: &Item) -> Option<bool> {
        self.expect(item, "true or false", "true", item.get_ref().as_bool())
    }

    pub fn table<'i, 't>(&mut self, item: &'i Item<'t>) -> Option<&'i DeTable<'t>> {
        self.expect(item, "a table", "{ key = \"value\" }", item.get_ref().as_table())
    }

    pub fn word<T: Words>(&mut self, item: &Item) -> Option<T> {
        let written = self.text(item)?;
        T::ALL.iter().find(|(word, _)| *word == written).map(|(_, value)| *value).or_else(|| {
            let words: Vec<_> = T::ALL.iter().map(|(word, _)| *word).collect();
            self.fail(item.span(), Complaint::no_word(written, &words))
        })
    }

    /// A number, a text, true or false, or a list of one of these.
    pub fn constant(&mut self, item: &Item) -> Option<(Constant, Type)> {
        let constant = match item.get_ref() {
            DeValue::Integer(_) => Some((Constant::Int(self.integer(item)?), Type::Int)),
            DeValue::Float(number) => {
                let number = number.as_str().parse().ok().filter(|number: &f64| number.is_finite());
                number.map(|number| (Constant::Float(number), Type::Float))
            }
            DeValue::Boolean(flag) => Some((Constant::Bool(*flag), Type::Bool)),
            DeValue::String(text) => Some((Constant::Text(text.to_string()), Type::Text)),
            DeValue::Array(items) => {
                let (items, types): (_, Vec<_>) =
                    items.iter().map(|item| self.constant(item)).collect::<Option<_>>()?;
                let first = types.first().cloned().unwrap_or(Type::Text);
                let shared = types.iter().try_fold(first, |shared, ty| shared.shared_with(ty));
                shared.map(|shared| (Constant::List(items), Type::List(Box::new(shared))))
            }
            DeValue::Datetime(_) | DeValue::Table(_) => None,
        };
        self.expect(item, "a number, a text, a bool or a list of one of these", "300", constant)
    }

    /// Complains of each key that is not among `known`.
    pub fn only_keys(&mut self, table: &DeTable, known: &[&[&str]]) {
        let known = || known.iter().copied().flatten().copied();
        for key in table.keys().filter(|key| !known().any(|known| known == key.get_ref())) {
            let name = key.get_ref();
            self.complain(key.span(), Complaint::new(format!("unknown key `{name}`"), suggest(name, known())));
        }
    }

    pub fn missing<T>(&mut self, span: Range<usize>, key: &str, example: &str) -> Option<T> {
        let help = format!("add `{key} = {example}`; a rule's own keys go above its first [table]");
        self.fail(span, Complaint::new(format!("the key `{key}` is missing"), help))
    }

    /// Compiles a string, and places each fault within it.
    pub fn compile<T>(&mut self, item: &Item, compile: impl FnOnce(&str) -> Result<T, Faults>) -> Option<T> {
        let source = self.text(item)?;
        let faults = match compile(source) {
            Ok(compiled) => return Some(compiled),
            Err(faults) => faults,
        };
        let written = &self.file.text[item.span()];
        for (span, complaint) in faults {
            // Escapes make a string differ from what is written, and then only the faulty part can be looked for.
            let faulty = source.get(span.clone()).filter(|part| !part.is_empty());
            let start = written.find(source).map(|start| start + span.start).or_else(|| written.find(faulty?));
            let start = start.map(|start| item.span().start + start);
            self.complain(start.map_or(item.span(), |start| start..start + span.len()), complaint);
        }
        None
    }
}

/// The items of a list; a lone value is a list of one, and a missing key a list of none.
pub fn each<'i, 't>(item: Option<&'i Item<'t>>) -> &'i [Item<'t>] {
    match item.map(|item| (item, item.get_ref())) {
        None => &[],
        Some((_, DeValue::Array(items))) => items,
        Some((item, _)) => std::slice::from_ref(item),
    }
}
