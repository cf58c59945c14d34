//! The punctuation of a list of refs.

use gix::bstr::ByteSlice;

use super::placeholders::literal;

pub struct DecorationStyle {
    pub prefix: Vec<u8>,
    pub suffix: Vec<u8>,
    pub separator: Vec<u8>,
    pub pointer: Vec<u8>,
    pub tag: Vec<u8>,
}

impl Default for DecorationStyle {
    /// That of `%d`.
    fn default() -> Self {
        let [prefix, suffix, separator, pointer, tag] =
            [" (", ")", ", ", " -> ", "tag: "].map(Vec::from);
        Self { prefix, suffix, separator, pointer, tag }
    }
}

impl DecorationStyle {
    /// That of `%D`.
    pub fn bare() -> Self {
        Self { prefix: Vec::new(), suffix: Vec::new(), ..Self::default() }
    }

    /// That of `%(decorate:OPTIONS)`.
    pub fn with_options(options: &[u8]) -> Option<Self> {
        let mut style = Self::default();
        for option in options.split_str(",").filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once_str("=")?;
            *match name {
                b"prefix" => &mut style.prefix,
                b"suffix" => &mut style.suffix,
                b"separator" => &mut style.separator,
                b"pointer" => &mut style.pointer,
                b"tag" => &mut style.tag,
                _ => return None,
            } = unescape(value)?;
        }
        Some(style)
    }

    pub fn has_newline(&self) -> bool {
        [&self.prefix, &self.suffix, &self.separator, &self.pointer, &self.tag]
            .iter()
            .any(|text| text.contains(&b'\n'))
    }
}

fn unescape(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    while let Some((before, rest)) = text.split_once_str("%") {
        let (byte, len) = literal(rest)?;
        plain.extend(before.iter().chain(&[byte]));
        text = &rest[len..];
    }
    plain.extend(text);
    Some(plain)
}
