//! Decides whether a failed document can be written anew, and of which commit.

use std::ops::Range;
use std::sync::Arc;

use gix::bstr::ByteSlice;

use super::download;
use crate::check::Filing;
use crate::dumps::dialect::gitiles::salvage::{self, OwnKeys};
use crate::dumps::json::Json;
use crate::dumps::raw::{FileId, RawDocument};
use crate::dumps::{self, Dialect, DumpsOptions, dialect, split};
use crate::export::{self, Style};
use crate::finding::{Class, Code, Finding};
use crate::repo::{ObjectId, Reader};

/// A document that should be the dump of a commit and is not a good one, with its new text.
pub(super) struct Damage {
    pub file: FileId,
    pub range: Range<u64>,
    pub commit: ObjectId,
    /// What takes its place among other documents.
    pub replacement: Vec<u8>,
    /// What takes the place of its file, if that holds nothing else.
    pub whole_file: Option<Vec<u8>>,
    /// The commit of a misfiled dump, which must go elsewhere.
    pub displaced: Option<NewDump>,
    /// Whether it is a compressed file that broke off, whose text has yet to be looked at.
    pub is_broken_download: bool,
    /// Its file, if it is damage only should that prove to be misfiled as a whole.
    pub if_misfiled: Option<FileName>,
}

/// How findings name a file: by its input, and its member there.
pub(super) type FileName = (Option<Arc<str>>, Option<Arc<str>>);

/// A dump to write, with what it keeps of the one that it replaces.
pub(super) struct NewDump {
    pub commit: ObjectId,
    /// The old dump's note. It may be the only copy, since notes change and are seldom fetched.
    note: Option<String>,
    own_keys: OwnKeys,
    /// The old dump of a misfiled commit, which moves as it is if it cannot be written anew.
    pub original: Option<Vec<u8>>,
}

impl NewDump {
    pub fn new(commit: ObjectId) -> Self {
        Self { commit, note: None, own_keys: OwnKeys::default(), original: None }
    }

    /// The dump for a download that broke off after `text`, unless that is no start of its dump.
    pub fn of_broken_download(commit: ObjectId, text: &[u8]) -> Option<Self> {
        let (_, text) = split::strip_envelope(text);
        if download::is_blank(text) {
            return Some(Self::new(commit));
        }
        let own_keys = salvage::own_keys(text, None, true)?;
        let is_its_own = salvage::commits(text, None).iter().all(|claimed| *claimed == commit);
        is_its_own.then(|| Self { note: salvage::note(text, None), own_keys, ..Self::new(commit) })
    }

    /// Whether the old dump held something that another dump of the commit would not.
    pub fn has_more_than_the_clone(&self) -> bool {
        self.note.is_some() || !self.own_keys.is_empty()
    }

    /// `None` unless the clones can describe the commit exactly, with a place for each of the
    /// user's keys.
    pub fn text(
        &self,
        readers: &mut [Reader<'_>],
        rename_limit: usize,
        style: Style,
    ) -> Option<Vec<u8>> {
        // Objects come from any clone, but the note is that of the clone with the commit.
        let reader = readers.iter_mut().find(|reader| reader.holds(self.commit))?;
        let dump = export::dump(reader, self.commit, self.note.as_deref(), rename_limit, style);
        self.own_keys.added_to(dump.ok()?)
    }
}

impl Damage {
    /// The error says why the document is left alone.
    pub fn assess(
        readers: &mut [Reader<'_>],
        document: &RawDocument<'_>,
        findings: &[Finding],
        if_misfiled: &[Finding],
        options: &DumpsOptions,
    ) -> Result<Self, &'static str> {
        let (text, json) = (document.text, document.json.as_ref().ok());
        let filing =
            if if_misfiled.is_empty() { document.filing() } else { Some(document.label()) };
        let failures = findings.iter().chain(if_misfiled).filter(|finding| finding.fails());
        let codes: Vec<_> = failures.map(|finding| finding.code).collect();
        let is_whole_file = document.is_alone && document.key.is_none();
        let has = |wanted: &[Code]| wanted.iter().any(|code| codes.contains(code));
        if !codes.iter().copied().any(is_damage) {
            return Err("a new dump would not cure its findings");
        }
        if document.is_part {
            return Err("it is part of something else");
        }
        let is_of_another_server = |json: &Json<'_>| {
            let is_known = has(&[Code::GithubResponse]) || dialect::recognizes(json, None);
            is_known
                && !dialect::recognizes(json, Some(Dialect::Gitiles))
                && !dialect::is_github_error(json)
        };
        if options.dialect != Some(Dialect::Gitiles) && json.is_some_and(is_of_another_server) {
            return Err("it is a document of another server");
        }
        let is_filed_as_dump = filing.is_some_and(download::is_name_of_dump);
        let is_broken_download =
            has(&[Code::CorruptArchive]) && filing.is_some_and(download::is_compressed_dump);
        // A fault between documents has no text to replace, and a broken archive may hold anything.
        let has_only_prefix = is_whole_file && document.start.offset > 0;
        if text.is_empty() && !(has_only_prefix || is_broken_download || has(&[Code::EmptyFile])) {
            return Err("it has no text to replace");
        }
        // The scraper asked the wrong server.
        let is_bare_response = is_filed_as_dump
            && has(&[Code::GithubResponse])
            && dumps::has_only_known_keys(readers, document);
        let is_failed_download = is_bare_response
            || filing.is_some_and(|filing| download::has_failed(filing, text, &codes));
        let own_keys = if is_failed_download {
            // Nothing tells a server's value from one that the user put under the same key.
            let may_be_own =
                json.is_some_and(|json| !json.members().is_empty() && !download::has_status(json));
            if is_bare_response || may_be_own { OwnKeys::holding(text) } else { OwnKeys::default() }
        } else {
            salvage::own_keys(text, json, is_filed_as_dump)
                .ok_or("it may be no commit dump, or have keys that would be lost")?
        };

