//! What is wrong with rule files or their settings, shown at its place and with the next step.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::file::File;
use crate::facts::schema::Schema;

/// Every mistake that was found while rules were loaded. It prints as a compiler's errors do.
#[derive(Debug, thiserror::Error)]
pub struct RuleError(pub(super) Vec<Mistake>);

impl RuleError {
    /// `Ok` if there are no mistakes.
    pub(super) fn check(mut mistakes: Vec<Mistake>) -> Result<(), Self> {
        mistakes.sort_by(|a, b| a.order().cmp(&b.order()));
        // Cases share the keys of their rule, and so its mistakes.
        mistakes.dedup_by(|a, b| a.order() == b.order());
        if mistakes.is_empty() { Ok(()) } else { Err(Self(mistakes)) }
    }
}

impl From<Complaint> for RuleError {
    fn from(complaint: Complaint) -> Self {
        Self(vec![Mistake { place: None, complaint }])
    }
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(Mistake::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

#[derive(Debug)]
pub struct Mistake {
    pub place: Option<Place>,
    pub complaint: Complaint,
}

/// Bytes of a file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Range<usize>,
}

impl Place {
    pub fn has(&self, complaint: Complaint) -> Mistake {
        Mistake { place: Some(self.clone()), complaint }
    }
}

impl Mistake {
    fn order(&self) -> (Option<(&str, usize)>, &str) {
        (self.place.as_ref().map(|place| (place.file.path.as_str(), place.span.start)), &self.complaint.message)
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.complaint.message));
        if let Some(Place { file, span }) = &self.place {
            let span = file.text.floor_char_boundary(span.start)..file.text.ceil_char_boundary(span.end);
            let snippet = Snippet::source(&*file.text).path(&file.path);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        f.write_str(&Renderer::plain().render(&[group.element(Level::HELP.message(&self.complaint.help))]))
    }
}

/// What is wrong, and the cure.
#[derive(Debug)]
pub struct Complaint {
    pub message: String,
    pub help: String,
}

impl Complaint {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    pub fn no_subject(name: &str, known: impl Iterator<Item = &'static Schema>) -> Self {
        Self::new(format!("there is no subject `{name}`"), suggest(name, known.map(|subject| subject.name)))
    }

    pub fn no_field(schema: &Schema, name: &str) -> Self {
        let listing = format!("`whystuck rules fields {}` lists its fields", schema.name);
        let help = closest(name, schema.field_names()).map(|field| format!("did you mean `{field}`? {listing}"));
        Self::new(format!("`{}` has no field `{name}`", schema.name), help.unwrap_or(listing))
    }

    pub fn no_word(word: &str, words: &[&str]) -> Self {
        Self::new(format!("`{word}` is not a possible value here"), suggest(word, words.iter().copied()))
    }

    pub fn no_capture(name: &str, captures: &[String]) -> Self {
        let help = match closest(name, captures.iter().map(String::as_str)) {
            Some(capture) => format!("did you mean `{capture}`?"),
            None => format!("add `(?<{name}>...)` to the pattern"),
        };
        Self::new(format!("the log pattern captures no `{name}`"), help)
    }

    pub fn no_rule<'a>(id: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let help = closest(id, known).map(|known| format!("did you mean `{known}`?"));
        Self::new(format!("there is no rule `{id}`"), help.unwrap_or("`whystuck rules list` names them all".into()))
    }
}

/// The known name that `word` most likely stands for, or else all of them.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match closest(word, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part = word.len().min(name.len()) > 2 && (name.contains(&word) || word.contains(&name));
        strsim::normalized_damerau_levenshtein(&word, &name) + if is_part { 0.3 } else { 0.0 }
    };
    let scored = known.into_iter().map(|name| (likeness(name), name)).filter(|(likeness, _)| *likeness >= 0.6);
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}
