//! Follows symlinks inside a commit, as a packager does that stores their targets.

use std::collections::BTreeMap;
use std::rc::Rc;

use gix::bstr::ByteSlice;

use crate::git::{AttributeFiles, Attributes, attributes_of};
use crate::repo::{IdMap, Mode, Node, ObjectError, ObjectId, Reader};

/// Linux follows this many in one path.
pub const MAX_HOPS: usize = 40;

type Children = Rc<BTreeMap<Vec<u8>, Node>>;

/// Paths are from the root of the commit, and may lead into submodules.
pub struct LinkFollower<'repo> {
    reader: Reader<'repo>,
    root: Node,
    directories: IdMap<ObjectId, Children>,
    /// Why some `.gitattributes` could not be read.
    pub attribute_errors: Vec<ObjectError>,
}

impl<'repo> LinkFollower<'repo> {
    pub fn new(reader: Reader<'repo>, tree: ObjectId) -> Self {
        Self {
            reader,
            root: Node { mode: Mode::TREE, id: tree },
            directories: IdMap::default(),
            attribute_errors: Vec::new(),
        }
    }

    /// The path without symlinks that `path` leads to, and what is there. There is none if it
    /// leaves the commit, dangles or loops.
    pub fn resolve(&mut self, path: &[u8]) -> Result<Option<(Vec<u8>, Node)>, ObjectError> {
        let mut pending: Vec<_> = path.rsplit_str("/").map(Vec::from).collect();
        let mut passed: Vec<(Vec<u8>, Node)> = Vec::new();
        let mut hops = 0;
        while let Some(name) = pending.pop() {
            let directory = passed.last().map_or(self.root, |(_, node)| *node);
            if directory.mode.is_blob() || name == b".." && passed.pop().is_none() {
                return Ok(None);
            } else if matches!(&name[..], b"" | b"." | b"..") {
                continue;
            }
            let Some(&node) = self.children(directory)?.get(&name) else { return Ok(None) };
            if node.mode != Mode::SYMLINK {
                passed.push((name, node));
                continue;
            }
            let target = self.reader.blob(node.id)?;
            hops += 1;
            if hops > MAX_HOPS || target.data.starts_with(b"/") || target.data.len() > 4096 {
                return Ok(None);
            }
            pending.extend(target.data.rsplit_str("/").map(Vec::from));
        }
        let node = passed.last().map_or(self.root, |(_, node)| *node);
        Ok(Some((gix::bstr::join("/", passed.iter().map(|(name, _)| name)), node)))
    }

    /// What a tree holds, or the commit of a submodule.
    pub fn children(&mut self, directory: Node) -> Result<Children, ObjectError> {
        if let Some(children) = self.directories.get(&directory.id) {
            return Ok(children.clone());
        }
        let id =
            if directory.is_tree() { directory.id } else { self.reader.commit(directory.id)?.tree };
        let tree = self.reader.tree(id)?;
        let entries =
            tree.entries().map(|entry| entry.map(|entry| (entry.name.to_vec(), entry.node)));
        let children = Rc::new(entries.collect::<Result<BTreeMap<_, _>, _>>()?);
        self.directories.insert(directory.id, children.clone());
        Ok(children)
    }

    /// The attributes of `node`, whose `path` has no symlink above it, if they can be read.
    pub fn attributes(
        &mut self,
        path: &[u8],
        node: Node,
    ) -> Result<Option<Attributes>, ObjectError> {
        let mut sources = AttributeFiles::default();
        let (mut directory, mut root, mut start) = (self.root, 0, 0);
        loop {
            let children = self.children(directory)?;
            if let Some(file) =
                children.get(&b".gitattributes"[..]).filter(|file| file.mode.is_blob())
            {
                let content = self.reader.blob(file.id).map(|blob| blob.data.to_vec());
                sources.insert(
                    &path[..start],
                    content.map_err(|error| self.attribute_errors.push(error)).ok(),
                );
            }
            let Some((name, _)) = path[start..].split_once_str("/") else { break };
            let Some(&child) = children.get(name) else { break };
            (directory, start) = (child, start + name.len() + 1);
            // A submodule has attributes of its own.
            if !child.is_tree() {
                root = start;
            }
        }
        let only = [(&path[start..], !node.mode.is_blob())].into_iter();
        Ok(attributes_of(only, &path[..start], &path[..root], &sources).pop().flatten())
    }
}
