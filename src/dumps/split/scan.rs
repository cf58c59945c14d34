//! Tells by its start whether a value is one document or holds several.

use gix::bstr::ByteSlice;
use memchr::memmem::Finder;

use crate::dumps::dialect::gitiles::is_key_of_ref;
use crate::dumps::dialect::url::{is_path_of_api, may_be_view, may_show_revision};
use crate::dumps::dialect::{is_key_of_document, is_key_of_reason, may_open_document};
use crate::json::style::RESPONSE_PREFIX;
use crate::json::{Extent, extent, members};
use crate::repo::ObjectId;

/// Enough to tell what starts at a position.
pub(super) const LOOKAHEAD: usize = 4 << 10;
/// How far to read into a value that starts like a collection, to see whether it is a document.
pub(super) const LONGEST_LOOK: usize = 16 << 20;
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Splits a response into the `)]}'` line with any white space, and the text after that.
pub(crate) fn strip_envelope(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let rest = text.trim_ascii_start();
    let body = rest.strip_prefix(RESPONSE_PREFIX.as_bytes()).map(<[u8]>::trim_ascii_start);
    let body = body.filter(|body| !body.is_empty()).unwrap_or(rest);
    (&text[..text.len() - body.len()], body.trim_ascii_end())
}

/// Each string after `"key":`, by a plain search. It is a guess, good for text that is broken.
pub(crate) fn strings_after<'a>(
    text: &'a [u8],
    quoted_key: &Finder<'_>,
) -> impl Iterator<Item = &'a [u8]> {
    quoted_key.find_iter(text).filter_map(|at| {
        let rest = text[at + quoted_key.needle().len()..].trim_ascii_start();
        Some(leading_string(rest.strip_prefix(b":")?)?.0)
    })
}

/// The content of the string at the start of `text`, and what follows it.
pub(super) fn leading_string(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = text.trim_ascii_start().strip_prefix(b"\"")?;
    rest.find_byte(b'"').map(|end| (&rest[..end], &rest[end + 1..]))
}

/// Whether the first member of `text` is like that of an array of responses, or of a map of them.
pub(super) fn looks_like_collection(text: &[u8]) -> bool {
    match text {
        _ if opens_array_document(text) => false,
        [b'[', rest @ ..] => match rest.trim_ascii_start() {
            // Pages of a list, as `gh api --paginate --slurp` writes them.
            [b'[', page @ ..] if matches!(page.trim_ascii_start(), [b'{' | b']', ..]) => true,
            [] | [b'{' | b'"' | b']', ..] | [b'n', b'u', b'l', b'l', ..] => true,
            // The first member may be junk. A log line such as `[INFO] …` closes its bracket.
            rest => rest[..rest.len().min(LOOKAHEAD)]
                .iter()
                .enumerate()
                .take_while(|(_, byte)| !matches!(byte, b'[' | b']'))
                .any(|(at, &byte)| {
                    byte == b',' && starts_response(rest[at + 1..].trim_ascii_start())
                }),
        },
        [b'{', rest @ ..] => opens_map(rest).unwrap_or(false),
        _ => false,
    }
}

/// Whether `text` starts an array that may be one document, such as the entries of a directory.
pub(super) fn opens_array_document(text: &[u8]) -> bool {
    first_entry(text).is_some_and(|entry| {
        // Its own keys decide, whatever their order and their values.
        let keys = members(entry).map(|(key, _)| key).filter(|key| !key.contains(&b'}'));
        may_open_document(&gix::bstr::concat(keys))
    })
}

/// The text from the first entry on, if `text` starts an array of objects.
fn first_entry(text: &[u8]) -> Option<&[u8]> {
    Some(text.strip_prefix(b"[")?.trim_ascii_start()).filter(|entry| entry.starts_with(b"{"))
}

/// Whether `text` starts like a map whose first key is a mere word. A document whose first member
/// is an object can start like that too, so only the whole of it tells.
pub(super) fn opens_doubtful_map(text: &[u8]) -> bool {
    let is_word = |key: &[u8]| key.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
    text.strip_prefix(b"{").is_some_and(|rest| {
        leading_string(rest).is_some_and(|(key, _)| is_word(key)) && opens_map(rest) == Some(true)
    })
}

/// Whether `text` ends before it shows if its first value is one document.
pub(super) fn is_too_short_to_tell(text: &[u8]) -> bool {
    let decisive = first_entry(text).or_else(|| opens_doubtful_map(text).then_some(text));
    decisive.is_some_and(|value| value.len() < LONGEST_LOOK && extent(value) == Extent::Open)
}

/// Whether a member with this key, and a value that starts like this, is no response but part of one.
pub(super) fn is_member_of_document(key: &[u8], value: &[u8]) -> bool {
    let Some(inner) = value.strip_prefix(b"{") else { return is_key_of_document(key) };
    leading_string(inner).is_some_and(|(first, rest)| {
        is_key_of_ref(first)
            && rest.trim_ascii_start().strip_prefix(b":").and_then(leading_string).is_some()
    })
}

fn opens_map(members: &[u8]) -> Option<bool> {
    let (key, rest) = leading_string(members)?;
    let value = rest.trim_ascii_start().strip_prefix(b":").map(<[u8]>::trim_ascii_start);
    // Neither a ref nor a key of Gitiles can look like this.
    if key.contains(&b':')
        || key.contains(&b'?')
        || key.starts_with(b"/")
        || key.starts_with(b"\\/")
        || is_path_of_api(key) && !value.is_some_and(|value| is_member_of_document(key, value))
    {
        return Some(true);
    }
    let is_id = || ObjectId::from_hex(key).is_ok();
    Some(match value? {
        _ if is_key_of_document(key) || is_key_of_reason(key) => false,
        [b'"', b')', b']', b'}', ..] => true,
        [b'"', b'{', ..] => may_show_revision(key) || key.iter().all(u8::is_ascii_hexdigit),
        [b'[', ..] => is_id(),
        [b'{', inner @ ..] => {
            let first = leading_string(inner)?.0;
            // A branch may be named `+x` or `c/+/x`.
            let is_ref = is_key_of_ref(first);
            is_key_of_document(first) || !is_ref && (is_id() || may_be_view(key))
        }
        _ => false,
    })
}

/// `line` without up to `indent` blanks at its start.
pub(super) fn unindented(line: &[u8], indent: usize) -> &[u8] {
    &line[line.iter().take(indent).take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}

/// Whether a response can start here.
pub(super) fn starts_response(text: &[u8]) -> bool {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    match text {
        [b'{', rest @ ..] => {
            rest.iter().take(64).find(|byte| !byte.is_ascii_whitespace()) == Some(&b'"')
        }
        _ => text.strip_prefix(b"\"").unwrap_or(text).starts_with(b")]}"),
    }
}

/// Whether a response or an array of them can start here.
pub(super) fn starts_responses(text: &[u8]) -> bool {
    let head = &text[..text.len().min(256)];
    starts_response(head.strip_prefix(b"[").map_or(head, <[u8]>::trim_ascii_start))
}
