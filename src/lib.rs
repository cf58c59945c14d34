//! Proves exported Git metadata true or false against a local clone.

#![warn(missing_docs)]

mod check;
mod document;
mod dumps;
mod export;
mod finding;
mod gitiles;
mod input;
mod json_style;
pub mod output;
mod policy;
mod repo;
mod report;
mod source;
#[doc(hidden)]
pub mod text;
mod workers;

pub use dumps::{DumpsOptions, check_dumps, repair_dumps};
pub use export::{Destination, ExportOptions, Exported, export};
pub use finding::{Class, Code, Finding};
pub use gitiles::DEFAULT_RENAME_LIMIT;
pub use input::{Filter, Input, Limits};
pub use policy::{AcceptError, AcceptList, Policy};
pub use repo::{OpenError, Repository};
pub use report::{Format, RepairInfo, Report, SourceInfo, Summary, Verdict};
pub use source::{SourceOptions, check_source};
pub use workers::Progress;
