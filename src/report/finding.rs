//! A finding as a report has it: flat, in words, and with ways to display it safely.

use std::borrow::Cow;
use std::sync::Arc;

use gix::ObjectId;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::remedy;
use crate::finding::{Class, Code, Excerpt, Finding, Fingerprint, Lack, Part, Place, Rank, Topic};
use crate::text::{printable, quoted, shortened};

/// No file system has a longer path, but a whole damaged file may be claimed as one.
const LONGEST_NOTE: usize = 4096;

/// One false claim, unreadable input, claim that cannot be decided, or warning.
///
/// Its strings hold text from the input as it was found. Escape them before you display them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "Finding")]
pub struct Reported {
    /// What kind of finding this is.
    pub code: Code,
    /// The code's class, unless it was allowed or denied.
    pub class: Class,
    /// The file on disk, or `-` for standard input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Arc<str>>,
    /// The package, as `NAME@VERSION`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<Arc<str>>,
    /// The name inside an archive. The names in nested archives are joined by `!/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<Arc<str>>,
    /// The document's key in a map from URL to response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Arc<str>>,
    /// The line in the file or member, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The position in that line, in bytes of UTF-8, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// The row of a table, where the first with data is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
    /// The column of a table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<Arc<str>>,
    /// The JSON Pointer to the claim, from the top of its document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// The id of the commit concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// A path in the commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the input says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed: Option<Value>,
    /// What the clone has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<Value>,
    /// The finding in words.
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<Arc<str>>,
    /// A unified diff from the commit's file to the archive's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip)]
    pub(super) excerpt: Option<Box<Excerpt>>,
    #[serde(skip)]
    pub(crate) fingerprint: Option<Box<Fingerprint>>,
    #[serde(skip)]
    pub(crate) needs_fingerprint: bool,
    #[serde(skip)]
    pub(super) lacks: Box<[Lack]>,
    #[serde(skip)]
    pub(super) rank: Option<Rank>,
    #[serde(skip)]
    pub(crate) topic: Option<Box<Topic>>,
    #[serde(skip)]
    pub(crate) uncovered: Option<Box<[ObjectId]>>,
}

// A million findings are put into words in the memory that they have.
const _: () = assert!(size_of::<Reported>() <= size_of::<Finding>());

pub(super) fn in_words(findings: Vec<Finding>) -> Vec<Reported> {
    let mut hints = FxHashMap::<_, Arc<str>>::default();
    let word = |finding: Finding| {
        let Place { input, package, member, key, line, column, excerpt, part } = finding.place;
        let (pointer, row, field) = match part {
            Part::Whole | Part::Cell(_) => (None, None, None),
            Part::Value(pointer) => (Some(pointer), None, None),
            Part::Row(row, column) => (None, Some(row), column),
            Part::Column(column) => (None, None, Some(column)),
        };
        let hint = finding.remedy.map(|one| {
            hints.entry(one).or_insert_with_key(|one| remedy::words(one).into()).clone()
        });
        Reported {
            code: finding.code,
            class: finding.class,
            input,
            package,
            member,
            key,
            line,
            column,
            row,
            field,
            pointer,
            commit: finding.commit.map(|id| id.to_string()),
            path: finding.path,
            claimed: finding.claimed,
            actual: finding.actual,
            message: finding.message,
            hint,
            diff: finding.diff,
            excerpt,
            fingerprint: finding.fingerprint,
            needs_fingerprint: finding.needs_fingerprint,
            lacks: finding.lacks.into(),
            rank: finding.rank,
            topic: finding.topic,
            uncovered: finding.uncovered,
        }
    };
    findings.into_iter().map(word).collect()
}

impl Reported {
    /// Whether this finding fails the run.
    pub fn fails(&self) -> bool {
        self.class != Class::Warning
    }

    /// As much of it as an accept file goes by.
    pub(super) fn to_accept(&self) -> Finding {
        let Self { code, class, needs_fingerprint, .. } = *self;
        let (path, fingerprint) = (self.path.clone(), self.fingerprint.clone());
        let mut finding =
            Finding { class, needs_fingerprint, path, fingerprint, ..Finding::new(code, "") };
        finding.claimed = finding.is_on_key().then(|| self.claimed.clone()).flatten();
        finding
    }

    /// Whether both are omissions from one list.
    pub(crate) fn is_omitted_with(&self, other: &Self) -> bool {
        self.code.is_omission_from_list()
            && (self.code, &self.input, &self.member, &self.key)
                == (other.code, &other.input, &other.member, &other.key)
            && (self.row, &self.field) == (other.row, &other.field)
            && (self.line, self.column, &self.pointer) == (other.line, other.column, &other.pointer)
    }

    /// `input`, or `input!/member`, safe to display.
    pub(crate) fn file(&self) -> Option<String> {
        let member = self.member.as_ref().map(|member| format!("!/{}", printable(member)));
        Some(format!("{}{}", printable(self.input.as_deref()?), member.unwrap_or_default()))
    }

    /// [`Self::file`] with the line and the column, as far as they are known.
    pub(crate) fn place(&self) -> Option<String> {
        let position = [self.line, self.column].into_iter().flatten();
        Some(position.fold(self.file()?, |place, number| format!("{place}:{number}")))
    }

    /// The line, unless it is one of a member rather than of the file on disk.
    pub(crate) fn line_in_input(&self) -> Option<usize> {
        self.line.filter(|_| self.member.is_none())
    }

    /// What the finding is about, by name, as far as its message does not say.
    pub(crate) fn notes(&self) -> impl Iterator<Item = (&'static str, Cow<'_, str>)> {
        let is_quoted = |path: &&str| self.message.contains(&format!("\"{path}\""));
        let commit = self.commit.as_deref().filter(|commit| !self.message.contains(commit));
        let notes = [
            ("package", self.package.as_deref()),
            ("key", self.key.as_deref()),
            ("commit", commit),
            ("path", self.path.as_deref().filter(|path| !is_quoted(path))),
        ];
        let cell = self.cell().map(|cell| ("cell", cell.into()));
        let shown = |value| printable(&shortened(value, LONGEST_NOTE)).into_owned().into();
        let notes = notes.into_iter().filter_map(move |(name, value)| Some((name, shown(value?))));
        cell.into_iter().chain(notes)
    }

    /// `row 3, column "date"`
    fn cell(&self) -> Option<String> {
        let column = self.field.as_ref().map(|field| format!(", column {}", quoted(field)));
        Some(format!("row {}{}", self.row?, column.unwrap_or_default()))
    }

    /// The place and the message.
    pub(crate) fn one_line(&self) -> String {
        let place = self.place().map(|place| place + ": ").unwrap_or_default();
        let package = self.package.as_deref().map(|package| printable(package).into_owned());
        let within: String = package.into_iter().chain(self.cell()).map(|one| one + ": ").collect();
        place + &within + &printable(&self.message)
    }

    /// All that a terminal shows but the excerpt.
    pub(crate) fn plain_lines(&self) -> Vec<String> {
        let mut lines = vec![printable(&self.message).into_owned()];
        lines.extend(self.place().map(|place| format!("at: {place}")));
        lines.extend(self.notes().map(|(name, value)| format!("{name}: {value}")));
        lines.extend(self.hint.as_deref().map(|hint| format!("help: {}", printable(hint))));
        let diff = self.diff.as_deref().unwrap_or_default();
        lines.extend(
            super::diff::lines(diff, true).iter().map(|line| format!("| {}", printable(line))),
        );
        lines
    }
}
