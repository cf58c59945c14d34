//! The files before and after a commit, as far as they say what a cell means.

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
}

impl<'a, 'repo> Sides<'a, 'repo> {
    pub fn of(reader: &'a mut Reader<'repo>, commit: &'a Commit) -> Self {
        Self { reader, commit, old_tree: None }
    }

    pub fn node(&mut self, side: Side, path: &str) -> Option<Node> {
        let tree = match (side, self.old_tree) {
            (Side::New, _) => self.commit.tree,
            (Side::Old, Some(tree)) => tree,
            (Side::Old, None) => {
                let parent = self.reader.commit(*self.commit.parents.first()?).ok()?;
                *self.old_tree.insert(parent.tree)
            }
        };
        self.reader.node_at(tree, path.as_bytes()).ok()?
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
