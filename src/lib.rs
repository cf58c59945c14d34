//! Proves exported Git metadata true or false against a local clone.

mod input;

pub use input::{Filter, Input, Limits};
