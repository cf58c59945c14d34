//! The text of a cell as an id, a list, a count, a mode or a kind of change.
//!
//! An error completes the sentence that starts with the quoted text.

pub(super) mod diff;
mod list;
pub(super) mod stat;

use gix::bstr::ByteSlice;

use super::row::Cell;
use crate::claim::{ChangeKind, Prefix};
use crate::jgit::decode_path;
use crate::repo::Mode;

pub(super) type Parsed<T> = Result<T, &'static str>;

pub(super) const LOST_ZEROS: &str =
    "a spreadsheet has probably dropped the id's leading zeros; import the column as text";

/// Whether `text` is empty, or is what R, pandas or a database writes for that. Only for the
/// facts of which such a word could be no value.
pub(super) fn is_missing(text: &str) -> bool {
    let words = ["", "NA", "<NA>", "N/A", "#N/A", "NaN", "NaT", "NULL", "None", "\\N"];
    let text = text.trim();
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether `text` is an id, and could hardly be a word or a number.
pub(super) fn looks_like_id(text: &str) -> bool {
    let has = |is_it: fn(&u8) -> bool| text.bytes().any(|byte| is_it(&byte));
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    id(text).is_ok_and(|id| id.hex_len() >= 40 || id.hex_len() >= 7 && is_mixed)
}

/// Whether `word` has the digits of an id as Git abbreviates one, unless it is told to go further.
pub(super) fn is_printed_id(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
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
        Ok(_) if digits.len() < 4 => {
            "is too short for an id; a spreadsheet may have dropped its leading zeros"
        }
        _ => "is no id: that has 4 to 64 hex digits",
    })
}

pub(super) fn ids(cell: &Cell) -> Vec<String> {
    let is_separator = |c: char| c.is_whitespace() || ";,|".contains(c);
    let printed = match cell {
        Cell::Text(text) => list::elements(text.trim(), &mut |_| false),
        Cell::List(_) => None,
    };
    let texts = printed.as_deref().unwrap_or(cell.texts()).iter();
    let texts = texts.flat_map(|text| text.split(is_separator));
    let words = texts.map(|word| word.trim_matches(['[', ']', '{', '}', '(', ')', '\'', '"']));
    words.filter(|word| !is_missing(word)).map(String::from).collect()
}

/// The paths or the tags in a cell. `is_one` says whether text with a separator is a single one.
pub(super) fn names(cell: &Cell, mut is_one: impl FnMut(&str) -> bool) -> Vec<String> {
    let text = match cell {
        Cell::Text(text) => text,
        Cell::List(texts) => return texts.clone(),
    };
    if let Some(names) = list::elements(text.trim(), &mut is_one) {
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
    let words = names.iter().flat_map(|name| name.split(", ")).flat_map(str::split_whitespace);
    words.filter(|word| !is_missing(word)).map(String::from).collect()
}

/// Why the elements of the list that `text` stands for are lost, if they are.
pub(super) fn why_no_list(text: &str) -> Option<&'static str> {
    let is_cut = |mark| text.starts_with("['") && text.contains(mark);
    if text.starts_with("System.") && text.ends_with("[]") {
        Some("is what PowerShell writes in place of a list; join the list with `;` first")
    } else if ["' ... '", "' ...\n '", "'\n ... '"].into_iter().any(is_cut) {
        Some("is a list that NumPy has cut short; convert the array with tolist() first")
    } else {
        None
    }
}

/// A path without the quotes that Git puts around an unusual one.
pub(super) fn unquoted(path: &str) -> Option<String> {
    let (bytes, len) = gix::quote::ansi_c::undo(path.as_bytes().as_bstr()).ok()?;
    (path.starts_with('"') && len == path.len()).then(|| decode_path(&bytes).into())
}

/// The path that Git prints as `text`.
pub(super) fn plain_path(text: &str) -> String {
    unquoted(text).unwrap_or_else(|| text.into())
}

/// What follows the last slash or backslash of `path`.
pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn octal_mode(digits: &str) -> Option<Mode> {
    u32::from_str_radix(digits, 8).ok().map(Mode::verbatim)
}

