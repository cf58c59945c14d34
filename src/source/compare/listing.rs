//! The files of a commit, or of one directory in it.

use std::collections::BTreeMap;

use crate::finding::remedy::Doubt;
use crate::finding::{Code, Finding};
use crate::git::attribute_files_above;
use crate::repo::{Commit, Node, ObjectError, ObjectId, Reader};
use crate::source::scan::display;
use crate::text::quoted;

pub struct TreeListing {
    pub commit: Commit,
    /// Empty for the root, else with a final slash.
    pub directory: Vec<u8>,
    /// Where a package's manifest lies below `directory`, if its tool packs more than its own.
    /// Empty, or with a final slash.
    pub project: Vec<u8>,
    /// Where the commit lies in the one around it, if it is a submodule's; with a final slash.
    pub mount: Vec<u8>,
    /// Everything under `directory`, each directory just before what it holds.
    pub files: Vec<TreeFile>,
    /// The `.gitattributes` blobs in, under and above `directory`, by the path of their own
    /// directory from the root, with a final slash.
    pub attribute_files: BTreeMap<Vec<u8>, ObjectId>,
}

pub struct TreeFile {
    /// From the listed directory.
    pub path: Vec<u8>,
    pub node: Node,
}

/// A path as people type it, in the form of [`TreeListing::directory`].
pub fn directory_of(path: Option<&str>) -> Vec<u8> {
    let names = path.unwrap_or_default().split('/').filter(|name| !matches!(*name, "" | "."));
    names.flat_map(|name| name.bytes().chain(*b"/")).collect()
}

impl TreeListing {
    pub fn read(
        reader: &mut Reader,
        commit: Commit,
        directory: Vec<u8>,
    ) -> Result<Self, Vec<Finding>> {
        let (mut files, mut attribute_files) = (Vec::new(), BTreeMap::new());
        let unread = |errors: &[ObjectError]| {
            let finding = Finding::of_errors(errors);
            Vec::from_iter(finding.map(|finding| finding.lacking_all_under(&[commit.tree])))
        };
        // Its neighbours are not walked, since there may be one for each of thousands of packages.
        let mut tree = commit.tree;
        if let Some(path) = directory.strip_suffix(b"/") {
            let unread = |error| unread(&[error]);
            let above = attribute_files_above(reader, tree, path).map_err(unread)?;
            attribute_files.extend(above.into_iter().map(|(at, file)| (at.to_vec(), file.id)));
            let Some(inner) = reader.node_at(tree, path).map_err(unread)?.filter(Node::is_tree)
            else {
                let name = quoted(&String::from_utf8_lossy(&directory));
                let message = format!("the commit has no directory {name}");
                let finding = Finding::new(Code::NoSuchDirectory, message).in_commit(commit.id);
                return Err(vec![finding.hint(Doubt::NoDirectory)]);
            };
            tree = inner.id;
        }
        let walk = reader.walk(tree, |path, node: Node| {
            if let Some(parent @ ([] | [.., b'/'])) = path.strip_suffix(b".gitattributes")
                && node.mode.is_blob()
            {
                attribute_files.insert([&directory, parent].concat(), node.id);
            }
            files.push(TreeFile { path: path.to_vec(), node });
            true
        });
        walk.map_err(|errors| unread(&errors))?;
        Ok(Self {
            commit,
            directory,
            project: Vec::new(),
            mount: Vec::new(),
            files,
            attribute_files,
        })
    }

    /// The file or the symlink at `path` in the listed directory.
    pub fn blob_at(&self, path: &[u8]) -> Option<Node> {
        // In a tree, a directory sorts as if its name ended in a slash.
        let before = |listed: &TreeFile| {
            listed.path.iter().chain(listed.node.is_tree().then_some(&b'/')).lt(path)
        };
        let listed = self.files.get(self.files.partition_point(before))?;
        (listed.path == path && listed.node.mode.is_blob()).then_some(listed.node)
    }

    /// The directory of a package's manifest, from the root of the commit.
    pub fn project_directory(&self) -> Vec<u8> {
        self.full_path(&self.project)
    }

    /// The path from the root of the commit to `path` in the listed directory.
    pub fn full_path(&self, path: &[u8]) -> Vec<u8> {
        [&self.directory, path].concat()
    }

    /// What a report calls `path` in the listed directory.
    pub fn shown(&self, path: &[u8]) -> String {
        display(&[&self.mount, &self.directory, path].concat())
    }
}
