//! Decides whether a failed document can be written anew, and of which commit.

use std::ops::Range;

use gix::bstr::ByteSlice;
use memchr::memmem;

use super::download;
use super::own_keys::OwnKeys;
use crate::check::{Filing, commit_named_by};
use crate::dumps::feed::LeafId;
use crate::dumps::json::Json;
use crate::dumps::split;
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
    /// Whether it is a compressed file that broke off, whose text has yet to be looked at.
    pub is_broken_download: bool,
}

/// A commit to write a dump of.
#[derive(Debug)]
pub(in crate::dumps) struct Subject {
    pub commit: ObjectId,
    /// The old dump's note. It may be the only copy, since notes change and are seldom fetched.
    note: Option<String>,
    own_keys: OwnKeys,
    /// The old dump of a misfiled commit, which moves as it is if it cannot be written anew.
    pub original: Option<Vec<u8>>,
}

impl Subject {
    pub fn new(commit: ObjectId) -> Self {
        Self { commit, note: None, own_keys: OwnKeys::default(), original: None }
    }

    /// The subject of a download that broke off after `text`, unless that is no start of its dump.
    pub fn of_broken_download(commit: ObjectId, text: &[u8]) -> Option<Self> {
        let (_, text) = split::strip_envelope(text);
        if download::is_blank(text) {
            return Some(Self::new(commit));
        }
        let own_keys = own_keys_of_dump(text, None, true)?;
        let is_its_own = claimed_commits(text, None).iter().all(|claimed| *claimed == commit);
        is_its_own.then(|| Self { note: note_of(text, None), own_keys, ..Self::new(commit) })
    }

    /// Whether the old dump held something that another dump of the commit would not.
    pub fn has_more_than_the_clone(&self) -> bool {
        self.note.is_some() || !self.own_keys.is_empty()
    }

    /// The dump from the first clone that can describe the commit exactly, if it has a place for
    /// each of the user's keys.
    pub fn dump(
        &self,
        readers: &mut [Reader<'_>],
        rename_limit: usize,
        style: Style,
    ) -> Option<Vec<u8>> {
        let dump = readers.iter_mut().find_map(|reader| {
            export::dump(reader, self.commit, self.note.as_deref(), rename_limit, style).ok()
        })?;
        self.own_keys.added_to(dump)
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
        if !codes.iter().copied().any(is_damage) {
            return None;
        }
        let is_filed_as_dump = filing.is_some_and(download::is_place_of_dump);
        let is_broken_download =
            has(&[Code::CorruptArchive]) && filing.is_some_and(download::is_compressed_dump);
        // A fault between documents has no text to replace, and a broken archive may hold anything.
        let has_only_prefix = spot.is_whole_file && spot.range.start > 0;
        if text.is_empty() && !(has_only_prefix || is_broken_download || has(&[Code::EmptyFile])) {
            return None;
        }
        let is_failed_download =
            filing.is_some_and(|filing| download::has_failed(filing, text, &codes));
        let own_keys = if is_failed_download {
            OwnKeys::default()
        } else {
            own_keys_of_dump(text, json, is_filed_as_dump)?
        };

        let claimed = claimed_commits(text, json);
        let own = claimed.first().copied();
        // A cut-off dump has run into the next one, which must not vanish with it.
        if claimed.iter().any(|&other| Some(other) != own) {
            return None;
        }
        let named = filing.filter(|&filing| download::may_hold_commit(filing)).and_then(|filing| {
            readers.iter_mut().find_map(|reader| commit_named_by(reader, filing))
        });
        let successor =
            |commit| Subject { note: note_of(text, json), own_keys, ..Subject::new(commit) };
        let is_misfiled = |own| {
            // Only a dump that could be read was compared with its name.
            let is_unread = codes.iter().any(|code| code.class() == Class::Invalid);
            has(&[Code::Misfiled, Code::FiledUnderAbbreviation])
                || (is_unread && filing.is_some_and(|filing| !mentions(filing, own)))
        };
        let (subject, displaced) = match (own, named) {
            (None, named) => (successor(named?), None),
            // The name and the content agree, and only the id is off.
            (Some(own), Some(named)) if has(&[Code::WrongCommit]) || is_garbled(own, named) => {
                (successor(named), None)
            }
            (Some(own), Some(named)) if is_misfiled(own) => (
                Subject::new(named),
                Some(Subject { original: Some(text.into()), ..successor(own) }),
            ),
            (Some(own), _) => (successor(own), None),
        };
        let style = match filing {
            Some(Filing::Name(name)) if name.contains(".jsonl") || name.contains(".ndjson") => {
                Style::OneLine
            }
            _ => Style::Response,
        };
        let whole_file_style = spot.is_whole_file.then_some(style);
        let newline = newline_of(text);
        Some(Self { spot, whole_file_style, newline, subject, displaced, is_broken_download })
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
        Code::NoTreeDiff | Code::FiledUnderAbbreviation => true,
        _ => matches!(code.class(), Class::Mismatch | Class::Invalid),
    }
}

/// The user's keys in a dump, whole or broken. `None` if `text` may be something else, such as the
/// user's own record of a commit, or if a key would be lost.
fn own_keys_of_dump(
    text: &[u8],
    json: Option<&Json<'_>>,
    is_filed_as_dump: bool,
) -> Option<OwnKeys> {
    let has = |key: &str| match json {
        Some(json) => json.get(key).is_some(),
        None => text.contains_str(format!("\"{key}\"")),
    };
    let marks = ["commit", "tree", "parents", "committer", "tree_diff"];
    let own_keys = OwnKeys::of(text)?;
    let is_dump = if json.is_none() && ["log", "entries", "regions"].into_iter().any(has) {
        false
    } else if marks.into_iter().filter(|key| has(key)).count() >= 2 {
        true
    } else if json.is_some() {
        false
    } else if has("commit") {
        // It broke off early.
        is_filed_as_dump || own_keys.is_empty()
    } else {
        is_filed_as_dump && own_keys.is_empty()
    };
    is_dump.then_some(own_keys)
}

/// The commit that a dump says it is of. Broken text may name several.
fn claimed_commits(text: &[u8], json: Option<&Json<'_>>) -> Vec<ObjectId> {
    let claimed = match json {
        Some(json) => Vec::from_iter(json.get("commit").and_then(Json::as_str).map(str::as_bytes)),
        None => split::strings_after(text, &memmem::Finder::new(COMMIT_KEY)).collect(),
    };
    claimed.into_iter().filter_map(|hex| ObjectId::from_hex(hex).ok()).collect()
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
