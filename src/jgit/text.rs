//! How JGit turns bytes into text.

use std::borrow::Cow;

use encoding_rs::mem::decode_latin1;

use super::charset::{UnsupportedEncoding, decode_as};

/// Decodes a name, an email or a message: as UTF-8, else by the commit's header, else as Latin-1.
pub(crate) fn decode_field<'a>(
    bytes: &'a [u8],
    encoding: Option<&str>,
) -> Result<Cow<'a, str>, UnsupportedEncoding> {
    let latin1 = || decode_latin1(bytes);
    match (str::from_utf8(bytes), encoding) {
        (Ok(text), _) => Ok(text.into()),
        (Err(_), None) => Ok(latin1()),
        (Err(_), Some(name)) => Ok(decode_as(name, bytes)?.map_or_else(latin1, Cow::from)),
    }
}

/// Decodes a whole path as UTF-8, or else as Latin-1. Two paths can decode alike.
pub(crate) fn decode_path(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| decode_latin1(bytes), Cow::from)
}

/// Decodes a note or a link target, with U+FFFD for bad bytes.
pub(crate) fn decode_lossy(mut bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        let rest = &bytes[chunk.valid().len()..];
        let bad_len = match rest {
            [] => break,
            // Java takes an encoded surrogate for one error, where Rust sees one in each byte.
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => 3,
            [0xed, 0xa0..=0xbf, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &rest[bad_len..];
    }
    text
}
