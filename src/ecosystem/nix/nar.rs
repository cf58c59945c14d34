//! Hashes a commit as a NAR, Nix's archive format, without ever holding more than one file.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::input::Switches;
use crate::ecosystem::content::{Blobs, Computed, Item};
use crate::finding::{Code, Finding};
use crate::git::Substitution;
use crate::pins::{Pinned, SubmoduleClones};
use crate::repo::{Commit, Mode, ObjectId, Reader};
use crate::source::display;
use crate::text::quoted;

/// Submodules may name each other many times over.
const MAX_SUBMODULES: usize = 1000;

/// How Nix got the files of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As they are stored.
    Blobs,
    /// From `git archive`, with all attributes.
    Archive,
    /// From a work tree: converted, with nothing left out and no `$Format:$` expanded.
    Checkout,
}

pub fn hash(pinned: &mut Pinned, form: Form, switches: Switches) -> Result<Computed, Vec<Finding>> {
    let Pinned { reader, commit, submodules: clones, .. } = pinned;
    let (hasher, blobs) = Default::default();
    let mut nar =
        Nar { hasher, blobs, form, switches, top: commit.id, clones: *clones, submodules: 0 };
    nar.write(&["nix-archive-1", "(", "type", "directory"]);
    nar.write_entries(reader, commit, b"");
    nar.write(&[")"]);
    nar.blobs.finish(format!("sha256-{}", BASE64_STANDARD.encode(nar.hasher.finalize())))
}

struct Nar<'a> {
    hasher: Sha256,
    blobs: Blobs,
    form: Form,
    switches: Switches,
    top: ObjectId,
    clones: &'a dyn SubmoduleClones,
    /// How many were entered.
    submodules: usize,
}

impl Nar<'_> {
    /// Writes all that is in `commit`, which lies at `mount` if it is a submodule's.
    fn write_entries(&mut self, reader: &mut Reader, commit: &Commit, mount: &[u8]) {
        let mut items = self.blobs.list(reader, commit, "");
        if self.form == Form::Archive {
            items = archived(items);
        }
        // Git sorts a directory as if its name ended in a slash, and Nix does not.
        items.sort_by(|a, b| names_in(&a.path).cmp(names_in(&b.path)));
        let mut substitution = Substitution::new(commit);
        let mut depth = 0;
        for item in &items {
            let own_depth = names_in(&item.path).count() - 1;
            self.close(depth - own_depth.min(depth));
            self.write(&["entry", "(", "name"]);
            self.write(&[names_in(&item.path).last().unwrap_or_default()]);
            self.write(&["node", "(", "type"]);
            if item.node.mode.is_blob() {
                self.write_file(reader, item, &mut substitution);
            } else {
                self.write(&["directory"]);
            }
            if item.node.is_gitlink() && self.switches.submodules {
                self.write_submodule(item, mount);
            }
            if item.attributes.ignore && self.switches.export_ignore {
                self.blobs.doubt(item, "is left out by `exportIgnore`");
            }
            depth = own_depth + 1;
        }
        self.close(depth);
    }

    fn write_file(&mut self, reader: &mut Reader, item: &Item, substitution: &mut Substitution) {
        let content = if item.node.mode == Mode::SYMLINK {
            self.write(&["symlink", "target"]);
            self.blobs.raw(reader, item.node.id)
        } else {
            self.write(&["regular"]);
            if item.node.mode == Mode::EXECUTABLE {
                self.write(&["executable", ""]);
            }
            self.write(&["contents"]);
            self.content(reader, item, substitution)
        };
        self.write(&[content.unwrap_or_default()]);
    }

    fn content(
        &mut self,
        reader: &mut Reader,
        item: &Item,
        substitution: &mut Substitution,
    ) -> Option<Bytes> {
        // Whether an archive or a work tree has the file or its pointer is a setting.
        if item.attributes.lfs && (self.switches.lfs || self.form != Form::Blobs) {
            self.blobs.doubt(item, "is kept in Git LFS");
        }
        if self.form == Form::Blobs {
            return self.blobs.raw(reader, item.node.id);
        }
        let content = self.blobs.converted(reader, item)?;
        let is_expanded = self.form == Form::Archive && item.attributes.subst;
        if !is_expanded || !Substitution::has_placeholders(&content) {
            return Some(content);
        }
        let (expanded, is_certain) = substitution.expand(&content).unwrap_or_default();
        if !is_certain {
            self.blobs.doubt(item, "has an `export-subst` that depends on the server");
        }
        Some(expanded.into())
    }

    fn write_submodule(&mut self, item: &Item, mount: &[u8]) {
        let path = [mount, &item.path].concat();
        self.submodules += 1;
        if self.submodules == MAX_SUBMODULES + 1 {
            let message = "it has more than 1,000 submodules, which is the limit";
            self.blobs.give_up(Finding::new(Code::ObjectTooLarge, message));
        }
        if self.submodules > MAX_SUBMODULES {
            return;
        }
        let Some(clone) =
            str::from_utf8(&path).ok().and_then(|path| self.clones.at(self.top, path))
        else {
            let (path, id) = (display(&path), item.node.id);
            let message = format!(
                "its hash covers the submodule {}, and no clone has commit {id} of that",
                quoted(&path)
            );
            return self
                .blobs
                .give_up(Finding::new(Code::SubmoduleNotChecked, message).on_path(path));
        };
        let mut reader = clone.reader(1);
        match reader.commit(item.node.id) {
            Ok(commit) => self.write_entries(&mut reader, &commit, &[&path[..], b"/"].concat()),
            Err(error) => self.blobs.note_error(error),
        }
    }

    /// Ends the last `count` nodes and their entries.
    fn close(&mut self, count: usize) {
        (0..count).for_each(|_| self.write(&[")", ")"]));
    }

    /// Each string has its length before it, and is padded to eight bytes.
    fn write(&mut self, strings: &[impl AsRef<[u8]>]) {
        for string in strings.iter().map(AsRef::as_ref) {
            self.hasher.update((string.len() as u64).to_le_bytes());
            self.hasher.update(string);
            self.hasher.update(&[0; 8][..string.len().next_multiple_of(8) - string.len()]);
        }
    }
}

fn names_in(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
}

/// Those of `items` that `git archive` writes. It holds back a directory until it meets a file or
/// a submodule in there, even one that it then leaves out.
fn archived(items: Vec<Item>) -> Vec<Item> {
    let is_inside = |item: &Item, directory: &Item| {
        item.path.strip_prefix(&directory.path[..]).is_some_and(|rest| rest.starts_with(b"/"))
    };
    let (mut written, mut held_back) = (Vec::new(), Vec::<Item>::new());
    for item in items {
        while held_back.pop_if(|directory| !is_inside(&item, directory)).is_some() {}
        if item.node.is_tree() {
            held_back.push(item);
        } else if !held_back.last().is_some_and(|directory| directory.attributes.ignore) {
            written.append(&mut held_back);
            written.extend((!item.attributes.ignore).then_some(item));
        }
    }
    written
}
