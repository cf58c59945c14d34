//! What a run lacks of each repository, and the arguments with which `git` gets it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::layout::git_dir;
use super::url::RepoUrl;
use crate::finding::Finding;
use crate::repo::ObjectId;

/// A file in the Git directory of each clone that `--fetch` made, and so may overwrite refs in.
pub const OWN_MARK: &str = "git-crosscheck";

pub type Wanted = BTreeMap<RepoUrl, Wants>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wants {
    /// A clone, or today's branches and tags in the one that exists.
    pub refs: bool,
    pub blobs: BTreeSet<ObjectId>,
    /// These get no ref, since a forge also serves the commits of any fork.
    pub commits: BTreeSet<ObjectId>,
}

impl Wants {
    pub fn add_blobs(&mut self, finding: &Finding) {
        let blobs = finding.lacks.iter().filter(|lack| lack.is_blob);
        self.blobs.extend(blobs.filter_map(|lack| ObjectId::from_hex(lack.want.as_bytes()).ok()));
    }

    pub fn add(&mut self, other: &Self) {
        self.refs |= other.refs;
        self.blobs.extend(&other.blobs);
        self.commits.extend(&other.commits);
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// To be followed by the URL and the directory.
pub const CLONE: &[&str] = &["clone", "--bare", "--filter=blob:none"];

/// To be followed by ids. Plain negotiation would leave out all that the clone's commits lead to.
pub const FETCH_BLOBS: &[&str] =
    &["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--no-tags", "--no-prune", "origin"];

/// To be followed by ids.
pub const FETCH_COMMITS: &[&str] = &["fetch", "--no-tags", "--no-prune", "origin"];

/// Updates the branches and tags of `clone`. In one that the user made, no local ref is lost.
pub fn update_arguments(clone: &Path) -> &'static [&'static str] {
    if git_dir(clone).is_some_and(|dir| dir.join(OWN_MARK).is_file()) {
        &["fetch", "--prune", "origin", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
    } else {
        const BRANCHES: &str = "+refs/heads/*:refs/remotes/origin/*";
        &["fetch", "--no-prune", "--refmap=", "origin", BRANCHES, "refs/tags/*:refs/tags/*"]
    }
}
