//! Holds each document to its *label*: the URL or the file name that it is stored under.
//!
//! `answer` compares a document's claims with the [`Request`] of its label, and `page` does the
//! same for the number of a page, and `kind` for the kind of document.

mod answer;
mod kind;
mod lookup;
mod page;

use std::collections::BTreeMap;
use std::sync::Mutex;

pub(super) use self::answer::Answer;
use super::DumpsOptions;
use super::dialect::Dialect;
use super::dialect::url::request_of;
use super::raw::{FileId, RawDocument};
use super::request::{Request, is_hex, is_id};
use crate::check::{Checked, Filing};
use crate::claim::Claim;
use crate::finding::{Code, Examined, Finding, Remedy};
use crate::parallel::lock;
use crate::repo::{ObjectId, Reader};

pub(super) struct Labels {
    can_repair: bool,
    /// For each file of several documents, the object that they are about, or `None` if they differ.
    subjects: Mutex<BTreeMap<FileId, Option<ObjectId>>>,
}

impl Labels {
    pub fn new(options: &DumpsOptions) -> Self {
        Self { can_repair: options.can_repair(), subjects: Mutex::default() }
    }

    /// Adds to `checked` where `answer` is not what its label asks for.
    ///
    /// A file of several documents may have any name, unless all are about one object. Such findings
    /// are returned instead, and count only if [`Self::has_one_subject`] holds in the end.
    pub fn hold(
        &self,
        readers: &mut [Reader<'_>],
        document: &RawDocument<'_>,
        answer: &Answer<'_, '_>,
        checked: &mut Checked,
    ) -> Vec<Finding> {
        let is_misfiled = |checked: &Checked| {
            checked.findings.iter().any(|finding| finding.code == Code::Misfiled)
        };
        if let Some(keyed) = document.under_noted_url().filter(|_| !is_misfiled(checked)) {
            let findings = self.compare(readers, &keyed, answer, checked);
            checked.findings.extend(findings);
        }
        if is_misfiled(checked) {
            return Vec::new();
        }
        if document.key.is_some() || document.filing().is_some() {
            let findings = self.compare(readers, document, answer, checked);
            checked.findings.extend(findings);
            return Vec::new();
        }
        match answer.subject() {
            Some(subject) if self.note_subject(document.file.id, subject) => {
                self.compare(readers, document, answer, checked)
            }
            _ => Vec::new(),
        }
    }

    /// Whether all documents of `file` so far are about one object.
    pub fn has_one_subject(&self, file: FileId) -> bool {
        matches!(lock(&self.subjects).get(&file), Some(Some(_)))
    }

    fn note_subject(&self, file: FileId, subject: ObjectId) -> bool {
        let mut subjects = lock(&self.subjects);
        let only = subjects.entry(file).or_insert(Some(subject));
        only.take_if(|only| *only != subject);
        only.is_some()
    }

    fn compare(
        &self,
        readers: &mut [Reader<'_>],
        document: &RawDocument<'_>,
        answer: &Answer<'_, '_>,
        checked: &Checked,
    ) -> Vec<Finding> {
        let label = document.label();
        let is_entry = document.is_in_list && !answer.is_whole_commit();
        // A log under a URL has many commits, of which the URL names one.
        let is_in_keyed_list = document.is_in_list && document.key.is_some();
        let of_url = document.key.and_then(|_| request_of(label));
        let is_searched =
            !is_entry && !is_in_keyed_list && !says_more_than_its_ids(readers, of_url.as_ref());
        if let Some(commit) = answer.commit().filter(|_| is_searched) {
            if let Some(finding) = label.check(readers, commit) {
                let is_mended =
                    self.can_repair && answer.dialect == Dialect::Gitiles && !document.is_part;
                return vec![if is_mended { finding } else { finding.hint(Remedy::AskAgain) }];
            }
            // That settles a name, and keeps the usual case quick.
            if answer.dialect == Dialect::Gitiles && document.key.is_none() {
                return Vec::new();
            }
        }
        // Without its objects, the clone cannot tell how a document and a request are related.
        if checked.examined != Examined::Yes {
            return Vec::new();
        }
        let request = of_url.or_else(|| request_of(label)).filter(|request| match request {
            // A commit that is filed under an id has been compared above, or is one of a list.
            Request::About(_) if matches!(answer.claims, [Claim::Commit(_), ..]) => {
                !document.is_in_list && answer.is_range()
            }
            Request::About(_) => !document.is_in_list,
            Request::Log(..) => !document.is_in_list || document.starts_list,
            _ => true,
        });
        let is_alone_under_url = document.key.is_some() && !document.is_in_list;
        let mut faults = match request {
            None => Vec::new(),
            // A server answers for the start of a name with a list, and otherwise with that very ref.
            Some(Request::Refs(name)) if is_alone_under_url && !name.ends_with('/') => {
                answer.compare(readers, &Request::Ref(name))
            }
            Some(request) => answer.compare(readers, &request),
        };
        if faults.is_empty() && document.key.is_some() {
            faults.extend(request_of(label).and_then(|request| kind::compare(&request, answer)));
        }
        if faults.is_empty() && !document.is_in_list {
            faults.extend(page::compare(readers, label, answer, checked));
        }
        faults.into_iter().map(|fault| fault.finding(label).hint(Remedy::AskAgain)).collect()
    }
}

/// The commit that `label` names: by its id or, in the URL of a diff, by a tag on which the clones agree.
pub(super) fn find_commit(readers: &mut [Reader<'_>], label: Filing<'_>) -> Option<ObjectId> {
    if let Some(Request::Diff(revision)) = request_of(label) {
        let found =
            readers.iter_mut().filter_map(|reader| lookup::resolve_commit(reader, &revision));
        let mut found = Vec::from_iter(found);
        found.dedup();
        if let [commit] = found[..] {
            return Some(commit);
        }
    }
    Some(label.other_commit(readers, None)?.0)
}

/// Whether the hex digits in a URL would mislead: they are part of a ref's name, as in `revert-ID`,
/// or surely an abbreviation, where a file's name may have a counter.
fn says_more_than_its_ids(readers: &mut [Reader<'_>], request: Option<&Request>) -> bool {
    let Some(Request::Object { revision, kind }) = request else { return false };
    !is_id(revision)
        && readers.iter_mut().any(|reader| {
            reader.repo().refs().is_ok_and(|refs| !refs.expand(revision).is_empty())
                || kind.is_some() && is_hex(revision) && lookup::resolve(reader, revision).is_some()
        })
}
