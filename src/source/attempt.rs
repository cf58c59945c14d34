//! Compares the files of an archive with one form of a listing.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::{ArchiveFile, FileData};
use super::comparison::Comparison;
use super::content::{Pair, Proof, compare_link};
use super::difference::DifferenceKind;
use super::form::Form;
use super::listing::{TreeFile, TreeListing};
use super::placement::{PlacedFile, Placement};
use crate::git::{Attributes, Substitution};
use crate::repo::{Mode, Reader};

/// The one outcome of a path. There is no default.
enum PathOutcome {
    /// A file or a symlink is what the form makes of the commit's.
    Proven(Proof),
    Differs(DifferenceKind),
    /// The form leaves it out, and so does the archive.
    Ignored,
    /// A directory or an empty submodule. Only what lies in it is a claim.
    Directory,
    /// A submodule with files in it, which get their outcomes against its own commit.
    FilledSubmodule,
    /// The `.git` of an input directory.
    Skipped,
    /// A hazard, or in a part of the archive that could not be read.
    Unread,
}

pub struct Comparer<'c, 'a, 'repo> {
    pub reader: &'c mut Reader<'repo>,
    pub listing: &'c TreeListing,
    pub placement: &'c Placement<'a>,
    pub substitution: Substitution,
    /// Nothing counts as missing from an archive that was cut off.
    pub is_partial: bool,
    /// By directory, so that a wide one is read once: the files that only JGit calls executable.
    pub odd_executables: FxHashMap<Vec<u8>, FxHashSet<Vec<u8>>>,
}

