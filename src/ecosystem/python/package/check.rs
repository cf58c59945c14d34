//! What the checks of one sdist or wheel share.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;
use serde_json::Value;

use super::config::{Config, PYPROJECT, SETUP_CFG, split_path};
use super::declared::Declared;
use super::layout::WheelLayout;
use super::version_file::{Release, VersionFile};
use crate::finding::Code;
use crate::repo::{Node, ObjectId};
use crate::source::{
    Answer, ArchiveFile, CommitFiles, DifferenceKind, Differences, KeyDifference, Label,
    TreeListing, Unread,
};

/// The files of a package by their paths from its top directory. Directories are left out.
pub type FilesByPath<'a> = BTreeMap<&'a str, &'a ArchiveFile>;

/// A field that is false or unproven, and which of the two.
pub type Flaw = (Code, KeyDifference);

pub fn changed(key: &str, claimed: impl Into<Value>, actual: impl Into<Value>) -> Flaw {
    (Code::ChangedMetadata, KeyDifference::new(key, claimed, actual))
}

pub struct Check<'c, 'f, 'repo, 'a> {
    pub commit: &'c mut CommitFiles<'f, 'repo>,
    pub listing: &'c TreeListing,
    pub differences: &'c mut Differences<'a>,
    pub label: &'c Label,
    pub files: &'c FilesByPath<'c>,
    pub config: &'c Config,
    pub layout: &'c WheelLayout,
    pub declared: &'c Declared,
    /// The unproven values that have a finding, so that one repeated in another file has no second.
    pub reported: BTreeSet<String>,
}

/// Whether `file` is `blob`, perhaps from a checkout on Windows.
pub fn is_copy(file: &ArchiveFile, blob: ObjectId) -> bool {
    file.is(blob)
        || file.is_but_for_crlf(blob) && file.content().is_some_and(|text| !text.contains(&0))
}

