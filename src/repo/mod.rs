//! The only code that reads a clone. Every object that leaves it has been hashed.
//!
//! Replace refs, grafts, commit-graphs and multi-pack indices are never consulted, and of the
//! clone's configuration only the storage formats and its remotes are read.

mod bundle;
mod commit;
mod environment;
mod error;
mod findings;
mod graph;
mod lookup;
mod memo;
mod open;
mod range;
mod reader;
mod ref_files;
mod ref_storage;
mod refs;
mod reftable;
mod remotes;
mod replay;
mod revision;
mod store;
mod thin;
mod tree;
mod upstream;
mod walk;
mod wide_trees;
mod work_tree;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use gix::ObjectId;
pub(crate) use gix::hashtable::{HashMap as IdMap, HashSet as IdSet};
pub(crate) use gix::objs::Kind as ObjectKind;

pub(crate) use self::commit::Commit;
pub use self::error::OpenError;
pub(crate) use self::error::{Absence, ObjectError};
pub(crate) use self::graph::{CommitGraph, add_parents_first};
pub(crate) use self::lookup::{MAX_SYMLINKS, MAX_TARGET_LEN, PathStep, follow_symlinks};
pub(crate) use self::range::{History, Range};
pub(crate) use self::reader::{BlobPair, CountedLines, Reader};
use self::ref_storage::RefStorage;
pub(crate) use self::refs::{RefTarget, Refs, RefsError, last_part};
pub(crate) use self::remotes::Remote;
pub(crate) use self::replay::Edit;
pub(crate) use self::revision::{Revision, RevisionError};
pub(crate) use self::store::Object;
use self::store::Store;
#[cfg(any(fuzzing, test))]
pub(crate) use self::store::try_delta;
pub(crate) use self::thin::{HISTORY_REFS, REF_LIST, Unfetched, hash_of_list};
pub(crate) use self::tree::{Mode, Node, Tree};
pub(crate) use self::upstream::{FETCHED_REFS, Upstream};
pub(crate) use self::walk::TreeDifference;
pub(crate) use self::work_tree::WorkTree;
use crate::finding::Origin;

/// A local clone, opened for reading only.
///
/// It can be shared between threads and used for any number of checks. Its refs are read once,
/// when a check first needs one.
pub struct Repository {
    origin: Arc<Origin>,
    store: Arc<Store>,
    ref_storage: RefStorage,
    refs: Arc<OnceLock<Result<Refs, RefsError>>>,
    memo: Arc<memo::Memo>,
    remotes: Vec<Remote>,
    is_bare: bool,
    thin: Option<Arc<thin::Thin>>,
    unfetched: Mutex<Unfetched>,
}

impl Repository {
    fn new(origin: Origin, store: Store, ref_storage: RefStorage) -> Self {
        Self {
            origin: Arc::new(origin),
            store: Arc::new(store),
            ref_storage,
            refs: Arc::default(),
            memo: Arc::default(),
            remotes: Vec::new(),
            is_bare: false,
            thin: None,
            unfetched: Mutex::default(),
        }
    }

    /// The path that names this clone to `git -C`, or the bundle file.
    pub fn path(&self) -> &Path {
        &self.origin.path
    }

    /// The Git directory that linked work trees share, which also holds submodules' clones.
    pub(crate) fn common_dir(&self) -> Option<&Path> {
        match &self.ref_storage {
            RefStorage::Clone { common_dir, .. } => Some(common_dir),
            RefStorage::Bundle(_) => None,
        }
    }

    pub(crate) fn remotes(&self) -> &[Remote] {
        &self.remotes
    }

    pub(crate) fn hash_kind(&self) -> gix::hash::Kind {
        self.store.hash_kind
    }

    pub(crate) fn origin(&self) -> &Arc<Origin> {
        &self.origin
    }

    pub(crate) fn refs(&self) -> Result<&Refs, RefsError> {
        let refs = self.refs.get_or_init(|| self.ref_storage.read(self.hash_kind()));
        refs.as_ref().map_err(Clone::clone)
    }
}

impl std::fmt::Debug for Repository {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Repository").field(&self.path()).finish()
    }
}
