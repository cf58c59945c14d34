//! The words on a line of an accept file: bare, or quoted as JSON strings.

use crate::json::style;
use crate::text::is_unprintable;

/// The words before any comment. `None` if a quoted one is not a JSON string.
pub fn split_words(mut line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    while !line.is_empty() && !line.starts_with('#') {
        let end = if line.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(line).into_iter();
            words.push(strings.next()?.ok()?);
            strings.byte_offset()
        } else {
            let word = line.split(char::is_whitespace).next()?;
            words.push(word.to_owned());
            word.len()
        };
        line = line[end..].trim_start();
    }
    Some(words)
}

/// `text` as [`split_words`] reads it back.
pub fn word(text: &str) -> String {
    if !text.is_empty()
        && !text.starts_with(['"', '#'])
        && !text.contains(|c: char| c.is_whitespace() || is_unprintable(c))
    {
        return text.into();
    }
    let mut string = Vec::new();
    let _ = style::write(&mut string, &text, serde_json::ser::CompactFormatter, is_unprintable);
    String::from_utf8_lossy(string.trim_ascii_end()).into_owned()
}
