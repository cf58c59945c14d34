//! What an input says of the files that a commit changes, in Git's terms.

use super::{ChangeKind, Place, Prefix, Stated};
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

#[derive(Clone, Debug, Default)]
pub(crate) struct FileChangeClaim<'a> {
    /// The file's path after the change, or before it if the change removes the file.
    pub path: Stated<'a, &'a str>,
    /// The source of a rename or a copy. For any other change, some tools repeat `path` here.
    pub old_path: Option<Stated<'a, &'a str>>,
    pub kind: Option<Stated<'a, ChangeKind>>,
    /// How alike the two files of a rename or a copy are, in percent, as in Git's `R087`.
    pub score: Option<Stated<'a, u32>>,
    /// Where it says that the file's mode changes, without saying to what.
    pub changes_mode: Option<Place<'a>>,
    pub old: NodeClaim<'a>,
    pub new: NodeClaim<'a>,
    pub no_id: Option<Stated<'a, NoId>>,
    pub lines: LinesClaim<'a>,
    /// Hunks, without a file header.
    pub patch: Option<Stated<'a, &'a str>>,
    pub no_patch: Option<Stated<'a, NoPatch>>,
}

/// What stands in the place of a file's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoId {
    /// Nothing, which says that the content stays as it is.
    Null,
    /// The id of the commit, which is false but a known fault.
    OfCommit,
}

/// What stands in the place of a file's hunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoPatch {
    /// Nothing, beside counts that are not 0.
    Absent,
    /// An empty text, of which the server says that nothing is left out.
    Empty,
    /// An empty text, which may be a patch that was past the server's [`Limits`].
    EmptyOrLarge,
    /// An empty text in a list that has no patch at all, and does not say why.
    EmptyThroughout,
    /// Git's notice that binary files differ.
    Binary,
    /// A notice that the patch is no text to the server, whatever it is to Git.
    NotText,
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
    /// How alike a rename's files must be, in percent, if that is not Git's default.
    pub rename_threshold: Option<u32>,
    /// Whether a file that is no rename and no copy never has an old path.
    pub only_pairs_have_old_path: bool,
    /// Whether a file that becomes a symlink or a submodule, or the reverse, may be left out.
    pub may_omit_kind_changes: bool,
    /// Whether such a file counts as two entries of a page: a removal, then an addition.
    pub splits_kind_changes: bool,
    /// Whether a file with counts of 0 and 0 and no patch may have been too large to count.
    pub may_omit_counts: bool,
    /// Whether an empty list may be that of a change that was too large to list.
    pub may_omit_list: bool,
    pub limits: Limits,
}

/// The sizes from which a server may leave things out. By default they are GitHub's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    /// The bytes of one patch, from which that file may lack it and its counts.
    pub one_patch: usize,
    /// The size of a change, from which any of its files may lack them.
    pub all_patches: DiffSize,
    /// Where the server ends the list itself and does not say so, unless its owner set more.
    pub list: Option<DiffSize>,
}

/// The size of some patches together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DiffSize {
    pub files: usize,
    pub lines: usize,
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let all_patches = DiffSize { files: 300, lines: 20_000, bytes: 1_000_000 };
        Self { one_patch: 500_000, all_patches, list: None }
    }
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

impl FilesClaim<'_> {
    /// Whether it counts the files or the lines of the whole change.
    pub fn has_totals(&self) -> bool {
        self.count.is_some() || self.lines.parts().next().is_some()
    }
}

impl<'a> FileChangeClaim<'a> {
    /// Says only that the file at `path` changed.
    pub fn of_path(path: Stated<'a, &'a str>) -> Self {
        Self { path, ..Self::default() }
    }
}

impl<'a> LinesClaim<'a> {
    pub fn parts(&self) -> impl Iterator<Item = Stated<'a, u64>> + use<'a> {
        [self.additions, self.deletions, self.total].into_iter().flatten()
    }
}
