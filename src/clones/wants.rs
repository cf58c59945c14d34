//! What a run lacks of each repository, and the arguments with which `git` gets it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::layout::is_own;
use super::url::RepoUrl;
use crate::finding::{Finding, Lack};
use crate::repo::{FETCHED_REFS, HISTORY_REFS, ObjectId, Unfetched};

pub type Wanted = BTreeMap<RepoUrl, Wants>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wants {
    /// A clone, or today's branches and tags in the one that exists.
    pub refs: bool,
    /// A new clone, since the one that exists is damaged or lacks more than blobs.
    pub anew: bool,
    pub blobs: BTreeSet<ObjectId>,
    /// These get no ref, since a forge also serves the commits of any fork.
    pub commits: BTreeSet<ObjectId>,
    /// What a clone must have even if it is thin.
    pub unfetched: Unfetched,
    /// Its history, if that is still wanted once nothing else is left to fetch.
    pub history_at_last: bool,
}

impl Wants {
    pub fn add_blobs(&mut self, finding: &Finding) {
        self.blobs.extend(finding.lacks.iter().filter_map(Lack::blob));
    }

    pub fn add(&mut self, other: &Self) {
        self.refs |= other.refs;
        self.anew |= other.anew;
        self.history_at_last |= other.history_at_last;
        self.blobs.extend(&other.blobs);
        self.commits.extend(&other.commits);
        self.unfetched.add(&other.unfetched);
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// To be followed by the URL and the directory.
pub const CLONE: &[&str] = &["clone", "--bare", "--filter=blob:none"];

/// What one `git fetch` asks a server for.
#[derive(Clone, Copy)]
pub enum Request {
    /// Its branches and tags, which replace the clone's.
    Refs,
    /// The same, kept apart from the refs of the user who made the clone.
    RefsApart,
    /// Blobs, and trees with the trees below them.
    Objects,
    Commits,
    /// Commits with their trees, and without their parents. They get no ref.
    LoneCommits,
    /// The commits of its branches and tags, without their trees.
    History {
        unshallow: bool,
    },
}

impl Request {
    pub fn refs_for(clone: &Path) -> Self {
        if is_own(clone) { Self::Refs } else { Self::RefsApart }
    }

    /// Ids follow, if it is for objects. No refspec or tag of any configuration is fetched or pruned.
    pub fn arguments(self, remote: &str) -> Vec<String> {
        const REFS: &[&str] = &["fetch", "--no-tags", "--prune", "--no-prune-tags", "--refmap="];
        // Plain negotiation would leave out all that the clone's commits lead to.
        const OBJECTS: &[&str] =
            &["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--no-tags", "--no-prune"];
        let extent: &[&str] = match self {
            Self::LoneCommits => &["--depth=1", "--refmap="],
            Self::History { unshallow: true } => &["--filter=tree:0", "--unshallow"],
            Self::History { unshallow: false } => &["--filter=tree:0"],
            Self::Refs | Self::RefsApart | Self::Objects | Self::Commits => &[],
        };
        let (words, namespace): (&[&str], _) = match self {
            Self::Refs => (REFS, Some("refs/")),
            Self::RefsApart => (REFS, Some(FETCHED_REFS)),
            Self::History { .. } => (REFS, Some(HISTORY_REFS)),
            Self::Objects | Self::LoneCommits => (OBJECTS, None),
            Self::Commits => (&["fetch", "--no-tags", "--no-prune"], None),
        };
        let refspecs = |to| ["heads", "tags"].map(|kind| format!("+refs/{kind}/*:{to}{kind}/*"));
        let words = words.iter().chain(extent).chain([&remote]).map(|word| word.to_string());
        words.chain(namespace.into_iter().flat_map(refspecs)).collect()
    }
}