/// With `is_typed`, a point starts a fraction. Otherwise it may also mark thousands.
pub(super) fn count(text: &str, is_typed: bool) -> Parsed<u64> {
    const MARKS: [char; 6] = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];
    let text = text.trim();
    // `--numstat` has this for a binary file.
    if text == "-" {
        return Ok(0);
    }
    // R writes 100000 as 1e+05.
    if let Some(number) = text.parse::<f64>().ok().filter(|_| is_typed || text.contains(['e', 'E']))
    {
        return number.to_string().parse().map_err(|_| "is no count");
    }
    let whole = match text.rsplit_once(['.', ',']) {
        Some((whole, "000")) if whole.len() <= 3 && text.contains('.') => {
            return Err("is ambiguous: the point may mark thousands or a fraction");
        }
        Some((whole, zeros)) if zeros.len() != 3 && zeros.bytes().all(|digit| digit == b'0') => {
            whole
        }
        _ => text,
    };
    let Some(mark) = whole.chars().find(|c| MARKS.contains(c)) else {
        return whole.parse().map_err(|_| "is no count");
    };
    let mut groups = whole.split(mark);
    let has_lead = groups.next().is_some_and(|lead| matches!(lead.len(), 1..=3));
    let is_grouped = has_lead && !whole.starts_with('0') && groups.all(|group| group.len() == 3);
    whole.replace(mark, "").parse().ok().filter(|_| is_grouped).ok_or("is no count")
}

/// In octal as Git writes it, or in decimal as Gitiles does.
pub(super) fn mode(text: &str) -> Parsed<Mode> {
    let text = text.trim().trim_end_matches(".0");
    let radix = if text.len() == 5 && text != "40000" { 10 } else { 8 };
    u32::from_str_radix(text, radix).map(Mode::verbatim).map_err(|_| "is no mode, such as 100644")
}

/// A kind of change, as a cell spells it.
#[derive(Clone, Copy)]
pub(super) struct Status {
    pub kind: ChangeKind,
    /// Git's `T`: a file becomes a symlink or a submodule, or the reverse.
    pub is_of_type: bool,
    pub detail: Option<Detail>,
}

/// What a spelling says beyond the kind.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    /// PyDriller's `UNKNOWN`.
    OfModeOnly,
    /// How alike the two files of `R087` or `C087` are.
    Score(u32),
    /// `M087`, which says how unlike they are.
    Rewrite,
    /// `git log -c` has a letter for each of a merge's parents, and this many here.
    ForParents(usize),
}

impl From<ChangeKind> for Status {
    fn from(kind: ChangeKind) -> Self {
        Self { kind, is_of_type: false, detail: None }
    }
}

pub(super) fn change(text: &str) -> Parsed<Status> {
    use ChangeKind::{Add, Copy, Delete, Modify, Rename};
    const NO_KIND: &str = "is no kind of change, such as A, M, D, R, added or modify";
    // As in `ModificationType.ADD`.
    let word = text.trim().rsplit('.').next().unwrap_or_default();
    if word.len() > 1 && word != "ADD" && word.bytes().all(|letter| b"ACDMRT".contains(&letter)) {
        return Ok(Status { detail: Some(Detail::ForParents(word.len())), ..change(&word[..1])? });
    }
    let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = Some(&word[name.len()..]).filter(|digits| !digits.is_empty());
    let score = digits.map(|digits| digits.parse().map_err(|_| NO_KIND)).transpose()?;
    let name = name.to_ascii_lowercase();
    let (kind, detail) = match (&*name, score) {
        ("a" | "add" | "added" | "new" | "create" | "created", None) => (Add, None),
        ("d" | "delete" | "deleted" | "remove" | "removed", None) => (Delete, None),
        ("m" | "modify" | "modified" | "changed" | "t" | "typechange", None) => (Modify, None),
        ("m" | "t", Some(_)) => (Modify, Some(Detail::Rewrite)),
        ("unknown", None) => (Modify, Some(Detail::OfModeOnly)),
        ("r" | "rename" | "renamed", _) => (Rename, score.map(Detail::Score)),
        ("c" | "copy" | "copied", _) => (Copy, score.map(Detail::Score)),
        _ => return Err(NO_KIND),
    };
    Ok(Status { kind, is_of_type: name.starts_with('t'), detail })
}

/// The two parts of `Name <email>`.
pub(super) fn person(text: &str) -> Parsed<[&str; 2]> {
    let parts = text.trim().strip_suffix('>').and_then(|text| text.split_once('<'));
    parts.map(|(name, email)| [name.trim(), email.trim()]).ok_or("is not `Name <email>`")
}
