//! Finds whole documents inside text that cannot be read as one.

use gix::bstr::ByteSlice;

use super::scan::{
    LONGEST_LOOK, LOOKAHEAD, is_member_of_document, leading_string, looks_like_collection,
    opens_doubtful_map, starts_response, strip_envelope,
};
use crate::dumps::dialect::{self, Dialect};
use crate::dumps::json::{self, Json, pointer_steps};
use crate::finding::{Code, Finding, Part, Place, Remedy};
use crate::json::{Extent, extent, members, split_value};

/// How often a text may be scanned in all, beyond [`FREE_RESCANS`]. Brackets that never close would
/// otherwise have the text after them scanned again and again.
const RESCANS_PER_BYTE: u64 = 8;
const FREE_RESCANS: u64 = 64 << 20;

/// Keeps the search for documents linear in time.
#[derive(Default)]
pub(super) struct Search {
    scanned: u64,
    /// Whether the text ended inside what may be a document.
    pub wants_more: bool,
    /// The server whose documents are sought, if it is only one.
    only: Option<Dialect>,
}

impl Search {
    pub fn add_scanned(&mut self, len: usize) {
        self.scanned += len as u64;
    }

    /// Whether it has done all the work that a text of `len` bytes is worth.
    pub fn is_spent(&self, len: u64) -> bool {
        self.scanned > len.saturating_mul(RESCANS_PER_BYTE).saturating_add(FREE_RESCANS)
    }

    /// The start of a whole document that has its first `{` or `)` at `at`. That is one byte
    /// earlier if a string holds it.
    pub fn document_at(&mut self, text: &[u8], at: usize) -> Option<usize> {
        if text[at] == b'{'
            && starts_response(&text[at..])
            && self.starts_document_of(self.only, &text[at..])
        {
            return Some(at);
        }
        at.checked_sub(1).filter(|&quote| {
            text[quote] == b'"' && self.starts_document_of(self.only, &text[quote..])
        })
    }

    pub fn starts_document_of(&mut self, only: Option<Dialect>, text: &[u8]) -> bool {
        let (scanned, is_closed) = match extent(text) {
            Extent::Closed(len) => (len, true),
            Extent::Broken(len) => (len, false),
            Extent::Open => {
                self.wants_more = true;
                (text.len(), false)
            }
        };
        self.add_scanned(scanned);
        is_closed && is_document(&text[..scanned], only)
    }
}

/// Whether `text` is a document of a kind that is checked, or a string that holds one.
fn is_document(text: &[u8], only: Option<Dialect>) -> bool {
    match json::parse(text, usize::MAX) {
        Ok(Json::String(response)) => {
            let (_, body) = strip_envelope(response.as_bytes());
            body.starts_with(b"{") && is_document(body, only)
        }
        Ok(json) => dialect::recognizes(&json, only),
        Err(error) => error.finding.code == Code::LimitExceeded,
    }
}

/// Whether a whole document stands anywhere in `text`, or that cannot be ruled out in linear time.
pub(crate) fn holds_document(text: &[u8]) -> bool {
    holds_document_of(None, text)
}

fn holds_document_of(only: Option<Dialect>, text: &[u8]) -> bool {
    let holds = |text: &[u8]| {
        let mut search = Search { only, ..Search::default() };
        memchr::memchr2_iter(b'{', b')', text)
            .any(|at| search.is_spent(text.len() as u64) || search.document_at(text, at).is_some())
    };
    let holds_without =
        |(from, to): (&str, &str)| text.contains_str(from) && holds(&text.replace(from, to));
    // UTF-8 after a byte order mark has been decoded as UTF-16.
    let holds_as_utf16 = |in_bytes: fn(u16) -> [u8; 2]| {
        !text.is_ascii()
            && holds(&Vec::from_iter(text.to_str_lossy().encode_utf16().flat_map(in_bytes)))
    };
    const CONTAINERS: [&[u8]; 5] =
        [b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"1AY&SY", b"PK\x03\x04"];
    holds(text)
        // A browser escapes the response that it shows, UTF-16 pads it, and a JSON string quotes it.
        || [("&quot;", "\""), ("\0", "")].into_iter().any(holds_without)
        || (text.contains_str("\\\"") && holds(&text.replace("\\\"", "\"").replace("\\n", " ").replace("\\", "")))
        || [u16::to_le_bytes, u16::to_be_bytes].into_iter().any(holds_as_utf16)
        || CONTAINERS.iter().any(|magic| text.contains_str(magic))
}

