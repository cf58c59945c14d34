//! What is remembered of a file's content.

use gix::bstr::ByteSlice;
use gix::hash::{Kind, hasher};

use crate::repo::{IdSet, ObjectId, ObjectKind};

/// What is known of the commit before the archive is read, which saves time and memory.
#[derive(Default)]
pub struct ScanPlan {
    pub hash_kind: Kind,
    /// Where clones of both kinds are given.
    pub other_hash_kind: Option<Kind>,
    /// Blobs that the clone can supply, so that their content need not be kept.
    pub known: IdSet,
    pub may_use_lfs: bool,
}

pub struct Digest {
    id: ObjectId,
    other_id: Option<ObjectId>,
    pub size: u64,
    /// Whether the commit is known to have this blob somewhere.
    pub is_known: bool,
    /// Git LFS's name for the content, where that could matter.
    pub sha256: Option<ObjectId>,
    /// Kept where an explanation or a diff could need it, since a stream cannot be read again.
    pub content: Option<Vec<u8>>,
}

impl Digest {
    /// The bytes of `blob`, if the content was kept and is those but for CRLF.
    pub fn blob_by_lf(&self, blob: ObjectId) -> Option<Vec<u8>> {
        let with_lf = self.content.as_ref()?.replace("\r\n", "\n");
        (blob_id(blob.kind(), &with_lf) == Some(blob)).then_some(with_lf)
    }

    /// The blob's id in a clone of this kind.
    pub fn id(&self, kind: Kind) -> ObjectId {
        self.other_id.filter(|id| id.kind() == kind).unwrap_or(self.id)
    }

    pub fn is(&self, blob: ObjectId) -> bool {
        self.id(blob.kind()) == blob
    }

    /// This and [`Self::of_chunks`] fail on content that is part of a SHA-1 collision attack.
    pub fn of_bytes(plan: &ScanPlan, content: Vec<u8>, is_wanted: bool) -> Option<Self> {
        let mut digest = Self::of_chunks(plan, content.len() as u64, [&content], false)?;
        if plan.may_use_lfs && !digest.is_known {
            digest.sha256 = sha256(&content);
        }
        digest.content = (is_wanted || !digest.is_known).then_some(content);
        Some(digest)
    }

    pub fn of_chunks(
        plan: &ScanPlan,
        size: u64,
        chunks: impl IntoIterator<Item = impl AsRef<[u8]>>,
        with_sha256: bool,
    ) -> Option<Self> {
        let start = |kind| {
            let mut blob = hasher(kind);
            blob.update(&gix::objs::encode::loose_header(ObjectKind::Blob, size));
            blob
        };
        let (mut blob, mut other) = (start(plan.hash_kind), plan.other_hash_kind.map(start));
        let mut lfs = with_sha256.then(|| hasher(Kind::Sha256));
        for chunk in chunks {
            blob.update(chunk.as_ref());
            other.iter_mut().chain(&mut lfs).for_each(|hasher| hasher.update(chunk.as_ref()));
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
