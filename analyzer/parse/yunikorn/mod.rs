//! YuniKorn's state dump, replies and configuration.

use super::Format;

pub const FORMATS: &[Format] = &[];
