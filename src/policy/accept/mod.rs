//! The accept file: known findings, one on each line.
//!
//! A line is `CODE SUBJECT FINGERPRINT`, which passes one finding while its content stays the same, or
//! `CODE GLOB`, which passes that code on every matching path. For `packages`, a line starts with
//! its package, and may also be `PACKAGE repository URL [DIRECTORY]`. A line on a key of a manifest
//! may end in the key's value, which must then be right too.

mod fold;
mod matcher;
mod old;
mod update;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(super) use self::matcher::Matcher;
pub use self::update::AcceptFile;
use super::globs::Glob;
use super::scope::{PackageName, PackagesSeen, Registry};
use super::words::{split_words, word};
use crate::clones::RepoUrl;
use crate::finding::{Class, Code, Finding, Fingerprint};
use crate::text::{counted, quoted, squeezed};

const HEADER: &str = "git-crosscheck accept 1";
const GUIDE: &str = "\
# CODE SUBJECT FINGERPRINT passes one finding for as long as its content stays the same.
# CODE GLOB passes that code on every matching path. --write-accept keeps such lines.
";
/// The subject of a fingerprint on all the bytes of a package's file.
pub(crate) const WHOLE_PACKAGE: &str = "checksum";
/// With a file's checksum, each of these says the same: pass that file, though it has no proof.
/// Which of them a run meets depends on its clones.
pub(crate) const UNPROVEN: [Code; 4] =
    [Code::NoRepository, Code::NoClone, Code::MissingCommit, Code::UnreachableCommit];
const EXPECTED: &str =
    "expected `CODE GLOB` or `CODE SUBJECT FINGERPRINT`; put a path with spaces in double quotes";

