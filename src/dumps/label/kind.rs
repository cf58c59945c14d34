//! Whether a document is of a kind that its URL can give at all.

use super::answer::{Answer, Fault};
use crate::claim::{Claim, Place};
use crate::dumps::dialect::Dialect;
use crate::dumps::request::Request;
use crate::finding::Code;
use crate::repo::ObjectKind;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Commit,
    Diff,
    Comparison,
    Files,
    Blob,
    Tag,
    Ref,
}

impl Kind {
    fn of(answer: &Answer<'_, '_>) -> Option<Self> {
        Some(match answer.claims.first()? {
            _ if answer.is_range() => Self::Comparison,
            Claim::Commit(commit)
                if answer.dialect == Dialect::GitLab
                    && commit.messages.is_empty()
                    && !commit.files.is_empty() =>
            {
                Self::Diff
            }
            Claim::Commit(_) | Claim::Signature(_) => Self::Commit,
            Claim::Tree(_) | Claim::Listing(_) | Claim::File(_) => Self::Files,
            Claim::Blob(_) | Claim::FollowedBlob { .. } => Self::Blob,
            Claim::Tag(_) => Self::Tag,
            Claim::Ref(_) | Claim::Refs(_) => Self::Ref,
            Claim::Range(_) => Self::Comparison,
        })
    }

    /// The kinds that answer `request`, the usual one first. `None` if the request does not say.
    fn answering(request: &Request, dialect: Dialect) -> Option<&'static [Self]> {
        Some(match request {
            Request::Object { kind, .. } => match (*kind)? {
                ObjectKind::Commit => &[Self::Commit],
                ObjectKind::Tree => &[Self::Files],
                ObjectKind::Blob => &[Self::Blob],
                ObjectKind::Tag => &[Self::Tag],
            },
            Request::Diff(_) => &[Self::Diff],
            Request::Log(_) | Request::PartOfLog { .. } => &[Self::Commit],
            Request::Comparison { .. } => &[Self::Comparison],
            Request::Ref(_) | Request::Refs(_) => &[Self::Ref],
            // What looks like a path there may be the rest of a branch's name.
            Request::Path { .. } if dialect == Dialect::Gitiles => return None,
            Request::Path { .. } => &[Self::Files, Self::Blob],
            Request::About(_) | Request::PerhapsTag(_) => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Diff => "diff",
            Self::Comparison => "comparison",
            Self::Files => "tree or file",
            Self::Blob => "blob",
            Self::Tag => "annotated tag",
            Self::Ref => "ref",
        }
    }
}

pub(super) fn compare<'text>(
    request: &Request,
    answer: &Answer<'_, 'text>,
) -> Option<Fault<'text>> {
    let (asked, own) = (Kind::answering(request, answer.dialect)?, Kind::of(answer)?);
    (!asked.contains(&own)).then(|| Fault {
        part: "the kind",
        asked: asked[0].name().into(),
        own: own.name().into(),
        at: Place::Root,
        code: Code::Misfiled,
    })
}
