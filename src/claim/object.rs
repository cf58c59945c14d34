//! What an input says of a blob, an annotated tag or a signature.

use super::{MessageClaim, PersonClaim, Stated};
use crate::repo::{ObjectId, ObjectKind};

#[derive(Clone, Debug)]
pub(crate) struct BlobClaim<'a> {
    pub id: Stated<'a, ObjectId>,
    pub size: Option<Stated<'a, u64>>,
    pub content: Option<Stated<'a, Vec<u8>>>,
    /// The SHA-256 of the content alone, in hex.
    pub sha256: Option<Stated<'a, &'a str>>,
    /// Whether another claim places it in a tree. If none does, the clone must have it.
    pub is_placed: bool,
    /// If an earlier listing finds a symlink at this path, the size and content are the target's.
    pub followed_at: Option<&'a str>,
    /// Whether the server converts text that is not UTF-8.
    pub may_be_converted: bool,
}

#[derive(Debug)]
pub(crate) struct TagClaim<'a> {
    pub id: Stated<'a, ObjectId>,
    pub name: Option<Stated<'a, &'a str>>,
    pub target: Option<Stated<'a, ObjectId>>,
    pub target_kind: Option<Stated<'a, ObjectKind>>,
    /// Whether the target of a tag of a tag may be the object that both lead to, which is false.
    pub may_be_peeled: bool,
    pub tagger: Option<Stated<'a, PersonClaim<'a>>>,
    /// With or without the signature at its end.
    pub message: Option<Stated<'a, MessageClaim<'a>>>,
}

/// Of a commit or a tag. Empty texts say that it is not signed.
#[derive(Debug)]
pub(crate) struct SignatureClaim<'a> {
    pub id: Stated<'a, ObjectId>,
    pub signature: Stated<'a, &'a str>,
    pub payload: Stated<'a, &'a str>,
    /// Whether a tag may be given that of its commit, which is false.
    pub may_be_of_target: bool,
}

impl<'a> BlobClaim<'a> {
    /// Says only that the blob exists.
    pub fn of_id(id: Stated<'a, ObjectId>) -> Self {
        let (size, content, sha256, is_placed, followed_at, may_be_converted) = Default::default();
        Self { id, size, content, sha256, is_placed, followed_at, may_be_converted }
    }
}

impl<'a> TagClaim<'a> {
    /// Says only that the tag exists.
    pub fn of_id(id: Stated<'a, ObjectId>) -> Self {
        let (name, target, target_kind, tagger, message) = Default::default();
        Self { id, name, target, target_kind, may_be_peeled: false, tagger, message }
    }
}
