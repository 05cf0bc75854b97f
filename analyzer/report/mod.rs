//! Views of one analysis, for terminals, programs and tickets. Nothing here computes a diagnosis.
//!
//! Text from a bundle crosses two borders on its way out. Secrets are masked when a [`Report`] is assembled or a
//! table is [`masked`](views::Table::masked), and each format then escapes what has a meaning in it.

mod assemble;
pub(crate) mod diff;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
mod narrow;
mod outline;
pub(crate) mod terminal;
pub(crate) mod text;
pub(crate) mod triage;
mod value;
pub(crate) mod views;

pub use value::*;