        let claimed = salvage::commits(text, json);
        let own = claimed.first().copied();
        // A cut-off dump has run into the next one, which must not vanish with it.
        if claimed.iter().any(|&other| Some(other) != own) {
            return Err("it names several commits");
        }
        let named = filing
            .filter(|&filing| download::may_hold_commit(filing))
            .and_then(|filing| Some(filing.other_commit(readers, None)?.0));
        let successor =
            |commit| NewDump { note: salvage::note(text, json), own_keys, ..NewDump::new(commit) };
        let is_misfiled = |own| {
            // Only a dump that could be read was compared with its name.
            let is_unread = codes.iter().any(|code| code.class() == Class::Invalid);
            has(&[Code::Misfiled, Code::FiledUnderAbbreviation])
                || (is_unread && filing.is_some_and(|filing| !mentions(filing, own)))
        };
        let (dump, displaced) = match (own, named) {
            (None, named) => (successor(named.ok_or("it names no commit")?), None),
            // The name and the content agree, and only the id is off.
            (Some(own), Some(named)) if has(&[Code::WrongCommit]) || is_garbled(own, named) => {
                (successor(named), None)
            }
            (Some(own), Some(named)) if is_misfiled(own) => {
                let displaced = NewDump { original: Some(text.into()), ..successor(own) };
                (NewDump::new(named), Some(displaced))
            }
            (Some(own), _) => (successor(own), None),
        };

        let mut text_in = |style| dump.text(readers, options.rename_limit, style);
        let replacement = laid_out_like(document, &mut text_in)
            .ok_or("the clone cannot describe the commit, or a key would be lost")?;
        let is_lines = [".jsonl", ".ndjson"].iter().any(|it| document.path().contains(it));
        let style = if is_lines { Style::OneLine } else { Style::Response };
        let whole_file = if is_whole_file { text_in(style) } else { None };
        let (file, range, commit) = (document.file.id, document.range(), dump.commit);
        let place = if_misfiled.first().map(|finding| &finding.place);
        let if_misfiled = place.map(|place| (place.input.clone(), place.member.clone()));
        Ok(Self {
            file,
            range,
            commit,
            replacement,
            whole_file,
            displaced,
            is_broken_download,
            if_misfiled,
        })
    }
}

/// The text that `text_in` gives, in the style and at the indentation of `old`.
fn laid_out_like(
    old: &RawDocument<'_>,
    text_in: impl FnOnce(Style) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    if old.wrapper_len.is_some() {
        return serde_json::to_vec(str::from_utf8(&text_in(Style::Response)?).ok()?).ok();
    }
    let style = if old.text.contains(&b'\n') { Style::Indented } else { Style::OneLine };
    // The white space before the closing brace has the line end and the indentation.
    let body = old.text.trim_ascii_end().strip_suffix(b"}").unwrap_or_default();
    let space = &body[body.trim_ascii_end().len()..];
    let newline = if space.contains(&b'\n') { space } else { b"\n" };
    Some(text_in(style)?.trim_ascii_end().replace("\n", newline))
}

fn is_damage(code: Code) -> bool {
    match code {
        Code::Unreadable | Code::LimitExceeded => false,
        Code::NoTreeDiff | Code::FiledUnderAbbreviation => true,
        _ => matches!(code.class(), Class::Mismatch | Class::Invalid),
    }
}

/// Whether `claimed` is `id` with a few digits changed. Two real ids never have half in common.
fn is_garbled(claimed: ObjectId, id: ObjectId) -> bool {
    let in_common = claimed.as_slice().iter().zip(id.as_slice()).filter(|(a, b)| a == b).count();
    claimed != id && in_common > id.as_slice().len() / 2
}

fn mentions(filing: Filing<'_>, commit: ObjectId) -> bool {
    filing.text().to_ascii_lowercase().contains(&commit.to_hex_with_len(7).to_string())
}
