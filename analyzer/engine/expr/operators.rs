//! The binary operators: which types they take, and what they give. Whole and fractional numbers mix freely.

use std::cmp::Ordering;

use crate::facts::schema::{Fact, Type, Value};
use crate::model::Resources;

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    pub fn written(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "==" => Self::Equal,
            "!=" => Self::NotEqual,
            "<" => Self::Less,
            "<=" => Self::AtMost,
            ">" => Self::Greater,
            ">=" => Self::AtLeast,
            "in" => Self::In,
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "%" => Self::Remainder,
            _ => return None,
        })
    }

    /// The type of the result, if the operator takes these operands.
    pub fn result(self, left: &Type, right: &Type) -> Option<Type> {
        let shared = match (self, right) {
            (Self::In, Type::List(item)) => left.shared_with(item),
            (Self::In, Type::Map(_)) => left.shared_with(&Type::Text),
            (Self::In, _) => None,
            _ => left.shared_with(right),
        }?;
        match self {
            Self::Equal | Self::NotEqual | Self::In => Some(Type::Bool),
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => {
                (shared.is_number() || shared.is_text()).then_some(Type::Bool)
            }
            Self::Add if matches!(shared, Type::Text | Type::List(_)) => Some(shared),
            _ => shared.is_number().then_some(shared),
        }
    }

    /// `None` for a division by zero or an overflow.
    pub fn apply<'a>(self, left: Value<'a>, right: Value<'a>) -> Option<Value<'a>> {
        let truth = match self {
            Self::Equal => equal(&left, &right),
            Self::NotEqual => !equal(&left, &right),
            Self::Less => order(&left, &right)?.is_lt(),
            Self::AtMost => order(&left, &right)?.is_le(),
            Self::Greater => order(&left, &right)?.is_gt(),
            Self::AtLeast => order(&left, &right)?.is_ge(),
            Self::In => match (&left, &right) {
                (_, Value::List(items)) => items.iter().any(|item| equal(&left, item)),
                (Value::Text(wanted), Value::Map(entries)) => entries.iter().any(|(key, _)| key == wanted),
                _ => return None,
            },
            _ => return self.calculate(left, right),
        };
        Some(Value::Bool(truth))
    }

    fn calculate<'a>(self, left: Value<'a>, right: Value<'a>) -> Option<Value<'a>> {
        match (left, right) {
            (Value::Text(left), Value::Text(right)) => Some(Value::Text(left + right)),
            (Value::List(left), Value::List(right)) => Some(Value::List([left, right].concat())),
            (Value::Int(left), Value::Int(right)) => Some(Value::Int(match self {
                Self::Add => left.checked_add(right)?,
                Self::Subtract => left.checked_sub(right)?,
                Self::Multiply => left.checked_mul(right)?,
                Self::Divide => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            })),
            (left, right) => {
                let (left, right) = (number(&left)?, number(&right)?);
                finite(match self {
                    Self::Add => left + right,
                    Self::Subtract => left - right,
                    Self::Multiply => left * right,
                    Self::Divide => left / right,
                    _ => left % right,
                })
            }
        }
    }
}

pub fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

pub fn finite<'a>(number: f64) -> Option<Value<'a>> {
    number.is_finite().then_some(Value::Float(number))
}

pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        _ => number(left)?.partial_cmp(&number(right)?),
    }
}

fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => left == right,
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Fact(left), Value::Fact(right)) => same_fact(*left, *right),
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| equal(left, right))
        }
        (Value::Map(left), Value::Map(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| a.0 == b.0 && equal(&a.1, &b.1))
        }
        _ => order(left, right) == Some(Ordering::Equal),
    }
}

fn same_fact(left: &dyn Fact, right: &dyn Fact) -> bool {
    if std::ptr::addr_eq(left, right) {
        return true;
    }
    match left.downcast::<Resources>() {
        Some(amounts) => right.downcast() == Some(amounts),
        // The facts of an example are rows of no table, so their names identify them.
        None => left.basis().is_none() && left.label().is_some() && left.label() == right.label(),
    }
}
