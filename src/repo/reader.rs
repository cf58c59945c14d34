//! Hands out objects, each hashed and compared with its id.

use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use super::store::{Budget, Cache, Generations, OBJECT_SIZE_LIMIT, Pack, PackReader, UnpackError};
use super::wide_trees::{Indexes, WideTrees};
use super::{Absence, Commit, IdMap, Object, ObjectError, ObjectId, ObjectKind, Repository, Tree};

/// A reader's caches stay near the size of the processor's. Fresh memory costs more than it saves.
const DELTA_STEPS: Budget = Budget { usual: 6 << 20, most: 64 << 20 };
/// The trees of one commit are nearly all that the next one needs.
const HASHED: Budget = Budget { usual: 4 << 20, most: 32 << 20 };
const PATCHED_BYTES: usize = 16 << 20;
/// However many readers there are, no kind of cache takes more than this in all.
const MAX_TOTAL_BYTES: usize = 256 << 20;

/// The old and the new content of a file. An absent side is the empty blob.
pub(crate) type BlobPair = [ObjectId; 2];
/// The lines that the shortest diff adds and deletes. A binary file has none.
pub(crate) type CountedLines = FxHashMap<BlobPair, Option<[u64; 2]>>;

/// One thread's view of a clone. It is fastest when fed commits in the order of history.
pub(crate) struct Reader<'repo> {
    repo: &'repo Repository,
    /// The pack that last had an object comes first.
    packs: Vec<Arc<Pack>>,
    pack_reader: PackReader,
    /// Objects that are known to hash to their ids.
    pub(super) hashed: Cache<ObjectId>,
    /// More of those: what a patch gave, until the next patch of that file is checked.
    patched: Generations<ObjectId>,
    /// Of the blobs that this reader has hashed, and of those that others have.
    blob_sizes: IdMap<ObjectId, usize>,
    shared_blob_sizes: Arc<IdMap<ObjectId, usize>>,
    counted_lines: Arc<CountedLines>,
    /// How often [`Self::replay`] has declined to start.
    pub(super) declined_replays: usize,
    /// The clone's, as of this reader's last look at a wide tree.
    pub(super) wide_trees: Indexes,
    /// The other clones, each with its reader once an object was sought there.
    others: Vec<(&'repo Repository, Option<Reader<'repo>>)>,
    threads: usize,
}

impl Repository {
    /// One of `threads` readers, whose caches share a fixed budget.
    pub(crate) fn reader(&self, threads: usize) -> Reader<'_> {
        let share = MAX_TOTAL_BYTES / threads.max(1);
        let within_share =
            |Budget { usual, most }| Budget { usual: usual.min(share), most: most.min(share) };
        Reader {
            repo: self,
            packs: self.store.packs(0),
            pack_reader: PackReader::new(within_share(DELTA_STEPS)),
            hashed: Cache::new(within_share(HASHED)),
            patched: Generations::new(within_share(Budget::fixed(PATCHED_BYTES))),
            blob_sizes: IdMap::default(),
            shared_blob_sizes: Arc::default(),
            counted_lines: Arc::default(),
            declined_replays: 0,
            wide_trees: self.memo::<WideTrees>().indexes(),
            others: Vec::new(),
            threads,
        }
    }
}

impl<'repo> Reader<'repo> {
    /// Takes the objects that this clone cannot give from any of `clones`. They are hashed, so
    /// one copy is as good as another. Refs stay this clone's own.
    pub fn backed_by(mut self, clones: impl IntoIterator<Item = &'repo Repository>) -> Self {
        let others = clones.into_iter().filter(|&other| !std::ptr::eq(other, self.repo));
        self.others = others.map(|other| (other, None)).collect();
        self
    }

    /// Whether this clone itself lists the object.
    pub fn holds(&self, id: ObjectId) -> bool {
        self.place_in_packs(id).is_some()
            || id.kind() == self.repo.hash_kind() && self.repo.store.lists_loose(id)
    }

    /// The number of a pack of this clone that lists the object, and its offset there.
    pub fn place_in_packs(&self, id: ObjectId) -> Option<(usize, u64)> {
        if id.kind() != self.repo.hash_kind() {
            return None;
        }
        packs_to_ask(self.repo, &self.packs, id)
            .find_map(|pack| Some((pack.number, pack.offset_of(id)?)))
    }

