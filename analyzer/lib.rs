//! Reads a diagnostic bundle from Hadoop YARN or Apache YuniKorn, offline, and says what is stuck and why.

mod analysis;
mod bundle;
#[doc(hidden)]
pub mod cli;
mod collect;
mod engine;
mod facts;
mod model;
mod parse;
mod phrase;
pub mod report;
mod secrets;

pub use analysis::{Analysis, Analyzer, Error};
pub use bundle::{Limits, Progress};
pub use engine::Rules;
pub use model::log::Focus;
pub use report::Report;
