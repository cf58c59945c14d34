//! The files of a commit, or of one directory in it.

use std::collections::BTreeMap;

use crate::finding::remedy::Doubt;
use crate::finding::{Code, Finding};
use crate::repo::{Commit, Node, ObjectError, ObjectId, Reader};
use crate::text::quoted;

const ATTRIBUTES: &[u8] = b".gitattributes";

pub struct TreeListing {
    pub commit: Commit,
    /// Empty for the root, else with a final slash.
    pub directory: Vec<u8>,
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

impl TreeFile {
    /// Git takes any mode that it does not know for a gitlink.
    pub fn is_gitlink(&self) -> bool {
        !self.node.is_tree() && !self.node.mode.is_blob()
    }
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
        let (mut tree, mut above) = (commit.tree, 0);
        for slash in memchr::memchr_iter(b'/', &directory) {
            let mut child = |name| reader.child(tree, name).map_err(|error| unread(&[error]));
            if let Some(file) = child(ATTRIBUTES)?.filter(|node| node.mode.is_blob()) {
                attribute_files.insert(directory[..above].to_vec(), file.id);
            }
            let Some(inner) = child(&directory[above..slash])?.filter(Node::is_tree) else {
                let name = quoted(&String::from_utf8_lossy(&directory));
                let message = format!("the commit has no directory {name}");
                let finding = Finding::new(Code::NoSuchDirectory, message).in_commit(commit.id);
                return Err(vec![finding.hint(Doubt::NoDirectory)]);
            };
            (tree, above) = (inner.id, slash + 1);
        }
        let walk = reader.walk(tree, |path, node: Node| {
            if let Some(parent @ ([] | [.., b'/'])) = path.strip_suffix(ATTRIBUTES)
                && node.mode.is_blob()
            {
                attribute_files.insert([&directory, parent].concat(), node.id);
            }
            files.push(TreeFile { path: path.to_vec(), node });
            true
        });
        walk.map_err(|errors| unread(&errors))?;
        Ok(Self { commit, directory, mount: Vec::new(), files, attribute_files })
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

/// A name as text. Bytes that are not UTF-8 are spelled out, so that names stay apart.
pub fn display(name: &[u8]) -> String {
    name.utf8_chunks().fold(String::new(), |text, chunk| {
        text + chunk.valid() + &chunk.invalid().escape_ascii().to_string()
    })
}
