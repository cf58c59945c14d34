//! Walks two trees side by side in stored order, as JGit does.

use std::cmp::Ordering;

use super::{Node, ObjectError, ObjectId, Reader, Tree};
use crate::text::common_prefix_len;

// A few small trees that name each other many times can stand for billions of paths.
const MAX_DEPTH: usize = 4096;
const MAX_PATHS: usize = 2_000_000;
const MAX_PATH_BYTES: usize = 256 << 20;

/// A path at which two trees differ. At least one side is present, and if one is a tree, so is
/// the other: a file and a directory of one name are two paths.
pub(crate) struct TreeDifference<'walk> {
    pub path: &'walk [u8],
    pub old: Option<Node>,
    pub new: Option<Node>,
}

impl TreeDifference<'_> {
    pub fn is_tree(&self) -> bool {
        self.old.or(self.new).is_some_and(|node| node.is_tree())
    }
}

impl Reader<'_> {
    /// Calls `visit` on each path where `old` and `new` differ. On a directory, `visit` returns
    /// whether to enter it.
    ///
    /// The walk goes on past a tree that cannot be read, so that the errors name all that is lacking.
    pub fn walk_differences(
        &mut self,
        old: ObjectId,
        new: ObjectId,
        mut visit: impl FnMut(TreeDifference<'_>) -> bool,
    ) -> Result<(), Vec<ObjectError>> {
        let too_large = |limit| vec![ObjectError::TooLarge { id: new, limit }];
        let empty = ObjectId::empty_tree(new.kind());
        let mut errors = Vec::new();
        let mut path = Vec::with_capacity(128);
        let (mut paths, mut path_bytes) = (0, 0);
        let mut levels = Vec::with_capacity(8);
        if old != new {
            levels.extend(self.open_level(old, new, 0, &mut errors));
        }
        while let Some(level) = levels.last_mut() {
            let difference = match level.next_difference(&mut path) {
                Ok(Some(difference)) => difference,
                finished => {
                    errors.extend(finished.err());
                    levels.pop();
                    continue;
                }
            };
            paths += 1;
            path_bytes += difference.path.len();
            if paths > MAX_PATHS || path_bytes > MAX_PATH_BYTES {
                return Err(too_large("2,000,000 paths, or 256 MiB of them, in one tree or diff"));
            }
            let [old, new] =
                [difference.old, difference.new].map(|side| side.map_or(empty, |node| node.id));
            let is_tree = difference.is_tree();
            if visit(difference) && is_tree {
                if levels.len() == MAX_DEPTH {
                    return Err(too_large("4,096 levels of directories"));
                }
                path.push(b'/');
                levels.extend(self.open_level(old, new, path.len(), &mut errors));
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// Calls `visit` on each path under `tree`. On a directory, it returns whether to enter it.
    pub fn walk(
        &mut self,
        tree: ObjectId,
        mut visit: impl FnMut(&[u8], Node) -> bool,
    ) -> Result<(), Vec<ObjectError>> {
        let empty = ObjectId::empty_tree(tree.kind());
        self.walk_differences(empty, tree, |found| {
            found.new.is_some_and(|node| visit(found.path, node))
        })
    }

    fn open_level(
        &mut self,
        old: ObjectId,
        new: ObjectId,
        path_len: usize,
        errors: &mut Vec<ObjectError>,
    ) -> Option<Level> {
        let [old, new] =
            [old, new].map(|id| self.tree(id).map_err(|error| errors.push(error)).ok());
        Some(Level { old: old?, new: new?, old_at: 0, new_at: 0, path_len })
    }
}

/// One directory on both sides, and how far each has been read.
struct Level {
    old: Tree,
    new: Tree,
    old_at: usize,
    new_at: usize,
    path_len: usize,
}

impl Level {
    fn next_difference<'path>(
        &mut self,
        path: &'path mut Vec<u8>,
    ) -> Result<Option<TreeDifference<'path>>, ObjectError> {
        loop {
            self.skip_identical_entries();
            let (old, new) =
                match (self.old.entry_at(self.old_at)?, self.new.entry_at(self.new_at)?) {
                    (Some(old), Some(new)) => match old.key().cmp(&new.key()) {
                        Ordering::Less => (Some(old), None),
                        Ordering::Equal => (Some(old), Some(new)),
                        Ordering::Greater => (None, Some(new)),
                    },
                    rest => rest,
                };
            let Some(name) = old.as_ref().or(new.as_ref()).map(|entry| entry.name) else {
                return Ok(None);
            };
            self.old_at = old.as_ref().map_or(self.old_at, |entry| entry.end);
            self.new_at = new.as_ref().map_or(self.new_at, |entry| entry.end);
            let (old, new) = (old.map(|entry| entry.node), new.map(|entry| entry.node));
            // Other bytes can still mean the same, as 100664 does for 100644.
            if old != new {
                path.truncate(self.path_len);
                path.extend_from_slice(name);
                return Ok(Some(TreeDifference { path, old, new }));
            }
        }
    }

    /// Most of two neighbouring trees is the same bytes, which need no parsing.
    fn skip_identical_entries(&mut self) {
        let (old, new) = (&self.old.bytes()[self.old_at..], &self.new.bytes()[self.new_at..]);
        let common = common_prefix_len(old, new);
        // The same bytes are the same entries, so either side can say where one starts.
        let skipped = if common == old.len() && common == new.len() {
            common
        } else if self.new.object.entry_starts.is_some() {
            self.new.whole_entries_len(self.new_at, common)
        } else {
            self.old.whole_entries_len(self.old_at, common)
        };
        self.old_at += skipped;
        self.new_at += skipped;
    }
}
