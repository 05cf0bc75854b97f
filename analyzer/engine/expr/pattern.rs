//! Regular expressions in rules, with their faults placed and explained.

use std::ops::Range;

use regex::bytes::Regex;
use regex_syntax::ast::{self, ErrorKind};

use crate::engine::mistake::Complaint;
use crate::model::log::LogPattern;

/// Compiles a pattern just as the log scan does.
pub fn regex(source: &str) -> Result<Regex, (Range<usize>, Complaint)> {
    LogPattern::compile(source).map_err(|error| {
        let (span, reason, help) = match ast::parse::Parser::new().parse(source) {
            Err(error) => {
                (error.span().start.offset..error.span().end.offset, error.kind().to_string(), cure(error.kind()))
            }
            Ok(_) => {
                let reason = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                (0..source.len(), reason, r"use ASCII classes such as `\w` and `[a-z]`, and keep counted repeats small")
            }
        };
        (span, Complaint::new(format!("bad regular expression: {reason}"), help))
    })
}

/// The names of its named groups.
pub fn captures(regex: &Regex) -> Vec<String> {
    regex.capture_names().flatten().map(String::from).collect()
}

fn cure(fault: &ErrorKind) -> &'static str {
    match fault {
        ErrorKind::UnsupportedLookAround | ErrorKind::UnsupportedBackreference => {
            "capture the text with `(?<name>...)`, and test it in `when`"
        }
        _ => r"to match one of ( ) [ ] { } . * + ? | itself, put a backslash before it: `\(`",
    }
}
