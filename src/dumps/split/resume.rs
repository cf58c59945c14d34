//! Where junk ends, and reading resumes.

use gix::bstr::ByteSlice;

use super::buried::Search;
use super::scan::{
    BYTE_ORDER_MARK, LOOKAHEAD, opens_array_document, starts_response, starts_responses, unindented,
};
use crate::dumps::dialect::{Dialect, ends_in_key_of_part};
use crate::json::style::RESPONSE_PREFIX;

/// What a value stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    Responses,
    Array,
    Map,
}

/// The search has done all the work that the text is worth.
pub(super) struct Spent;

impl Among {
    /// Whether the first `len` bytes of `text`, which close, are followed as a whole value would be.
    pub fn is_in_place(self, text: &[u8], len: usize) -> bool {
        let after = &text[len..text.len().min(len + LOOKAHEAD)];
        match (self, after.trim_ascii_start()) {
            // It is no array of responses, but may have some in it.
            (Self::Responses, _) if text[0] == b'[' && !opens_array_document(text) => false,
            (Self::Responses, _) if matches!(after, [] | [b'\n' | b'\r', ..]) => true,
            (Self::Responses, rest) => {
                matches!(text[0], b'{' | b'[')
                    && (rest.is_empty()
                        || rest.starts_with(BYTE_ORDER_MARK)
                        || starts_responses(rest))
            }
            (_, [b',', ..]) | (Self::Array, [b']', ..]) | (Self::Map, [b'}', ..]) => true,
            _ => false,
        }
    }

    /// The length of the junk at the start of `text`, which is at `offset` in its file: up to the
    /// first whole document, or line no deeper than `indent` that starts like one, or to `limit`.
    /// `None` if `text` ends first.
    pub fn next_start(
        self,
        text: &[u8],
        indent: Option<usize>,
        limit: usize,
        search: &mut Search,
        offset: u64,
    ) -> Result<Option<usize>, Spent> {
        // The entries of a cut-off log are its own, though each looks like a dump.
        let mut is_in_log = false;
        // A string that holds a document may start at the last byte before the limit.
        let searched = &text[..text.len().min(limit.saturating_add(1))];
        for at in memchr::memchr3_iter(b'\n', b'{', b')', searched) {
            if search.is_spent(offset + text.len() as u64) {
                return Err(Spent);
            }
            if text[at] == b'\n' {
                if indent
                    .is_some_and(|indent| self.starts_member(unindented(&text[at + 1..], indent)))
                {
                    return Ok(Some(self.len_before(&text[..=at])));
                }
                continue;
            }
            let previous = text[..at].trim_ascii_end().last();
            let is_own_part = text[0] == b'{'
                && ends_in_key_of_part(&text[..at])
                && !search.starts_document_of(Some(Dialect::Gitiles), &text[at..]);
            if at == 0 || is_own_part || (is_in_log && previous == Some(&b',')) {
                continue;
            }
            match search.document_at(text, at).filter(|start| (1..limit).contains(start)) {
                Some(_) if text[0] == b'{' && previous == Some(&b'[') => is_in_log = true,
                Some(start) => return Ok(Some(self.len_before(self.without_key(&text[..start])))),
                None => {}
            }
        }
        Ok((limit <= text.len()).then_some(limit))
    }

    /// The length of junk that reaches to the end of the file, less the bracket of its collection.
    pub fn last_len(self, text: &[u8]) -> usize {
        match (self, text.trim_ascii_end()) {
            (Self::Array, [junk @ .., b']']) | (Self::Map, [junk @ .., b'}'])
                if junk.ends_with(b"\n") || !matches!(junk, [] | [b'{' | b'[' | b'"', ..]) =>
            {
                junk.len()
            }
            _ => text.len(),
        }
    }

    fn starts_member(self, line: &[u8]) -> bool {
        match self {
            Self::Responses => starts_responses(line),
            Self::Array => starts_response(line),
            Self::Map => line.starts_with(b"\""),
        }
    }

    /// `junk` without the `"key":` of the member after it.
    fn without_key(self, junk: &[u8]) -> &[u8] {
        let key_start = || {
            let key = junk.trim_ascii_end().strip_suffix(b":")?.trim_ascii_end();
            key.strip_suffix(b"\"")?.rfind_byte(b'"')
        };
        match key_start() {
            Some(start @ 1..) if self == Self::Map => &junk[..start],
            _ => junk,
        }
    }

    /// The length of `junk` without the comma or the `)]}'` before the next document, which a repair
    /// must leave in place.
    fn len_before(self, junk: &[u8]) -> usize {
        let separator = if self == Self::Responses { RESPONSE_PREFIX } else { "," };
        let own = junk.trim_ascii_end().strip_suffix(separator.as_bytes());
        own.filter(|own| !own.is_empty()).unwrap_or(junk).len()
    }
}
