//! Finds where JSON values end without parsing them, in text that may be broken or unfinished.

use memchr::memchr3;

use super::MAX_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Its brackets and quotes close after this many bytes.
    Closed(usize),
    /// It goes wrong after this many bytes.
    Broken(usize),
    /// The text ends first.
    Open,
}

/// How far the object, array or string at the start of `text` reaches.
pub(crate) fn extent(text: &[u8]) -> Extent {
    let (mut at, mut depth, mut previous) = (0, 0, b':');
    while let Some(&byte) = text.get(at) {
        at += 1;
        match byte {
            b' ' | b'\n' | b'\r' | b'\t' => continue,
            b'"' => match string_end(text, at) {
                Extent::Closed(end) => at = end,
                unclosed => return unclosed,
            },
            b'{' | b'[' if depth < MAX_DEPTH && matches!(previous, b':' | b',' | b'[') => {
                depth += 1
            }
            b'}' | b']' if depth > 0 => depth -= 1,
            b'{' | b'[' | b')' | b'<' | b'\\' => return Extent::Broken(at),
            _ if depth == 0 => return Extent::Broken(at),
            _ => {}
        }
        if depth == 0 {
            return Extent::Closed(at);
        }
        previous = byte;
    }
    Extent::Open
}

/// Like [`extent`], for a value of any type that may be broken: it goes by the brackets alone. The
/// length is at least 1, and `None` if the text ends first.
pub(crate) fn rough_len(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        let mark = *text.get(at)?;
        if depth == 0 && at > 0 && matches!(mark, b',' | b']' | b'\n') {
            return Some(at);
        }
        at += 1;
        match mark {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Some(at),
            b'}' | b']' => depth -= 1,
            b'"' => loop {
                match string_end(text, at) {
                    // An escaped line end is no JSON, but its writer meant the string to go on.
                    Extent::Broken(end) if text[end - 1] == b'\\' => at = end + 1,
                    Extent::Closed(end) | Extent::Broken(end) => break at = end,
                    Extent::Open => return None,
                }
            },
            _ => {}
        }
    }
}

/// Where the string ends whose content starts at `at`. None goes on past its line, so a stray quote
/// spoils only that.
#[inline]
fn string_end(text: &[u8], mut at: usize) -> Extent {
    while let Some(special) = text.get(at..).and_then(|rest| memchr3(b'"', b'\\', b'\n', rest)) {
        at += special + 1;
        match text[at - 1] {
            b'"' => return Extent::Closed(at),
            b'\\' if text.get(at) != Some(&b'\n') => at += 1,
            _ => return Extent::Broken(at),
        }
    }
    Extent::Open
}

/// The members of the object at the start of `text`, as far as they can be read. Each is its key as
/// it is spelled, with the quotes, and the text from its value on.
pub(crate) fn members(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    fn member(text: &[u8]) -> Option<(&[u8], &[u8])> {
        let text = text.trim_ascii_start();
        let (key, rest) = split_value(text).filter(|_| text.starts_with(b"\""))?;
        Some((key, rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start()))
    }
    let mut previous_value: Option<&[u8]> = None;
    std::iter::from_fn(move || {
        let next = match previous_value {
            None => text.strip_prefix(b"{")?,
            Some(value) => split_value(value)?.1.trim_ascii_start().strip_prefix(b",")?,
        };
        member(next).inspect(|&(_, value)| previous_value = Some(value))
    })
}

/// The value of any type at the start of `text`, and what follows it. `None` unless it is whole.
pub(crate) fn split_value(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let len = match extent(text) {
        Extent::Closed(len) => len,
        Extent::Broken(1) => memchr3(b',', b'}', b']', text)?,
        _ => return None,
    };
    Some(text.split_at(len))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_end_nothing() {
        assert_eq!(extent(br#"{"a": ["}\"]"]} x"#), Extent::Closed(15));
        assert_eq!(extent(br#"{"a": ["}\"]"]"#), Extent::Open);
        assert_eq!(extent(b"{\"a\n"), Extent::Broken(4));
    }

    #[test]
    fn members_are_those_of_the_outer_object_up_to_a_cut() {
        let text = br#"{"a": {"b": "}"}, "c\"": -1.5 , "d": null, "e": ["cut"#;
        let keys = Vec::from_iter(members(text).map(|(key, _)| str::from_utf8(key).unwrap()));
        assert_eq!(keys, [r#""a""#, r#""c\"""#, r#""d""#, r#""e""#]);
    }
}
