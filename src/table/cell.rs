//! The text of a cell as an id, a list, a count, a mode or a kind of change.
//!
//! An error completes the sentence that starts with the quoted text.

use gix::bstr::ByteSlice;

use super::row::Cell;
use crate::claim::{ChangeKind, Prefix};
use crate::jgit::decode_path;
use crate::repo::Mode;

pub(super) type Parsed<T> = Result<T, &'static str>;

/// Whether `text` is empty, or is what R, pandas or a database writes for that. Only for the
/// facts of which such a word could be no value.
pub(super) fn is_missing(text: &str) -> bool {
    ["", "NA", "N/A", "NaN", "NaT", "NULL", "None", "\\N"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(text.trim()))
}

/// Whether `text` is an id, and could hardly be a word or a number.
pub(super) fn looks_like_id(text: &str) -> bool {
    let has = |is_it: fn(&u8) -> bool| text.bytes().any(|byte| is_it(&byte));
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    id(text).is_ok_and(|id| id.hex_len() >= 40 || id.hex_len() >= 7 && is_mixed)
}

/// An id, its first digits, or a URL that has it after `/commit/` or the like.
pub(super) fn id(text: &str) -> Parsed<Prefix> {
    let text = text.trim();
    let digits = match text.contains("://") {
        true => {
            let after = |mark| Some(text.rsplit_once(mark)?.1);
            let marks = ["?id=", "&id=", ";h=", "/commit/", "/commits/", "/+/"];
            let rest = marks.into_iter().find_map(after).ok_or("is no URL of a commit")?;
            let name = rest.split(['/', '?', '#', '&', ';']).next().unwrap_or_default();
            name.trim_end_matches(".patch").trim_end_matches(".diff")
        }
        // Spreadsheets keep digits as text in these ways.
        false => text.trim_start_matches(['\'', '=']).trim_matches('"'),
    };
    Prefix::from_hex(digits).map_err(|_| match digits.replace(',', ".").parse::<f64>() {
        Ok(_) if digits.contains(['.', ',', '+']) => {
            "is a number: a spreadsheet has probably turned the id into one; import the column as text"
        }
        _ => "is no id: that has 4 to 64 hex digits",
    })
}

pub(super) fn ids(cell: &Cell) -> Vec<String> {
    let is_separator = |c: char| c.is_whitespace() || ";,|".contains(c);
    // PostgreSQL and BigQuery print arrays without quotes.
    let texts = cell.texts().iter().flat_map(|text| text.split(is_separator));
    let words = texts.map(|word| word.trim_matches(['[', ']', '{', '}', '(', ')', '\'', '"']));
    words.filter(|word| !is_missing(word)).map(String::from).collect()
}

