//! Compares the members of an archive with one form of a listing.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::{Body, Digest, Entry, Members, blob_id};
use super::content::{Content, Pair};
use super::difference::{Difference, How};
use super::export::{Attributes, Substitution};
use super::form::Form;
use super::listing::{Listing, TreeFile};
use crate::finding::Finding;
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

pub struct Attempt<'a> {
    pub form: Form,
    pub differences: Vec<Difference<'a>>,
    pub explained: Vec<(&'static str, &'a [u8])>,
    /// The places in the listing of the submodules that have files in the archive.
    pub filled: Vec<usize>,
    pub skipped: usize,
    /// Whether the result hangs on a `.gitattributes` that could not be read.
    pub lacks_attributes: bool,
    certain: usize,
    /// For each member, whether a path of the tree accounts for it.
    claimed: Vec<bool>,
}

impl<'a> Attempt<'a> {
    /// The numbers of certain and of undecided differences.
    pub fn distance(&self) -> (usize, usize) {
        (self.certain, self.differences.len() - self.certain + usize::from(self.lacks_attributes))
    }

    fn add(&mut self, difference: Difference<'a>) {
        self.certain += usize::from(!matches!(difference.how, How::Undecided(_)));
        self.differences.push(difference);
    }
}

impl<'a> Comparer<'a, '_, '_> {
    /// Gives up once there are more certain differences than `to_beat`.
    pub fn attempt(
        &mut self,
        form: Form,
        attributes: &[Attributes],
        to_beat: usize,
    ) -> Attempt<'a> {
        let mut attempt = Attempt {
            form,
            differences: Vec::new(),
            explained: Vec::new(),
            filled: Vec::new(),
            skipped: 0,
            lacks_attributes: false,
            certain: 0,
            claimed: vec![false; self.members.len()],
        };
        for (at, attributes) in attributes.iter().enumerate() {
            self.compare_path(at, attributes, &mut attempt);
            if attempt.certain > to_beat {
                return attempt;
            }
        }
        let claimed = std::mem::take(&mut attempt.claimed);
        for ((path, entry), _) in self.members.iter().zip(claimed).filter(|(_, claimed)| !claimed) {
            match entry.body {
                Body::Directory | Body::Reported => {}
                Body::GitData if path == b".git" => attempt.skipped += 1,
                _ => attempt.add(Difference {
                    path,
                    listed: None,
                    member: Some(entry),
                    how: How::Extra,
                }),
            }
        }
        attempt
    }

    fn compare_path(&mut self, at: usize, attributes: &Attributes, attempt: &mut Attempt<'a>) {
        let file = &self.listing.files[at];
        let form = attempt.form;
        let found = self.find(file, form);
        if let Some((place, _)) = found {
            attempt.claimed[place] = true;
        }
        let member = found.map(|(_, entry)| entry);
        let is_exported = form != Form::Plain;
        let is_ignored = is_exported && attributes.ignore;
        attempt.lacks_attributes |= is_exported && attributes.are_unknown;
        let mut differences = Vec::new();
        match member.map(|entry| &entry.body) {
            Some(Body::Reported) => {}
            None | Some(Body::Directory) if !file.node.mode.is_blob() => {
                if file.is_gitlink() && !is_ignored {
                    self.claim_submodule(at, attempt);
                }
            }
            None | Some(Body::Directory) if is_ignored => {
                attempt.explained.push(("export-ignore", &file.path))
            }
            None | Some(Body::Directory) if is_exported && attributes.are_unknown => {}
            None if self.members.under(&file.path).0.is_empty() => {
                differences.extend(self.is_whole.then_some(How::Missing))
            }
            Some(Body::File { executable, digest }) if file.node.mode.is_regular_file() => {
                differences.extend(self.compare_content(file, attributes, digest, attempt));
                differences.extend(self.compare_mode(file, *executable));
            }
            Some(Body::Symlink(target)) if file.node.mode == Mode::SYMLINK => {
                differences.extend(self.compare_target(file, target, form));
            }
            _ => differences.push(How::Kind),
        }
        if is_ignored
            && member
                .is_some_and(|entry| matches!(entry.body, Body::File { .. } | Body::Symlink(_)))
        {
            // If it differs too, an accepted `extra-file` should not hide that.
            differences.push(How::NotIgnored);
        }
        for how in differences {
            attempt.add(Difference { path: &file.path, listed: Some(at), member, how });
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

    fn claim_submodule(&self, at: usize, attempt: &mut Attempt<'a>) {
        let (places, inside) = self.members.under(&self.listing.files[at].path);
        let is_content = |(path, entry): (&[u8], &Entry)| match entry.body {
            Body::Directory => false,
            Body::GitData => path != b".git",
            _ => true,
        };
        attempt.claimed[places].fill(true);
        attempt.filled.extend(inside.iter().any(is_content).then_some(at));
    }

    fn compare_content(
        &mut self,
        file: &'a TreeFile,
        attributes: &Attributes,
        digest: &Digest,
        attempt: &mut Attempt<'a>,
    ) -> Option<How> {
        if attributes.are_unknown {
            // In any form, it could be a file of Git LFS.
            attempt.lacks_attributes |= !digest.is(file.node.id);
            return None;
        }
        let pair = Pair { blob: file.node.id, attributes, file: digest, form: attempt.form };
        match pair.compare(self.reader, &mut self.substitution) {
            Content::Same(reasons) => {
                attempt
                    .explained
                    .extend(reasons.into_iter().map(|reason| (reason, file.path.as_slice())));
                None
            }
            Content::Changed => Some(How::Content),
            Content::Undecided(finding) => Some(How::Undecided(finding)),
        }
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

    fn compare_target(&mut self, file: &TreeFile, target: &[u8], form: Form) -> Option<How> {
        if blob_id(file.node.id.kind(), target) == Some(file.node.id) {
            return None;
        }
        // Gitiles replaces the bytes of a target that are not UTF-8.
        let may_be_mangled = form == Form::Plain && target.contains_str("\u{fffd}");
        match self.reader.blob(file.node.id) {
            Ok(blob) if may_be_mangled && blob.data.to_str_lossy().as_bytes() == target => None,
            Err(error) if may_be_mangled => Some(How::Undecided(Finding::from(&error).into())),
            blob => Some(How::Target(blob.ok().map(|blob| blob.data.to_vec()))),
        }
    }
}
