//! What an input says of a commit, a tree, a file or a ref, in no server's terms.
//!
//! A part that is `None` claims nothing. Each part has its place in the input, for findings.

mod change;
mod fact;
mod files;
mod listing;
mod object;
mod place;
mod range;

pub(crate) use self::change::{Change, ChangeKind, Side, SideKeys};
pub(crate) use self::fact::{AssumedZone, FactClaim, Role, TimeClaim};
pub(crate) use self::files::{
    Convention, DiffSize, Extent, FileChangeClaim, FilesClaim, Limits, LinesClaim, Merges, NoId,
    NoPatch, NodeClaim, PageSize, Renames,
};
pub(crate) use self::listing::{EntryClaim, EntryKind, LastChange, ListingClaim};
pub(crate) use self::object::{BlobClaim, SignatureClaim, TagClaim};
pub(crate) use self::place::Place;
pub(crate) use self::range::RangeClaim;
use crate::repo::{ObjectId, ObjectKind};
use crate::time::PrintedTime;

/// An id, or its first digits.
pub(crate) type Prefix = gix::hash::Prefix;

/// A value that an input states, and where it does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stated<'a, T> {
    pub value: T,
    pub at: Place<'a>,
}

pub(crate) type StatedId<'a> = Stated<'a, ObjectId>;

#[derive(Debug)]
pub(crate) enum Claim<'a> {
    Commit(Box<CommitClaim<'a>>),
    Tree(TreeClaim<'a>),
    File(FileClaim<'a>),
    /// Names from which a common prefix, such as `refs/heads/`, may have been taken.
    Refs(Vec<RefClaim<'a>>),
    Ref(SingleRefClaim<'a>),
    Listing(ListingClaim<'a>),
    Blob(BlobClaim<'a>),
    Tag(Box<TagClaim<'a>>),
    Signature(SignatureClaim<'a>),
    Range(Box<RangeClaim<'a>>),
}

#[derive(Debug)]
pub(crate) struct CommitClaim<'a> {
    pub id: Stated<'a, ObjectId>,
    pub tree: Option<Stated<'a, Prefix>>,
    pub parents: Option<Stated<'a, Vec<Prefix>>>,
    /// A stated `None` says that the commit has no such person.
    pub author: Option<Stated<'a, Option<PersonClaim<'a>>>>,
    pub committer: Option<Stated<'a, Option<PersonClaim<'a>>>>,
    /// The message, or parts of it such as its subject.
    pub messages: Vec<Stated<'a, MessageClaim<'a>>>,
    pub note: Option<Stated<'a, &'a str>>,
    pub diff: Option<DiffClaim<'a>>,
    pub files: Vec<FilesClaim<'a>>,
    pub quirks: Quirks,
}

/// How a server may depart from what a commit stores. Each excuses only the value that it gives.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quirks {
    pub empty_parents: EmptyParents,
    /// It gives the commit's id as the tree's, which is false.
    pub gives_own_id_as_tree: bool,
    /// People go through the `.mailmap` at `HEAD`.
    pub applies_mailmap: bool,
    /// The part of an email before its `@` is replaced with its SHA-1.
    pub hashes_emails: bool,
}

/// What it means if a server gives no parents for a commit that has some.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum EmptyParents {
    #[default]
    False,
    /// It does so throughout this kind of list.
    Habit,
    /// It may do so, and nothing says whether this is such a list.
    PerhapsHabit,
    /// It drops them for this reason, and then takes the commit for a root.
    Dropped(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MessageClaim<'a> {
    pub text: &'a str,
    /// Whether a text, the first argument, is what its writer makes of a commit's message.
    pub is_made_of: fn(&str, &str) -> bool,
}

impl<'a> CommitClaim<'a> {
    /// Says only that the commit exists.
    pub fn of_id(id: Stated<'a, ObjectId>) -> Self {
        Self {
            id,
            tree: None,
            parents: None,
            author: None,
            committer: None,
            messages: Vec::new(),
            note: None,
            diff: None,
            files: Vec::new(),
            quirks: Quirks::default(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct PersonClaim<'a> {
    pub name: Option<Stated<'a, &'a str>>,
    pub email: Option<Stated<'a, &'a str>>,
    pub time: Option<Stated<'a, PrintedTime<'a>>>,
}

/// All changes of a commit, with both sides in full, and renames as JGit pairs them.
pub(crate) type DiffClaim<'a> = Stated<'a, Vec<Change<'a>>>;

/// All entries of a tree, or all files under it or under one of its directories.
#[derive(Debug)]
pub(crate) struct TreeClaim<'a> {
    pub id: Stated<'a, ObjectId>,
    pub entries: Stated<'a, Vec<TreeEntryClaim<'a>>>,
}

#[derive(Debug)]
pub(crate) struct TreeEntryClaim<'a> {
    pub file: Side<'a>,
    pub object_type: &'a str,
    pub size: Option<u64>,
    pub target: Option<&'a str>,
}

/// The keys of an entry's parts, for findings. A million entries cannot each keep their places.
impl TreeEntryClaim<'_> {
    pub const FILE: SideKeys = ["id", "mode", "name"];
    pub const TYPE: &'static str = "type";
    pub const SIZE: &'static str = "size";
    pub const TARGET: &'static str = "target";
}

/// The regular file at a path in a revision.
#[derive(Debug)]
pub(crate) struct FileClaim<'a> {
    pub id: Stated<'a, ObjectId>,
    pub revision: Stated<'a, &'a str>,
    pub path: Stated<'a, &'a str>,
}

#[derive(Debug)]
pub(crate) struct RefClaim<'a> {
    pub name: Stated<'a, &'a str>,
    pub id: Stated<'a, ObjectId>,
    /// What an annotated tag leads to.
    pub peeled: Option<Stated<'a, ObjectId>>,
    /// The ref that a symbolic one stands for.
    pub target: Option<Stated<'a, &'a str>>,
}

/// A ref by its full name.
#[derive(Debug)]
pub(crate) struct SingleRefClaim<'a> {
    pub name: Stated<'a, &'a str>,
    pub id: Stated<'a, ObjectId>,
    pub kind: Option<Stated<'a, ObjectKind>>,
    /// Whether `id` is what an annotated tag leads to, and not the tag.
    pub is_peeled: bool,
    pub peeled: Option<Stated<'a, ObjectId>>,
}

impl<'a> SingleRefClaim<'a> {
    pub fn new(name: Stated<'a, &'a str>, id: Stated<'a, ObjectId>) -> Self {
        Self { name, id, kind: None, is_peeled: false, peeled: None }
    }
}

impl Claim<'_> {
    /// The object that this is about, unless it goes by the names of refs.
    pub fn subject(&self) -> Option<ObjectId> {
        match self {
            Self::Commit(commit) => Some(commit.id.value),
            Self::Tree(tree) => Some(tree.id.value),
            Self::Blob(blob) => Some(blob.id.value),
            Self::Tag(tag) => Some(tag.id.value),
            Self::Signature(signature) => Some(signature.id.value),
            Self::Range(range) => Some(range.head.value),
            Self::Listing(listing) => ObjectId::from_hex(listing.revision.value.as_bytes()).ok(),
            Self::File(_) | Self::Refs(_) | Self::Ref(_) => None,
        }
    }
}
