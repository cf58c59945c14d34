//! Which lines of an accept file pass a finding, and which were of no use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::{AcceptList, LineKey, Rule, key_of, old, release_key, scope_of};
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::parallel::lock;
use crate::policy::globs::GlobIndex;
use crate::policy::scope::PackagesSeen;
use crate::text::printable;

/// An accept list at work on one run.
pub(in crate::policy) struct Matcher<'list> {
    list: &'list AcceptList,
    pub(super) exact: FxHashMap<LineKey<'list>, usize>,
    /// By package and code.
    globs: FxHashMap<(&'list str, Code), GlobIndex<'list>>,
    used: Vec<AtomicBool>,
    /// For each entry that matched under another subject, the subjects that it stood for.
    stood_for: Mutex<BTreeMap<usize, BTreeSet<String>>>,
}

impl<'list> Matcher<'list> {
    pub fn new(list: &'list AcceptList) -> Self {
        let mut exact = FxHashMap::default();
        let mut globs: FxHashMap<_, GlobIndex> = FxHashMap::default();
        for (at, entry) in list.entries.iter().enumerate() {
            match &entry.rule {
                Rule::Exact { subject, content, .. } => {
                    exact.insert((entry.scope(), entry.code.name(), &**subject, &**content), at);
                }
                Rule::Glob(glob) => {
                    globs.entry((entry.scope(), entry.code)).or_default().add(at, glob)
                }
            }
        }
        let used = list.entries.iter().map(|_| AtomicBool::new(false)).collect();
        Self { list, exact, globs, used, stood_for: Mutex::default() }
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        let Some(fingerprint) = finding.fingerprint.as_deref() else { return false };
        let exact = self.exact.get(&key_of(finding.code, fingerprint)).copied();
        let exact = exact.filter(|&at| self.list.entries[at].shows_value_of(finding));
        let release = release_key(finding).and_then(|key| self.exact.get(&key).copied());
        let is_renamed = old::is_renamed(fingerprint);
        let old = old::find(&self.exact, finding).filter(|_| !is_renamed || exact.is_none());
        if let Some(at) = old.filter(|_| is_renamed) {
            lock(&self.stood_for).entry(at).or_default().insert(fingerprint.subject.clone());
        }
        let lines = [exact, release, old, self.list.unproven_entry(finding)];
        let matches = lines.into_iter().flatten().chain(self.matching_globs(finding));
        matches.inspect(|&at| self.used[at].store(true, Relaxed)).count() > 0
    }

    pub(super) fn matching_globs(&self, finding: &Finding) -> Vec<usize> {
        let (Some(fingerprint), Some(path)) = (&finding.fingerprint, &finding.path) else {
            return Vec::new();
        };
        let globs = self.globs.get(&(scope_of(fingerprint), finding.code));
        let globs = globs.filter(|_| !finding.needs_fingerprint && !fingerprint.is_manual);
        globs.map(|globs| globs.matching(path)).unwrap_or_default()
    }

    pub fn stale_entries(&self, is_obscured: bool, seen: Option<&PackagesSeen>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (at, entry) in self.list.entries.iter().enumerate() {
            if seen.is_some() && entry.package.is_none() && !entry.is_about_lock_file() {
                let finding = self.about_entry(at, Code::StaleAccept, "no package is named in");
                let hint =
                    "start the line with its package, like cargo:NAME, npm:NAME or pypi:NAME";
                findings.push(finding.hint(hint));
            } else if !self.used[at].load(Relaxed) && entry.is_in_view(is_obscured, seen) {
                let finding = self.about_entry(at, Code::StaleAccept, "no finding matches");
                findings.push(finding.hint(Accept::StaleLine));
            }
        }
        findings
    }

    /// A line passes one finding. One that fits the same content under several names does not say
    /// which of them was reviewed.
    pub fn ambiguous_entries(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (&at, subjects) in lock(&self.stood_for).iter().filter(|(_, all)| all.len() > 1) {
            let what = format!("the same content under {} names matches", subjects.len());
            let finding = self.about_entry(at, Code::AmbiguousAccept, &what);
            let finding = finding.actual(Vec::from_iter(subjects.iter().cloned()));
            findings.push(finding.hint(Accept::AmbiguousLine));
        }
        findings
    }

    fn about_entry(&self, at: usize, code: Code, what: &str) -> Finding {
        let entry = &self.list.entries[at];
        let finding = Finding::new(code, format!("{what} `{}`", printable(entry.own_text())));
        finding.in_file(Some(self.list.name.clone()), Some(entry.line))
    }
}
