//! The settings of a comparison.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use super::compare::SourceForm;
use crate::input::Limits;
use crate::parallel::Progress;
use crate::policy::Policy;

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
    /// How far the archive may expand.
    pub limits: Limits,
    /// What is waived or made stricter.
    pub policy: Policy,
    /// The number of threads; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Counts the files that have been read, and lets another thread cancel the run.
    pub progress: Arc<Progress>,
    /// The hash of the clone that `Scanned::read` does not know yet.
    pub(crate) hash_kind: gix::hash::Kind,
}