impl<'c> Check<'c, '_, '_, '_> {
    pub fn is_sdist(&self) -> bool {
        self.label.form == "sdist"
    }

    /// The paths in the project's directory of the commit.
    pub fn committed(&self) -> impl Iterator<Item = &'c str> + use<'c> {
        self.listing.files.iter().filter_map(|file| file.path.to_str().ok())
    }

    /// Tells whether a file is, at whatever path, one of the commit's that `counts`.
    pub fn has_content_of(
        &self,
        counts: fn(Node) -> bool,
    ) -> impl Fn(&ArchiveFile) -> bool + use<> {
        let nodes = self.listing.files.iter().map(|file| file.node).filter(|&node| counts(node));
        let ids = BTreeSet::from_iter(nodes.map(|node| node.id));
        let kind = self.listing.commit.id.kind();
        move |file| file.digest().is_some_and(|digest| ids.contains(&digest.id(kind)))
    }

    /// The commit's file at `path` in the project's directory.
    pub fn original(&mut self, path: &str) -> Result<Option<Vec<u8>>, Unread> {
        self.commit.read(&self.config.full_path(path))
    }

    /// The text of the file at `path`, if it was kept. An absent file is an empty one.
    pub fn text(&self, path: &str) -> Option<String> {
        let content = self.files.get(path).map_or(Some(&[][..]), |file| file.content())?;
        Some(content.to_str_lossy().into())
    }
    /// Settles the file at `path`, which the backend writes, with the flaws that `find` sees in its
    /// text. One that was too large to keep stays a difference.
    pub fn generated(&mut self, path: &str, find: impl FnOnce(&Self, &str) -> Vec<Flaw>) {
        if let Some(text) = self.text(path) {
            self.settle(path, find(self, &text));
        }
    }

    /// Passes the files of these `names` in `directory`, which the backend writes, with any text.
    pub fn pass_inert(&mut self, directory: &str, names: &[&str]) {
        for path in names.iter().map(|name| format!("{directory}/{name}")) {
            if self.files.get(&*path).is_some_and(|file| file.content().is_some()) {
                self.answer(&path, Answer::NoClaim("it changes nothing that is installed"));
            }
        }
    }

    /// As [`Self::settle`], for flaws of one `code`.
    pub fn settle_keys(&mut self, path: &str, code: Code, keys: Vec<KeyDifference>) {
        self.settle(path, keys.into_iter().map(|key| (code, key)).collect());
    }

    /// For the file at `path`, or its absence, which was checked in full and has these flaws.
    pub fn settle(&mut self, path: &str, mut flaws: Vec<Flaw>) {
        if flaws.is_empty() {
            return self.answer(path, Answer::Proven);
        }
        flaws.retain(|(code, flaw)| {
            *code != Code::UnprovenMetadata
                || self.reported.insert(format!("{}{}", flaw.key, flaw.claimed))
        });
        if flaws.is_empty() {
            return self.answer(path, Answer::NoClaim("it repeats values that have a finding"));
        }
        let shown = self.listing.shown(path.as_bytes());
        let findings = flaws.into_iter().map(|(code, flaw)| flaw.into_finding(code, &shown));
        self.answer(path, Answer::proven_unless(findings));
    }

    /// For the file at `path`, or its absence.
    pub fn answer(&mut self, path: &str, answer: Answer) {
        self.differences.answer_file(path.as_bytes(), self.files.get(path).copied(), answer);
    }

    /// Answers with a finding on all of the file at `path`, whose fingerprint is its content.
    pub fn fail_whole_file(&mut self, code: Code, path: &str, what: &str) {
        let (sides, message) =
            ((None, self.files.get(path).copied()), |name: &str| format!("{name} {what}"));
        let finding = self.listing.finding_on(path.as_bytes(), sides, code, message);
        self.answer(path, finding.into());
    }

    /// Gives its own code to each file of metadata that no rule has read, such as a second copy or
    /// a huge one, so that a waiver for ordinary files does not pass it.
    pub fn single_out_metadata(&mut self) {
        use DifferenceKind::{Content, Extra, Kind};
        let unread =
            self.differences.iter().filter(|one| matches!(one.kind, Extra | Content | Kind));
        let unread = BTreeSet::from_iter(unread.filter_map(|one| Some(&one.in_archive?.name[..])));
        for (&path, &file) in self.files.iter().filter(|entry| unread.contains(&entry.1.name[..])) {
            let lower_case = path.to_ascii_lowercase();
            let (directory, name) = split_path(&lower_case);
            let is_in_info = directory.ends_with(".dist-info") || directory.ends_with(".egg-info");
            let code = match name {
                PYPROJECT | SETUP_CFG if directory.is_empty() && file.content().is_none() => {
                    Code::ChangedManifest
                }
                "metadata" | "pkg-info" | "entry_points.txt" | "requires.txt" | "record"
                | "wheel"
                    if is_in_info =>
                {
                    Code::ChangedMetadata
                }
                _ => continue,
            };
            let what = match file.content() {
                Some(_) => "is metadata that the commit's backend does not write there",
                None => "is not the commit's, and is too large to read or no regular file",
            };
            self.fail_whole_file(code, path, what);
        }
    }

    /// The files whose content the comparison found to be new or changed.
    pub fn differing(&self) -> impl Iterator<Item = &ArchiveFile> {
        let all = self.differences.iter();
        all.filter_map(|one| {
            one.in_archive.filter(|_| !matches!(one.kind, DifferenceKind::ExecutableBit))
        })
    }

    /// The content of the file at `path`, if it is one of those and was kept.
    pub fn changed_content(&self, path: &str) -> Option<&'c [u8]> {
        let file = *self.files.get(path)?;
        file.content().filter(|_| self.differing().any(|other| std::ptr::eq(other, file)))
    }

    /// Proves the first new or changed file that is the version file. `is_placed` says whether a
    /// file is where its path in the commit would put it.
    pub fn prove_version_file(
        &mut self,
        is_placed: impl Fn(&ArchiveFile) -> bool,
    ) -> Result<(), Unread> {
        let rule = VersionFile::new(self.config, self.layout);
        let release = Release { version: &self.label.version, commit: &self.listing.commit };
        let mut is_found = false;
        self.differences.answer_each(|difference| {
            if !is_found
                && let DifferenceKind::Extra | DifferenceKind::Content = difference.kind
                && let Some(file) = difference.in_archive.filter(|file| is_placed(file))
                && let Ok(path) = difference.path.to_str()
                && let Some(text) = file.content().filter(|text| text.len() < 1 << 16)
                && text.to_str().is_ok_and(|text| rule.is_filled(path, text, release))
            {
                is_found = rule.may_be_at(self.commit, path)?;
                return Ok(Answer::proven_if(is_found));
            }
            Ok(Answer::Stands)
        })
    }
}
