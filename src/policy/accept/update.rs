//! Writes an accept file anew after a run, and loses no line that the run knows nothing of.

use std::collections::{BTreeMap, BTreeSet};

use super::{AcceptList, GUIDE, HEADER, Matcher, PinKey, Rule, hides_others, key_of, line_of};
use crate::finding::{Code, Finding};
use crate::policy::scope::PackagesSeen;

/// An accept file to be written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AcceptFile {
    /// Its content.
    pub text: String,
    /// How many of the run's failures it pins.
    pub pinned: usize,
    /// How many of them cannot be accepted.
    pub refused: usize,
    /// How many repositories of packages it pins that were not pinned before.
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
        let is_pinnable = |finding: &&Finding| {
            finding.pin.as_deref().is_some_and(|pin| {
                !pin.is_manual || matcher.pinned.contains_key(&key_of(finding.code, pin))
            })
        };
        let (pinnable, refused): (Vec<_>, Vec<_>) = findings
            .filter(|finding| finding.fails() && !self.passes_unproven(finding))
            .partition(is_pinnable);
        // Each pin, with the entries that it replaces.
        let mut pins: BTreeMap<PinKey<'_>, BTreeSet<usize>> = BTreeMap::new();
        for finding in pinnable {
            if let Some(pin) = finding.pin.as_deref().filter(|pin| !pin.is_consequence)
                && matcher.matching_globs(finding).is_empty()
            {
                let entries = pins.entry(key_of(finding.code, pin));
                entries.or_default().extend(matcher.entry_under_other_subject(finding));
            }
        }
        let pinned = pins.len();
        let is_obscured = refused.iter().any(|finding| hides_others(finding));
        let replaced: BTreeSet<_> = pins.values().flatten().copied().collect();
        let mut removed = BTreeSet::new();
        for (&key, &at) in matcher.pinned.iter().filter(|(_, at)| !replaced.contains(at)) {
            if !self.entries[at].is_in_view(is_obscured, seen) {
                pins.entry(key).or_default();
            } else if !pins.contains_key(&key) {
                removed.insert(at);
            }
        }

        // By package, after those of none.
        let mut lines: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (package, pins) in &self.repositories {
            lines.entry(package.as_str()).or_default().extend(pins.iter().map(|pin| pin.1.clone()));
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
        for (key, replaced) in pins {
            let lines = lines.entry(key.0).or_default();
            let replaced =
                replaced.iter().filter_map(|&at| self.entries[at].text.rsplit_once('\n'));
            lines.extend(replaced.map(|(comments, _)| comments.into()));
            lines.push(match matcher.pinned.get(&key) {
                Some(&at) => self.entries[at].text.clone(),
                None => line_of(key),
            });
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
