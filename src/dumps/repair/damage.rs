//! Decides whether a failed document can be written anew, and of which commit.

use std::ops::Range;

use gix::bstr::ByteSlice;
use memchr::memmem;

use crate::check::{Filing, commit_named_by};
use crate::document::{self, Document, Json};
use crate::dumps::feed::LeafId;
use crate::export::{self, Style};
use crate::finding::{Class, Code, Finding};
use crate::repo::{ObjectId, Reader};

const COMMIT_KEY: &str = "\"commit\"";

/// Where a document stands in its file, and how it is written there.
#[derive(Debug)]
pub(in crate::dumps) struct Spot {
    pub leaf: LeafId,
    pub range: Range<u64>,
    pub is_whole_file: bool,
    /// Whether it is held in a JSON string.
    pub is_wrapped: bool,
    pub is_indented: bool,
}

/// A document that should be the dump of a commit, and is not a good one.
#[derive(Debug)]
pub(in crate::dumps) struct Damage {
    pub spot: Spot,
    newline: Vec<u8>,
    /// How to write a file that holds nothing else.
    pub whole_file_style: Option<Style>,
    pub subject: Subject,
    /// The commit of a misfiled dump, which must go elsewhere.
    pub displaced: Option<Subject>,
}

/// A commit to write a dump of.
#[derive(Debug)]
pub(in crate::dumps) struct Subject {
    pub commit: ObjectId,
    /// The old dump's note. It may be the only copy, since notes change and are seldom fetched.
    pub note: Option<String>,
    /// The old dump of a misfiled commit, which moves as it is if it cannot be written anew.
    pub original: Option<Vec<u8>>,
}

impl Subject {
    pub fn new(commit: ObjectId) -> Self {
        Self { commit, note: None, original: None }
    }

    /// The dump from the first clone that can describe the commit exactly.
    pub fn dump(
        &self,
        readers: &mut [Reader<'_>],
        rename_limit: usize,
        style: Style,
    ) -> Option<Vec<u8>> {
        readers.iter_mut().find_map(|reader| {
            export::dump(reader, self.commit, self.note.as_deref(), rename_limit, style).ok()
        })
    }
}

impl Damage {
    /// `None` if a new dump would not be the right thing in this place, or would drop something.
    pub fn assess<'a>(
        readers: &mut [Reader<'_>],
        spot: Spot,
        filing: Option<Filing<'_>>,
        text: &[u8],
        json: Option<&Json<'_>>,
        failures: impl Iterator<Item = &'a Finding>,
    ) -> Option<Self> {
        let codes: Vec<_> = failures.map(|finding| finding.code).collect();
        let has = |wanted: &[Code]| wanted.iter().any(|code| codes.contains(code));
        // A fault between documents has no text to replace, and a broken container may hold anything.
        let has_only_prefix = spot.is_whole_file && spot.range.start > 0;
        let has_text = !text.is_empty() || has_only_prefix || has(&[Code::EmptyFile]);
        let is_other_document = match json {
            Some(json) => {
                !Document::is_commit(json)
                    && !has(&[Code::ServerError, Code::GithubResponse, Code::UnknownDocument])
            }
            None => looks_like_other_document(text),
        };
        if !codes.iter().copied().any(is_damage) || !has_text || is_other_document {
            return None;
        }

        let claimed = match json {
            Some(json) => {
                Vec::from_iter(json.get("commit").and_then(Json::as_str).map(str::as_bytes))
            }
            None => document::strings_after(text, &memmem::Finder::new(COMMIT_KEY)).collect(),
        };
        let mut claimed = claimed.into_iter().filter_map(|hex| ObjectId::from_hex(hex).ok());
        let own = claimed.next();
        // A cut-off dump has run into the next one, which must not vanish with it.
        if claimed.any(|other| Some(other) != own) {
            return None;
        }
        let named = filing.filter(|&filing| may_hold_commit(filing)).and_then(|filing| {
            readers.iter_mut().find_map(|reader| commit_named_by(reader, filing))
        });
        let with_note = |commit| Subject { note: note_of(text, json), ..Subject::new(commit) };
        let is_misfiled = |own| {
            // Only a dump that could be read was compared with its name.
            let is_unread = codes.iter().any(|code| code.class() == Class::Invalid);
            has(&[Code::Misfiled, Code::FiledUnderAbbreviation])
                || (is_unread && filing.is_some_and(|filing| !mentions(filing, own)))
        };
        let (subject, displaced) = match (own, named) {
            (None, named) => (with_note(named?), None),
            // The name and the content agree, and only the id is off.
            (Some(own), Some(named)) if has(&[Code::WrongCommit]) || is_garbled(own, named) => {
                (with_note(named), None)
            }
            (Some(own), Some(named)) if is_misfiled(own) => (
                Subject::new(named),
                Some(Subject { original: Some(text.into()), ..with_note(own) }),
            ),
            (Some(own), _) => (with_note(own), None),
        };
        let style = match filing {
            Some(Filing::Name(name)) if name.contains(".jsonl") || name.contains(".ndjson") => {
                Style::OneLine
            }
            _ => Style::Response,
        };
        let whole_file_style = spot.is_whole_file.then_some(style);
        Some(Self { spot, whole_file_style, newline: newline_of(text), subject, displaced })
    }

