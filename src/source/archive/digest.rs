//! What is remembered of a file's content.

use gix::hash::{Kind, hasher};

use crate::repo::{IdSet, ObjectId, ObjectKind};

/// What is known of the commit before the archive is read, which saves time and memory.
pub struct Plan {
    pub hash_kind: Kind,
    /// Where clones of both kinds are given, and the archive has yet to say which it is from.
    pub other_hash_kind: Option<Kind>,
    /// Blobs that the clone can supply, so that their content need not be kept.
    pub known: IdSet,
    pub may_use_lfs: bool,
}

impl Plan {
    /// For a commit that is of one of these kinds.
    pub fn blind(hash_kinds: impl IntoIterator<Item = Kind>) -> Self {
        let mut kinds = hash_kinds.into_iter();
        let hash_kind = kinds.next().unwrap_or_default();
        let other_hash_kind = kinds.find(|&kind| kind != hash_kind);
        Self { hash_kind, other_hash_kind, known: IdSet::default(), may_use_lfs: true }
    }

    /// For an archive that is of this plan's commit or of the other's.
    pub fn or(mut self, other: Self) -> Self {
        let other_kind = Some(other.hash_kind).filter(|&kind| kind != self.hash_kind);
        self.other_hash_kind = self.other_hash_kind.or(other_kind);
        self.known.extend(other.known);
        self.may_use_lfs |= other.may_use_lfs;
        self
    }
}

pub struct Digest {
    id: ObjectId,
    other_id: Option<ObjectId>,
    pub size: u64,
    /// Whether the commit is known to have this blob somewhere.
    pub is_known: bool,
    /// Git LFS's name for the content, where that could matter.
    pub sha256: Option<ObjectId>,
    /// Kept where an expansion or a diff could need it, since a stream cannot be read again.
    pub content: Option<Vec<u8>>,
}

impl Digest {
    /// The blob's id in a clone of this kind.
    pub fn id(&self, kind: Kind) -> ObjectId {
        self.other_id.filter(|id| id.kind() == kind).unwrap_or(self.id)
    }

    pub fn is(&self, blob: ObjectId) -> bool {
        self.id(blob.kind()) == blob
    }

    /// This and [`Self::of_pieces`] fail on content that is part of a SHA-1 collision attack.
    pub fn of_bytes(plan: &Plan, content: Vec<u8>, is_wanted: bool) -> Option<Self> {
        let id = blob_id(plan.hash_kind, &content)?;
        let is_known = plan.known.contains(&id);
        Some(Self {
            id,
            other_id: match plan.other_hash_kind {
                Some(kind) => Some(blob_id(kind, &content)?),
                None => None,
            },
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
        let start = |kind| {
            let mut blob = hasher(kind);
            blob.update(&gix::objs::encode::loose_header(ObjectKind::Blob, size));
            blob
        };
        let (mut blob, mut other) = (start(plan.hash_kind), plan.other_hash_kind.map(start));
        let mut lfs = plan.may_use_lfs.then(|| hasher(Kind::Sha256));
        for piece in pieces {
            blob.update(&piece);
            other.iter_mut().chain(&mut lfs).for_each(|hasher| hasher.update(&piece));
        }
        let id = blob.try_finalize().ok()?;
        let other_id = other.map(|other| other.try_finalize()).transpose().ok()?;
        let sha256 = lfs.and_then(|lfs| lfs.try_finalize().ok());
        Some(Self { id, other_id, size, is_known: plan.known.contains(&id), sha256, content: None })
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
