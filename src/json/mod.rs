//! JSON as the inputs have it: with repeated keys, broken or unfinished.

mod extent;
mod pointer;
pub(crate) mod style;
mod tree;

pub(crate) use self::extent::{Extent, extent, members, rough_len, split_value};
pub(crate) use self::pointer::pointer_steps;
pub(crate) use self::tree::{Budget, Json, Member};

/// The most levels of arrays and objects in one value.
pub(crate) const MAX_DEPTH: usize = 128;

/// What serde_json says of `error`, without the line and the column.
pub(crate) fn reason(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().into()
}
