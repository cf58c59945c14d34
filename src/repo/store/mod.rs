//! Where a clone's objects lie, and how they are unpacked. Nothing here checks a hash.
//!
//! This stands on gitoxide's pack and loose-object files rather than on its object database,
//! which inflates the same delta bases again and again, and reports an unreadable index as a
//! missing object.

mod cache;
mod delta;
mod loose;
mod object;
mod pack;
mod unpack;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use gix::hash::Prefix;
use gix::odb::loose::{Options as LooseOptions, Store as LooseStore};

pub(super) use self::cache::{Budget, Cache, Generations};
pub(crate) use self::object::Object;
pub(super) use self::object::{MAX_OBJECT_SIZE, OBJECT_SIZE_LIMIT, UnpackError};
pub(super) use self::pack::Pack;
pub(super) use self::unpack::PackReader;
use super::ObjectId;
use crate::parallel::lock;

pub(super) struct Store {
    pub hash_kind: gix::hash::Kind,
    /// The clone's own object directory, then its alternates.
    directories: Vec<LooseStore>,
    packs: Mutex<Packs>,
}

/// Every pack seen so far. A mapped pack stays readable after `git gc` removes its file.
#[derive(Default)]
struct Packs {
    open: Vec<Arc<Pack>>,
    tried: BTreeSet<PathBuf>,
    /// Why some files could not be opened. A missing object may be in one of them.
    faults: Vec<String>,
    /// How many of `open` have had their index verified.
    verified: usize,
    /// When each pack directory had last changed, as of the last look into it.
    changed_at: Vec<Option<SystemTime>>,
    /// The lookups that a search of every pack has cost so far.
    lookups: usize,
    objects: usize,
    /// The first bytes of every packed id, sorted, once those lookups have cost more than this list.
    all_ids: Option<Arc<[u64]>>,
}

impl Store {
    pub fn open(object_dirs: Vec<PathBuf>, hash_kind: gix::hash::Kind) -> Self {
        let mut packs = Packs::default();
        let options =
            LooseOptions { alloc_limit_bytes: Some(MAX_OBJECT_SIZE), ..Default::default() };
        let directories = with_alternates(object_dirs, &mut packs.faults)
            .into_iter()
            .map(|dir| LooseStore::at_opts(dir, hash_kind, options))
            .collect();
        let store = Self { hash_kind, directories, packs: Mutex::new(packs) };
        store.find_new_packs();
        store
    }

    pub fn of_unindexed_pack(path: &Path, hash_kind: gix::hash::Kind) -> Result<Self, UnpackError> {
        let open = vec![Arc::new(unpack::scan_pack(path, hash_kind)?)];
        let packs = Packs { open, ..Packs::default() };
        Ok(Self { hash_kind, directories: Vec::new(), packs: Mutex::new(packs) })
    }

    /// The packs found so far, but for the first `known`.
    pub fn packs(&self, known: usize) -> Vec<Arc<Pack>> {
        lock(&self.packs).open[known..].to_vec()
    }

    /// Whether it is worth asking each pack for `id`. An object that the clone lacks would
    /// otherwise cost a lookup in every one.
    pub fn may_have_packed(&self, id: ObjectId) -> bool {
        let start = |id: ObjectId| {
            id.as_slice().first_chunk().map_or(0, |&bytes| u64::from_be_bytes(bytes))
        };
        let packs = &mut *lock(&self.packs);
        packs.lookups += packs.open.len();
        if packs.all_ids.is_none() && packs.lookups > packs.objects {
            let mut ids: Vec<_> =
                packs.open.iter().flat_map(|pack| pack.ids()).map(start).collect();
            ids.sort_unstable();
            packs.all_ids = Some(ids.into());
        }
        packs.all_ids.as_ref().is_none_or(|ids| ids.binary_search(&start(id)).is_ok())
    }

