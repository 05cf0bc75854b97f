//! yarn
