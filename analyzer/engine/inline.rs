//! The facts that an example states in TOML, checked against the schema that real facts have.

use std::borrow::Cow;
use std::sync::Arc;

use toml::de::DeTable;

use super::expr::Constant;
use super::mistake::Complaint;
use super::reader::{Item, Reader, each};
use crate::facts::Facts;
use crate::facts::schema::{Fact, Schema, Type, Value};
use crate::model::{ResourceType, Resources};

pub struct InlineFact {
    schema: &'static Schema,
    fields: Vec<Constant>,
}

impl InlineFact {
    /// A fact that states nothing. What a bundle may lack is absent, and the rest is empty, zero or false.
    pub fn blank(schema: &'static Schema) -> Self {
        let blank = |ty| match ty {
            Type::Bool => Constant::Bool(false),
            Type::Int => Constant::Int(0),
            Type::Float => Constant::Float(0.0),
            Type::Text => Constant::Text(String::new()),
            Type::Word(words) => Constant::Text(words[0].into()),
            Type::List(_) => Constant::List(Vec::new()),
            Type::Map(_) => Constant::Map(Vec::new()),
            Type::Fact(_) => Constant::Absent,
        };
        let fields =
            schema.fields.iter().map(|field| if field.optional { Constant::Absent } else { blank((field.ty)()) });
        Self { schema, fields: fields.collect() }
    }

    /// A table of fields, or just a name.
    pub fn read(reader: &mut Reader, item: &Item, schema: &'static Schema) -> Option<Self> {
        let mut fact = Self::blank(schema);
        if let Some((name, (index, _))) = item.get_ref().as_str().zip(schema.field("name")) {
            fact.fields[index] = Constant::Text(name.into());
            return Some(fact);
        }
        for (key, item) in reader.table(item)? {
            match schema.field(key.get_ref()) {
                Some((index, field)) => {
                    fact.fields[index] = value(reader, item, &(field.ty)()).unwrap_or(Constant::Absent)
                }
                None => reader.complain(key.span(), Complaint::no_field(schema, key.get_ref())),
            }
        }
        Some(fact)
    }

    /// The real amounts that a stated `resources` stands for, so that it prints and compares as they do.
    fn resources(&self) -> Resources {
        let mut resources = Resources::default();
        for field in &self.fields {
            match field {
                Constant::Int(mb) => resources.set(ResourceType::Memory, *mb),
                Constant::Float(cores) => resources.set(ResourceType::Vcores, cores.ceil() as i64),
                Constant::Map(amounts) => {
                    for (name, amount) in amounts {
                        let Constant::Int(amount) = amount else { continue };
                        resources.set(ResourceType::named(name), *amount);
                    }
                }
                _ => {}
            }
        }
        resources
    }
}

impl Fact for InlineFact {
    fn schema(&self) -> &'static Schema {
        self.schema
    }

    fn field<'a>(&'a self, index: usize, _: &'a Facts) -> Value<'a> {
        self.fields[index].value()
    }

    fn label(&self) -> Option<Cow<'_, str>> {
        if let Constant::Text(name) = &self.fields[self.schema.field("name")?.0] { Some(name.into()) } else { None }
    }
}

fn value(reader: &mut Reader, item: &Item, ty: &Type) -> Option<Constant> {
    match ty {
        Type::Fact(schema) => {
            let fact = InlineFact::read(reader, item, schema)?;
            Some(Constant::Fact(if ty.is_fact::<Resources>() { Arc::new(fact.resources()) } else { Arc::new(fact) }))
        }
        Type::List(ty) => {
            Some(Constant::List(each(Some(item)).iter().filter_map(|item| value(reader, item, ty)).collect()))
        }
        Type::Map(ty) => reader.table(item).map(|table| entries(reader, table, ty)),
        _ => match (reader.constant(item)?, ty) {
            ((Constant::Int(number), _), Type::Float) => Some(Constant::Float(number as f64)),
            ((Constant::Text(word), _), Type::Word(words)) if !words.contains(&word.as_str()) => {
                reader.fail(item.span(), Complaint::no_word(&word, words))
            }
            ((constant, given), _) if given.to_string() == ty.to_string() => Some(constant),
            ((_, given), _) => {
                let help =
                    if ty.is_text() { "put it in quotes".into() } else { format!("write it as {ty}, without quotes") };
                reader.fail(item.span(), Complaint::new(format!("this field is {ty}, not {given}"), help))
            }
        },
    }
}

fn entries(reader: &mut Reader, table: &DeTable, ty: &Type) -> Constant {
    let entries = table.iter().filter_map(|(key, item)| Some((key.get_ref().to_string(), value(reader, item, ty)?)));
    Constant::Map(entries.collect())
}
