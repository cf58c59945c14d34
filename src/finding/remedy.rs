//! What a user can do about a finding. `report/remedy.rs` has the words.
//!
//! Which flags exist depends on the command, so a later stage may swap one remedy for another.

use std::sync::Arc;

use gix::ObjectId;

use super::Code;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Remedy {
    /// What is odd about the input, or what to change in it. It names no flag of ours.
    Advice(Arc<str>),
    Accept(Accept),
    NameCommit(Doubt),
    Fetch(Fetch),
    Download(Download),
    Repair(Repair),
    Column(Column),
    /// Fetch the response again.
    AskAgain,
    /// Fetch the ref or the note, or allow this code.
    FetchOrAllow(Code),
    /// The same, for a moved ref that the clone's or the `unit`'s may be the newer of.
    FetchIfNewer {
        unit: &'static str,
    },
    Exclude,
    AllowOrExclude,
    MendOrExclude,
    ExcludeOrAccept,
    /// Follow this advice, or leave the file out.
    OrExclude(Arc<str>),
    /// The limit on a document, which the message has named or not.
    RaiseLimit {
        is_named: bool,
    },
    /// The response is at this pointer of a wrapper.
    Unwrap(Arc<str>),
    OtherRenameLimit,
    /// Name the zone of a "server" or a "table".
    NameZone {
        of: &'static str,
    },
    AddSubmoduleClone,
    /// `source` is quoted for a shell.
    CloneSubmodule {
        source: Arc<str>,
        commit: ObjectId,
    },
    TrustAnother,
}

/// Something to do with an accept file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Accept {
    IfMeant,
    BuiltFile,
    NoCode,
    ChangedText,
    Expansion,
    Omission,
    MissingModule,
    OtherCode(Box<[ObjectId; 2]>),
    Source,
    Setting,
    UnknownField,
    Vendored,
    Repository,
    /// A line that passes a package unproven, which `--write-accept` leaves to a person.
    ByHand {
        line: Arc<str>,
        instead_of: Option<Box<Remedy>>,
    },
    WithoutChecksum {
        line: Arc<str>,
    },
    StaleLine,
    AmbiguousLine,
}

/// Why the user should say which commit or directory an archive is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Doubt {
    Unreachable,
    SeveralCommits,
    NoTag,
    NoRelease,
    OtherRelease,
    OtherPackage,
    NoDirectory,
}

/// How to get a clone, or what one lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fetch {
    /// This command gets all that the run lacked.
    Missing(Arc<str>),
    WithFlag,
    WithFlagOr(Arc<str>),
    Anew,
    /// The message has the cause of the failure.
    Again,
    Failed(Arc<str>),
    NameClones,
    NameRepository,
}

/// How to get a locked file, each with its command.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Download {
    ToCache(Arc<str>),
    /// Into `downloads`.
    ToDirectory(Arc<str>),
    ByHand,
    /// The files of a release that are not here, while others are.
    Rest(Option<Arc<str>>),
    /// The same, and their registry does not have them either.
    Gone,
}

/// What `--repair-to` can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Repair {
    FailedDownload,
    NotJson,
    Misfiled,
    NoTreeDiff,
    Gap,
}

/// What to say of a table's column. A fact is given by its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Column {
    Map {
        fact: &'static str,
        column: Arc<str>,
    },
    /// Check `fact` in `holder`, which is `column` or one of its keys.
    MapOrLeaveOut {
        fact: &'static str,
        holder: Arc<str>,
        column: Arc<str>,
    },
    /// The column holds objects, and this is one of their keys.
    MapKey {
        fact: &'static str,
        key: Arc<str>,
    },
    Empty(Arc<str>),
    SeemsToHold {
        fact: &'static str,
        column: Arc<str>,
    },
    OtherZone,
    NoHeader,
    /// A quoted cell of this column may hide rows.
    ProveOrQuote(Arc<str>),
    /// The input is what Git prints for people.
    WriteTable,
}

macro_rules! remedies_from {
    ($($variant:ident($from:ty)),*) => {$(
        impl From<$from> for Remedy {
            fn from(from: $from) -> Self {
                Self::$variant(from.into())
            }
        }
    )*};
}

remedies_from!(
    Advice(&str),
    Advice(String),
    Accept(Accept),
    NameCommit(Doubt),
    Fetch(Fetch),
    Download(Download),
    Repair(Repair),
    Column(Column)
);
