//! Findings for what a clone or an input cannot give. None of them calls a claim false.

use std::sync::Arc;

use super::{Code, Finding};
use crate::input::InputError;
use crate::jgit::{NoteError, UnsupportedEncoding};
use crate::repo::{
    Absence, History, ObjectError, ObjectId, ObjectKind, Origin, RefsError, RevisionError,
};

/// Something to fetch into a clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lack {
    pub origin: Arc<Origin>,
    /// An id or a refspec, as `git fetch` takes it.
    pub want: String,
    pub kind: Option<ObjectKind>,
}

impl Lack {
    pub fn of(error: &ObjectError) -> Option<Self> {
        let ObjectError::Missing { id, kind, origin } = error else { return None };
        Some(Self { origin: origin.clone(), want: id.to_string(), kind: *kind })
    }

    /// The server's ref of this full name, which may end in `*`. A branch goes to where
    /// `git clone` would have put it, and any other ref under its own name, if Git finds that safe.
    pub fn of_ref(origin: &Arc<Origin>, name: &str) -> Option<Self> {
        gix::validate::reference::name(name.trim_end_matches("/*").into()).ok()?;
        let want = match name.strip_prefix("refs/")?.strip_prefix("heads/") {
            Some(branch) => format!("+{name}:refs/remotes/{}/{branch}", origin.remote.as_ref()?),
            None => format!("{name}:{name}"),
        };
        Some(Self { origin: origin.clone(), want, kind: None })
    }

    /// Every branch and tag, for when there is no telling which one is meant.
    pub fn of_branches_and_tags(origin: &Arc<Origin>) -> impl Iterator<Item = Self> {
        ["refs/heads/*", "refs/tags/*"].into_iter().filter_map(|name| Self::of_ref(origin, name))
    }
}

impl Finding {
    pub(crate) fn lacking(mut self, lacks: impl IntoIterator<Item = Lack>) -> Self {
        self.lacks.extend(lacks);
        self
    }

    /// For a check that a partial clone stopped before it knew which blobs it needs. Fetching only
    /// the missing trees would leave out the blobs under those that the clone has.
    pub(crate) fn lacking_all_under(self, trees: &[ObjectId]) -> Self {
        let origin = self.lacks.first().map(|lack| lack.origin.clone());
        let Some(origin) = origin.filter(|origin| origin.is_partial) else { return self };
        self.lacking(trees.iter().filter(|tree| !tree.is_empty_tree()).map(|tree| Lack {
            origin: origin.clone(),
            want: tree.to_string(),
            kind: Some(ObjectKind::Tree),
        }))
    }

    /// For a parent that could not be read.
    pub(crate) fn of_parent(error: &ObjectError, child: ObjectId) -> Self {
        let ObjectError::Missing { id, origin, .. } = error else { return error.into() };
        let why = match origin.is_shallow {
            true if origin.remote.is_none() => "the bundle is incremental",
            true => "the clone is shallow",
            false => "its history is incomplete",
        };
        let message =
            format!("the clone lacks {id}, the parent of {}: {why}", child.to_hex_with_len(12));
        Self::new(Code::MissingParent, message).lacking(Lack::of(error))
    }

    /// Says that a range could not be listed, if so.
    pub(crate) fn of_history(history: &History) -> Option<Self> {
        let unexplored = if history.doubtful.is_empty() { &[] } else { &history.unexplored[..] };
        Self::of_errors(&[&history.cut_short, unexplored].concat()).map(Self::cutting_range_short)
    }

    pub(crate) fn cutting_range_short(self) -> Self {
        let code = if self.lacks.is_empty() { self.code } else { Code::RangeCutShort };
        Self {
            code,
            message: format!("the range cannot be listed to its end, because {}", self.message),
            ..self
        }
    }

    /// One finding for a walk that met several errors, which remembers all that is lacking.
    pub(crate) fn of_errors(errors: &[ObjectError]) -> Option<Self> {
        let (first, rest) = errors.split_first()?;
        Some(Self::from(first).lacking(rest.iter().filter_map(Lack::of)))
    }
}

impl From<&ObjectError> for Finding {
    fn from(error: &ObjectError) -> Self {
        match error {
            ObjectError::Missing { kind, origin, .. } => {
                let code = match kind {
                    Some(ObjectKind::Commit) => Code::MissingCommit,
                    Some(ObjectKind::Tree) => Code::MissingTree,
                    Some(ObjectKind::Blob) => Code::MissingBlob,
                    Some(ObjectKind::Tag) | None => Code::MissingObject,
                };
                let why = match origin.absence_of(*kind) {
                    Absence::Partial => "it is a partial clone",
                    Absence::Shallow if origin.remote.is_none() => {
                        "it is an incremental bundle, or this is from another repository"
                    }
                    Absence::Shallow => "it is shallow, or this is from another repository",
                    Absence::NotFetched => "it was not fetched, or is from another repository",
                };
                Self::new(code, format!("{error}: {why}")).lacking(Lack::of(error))
            }
            ObjectError::Damaged { .. } => Self::new(Code::DamagedObject, error.to_string())
                .hint("run `git fsck` in the clone, or clone it again"),
            ObjectError::WrongKind { .. } | ObjectError::Malformed { .. } => {
                Self::new(Code::MalformedObject, error.to_string())
            }
            ObjectError::TooLarge { .. } => Self::new(Code::ObjectTooLarge, error.to_string()),
        }
    }
}

impl From<&InputError> for Finding {
    fn from(error: &InputError) -> Self {
        match error {
            InputError::Unreadable(message) => Self::new(Code::Unreadable, message),
            InputError::CutOff(message) | InputError::Corrupt(message) => {
                Self::new(Code::CorruptArchive, message)
            }
            InputError::Limit(message) => Self::new(Code::LimitExceeded, message),
        }
    }
}

impl From<&RefsError> for Finding {
    fn from(error: &RefsError) -> Self {
        Self::new(Code::UnreadableRefs, error.to_string())
    }
}

impl From<&NoteError> for Finding {
    fn from(error: &NoteError) -> Self {
        match error {
            NoteError::Refs(error) => error.into(),
            NoteError::Object(error) => error.into(),
        }
    }
}

impl From<&UnsupportedEncoding> for Finding {
    fn from(error: &UnsupportedEncoding) -> Self {
        Self::new(Code::UnsupportedEncoding, error.to_string())
    }
}

impl From<&RevisionError> for Finding {
    fn from(error: &RevisionError) -> Self {
        match error {
            RevisionError::Object(wrong @ ObjectError::WrongKind { .. }) => {
                Self::new(Code::BadRevision, wrong.to_string())
            }
            RevisionError::Object(error) => error.into(),
            RevisionError::Refs(error) => error.into(),
            RevisionError::Unknown(_)
            | RevisionError::Ambiguous(_)
            | RevisionError::Unsupported(_) => Self::new(Code::BadRevision, error.to_string()),
        }
    }
}
