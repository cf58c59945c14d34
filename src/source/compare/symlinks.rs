//! Follows symlinks inside a commit, as a packager does that stores their targets.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;

use crate::git::{AttributeFiles, Attributes, attribute_files_above, attributes_at};
use crate::repo::{Mode, Node, ObjectError, ObjectId, PathStep, Reader, follow_symlinks};

/// Paths are from the root of the commit, and may lead into submodules.
pub struct LinkFollower<'repo> {
    reader: Reader<'repo>,
    root: ObjectId,
    /// Why some `.gitattributes` could not be read.
    pub attribute_errors: Vec<ObjectError>,
}

impl<'repo> LinkFollower<'repo> {
    pub fn new(reader: Reader<'repo>, root: ObjectId) -> Self {
        Self { reader, root, attribute_errors: Vec::new() }
    }

    pub fn resolve(&mut self, path: &[u8]) -> Result<Option<(Vec<u8>, Node)>, ObjectError> {
        follow_symlinks(self.root, path, |directory, name| {
            let tree = self.tree_of(directory)?;
            Ok(match self.reader.child(tree, name)? {
                Some(Node { mode: Mode::SYMLINK, id }) => {
                    Some(PathStep::Link(self.reader.blob(id)?.data.into()))
                }
                node => node.map(PathStep::Node),
            })
        })
    }

    pub fn children(&mut self, tree: ObjectId) -> Result<BTreeMap<Vec<u8>, Node>, ObjectError> {
        let tree = self.reader.tree(tree)?;
        tree.entries().map(|entry| entry.map(|entry| (entry.name.to_vec(), entry.node))).collect()
    }

    /// The attributes of `node`, whose `path` has no symlink above it, if they can be read.
    pub fn attributes(
        &mut self,
        path: &[u8],
        node: Node,
    ) -> Result<Option<Attributes>, ObjectError> {
        // A submodule has attributes of its own.
        let (mut root, mut inside) = (self.root, path);
        let (mut tree, mut rest) = (root, path);
        while let Some((name, below)) = rest.split_once_str("/")
            && let Some(directory) = self.reader.child(tree, name)?
        {
            (tree, rest) = (self.tree_of(directory)?, below);
            if directory.is_gitlink() {
                (root, inside) = (tree, rest);
            }
        }
        let mut files = AttributeFiles::default();
        for (directory, file) in attribute_files_above(&mut self.reader, root, inside)? {
            let content = self.reader.blob(file.id).map(|blob| blob.data.to_vec());
            files
                .insert(directory, content.map_err(|error| self.attribute_errors.push(error)).ok());
        }
        Ok(attributes_at(inside, !node.mode.is_blob(), &files))
    }

    /// A directory's own tree, or that of a submodule's commit.
    fn tree_of(&mut self, directory: Node) -> Result<ObjectId, ObjectError> {
        Ok(if directory.is_tree() { directory.id } else { self.reader.commit(directory.id)?.tree })
    }
}
