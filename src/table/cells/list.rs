//! Lists as programs print them into one cell.

use super::is_missing;

/// What stands around the elements, and what separates those that have no quotes.
const FORMS: [(&str, &str, Option<&str>); 7] = [
    // JSON, Python, NumPy, DuckDB and Spark.
    ("[", "]", Some(", ")),
    // PostgreSQL, and Python's sets.
    ("{", "}", Some(",")),
    // Python's tuples.
    ("(", ")", None),
    // R.
    ("c(", ")", None),
    ("list(", ")", None),
    ("character(0", ")", None),
    // Python's empty set.
    ("set(", ")", None),
];

/// The elements of a printed list. A null is empty text, as it is in an array.
///
/// `is_name` says whether a text that looks like a list or a null is a name instead.
pub fn elements(text: &str, is_name: &mut dyn FnMut(&str) -> bool) -> Option<Vec<String>> {
    let (mut rest, separator) = FORMS.iter().find_map(|&(open, close, separator)| {
        Some((text.strip_prefix(open)?.strip_suffix(close)?, separator))
    })?;
    if is_name(text) {
        return None;
    } else if let Ok(list) = serde_json::from_str::<Vec<Option<String>>>(text) {
        return Some(list.into_iter().map(Option::unwrap_or_default).collect());
    }
    let mut list = Vec::new();
    loop {
        rest = rest.trim_start_matches([',', ' ', '\r', '\n']);
        let Some(first) = rest.chars().next() else { return Some(list) };
        let word = &rest[..rest.find([',', ' ', '\r', '\n']).unwrap_or(rest.len())];
        let after = rest[word.len()..].trim_start();
        let element;
        (element, rest) = if matches!(first, '\'' | '"') {
            quoted(&rest[1..], first)?
        } else if is_missing(word)
            && (after.is_empty() || after.starts_with([',', '\'', '"']) || after.starts_with(word))
            && !is_name(word)
        {
            (String::new(), after)
        } else {
            let (bare, after) = rest.split_once(separator?).unwrap_or((rest, ""));
            (is_whole(bare).then(|| bare.trim().to_owned())?, after)
        };
        list.push(element);
    }
}

/// Whether `text` closes no bracket that it has not opened, as the inside of `[a]/b;c/[d]` does.
fn is_whole(text: &str) -> bool {
    let depth_after = |depth: usize, c| match c {
        '[' | '{' => Some(depth + 1),
        ']' | '}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    text.chars().try_fold(0, depth_after).is_some()
}

/// The string that `quote` ends, and the text after it.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut chars, mut string) = (text.chars(), String::new());
    loop {
        string.push(match chars.next()? {
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(&mut chars, 2)?,
                'u' => code_point(&mut chars, 4)?,
                'U' => code_point(&mut chars, 8)?,
                escaped => escaped,
            },
            end if end == quote => return Some((string, chars.as_str())),
            other => other,
        });
    }
}

fn code_point(chars: &mut impl Iterator<Item = char>, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&String::from_iter(chars.take(digits)), 16).ok()?)
}