/// Known findings that should not fail a run.
#[derive(Clone, Debug, Default)]
pub struct AcceptList {
    name: Arc<str>,
    entries: Vec<AcceptLine>,
    repositories: BTreeMap<PackageName, Vec<RepositoryLine>>,
    /// Whether a package fails if it has no repository line.
    requires_repository_lines: bool,
    /// The places in `entries` of the lines that pass a file unproven, by package and checksum.
    unproven: BTreeMap<String, BTreeMap<String, usize>>,
    /// The comments after the last entry.
    closing_comments: String,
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
struct RepositoryLine {
    url: RepoUrl,
    /// Where the package is in it.
    directory: Option<String>,
    /// The line itself, after the comments above it.
    text: String,
}

#[derive(Clone, Debug)]
enum Rule {
    Exact { subject: String, content: String, value: Option<String> },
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
    /// [`Self::read`], for lines that start with a package of one of `registries`.
    pub(crate) fn read_for(path: &Path, registries: &[&Registry]) -> Result<Self, AcceptError> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path)
            .map_err(|error| AcceptError { place: name.clone(), reason: error.to_string() })?;
        Self::parse_for(&name, &encoding_rs::UTF_8.decode(&bytes).0, registries)
    }

    /// The path that it was read from, or the name that it was given.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn parse_for(
        name: &str,
        text: &str,
        registries: &[&Registry],
    ) -> Result<Self, AcceptError> {
        let mut list = Self { name: name.into(), ..Self::default() };
        let mut has_header = false;
        let mut comments = String::new();
        let lines = text.lines().flat_map(|line| line.split('\r'));
        for (line, text) in (1..).zip(lines.map(str::trim)) {
            let error = |reason| AcceptError { place: format!("{name}:{line}"), reason };
            if text.is_empty() || GUIDE.lines().chain([old::GUIDE]).any(|guide| guide == text) {
                continue;
            } else if text.starts_with('#') {
                comments = comments + text + "\n";
            } else if has_header {
                list.add(line, text, std::mem::take(&mut comments), registries).map_err(error)?;
            } else if text.to_ascii_lowercase().split_whitespace().eq(HEADER.split(' ')) {
                has_header = true;
            } else {
                return Err(error(format!(
                    "this version reads accept files that start with the line `{HEADER}`"
                )));
            }
        }
        let lines = counted(list.entries.len(), "line");
        log::debug!("read the accept file {name}: {lines} to match");
        Ok(Self { closing_comments: comments, ..list })
    }

    fn add(
        &mut self,
        line: usize,
        text: &str,
        comments: String,
        registries: &[&Registry],
    ) -> Result<(), String> {
        let words = split_words(text).ok_or("a quoted word is not a JSON string")?;
        let text = comments + text;
        let package = words.first().and_then(|word| PackageName::parse(word, registries));
        match (&words[usize::from(package.is_some())..], package) {
            ([keyword, url, directory @ ..], Some(package))
                if keyword.eq_ignore_ascii_case("repository") && directory.len() < 2 =>
            {
                let url = RepoUrl::parse_with_port(url)
                    .ok_or("expected a URL like https://HOST/OWNER/NAME")?;
                self.repositories.entry(package).or_default().push(RepositoryLine {
                    url,
                    directory: directory.first().cloned(),
                    text,
                });
                self.requires_repository_lines = true;
            }
            (words, package) => {
                let (code, rule) = parse_entry(words)?;
                self.push(AcceptLine { line, text, package, code, rule });
            }
        }
        Ok(())
    }

    fn push(&mut self, entry: AcceptLine) {
        if let Some(checksum) = entry.unproven_checksum() {
            let of_package = self.unproven.entry(entry.scope().into()).or_default();
            of_package.insert(checksum.into(), self.entries.len());
        }
        self.entries.push(entry);
    }

    /// What holds in a run that is to update this file: `given`, if there is one, or else the
    /// packages that this accepts unproven; and this file's repositories where `given` records none.
    pub(crate) fn honoured_beside(self, given: Option<Self>) -> Self {
        let mut list = given.unwrap_or_else(|| {
            let mut list = Self { name: self.name, ..Self::default() };
            let is_unproven =
                |line: &AcceptLine| line.unproven_checksum().is_some() || line.code == Code::NoCode;
            let unproven = self.entries.into_iter().filter(is_unproven);
            unproven.for_each(|entry| list.push(entry));
            list
        });
        for (package, lines) in self.repositories {
            list.repositories.entry(package).or_insert(lines);
        }
        list
    }

    /// Whether a line of `package` has the code and the fingerprint of `finding`.
    pub(crate) fn has_line_for(&self, package: &PackageName, finding: &Finding) -> bool {
        let own = self.entries.iter().filter(|entry| entry.package.as_ref() == Some(package));
        own.filter(|entry| entry.code == finding.code).any(|entry| {
            match (&entry.rule, &finding.fingerprint) {
                (Rule::Exact { subject, content, .. }, Some(own)) => {
                    (subject, content) == (&own.subject, &own.content)
                }
                _ => false,
            }
        })
    }

    /// Whether any line of `package` has this `checksum` for its fingerprint.
    pub(crate) fn has_line_with(&self, package: &PackageName, checksum: &str) -> bool {
        let mut own = self.entries.iter().filter(|entry| entry.package.as_ref() == Some(package));
        own.any(|entry| matches!(&entry.rule, Rule::Exact { content, .. } if content == checksum))
    }

    /// Whether some file of `package` is accepted with no proof.
    pub(crate) fn has_unproven(&self, package: &PackageName) -> bool {
        self.unproven.contains_key(package.as_str())
    }

    /// Whether `finding` says that such a file has no proof.
    pub(crate) fn passes_unproven(&self, finding: &Finding) -> bool {
        self.unproven_entry(finding).is_some()
    }

    fn unproven_entry(&self, finding: &Finding) -> Option<usize> {
        let fingerprint = finding.fingerprint.as_deref()?;
        let found = self.unproven.get(scope_of(fingerprint))?.get(&fingerprint.content).copied();
        found.filter(|_| fingerprint.subject == WHOLE_PACKAGE && UNPROVEN.contains(&finding.code))
    }

    pub(crate) fn requires_repository_lines(&self) -> bool {
        self.requires_repository_lines
    }

    pub(crate) fn has_repository_lines(&self) -> bool {
        !self.repositories.is_empty()
    }

    /// There are several if versions of the package come from different ones.
    pub(crate) fn repositories_of(&self, package: &PackageName) -> Vec<&RepoUrl> {
        self.repositories.get(package).into_iter().flatten().map(|line| &line.url).collect()
    }

    pub(crate) fn directory_of(&self, package: &PackageName, url: &RepoUrl) -> Option<&str> {
        self.repositories.get(package)?.iter().find(|line| line.url == *url)?.directory.as_deref()
    }
}

impl AcceptLine {
    /// Without the comments above it.
    fn own_text(&self) -> &str {
        self.text.lines().last().unwrap_or_default()
    }

    /// Whether the user has written something above it or after it.
    fn has_comment(&self) -> bool {
        self.text.starts_with('#') || self.text.contains(" #") || self.text.contains("\t#")
    }

