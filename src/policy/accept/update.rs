//! Writes an accept file anew after a run, and loses no line that the run knows nothing of.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    AcceptList, GUIDE, HEADER, LineKey, Matcher, Rule, accept_line, fold, hides_others, key_of,
    line_of, old, release_key,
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
        let of_warnings =
            warnings.into_iter().flat_map(|finding| [key(finding), release_key(finding)]);
        let of_warnings = BTreeSet::from_iter(of_warnings.flatten());
        let failures = failures.into_iter().filter(|finding| !self.passes_unproven(finding));
        let (mut recordable, refused): (Vec<_>, Vec<_>) = failures.partition(can_record);
        recordable.retain(|finding| {
            let is_consequence = finding.fingerprint.as_ref().is_some_and(|own| own.is_consequence);
            !is_consequence && matcher.matching_globs(finding).is_empty()
        });
        let folded = fold::folded(&recordable, &matcher);
        // Each line, with the entries that it replaces.
        let mut exact: BTreeMap<LineKey<'_>, BTreeSet<usize>> = BTreeMap::new();
        let (mut recorded, mut on_keys) = (BTreeSet::new(), BTreeMap::new());
        for finding in recordable {
            let Some(fingerprint) = finding.fingerprint.as_deref() else { continue };
            let own = key_of(finding.code, fingerprint);
            recorded.insert(own);
            on_keys.extend(finding.is_on_key().then_some((own, finding)));
            if let Some(release) = release_key(finding).filter(|key| folded.contains(key)) {
                exact.entry(release).or_default();
                if !matcher.exact.get(&own).is_some_and(|&at| self.entries[at].has_comment()) {
                    continue;
                }
            }
            let old = old::find(&matcher.exact, finding).filter(|_| old::is_renamed(fingerprint));
            exact.entry(own).or_default().extend(old);
        }
        let pinned = recorded.len();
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
            let texts = own.iter().map(|line| line.text.clone());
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
            let (kept, on_key) =
                (matcher.exact.get(&key).map(|&at| &self.entries[at]), on_keys.get(&key));
            let kept =
                kept.filter(|line| on_key.is_none_or(|finding| line.shows_value_of(finding)));
            let line = kept.map(|line| line.text.clone()).or_else(|| accept_line(on_key?));
            lines.push(line.unwrap_or_else(|| line_of(key)));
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
