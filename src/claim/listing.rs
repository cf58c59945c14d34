//! What an input says of the paths in a revision, where a directory is an entry like any other.

use super::{Extent, Place, Stated};
use crate::repo::{Mode, ObjectId};

#[derive(Debug, Default)]
pub(crate) struct ListingClaim<'a> {
    /// A branch, a tag, or the id of a commit or a tree.
    pub revision: Stated<'a, &'a str>,
    /// The directory that is listed, or empty for the root. The entries' paths start with it.
    pub directory: &'a str,
    pub entries: Stated<'a, Vec<EntryClaim<'a>>>,
    pub is_recursive: bool,
    pub extent: Extent,
    /// The number of entries on all pages together.
    pub total: Option<Stated<'a, u64>>,
    /// Where it says that entries are left out, if it does.
    pub truncated: Option<Place<'a>>,
    /// Whether a symlink to a regular file may be called such a file.
    pub follows_symlinks: bool,
    pub last_changes: Vec<LastChange<'a>>,
}

/// The commit in the history of a revision that made a path what it is there.
#[derive(Debug)]
pub(crate) struct LastChange<'a> {
    pub path: &'a str,
    pub commit: Stated<'a, ObjectId>,
}

#[derive(Debug)]
pub(crate) struct EntryClaim<'a> {
    pub path: Stated<'a, &'a str>,
    pub id: Stated<'a, ObjectId>,
    pub mode: Option<Stated<'a, Mode>>,
    pub kind: Stated<'a, EntryKind>,
    /// A directory and a submodule have the size 0.
    pub size: Option<Stated<'a, u64>>,
}

/// A server's word for some modes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntryKind {
    pub name: &'static str,
    pub modes: &'static [Mode],
}

impl<'a> ListingClaim<'a> {
    /// Says that `revision` has these entries, among any others.
    pub fn of_some(
        revision: Stated<'a, &'a str>,
        entries: Stated<'a, Vec<EntryClaim<'a>>>,
    ) -> Self {
        Self { revision, entries, extent: Extent::Some, ..Self::default() }
    }
}
