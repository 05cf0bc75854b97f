//! Reads a diagnostic bundle from Hadoop YARN or Apache YuniKorn, offline, and says what is stuck and why.

mod analysis;
mod bundle;
mod collect;
mod engine;
mod facts;
mod model;
mod parse;
mod phrase;
mod report;
mod secrets;

pub use analysis::Analysis;
pub use engine::Rules;
