//! What the checks of one sdist or wheel share.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;

use super::config::{Config, PYPROJECT, SETUP_CFG, split_path};
use super::declared::Declared;
use super::layout::Layout;
use super::metadata::Flaw;
use super::version_file::VersionFile;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::source::{
    ArchiveFile, CommitFiles, Comparison, Difference, DifferenceKind, Label, PACKAGING,
    TreeListing, Unread, blob_id, pin,
};
use crate::text::quoted;

/// The files of a package by their paths from its top directory. Directories are left out.
pub type Files<'a> = BTreeMap<&'a str, &'a ArchiveFile>;

pub struct Check<'c, 'f, 'repo, 'a> {
    pub commit: &'c mut CommitFiles<'f, 'repo>,
    pub listing: &'c TreeListing,
    pub comparison: &'c mut Comparison<'a>,
    pub label: &'c Label,
    pub files: &'c Files<'c>,
    pub config: &'c Config,
    pub layout: &'c Layout,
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
    let text = || file.content().filter(|content| !content.contains(&0));
    file.is(blob)
        || text().and_then(|it| blob_id(blob.kind(), &it.replace("\r\n", "\n"))) == Some(blob)
}

pub fn is_about(difference: &Difference, file: &ArchiveFile) -> bool {
    difference.in_archive.is_some_and(|other| std::ptr::eq(other, file))
}

impl Check<'_, '_, '_, '_> {
    /// Settles the file at `path`, which the backend writes, with the flaws that `find` sees in its
    /// text. An absent file is an empty one. One that was too large to keep stays a difference.
    pub fn generated(&mut self, path: &str, find: impl FnOnce(&Self, &str) -> Vec<Flaw>) {
        let Some(text) = self.files.get(path).map_or(Some(String::new()), |it| text_of(it)) else {
            return;
        };
        let flaws = find(self, &text);
        self.settle(path, flaws);
    }

    /// Gives the file at `path`, or its absence, a finding for each flaw and no other.
    pub fn settle(&mut self, path: &str, mut flaws: Vec<Flaw>) {
        flaws.retain(|(code, it)| {
            *code != Code::UnprovenMetadata
                || self.reported.insert(format!("{}{}", it.key, it.claimed))
        });
        let shown = self.listing.shown(path.as_bytes());
        let findings = flaws.into_iter().map(|(code, it)| it.into_finding(code, &shown));
        self.replace_findings(path, findings.collect());
    }

    /// Gives the file at `path`, or its absence, these findings and no other.
    pub fn replace_findings(&mut self, path: &str, findings: Vec<Finding>) {
        match self.files.get(path) {
            Some(file) => self.comparison.settle(path.as_bytes(), file, PACKAGING, findings),
            None => findings.into_iter().for_each(|finding| self.report(path, finding)),
        }
    }

    pub fn report(&mut self, path: &str, finding: Finding) {
        self.comparison.add(path.as_bytes(), None, None, DifferenceKind::Described(finding.into()));
    }

    /// A finding on all of the file at `path`, which is pinned by its content.
    pub fn on_whole_file(&self, code: Code, path: &str, what: &str) -> Finding {
        let shown = self.listing.shown(path.as_bytes());
        let node = self.files.get(path).and_then(|it| it.node(self.listing.commit.id.kind()));
        Finding::new(code, format!("{} {what}", quoted(&shown)))
            .hint(Accept::IfMeant)
            .pinned(&shown, format!("none..{}", pin(node)))
            .on_path(shown)
    }

    /// Gives its own code to each file of metadata that no rule has read, such as a second copy or
    /// a huge one, so that a waiver for ordinary files does not pass it.
    pub fn single_out_metadata(&mut self) {
        let unread = self.comparison.differences.iter().filter(|it| {
            use DifferenceKind::{Content, Extra, Kind};
            matches!(it.kind, Extra | Content | Kind)
        });
        let unread = BTreeSet::from_iter(unread.filter_map(|it| Some(&it.in_archive?.name[..])));
        for (&path, &file) in self.files.iter().filter(|it| unread.contains(&it.1.name[..])) {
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
            let finding = self.on_whole_file(code, path, what);
            self.comparison.settle(path.as_bytes(), file, PACKAGING, vec![finding]);
        }
    }

    /// Whether the comparison found the content of `file` to be new or changed.
    pub fn differs(&self, file: &ArchiveFile) -> bool {
        let mut differences = self.comparison.differences.iter();
        differences
            .any(|it| is_about(it, file) && !matches!(it.kind, DifferenceKind::ExecutableBit))
    }

    /// Proves the first new or changed file that is the version file. `is_placed` says whether a
    /// file is where its path in the commit would put it.
    pub fn prove_version_file(
        &mut self,
        is_placed: impl Fn(&ArchiveFile) -> bool,
    ) -> Result<(), Unread> {
        let rule = VersionFile::new(self.config, self.layout);
        let (version, id) = (&self.label.version, self.listing.commit.id);
        for (at, difference) in self.comparison.differences.iter().enumerate() {
            if let DifferenceKind::Extra | DifferenceKind::Content = difference.kind
                && let Some(file) = difference.in_archive.filter(|file| is_placed(file))
                && let Ok(path) = difference.path.to_str()
                && let Some(text) = file.content().filter(|it| it.len() < 1 << 16)
                && text.to_str().is_ok_and(|text| rule.is_filled(path, text, version, id))
                && rule.may_be_at(self.commit, path)?
            {
                let proven = self.comparison.differences.remove(at);
                self.comparison.note(PACKAGING, &proven.path);
                break;
            }
        }
        Ok(())
    }
}
