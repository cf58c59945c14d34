//! Finds what a tree holds at a path, as it is or through symlinks.

use gix::bstr::ByteSlice;

use super::wide_trees::{WIDE_TREE_BYTES, WideTrees};
use super::{Mode, Node, ObjectError, ObjectId, Reader};

/// Linux follows this many symlinks in one path, and stores no target that is longer.
pub(crate) const MAX_SYMLINKS: usize = 40;
pub(crate) const MAX_TARGET_LEN: usize = 4096;

impl Reader<'_> {
    /// What `tree` holds at a slash-separated `path`.
    pub fn node_at(&mut self, tree: ObjectId, path: &[u8]) -> Result<Option<Node>, ObjectError> {
        let mut node = Node { mode: Mode::TREE, id: tree };
        for name in path.split(|&byte| byte == b'/') {
            let child = if node.is_tree() { self.child(node.id, name)? } else { None };
            let Some(child) = child else { return Ok(None) };
            node = child;
        }
        Ok(Some(node))
    }

    /// The first entry of the tree `id` that has this name.
    pub fn child(&mut self, id: ObjectId, name: &[u8]) -> Result<Option<Node>, ObjectError> {
        if let Some(index) = self.wide_trees.get(&id) {
            return Ok(index.get(name).copied());
        }
        let tree = self.tree(id)?;
        if tree.bytes().len() >= WIDE_TREE_BYTES {
            self.wide_trees = self.repo().memo::<WideTrees>().count_scan(&tree);
        }
        let found =
            tree.entries().find(|entry| entry.as_ref().map_or(true, |entry| entry.name == name));
        Ok(found.transpose()?.map(|entry| entry.node))
    }
}

/// What a name in a directory stands for.
pub(crate) enum PathStep {
    Node(Node),
    /// A symlink with this target.
    Link(Vec<u8>),
}

/// The path without symlinks that `path` leads to in the tree `root`, and what is there. There is
/// none if it leaves the tree, dangles or loops.
///
/// `step` looks a name up in a tree or a submodule, and so decides what can be entered or followed.
pub(crate) fn follow_symlinks<E>(
    root: ObjectId,
    path: &[u8],
    mut step: impl FnMut(Node, &[u8]) -> Result<Option<PathStep>, E>,
) -> Result<Option<(Vec<u8>, Node)>, E> {
    let mut pending = Vec::from_iter(path.rsplit_str("/").map(Vec::from));
    let (mut passed, mut symlinks) = (Vec::<(Vec<u8>, Node)>::new(), 0);
    loop {
        let here = passed.last().map_or(Node { mode: Mode::TREE, id: root }, |(_, node)| *node);
        let Some(name) = pending.pop() else {
            return Ok(Some((gix::bstr::join("/", passed.iter().map(|(name, _)| name)), here)));
        };
        if here.mode.is_blob() || name == b".." && passed.pop().is_none() {
            return Ok(None);
        } else if matches!(&name[..], b"" | b"." | b"..") {
            continue;
        }
        match step(here, &name)? {
            None => return Ok(None),
            Some(PathStep::Node(node)) => passed.push((name, node)),
            Some(PathStep::Link(target)) => {
                symlinks += 1;
                if symlinks > MAX_SYMLINKS
                    || target.starts_with(b"/")
                    || target.len() > MAX_TARGET_LEN
                {
                    return Ok(None);
                }
                pending.extend(target.rsplit_str("/").map(Vec::from));
            }
        }
    }
}
