//! A clone's refs, read once so that one run sees one state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::{ObjectId, reftable};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum RefTarget {
    Object(ObjectId),
    Symbolic(String),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("the clone's refs cannot be read: {0}")]
pub(crate) struct RefsError(pub(super) String);

/// Refs by full name, with `HEAD`. Peeled values are left out: only the tag object proves one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Refs(BTreeMap<String, RefTarget>);

impl Refs {
    pub(super) fn insert(&mut self, name: &[u8], target: RefTarget) {
        self.0.insert(name.to_str_lossy().into_owned(), target);
    }

    pub(super) fn remove(&mut self, name: &[u8]) {
        self.0.remove(&*name.to_str_lossy());
    }

    pub fn target(&self, name: &str) -> Option<&RefTarget> {
        self.0.get(name)
    }

    /// The object that the ref of this full name leads to.
    pub fn id<'a>(&'a self, mut name: &'a str) -> Option<ObjectId> {
        const MAX_SYMBOLIC_DEPTH: usize = 5;
        for _ in 0..=MAX_SYMBOLIC_DEPTH {
            match self.target(name)? {
                RefTarget::Object(id) => return Some(*id),
                RefTarget::Symbolic(target) => name = target,
            }
        }
        None
    }

    /// The full name and the object of each ref that starts with `prefix`.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, ObjectId)> {
        let names = self.0.range(prefix.to_owned()..).map(|(name, _)| name.as_str());
        names
            .take_while(move |name| name.starts_with(prefix))
            .filter_map(|name| Some((name, self.id(name)?)))
    }

    /// The remote-tracking refs of `branch`, which is where `git clone` puts a server's branches.
    pub fn tracking(&self, branch: &str) -> Vec<String> {
        const REMOTES: &str = "refs/remotes/";
        let mut found = Vec::new();
        let mut from = REMOTES.to_owned();
        while let Some((name, _)) = self.0.range(from..).next()
            && let Some(rest) = name.strip_prefix(REMOTES)
        {
            let remote = rest.split('/').next().unwrap_or(rest);
            found.push(format!("{REMOTES}{remote}/{branch}"));
            // `0` follows `/`, so this jumps over the remote's other branches.
            from = if remote == rest { format!("{name}\0") } else { format!("{REMOTES}{remote}0") };
        }
        found.retain(|name| self.0.contains_key(name));
        found
    }
}

pub(super) enum Storage {
    Files { git_dir: PathBuf, common_dir: PathBuf },
    Reftable { git_dir: PathBuf, common_dir: PathBuf },
    Listed(Refs),
}

impl Storage {
    /// Reads until two readings agree, since `git gc` moves refs between files as we read.
    pub fn read(&self, hash_kind: gix::hash::Kind) -> Result<Refs, RefsError> {
        let mut previous = self.read_once(hash_kind);
        for _ in 0..4 {
            let current = self.read_once(hash_kind);
            if matches!((&previous, &current), (Ok(previous), Ok(current)) if previous == current) {
                break;
            }
            previous = current;
        }
        previous
    }

    fn read_once(&self, hash_kind: gix::hash::Kind) -> Result<Refs, RefsError> {
        match self {
            Self::Files { git_dir, common_dir } => read_files(git_dir, common_dir, hash_kind)
                .map_err(|error| RefsError(error.to_string())),
            Self::Reftable { git_dir, common_dir } => {
                let mut refs = Refs::default();
                reftable::read_stack(common_dir, hash_kind, &mut refs)?;
                if git_dir != common_dir {
                    reftable::read_stack(git_dir, hash_kind, &mut refs)?;
                }
                Ok(refs)
            }
            Self::Listed(refs) => Ok(refs.clone()),
        }
    }
}

fn read_files(
    git_dir: &Path,
    common_dir: &Path,
    hash_kind: gix::hash::Kind,
) -> Result<Refs, Box<dyn std::error::Error>> {
    let store = if git_dir == common_dir {
        gix::refs::file::Store::at(git_dir.into(), hash_kind)
    } else {
        gix::refs::file::Store::for_linked_worktree(git_dir.into(), common_dir.into(), hash_kind)
    };
    let mut refs = Refs::default();
    let pseudo_refs =
        ["HEAD", "FETCH_HEAD", "ORIG_HEAD"].map(|name| store.try_find(name).ok().flatten().map(Ok));
    for reference in store.iter()?.all()?.chain(pseudo_refs.into_iter().flatten()) {
        let reference = reference?;
        let target = match reference.target {
            gix::refs::Target::Object(id) => RefTarget::Object(id),
            gix::refs::Target::Symbolic(name) => RefTarget::Symbolic(name.to_string()),
        };
        refs.insert(reference.name.as_bstr(), target);
    }
    Ok(refs)
}
