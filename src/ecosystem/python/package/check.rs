//! What the checks of one sdist or wheel share.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;

use super::config::{Config, PYPROJECT, SETUP_CFG, split_path};
use super::declared::Declared;
use super::layout::WheelLayout;
use super::metadata::Flaw;
use super::version_file::VersionFile;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::source::{
    Answer, ArchiveFile, CommitFiles, Difference, DifferenceKind, Differences, Label, TreeListing,
    Unread, fingerprint_of,
};
use crate::text::quoted;

/// The files of a package by their paths from its top directory. Directories are left out.
pub type FilesByPath<'a> = BTreeMap<&'a str, &'a ArchiveFile>;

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

/// The content of a regular file, if it was kept.
pub fn text_of(file: &ArchiveFile) -> Option<String> {
    Some(file.content()?.to_str_lossy().into_owned())
}

/// Whether `file` is `blob`, perhaps from a checkout on Windows.
pub fn is_copy(file: &ArchiveFile, blob: ObjectId) -> bool {
    file.is(blob)
        || file.is_but_for_crlf(blob) && file.content().is_some_and(|text| !text.contains(&0))
}

pub fn is_about(difference: &Difference, file: &ArchiveFile) -> bool {
    difference.in_archive.is_some_and(|other| std::ptr::eq(other, file))
}

impl Check<'_, '_, '_, '_> {
    /// Settles the file at `path`, which the backend writes, with the flaws that `find` sees in its
    /// text. An absent file is an empty one. One that was too large to keep stays a difference.
    pub fn generated(&mut self, path: &str, find: impl FnOnce(&Self, &str) -> Vec<Flaw>) {
        let Some(text) = self.files.get(path).map_or(Some(String::new()), |file| text_of(file))
        else {
            return;
        };
        let flaws = find(self, &text);
        self.settle(path, flaws);
    }

    /// Passes the file at `path`, which the backend writes, with any text.
    pub fn no_claim(&mut self, path: &str, why: &'static str) {
        if self.files.get(path).is_some_and(|file| file.content().is_some()) {
            self.answer(path, Answer::NoClaim(why));
        }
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

    pub fn report(&mut self, path: &str, finding: Finding) {
        self.differences.add(path.as_bytes(), None, finding);
    }

    /// Answers with a finding on all of the file at `path`, whose fingerprint is its content.
    pub fn fail_whole_file(&mut self, code: Code, path: &str, what: &str) {
        let shown = self.listing.shown(path.as_bytes());
        let node = self.files.get(path).and_then(|file| file.node(self.listing.commit.id.kind()));
        let finding = Finding::new(code, format!("{} {what}", quoted(&shown)))
            .hint(Accept::IfMeant)
            .fingerprinted(&shown, format!("none..{}", fingerprint_of(node)))
            .on_path(shown);
        self.answer(path, finding.into());
    }

    /// Gives its own code to each file of metadata that no rule has read, such as a second copy or
    /// a huge one, so that a waiver for ordinary files does not pass it.
    pub fn single_out_metadata(&mut self) {
        let unread = self.differences.iter().filter(|difference| {
            use DifferenceKind::{Content, Extra, Kind};
            matches!(difference.kind, Extra | Content | Kind)
        });
        let unread = BTreeSet::from_iter(
            unread.filter_map(|difference| Some(&difference.in_archive?.name[..])),
        );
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

    /// Whether the comparison found the content of `file` to be new or changed.
    pub fn differs(&self, file: &ArchiveFile) -> bool {
        self.differences.iter().any(|difference| {
            is_about(difference, file) && !matches!(difference.kind, DifferenceKind::ExecutableBit)
        })
    }

    /// Proves the first new or changed file that is the version file. `is_placed` says whether a
    /// file is where its path in the commit would put it.
    pub fn prove_version_file(
        &mut self,
        is_placed: impl Fn(&ArchiveFile) -> bool,
    ) -> Result<(), Unread> {
        let rule = VersionFile::new(self.config, self.layout);
        let (version, id) = (&self.label.version, self.listing.commit.id);
        let mut is_found = false;
        self.differences.answer_each(|difference| {
            if !is_found
                && let DifferenceKind::Extra | DifferenceKind::Content = difference.kind
                && let Some(file) = difference.in_archive.filter(|file| is_placed(file))
                && let Ok(path) = difference.path.to_str()
                && let Some(text) = file.content().filter(|text| text.len() < 1 << 16)
                && text.to_str().is_ok_and(|text| rule.is_filled(path, text, version, id))
            {
                is_found = rule.may_be_at(self.commit, path)?;
                return Ok(Answer::proven_if(is_found));
            }
            Ok(Answer::Stands)
        })
    }
}
