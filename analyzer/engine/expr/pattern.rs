//! Regular expressions in rules. Compiling one costs more than loading a whole rule, so built-in rules wait until
//! theirs is first used.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;
use regex_syntax::ast::{self, Ast, GroupKind};

use crate::engine::mistake::Complaint;
use crate::model::log::LogPattern;

pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
    /// The names of its named groups.
    pub captures: Vec<String>,
}

impl Pattern {
    /// Checks the syntax, and if `eager` also that it compiles.
    pub fn new(source: &str, eager: bool) -> Result<Self, (Range<usize>, Complaint)> {
        let tree = ast::parse::Parser::new().parse(source).map_err(|error| {
            let help = match error.kind() {
                ast::ErrorKind::UnsupportedLookAround | ast::ErrorKind::UnsupportedBackreference => {
                    "capture the text with `(?<name>...)`, and test it in `when`"
                }
                _ => r"to match one of ( ) [ ] { } . * + ? | itself, put a backslash before it: `\(`",
            };
            let complaint = Complaint::new(format!("bad regular expression: {}", error.kind()), help);
            (error.span().start.offset..error.span().end.offset, complaint)
        })?;
        let mut pattern = Self { source: source.into(), compiled: OnceLock::new(), captures: Vec::new() };
        collect_captures(&tree, &mut pattern.captures);
        if eager && let Err(error) = pattern.regex() {
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let help = r"use ASCII classes such as `\w` and `[a-z]`, and keep counted repeats small";
            return Err((0..source.len(), Complaint::new(format!("bad regular expression: {reason}"), help)));
        }
        Ok(pattern)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.regex().as_ref().is_ok_and(|regex| regex.is_match(text.as_bytes()))
    }

    fn regex(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| LogPattern::compile(&self.source))
    }
}

/// The parser has already limited the depth of the tree.
fn collect_captures(tree: &Ast, names: &mut Vec<String>) {
    match tree {
        Ast::Group(group) => {
            if let GroupKind::CaptureName { name, .. } = &group.kind {
                names.push(name.name.clone());
            }
            collect_captures(&group.ast, names);
        }
        Ast::Repetition(repetition) => collect_captures(&repetition.ast, names),
        Ast::Alternation(choices) => choices.asts.iter().for_each(|choice| collect_captures(choice, names)),
        Ast::Concat(parts) => parts.asts.iter().for_each(|part| collect_captures(part, names)),
        _ => {}
    }
}
