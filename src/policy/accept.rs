//! The accept file: known findings, one on each line.
//!
//! A line is `CODE SUBJECT PIN`, which passes one finding while its content stays the same, or
//! `CODE GLOB`, which passes that code on every matching path.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;

use super::words::{split_words, word};
use crate::finding::{Class, Code, Finding, Pin};
use crate::text::{printable, quoted};

const HEADER: &str = "git-crosscheck accept 1";
const GUIDE: &str = "\
# CODE SUBJECT PIN passes one finding for as long as its content stays the same.
# CODE GLOB passes that code on every matching path. --write-accept keeps such lines.
";

/// Known findings that should not fail a run.
#[derive(Clone, Debug, Default)]
pub struct AcceptList {
    name: Arc<str>,
    entries: Vec<Entry>,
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
struct Entry {
    line: usize,
    /// The line itself, after the comments above it.
    text: String,
    code: Code,
    rule: Rule,
}

#[derive(Clone, Debug)]
enum Rule {
    Pinned(Pin),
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
                entries.push(Entry {
                    line,
                    text: std::mem::take(&mut comments) + text,
                    code,
                    rule,
                });
            } else if text.to_ascii_lowercase().split_whitespace().eq(HEADER.split(' ')) {
                has_header = true;
            } else {
                return Err(error(format!(
                    "this version reads accept files that start with the line `{HEADER}`"
                )));
            }
        }
        Ok(Self { name: name.into(), entries, closing_comments: comments })
    }

    /// A file that passes `failures`. This list's globs stay in it, as do the comments on its lines.
    pub(crate) fn updated<'a>(&self, failures: impl Iterator<Item = &'a Finding>) -> AcceptFile {
        let matcher = Matcher::new(self);
        let (pinnable, refused): (Vec<_>, Vec<_>) =
            failures.partition(|finding| finding.pin.is_some());
        let mut pins: BTreeSet<_> = pinnable
            .into_iter()
            .filter(|finding| matcher.matching_globs(finding).next().is_none())
            .filter_map(|finding| {
                Some((finding.code.name(), finding.pin.as_deref()?, finding.code))
            })
            .collect();
        let pinned = pins.len();
        // A run that could not see everything, as after a typo in a path, shows no line to be stale.
        if refused.iter().any(|finding| finding.class != Class::Mismatch) {
            pins.extend(matcher.pinned.keys().map(|&(code, pin)| (code.name(), pin, code)));
        }

        let mut text = format!("{HEADER}\n{GUIDE}");
        for &at in &matcher.globs {
            let _ = writeln!(text, "{}", self.entries[at].text);
        }
        for (_, pin, code) in pins {
            let _ = match matcher.pinned.get(&(code, pin)) {
                Some(&at) => writeln!(text, "{}", self.entries[at].text),
                None => writeln!(text, "{code} {} {}", word(&pin.subject), word(&pin.content)),
            };
        }
        AcceptFile { text: text + &self.closing_comments, pinned, refused: refused.len() }
    }
}

fn parse_entry(line: &str) -> Result<(Code, Rule), String> {
    let words = split_words(line).ok_or("a quoted word is not a JSON string")?;
    let code =
        |name: &str| Code::from_name(name).ok_or_else(|| format!("{} is no code", quoted(name)));
    match words.as_slice() {
        [name, glob] => {
            let whole_directory = if glob.ends_with('/') { "**" } else { "" };
            let glob = format!(
                "{}{whole_directory}",
                glob.trim_start_matches("./").trim_start_matches('/')
            );
            let glob = GlobBuilder::new(&glob)
                .literal_separator(true)
                .build()
                .map_err(|error| error.to_string())?;
            Ok((code(name)?, Rule::Glob(glob.compile_matcher())))
        }
        [name, subject, content] => Ok((
            code(name)?,
            Rule::Pinned(Pin { subject: subject.clone(), content: content.to_ascii_lowercase() }),
        )),
        _ => Err(
            "expected `CODE GLOB` or `CODE SUBJECT PIN`; put a path with spaces in double quotes"
                .into(),
        ),
    }
}

/// An accept list at work on one run.
pub(super) struct Matcher<'list> {
    list: &'list AcceptList,
    pinned: FxHashMap<(Code, &'list Pin), usize>,
    globs: Vec<usize>,
    used: Vec<AtomicBool>,
}

impl<'list> Matcher<'list> {
    pub fn new(list: &'list AcceptList) -> Self {
        let used = list.entries.iter().map(|_| AtomicBool::new(false)).collect();
        let mut matcher = Self { list, pinned: FxHashMap::default(), globs: Vec::new(), used };
        for (at, entry) in list.entries.iter().enumerate() {
            match &entry.rule {
                Rule::Pinned(pin) => drop(matcher.pinned.insert((entry.code, pin), at)),
                Rule::Glob(_) => matcher.globs.push(at),
            }
        }
        matcher
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        let Some(pin) = finding.pin.as_deref() else { return false };
        let pinned = self.pinned.get(&(finding.code, pin)).copied();
        let matches = pinned.into_iter().chain(self.matching_globs(finding));
        matches.inspect(|&at| self.used[at].store(true, Relaxed)).count() > 0
    }

    fn matching_globs(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        self.globs.iter().copied().filter(|&at| match (&self.list.entries[at], &finding.path) {
            (Entry { code, rule: Rule::Glob(glob), .. }, Some(path)) => {
                *code == finding.code && glob.is_match(path)
            }
            _ => false,
        })
    }

    pub fn stale_entries(&self) -> Vec<Finding> {
        let unused =
            self.list.entries.iter().zip(&self.used).filter(|(_, used)| !used.load(Relaxed));
        let stale = |entry: &Entry| {
            let message = format!(
                "no finding matches `{}`",
                printable(entry.text.lines().last().unwrap_or_default())
            );
            let finding = Finding::new(Code::StaleAccept, message)
                .hint("remove the line, or run with --write-accept");
            Finding { input: Some(self.list.name.clone()), line: Some(entry.line), ..finding }
        };
        unused.map(|(entry, _)| stale(entry)).collect()
    }
}
