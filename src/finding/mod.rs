//! What a check found, and where.

mod code;
mod display;
mod lack;
mod outcome;
mod rank;

use std::sync::Arc;

use gix::ObjectId;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use self::code::{Class, Code};
pub(crate) use self::lack::{Lack, Origin};
pub(crate) use self::outcome::{Examined, Outcome};
pub(crate) use self::rank::Rank;

/// One false claim, unreadable input, claim that cannot be decided, or warning.
///
/// Its strings hold text from the input as it was found. Escape them before you display them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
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
    pub(crate) excerpt: Option<Box<Excerpt>>,
    /// What an accept file records of this finding. Without a pin it cannot be accepted.
    #[serde(skip)]
    pub(crate) pin: Option<Box<Pin>>,
    /// Whether only a pin passes it, since it may stand for more than its code says.
    #[serde(skip)]
    pub(crate) needs_pin: bool,
    #[serde(skip)]
    pub(crate) lacks: Vec<Lack>,
    /// If it is a difference between a source archive and its commit.
    #[serde(skip)]
    pub(crate) rank: Option<Rank>,
    /// If it is about a commit that no document covers: that commit's parents.
    #[serde(skip)]
    pub(crate) uncovered: Option<Box<[ObjectId]>>,
}

/// The offending line. A finding owns it, since a stream cannot be read again.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub text: String,
    pub span: std::ops::Range<usize>,
}

/// What a line of an accept file says of one finding.
#[derive(Clone, Debug)]
pub(crate) struct Pin {
    /// What the finding is about, for people: a path, or a place in a document.
    pub subject: String,
    /// One word without spaces that changes whenever the content at fault does.
    pub content: String,
    /// Another subject that version 1 of the accept file allows for this finding.
    pub other_subject: Option<String>,
    /// For a finding on part of a file: the code, subject and content of the line that pins all of
    /// that file's bytes, and so passes this too.
    pub whole_file: Option<(Code, String, String)>,
    /// Whether the finding goes away once another is accepted, and so needs no line.
    pub is_consequence: bool,
    /// Whether `--write-accept` leaves its line for a person to add.
    pub is_manual: bool,
    /// The package that its line starts with, such as `cargo:serde`.
    pub package: Option<Arc<str>>,
}

impl Pin {
    pub fn new(subject: impl Into<String>, content: impl Into<String>) -> Self {
        let (subject, content) = (subject.into(), content.into());
        Self {
            subject,
            content,
            other_subject: None,
            whole_file: None,
            is_consequence: false,
            is_manual: false,
            package: None,
        }
    }
}

impl Finding {
    pub(crate) fn cancelled() -> Self {
        Self::new(Code::Cancelled, "the run was cancelled")
    }

    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            class: code.class(),
            input: None,
            package: None,
            member: None,
            key: None,
            line: None,
            column: None,
            row: None,
            field: None,
            pointer: None,
            commit: None,
            path: None,
            claimed: None,
            actual: None,
            message: message.into(),
            hint: None,
            diff: None,
            excerpt: None,
            pin: None,
            needs_pin: false,
            lacks: Vec::new(),
            rank: None,
            uncovered: None,
        }
    }

    /// Whether this finding fails the run.
    pub fn fails(&self) -> bool {
        self.class != Class::Warning
    }

    /// Whether `--allow` has lowered it to a warning.
    pub(crate) fn is_allowed(&self) -> bool {
        !self.fails() && self.code.class() != Class::Warning
    }

    /// Whether it is an entry that a list lacks, as do those beside it if the list was cut short.
    pub(crate) fn is_omission_from_list(&self) -> bool {
        matches!(self.code, Code::MissingChange | Code::MissingEntry)
    }

    /// Whether both are omissions from one list.
    pub(crate) fn is_omitted_with(&self, other: &Self) -> bool {
        self.is_omission_from_list()
            && (self.code, &self.input, &self.member, &self.key)
                == (other.code, &other.input, &other.member, &other.key)
            && (self.row, &self.field) == (other.row, &other.field)
            && (self.line, self.column, &self.pointer) == (other.line, other.column, &other.pointer)
    }

    pub(crate) fn lacking(mut self, lacks: impl IntoIterator<Item = Lack>) -> Self {
        self.lacks.extend(lacks);
        self
    }

    pub(crate) fn needing_pin(self) -> Self {
        Self { needs_pin: true, ..self }
    }

    pub(crate) fn at(self, pointer: impl ToString) -> Self {
        Self { pointer: Some(pointer.to_string()), ..self }
    }

    pub(crate) fn in_commit(self, id: ObjectId) -> Self {
        Self { commit: Some(id.to_string()), ..self }
    }

    pub(crate) fn uncovered(self, parents: &[ObjectId]) -> Self {
        Self { uncovered: Some(parents.into()), ..self }
    }

    pub(crate) fn on_path(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Sets what the input says, as opposed to what the clone has.
    pub(crate) fn claimed(self, value: impl Into<Value>) -> Self {
        Self { claimed: Some(value.into()).filter(|value| !value.is_null()), ..self }
    }

    pub(crate) fn actual(self, value: impl Into<Value>) -> Self {
        Self { actual: Some(value.into()).filter(|value| !value.is_null()), ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<Arc<str>>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn pinned(self, subject: impl Into<String>, content: impl Into<String>) -> Self {
        Self { pin: Some(Box::new(Pin::new(subject, content))), ..self }
    }
}
