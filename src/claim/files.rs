//! What an input says of the files that a commit changes, in Git's terms.

use super::{ChangeKind, Prefix, Stated};
use crate::repo::Mode;

#[derive(Clone, Debug, Default)]
pub(crate) struct FilesClaim<'a> {
    pub list: Option<Stated<'a, Vec<FileChangeClaim<'a>>>>,
    /// How much of the change the list says that it holds.
    pub extent: Extent,
    /// The number of changed files, and their lines, in the whole change.
    pub count: Option<Stated<'a, u64>>,
    pub lines: LinesClaim<'a>,
    pub convention: Convention,
}

#[derive(Clone, Debug)]
pub(crate) struct FileChangeClaim<'a> {
    /// The file's path after the change, or before it if the change removes the file.
    pub path: Stated<'a, &'a str>,
    /// If it is not `path`, the source of a rename or a copy.
    pub old_path: Option<Stated<'a, &'a str>>,
    pub kind: Option<Stated<'a, ChangeKind>>,
    pub old: NodeClaim<'a>,
    pub new: NodeClaim<'a>,
    pub lines: LinesClaim<'a>,
    /// Hunks, without a file header.
    pub patch: Option<Stated<'a, &'a str>>,
}

/// One side of a change. An absent side has an id of zeros and the mode 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeClaim<'a> {
    pub id: Option<Stated<'a, Prefix>>,
    pub mode: Option<Stated<'a, Mode>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinesClaim<'a> {
    pub additions: Option<Stated<'a, u64>>,
    pub deletions: Option<Stated<'a, u64>>,
    /// The sum of both.
    pub total: Option<Stated<'a, u64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Extent {
    #[default]
    All,
    /// Any of the files, as in a table with a row for each.
    Some,
    /// All files, or one page of them, or the first `cap`.
    Paged { size: PageSize, cap: Option<usize> },
    /// An empty page after pages with room for this many, which says that there are no more.
    EmptyAfter(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PageSize {
    /// The server has no pages for this list.
    None,
    /// This many, unless the request asked for another number.
    Usually(usize),
    Exactly(usize),
}

/// How a tool describes a change, where tools differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Convention {
    pub merges: Merges,
    pub renames: Renames,
    /// Whether a file that becomes a symlink or a submodule, or the reverse, may be left out.
    pub may_omit_kind_changes: bool,
    /// Whether a file with counts of 0 and 0 and no patch may have been too large to count.
    pub may_omit_counts: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Merges {
    #[default]
    AgainstFirstParent,
    HaveNoFiles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Renames {
    /// A list may state any rename that Git could find. Counts assume those that it finds by default.
    #[default]
    AsStated,
    /// As for [`Self::AsStated`], and a rename may also be listed as only an added file.
    AsStatedOrAdded,
    /// A rename is a removed and an added file.
    NotDetected,
    /// Each rename that Git finds by default is one entry, under this one of its paths.
    UnderNewPath,
    UnderOldPath,
}

impl<'a> FileChangeClaim<'a> {
    /// Says only that the file at `path` changed.
    pub fn of_path(path: Stated<'a, &'a str>) -> Self {
        let (old, new, lines) = Default::default();
        Self { path, old_path: None, kind: None, old, new, lines, patch: None }
    }
}

impl<'a> LinesClaim<'a> {
    pub fn parts(&self) -> impl Iterator<Item = Stated<'a, u64>> + use<'a> {
        [self.additions, self.deletions, self.total].into_iter().flatten()
    }
}