    /// Looks for packs that a concurrent `git gc` or `git fetch` has written.
    pub fn find_new_packs(&self) {
        // A directory can change again within one tick of the file system's clock.
        const TICK: Duration = Duration::from_millis(20);
        let times =
            self.directories.iter().map(|dir| dir.path().join("pack").metadata()?.modified());
        let changed_at: Vec<_> = times.map(Result::ok).collect();
        let mut packs = lock(&self.packs);
        if packs.changed_at == changed_at {
            return;
        }
        let is_recent = |time: &SystemTime| time.elapsed().is_ok_and(|age| age < TICK);
        packs.changed_at =
            if changed_at.iter().flatten().any(is_recent) { Vec::new() } else { changed_at };

        let entries =
            self.directories.iter().filter_map(|dir| dir.path().join("pack").read_dir().ok());
        let mut indices: Vec<PathBuf> =
            entries.flatten().flatten().map(|entry| entry.path()).collect();
        indices.retain(|path| path.extension().is_some_and(|extension| extension == "idx"));
        indices.sort();
        for index in indices {
            if packs.tried.contains(&index) {
                continue;
            }
            match Pack::open(&index, self.hash_kind, packs.open.len()) {
                Ok(pack) => {
                    log::debug!("opened {index:?}, a pack of {} objects", pack.data.num_objects());
                    packs.objects += pack.data.num_objects() as usize;
                    (packs.lookups, packs.all_ids) = (0, None);
                    packs.open.push(Arc::new(pack));
                }
                // Git is in the middle of writing or removing this one.
                Err(_) if !index.exists() || !index.with_extension("pack").exists() => continue,
                Err(reason) => packs.faults.push(unreadable(&index, reason)),
            }
            packs.tried.insert(index);
        }
    }

    pub fn has_promisor_pack(&self) -> bool {
        lock(&self.packs).tried.iter().any(|index| index.with_extension("promisor").exists())
    }

    /// Damage that could hide an object which the clone does hold.
    pub fn damage_that_hides_objects(&self) -> Option<String> {
        let packs = &mut *lock(&self.packs);
        packs
            .faults
            .extend(packs.open[packs.verified..].iter().filter_map(|pack| pack.index_damage()));
        packs.verified = packs.open.len();
        packs.faults.first().cloned()
    }

    pub fn lists_loose(&self, id: ObjectId) -> bool {
        self.directories.iter().any(|dir| dir.contains(&id))
    }

    /// Each loose copy of an object.
    pub fn loose(&self, id: ObjectId) -> impl Iterator<Item = Result<Object, UnpackError>> {
        self.directories.iter().filter_map(move |dir| loose::read(dir, id))
    }

    pub fn ids_starting_with(&self, prefix: Prefix) -> BTreeSet<ObjectId> {
        let mut loose = std::collections::HashSet::new();
        for dir in &self.directories {
            // An unreadable directory only means fewer candidates.
            let _ = dir.lookup_prefix(prefix, Some(&mut loose));
        }
        let packs = self.packs(0);
        packs.iter().flat_map(|pack| pack.ids_starting_with(prefix)).chain(loose).collect()
    }
}

/// `dirs` and their alternates. As in Git, a relative one starts at the directory that lists it.
fn with_alternates(dirs: Vec<PathBuf>, faults: &mut Vec<String>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(dirs.into_iter().rev());
    while let Some(dir) = pending.pop() {
        match dir.canonicalize().and_then(|dir| dir.read_dir().map(|_| dir)) {
            Ok(dir) if found.contains(&dir) => {}
            Ok(dir) => {
                log::debug!("reading objects from {dir:?}");
                let listed = std::fs::read(dir.join("info/alternates")).unwrap_or_default();
                let alternates = gix::odb::alternate::parse(&listed).unwrap_or_default();
                pending.extend(alternates.iter().rev().map(|alternate| dir.join(alternate)));
                found.push(dir);
            }
            Err(error) => faults.push(unreadable(&dir, error)),
        }
    }
    found
}

/// Says why `path` is skipped.
fn unreadable(path: &Path, reason: impl std::fmt::Display) -> String {
    log::debug!("skipped {path:?}: {reason}");
    format!("{} cannot be read: {reason}", path.display())
}

#[cfg(any(fuzzing, test))]
pub(crate) fn try_delta(base: &[u8], delta: &[u8]) {
    drop(delta::apply(base, delta));
}
