//! Compares the members of an archive with one form of a listing.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::{Body, Digest, Entry, Members};
use super::content::{Content, Pair, compare_link};
use super::difference::{How, Sides};
use super::export::{Attributes, Substitution};
use super::form::Form;
use super::listing::{Listing, TreeFile};
use super::outcome::{Attempt, Outcome};
use crate::repo::{Mode, Reader};

pub struct Comparer<'a, 'reader, 'repo> {
    pub reader: &'reader mut Reader<'repo>,
    pub listing: &'a Listing,
    pub members: Members<'a>,
    pub substitution: Substitution,
    /// Nothing counts as missing from an archive that was cut off.
    pub is_whole: bool,
    /// By directory, so that a wide one is read once: the files that only JGit calls executable.
    pub odd_executables: FxHashMap<Vec<u8>, FxHashSet<Vec<u8>>>,
}

impl<'a> Comparer<'a, '_, '_> {
    /// Gives each path of the listing, and each member that is none of those, its outcome. Stops
    /// once there are more certain differences than `to_beat`, when it can no longer be the nearest.
    pub fn attempt(
        &mut self,
        form: Form,
        attributes: &[Attributes],
        to_beat: usize,
    ) -> Attempt<'a> {
        let mut attempt = Attempt::new(form);
        // For each member, whether a path of the tree accounts for it.
        let mut is_taken = vec![false; self.members.len()];
        // No `.gitattributes` inside an ignored directory matters, so it need not be known.
        let mut ignored_directory: Option<Vec<u8>> = None;
        for (at, file) in self.listing.files.iter().enumerate() {
            let attributes = &attributes[at];
            ignored_directory.take_if(|directory| !file.path.starts_with(directory));
            let is_ignored = if form == Form::Plain {
                Some(false)
            } else if ignored_directory.is_some() {
                Some(true)
            } else {
                (!attributes.are_unknown).then_some(attributes.ignore)
            };
            if is_ignored == Some(true) && file.node.is_tree() {
                ignored_directory.get_or_insert_with(|| [&file.path[..], b"/"].concat());
            }
            attempt.lacks_attributes |= is_ignored.is_none();

            // One member proves one path. A repeated name may well stand for two.
            let found = self
                .find(file, form)
                .filter(|&(place, entry)| !is_taken[place] || matches!(entry.body, Body::Reported));
            if let Some((place, _)) = found {
                is_taken[place] = true;
            }
            let member = found.map(|(_, entry)| entry);
            let outcome = self.compare_path(file, attributes, is_ignored, member, form);
            if matches!(outcome, Outcome::FilledSubmodule) {
                is_taken[self.members.under(&file.path).0].fill(true);
            }
            attempt.record(Sides { path: &file.path, listed: Some(at), member }, outcome);
            if attempt.distance().0 > to_beat {
                return attempt;
            }
        }
        let gitlinks = self.listing.files.iter().filter(|file| file.is_gitlink());
        let own_git_data: FxHashSet<_> =
            gitlinks.map(|file| [&file.path[..], b"/.git"].concat()).collect();
        for ((path, entry), _) in self.members.iter().zip(is_taken).filter(|(_, taken)| !taken) {
            let outcome = match entry.body {
                Body::Directory => Outcome::Directory,
                Body::Reported => Outcome::Unread,
                Body::GitData if path == b".git" || own_git_data.contains(path) => Outcome::Skipped,
                Body::GitData | Body::File { .. } | Body::Symlink(_) => {
                    Outcome::differs(How::Extra)
                }
            };
            attempt.record(Sides { path, listed: None, member: Some(entry) }, outcome);
        }
        attempt
    }

    /// `is_ignored` says whether the form leaves the path out, if that is known.
    fn compare_path(
        &mut self,
        file: &TreeFile,
        attributes: &Attributes,
        is_ignored: Option<bool>,
        member: Option<&Entry>,
        form: Form,
    ) -> Outcome {
        let mode = file.node.mode;
        let (content, wrong_mode) = match member.map(|entry| &entry.body) {
            Some(Body::Reported) => return Outcome::Unread,
            None => return self.without_file(file, is_ignored, false),
            Some(Body::Directory) => return self.without_file(file, is_ignored, true),
            Some(Body::File { executable, digest }) if mode.is_regular_file() => (
                self.compare_content(file, attributes, digest, form),
                self.compare_mode(file, *executable),
            ),
            Some(Body::Symlink(target)) if mode == Mode::SYMLINK => {
                (compare_link(self.reader, file.node.id, target, form), None)
            }
            Some(Body::File { .. } | Body::Symlink(_) | Body::GitData) => {
                (Content::Differs(How::Kind), None)
            }
        };
        // If it differs too, an accepted `extra-file` should not hide that.
        let not_ignored = (is_ignored == Some(true)).then_some(How::NotIgnored);
        let mut ways: Vec<_> = wrong_mode.into_iter().chain(not_ignored).collect();
        match content {
            Content::Same(proof) if ways.is_empty() => Outcome::Proven(proof),
            Content::Same(proof) => Outcome::Differs(ways, Some(proof)),
            Content::Differs(how) => {
                ways.insert(0, how);
                Outcome::Differs(ways, None)
            }
            Content::Unexplained => Outcome::Unexplained(ways),
        }
    }

    /// For a path at which the archive has a directory, or nothing.
    fn without_file(
        &self,
        file: &TreeFile,
        is_ignored: Option<bool>,
        has_directory: bool,
    ) -> Outcome {
        if !file.node.mode.is_blob() {
            let is_filled = file.is_gitlink() && is_ignored != Some(true) && self.is_filled(file);
            return if is_filled { Outcome::FilledSubmodule } else { Outcome::Directory };
        }
        match is_ignored {
            Some(true) => Outcome::Ignored,
            None => Outcome::Unexplained(Vec::new()),
            Some(false) if has_directory || !self.members.under(&file.path).0.is_empty() => {
                Outcome::differs(How::Kind)
            }
            Some(false) if self.is_whole => Outcome::differs(How::Missing),
            Some(false) => Outcome::Unread,
        }
    }

    fn find(&self, file: &TreeFile, form: Form) -> Option<(usize, &'a Entry)> {
        // Gitiles reads a path that is not UTF-8 as Latin-1.
        let transcoded = || {
            let path = (form == Form::Plain && !file.path.is_utf8()).then_some(&file.path)?;
            self.members.find(encoding_rs::mem::decode_latin1(path).as_bytes())
        };
        self.members.find(&file.path).or_else(transcoded)
    }

    fn is_filled(&self, gitlink: &TreeFile) -> bool {
        self.members.under(&gitlink.path).1.iter().any(|(path, entry)| match entry.body {
            Body::Directory => false,
            Body::GitData => path != b".git",
            Body::File { .. } | Body::Symlink(_) | Body::Reported => true,
        })
    }

    fn compare_content(
        &mut self,
        file: &TreeFile,
        attributes: &Attributes,
        digest: &Digest,
        form: Form,
    ) -> Content {
        let pair = Pair { blob: file.node.id, attributes, file: digest, form };
        pair.compare(self.reader, &mut self.substitution)
    }

    fn compare_mode(&mut self, file: &TreeFile, executable: bool) -> Option<How> {
        let is_right = executable == (file.node.mode == Mode::EXECUTABLE)
            || !executable && self.is_executable_only_to_jgit(file);
        (!is_right).then_some(How::Executable)
    }

    /// JGit calls a mode such as 100654 executable, and Git does not.
    fn is_executable_only_to_jgit(&mut self, file: &TreeFile) -> bool {
        let (path, root) = (self.listing.full_path(&file.path), self.listing.commit.tree);
        let (parent, name) = path.rsplit_once_str("/").unwrap_or((b"", &path));
        let mut read = || {
            let id =
                if parent.is_empty() { root } else { self.reader.node_at(root, parent).ok()??.id };
            let tree = self.reader.tree(id).ok()?;
            let odd = tree.entries().flatten().filter(|entry| {
                entry.node.mode == Mode::EXECUTABLE && entry.stored_mode & 0o100 == 0
            });
            Some(odd.map(|entry| entry.name.to_vec()).collect())
        };
        self.odd_executables
            .entry(parent.to_vec())
            .or_insert_with(|| read().unwrap_or_default())
            .contains(name)
    }
}
