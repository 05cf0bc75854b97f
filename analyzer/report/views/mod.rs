//! The tables behind `show` and `explain`. Every output format draws them through the one [`Table`] type.

pub mod config;
pub mod files;
pub mod scheduling;
mod table;
pub mod threads;
pub mod timeline;

pub use table::{Cell, Table};