/// The paths or the tags in a cell. `is_one` says whether text with a separator is a single one.
pub(super) fn names(cell: &Cell, mut is_one: impl FnMut(&str) -> bool) -> Vec<String> {
    let text = match cell {
        Cell::Text(text) => text,
        Cell::List(texts) => return texts.clone(),
    };
    if let Some(names) = list_literal(text.trim()) {
        return names;
    } else if is_missing(text) && !is_one(text) {
        return Vec::new();
    }
    let mut names = Vec::new();
    for line in text.split(['\n', '\r']) {
        let parts = Vec::from_iter(line.split([';', '|']));
        let mut rest = line;
        let mut at = 0;
        while at < parts.len() {
            // A name with a separator is rare, and one with several in a list rarer still.
            let joined = parts.get(at + 1).map(|next| &rest[..parts[at].len() + 1 + next.len()]);
            let (name, count) = match joined {
                Some(_) if at == 0 && is_one(line) => (line, parts.len()),
                Some(joined) if is_one(joined.trim()) => (joined, 2),
                _ => (parts[at], 1),
            };
            let is_padded = name.trim() != name && !is_one(name);
            names.push(if is_padded { name.trim() } else { name }.to_owned());
            (rest, at) = (rest.get(name.len() + 1..).unwrap_or_default(), at + count);
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// No tag has white space in its name, so that parts them too.
pub(super) fn tags(cell: &Cell) -> Vec<String> {
    let names = names(cell, |_| false);
    let words = names.iter().flat_map(|it| it.split(", ")).flat_map(str::split_whitespace);
    words.filter(|word| !is_missing(word)).map(String::from).collect()
}

/// A list of strings as JSON, Python or NumPy prints it.
fn list_literal(text: &str) -> Option<Vec<String>> {
    let mut rest = text.strip_prefix('[')?.strip_suffix(']')?;
    if let Ok(list) = serde_json::from_str(text) {
        return Some(list);
    }
    let mut list = Vec::new();
    loop {
        let mut chars = rest.trim_start_matches([',', ' ', '\r', '\n']).chars();
        let Some(quote) = chars.next() else { return Some(list) };
        if !matches!(quote, '\'' | '"') {
            return None;
        }
        let mut element = String::new();
        loop {
            element.push(match chars.next()? {
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    mark @ ('x' | 'u') => {
                        let digits =
                            String::from_iter(chars.by_ref().take(if mark == 'x' { 2 } else { 4 }));
                        char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                    }
                    escaped => escaped,
                },
                end if end == quote => break,
                other => other,
            });
        }
        list.push(element);
        rest = chars.as_str();
    }
}

/// A path without the quotes that Git puts around an unusual one.
pub(super) fn unquoted(path: &str) -> Option<String> {
    let (bytes, len) = gix::quote::ansi_c::undo(path.as_bytes().as_bstr()).ok()?;
    (path.starts_with('"') && len == path.len()).then(|| decode_path(&bytes).into())
}

pub(super) fn count(text: &str) -> Parsed<u64> {
    let text = text.trim();
    // `--numstat` has this for a binary file.
    if text == "-" {
        return Ok(0);
    }
    // R writes 100000 as 1e+05.
    if let Some(number) = text.parse::<f64>().ok().filter(|_| text.contains(['e', 'E'])) {
        return number.to_string().parse().map_err(|_| "is no count");
    }
    let whole = match text.rsplit_once(['.', ',']) {
        Some((whole, "000")) if whole.len() <= 3 && text.contains('.') => {
            return Err("is ambiguous: the point may mark thousands or a fraction");
        }
        Some((whole, zeros)) if zeros.len() != 3 && zeros.bytes().all(|it| it == b'0') => whole,
        _ => text,
    };
    let groups = whole.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']);
    let is_grouped = groups.clone().skip(1).all(|group| group.len() == 3);
    groups.collect::<String>().parse().ok().filter(|_| is_grouped).ok_or("is no count")
}

/// In octal as Git writes it, or in decimal as Gitiles does.
pub(super) fn mode(text: &str) -> Parsed<Mode> {
    let text = text.trim().trim_end_matches(".0");
    let radix = if text.len() == 5 && text != "40000" { 10 } else { 8 };
    u32::from_str_radix(text, radix).map(Mode::verbatim).map_err(|_| "is no mode, such as 100644")
}

pub(super) fn change(text: &str) -> Parsed<ChangeKind> {
    // As in `ModificationType.ADD` and `R087`.
    let word = text.trim().rsplit('.').next().unwrap_or_default();
    // For a merge, `git log -c` has a letter for each parent.
    let is_combined =
        !word.is_empty() && word != "ADD" && word.bytes().all(|letter| b"ACDMRT".contains(&letter));
    let word = if is_combined { &word[..1] } else { word };
    Ok(match &*word.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase() {
        "a" | "add" | "added" | "new" | "create" | "created" => ChangeKind::Add,
        "d" | "delete" | "deleted" | "remove" | "removed" => ChangeKind::Delete,
        "m" | "modify" | "modified" | "changed" | "t" | "typechange" => ChangeKind::Modify,
        // PyDriller's word for a file of which only the mode changes.
        "unknown" => ChangeKind::Modify,
        "r" | "rename" | "renamed" => ChangeKind::Rename,
        "c" | "copy" | "copied" => ChangeKind::Copy,
        _ => return Err("is no kind of change, such as A, M, D, R, added or modify"),
    })
}

/// The two parts of `Name <email>`.
pub(super) fn person(text: &str) -> Parsed<[&str; 2]> {
    let parts = text.trim().strip_suffix('>').and_then(|text| text.split_once('<'));
    parts.map(|(name, email)| [name.trim(), email.trim()]).ok_or("is not `Name <email>`")
}