impl<'a> Comparer<'_, 'a, '_> {
    /// Gives each path of the listing, and each file that is at none of those, its outcome.
    /// `attributes` are those of each listed file, as far as they are known. It stops at more
    /// certain differences than `to_beat`, when the form can no longer be the nearest.
    pub fn attempt(
        &mut self,
        form: Form,
        attributes: &[Option<Attributes>],
        to_beat: usize,
    ) -> Comparison<'a> {
        let mut comparison = Comparison { form, ..Comparison::default() };
        // For each placed file, whether a path of the tree accounts for it.
        let mut is_taken = vec![false; self.placement.files().len()];
        // No `.gitattributes` inside an ignored directory matters, so it need not be known.
        let mut ignored_directory: Option<Vec<u8>> = None;
        for (listed, attributes) in self.listing.files.iter().zip(attributes) {
            let attributes = attributes.as_ref();
            ignored_directory.take_if(|directory| !listed.path.starts_with(directory));
            let is_ignored = match form {
                Form::Plain => Some(false),
                _ if ignored_directory.is_some() => Some(true),
                _ => attributes.map(|attributes| attributes.ignore),
            };
            if is_ignored == Some(true) && listed.node.is_tree() {
                ignored_directory.get_or_insert_with(|| [&listed.path[..], b"/"].concat());
            }
            comparison.may_ignore_more |= is_ignored.is_none();

            // One file proves one path. A repeated name may well stand for two.
            let found = self.find(listed, form);
            let found =
                found.filter(|(at, file)| !is_taken[*at] || matches!(file.data, FileData::Unknown));
            found.inspect(|(at, _)| is_taken[*at] = true);
            let file = found.map(|(_, file)| file);
            let mut record =
                |outcome| record(&mut comparison, &listed.path, Some(listed), file, outcome);
            match file.map(|file| &file.data) {
                Some(FileData::Unknown) => record(PathOutcome::Unread),
                None | Some(FileData::Directory) => {
                    let outcome = self.without_file(listed, is_ignored, file.is_some());
                    if matches!(outcome, PathOutcome::FilledSubmodule) {
                        is_taken[self.placement.range_under(&listed.path)].fill(true);
                    }
                    record(outcome);
                }
                Some(data) => {
                    let proof = self.compare_content(listed, attributes, data, form);
                    record(proof.map_or_else(PathOutcome::Differs, PathOutcome::Proven));
                    // Each is a difference of its own, so that accepting one hides no other.
                    if self.has_wrong_executable_bit(listed, data) {
                        record(PathOutcome::Differs(DifferenceKind::ExecutableBit));
                    }
                    if is_ignored == Some(true) {
                        record(PathOutcome::Differs(DifferenceKind::NotIgnored));
                    }
                }
            }
            if comparison.certain > to_beat {
                return comparison;
            }
        }
        let gitlinks = self.listing.files.iter().filter(|file| file.is_gitlink());
        let own_git_data: FxHashSet<_> =
            gitlinks.map(|file| [&file.path[..], b"/.git"].concat()).collect();
        let rest = self.placement.files().iter().zip(is_taken).filter(|(_, taken)| !taken);
        for (PlacedFile { path, file }, _) in rest {
            let outcome = match file.data {
                FileData::Directory => PathOutcome::Directory,
                FileData::Unknown => PathOutcome::Unread,
                FileData::GitData if **path == *b".git" || own_git_data.contains(&**path) => {
                    PathOutcome::Skipped
                }
                _ => PathOutcome::Differs(DifferenceKind::Extra),
            };
            record(&mut comparison, path, None, Some(file), outcome);
        }
        comparison
    }

    /// For a path at which the archive has a directory, or nothing. `is_ignored` says whether the
    /// form leaves it out, if that is known.
    fn without_file(
        &self,
        listed: &TreeFile,
        is_ignored: Option<bool>,
        has_directory: bool,
    ) -> PathOutcome {
        let inside = || &self.placement.files()[self.placement.range_under(&listed.path)];
        if !listed.node.mode.is_blob() {
            let fills = |PlacedFile { path, file }: &PlacedFile| match file.data {
                FileData::GitData => path[listed.path.len()..] != *b"/.git",
                _ => !file.is_directory(),
            };
            if listed.is_gitlink() && is_ignored != Some(true) && inside().iter().any(fills) {
                return PathOutcome::FilledSubmodule;
            }
            return PathOutcome::Directory;
        }
        match is_ignored {
            Some(true) => PathOutcome::Ignored,
            None => PathOutcome::Differs(DifferenceKind::Unexplained),
            _ if has_directory || !inside().is_empty() => {
                PathOutcome::Differs(DifferenceKind::Kind)
            }
            _ if self.is_partial => PathOutcome::Unread,
            _ => PathOutcome::Differs(DifferenceKind::Missing),
        }
    }

    fn find(&self, listed: &TreeFile, form: Form) -> Option<(usize, &'a ArchiveFile)> {
        let found = self.placement.find(&listed.path);
        // Gitiles reads a path that is not UTF-8 as Latin-1.
        if found.is_none() && form == Form::Plain && !listed.path.is_utf8() {
            return self.placement.find(encoding_rs::mem::decode_latin1(&listed.path).as_bytes());
        }
        found
    }

    fn compare_content(
        &mut self,
        listed: &TreeFile,
        attributes: Option<&Attributes>,
        data: &FileData,
        form: Form,
    ) -> Result<Proof, DifferenceKind> {
        let (blob, mode) = (listed.node.id, listed.node.mode);
        match data {
            FileData::Regular { digest, .. } if mode.is_regular_file() => {
                Pair { blob, attributes, file: digest, form }
                    .compare(self.reader, &mut self.substitution)
            }
            FileData::Symlink(target) if mode == Mode::SYMLINK => {
                compare_link(self.reader, blob, target, form)
            }
            _ => Err(DifferenceKind::Kind),
        }
    }

    fn has_wrong_executable_bit(&mut self, listed: &TreeFile, data: &FileData) -> bool {
        match (listed.node.mode, data) {
            (Mode::FILE, FileData::Regular { executable, .. }) => *executable,
            (Mode::EXECUTABLE, FileData::Regular { executable: false, .. }) => {
                !self.is_executable_only_to_jgit(listed)
            }
            _ => false,
        }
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

fn record<'a>(
    comparison: &mut Comparison<'a>,
    path: &[u8],
    listed: Option<&TreeFile>,
    in_archive: Option<&'a ArchiveFile>,
    outcome: PathOutcome,
) {
    let in_commit = listed.map(|listed| listed.node);
    match outcome {
        PathOutcome::Proven(proof) => {
            comparison.proven += 1;
            proof.conversions().iter().for_each(|reason| comparison.note(reason, path));
        }
        PathOutcome::Differs(kind) => comparison.add(path, in_commit, in_archive, kind),
        PathOutcome::Ignored => comparison.note("export-ignore", path),
        PathOutcome::Directory => {}
        PathOutcome::FilledSubmodule => {
            comparison.filled.extend(in_commit.map(|gitlink| (path.to_vec(), gitlink.id)));
        }
        PathOutcome::Skipped => comparison.skipped += 1,
        PathOutcome::Unread => comparison.unread += 1,
    }
}
