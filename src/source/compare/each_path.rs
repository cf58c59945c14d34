//! Compares the files of an archive with one form of a listing.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::expected::{ExpectedFile, LinkState};
use super::{
    Comparison, DifferenceKind, Form, Pair, PlacedFile, Placement, Proof, TreeListing, compare_link,
};
use crate::finding::Finding;
use crate::git::Substitution;
use crate::repo::{Mode, Reader};
use crate::source::scan::{ArchiveFile, FileData};
use crate::text::quoted;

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
    pub files: &'c [ExpectedFile<'c>],
    pub placement: &'c Placement<'a>,
    pub substitution: Substitution,
    /// Nothing counts as missing from an archive that was cut off.
    pub is_partial: bool,
    /// A package is made in a work tree in use, where an editor may have saved any file as its blob.
    pub is_package: bool,
    /// By directory, so that a wide one is read once: the files that only JGit calls executable.
    pub odd_executables: FxHashMap<Vec<u8>, FxHashSet<Vec<u8>>>,
}

impl<'a> Comparer<'_, 'a, '_> {
    /// Gives each expected path, and each file that is at none of those, its outcome. It stops at
    /// more causes than `to_beat`, when the form can no longer be the nearest.
    pub fn in_form(&mut self, form: Form, to_beat: usize) -> Comparison<'a> {
        let mut comparison = Comparison { form, ..Comparison::default() };
        // For each placed file, whether a path of the tree accounts for it.
        let mut is_taken = vec![false; self.placement.files().len()];
        // The ignored directory that we are in, and whether the archive has a file of it. No
        // `.gitattributes` inside it matters, so it need not be known.
        let mut ignored_directory: Option<(Vec<u8>, bool)> = None;
        for listed in self.files {
            let attributes = listed.attributes_in(form);
            ignored_directory.take_if(|(directory, _)| !listed.path.starts_with(directory));
            let has_ignore = attributes.map(|attributes| attributes.ignore);
            let is_ignored = match ignored_directory {
                _ if !form.is_exported() => Some(false),
                Some(_) => Some(true),
                None => has_ignore,
            };
            if is_ignored == Some(true) && listed.node.is_tree() {
                ignored_directory.get_or_insert_with(|| ([&listed.path[..], b"/"].concat(), false));
            }
            comparison.may_ignore_more |= is_ignored.is_none();

            // One file proves one path. A repeated name may well stand for two.
            let found = self.find(listed, form);
            let found =
                found.filter(|(at, file)| !is_taken[*at] || matches!(file.data, FileData::Unknown));
            found.inspect(|(at, _)| is_taken[*at] = true);
            let file = found.map(|(_, file)| file);
            let outcome = self.compare_path(listed, file, is_ignored, form);
            let is_filled = matches!(outcome, PathOutcome::FilledSubmodule);
            if is_filled || matches!(listed.link, LinkState::Undecided(_)) {
                is_taken[self.placement.range_under(&listed.path)].fill(true);
            }
            let mut record =
                |outcome| record(&mut comparison, &listed.path, Some(listed), file, outcome);
            record(outcome);

            // Each is a difference of its own, so that accepting one hides no other.
            if file.is_some_and(|file| self.has_wrong_executable_bit(listed, &file.data)) {
                record(PathOutcome::Differs(DifferenceKind::ExecutableBit));
            }
            let is_shipped = is_filled
                || file.is_some_and(|file| {
                    !matches!(file.data, FileData::Directory | FileData::Unknown)
                });
            if is_shipped && is_ignored == Some(true) {
                record(PathOutcome::Differs(DifferenceKind::NotIgnored));
                if let Some((_, has_file)) = &mut ignored_directory {
                    comparison.repeats += usize::from(std::mem::replace(has_file, true));
                }
            }
            comparison.ships_ignored |=
                is_shipped && has_ignore == Some(true) && (is_filled || !form.is_exported());
            if matches!(listed.link, LinkState::Followed) {
                comparison.note("a followed symlink", &listed.path);
            }
            if comparison.causes() > to_beat {
                return comparison;
            }
        }
        let mut own_git_data = FxHashSet::default();
        for gitlink in self.files.iter().filter(|file| file.node.is_gitlink()) {
            own_git_data.insert([&gitlink.path[..], b"/.git"].concat());
            comparison.submodules.push((gitlink.path.to_vec(), gitlink.node));
        }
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

