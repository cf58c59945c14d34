//! What a change started from. The entries that were locked then need no check now.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::{Entry, MAX_LOCK_SIZE, Source, normalized};
use crate::policy::PackageName;
use crate::repo::{MAX_SYMLINKS, Node, ObjectError, ObjectId, Reader, WorkTree};
use crate::text::quoted;

/// The earlier state of the lock files. The entries that it has too are skipped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Since {
    /// One earlier lock file, with which each is compared.
    LockFile(Input),
    /// A revision of the work tree that a lock file lies in. Each is compared with its own copy
    /// there, and one that has none skips nothing.
    Revision(String),
}

/// The releases of each package that an earlier lock file has from a registry, the oldest first.
pub struct Releases<'a>(HashMap<&'a PackageName, Vec<(Vec<u64>, &'a Entry)>>);

impl<'a> Releases<'a> {
    pub fn of(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries.filter(|entry| matches!(entry.source, Source::Registry(_))) {
            all.entry(&entry.package).or_default().push((numbers_in(&entry.version), entry));
        }
        for releases in all.values_mut() {
            releases.sort_by(|a, b| (&a.0, &a.1.files).cmp(&(&b.0, &b.1.files)));
        }
        Self(all)
    }

    /// The one that `entry` most likely replaces: the latest that is not later, or else the oldest.
    pub fn before(&self, entry: &Entry) -> Option<&'a Entry> {
        let is_from_registry = matches!(entry.source, Source::Registry(_));
        let releases = self.0.get(&entry.package).filter(|_| is_from_registry)?;
        let version = numbers_in(&entry.version);
        let later = releases.partition_point(|(other, _)| *other <= version);
        Some(releases.get(later.saturating_sub(1))?.1)
    }
}

/// The numbers that a version starts with. They order releases well enough to find a near one.
pub fn numbers_in(version: &str) -> Vec<u64> {
    let numbers = version.split(|c: char| !c.is_ascii_digit() && c != '.').next();
    numbers.unwrap_or_default().split('.').map_while(|number| number.parse().ok()).collect()
}

/// The files of a work tree in an earlier commit.
pub struct Base<'repo> {
    pub commit: ObjectId,
    pub files: BTreeMap<PathBuf, Node>,
    reader: Reader<'repo>,
}

impl<'repo> Base<'repo> {
    pub fn of(tree: &'repo WorkTree, revision: &str) -> Result<Self, Box<Finding>> {
        let (commit, files) = tree.files_in(revision).map_err(|why| no_base(revision, *why))?;
        Ok(Self { commit, files, reader: tree.repo.reader(1) })
    }

    /// The file at `path`, from the root, or the one that a symlink there led to.
    pub fn copy_of(&mut self, path: &Path) -> Result<Option<Bytes>, ObjectError> {
        let mut path = path.to_owned();
        for _ in 0..MAX_SYMLINKS {
            let Some(node) = self.files.get(&path) else { break };
            let Some(content) = small_blob(&mut self.reader, node.id)? else { break };
            if node.mode.is_regular_file() {
                return Ok(Some(content));
            }
            let target = path.with_file_name(&*String::from_utf8_lossy(&content));
            path = normalized(&target.to_string_lossy()).into();
        }
        Ok(None)
    }
}

/// The copy in `revision` of a lock file that the user named. One that the clone lacks counts as
/// none, which only costs time.
pub fn copy_of_named(lock: &Path, revision: &str) -> Result<Option<Bytes>, Box<Finding>> {
    let outside = |why: String| no_base(revision, Finding::new(Code::BadRevision, why));
    let directory = lock.with_file_name(".");
    let tree = WorkTree::around(&directory).map_err(|error| outside(error.to_string()))?;
    let real = directory.canonicalize().map_err(|error| outside(error.to_string()))?;
    let real = real.join(lock.file_name().unwrap_or_default());
    let mut base = Base::of(&tree, revision)?;
    Ok(real.strip_prefix(&tree.root).ok().and_then(|path| base.copy_of(path).ok()?))
}

/// `None` if it is too large for a lock file.
pub fn small_blob(reader: &mut Reader, id: ObjectId) -> Result<Option<Bytes>, ObjectError> {
    let is_small = reader.blob_size(id)? as u64 <= MAX_LOCK_SIZE;
    is_small.then(|| Ok(reader.blob(id)?.data)).transpose()
}

fn no_base(revision: &str, why: Finding) -> Box<Finding> {
    let message = format!(
        "{} is no earlier lock file, and cannot be read as a revision: {}",
        quoted(revision),
        why.message
    );
    let finding = Finding::new(Code::BadRevision, message);
    finding.hint("check the name, and fetch that revision if the checkout lacks it").into()
}
