//! Reads the files of a commit by path, as a packaging tool finds them in a checkout.

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::finding::Finding;
use crate::repo::{Mode, Node, ObjectError, ObjectId, PathStep, Reader, follow_symlinks};
use crate::source::scan::SourceArchive;

/// Shows that [`CommitFiles`] could not read something, and will report that.
#[derive(Clone, Copy, Debug)]
pub struct Unread(());

/// Paths are from the root of the commit, and lead through symlinks and submodules.
pub struct CommitFiles<'a, 'repo> {
    pub reader: &'a mut Reader<'repo>,
    root: ObjectId,
    /// The archive's bytes by their id, which stand in for blobs that a blobless clone lacks.
    copies: FxHashMap<ObjectId, &'a [u8]>,
    errors: FxHashMap<ObjectId, ObjectError>,
}

impl<'a, 'repo> CommitFiles<'a, 'repo> {
    pub fn new(reader: &'a mut Reader<'repo>, root: ObjectId, archive: &'a SourceArchive) -> Self {
        let digests = archive.files.iter().filter_map(|file| file.digest());
        let copies =
            digests.filter_map(|digest| Some((digest.id(root.kind()), digest.content.as_deref()?)));
        Self { reader, root, copies: copies.collect(), errors: FxHashMap::default() }
    }

    /// Goes on with the commit that has this tree.
    pub fn move_to(&mut self, root: ObjectId) {
        self.root = root;
    }

    /// The content of the file at `path`, if there is one.
    pub fn read(&mut self, path: &[u8]) -> Result<Option<Vec<u8>>, Unread> {
        let file = self.node(path)?.filter(|node| node.mode.is_regular_file());
        file.map(|node| self.blob(node.id)).transpose()
    }

    pub fn blob(&mut self, id: ObjectId) -> Result<Vec<u8>, Unread> {
        let Some(copy) = self.copies.get(&id) else {
            let read = self.reader.blob(id).map(|blob| blob.data.to_vec());
            return read.map_err(|error| self.fail(error));
        };
        Ok(copy.to_vec())
    }

    /// The file or the directory at `path`, which may have `.` and `..` in it. There is none outside
    /// the commit, or in a submodule that no clone has.
    pub fn node(&mut self, path: &[u8]) -> Result<Option<Node>, Unread> {
        let found = follow_symlinks(self.root, path, |directory, name| {
            let found = self.reader.child(directory.id, name).map_err(|error| self.fail(error))?;
            Ok(match found {
                Some(Node { mode: Mode::SYMLINK, id }) => Some(PathStep::Link(self.blob(id)?)),
                Some(Node { mode: Mode::GITLINK, id }) => (self.reader.commit(id).ok())
                    .map(|commit| PathStep::Node(Node { mode: Mode::TREE, id: commit.tree })),
                // An entry of an unknown mode cannot be entered.
                node => node.filter(|node| !node.is_gitlink()).map(PathStep::Node),
            })
        })?;
        Ok(found.map(|(_, node)| node))
    }

    /// The name of each entry of the directory at `path`, and what it is. Symlinks stay symlinks.
    pub fn entries(&mut self, path: &[u8]) -> Result<Vec<(Vec<u8>, Node)>, Unread> {
        let Some(directory) = self.node(path)?.filter(Node::is_tree) else { return Ok(Vec::new()) };
        let entries = self.reader.tree(directory.id).and_then(|tree| {
            let owned = tree.entries().map(|entry| entry.map(|one| (one.name.to_vec(), one.node)));
            owned.collect()
        });
        entries.map_err(|error| self.fail(error))
    }

    /// Records an error of [`Self::reader`].
    pub fn fail(&mut self, error: ObjectError) -> Unread {
        self.errors.insert(error.id(), error);
        Unread(())
    }

    /// One finding for all that could not be read.
    pub fn finish(self) -> Option<Finding> {
        let mut errors = Vec::from_iter(self.errors.into_values());
        errors.sort_by_key(ObjectError::id);
        let mut finding = Finding::of_errors(&errors)?;
        finding.message =
            format!("the commit's rules for packaging cannot be read: {}", finding.message);
        Some(finding.needing_fingerprint())
    }
}

/// `path` from `directory`, without `.` and `..`, unless it is absolute or leaves the root.
pub fn join(directory: &[u8], path: &[u8]) -> Option<Vec<u8>> {
    let mut names = Vec::new();
    for name in directory.split_str("/").chain(path.split_str("/")) {
        match name {
            b"" | b"." => {}
            b".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    (!path.starts_with(b"/")).then(|| names.join(&b'/'))
}

/// The directories that hold `path`, the root first. The others end in a slash.
pub fn parents(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    [&path[..0]].into_iter().chain(memchr::memchr_iter(b'/', path).map(|slash| &path[..=slash]))
}
