//! The files before and after a commit, as far as they say what a cell means.

use std::rc::Rc;

use bytes::Bytes;
use rustc_hash::FxHashMap;

use crate::git::diff::{self, DEFAULT_SIMILARITY, FileDifference};
use crate::jgit::decode_path;
use crate::repo::{Commit, Node, ObjectId, Reader};
use crate::table::cells;
use crate::table::conventions::Separator;

#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// The trees of a commit's first parent and of the commit. What cannot be read counts as absent
/// here, since the check of the change reports it.
pub struct Sides<'a, 'repo> {
    reader: &'a mut Reader<'repo>,
    pub commit: &'a Commit,
    /// Read when it is first needed.
    old_tree: Option<ObjectId>,
    changes: Option<Rc<[FileDifference]>>,
    /// The places in `changes`.
    by_path: FxHashMap<String, usize>,
}

/// Whether two sides of a file differ in their bytes. An absent one has none.
pub fn has_other_content(old: Option<Node>, new: Option<Node>) -> bool {
    let [old, new] =
        [old, new].map(|node| node.map(|node| node.id).filter(|id| !id.is_empty_blob()));
    old != new
}

impl<'a, 'repo> Sides<'a, 'repo> {
    pub fn of(reader: &'a mut Reader<'repo>, commit: &'a Commit) -> Self {
        Self { reader, commit, old_tree: None, changes: None, by_path: FxHashMap::default() }
    }

    pub fn node(&mut self, side: Side, path: &str) -> Option<Node> {
        let tree = match side {
            Side::Old => self.old_tree()?,
            Side::New => self.commit.tree,
        };
        self.reader.node_at(tree, path.as_bytes()).ok()?
    }

    fn old_tree(&mut self) -> Option<ObjectId> {
        if self.old_tree.is_none() {
            self.old_tree = Some(match self.commit.parents.first() {
                Some(&parent) => self.reader.commit(parent).ok()?.tree,
                None => ObjectId::empty_tree(self.commit.id.kind()),
            });
        }
        self.old_tree
    }

    /// The files that differ, in Git's order.
    pub fn changes(&mut self) -> Rc<[FileDifference]> {
        if self.changes.is_none() {
            let (old, new) = (self.old_tree(), self.commit.tree);
            let files = old.and_then(|old| diff::file_differences(self.reader, old, new).ok());
            let files = files.unwrap_or_default();
            for (at, file) in files.iter().enumerate() {
                self.by_path.insert(decode_path(&file.path).into(), at);
                if str::from_utf8(&file.path).is_err() {
                    self.by_path.insert(String::from_utf8_lossy(&file.path).into(), at);
                }
            }
            self.changes = Some(files.into());
        }
        self.changes.clone().unwrap_or_default()
    }

    /// The old and the new side of the file at `path`, if it changes.
    pub fn change(&mut self, path: &str) -> Option<[Option<Node>; 2]> {
        let changes = self.changes();
        self.by_path.get(path).map(|&at| [changes[at].old, changes[at].new])
    }

    /// The file at `path`, which most likely changes. A directory is none.
    pub fn changed_node(&mut self, side: Side, path: &str) -> Option<Node> {
        match self.change(path) {
            Some(nodes) => nodes[side as usize],
            None => self.node(side, path).filter(|node| !node.is_tree()),
        }
    }

    /// The text that Git compares for that file.
    pub fn text(&mut self, side: Side, path: &str) -> Option<Bytes> {
        let node = self.changed_node(side, path);
        self.content(node)
    }

    pub fn content(&mut self, node: Option<Node>) -> Option<Bytes> {
        diff::content(self.reader, node).ok()
    }

    /// Those that Git finds by default, as places in [`Self::changes`].
    pub fn renames(&mut self) -> Vec<(usize, usize)> {
        let changes = self.changes();
        diff::find_renames(self.reader, &changes, DEFAULT_SIMILARITY, |_| true).unwrap_or_default()
    }

    /// The path that `text` spells, and what it has after each directory. Quotes and backslashes
    /// are part of a name only where the commit has such a file.
    pub fn spelled(&mut self, text: &str) -> (String, Option<Separator>) {
        let path = match cells::unquoted(text) {
            // A reader of CSV takes Git's quotes for its own, and leaves the escapes.
            None if text.contains('\\') => {
                cells::unquoted(&format!("\"{text}\"")).filter(|path| self.has(path))
            }
            path => path,
        };
        let path = path.filter(|_| !self.has(text)).unwrap_or_else(|| text.into());
        if path.contains('/') {
            (path, Some(Separator::Slash))
        } else if path.contains('\\') && !self.has(&path) {
            (path.replace('\\', "/"), Some(Separator::Backslash))
        } else {
            (path, None)
        }
    }

    /// Whether either side has the path that `text` spells.
    pub fn has_spelled(&mut self, text: &str) -> bool {
        let (path, _) = self.spelled(text);
        self.has(&path)
    }

    /// Whether either side has `path`.
    pub fn has(&mut self, path: &str) -> bool {
        self.node(Side::New, path).or_else(|| self.node(Side::Old, path)).is_some()
    }
}
