//! Tree objects, read in stored order and without judging their names.

use std::cmp::Ordering;
use std::fmt;

use super::{Object, ObjectError, ObjectId, ObjectKind};

/// A mode as JGit reports it: one of five values for the known kinds, else as stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Mode(u32);

impl Mode {
    pub const TREE: Self = Self(0o040000);
    pub const FILE: Self = Self(0o100644);
    pub const EXECUTABLE: Self = Self(0o100755);
    pub const SYMLINK: Self = Self(0o120000);
    pub const GITLINK: Self = Self(0o160000);
    const KIND_BITS: u32 = 0o170000;

    fn canonical(stored: u32) -> Self {
        match Self(stored & Self::KIND_BITS) {
            Self(0o100000) if stored & 0o111 == 0 => Self::FILE,
            Self(0o100000) => Self::EXECUTABLE,
            kind @ (Self::TREE | Self::SYMLINK | Self::GITLINK) => kind,
            _ => Self(stored),
        }
    }

    /// A mode exactly as a document claims it.
    pub const fn verbatim(bits: u32) -> Self {
        Self(bits)
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    /// The bits that tell files, symlinks, gitlinks and trees apart.
    pub fn kind(self) -> u32 {
        self.0 & Self::KIND_BITS
    }

    pub fn is_regular_file(self) -> bool {
        self.kind() == Self::FILE.kind()
    }

    pub fn is_blob(self) -> bool {
        self.is_regular_file() || self == Self::SYMLINK
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match *self {
            Self::TREE => "a directory",
            Self::FILE => "a regular file",
            Self::EXECUTABLE => "an executable",
            Self::SYMLINK => "a symlink",
            Self::GITLINK => "a gitlink",
            Self(0) => "no file",
            _ => "an unknown mode",
        };
        write!(f, "{words} ({:06o})", self.0)
    }
}

/// What a tree holds under one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node {
    pub mode: Mode,
    pub id: ObjectId,
}

impl Node {
    pub fn is_tree(&self) -> bool {
        self.mode == Mode::TREE
    }

    /// Git takes any mode that it does not know for a gitlink.
    pub fn is_gitlink(&self) -> bool {
        !self.is_tree() && !self.mode.is_blob()
    }
}

#[derive(Clone)]
pub(crate) struct Tree {
    pub(super) id: ObjectId,
    pub(super) object: Object,
}

pub(crate) struct TreeEntry<'tree> {
    pub name: &'tree [u8],
    pub node: Node,
    /// The mode before it was made canonical.
    pub stored_mode: u32,
    /// Where the next entry starts.
    pub(super) end: usize,
}

impl<'tree> TreeEntry<'tree> {
    pub(super) fn key(&self) -> SortKey<'tree> {
        SortKey { name: self.name, is_tree: self.node.is_tree() }
    }
}

/// What entries sort by: their names, with a slash after that of a directory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SortKey<'a> {
    pub name: &'a [u8],
    pub is_tree: bool,
}

impl Ord for SortKey<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let common = self.name.iter().zip(other.name).take_while(|(a, b)| a == b).count();
        let next = |key: &Self| key.name.get(common).copied().or(key.is_tree.then_some(b'/'));
        next(self).cmp(&next(other)).then(self.name.len().cmp(&other.name.len()))
    }
}

impl PartialOrd for SortKey<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Tree {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.object.data
    }

    /// The entries in stored order. An error ends them.
    pub fn entries(&self) -> impl Iterator<Item = Result<TreeEntry<'_>, ObjectError>> {
        std::iter::successors(self.entry_at(0).transpose(), |previous| {
            self.entry_at(previous.as_ref().ok()?.end).transpose()
        })
    }

    pub(super) fn entry_at(&self, start: usize) -> Result<Option<TreeEntry<'_>>, ObjectError> {
        if start == self.bytes().len() {
            return Ok(None);
        }
        match self.parse_entry(start) {
            None => Err(ObjectError::Malformed { id: self.id, kind: ObjectKind::Tree }),
            entry => Ok(entry),
        }
    }

    /// How many of the `len` bytes from the entry at `start` on belong to whole entries.
    pub(super) fn whole_entries_len(&self, start: usize, len: usize) -> usize {
        let last_start = if let Some(starts) = &self.object.entry_starts {
            let count = starts.partition_point(|&offset| offset as usize <= start + len);
            starts[..count].last().map(|&offset| offset as usize)
        } else {
            self.scan_starts(start).take_while(|&offset| offset <= start + len).last()
        };
        last_start.unwrap_or(start).saturating_sub(start)
    }

    /// `start`, and then the end of each entry from there on. That of a cut-off one is past the end.
    pub(super) fn scan_starts(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&start| self.end_of_entry(start))
    }

    /// Where the entry at `start` ends, found without parsing it.
    #[inline]
    fn end_of_entry(&self, start: usize) -> Option<usize> {
        let name_end = start + memchr::memchr(0, self.bytes().get(start..)?)?;
        Some(name_end + 1 + self.id.kind().len_in_bytes())
    }

    fn parse_entry(&self, start: usize) -> Option<TreeEntry<'_>> {
        let end = self.end_of_entry(start)?;
        let entry = self.bytes().get(start..end)?;
        let (label, id) = entry.split_at(entry.len() - self.id.kind().len_in_bytes());
        let (stored_mode, name) = split_mode(&label[..label.len() - 1])?;
        let node = Node { mode: Mode::canonical(stored_mode), id: ObjectId::try_from(id).ok()? };
        (stored_mode != 0 && !name.is_empty()).then_some(TreeEntry { name, node, stored_mode, end })
    }
}

fn split_mode(label: &[u8]) -> Option<(u32, &[u8])> {
    if let Some(name) = label.strip_prefix(b"100644 ") {
        return Some((Mode::FILE.0, name));
    }
    let space = label.iter().position(|&byte| byte == b' ')?;
    let add_digit = |mode: u32, &digit| Some(mode.checked_mul(8)? + char::from(digit).to_digit(8)?);
    Some((label[..space].iter().try_fold(0, add_digit)?, &label[space + 1..]))
}
