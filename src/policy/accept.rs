//! The accept file: known findings, one on each line.
//!
//! A line is `CODE SUBJECT PIN`, which passes one finding while its content stays the same, or
//! `CODE GLOB`, which passes that code on every matching path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;

use super::words::{split_words, word};
use crate::finding::{Class, Code, Finding};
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
}

#[derive(Clone, Debug)]
struct AcceptLine {
    line: usize,
    /// The line itself, after the comments above it.
    text: String,
    code: Code,
    rule: Rule,
}

#[derive(Clone, Debug)]
enum Rule {
    Pinned { subject: String, content: String },
    Glob(GlobMatcher),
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
        let mut entries = Vec::new();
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
                let (code, rule) = parse_entry(text).map_err(error)?;
                let text = std::mem::take(&mut comments) + text;
                entries.push(AcceptLine { line, text, code, rule });
            } else if text.to_ascii_lowercase().split_whitespace().eq(HEADER.split(' ')) {
                has_header = true;
            } else {
                return Err(error(format!(
                    "this version reads accept files that start with the line `{HEADER}`"
                )));
            }
        }
        log::debug!("read the accept file {name}: {} to match", counted(entries.len(), "line"));
        Ok(Self { name: name.into(), entries, closing_comments: comments })
    }

    /// A file that passes what fails of `findings`. It keeps this list's globs and comments.
    pub(crate) fn updated<'a>(&self, findings: impl Iterator<Item = &'a Finding>) -> AcceptFile {
        let matcher = Matcher::new(self);
        let (pinnable, refused): (Vec<_>, Vec<_>) =
            findings.filter(|finding| finding.fails()).partition(|finding| finding.pin.is_some());
        // Each pin, with the entries that it replaces.
        let mut pins: BTreeMap<PinKey<'_>, BTreeSet<usize>> = BTreeMap::new();
        for finding in pinnable {
            if let Some(pin) = finding.pin.as_deref().filter(|pin| !pin.is_consequence)
                && matcher.matching_globs(finding).next().is_none()
            {
                let entries = pins.entry((finding.code.name(), &pin.subject, &pin.content));
                entries.or_default().extend(matcher.entry_under_other_subject(finding));
            }
        }
        let pinned = pins.len();
        if refused.iter().any(|finding| hides_others(finding)) {
            let replaced: BTreeSet<_> = pins.values().flatten().copied().collect();
            for (&key, _) in matcher.pinned.iter().filter(|(_, at)| !replaced.contains(at)) {
                pins.entry(key).or_default();
            }
        }

        let mut text = format!("{HEADER}\n{GUIDE}");
        let line = |at: usize| &self.entries[at].text;
        text.extend(matcher.globs.iter().map(|&at| format!("{}\n", line(at))));
        for (key @ (code, subject, content), replaced) in pins {
            for (comments, _) in replaced.iter().filter_map(|&at| line(at).rsplit_once('\n')) {
                text += &format!("{comments}\n");
            }
            text += &match matcher.pinned.get(&key) {
                Some(&at) => format!("{}\n", line(at)),
                None => format!("{code} {} {}\n", word(subject), word(content)),
            };
        }
        AcceptFile {
            text: text + &self.closing_comments,
            pinned,
            refused: refused.iter().filter(|finding| finding.code != Code::AmbiguousAccept).count(),
        }
    }
}

/// Whether a run with this finding could not see everything, as after a typo in a path. Such a run
/// shows no line to be stale.
pub(super) fn hides_others(finding: &Finding) -> bool {
    finding.pin.is_none()
        && finding.code != Code::AmbiguousAccept
        && matches!(finding.class, Class::Invalid | Class::Unverifiable)
}

fn parse_entry(line: &str) -> Result<(Code, Rule), String> {
    let words = split_words(line).ok_or("a quoted word is not a JSON string")?;
    let (name, rule) = match words.as_slice() {
        [name, glob] => (name, Rule::Glob(parse_glob(glob).map_err(|error| error.to_string())?)),
        [name, subject, pin] => {
            (name, Rule::Pinned { subject: subject.clone(), content: pin.to_ascii_lowercase() })
        }
        _ => return Err(EXPECTED.into()),
    };
    Ok((Code::from_name(name).ok_or_else(|| format!("{} is no code", quoted(name)))?, rule))
}

fn parse_glob(glob: &str) -> Result<GlobMatcher, globset::Error> {
    let whole_directory = if glob.ends_with('/') { "**" } else { "" };
    let glob = glob.trim_start_matches("./").trim_start_matches('/').to_owned() + whole_directory;
    Ok(GlobBuilder::new(&glob).literal_separator(true).build()?.compile_matcher())
}

/// The three words of a pinned line.
type PinKey<'a> = (&'a str, &'a str, &'a str);

/// An accept list at work on one run.
pub(super) struct Matcher<'list> {
    list: &'list AcceptList,
    pinned: FxHashMap<PinKey<'list>, usize>,
    globs: Vec<usize>,
    used: Vec<AtomicBool>,
    /// For each entry that matched under another subject, the subjects that it stood for.
    stood_for: Mutex<BTreeMap<usize, BTreeSet<String>>>,
}

impl<'list> Matcher<'list> {
    pub fn new(list: &'list AcceptList) -> Self {
        let (mut pinned, mut globs) = (FxHashMap::default(), Vec::new());
        for (at, entry) in list.entries.iter().enumerate() {
            match &entry.rule {
                Rule::Pinned { subject, content } => {
                    pinned.insert((entry.code.name(), &**subject, &**content), at);
                }
                Rule::Glob(_) => globs.push(at),
            }
        }
        let used = list.entries.iter().map(|_| AtomicBool::new(false)).collect();
        Self { list, pinned, globs, used, stood_for: Mutex::default() }
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        let Some(pin) = finding.pin.as_deref() else { return false };
        let mut pinned =
            self.pinned.get(&(finding.code.name(), &*pin.subject, &*pin.content)).copied();
        if pinned.is_none()
            && let Some(at) = self.entry_under_other_subject(finding)
        {
            lock(&self.stood_for).entry(at).or_default().insert(pin.subject.clone());
            pinned = Some(at);
        }
        let whole_file = pin.whole_file.as_ref().and_then(|(code, subject, content)| {
            self.pinned.get(&(code.name(), &**subject, &**content)).copied()
        });
        let matches = pinned.into_iter().chain(whole_file).chain(self.matching_globs(finding));
        matches.inspect(|&at| self.used[at].store(true, Relaxed)).count() > 0
    }

    fn entry_under_other_subject(&self, finding: &Finding) -> Option<usize> {
        let pin = finding.pin.as_deref()?;
        let key = (finding.code.name(), pin.other_subject.as_deref()?, &*pin.content);
        self.pinned.get(&key).copied()
    }

    fn matching_globs(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        self.globs.iter().copied().filter(|&at| match (&self.list.entries[at], &finding.path) {
            (AcceptLine { code, rule: Rule::Glob(glob), .. }, Some(path)) => {
                *code == finding.code && !finding.needs_pin && glob.is_match(path)
            }
            _ => false,
        })
    }

    pub fn stale_entries(&self) -> Vec<Finding> {
        let unused = (0..self.used.len()).filter(|&at| !self.used[at].load(Relaxed));
        let stale = unused.map(|at| self.about_entry(at, Code::StaleAccept, "no finding matches"));
        stale.map(|finding| finding.hint("remove the line, or run with --write-accept")).collect()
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