    /// What takes the place of the document among others, laid out as it was.
    pub fn replacement(&self, readers: &mut [Reader<'_>], rename_limit: usize) -> Option<Vec<u8>> {
        let mut dump = |style| self.subject.dump(readers, rename_limit, style);
        if self.spot.is_wrapped {
            serde_json::to_vec(str::from_utf8(&dump(Style::Response)?).ok()?).ok()
        } else {
            let style = if self.spot.is_indented { Style::Indented } else { Style::OneLine };
            Some(dump(style)?.trim_ascii_end().replace("\n", &self.newline))
        }
    }
}

fn is_damage(code: Code) -> bool {
    match code {
        Code::Unreadable | Code::LimitExceeded => false,
        Code::NoTreeDiff | Code::FiledUnderAbbreviation | Code::UnknownKey => true,
        _ => matches!(code.class(), Class::Mismatch | Class::Invalid),
    }
}

/// Whether broken JSON has the marks of a log, a tree or a blame.
fn looks_like_other_document(text: &[u8]) -> bool {
    ["\"log\":", "\"entries\":", "\"regions\":"].iter().any(|key| text.contains_str(key))
}

/// Whether a commit dump belongs here, unlike under `+log/ID` or `+/ID/PATH`.
fn may_hold_commit(filing: Filing<'_>) -> bool {
    let Filing::Key(url) = filing else { return true };
    let path = url.split('?').next().unwrap_or(url);
    path.split_once("/+").is_none_or(|(_, view)| view.rfind('/') == Some(0))
}

/// Whether `claimed` is `id` with a few digits changed. Two real ids never have half in common.
fn is_garbled(claimed: ObjectId, id: ObjectId) -> bool {
    let in_common = claimed.as_slice().iter().zip(id.as_slice()).filter(|(a, b)| a == b).count();
    claimed != id && in_common > id.as_slice().len() / 2
}

fn mentions(filing: Filing<'_>, commit: ObjectId) -> bool {
    let (Filing::Name(label) | Filing::Key(label)) = filing;
    label.to_ascii_lowercase().contains(&commit.to_hex_with_len(7).to_string())
}

/// A line end as `text` has them, with the indentation of its closing brace.
fn newline_of(text: &[u8]) -> Vec<u8> {
    match text.trim_ascii_end().strip_suffix(b"}") {
        Some(body) if body[body.trim_ascii_end().len()..].contains(&b'\n') => {
            body[body.trim_ascii_end().len()..].into()
        }
        _ => b"\n".into(),
    }
}

/// The note of a dump, also of one that is broken elsewhere.
fn note_of(text: &[u8], json: Option<&Json<'_>>) -> Option<String> {
    const KEY: &[u8] = b"\"notes\":";
    match json {
        Some(json) => json.get("notes")?.as_str().map(String::from),
        None => serde_json::Deserializer::from_slice(&text[memmem::find(text, KEY)? + KEY.len()..])
            .into_iter()
            .next()?
            .ok(),
    }
    .filter(|note| !note.is_empty())
}
