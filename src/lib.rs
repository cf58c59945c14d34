//! Proves exported Git metadata true or false against a local clone.

#![warn(missing_docs)]

mod finding;
mod input;
mod json_style;
pub mod output;
mod policy;
mod repo;
mod report;
#[doc(hidden)]
pub mod text;

pub use finding::{Class, Code, Finding};
pub use input::{Filter, Input, Limits};
pub use policy::{AcceptError, AcceptList, Policy};
pub use repo::{OpenError, Repository};
pub use report::{Format, RepairInfo, Report, SourceInfo, Summary, Verdict};
