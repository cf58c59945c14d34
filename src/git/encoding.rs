//! `working-tree-encoding` and a commit's `encoding`, as `iconv` applies them.

use gix::filter::plumbing::encoding::{Encoding, convert};

/// `bytes` as UTF-8, if we know the named encoding and they are valid in it.
pub fn decode(bytes: &[u8], name: &[u8]) -> Option<Vec<u8>> {
    convert(bytes, Encoding::for_label(name)?, Encoding::Utf8).ok()
}

/// Each way in which Git could write `content` in the named encoding, or `None` if we cannot tell.
pub fn encode(content: &[u8], name: &str) -> Option<Vec<Vec<u8>>> {
    // Git writes the content itself when it is empty or cannot be converted.
    let Some(text) = str::from_utf8(content).ok().filter(|text| !text.is_empty()) else {
        return Some(vec![content.to_vec()]);
    };
    let written = |text: &str, encoding| {
        convert(text.as_bytes(), Encoding::Utf8, encoding).unwrap_or_else(|_| content.to_vec())
    };
    // The byte order is that of the system's iconv.
    let in_either_order = |orders: [Encoding; 2]| {
        let marked = format!("\u{feff}{text}");
        orders.map(|order| written(&marked, order)).into()
    };
    Some(match Encoding::for_label(name.as_bytes())? {
        Encoding::Utf16 => in_either_order([Encoding::Utf16Le, Encoding::Utf16Be]),
        Encoding::Utf32 => in_either_order([Encoding::Utf32Le, Encoding::Utf32Be]),
        encoding => vec![written(text, encoding)],
    })
}
