//! Texts with `{expression}` placeholders: a rule's message, remedy and headline.

use super::functions::{printable, show};
use super::{Deferred, Evaluator, Expression, Faults, Names};
use crate::engine::mistake::Complaint;
use crate::facts::schema::Fact;
use crate::facts::subjects;

pub struct Template(Deferred<Vec<Part>>);

enum Part {
    Text(String),
    Placeholder(Expression),
}

impl Template {
    /// `{{` and `}}` are literal braces, and a line break reads as a space.
    pub fn compile(source: &str, names: Names) -> Result<Self, Faults> {
        Deferred::new(source, names, Self::parts).map(Self)
    }

    fn parts(source: &str, names: Names) -> Result<Vec<Part>, Faults> {
        let (mut parts, mut faults) = (Vec::new(), Faults::new());
        let mut at = 0;
        while let Some(found) = source[at..].find(['{', '}']) {
            let brace = at + found;
            let rest = &source[brace..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                if rest.strip_prefix("{{").is_some_and(starts_with_subject) {
                    let complaint =
                        Complaint::new("`{{` is a literal brace", "write a value in single braces: `{a.b}`");
                    faults.push((brace..brace + 2, complaint));
                }
                parts.push(Part::Text(unwrapped(&source[at..=brace])));
                at = brace + 2;
                continue;
            }
            let Some(length) = placeholder_length(rest) else {
                let help = "write a value as `{expression}`, and a literal brace as `{{` or `}}`";
                faults.push((brace..brace + 1, Complaint::new("this brace has no partner", help)));
                return Err(faults);
            };
            parts.push(Part::Text(unwrapped(&source[at..brace])));
            match placeholder(&rest[1..length], names) {
                Ok(expression) => parts.push(Part::Placeholder(expression)),
                Err(inner) => faults.extend(
                    inner
                        .into_iter()
                        .map(|(span, complaint)| (brace + 1 + span.start..brace + 1 + span.end, complaint)),
                ),
            }
            at = brace + length + 1;
        }
        parts.push(Part::Text(unwrapped(&source[at..])));
        if faults.is_empty() { Ok(parts) } else { Err(faults) }
    }

    /// The text, with `absent` for each value that the bundle lacks; without that, `None` if it lacks any.
    pub fn fill<'a>(
        &'a self,
        evaluator: &mut Evaluator<'a>,
        fact: &'a dyn Fact,
        absent: Option<&str>,
    ) -> Option<String> {
        let mut text = String::new();
        for part in self.0.get(evaluator, fact)? {
            match part {
                Part::Text(literal) => text.push_str(literal),
                Part::Placeholder(expression) => {
                    let value = evaluator.value(expression, fact).ok();
                    text.push_str(value.as_ref().and_then(show).as_deref().or(absent)?);
                }
            }
        }
        Some(text)
    }
}

/// Whether `text` begins as `queue.name` does, and so was surely meant as an expression.
pub fn starts_with_subject(text: &str) -> bool {
    subjects().any(|subject| text.trim_start().strip_prefix(subject.name).is_some_and(|rest| rest.starts_with('.')))
}

fn placeholder(source: &str, names: Names) -> Result<Expression, Faults> {
    let expression = Expression::compile(source, names)?;
    if printable(&expression.ty) {
        return Ok(expression);
    }
    let message = format!("a message cannot print a whole {}", expression.ty);
    Err(vec![(0..source.len(), Complaint::new(message, "print one of its fields; `whystuck rules fields` lists them"))])
}

/// Where the brace that `text` opens with is closed. Braces within quotes do not count.
fn placeholder_length(text: &str) -> Option<usize> {
    let mut letters = text.strip_prefix('{')?.char_indices();
    let mut quote = None;
    while let Some((at, letter)) = letters.next() {
        match (quote, letter) {
            (None, '}') => return Some(at + 1),
            (None, '{') => return None,
            (None, '\'' | '"') => quote = Some(letter),
            (Some(_), '\\') => drop(letters.next()),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
    }
    None
}

fn unwrapped(text: &str) -> String {
    let mut lines = text.split('\n');
    let mut joined = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        joined.truncate(joined.trim_end().len());
        joined.push(' ');
        joined.push_str(line.trim_start());
    }
    joined
}
