//! Checks one document, and *judges* it: applies the waivers to its findings.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::dialect::{self, Dialect, Document, Origin};
use super::json::{self, Json, Reading};
use super::label::{self, Answer, Labels};
use super::raw::{FileId, RawDocument};
use super::{DumpsOptions, fingerprint, split};
use crate::check::{self, Checked, Filing, Quota, Rigor, SeenCommit};
use crate::finding::remedy::Repair;
use crate::finding::{Class, Code, Examined, Finding, Remedy, Topic};
use crate::parallel::lock;
use crate::policy::{Judge, Judged};
use crate::repo::{ObjectId, Reader};
use crate::run::Driver;

/// Where a document stands among all of the input: its file, and its offset there.
type Order = (FileId, u64);

/// All that is kept of a document once it is checked.
pub(crate) struct JudgedDocument {
    pub order: Order,
    pub findings: Judged,
    pub examined: Examined,
    pub commits: Vec<SeenCommit>,
    /// That its file is named after another commit. It counts once the file proves to have dumps
    /// of no commit but this one.
    pub misfiled: Vec<Finding>,
}

impl JudgedDocument {
    pub(super) fn may_fail(&self) -> bool {
        self.findings.standing.iter().chain(&self.misfiled).any(Finding::fails)
    }
}

pub(super) struct Examiner<'a> {
    rigor: Rigor,
    judge: &'a Judge<'a>,
    options: &'a DumpsOptions,
    quota: &'a Quota,
    /// The first document so far with each warning that a run gives once.
    warned_at: Mutex<FxHashMap<Topic, Order>>,
    labels: Labels,
}

impl<'a> Examiner<'a> {
    pub fn new(options: &'a DumpsOptions, Driver { judge, quota, .. }: &'a Driver<'_>) -> Self {
        let rigor = Rigor {
            deep: options.deep,
            strict: options.strict.then_some(options.rename_limit),
            time_zone: options.time_zone.clone(),
        };
        let (warned_at, labels) = (Mutex::default(), Labels::new(options));
        Self { rigor, options, judge, quota, warned_at, labels }
    }

    /// Whether an earlier document has this warning, which a run gives once. Documents are checked
    /// out of order, so a `false` is final only after the last of them.
    fn is_repeated_warning(&self, finding: &Finding, order: Order) -> bool {
        let topic = finding.topic.as_deref().filter(|_| !finding.fails());
        let Some(topic @ (Topic::UnknownKey { .. } | Topic::Habit { .. })) = topic else {
            return false;
        };
        let mut warned_at = lock(&self.warned_at);
        let first = warned_at.entry(topic.clone()).or_insert(order);
        *first = order.min(*first);
        *first < order
    }

