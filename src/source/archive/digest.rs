//! What is remembered of a file's content.

use gix::hash::{Kind, hasher};

use crate::repo::{IdSet, ObjectId, ObjectKind};

/// What is known of the commit before the archive is read, which saves time and memory.
pub struct Plan {
    pub hash_kind: Kind,
    /// Blobs that the clone can supply, so that their content need not be kept.
    pub known: IdSet,
    pub may_use_lfs: bool,
}

impl Plan {
    pub fn blind(hash_kind: Kind) -> Self {
        Self { hash_kind, known: IdSet::default(), may_use_lfs: true }
    }
}

pub struct Digest {
    pub id: ObjectId,
    pub size: u64,
    /// Whether the commit is known to have this blob somewhere.
    pub is_known: bool,
    /// Git LFS's name for the content, where that could matter.
    pub sha256: Option<ObjectId>,
    /// Kept where an expansion or a diff could need it, since a stream cannot be read again.
    pub content: Option<Vec<u8>>,
}

/// Both fail on content that is part of a SHA-1 collision attack.
impl Digest {
    pub fn of_bytes(plan: &Plan, content: Vec<u8>, is_wanted: bool) -> Option<Self> {
        let id = blob_id(plan.hash_kind, &content)?;
        let is_known = plan.known.contains(&id);
        Some(Self {
            id,
            size: content.len() as u64,
            is_known,
            sha256: (plan.may_use_lfs && !is_known).then(|| sha256(&content)).flatten(),
            content: (is_wanted || !is_known).then_some(content),
        })
    }

    pub fn of_pieces(
        plan: &Plan,
        size: u64,
        pieces: impl Iterator<Item = Vec<u8>>,
    ) -> Option<Self> {
        let mut blob = hasher(plan.hash_kind);
        blob.update(&gix::objs::encode::loose_header(ObjectKind::Blob, size));
        let mut lfs = plan.may_use_lfs.then(|| hasher(Kind::Sha256));
        for piece in pieces {
            blob.update(&piece);
            lfs.iter_mut().for_each(|lfs| lfs.update(&piece));
        }
        let id = blob.try_finalize().ok()?;
        let sha256 = lfs.and_then(|lfs| lfs.try_finalize().ok());
        Some(Self { id, size, is_known: plan.known.contains(&id), sha256, content: None })
    }
}

pub fn blob_id(kind: Kind, content: &[u8]) -> Option<ObjectId> {
    gix::objs::compute_hash(kind, ObjectKind::Blob, content).ok()
}

pub fn sha256(content: &[u8]) -> Option<ObjectId> {
    let mut hasher = hasher(Kind::Sha256);
    hasher.update(content);
    hasher.try_finalize().ok()
}
