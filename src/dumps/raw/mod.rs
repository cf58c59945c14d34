//! Cuts what was read into documents and parses them, before any dialect gives them a meaning.

mod unwrap;

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::json::{self, Json, Position};
use super::split::{self, Fragment};
use super::{DumpsOptions, dialect};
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
    pub is_in_list: bool,
    /// Whether it is the first entry of a list that stands under a key.
    pub starts_list: bool,
    /// What its wrapper says of the request.
    pub noted: Option<NotedRequest<'a>>,
    /// Whether it was found inside another value: a wrapper, or a list that is itself in something.
    pub is_part: bool,
    /// The length of the JSON string that holds the document, if one does.
    pub wrapper_len: Option<usize>,
    /// Empty if it could not be read.
    pub text: &'a [u8],
    pub json: Result<Json<'a>, Box<Finding>>,
}

#[derive(Clone, Copy)]
pub(crate) struct NotedRequest<'a> {
    pub url: &'a str,
    /// If the response is a list, whether the document is its first entry.
    pub starts_list: Option<bool>,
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
        options: &DumpsOptions,
        mut visit: impl FnMut(&RawDocument<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let bytes = match self {
            Self::SmallFile(bytes) => bytes.as_slice(),
            Self::Fragment(fragment) => return visit_fragment(file, fragment, options, visit),
            Self::Failure(finding) => return visit(&RawDocument::new(file, Err(finding.clone()))),
        };
        // One clean document is the usual case, and needs no splitting.
        let (envelope, text) = split::strip_envelope(bytes);
        if text.starts_with(b"{")
            && !split::opens_collection(text, options.at.as_deref())
            && let Ok(json) = json::parse(text, options.max_document_size)
        {
            let start = Position::START.after(envelope);
            let document = RawDocument { start, text, ..RawDocument::new(file, Ok(json)) };
            return unwrap::for_each_document(document, options, &mut visit);
        }
        if text == b"[]" {
            let document =
                RawDocument { text, ..RawDocument::new(file, Ok(Json::Array(Vec::new()))) };
            if dialect::is_empty_diff(&Json::Array(Vec::new()), document.label(), options.dialect) {
                return visit(&document);
            }
        }
        let mut flow = None;
        split::split(split::decoded(bytes), options, |fragment| {
            *flow.insert(visit_fragment(file, &fragment, options, &mut visit))
        });
        flow.unwrap_or_else(|| visit(&RawDocument::new(file, Err(holds_nothing()))))
    }
}

fn visit_fragment(
    file: &DumpFile,
    fragment: &Fragment,
    options: &DumpsOptions,
    mut visit: impl FnMut(&RawDocument<'_>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let &Fragment { start, is_alone, is_in_list, .. } = fragment;
    let (text, json) = match &fragment.text {
        Ok(text) => (text.as_slice(), RawDocument::parse(text, start, options.max_document_size)),
        Err(finding) => (&[][..], unread_at(start, finding.clone())),
    };
    let (key, unplaced) = (fragment.key.as_deref(), RawDocument::new(file, json));
    let document = RawDocument { key, start, is_alone, is_in_list, text, ..unplaced };
    unwrap::for_each_document(document, options, &mut visit)
}

impl<'a> RawDocument<'a> {
    fn new(file: &'a DumpFile, json: Result<Json<'a>, Box<Finding>>) -> Self {
        let start = Position::START;
        let (key, is_in_list, starts_list, noted, is_part, wrapper_len, text) = Default::default();
        let is_alone = true;
        Self {
            file,
            key,
            start,
            is_alone,
            is_in_list,
            starts_list,
            noted,
            is_part,
            wrapper_len,
            text,
            json,
        }
    }

    fn parse(text: &'a [u8], start: Position, max_size: usize) -> Result<Json<'a>, Box<Finding>> {
        json::parse(text, max_size).map_err(|mut error| {
            json::locate(std::slice::from_mut(&mut error.finding), text, start, error.offset);
            Box::new(error.finding)
        })
    }

    /// The path of the member, or else of the file on disk.
    pub fn path(&self) -> &str {
        self.file.member.as_deref().unwrap_or(&self.file.input)
    }

    /// What it is filed under, along with any other documents of its file or list.
    pub fn label(&self) -> Filing<'_> {
        self.key.map_or(Filing::Name(self.path()), Filing::Key)
    }

    /// What it alone is filed under.
    pub fn filing(&self) -> Option<Filing<'_>> {
        let is_alone = (self.key.is_some() || self.is_alone) && !(self.is_part && self.is_in_list);
        is_alone.then(|| self.label())
    }

    /// The URL whose whole response this is.
    pub fn url(&self) -> Option<&'a str> {
        let noted = self.noted.filter(|noted| noted.starts_list.is_none());
        noted.map(|noted| noted.url).or(self.key.filter(|_| !self.is_in_list))
    }

    /// Where it would stand in a map, under the URL that its wrapper notes.
    pub fn under_noted_url(&self) -> Option<Self> {
        let NotedRequest { url, starts_list } = self.noted?;
        let (is_in_list, starts_list) = (starts_list.is_some(), starts_list == Some(true));
        Some(Self { key: Some(url), is_in_list, starts_list, json: Ok(Json::Null), ..*self })
    }

    /// The bytes that it takes up in its file, once that is decoded.
    pub fn range(&self) -> Range<u64> {
        self.start.offset..self.start.offset + self.wrapper_len.unwrap_or(self.text.len()) as u64
    }
}

/// What stands for the JSON of a document whose `finding` has no place of its own in the text.
fn unread_at<'a>(start: Position, mut finding: Box<Finding>) -> Result<Json<'a>, Box<Finding>> {
    start.mark(&mut finding);
    Err(finding)
}

/// For an empty archive or array, which must not go uncounted.
pub(super) fn holds_nothing() -> Box<Finding> {
    Box::new(Finding::new(Code::EmptyAnswer, "this holds no document, so it proves nothing"))
}
