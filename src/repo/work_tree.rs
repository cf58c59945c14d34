//! The files that a work tree tracks, and those that it had in a revision.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::refs::RefTarget;
use super::remotes::Remote;
use super::{Mode, Node, ObjectId, OpenError, Reader, RefStorage, Repository, environment};
use crate::finding::{Code, Finding};

/// Files and symlinks, by their paths from the root of the work tree.
type Files = BTreeMap<PathBuf, Node>;

pub(crate) struct WorkTree {
    /// With links resolved.
    pub root: PathBuf,
    pub repo: Repository,
}

impl WorkTree {
    /// The work tree that `directory` lies in.
    pub fn around(directory: &Path) -> Result<Self, OpenError> {
        let real =
            directory.canonicalize().map_err(|error| OpenError::unreadable(directory, error))?;
        // A commit can hold what looks like a bare repository, but nothing named `.git`.
        let root = real.ancestors().find(|above| above.join(".git").exists());
        let root = root.ok_or_else(|| OpenError::NotARepository { path: real.clone() })?;
        Ok(Self { repo: Repository::open_exactly(root)?, root: root.into() })
    }

    /// What the index lists, outside a sparse checkout too. A submodule's files are its own.
    pub fn tracked(&self) -> Result<Files, Box<Finding>> {
        Ok(only_blobs(self.index()?))
    }

    /// The commit that `revision` names, and its files.
    pub fn files_in(&self, revision: &str) -> Result<(ObjectId, Files), Box<Finding>> {
        self.entries_in(revision).map(|(commit, entries)| (commit, only_blobs(entries)))
    }

    /// The commit of each submodule in `revision`, or else in the index.
    pub fn submodules(
        &self,
        revision: Option<&str>,
    ) -> Result<BTreeMap<String, ObjectId>, Box<Finding>> {
        let entries = revision.map_or_else(|| self.index(), |name| Ok(self.entries_in(name)?.1))?;
        let gitlinks = entries.iter().filter(|(_, node)| node.is_gitlink());
        Ok(gitlinks
            .map(|(path, node)| (path.to_string_lossy().replace('\\', "/"), node.id))
            .collect())
    }

    /// The remote that a submodule's relative URL starts from: the branch's, or else `origin`.
    pub fn default_remote(&self) -> Option<&Remote> {
        let head = self.repo.refs().ok().and_then(|refs| refs.target("HEAD"));
        let is_pulled = |remote: &Remote| matches!(head, Some(RefTarget::Symbolic(name)) if remote.branches.contains(name));
        self.repo
            .remotes()
            .iter()
            .min_by_key(|remote| (!is_pulled(remote), remote.name != "origin"))
    }

    fn index(&self) -> Result<Files, Box<Finding>> {
        let path = self.index_path();
        let options = gix::index::decode::Options::default();
        let index = gix::index::File::at_or_default(&path, self.repo.hash_kind(), false, options)
            .map_err(|error| {
            let message = OpenError::unreadable(&path, error).to_string();
            Finding::new(Code::Unreadable, message).hint("see whether `git status` can read it")
        })?;
        let (mut files, mut reader) = (Files::new(), self.repo.reader(1));
        for entry in index.entries() {
            let path = entry.path(&index).to_path_lossy();
            let node = Node { mode: Mode::verbatim(entry.mode.bits()), id: entry.id };
            if entry.mode.is_sparse() {
                add_tree(&mut reader, node.id, &path, &mut files)?;
            } else {
                files.insert(path.into(), node);
            }
        }
        Ok(files)
    }

    fn entries_in(&self, revision: &str) -> Result<(ObjectId, Files), Box<Finding>> {
        let (mut files, mut reader) = (Files::new(), self.repo.reader(1));
        let commit = reader.resolve_commit(revision).map_err(|error| Finding::from(&error))?;
        let tree = reader.peel_to_tree(commit).map_err(|error| Finding::from(&error))?;
        add_tree(&mut reader, tree, Path::new(""), &mut files)?;
        Ok((commit, files))
    }

    /// In a hook, Git names the index that is being committed.
    fn index_path(&self) -> PathBuf {
        let git_dir = match &self.repo.ref_storage {
            RefStorage::Clone { git_dir, .. } => git_dir,
            RefStorage::Bundle(_) => &self.root,
        };
        let named = std::env::var_os("GIT_INDEX_FILE").map(|path| self.root.join(path));
        let is_ours = |path: &PathBuf| {
            path.is_file() && path.parent().is_some_and(|dir| environment::is_same(dir, git_dir))
        };
        named.filter(is_ours).unwrap_or_else(|| git_dir.join("index"))
    }
}

fn only_blobs(mut entries: Files) -> Files {
    entries.retain(|_, node| node.mode.is_blob());
    entries
}

fn add_tree(
    reader: &mut Reader,
    tree: ObjectId,
    directory: &Path,
    files: &mut Files,
) -> Result<(), Box<Finding>> {
    let walked = reader.walk(tree, |path, node| {
        if !node.is_tree() {
            files.insert(directory.join(path.to_path_lossy()), node);
        }
        node.is_tree()
    });
    walked
        .err()
        .and_then(|errors| Finding::of_errors(&errors))
        .map_or(Ok(()), |why| Err(why.into()))
}
