//! Where in the bundle something was seen.

use std::sync::Arc;

/// A position in one file of the bundle.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    /// The file, through any archives: `case.zip/scheduler_info`.
    pub path: Arc<str>,
    /// Counted from 1.
    pub line: u64,
    /// Bytes of decoded text before this position. It places a record in a one-line document.
    pub offset: u64,
}

impl Source {
    pub fn start_of(path: &Arc<str>) -> Self {
        Self { path: path.clone(), line: 1, offset: 0 }
    }

    /// Evidence that `text` is what the bundle holds at this position.
    pub fn shows(&self, text: impl Into<String>) -> Evidence {
        Evidence { source: self.clone(), text: text.into(), excerpt: None }
    }
}

/// What the bundle holds at one position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    pub source: Source,
    pub text: String,
    /// The lines around it. Streamed files keep these while they are read, because they cannot be read again.
    pub excerpt: Option<Arc<Excerpt>>,
}

/// Consecutive lines of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpt {
    pub first_line: u64,
    pub text: String,
}