    /// `is_ignored` says whether the form leaves the path out, if that is known.
    fn compare_path(
        &mut self,
        listed: &ExpectedFile,
        file: Option<&ArchiveFile>,
        is_ignored: Option<bool>,
        form: Form,
    ) -> PathOutcome {
        let (blob, mode) = (listed.node.id, listed.node.mode);
        let proof = match (file.map(|file| &file.data), &listed.link) {
            (Some(FileData::Unknown), _) => return PathOutcome::Unread,
            // It has no fingerprint, which would have to cover all the files under the link.
            (_, LinkState::Undecided(cause)) => {
                let path = self.listing.shown(&listed.path);
                let message =
                    format!("the symlink {} cannot be followed: {}", quoted(&path), cause.message);
                let finding =
                    Finding { message, ..*cause.clone() }.on_path(path).needing_fingerprint();
                Err(DifferenceKind::Described(finding.into()))
            }
            (None | Some(FileData::Directory), _) => {
                return self.without_file(listed, is_ignored, file.is_some());
            }
            (Some(FileData::Regular { digest, .. }), _) if mode.is_regular_file() => {
                let form = if self.is_package && digest.is(blob) { Form::Plain } else { form };
                let pair =
                    Pair { blob, attributes: listed.attributes_in(form), file: digest, form };
                pair.compare(self.reader, &mut self.substitution)
            }
            (Some(FileData::Symlink(target)), _) if mode == Mode::SYMLINK => {
                compare_link(self.reader, blob, target, form)
            }
            _ => Err(DifferenceKind::Kind),
        };
        proof.map_or_else(PathOutcome::Differs, PathOutcome::Proven)
    }

    /// For a path at which the archive has a directory, or nothing.
    fn without_file(
        &self,
        listed: &ExpectedFile,
        is_ignored: Option<bool>,
        has_directory: bool,
    ) -> PathOutcome {
        let inside = || &self.placement.files()[self.placement.range_under(&listed.path)];
        if !listed.node.mode.is_blob() {
            // A submodule's `.git` alone does not fill it.
            let fills = |PlacedFile { path, file }: &PlacedFile| {
                !file.is_directory() && path[listed.path.len()..] != *b"/.git"
            };
            if listed.node.is_gitlink() && inside().iter().any(fills) {
                return PathOutcome::FilledSubmodule;
            }
            return PathOutcome::Directory;
        }
        match (is_ignored, listed.is_ignored_outside) {
            (Some(true), _) | (_, Some(true)) => PathOutcome::Ignored,
            (None, _) | (_, None) => PathOutcome::Differs(DifferenceKind::Unexplained),
            _ if has_directory || !inside().is_empty() => {
                PathOutcome::Differs(DifferenceKind::Kind)
            }
            _ if self.is_partial => PathOutcome::Unread,
            _ => PathOutcome::Differs(DifferenceKind::Missing),
        }
    }

    fn find(&self, listed: &ExpectedFile, form: Form) -> Option<(usize, &'a ArchiveFile)> {
        let found = self.placement.find(&listed.path);
        // Gitiles reads a path that is not UTF-8 as Latin-1.
        if found.is_none() && form == Form::Plain && !listed.path.is_utf8() {
            return self.placement.find(encoding_rs::mem::decode_latin1(&listed.path).as_bytes());
        }
        found
    }

    fn has_wrong_executable_bit(&mut self, listed: &ExpectedFile, data: &FileData) -> bool {
        match (listed.node.mode, data) {
            (Mode::FILE, FileData::Regular { executable, .. }) => *executable,
            (Mode::EXECUTABLE, FileData::Regular { executable: false, .. }) => {
                !self.is_executable_only_to_jgit(listed)
            }
            _ => false,
        }
    }

    /// JGit calls a mode such as 100654 executable, and Git does not.
    fn is_executable_only_to_jgit(&mut self, file: &ExpectedFile) -> bool {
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
        let odd = self.odd_executables.entry(parent.to_vec());
        odd.or_insert_with(|| read().unwrap_or_default()).contains(name)
    }
}

fn record<'a>(
    comparison: &mut Comparison<'a>,
    path: &[u8],
    listed: Option<&ExpectedFile>,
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
