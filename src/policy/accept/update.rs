//! Writes an accept file anew after a run, and loses no line that the run knows nothing of.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    AcceptList, GUIDE, HEADER, LineKey, Matcher, Rule, hides_others, key_of, line_of, old,
};
use crate::finding::{Code, Finding};
use crate::policy::scope::PackagesSeen;

/// An accept file to be written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AcceptFile {
    /// Its content.
    pub text: String,
    /// How many of the run's failures it records.
    pub pinned: usize,
    /// How many of them cannot be accepted.
    pub refused: usize,
    /// How many repositories of packages it records that had no line before.
    pub repositories: usize,
    /// The lines of the previous file that it lacks, since the run shows that they match nothing.
    pub removed: Vec<String>,
}

impl AcceptList {
    /// A file that passes what fails of `findings`. It keeps this list's globs, repositories and
    /// comments, and the lines that the run says nothing about.
    pub(crate) fn updated<'a>(
        &self,
        findings: impl Iterator<Item = &'a Finding>,
        seen: Option<&PackagesSeen>,
    ) -> AcceptFile {
        let matcher = Matcher::new(self);
        let can_record = |finding: &&Finding| {
            finding.fingerprint.as_deref().is_some_and(|fingerprint| {
                !fingerprint.is_manual
                    || matcher.exact.contains_key(&key_of(finding.code, fingerprint))
            })
        };
        let (failures, warnings): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.fails());
        // A run without this one's `--allow`, or with a `--deny`, needs the line of a warning.
        let key =
            |finding: &'a Finding| Some(key_of(finding.code, finding.fingerprint.as_deref()?));
        let of_warnings = BTreeSet::from_iter(warnings.into_iter().filter_map(key));
        let failures = failures.into_iter().filter(|finding| !self.passes_unproven(finding));
        let (recordable, refused): (Vec<_>, Vec<_>) = failures.partition(can_record);
        // Each line, with the entries that it replaces.
        let mut exact: BTreeMap<LineKey<'_>, BTreeSet<usize>> = BTreeMap::new();
        for finding in recordable {
            let Some(fingerprint) = finding.fingerprint.as_deref() else { continue };
            if !fingerprint.is_consequence && matcher.matching_globs(finding).is_empty() {
                let old =
                    old::find(&matcher.exact, finding).filter(|_| old::is_renamed(fingerprint));
                exact.entry(key_of(finding.code, fingerprint)).or_default().extend(old);
            }
        }
        let pinned = exact.len();
        let is_obscured = refused.iter().any(|finding| hides_others(finding));
        let replaced: BTreeSet<_> = exact.values().flatten().copied().collect();
        let mut removed = BTreeSet::new();
        for (&key, &at) in matcher.exact.iter().filter(|(_, at)| !replaced.contains(at)) {
            if of_warnings.contains(&key) || !self.entries[at].is_in_view(is_obscured, seen) {
                exact.entry(key).or_default();
            } else if !exact.contains_key(&key) {
                removed.insert(at);
            }
        }

        // By package, after those of none.
        let mut lines: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (package, own) in &self.repositories {
            let texts = own.iter().map(|(_, text)| text.clone());
            lines.entry(package.as_str()).or_default().extend(texts);
        }
        let mut repositories = 0;
        let named = seen.iter().flat_map(|seen| &seen.repositories);
        for (package, urls) in named.filter(|(name, _)| !self.repositories.contains_key(name)) {
            let new = urls.iter().map(|url| format!("{package} repository {url}"));
            lines.entry(package.as_str()).or_default().extend(new);
            repositories += urls.len();
        }
        for entry in self.entries.iter().filter(|entry| matches!(entry.rule, Rule::Glob(_))) {
            lines.entry(entry.scope()).or_default().push(entry.text.clone());
        }
        for (key, replaced) in exact {
            let lines = lines.entry(key.0).or_default();
            let replaced =
                replaced.iter().filter_map(|&at| self.entries[at].text.rsplit_once('\n'));
            lines.extend(replaced.map(|(comments, _)| comments.into()));
            let kept = matcher.exact.get(&key).map(|&at| self.entries[at].text.clone());
            lines.push(kept.unwrap_or_else(|| line_of(key)));
        }
        let mut text = format!("{HEADER}\n{GUIDE}");
        text.extend(lines.into_values().flatten().map(|line| line + "\n"));
        AcceptFile {
            text: text + &self.closing_comments,
            pinned,
            refused: refused.iter().filter(|finding| finding.code != Code::AmbiguousAccept).count(),
            repositories,
            removed: removed.into_iter().map(|at| self.entries[at].own_text().into()).collect(),
        }
    }
}
