//! Whether a document is of a kind that its URL can give at all.

use super::answer::{Answer, Fault};
use crate::claim::{Claim, Place};
use crate::dumps::dialect::Dialect;
use crate::dumps::request::Request;
use crate::finding::Code;
use crate::repo::ObjectKind;

/// By its name in messages.
#[derive(PartialEq)]
struct Kind(&'static str);

impl Kind {
    const COMMIT: Self = Self("commit");
    const DIFF: Self = Self("diff");
    const COMPARISON: Self = Self("comparison");
    const FILES: Self = Self("tree or file");
    const BLOB: Self = Self("blob");
    const TAG: Self = Self("annotated tag");
    const REF: Self = Self("ref");

    fn of(answer: &Answer<'_, '_>) -> Option<Self> {
        Some(match answer.claims.first()? {
            _ if answer.is_range() => Self::COMPARISON,
            Claim::Commit(commit)
                if answer.dialect == Dialect::GitLab
                    && commit.messages.is_empty()
                    && !commit.files.is_empty() =>
            {
                Self::DIFF
            }
            Claim::Commit(_) | Claim::Signature(_) => Self::COMMIT,
            Claim::Tree(_) | Claim::Listing(_) | Claim::File(_) => Self::FILES,
            Claim::Blob(_) => Self::BLOB,
            Claim::Tag(_) => Self::TAG,
            Claim::Ref(_) | Claim::Refs(_) => Self::REF,
            Claim::Range(_) => Self::COMPARISON,
        })
    }

    /// The kinds that answer `request`, the usual one first. `None` if the request does not say.
    fn answering(request: &Request, dialect: Dialect) -> Option<&'static [Self]> {
        Some(match request {
            Request::Object { kind, .. } => match (*kind)? {
                ObjectKind::Commit => &[Self::COMMIT],
                ObjectKind::Tree => &[Self::FILES],
                ObjectKind::Blob => &[Self::BLOB],
                ObjectKind::Tag => &[Self::TAG],
            },
            Request::Diff(_) => &[Self::DIFF],
            Request::Log(..) => &[Self::COMMIT],
            Request::Comparison { .. } => &[Self::COMPARISON],
            Request::Ref(_) | Request::Refs(_) => &[Self::REF],
            // What looks like a path there may be the rest of a branch's name.
            Request::Path { .. } if dialect == Dialect::Gitiles => return None,
            Request::Path { .. } => &[Self::FILES, Self::BLOB],
            Request::About(_) | Request::PerhapsTag(_) => return None,
        })
    }
}

pub(super) fn compare<'text>(
    request: &Request,
    answer: &Answer<'_, 'text>,
) -> Option<Fault<'text>> {
    let (asked, own) = (Kind::answering(request, answer.dialect)?, Kind::of(answer)?);
    (!asked.contains(&own)).then(|| Fault {
        part: "the kind",
        asked: asked[0].0.into(),
        own: own.0.into(),
        at: Place::Root,
        code: Code::Misfiled,
    })
}
