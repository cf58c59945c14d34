//! What a clone lacks, in the terms of `git fetch`.

use std::path::PathBuf;
use std::sync::Arc;

/// What it takes to tell a user how to fetch into a clone.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub path: PathBuf,
    /// Whether `path` must be named with `--git-dir`: `$GIT_DIR` named it, or it is a bare clone.
    pub is_from_environment: bool,
    /// The remote to fetch from. A bundle has none.
    pub remote: Option<String>,
    pub is_shallow: bool,
    pub is_partial: bool,
    /// Whether the clone can have a tree and lack some of those below it.
    pub may_lack_subtrees: bool,
}

/// Something to fetch into a clone.
#[derive(Clone, Debug)]
pub(crate) struct Lack {
    pub origin: Arc<Origin>,
    /// An id or a refspec, as `git fetch` takes it.
    pub want: String,
    /// A blob can be fetched without any history.
    pub is_blob: bool,
}

impl Lack {
    /// The server's ref of this full name, which may end in `*`. A branch goes to where
    /// `git clone` would have put it, and any other ref under its own name, if Git finds that safe.
    pub fn of_ref(origin: &Arc<Origin>, name: &str) -> Option<Self> {
        // A want is printed as it is, for `git fetch` to read.
        if name.contains(crate::text::is_unprintable) {
            return None;
        }
        gix::validate::reference::name(name.trim_end_matches("/*").into()).ok()?;
        let want = match name.strip_prefix("refs/")?.strip_prefix("heads/") {
            Some(branch) => format!("+{name}:refs/remotes/{}/{branch}", origin.remote.as_ref()?),
            None => format!("{name}:{name}"),
        };
        Some(Self { origin: origin.clone(), want, is_blob: false })
    }

    /// Every branch and tag, for when there is no telling which one is meant.
    pub fn of_branches_and_tags(origin: &Arc<Origin>) -> impl Iterator<Item = Self> {
        ["refs/heads/*", "refs/tags/*"].into_iter().filter_map(|name| Self::of_ref(origin, name))
    }
}
