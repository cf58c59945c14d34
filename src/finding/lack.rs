//! What a clone lacks.

use std::path::PathBuf;
use std::sync::Arc;

use gix::ObjectId;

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
    pub want: Want,
}

#[derive(Clone, Debug)]
pub(crate) enum Want {
    /// It can be fetched without any history.
    Blob(ObjectId),
    /// Any other object.
    Object(ObjectId),
    /// The server's ref of this full name, which may end in `*`.
    Ref(String),
}

impl Lack {
    /// `None` unless Git finds the name safe, and has a place for the ref.
    pub fn of_ref(origin: &Arc<Origin>, name: &str) -> Option<Self> {
        gix::validate::reference::name(name.trim_end_matches("/*").into()).ok()?;
        let has_place = origin.remote.is_some() || !name.starts_with("refs/heads/");
        let name = match name.find(crate::text::is_unprintable) {
            // A want is printed as it is, for `git fetch` to read, so this takes its neighbours too.
            Some(at) => format!("{}/*", name[..at].rsplit_once('/')?.0),
            None => name.into(),
        };
        let is_ref = name.starts_with("refs/") && name != "refs/*";
        (has_place && is_ref).then(|| Self { origin: origin.clone(), want: Want::Ref(name) })
    }

    pub fn blob(&self) -> Option<ObjectId> {
        if let Want::Blob(id) = self.want { Some(id) } else { None }
    }

    /// Every branch and tag, for when there is no telling which one is meant.
    pub fn of_branches_and_tags(origin: &Arc<Origin>) -> impl Iterator<Item = Self> {
        ["refs/heads/*", "refs/tags/*"].into_iter().filter_map(|name| Self::of_ref(origin, name))
    }
}
