//! `working-tree-encoding` and a commit's `encoding`, as `iconv` applies them.

use std::borrow::Cow;

use encoding_rs::Encoding;

/// `bytes` as UTF-8, if we know the named encoding and they are valid in it.
pub fn decode<'a>(bytes: &'a [u8], name: &[u8]) -> Option<Cow<'a, str>> {
    match folded(str::from_utf8(name).ok()?).as_str() {
        "ISO88591" | "LATIN1" => Some(encoding_rs::mem::decode_latin1(bytes)),
        _ => Encoding::for_label(name)?.decode_without_bom_handling_and_without_replacement(bytes),
    }
}

fn folded(name: &str) -> String {
    name.to_ascii_uppercase().replace(['-', '_'], "")
}

/// Each way in which Git could write `content` in the named encoding, or `None` if we cannot tell.
pub fn encode(content: &[u8], name: &str) -> Option<Vec<Vec<u8>>> {
    // Git writes the blob itself when it is empty or cannot be converted.
    let Some(text) = str::from_utf8(content).ok().filter(|text| !text.is_empty()) else {
        return Some(vec![content.to_vec()]);
    };
    let marked = format!("\u{feff}{text}");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let utf32 = |text: &str, bytes: fn(u32) -> [u8; 4]| {
        text.chars().map(u32::from).flat_map(bytes).collect()
    };
    Some(match folded(name).as_str() {
        // The byte order is that of the system's iconv.
        "UTF16" => vec![utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)],
        "UTF32" => vec![utf32(&marked, u32::to_le_bytes), utf32(&marked, u32::to_be_bytes)],
        "UTF16LE" => vec![utf16(text, u16::to_le_bytes)],
        "UTF16BE" => vec![utf16(text, u16::to_be_bytes)],
        "UTF16LEBOM" => vec![utf16(&marked, u16::to_le_bytes)],
        "UTF16BEBOM" => vec![utf16(&marked, u16::to_be_bytes)],
        "UTF32LE" => vec![utf32(text, u32::to_le_bytes)],
        "UTF32BE" => vec![utf32(text, u32::to_be_bytes)],
        // On the web, and so in `encoding_rs`, these names mean Windows-1252.
        "ASCII" | "USASCII" => vec![content.to_vec()],
        "ISO88591" | "LATIN1" => {
            let bytes: Option<_> = text.chars().map(|c| u8::try_from(c).ok()).collect();
            vec![bytes.unwrap_or_else(|| content.to_vec())]
        }
        _ => {
            let encoding = Encoding::for_label(name.as_bytes())?;
            let (bytes, used, has_gaps) = encoding.encode(text);
            if has_gaps || used != encoding {
                return None;
            }
            vec![bytes.into_owned()]
        }
    })
}
