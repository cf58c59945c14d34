//! Proves a *pin*: a commit that a file names, and what that file says of it.
//!
//! A format's reader makes a [`Pin`]. `prove` finds its commit, and sees that a branch or a tag of
//! the repository leads there. Only then are its tags and its other claims checked.

mod pinned;
mod prove;
mod tags;
mod version;

use std::fmt::Debug;
use std::sync::Arc;

pub use self::pinned::{Pinned, SubmoduleClones};
pub use self::prove::Proof;
pub use self::tags::TagClaim;
pub use self::version::version_in_comment;
use crate::finding::Finding;
use crate::repo::ObjectId;

#[derive(Clone, Debug)]
pub struct Pin {
    /// As the file spells it, or as a rule of its format gives it.
    pub repository: Option<String>,
    /// Why it has no repository, if there is more to say than that.
    pub why_no_repository: Option<String>,
    pub target: Target,
    pub tags: Vec<TagClaim>,
    pub claims: Vec<Arc<dyn CommitClaim>>,
}

/// How a pin names its commit.
#[derive(Clone, Debug)]
pub enum Target {
    /// Of the commit, or of an annotated tag on it.
    Id(ObjectId),
    Abbreviation(String),
    /// The first of these that the repository has. Only a hash of the content makes that a pin.
    Tag(Vec<String>),
}

/// Something that only one format says of a commit, such as a hash of its files.
pub trait CommitClaim: Debug + Send + Sync {
    /// A finding on what the clone lacks must list all of it, so that one fetch is enough.
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding>;
}

impl Target {
    /// `None` unless `text` is a whole id.
    pub fn id(text: &str) -> Option<Self> {
        ObjectId::from_hex(text.as_bytes()).ok().map(Self::Id)
    }
}

impl Pin {
    pub fn new(repository: Option<&str>, target: Target) -> Self {
        let repository = repository.map(String::from);
        Self { repository, why_no_repository: None, target, tags: Vec::new(), claims: Vec::new() }
    }

    pub fn tagged(mut self, tag: TagClaim) -> Self {
        self.tags.push(tag);
        self
    }

    pub fn claiming(mut self, claim: impl CommitClaim + 'static) -> Self {
        self.claims.push(Arc::new(claim));
        self
    }

    /// Adds what another place says of the same commit.
    pub fn merge(&mut self, other: Self) {
        for tag in other.tags {
            if !self.tags.contains(&tag) {
                self.tags.push(tag);
            }
        }
        self.claims.extend(other.claims);
    }
}
