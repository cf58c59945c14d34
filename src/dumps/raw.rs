//! Cuts what was read into documents and parses them, before any dialect gives them a meaning.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::json::{self, Json, Position};
use super::split::{self, Fragment};
use crate::check::Filing;
use crate::finding::{Code, Finding};

/// A file or a member that is no container.
pub(crate) struct DumpFile {
    pub id: FileId,
    pub input: Arc<str>,
    pub member: Option<Arc<str>>,
}

/// Sorts in the order of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId {
    /// The index of the input file.
    pub input: usize,
    /// The number of the event in which reading that yields this file, or its failure.
    pub number: usize,
}

/// What was read of a file.
pub(super) enum Content {
    /// All of it, not yet decoded or split.
    SmallFile(Vec<u8>),
    Fragment(Box<Fragment>),
    /// The file or the container around it could not be read.
    Failure(Box<Finding>),
}

/// One document, or what stands where one should be.
pub(crate) struct RawDocument<'a> {
    pub file: &'a DumpFile,
    /// Its key, if it stands in a map.
    pub key: Option<&'a str>,
    pub start: Position,
    /// Whether the file holds nothing else.
    pub is_alone: bool,
    /// The length of the JSON string that holds the document, if one does.
    pub wrapper_len: Option<usize>,
    /// Empty if it could not be read.
    pub text: &'a [u8],
    pub json: Result<Json<'a>, Box<Finding>>,
}

impl Content {
    pub fn text(&self) -> &[u8] {
        match self {
            Self::SmallFile(text) => text.as_slice(),
            Self::Fragment(fragment) => fragment.text.as_deref().unwrap_or_default(),
            Self::Failure(_) => &[],
        }
    }

    /// Calls `visit` on each document until it breaks, and at least once.
    pub fn for_each_document(
        &self,
        file: &DumpFile,
        max_size: usize,
        mut visit: impl FnMut(&RawDocument<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let bytes = match self {
            Self::SmallFile(bytes) => bytes.as_slice(),
            Self::Fragment(fragment) => return visit_fragment(file, fragment, max_size, visit),
            Self::Failure(finding) => return visit(&RawDocument::new(file, Err(finding.clone()))),
        };
        // One clean document is the usual case, and needs no splitting.
        let (envelope, text) = split::strip_envelope(bytes);
        if text.starts_with(b"{")
            && !split::opens_collection(text)
            && let Ok(json) = Json::parse(text, max_size)
        {
            let start = Position::START.after(envelope);
            return visit(&RawDocument { start, text, ..RawDocument::new(file, Ok(json)) });
        }
        let mut flow = None;
        split::split(split::decoded(bytes), max_size, |fragment| {
            *flow.insert(visit_fragment(file, &fragment, max_size, &mut visit))
        });
        flow.unwrap_or_else(|| visit(&RawDocument::new(file, Err(holds_nothing()))))
    }
}

fn visit_fragment(
    file: &DumpFile,
    fragment: &Fragment,
    max_size: usize,
    mut visit: impl FnMut(&RawDocument<'_>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let (start, key, is_alone) = (fragment.start, fragment.key.as_deref(), fragment.is_alone);
    let (text, json) = match &fragment.text {
        Ok(text) => (text.as_slice(), parse(text, start, max_size)),
        Err(finding) => {
            let mut finding = finding.clone();
            (finding.line, finding.column) = (Some(start.line), Some(start.column));
            (&[][..], Err(finding))
        }
    };
    let document = RawDocument { file, key, start, is_alone, wrapper_len: None, text, json };
    let Ok(Json::String(response)) = &document.json else { return visit(&document) };
    let (wrapper_len, (_, text)) = (Some(text.len()), split::strip_envelope(response.as_bytes()));
    visit(&RawDocument { wrapper_len, text, json: parse(text, start, max_size), ..document })
}

fn parse(text: &[u8], start: Position, max_size: usize) -> Result<Json<'_>, Box<Finding>> {
    Json::parse(text, max_size).map_err(|mut error| {
        json::locate(std::slice::from_mut(&mut error.finding), text, start, error.offset);
        Box::new(error.finding)
    })
}

impl<'a> RawDocument<'a> {
    fn new(file: &'a DumpFile, json: Result<Json<'a>, Box<Finding>>) -> Self {
        let start = Position::START;
        Self { file, key: None, start, is_alone: true, wrapper_len: None, text: &[], json }
    }

    /// The path of the member, or else of the file on disk.
    pub fn path(&self) -> &str {
        self.file.member.as_deref().unwrap_or(&self.file.input)
    }

    pub fn filing(&self) -> Option<Filing<'_>> {
        self.key.map(Filing::Key).or(self.is_alone.then_some(Filing::Name(self.path())))
    }

    /// The bytes that it takes up in its file, once that is decoded.
    pub fn range(&self) -> Range<u64> {
        self.start.offset..self.start.offset + self.wrapper_len.unwrap_or(self.text.len()) as u64
    }
}

/// For an empty archive or array, which must not go uncounted.
pub(super) fn holds_nothing() -> Box<Finding> {
    Box::new(Finding::new(Code::EmptyAnswer, "this holds no document, so it proves nothing"))
}
