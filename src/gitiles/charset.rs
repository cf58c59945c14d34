//! Java's charsets, which are not the web's.

use encoding_rs::Encoding;

pub(super) enum Decoded {
    Text(String),
    /// Java does not know the name, or finds an error in the bytes.
    Rejected,
    /// Java knows the charset, and we cannot tell what it makes of these bytes.
    Unsupported,
}

/// Decodes `bytes`, which are not UTF-8, as Java's strict decoder for `name` would.
pub(super) fn decode_as(name: &str, bytes: &[u8]) -> Decoded {
    let Some(encoding) = Encoding::for_label(name.as_bytes()) else { return Decoded::Rejected };
    if !encoding.is_ascii_compatible() {
        return Decoded::Unsupported;
    }
    let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(bytes) else {
        return Decoded::Rejected;
    };
    if !encoding.name().starts_with("windows-") {
        return Decoded::Text(text.into_owned());
    }
    let is_c1 = |c: char| ('\u{80}'..'\u{a0}').contains(&c);
    // The web reads some ISO names as a Windows code page, and fills that page's gaps with C1.
    if !name.contains("125") {
        let chars = text
            .chars()
            .zip(bytes)
            .map(|(c, &byte)| if is_c1(byte.into()) { byte.into() } else { c });
        Decoded::Text(chars.collect())
    } else if text.contains(is_c1) {
        Decoded::Rejected
    } else {
        Decoded::Text(text.into_owned())
    }
}
