//! Puts documents in the order of history, since neighbours share most of their trees and files.
//!
//! The order decides only how long a run takes. `by_name` needs no text for it, and takes the
//! files that it can. `by_time` takes the rest.

pub(super) mod by_name;
pub(super) mod by_time;