    /// `None` for an event that says nothing of Git's objects.
    pub fn examine(
        &self,
        readers: &mut [Reader<'_>],
        document: &RawDocument<'_>,
    ) -> Option<JudgedDocument> {
        let mut misfiled =
            Checked { findings: Vec::new(), examined: Examined::Yes, commits: Vec::new() };
        let (mut checked, dump_of) = match &document.json {
            Ok(json) => self.check(readers, document, json, &mut misfiled.findings)?,
            Err(finding) => (Checked::unread((**finding).clone()), None),
        };
        let order = (document.file.id, document.start.offset);
        // Every response of a server may have the same one, and placing it costs a second parse.
        checked.findings.retain(|finding| {
            self.judge.class_of(finding) != Class::Warning
                || !self.is_repeated_warning(finding, order)
        });
        for checked in [&mut checked, &mut misfiled] {
            if !checked.findings.is_empty() {
                locate(&mut checked.findings, document);
                fingerprint::fingerprint_findings(readers, checked, dump_of, document);
            }
        }
        let Checked { mut findings, examined, commits, .. } = checked;
        if !self.options.can_repair() {
            for remedy in findings.iter_mut().flat_map(|finding| &mut finding.remedy) {
                if matches!(remedy, Remedy::Repair(Repair::FailedDownload | Repair::NotJson)) {
                    *remedy = Remedy::AskAgain;
                }
            }
        }
        let mut allowed =
            findings.iter().filter(|finding| self.judge.class_of(finding) == Class::Warning);
        let remainder = allowed.find_map(|finding| split::left_unread(finding, document.text));
        findings.extend(remainder);
        let mut findings = self.judge.judge(findings);
        if !findings.is_empty() {
            findings.standing.retain(|finding| !self.is_repeated_warning(finding, order));
            findings.standing.shrink_to_fit();
            self.quota.hold(findings.standing.iter().chain(&findings.accepted));
        }
        // Only `--covers` and pages need them, and the memory is best reused at once.
        let is_page = commits.iter().any(|commit| commit.page.is_some());
        let commits = if self.options.covers.is_empty() && !is_page { Vec::new() } else { commits };
        Some(JudgedDocument { order, findings, examined, commits, misfiled: misfiled.findings })
    }

    /// Adds to a document what is known only once all are checked.
    pub fn finish(&self, document: JudgedDocument) -> Judged {
        let JudgedDocument { order, mut findings, misfiled, .. } = document;
        findings.standing.retain(|finding| !self.is_repeated_warning(finding, order));
        if !misfiled.is_empty() && self.labels.has_one_subject(order.0) {
            let misfiled = self.judge.judge(misfiled);
            findings.standing.extend(misfiled.standing);
            findings.accepted.extend(misfiled.accepted);
        }
        findings
    }

    /// Also returns the commit that the document is the dump of.
    fn check(
        &self,
        readers: &mut [Reader<'_>],
        document: &RawDocument<'_>,
        json: &Json<'_>,
        misfiled: &mut Vec<Finding>,
    ) -> Option<(Checked, Option<ObjectId>)> {
        let required = self.options.dialect;
        // A scraper may have put another server's response beside a dump, as its own data.
        let reading = Reading::new(if dialect::recognizes(json, Some(Dialect::Gitiles)) {
            |json| split::is_or_holds_document(json, Some(Dialect::Gitiles))
        } else {
            |json| split::is_or_holds_document(json, None)
        });
        let origin = Origin {
            filing: document.label(),
            url: document.url(),
            is_alone: document.filing().is_some() && !document.is_in_list,
            find_commit: &mut |filing: Filing<'_>| label::find_commit(readers, filing),
        };
        let Document { dialect, rules, claims, dump_of, faults, .. } =
            match dialect::read(reading.root(json), origin, required) {
                Ok(read) if read.is_skipped => {
                    let hidden = reading.unread_keys(read.rules.server).find(Finding::fails)?;
                    return Some((Checked::unread(hidden), None));
                }
                Ok(read) => read,
                Err(finding) => {
                    let mut checked = Checked::unread(*finding);
                    if checked.examined == Examined::Empty {
                        let server = dialect::gitiles::RULES.server;
                        checked.findings.extend(reading.unread_keys(server));
                    }
                    return Some((checked, None));
                }
            };
        let (path, line) = (document.path(), document.start.line);
        log::debug!("reading line {line} of {path:?} in the dialect of {}", rules.server);
        let mut checked = check::check(readers, &self.rigor, self.quota, rules, &claims);
        checked.findings.extend(faults);
        let answer = Answer { dialect, rules, claims: &claims, dump_of };
        misfiled.extend(self.labels.hold(readers, document, &answer, &mut checked));
        if !misfiled.is_empty() {
            self.quota.hold(misfiled.iter());
        }
        // One document too can have a false value many times.
        let mut habits = FxHashSet::default();
        checked.findings.retain(|finding| {
            finding.code != Code::KnownFalseValue
                || self.judge.class_of(finding) != Class::Warning
                || habits.insert(finding.topic.clone())
        });
        if self.quota.is_spent() && !checked.findings.iter().any(Finding::fails) {
            // Its findings may have been dropped, so it must not count as verified.
            checked = Checked::unread(Quota::exceeded());
        }
        checked.findings.extend(reading.unread_keys(rules.server));
        Some((checked, dump_of.map(|id| id.value)))
    }
}

/// Says on each finding which file it is in, and where.
fn locate(findings: &mut [Finding], document: &RawDocument<'_>) {
    let &RawDocument { file, start, text, .. } = document;
    if document.json.is_ok() {
        json::locate(findings, text, start, 0);
    }
    let key: Option<Arc<str>> = document.key.map(Arc::from);
    for finding in findings {
        (finding.place.input, finding.place.member, finding.place.key) =
            (Some(file.input.clone()), file.member.clone(), key.clone());
        if document.wrapper_len.is_some() {
            start.mark(finding);
        }
    }
}
