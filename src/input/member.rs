//! What an archive holds, in terms that tar and zip share.

use std::io::BufRead;

use super::error::{Fault, InputError};

/// One thing found in an archive.
pub enum Item<'a> {
    Member(Member<'a>),
    /// The comment of a zip, or of a global pax header.
    Comment(&'a [u8]),
    /// Something that extractors treat differently, at the named member if there is one.
    Hazard(Option<&'a [u8]>, Hazard),
    /// The named member could not be read, though later ones may be.
    Damaged(&'a [u8], InputError),
}

/// An entry of an archive.
pub struct Member<'a> {
    /// The name exactly as it is stored.
    pub name: &'a [u8],
    pub kind: Kind<'a>,
    /// Permission bits, if the archive records them.
    pub mode: Option<u32>,
    /// Unknown only in a zip that has lost its central directory.
    pub size: Option<u64>,
    /// Whether a tar stores it without its runs of zeros.
    pub is_sparse: bool,
    /// For a file, fails rather than yield other than `size` bytes. The visitor may leave it unread,
    /// and need not report a failure: the reader of the archive does.
    pub content: &'a mut dyn BufRead,
}

impl<'a> Member<'a> {
    /// One that no archive describes further.
    pub fn new(name: &'a [u8], kind: Kind<'a>, content: &'a mut dyn BufRead) -> Self {
        Self { name, kind, mode: None, size: None, is_sparse: false, content }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    File,
    Directory,
    Symlink(&'a [u8]),
    /// Another name for the given earlier member.
    HardLink(&'a [u8]),
    /// A device, a FIFO, or a type that we do not know.
    Special,
}

/// A structure that could extract differently from how it reads.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Hazard {
    #[error("data follows the end of the {0}")]
    AfterEnd(&'static str),
    #[error("a directory or link carries data, in which some extractors find further members")]
    UnexpectedData,
    #[error("a global pax header sets `{0}` for the members after it")]
    GlobalOverride(String),
    /// Two records describe one member, and the text says how they differ.
    #[error("{0}, so extractors disagree about this member")]
    Ambiguous(&'static str),
    /// The content is not in doubt, but where it goes is.
    #[error("{0}, so extractors disagree about its name")]
    SecondName(&'static str),
    /// The content is not in doubt, but its type or mode is, or whether it is extracted at all.
    #[error("{0}, so extractors may not all extract the same")]
    Unportable(&'static str),
    #[error("the zip archive holds data that its central directory does not list")]
    Unlisted,
}

impl Hazard {
    /// Whether an extractor could write content that the reader does not yield as a file.
    pub fn may_hide_content(&self) -> bool {
        !matches!(self, Self::SecondName(_) | Self::Unportable(_))
    }

    /// One rule of what all extractors read alike.
    pub(super) fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}

/// Receives the items of an archive, and stops the reading by failing.
pub(super) type Visit<'v> = &'v mut dyn FnMut(Item<'_>) -> Result<(), Fault>;
