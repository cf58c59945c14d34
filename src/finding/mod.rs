//! What a check found, where, and what to do about it: as data, which `report` puts into words.

mod code;
mod lack;
mod outcome;
mod place;
mod rank;
pub(crate) mod remedy;
mod waiver;

use std::sync::Arc;

use gix::ObjectId;
use serde_json::Value;

pub use self::code::{Class, Code};
pub(crate) use self::lack::{Lack, Origin, Want};
pub(crate) use self::outcome::{Examined, Outcome};
pub(crate) use self::place::{Excerpt, Part, Place};
pub(crate) use self::rank::Rank;
pub(crate) use self::remedy::Remedy;

/// One false claim, unreadable input, claim that cannot be decided, or warning.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub code: Code,
    /// The code's class, unless it was allowed or denied.
    pub class: Class,
    pub place: Place,
    pub commit: Option<ObjectId>,
    /// A path in that commit.
    pub path: Option<String>,
    /// What the input says.
    pub claimed: Option<Value>,
    /// What the clone has.
    pub actual: Option<Value>,
    /// For people. No code reads it.
    pub message: String,
    /// A unified diff from the commit's file to the archive's.
    pub diff: Option<String>,
    /// What it is about, where a later stage must know.
    pub topic: Option<Box<Topic>>,
    pub remedy: Option<Remedy>,
    pub lacks: Vec<Lack>,
    /// What an accept file records of this finding. Without a fingerprint it cannot be accepted.
    pub fingerprint: Option<Box<Fingerprint>>,
    /// Whether only a fingerprint passes it, since it may stand for more than its code says.
    pub needs_fingerprint: bool,
    /// If it is a difference between a source archive and its commit.
    pub rank: Option<Rank>,
    /// If it is about a commit that no document covers: that commit's parents.
    pub uncovered: Option<Box<[ObjectId]>>,
}

/// What a finding is about, whichever place in which document says it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    /// The commit's note.
    Note,
    /// The ref of this name, in a list of refs.
    Ref(String),
    /// A false value that a server is known to write.
    Habit { server: &'static str, habit: String },
    /// A key that a server does not write.
    UnknownKey { server: &'static str, key: String },
}

/// What a line of an accept file says of one finding.
#[derive(Clone, Debug)]
pub(crate) struct Fingerprint {
    /// What the finding is about, for people: a path, or a place in a document.
    pub subject: String,
    /// One word without spaces that changes whenever the content at fault does.
    pub content: String,
    pub old_line: Option<OldLine>,
    /// For a built or an omitted file: the subject and the content of the line on all those of its release.
    pub release: Option<Arc<(String, String)>>,
    /// Whether the finding goes away once another is accepted, and so needs no line.
    pub is_consequence: bool,
    /// Whether `--write-accept` leaves its line for a person to add.
    pub is_manual: bool,
    /// The package that its line starts with, such as `cargo:serde`.
    pub package: Option<Arc<str>>,
}

/// A line that an earlier release wrote for the same finding, and that still passes it.
#[derive(Clone, Debug)]
pub(crate) enum OldLine {
    OtherSubject(String),
    /// For a finding on part of a file: the line on all of that file's bytes.
    WholeFile {
        code: Code,
        subject: String,
        content: String,
    },
}

impl Fingerprint {
    pub fn new(subject: impl Into<String>, content: impl Into<String>) -> Self {
        let (subject, content) = (subject.into(), content.into());
        Self {
            subject,
            content,
            old_line: None,
            release: None,
            is_consequence: false,
            is_manual: false,
            package: None,
        }
    }
}

impl Finding {
    pub fn cancelled() -> Self {
        Self::new(Code::Cancelled, "the run was cancelled")
    }

    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            class: code.class(),
            place: Place::default(),
            commit: None,
            path: None,
            claimed: None,
            actual: None,
            message: message.into(),
            topic: None,
            remedy: None,
            diff: None,
            fingerprint: None,
            needs_fingerprint: false,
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
    pub fn is_allowed(&self) -> bool {
        !self.fails() && self.code.class() != Class::Warning
    }

    /// Whether both are omissions from one list.
    pub fn is_omitted_with(&self, other: &Self) -> bool {
        self.code.is_omission_from_list() && self.code == other.code && self.place == other.place
    }

    pub fn about(self, topic: Topic) -> Self {
        Self { topic: Some(Box::new(topic)), ..self }
    }

    pub fn lacking(mut self, lacks: impl IntoIterator<Item = Lack>) -> Self {
        self.lacks.extend(lacks);
        self
    }

    pub fn needing_fingerprint(self) -> Self {
        Self { needs_fingerprint: true, ..self }
    }

    pub fn at(mut self, part: impl Into<Part>) -> Self {
        self.place.part = part.into();
        self
    }

    /// In the file `input`, and perhaps on one line of it.
    pub fn in_file(mut self, input: Option<Arc<str>>, line: Option<usize>) -> Self {
        (self.place.input, self.place.line) = (input, line);
        self
    }

    pub fn in_member(mut self, member: Option<Arc<str>>) -> Self {
        self.place.member = member;
        self
    }

    pub fn in_commit(self, id: ObjectId) -> Self {
        Self { commit: Some(id), ..self }
    }

    pub fn uncovered(self, parents: &[ObjectId]) -> Self {
        Self { uncovered: Some(parents.into()), ..self }
    }

    pub fn on_path(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// Sets what the input says, as opposed to what the clone has.
    pub fn claimed(self, value: impl Into<Value>) -> Self {
        Self { claimed: Some(value.into()).filter(|value| !value.is_null()), ..self }
    }

    pub fn actual(self, value: impl Into<Value>) -> Self {
        Self { actual: Some(value.into()).filter(|value| !value.is_null()), ..self }
    }

    pub fn hint(self, remedy: impl Into<Remedy>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn fingerprinted(self, subject: impl Into<String>, content: impl Into<String>) -> Self {
        Self { fingerprint: Some(Box::new(Fingerprint::new(subject, content))), ..self }
    }
}
