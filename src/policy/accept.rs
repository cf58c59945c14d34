//! The accept file: known findings, one on each line.
//!
//! A line is `CODE SUBJECT PIN`, which passes one finding while its content stays the same, or
//! `CODE GLOB`, which passes that code on every matching path. For `packages`, a line starts with
//! its package, and may also be `PACKAGE repository URL`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::globs::{Glob, GlobIndex};
use super::scope::{PackageName, PackagesSeen};
use super::words::{split_words, word};
use crate::clones::RepoUrl;
use crate::finding::{Class, Code, Finding, Pin};
use crate::sync::lock;
use crate::text::{counted, printable, quoted};

const HEADER: &str = "git-crosscheck accept 1";
const GUIDE: &str = "\
# CODE SUBJECT PIN passes one finding for as long as its content stays the same.
# CODE GLOB passes that code on every matching path. --write-accept keeps such lines.
";
const EXPECTED: &str =
    "expected `CODE GLOB` or `CODE SUBJECT PIN`; put a path with spaces in double quotes";

/// Known findings that should not fail a run.
#[derive(Clone, Debug, Default)]
pub struct AcceptList {
    name: Arc<str>,
    entries: Vec<AcceptLine>,
    /// Each pinned repository, with its line after the comments above it.
    repositories: BTreeMap<PackageName, Vec<(RepoUrl, String)>>,
    /// The comments after the last entry.
    closing_comments: String,
}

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
}

#[derive(Clone, Debug)]
struct AcceptLine {
    line: usize,
    /// The line itself, after the comments above it.
    text: String,
    package: Option<PackageName>,
    code: Code,
    rule: Rule,
}

#[derive(Clone, Debug)]
enum Rule {
    Pinned { subject: String, content: String },
    Glob(Glob),
}

/// An accept file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {reason}")]
pub struct AcceptError {
    place: String,
    reason: String,
}

impl AcceptList {
    /// Reads an accept file in UTF-8, or in UTF-16 with a byte order mark.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, AcceptError> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path)
            .map_err(|error| AcceptError { place: name.clone(), reason: error.to_string() })?;
        Self::parse(&name, &encoding_rs::UTF_8.decode(&bytes).0)
    }

    /// The path that it was read from, or the name that it was given.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Parses the text of an accept file. `name` stands for it in messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, AcceptError> {
        let mut list = Self { name: name.into(), ..Self::default() };
        let mut has_header = false;
        let mut comments = String::new();
        let lines = text.lines().flat_map(|line| line.split('\r'));
        for (line, text) in (1..).zip(lines.map(str::trim)) {
            let error = |reason| AcceptError { place: format!("{name}:{line}"), reason };
            if text.is_empty() || GUIDE.lines().any(|guide| guide == text) {
                continue;
            } else if text.starts_with('#') {
                comments = comments + text + "\n";
            } else if has_header {
                list.add(line, text, std::mem::take(&mut comments)).map_err(error)?;
            } else if text.to_ascii_lowercase().split_whitespace().eq(HEADER.split(' ')) {
                has_header = true;
            } else {
                return Err(error(format!(
                    "this version reads accept files that start with the line `{HEADER}`"
                )));
            }
        }
        log::debug!(
            "read the accept file {name}: {} to match",
            counted(list.entries.len(), "line")
        );
        Ok(Self { closing_comments: comments, ..list })
    }

    fn add(&mut self, line: usize, text: &str, comments: String) -> Result<(), String> {
        let words = split_words(text).ok_or("a quoted word is not a JSON string")?;
        let text = comments + text;
        let package = words.first().and_then(|word| PackageName::parse(word));
        match (&words[usize::from(package.is_some())..], package) {
            ([keyword, url], Some(package)) if keyword.eq_ignore_ascii_case("repository") => {
                let url =
                    RepoUrl::parse(url).ok_or("expected a URL like https://HOST/OWNER/NAME")?;
                self.repositories.entry(package).or_default().push((url, text));
            }
            (words, package) => {
                let (code, rule) = parse_entry(words)?;
                self.entries.push(AcceptLine { line, text, package, code, rule });
            }
        }
        Ok(())
    }

    pub(crate) fn pins_repositories(&self) -> bool {
        !self.repositories.is_empty()
    }

    /// There are several if versions of the package come from different ones.
    pub(crate) fn repositories_of(&self, package: &PackageName) -> Vec<&RepoUrl> {
        self.repositories.get(package).into_iter().flatten().map(|(url, _)| url).collect()
    }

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
        let (pinnable, refused): (Vec<_>, Vec<_>) =
            findings.filter(|finding| finding.fails()).partition(is_pinnable);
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
        for (&key, &at) in matcher.pinned.iter().filter(|(_, at)| !replaced.contains(at)) {
            if !self.entries[at].is_in_view(is_obscured, seen) {
                pins.entry(key).or_default();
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
        }
    }
}

impl AcceptLine {
    /// Its package, or the empty string.
    fn scope(&self) -> &str {
        self.package.as_ref().map_or("", PackageName::as_str)
    }

    /// Whether a run that had no use for this line shows that it is stale.
    fn is_in_view(&self, is_obscured: bool, seen: Option<&PackagesSeen>) -> bool {
        match (&self.package, seen) {
            (None, None) => !is_obscured,
            (Some(package), Some(seen)) => seen.settles(package),
            _ => false,
        }
    }
}