    pub fn repo(&self) -> &'repo Repository {
        self.repo
    }

    /// This clone, and then those that back it.
    pub fn repos(&self) -> impl Iterator<Item = &'repo Repository> + '_ {
        [self.repo].into_iter().chain(self.others.iter().map(|(repo, _)| *repo))
    }

    pub fn commit(&mut self, id: ObjectId) -> Result<Commit, ObjectError> {
        let kind = ObjectKind::Commit;
        Commit::parse(id, self.read_as(id, kind)?).ok_or(ObjectError::Malformed { id, kind })
    }

    pub fn tree(&mut self, id: ObjectId) -> Result<Tree, ObjectError> {
        Ok(Tree { id, object: self.read_as(id, ObjectKind::Tree)? })
    }

    pub fn blob(&mut self, id: ObjectId) -> Result<Object, ObjectError> {
        self.read_as(id, ObjectKind::Blob)
    }

    /// The size of a blob that was read and hashed, now or earlier.
    pub fn blob_size(&mut self, id: ObjectId) -> Result<usize, ObjectError> {
        const MAX_REMEMBERED: usize = 200_000;
        if let Some(&size) = self.shared_blob_sizes.get(&id).or_else(|| self.blob_sizes.get(&id)) {
            return Ok(size);
        }
        let size = self.blob(id)?.data.len();
        if self.blob_sizes.len() == MAX_REMEMBERED {
            self.blob_sizes.clear();
        }
        self.blob_sizes.insert(id, size);
        Ok(size)
    }

    /// Whether `content` hashes to `id`. If so it is kept, since the next patch applies to it.
    pub fn is_blob(&mut self, id: ObjectId, content: &Bytes) -> bool {
        if let Some(known) = self.hashed.get(id) {
            return known.kind == ObjectKind::Blob && known.data == content;
        }
        let blob = Object::new(ObjectKind::Blob, content.clone());
        let is_blob = blob.hash(id.kind()).is_ok_and(|actual| actual == id);
        // Without the second test, a partial clone's verdicts would depend on the order of work.
        if is_blob && self.place_in_packs(id).is_some() {
            self.patched.insert(id, blob);
        }
        is_blob
    }

    /// Spares this reader the blobs that other readers of the same clone have hashed.
    pub fn know_hashed_blobs(&mut self, sizes: Arc<IdMap<ObjectId, usize>>) {
        self.shared_blob_sizes = sizes;
    }

    /// Spares this reader's checks the changes that were counted ahead of them.
    pub fn know_counted_lines(&mut self, counts: Arc<CountedLines>) {
        self.counted_lines = counts;
    }

    pub fn counted_lines(&self) -> &CountedLines {
        &self.counted_lines
    }

    /// Spares this reader a commit that another reader of the same clone has hashed.
    pub fn know_commit(&mut self, commit: &Commit) {
        self.hashed.insert(commit.id, commit.object.clone());
    }

    pub fn object(&mut self, id: ObjectId) -> Result<Object, ObjectError> {
        self.require(id, None)
    }

    /// Whether any clone has a copy of the object, even a damaged one.
    pub fn has(&mut self, id: ObjectId) -> bool {
        !matches!(self.object(id), Err(ObjectError::Missing { .. }))
    }

    /// The same for what a check can do without. A thin clone takes no note of the miss.
    pub fn has_at_hand(&mut self, id: ObjectId) -> bool {
        !matches!(self.read(id, None), Err(ObjectError::Missing { .. }))
    }

    /// Follows annotated tags to the first object that is not one.
    pub fn peel(&mut self, mut id: ObjectId) -> Result<(ObjectId, ObjectKind), ObjectError> {
        loop {
            let object = self.object(id)?;
            let kind = object.kind;
            if kind != ObjectKind::Tag {
                return Ok((id, kind));
            }
            let target = super::commit::read_id_line(&mut &*object.data, "object ", id.kind());
            id = target.ok_or(ObjectError::Malformed { id, kind })?;
        }
    }

    /// The tree that a tag, a commit or a tree stands for.
    pub fn peel_to_tree(&mut self, id: ObjectId) -> Result<ObjectId, ObjectError> {
        match self.peel(id)? {
            (tree, ObjectKind::Tree) => Ok(tree),
            (id, _) => Ok(self.commit(id)?.tree),
        }
    }

    /// Makes up an object that only this reader has.
    #[cfg(any(fuzzing, test))]
    pub fn add_in_memory(&mut self, kind: ObjectKind, data: Vec<u8>) -> ObjectId {
        let object = Object::new(kind, data);
        let id = object.hash(self.repo.hash_kind()).expect("no collision");
        self.hashed.insert(id, object);
        id
    }

    fn read_as(&mut self, id: ObjectId, expected: ObjectKind) -> Result<Object, ObjectError> {
        let object = self.require(id, Some(expected))?;
        if object.kind != expected {
            return Err(ObjectError::WrongKind { id, expected, actual: object.kind });
        }
        Ok(object)
    }

    fn require(&mut self, id: ObjectId, kind: Option<ObjectKind>) -> Result<Object, ObjectError> {
        self.read(id, kind).inspect_err(|error| {
            if let ObjectError::Missing { .. } = error {
                self.repo.note_missing(id, kind);
            }
        })
    }

    fn read(&mut self, id: ObjectId, kind: Option<ObjectKind>) -> Result<Object, ObjectError> {
        self.read_own(id, kind).or_else(|error| {
            let found = self.others.iter_mut().find_map(|(repo, reader)| {
                reader.get_or_insert_with(|| repo.reader(self.threads)).read_own(id, kind).ok()
            });
            found.ok_or(error)
        })
    }

    fn read_own(&mut self, id: ObjectId, kind: Option<ObjectKind>) -> Result<Object, ObjectError> {
        if let Some(object) = self.hashed.get(id) {
            return Ok(object);
        } else if let Some(object) = self.patched.remove(id) {
            self.hashed.insert(id, object.clone());
            return Ok(object);
        }
        let origin = &self.repo.origin;
        let missing = || ObjectError::Missing { id, kind, origin: origin.clone() };
        if id.kind() != self.repo.hash_kind() {
            return Err(missing());
        }
        // Git knows these two without storing them.
        if id.is_empty_tree() || id.is_empty_blob() {
            let kind = if id.is_empty_tree() { ObjectKind::Tree } else { ObjectKind::Blob };
            return Ok(Object::new(kind, Vec::new()));
        }

        let mut fault = None;
        let mut found = self.find_sound_copy(id, &mut fault);
        if found.is_none() && self.open_new_packs() {
            found = self.find_sound_copy(id, &mut fault);
        }
        match (found, fault) {
            (Some(object), _) => {
                self.hashed.insert(id, object.clone());
                Ok(object)
            }
            (None, Some(UnpackError::TooLarge)) => {
                Err(ObjectError::TooLarge { id, limit: OBJECT_SIZE_LIMIT })
            }
            (None, Some(UnpackError::Damaged(reason))) => Err(ObjectError::Damaged { id, reason }),
            (None, None) if origin.absence_of(kind) == Absence::Partial => Err(missing()),
            (None, None) => Err(match self.repo.store.damage_that_hides_objects() {
                Some(damage) => {
                    ObjectError::Damaged { id, reason: format!("it cannot be found, and {damage}") }
                }
                None => missing(),
            }),
        }
    }

    /// Tries each copy of an object in turn, and leaves in `fault` why one was no good.
    fn find_sound_copy(&mut self, id: ObjectId, fault: &mut Option<UnpackError>) -> Option<Object> {
        let mut if_sound = |copy: Result<Object, UnpackError>| {
            copy.and_then(|object| verify(id, object)).map_err(|error| *fault = Some(error)).ok()
        };
        let packed = packs_to_ask(self.repo, &self.packs, id).enumerate().find_map(|(at, pack)| {
            Some((at, if_sound(self.pack_reader.unpack(pack, pack.offset_of(id)?))?))
        });
        if let Some((at, object)) = packed {
            self.packs[..=at].rotate_right(1);
            return Some(object);
        }
        self.repo.store.loose(id).find_map(if_sound)
    }

    fn open_new_packs(&mut self) -> bool {
        self.repo.store.find_new_packs();
        let known = self.packs.len();
        self.packs.extend(self.repo.store.packs(known));
        self.packs.len() > known
    }
}

/// The first few `packs`, and the others unless none of them has `id`.
fn packs_to_ask<'a>(
    repo: &Repository,
    packs: &'a [Arc<Pack>],
    id: ObjectId,
) -> impl Iterator<Item = &'a Arc<Pack>> {
    const FEW: usize = 8;
    let is_worth_asking = move |&(at, _): &(usize, _)| at != FEW || repo.store.may_have_packed(id);
    packs.iter().enumerate().take_while(is_worth_asking).map(|(_, pack)| pack)
}

fn verify(id: ObjectId, object: Object) -> Result<Object, UnpackError> {
    match object.hash(id.kind())? {
        actual if actual == id => Ok(object),
        actual => Err(UnpackError::Damaged(format!("its content hashes to {actual}"))),
    }
}
