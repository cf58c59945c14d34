//! Findings for what a clone cannot give. None of them calls a claim false.

use super::{Absence, History, ObjectError, ObjectId, ObjectKind, RefsError, RevisionError};
use crate::finding::{Code, Finding, Lack, Want};

impl Lack {
    pub fn of(error: &ObjectError) -> Option<Self> {
        let ObjectError::Missing { id, kind, origin } = error else { return None };
        let want =
            if *kind == Some(ObjectKind::Blob) { Want::Blob(*id) } else { Want::Object(*id) };
        Some(Self { origin: origin.clone(), want })
    }
}

impl Finding {
    /// For a check that a partial clone stopped before it knew which blobs it needs. Fetching only
    /// the missing trees would leave out the blobs under those that the clone has.
    pub(crate) fn lacking_all_under(self, trees: &[ObjectId]) -> Self {
        let origin = self.lacks.first().map(|lack| lack.origin.clone());
        let Some(origin) = origin.filter(|origin| origin.is_partial) else { return self };
        self.lacking(
            trees
                .iter()
                .filter(|tree| !tree.is_empty_tree())
                .map(|tree| Lack { origin: origin.clone(), want: Want::Object(*tree) }),
        )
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

    /// Says that a search passed over damaged objects, if it did. A clone may well lack others.
    pub(crate) fn of_damage(errors: &[ObjectError]) -> Option<Self> {
        errors.iter().find(|error| matches!(error, ObjectError::Damaged { .. })).map(Self::from)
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

impl From<&RefsError> for Finding {
    fn from(error: &RefsError) -> Self {
        Self::new(Code::UnreadableRefs, error.to_string())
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