/// Whether a run with this finding could not see everything, as after a typo in a path. Such a run
/// shows no line to be stale.
pub(crate) fn hides_others(finding: &Finding) -> bool {
    finding.pin.is_none()
        && finding.code != Code::AmbiguousAccept
        && matches!(finding.class, Class::Invalid | Class::Unverifiable)
}

fn parse_entry(words: &[String]) -> Result<(Code, Rule), String> {
    let (name, rule) = match words {
        [name, glob] => (name, Rule::Glob(Glob::parse(glob).map_err(|error| error.to_string())?)),
        [name, subject, pin] => {
            (name, Rule::Pinned { subject: subject.clone(), content: pin.to_ascii_lowercase() })
        }
        _ => return Err(EXPECTED.into()),
    };
    Ok((Code::from_name(name).ok_or_else(|| format!("{} is no code", quoted(name)))?, rule))
}

/// The words of a pinned line: its package or the empty string, code, subject and content.
type PinKey<'a> = (&'a str, &'a str, &'a str, &'a str);

fn scope_of(pin: &Pin) -> &str {
    pin.package.as_deref().unwrap_or_default()
}

fn key_of(code: Code, pin: &Pin) -> PinKey<'_> {
    (scope_of(pin), code.name(), &pin.subject, &pin.content)
}

fn line_of((package, code, subject, content): PinKey<'_>) -> String {
    let line = format!("{code} {} {}", word(subject), word(content));
    if package.is_empty() { line } else { format!("{} {line}", word(package)) }
}

/// The line that would pass `finding`.
pub(crate) fn accept_line(finding: &Finding) -> Option<String> {
    Some(line_of(key_of(finding.code, finding.pin.as_deref()?)))
}

/// An accept list at work on one run.
pub(super) struct Matcher<'list> {
    list: &'list AcceptList,
    pinned: FxHashMap<PinKey<'list>, usize>,
    /// By package and code.
    globs: FxHashMap<(&'list str, Code), GlobIndex<'list>>,
    used: Vec<AtomicBool>,
    /// For each entry that matched under another subject, the subjects that it stood for.
    stood_for: Mutex<BTreeMap<usize, BTreeSet<String>>>,
}

impl<'list> Matcher<'list> {
    pub fn new(list: &'list AcceptList) -> Self {
        let mut pinned = FxHashMap::default();
        let mut globs: FxHashMap<_, GlobIndex> = FxHashMap::default();
        for (at, entry) in list.entries.iter().enumerate() {
            match &entry.rule {
                Rule::Pinned { subject, content } => {
                    pinned.insert((entry.scope(), entry.code.name(), &**subject, &**content), at);
                }
                Rule::Glob(glob) => {
                    globs.entry((entry.scope(), entry.code)).or_default().add(at, glob)
                }
            }
        }
        let used = list.entries.iter().map(|_| AtomicBool::new(false)).collect();
        Self { list, pinned, globs, used, stood_for: Mutex::default() }
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        let Some(pin) = finding.pin.as_deref() else { return false };
        let mut pinned = self.pinned.get(&key_of(finding.code, pin)).copied();
        if pinned.is_none()
            && let Some(at) = self.entry_under_other_subject(finding)
        {
            lock(&self.stood_for).entry(at).or_default().insert(pin.subject.clone());
            pinned = Some(at);
        }
        let whole_file = pin.whole_file.as_ref().and_then(|(code, subject, content)| {
            self.pinned.get(&(scope_of(pin), code.name(), &**subject, &**content)).copied()
        });
        let matches = pinned.into_iter().chain(whole_file).chain(self.matching_globs(finding));
        matches.inspect(|&at| self.used[at].store(true, Relaxed)).count() > 0
    }

    fn entry_under_other_subject(&self, finding: &Finding) -> Option<usize> {
        let pin = finding.pin.as_deref()?;
        let key =
            (scope_of(pin), finding.code.name(), pin.other_subject.as_deref()?, &*pin.content);
        self.pinned.get(&key).copied()
    }

    fn matching_globs(&self, finding: &Finding) -> Vec<usize> {
        let (Some(pin), Some(path)) = (finding.pin.as_deref(), &finding.path) else {
            return Vec::new();
        };
        let globs = self.globs.get(&(scope_of(pin), finding.code));
        let globs = globs.filter(|_| !finding.needs_pin && !pin.is_manual);
        globs.map(|globs| globs.matching(path)).unwrap_or_default()
    }

    pub fn stale_entries(&self, is_obscured: bool, seen: Option<&PackagesSeen>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (at, entry) in self.list.entries.iter().enumerate() {
            if seen.is_some() && entry.package.is_none() {
                let finding = self.about_entry(at, Code::StaleAccept, "no package is named in");
                findings.push(finding.hint(
                    "start the line with its package, like cargo:NAME, npm:NAME or pypi:NAME",
                ));
            } else if !self.used[at].load(Relaxed) && entry.is_in_view(is_obscured, seen) {
                let finding = self.about_entry(at, Code::StaleAccept, "no finding matches");
                findings.push(finding.hint("remove the line, or run with --write-accept"));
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
            findings.push(finding.hint("--write-accept gives each its own line to review"));
        }
        findings
    }

    fn about_entry(&self, at: usize, code: Code, what: &str) -> Finding {
        let entry = &self.list.entries[at];
        let line = printable(entry.text.lines().last().unwrap_or_default());
        let finding = Finding::new(code, format!("{what} `{line}`"));
        Finding { input: Some(self.list.name.clone()), line: Some(entry.line), ..finding }
    }
}
