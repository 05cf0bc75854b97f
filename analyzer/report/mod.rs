//! Views of one analysis, for terminals, programs and tickets. Nothing here computes a diagnosis.

pub mod views;
