//! The settings of a comparison.

use std::path::PathBuf;

use super::compare::SourceForm;
use crate::run::{RunOptions, deref_to_run_options};

/// How [`check_source`](crate::check_source) compares an archive.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// The commit to compare with. By default it is the one that the archive names, which must
    /// then be reachable from a branch or a tag; or else the tag of the version in its name.
    pub revision: Option<String>,
    /// The directory of the commit that the archive holds. By default it is the one that a
    /// package records, or else the root.
    pub path: Option<String>,
    /// The form that the archive must have. By default any will do.
    pub form: Option<SourceForm>,
    /// Archives and directories whose files are waived where the archive has them and the commit
    /// does not.
    pub trust: Vec<PathBuf>,
    /// Whether a finding on changed or extra text carries a unified diff.
    pub diff: bool,
    /// The options that every command has. `progress` counts the files that have been read.
    pub run: RunOptions,
    /// The hash of the clone that `Scanned::read` does not know yet.
    pub(crate) hash_kind: gix::hash::Kind,
}

deref_to_run_options!(SourceOptions);