/// Whether `json` is a document of a kind that is checked, or has one anywhere inside.
pub(crate) fn is_or_holds_document(json: &Json<'_>, only: Option<Dialect>) -> bool {
    match json {
        Json::String(text) => {
            text.starts_with(['{', ')']) && is_document(strip_envelope(text.as_bytes()).1, only)
        }
        _ if dialect::recognizes(json, only) => true,
        Json::Array(elements) => elements.iter().any(|it| is_or_holds_document(it, only)),
        _ => json.members().iter().any(|(_, value)| is_or_holds_document(value, only)),
    }
}

/// Whether `text` starts an array of responses or a map from URL to response, and not one document.
/// An object that starts with the key which `at`, a JSON Pointer, starts with is a wrapper.
pub(crate) fn opens_collection(text: &[u8], at: Option<&str>) -> bool {
    let first_key = || Some(leading_string(text.strip_prefix(b"{")?)?.0);
    let wrapper_key = at.and_then(|at| pointer_steps(at).next());
    wrapper_key.is_none_or(|key| first_key() != Some(key.as_bytes()))
        && looks_like_collection(text)
        && !is_document_after_all(text)
}

/// Whether `text`, which starts like a map, is a document with other members before its own.
fn is_document_after_all(text: &[u8]) -> bool {
    if opens_doubtful_map(text)
        && let Extent::Closed(len) = extent(&text[..text.len().min(LONGEST_LOOK)])
        && json::parse(&text[..len], usize::MAX).is_ok_and(|json| dialect::recognizes(&json, None))
    {
        return true;
    }
    // A broken document is known by one of its own members.
    let mut added = Vec::new();
    for (key, value) in members(&text[..text.len().min(LOOKAHEAD)]) {
        if is_member_of_document(&key[1..key.len() - 1], value) {
            return !added.into_iter().any(|value| is_document(value, None));
        }
        added.extend(split_value(value).map(|(value, _)| value));
    }
    false
}

/// What is still wrong once `allowed`, a finding about `text`, is allowed: other documents that it
/// kept from being checked. A waiver passes only the document that it names.
pub(crate) fn left_unread(allowed: &Finding, text: &[u8]) -> Option<Finding> {
    let beyond_itself = text.get(1..).unwrap_or_default();
    let holds_another = match allowed.code {
        // Without a text, reading stopped here.
        Code::LimitExceeded | Code::CorruptArchive => {
            text.is_empty() || holds_document(beyond_itself)
        }
        Code::BadValue | Code::MissingKey | Code::RepeatedKey => holds_document(beyond_itself),
        // The documents of other servers in it are its own parts.
        Code::GithubResponse => holds_document_of(Some(Dialect::Gitiles), text),
        Code::BrokenJson
        | Code::CutOff
        | Code::HtmlPage
        | Code::ServerError
        | Code::TextFormat
        | Code::UnknownDocument
        | Code::UnsupportedDocument => holds_document(text),
        _ => return None,
    };
    // Added keys can make a document look like a map, whose members are then junk.
    let is_torn_off = |key: &str| is_member_of_document(key.as_bytes(), text);
    if !holds_another && !allowed.place.key.as_deref().is_some_and(is_torn_off) {
        return None;
    }
    let message = format!("{} is allowed, but it leaves other documents unchecked", allowed.code);
    let place = Place { excerpt: None, part: Part::Whole, ..allowed.place.clone() };
    Some(Finding {
        place,
        ..Finding::new(Code::UnreadRemainder, message).hint(Remedy::MendOrExclude)
    })
}
