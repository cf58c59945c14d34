//! Java's charsets, which are not the web's.
//!
//! `scripts/charsets.rs` writes `charsets.tsv` from Java 17, with a line for each charset: its
//! names and, if we can decode it, a base, the length of its longest code, and its exceptions.
//! The base is a web encoding, or `bytes` for Latin-1. An exception is a run of codes in hex:
//! `a1-df=ff61` maps them to the characters from U+FF61 on, and `81-8d` makes them errors.

use std::collections::HashMap;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use encoding_rs::mem::decode_latin1;

use crate::finding::{Code, Finding};

/// By each name in lower case. `None` is a charset that we cannot decode.
static CHARSETS: LazyLock<HashMap<String, &Option<Charset>>> = LazyLock::new(|| {
    let mut charsets = HashMap::new();
    for line in include_str!("charsets.tsv").lines() {
        let (names, definition) = line.split_once('\t').unwrap_or((line, ""));
        let charset = &*Box::leak(Box::new(Charset::parse(definition)));
        charsets.extend(names.split(' ').map(|name| (name.to_ascii_lowercase(), charset)));
    }
    charsets
});

/// The text is in a charset that we cannot decode exactly as Java does.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the commit's text is in {}, which cannot be decoded here exactly as the server does", crate::text::quoted(.0))]
pub(crate) struct UnsupportedEncoding(pub String);

impl From<&UnsupportedEncoding> for Finding {
    fn from(error: &UnsupportedEncoding) -> Self {
        Self::new(Code::UnsupportedEncoding, error.to_string())
    }
}

/// Decodes `bytes`, which are not UTF-8, as Java's strict decoder for `name` would. `None` if
/// Java does not know the name, or finds an error in the bytes.
///
/// JGit adds two names for Latin-1. They need no entry, since a rejected text is read as that.
pub(super) fn decode_as(name: &str, bytes: &[u8]) -> Result<Option<String>, UnsupportedEncoding> {
    // Java ignores case beyond ASCII, so that `ı` is an `i`, but only for some of its charsets.
    let folded = name.to_lowercase().to_uppercase().replace('\u{307}', "").to_lowercase();
    match CHARSETS.get(&folded) {
        Some(Some(charset)) if name.is_ascii() => Ok(charset.decode(bytes)),
        Some(_) if !["utf-8", "utf8", "unicode-1-1-utf-8"].contains(&&*folded) => {
            Err(UnsupportedEncoding(name.into()))
        }
        _ => Ok(None),
    }
}

struct Charset {
    /// `None` is Latin-1.
    base: Option<&'static Encoding>,
    longest_code: usize,
    /// In the order of their codes.
    exceptions: Vec<Exception>,
}

/// A run of codes, each of which is its bytes read big-endian.
struct Exception {
    first: u32,
    last: u32,
    /// What the first code decodes to. `None` makes the whole run an error.
    character: Option<u32>,
}

impl Charset {
    fn parse(definition: &str) -> Option<Self> {
        let mut fields = definition.split_whitespace();
        Some(Self {
            base: Encoding::for_label(fields.next()?.as_bytes()),
            longest_code: fields.next()?.parse().ok()?,
            exceptions: fields.map(Exception::parse).collect::<Option<_>>()?,
        })
    }

    fn decode(&self, mut bytes: &[u8]) -> Option<String> {
        let mut text = String::with_capacity(bytes.len());
        while !bytes.is_empty() {
            let (character, len) = self.first_character(bytes)?;
            text.push(character);
            bytes = &bytes[len..];
        }
        Some(text)
    }

    /// The character at the start of `bytes`, and the length of its code.
    fn first_character(&self, bytes: &[u8]) -> Option<(char, usize)> {
        for len in 1..=self.longest_code {
            let bytes = bytes.get(..len)?;
            let code = bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
            let next = self.exceptions.partition_point(|run| run.last < code);
            if let Some(run) = self.exceptions.get(next).filter(|run| run.first <= code) {
                return Some((char::from_u32(run.character? + (code - run.first))?, len));
            }
            let text = match self.base {
                Some(web) => web.decode_without_bom_handling_and_without_replacement(bytes),
                None => Some(decode_latin1(bytes)),
            };
            if let Some(text) = text {
                return Some((text.chars().next()?, len));
            }
        }
        None
    }
}

impl Exception {
    fn parse(text: &str) -> Option<Self> {
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        let (codes, character) = text.split_once('=').unwrap_or((text, ""));
        let (first, last) = codes.split_once('-').unwrap_or((codes, codes));
        Some(Self { first: hex(first)?, last: hex(last)?, character: hex(character) })
    }
}
