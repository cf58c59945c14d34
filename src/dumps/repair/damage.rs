//! Decides whether a failed document can be written anew, and of which commit.

use std::ops::Range;

use crate::check::{Filing, commit_named_by};
use crate::document::{self, Document, Json};
use crate::dumps::feed::LeafId;
use crate::export::{self, Style};
use crate::finding::{Class, Code, Finding};
use crate::repo::{ObjectId, Reader};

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
}

impl Subject {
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
    pub fn assess<'a>(
        readers: &mut [Reader<'_>],
        spot: Spot,
        filing: Option<Filing<'_>>,
        text: &[u8],
        json: Option<&Json<'_>>,
        failures: impl Iterator<Item = &'a Finding>,
    ) -> Option<Self> {
        let codes: Vec<_> = failures.map(|finding| finding.code).collect();
        let is_damage = |code: &Code| match code {
            Code::Unreadable | Code::LimitExceeded => false,
            Code::NoTreeDiff | Code::FiledUnderAbbreviation | Code::UnknownKey => true,
            _ => matches!(code.class(), Class::Mismatch | Class::Invalid),
        };
        let is_junk = [Code::ServerError, Code::GithubResponse, Code::UnknownDocument]
            .iter()
            .any(|code| codes.contains(code));
        let is_other_document = match json {
            Some(json) => !Document::is_commit(json) && !is_junk,
            None => ["\"log\"", "\"entries\"", "\"regions\""].iter().any(|key| {
                text.trim_ascii_start()
                    .get(1..)
                    .is_some_and(|rest| rest.trim_ascii_start().starts_with(key.as_bytes()))
            }),
        };
        // A fault between the documents of a file has no text to replace.
        if !codes.iter().any(is_damage)
            || is_other_document
            || (spot.range.is_empty() && !spot.is_whole_file)
        {
            return None;
        }

        let own = match json {
            Some(json) => json.get("commit").and_then(Json::as_str).map(str::as_bytes),
            None => document::first_string_after(text, "\"commit\""),
        };
        let own = own
            .and_then(|hex| ObjectId::from_hex(hex).ok())
            .filter(|&id| readers.iter_mut().any(|reader| reader.commit(id).is_ok()));
        let own = own.map(|commit| Subject { commit, note: note_of(text, json) });
        let named = filing.and_then(|filing| {
            readers.iter_mut().find_map(|reader| commit_named_by(reader, filing))
        });
        let is_misfiled =
            codes.iter().any(|code| matches!(code, Code::Misfiled | Code::FiledUnderAbbreviation));
        match (own, named) {
            // The name and the content agree, and only the id is off.
            (Some(own), Some(commit)) if codes.contains(&Code::WrongCommit) => {
                Some(Self { spot, subject: Subject { commit, ..own }, displaced: None })
            }
            (Some(own), Some(commit)) if is_misfiled => {
                Some(Self { spot, subject: Subject { commit, note: None }, displaced: Some(own) })
            }
            (Some(subject), _) => Some(Self { spot, subject, displaced: None }),
            (None, named) => Some(Self {
                spot,
                subject: Subject { commit: named?, note: note_of(text, json) },
                displaced: None,
            }),
        }
    }
}

/// The note of a dump, also of one that is broken elsewhere.
fn note_of(text: &[u8], json: Option<&Json<'_>>) -> Option<String> {
    const KEY: &[u8] = b"\"notes\":";
    match json {
        Some(json) => json.get("notes")?.as_str().map(String::from),
        None => serde_json::Deserializer::from_slice(
            &text[memchr::memmem::find(text, KEY)? + KEY.len()..],
        )
        .into_iter()
        .next()?
        .ok(),
    }
    .filter(|note| !note.is_empty())
}
