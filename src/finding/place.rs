//! Where in the inputs a finding is.

use std::ops::Range;
use std::sync::Arc;

/// From the outside in, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    /// The file on disk, or `-` for standard input.
    pub input: Option<Arc<str>>,
    /// The package, as `NAME@VERSION`.
    pub package: Option<Arc<str>>,
    /// The name inside an archive. The names in nested archives are joined by `!/`.
    pub member: Option<Arc<str>>,
    /// The document's key in a map from URL to response.
    pub key: Option<Arc<str>>,
    pub line: Option<usize>,
    /// In bytes of UTF-8, from 1.
    pub column: Option<usize>,
    pub excerpt: Option<Box<Excerpt>>,
    pub part: Part,
}

/// The part of a document or a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Part {
    #[default]
    Whole,
    /// The value at this JSON Pointer.
    Value(String),
    /// The cell behind a claim, by the number that its table gave it for one check.
    Cell(usize),
    /// A row, from 1, and perhaps one column of it.
    Row(usize, Option<Arc<str>>),
    Column(Arc<str>),
}

/// The offending line. A finding owns it, since a stream cannot be read again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub text: String,
    pub span: Range<usize>,
}

impl Place {
    pub fn pointer(&self) -> Option<&str> {
        if let Part::Value(pointer) = &self.part { Some(pointer) } else { None }
    }

    pub fn row(&self) -> Option<usize> {
        if let Part::Row(row, _) = self.part { Some(row) } else { None }
    }

    /// The name of a table's column.
    pub fn field(&self) -> Option<&Arc<str>> {
        match &self.part {
            Part::Row(_, Some(column)) | Part::Column(column) => Some(column),
            _ => None,
        }
    }
}

impl From<&str> for Part {
    fn from(pointer: &str) -> Self {
        Self::Value(pointer.into())
    }
}

impl From<String> for Part {
    fn from(pointer: String) -> Self {
        Self::Value(pointer)
    }
}