    /// Whether the value that it shows a reviewer, if any, is the one in `finding`.
    fn shows_value_of(&self, finding: &Finding) -> bool {
        match &self.rule {
            Rule::Exact { value: shown @ Some(_), .. } => *shown == shown_value(finding),
            _ => true,
        }
    }

    /// The checksum of the file, if the line passes one that has no proof.
    fn unproven_checksum(&self) -> Option<&str> {
        let Rule::Exact { subject, content, .. } = &self.rule else { return None };
        (subject == WHOLE_PACKAGE && UNPROVEN.contains(&self.code)).then_some(content)
    }

    /// Its package, or the empty string.
    fn scope(&self) -> &str {
        self.package.as_ref().map_or("", PackageName::as_str)
    }

    /// Such a line of `packages` names no package.
    fn is_about_lock_file(&self) -> bool {
        self.code == Code::UnsupportedLockFile
    }

    /// Whether a run that had no use for this line shows that it is stale.
    fn is_in_view(&self, is_obscured: bool, seen: Option<&PackagesSeen>) -> bool {
        match (&self.package, seen) {
            _ if self.is_about_lock_file() => seen.is_some_and(|seen| seen.has_all_lock_files),
            (None, None) => !is_obscured,
            (Some(package), Some(seen)) => seen.settles(package),
            _ => false,
        }
    }
}

/// Whether a run with this finding could not see everything, as after a typo in a path. Such a run
/// shows no line to be stale.
pub(crate) fn hides_others(finding: &Finding) -> bool {
    finding.fingerprint.is_none()
        && finding.code != Code::AmbiguousAccept
        && matches!(finding.class, Class::Invalid | Class::Unverifiable)
}

fn parse_entry(words: &[String]) -> Result<(Code, Rule), String> {
    let (name, rule) = match words {
        [name, glob] => (name, Rule::Glob(Glob::parse(glob).map_err(|error| error.to_string())?)),
        [name, subject, content, value @ ..]
            if value.len()
                <= usize::from(Code::from_name(name).is_some_and(Code::may_be_on_key)) =>
        {
            let (subject, content) = (subject.clone(), content.to_ascii_lowercase());
            (name, Rule::Exact { subject, content, value: value.first().cloned() })
        }
        _ => return Err(EXPECTED.into()),
    };
    Ok((Code::from_name(name).ok_or_else(|| format!("{} is no code", quoted(name)))?, rule))
}

/// The words of a line with a fingerprint: its package or the empty string, code, subject and content.
type LineKey<'a> = (&'a str, &'a str, &'a str, &'a str);

fn scope_of(fingerprint: &Fingerprint) -> &str {
    fingerprint.package.as_deref().unwrap_or_default()
}

fn key_of(code: Code, fingerprint: &Fingerprint) -> LineKey<'_> {
    (scope_of(fingerprint), code.name(), &fingerprint.subject, &fingerprint.content)
}

fn line_of((package, code, subject, content): LineKey<'_>) -> String {
    let line = format!("{code} {} {}", word(subject), word(content));
    if package.is_empty() { line } else { format!("{} {line}", word(package)) }
}

/// The line on all the built or all the omitted files of a release, if `finding` is about one of those.
fn release_key(finding: &Finding) -> Option<LineKey<'_>> {
    let fingerprint = finding.fingerprint.as_deref()?;
    let (subject, content) = fingerprint.release.as_deref()?;
    Some((scope_of(fingerprint), finding.code.name(), subject, content))
}

pub(crate) fn release_line(finding: &Finding) -> Option<String> {
    release_key(finding).map(line_of)
}

/// The last word of a line on a key. Stored lines are compared with it, so it must not change.
fn shown_value(finding: &Finding) -> Option<String> {
    const LONGEST: usize = 400;
    let value = squeezed(&finding.value_of_key()?);
    Some(match value.split_at(value.floor_char_boundary(LONGEST)) {
        (all, "") => all.into(),
        (start, rest) => format!("{start} [and {} more bytes]", rest.len()),
    })
}

/// The line that would pass `finding`.
pub(crate) fn accept_line(finding: &Finding) -> Option<String> {
    let line = line_of(key_of(finding.code, finding.fingerprint.as_deref()?));
    Some(
        shown_value(finding)
            .into_iter()
            .fold(line, |line, value| format!("{line} {}", word(&value))),
    )
}
