//! Proves exported Git metadata true or false against a local clone.
//!
//! Open a [`Repository`] once, then call one of these as often as you like:
//!
//! | function | job |
//! | --- | --- |
//! | [`check_dumps`] | checks saved responses of Gitiles, GitHub, GitLab or Gitea |
//! | [`check_tables`] | checks any table of commits |
//! | [`check_source`] | compares a source archive or a package with a commit |
//! | [`check_packages`] | does that for every package of a lock file |
//! | [`fetch_and_check_packages`], [`fetch_and_check_tables`] | the same, and run `git` to get the clones |
//! | [`copy_table`], [`fetch_and_copy_table`] | check a table, and write its passing rows or a mended copy |
//! | [`repair_dumps`] | writes a mended copy of dumps, and checks that |
//! | [`export()`] | writes commit dumps as Gitiles would |
//!
//! A false claim or an unreadable input is no error but a [`Finding`] in the [`Report`], with a
//! [`Code`] to match on. Only [`Verdict::Verified`] is a pass.
//!
//! ```
//! use git_crosscheck::{Code, DumpsOptions, Input, Repository, Verdict, check_dumps};
//!
//! let clones = [Repository::open("fixtures/edge/repo.git")?];
//! let genuine = std::fs::read_to_string("fixtures/edge/commits/modify.json")?;
//! let doctored = genuine.replace(r#""new_mode": 33188"#, r#""new_mode": 33261"#);
//!
//! let input = Input::Bytes { name: "modify.json".into(), content: doctored.as_bytes().into() };
//! let report = check_dumps(&clones, &[input], &DumpsOptions::default());
//!
//! assert_eq!(report.verdict, Verdict::Mismatch);
//! assert_eq!(report.findings[0].code, Code::WrongMode);
//! assert_eq!(report.findings[0].path.as_deref(), Some("src/lantern.c"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Input::from_reader`] checks whatever implements `Read`, as it arrives. To stop a run from
//! another thread, clone the `progress` of its options and call [`Progress::cancel`]: the report
//! then has [`Code::Cancelled`], and never passes.
//!
//! The library never prints or exits. It uses the network, starts a program or writes to a clone
//! only in the functions whose names start with `fetch_and_`.
//! It says what it opens, skips and chooses through the `log` crate, with text from inputs unescaped.
//! The default features are `cli`, the program, and `parquet`, for tables in that format.
//! `default-features = false` leaves out both.
//! Every command has the same [`RunOptions`].
//! Options may gain fields, so start from their `default()` and assign those that you need.

#![warn(missing_docs)]
// Only the command line calls some helpers. The default build still finds all dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod check;
mod claim;
#[cfg(feature = "cli")]
pub mod cli;
mod clones;
mod coverage;
mod dumps;
mod ecosystem;
mod export;
mod fetch;
mod fields;
mod finding;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod git;
mod input;
mod jgit;
mod json;
mod lock;
mod output;
mod packages;
mod parallel;
mod pins;
mod policy;
mod repair;
mod repo;
mod report;
mod run;
mod source;
mod table;
mod text;
mod time;

pub use dumps::{Dialect, DumpsOptions, check_dumps};
pub use ecosystem::check_source;
pub use export::{Destination, ExportOptions, Exported, export};
pub use fetch::{FetchObserver, FetchOptions};
pub use finding::{Class, Code};
pub use input::{Filter, GlobError, Input, Limits};
pub use jgit::DEFAULT_RENAME_LIMIT;
pub use jiff::tz::TimeZone;
pub use output::Existing;
pub use packages::{PackagesOptions, Since, check_packages, fetch_and_check_packages};
pub use parallel::Progress;
pub use policy::{AcceptError, AcceptFile, AcceptList, Policy};
pub use repair::repair_dumps;
pub use repo::{OpenError, Repository};
pub use report::{
    Baseline, Cause, CellCounts, Change, ChangeKind, Columns, CopyKind, Format, PackageInfo,
    RepairInfo, Report, Reported as Finding, Review, SourceInfo, Summary, TableCopy, Verdict,
};
pub use run::RunOptions;
pub use source::{SourceForm, SourceOptions};
pub use table::{
    CopyOptions, Fact, Mapping, TableOptions, check_tables, copy_table, fetch_and_check_tables,
    fetch_and_copy_table,
};
