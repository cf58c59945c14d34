//! The lines in which Git sums up a change: those of `--stat`, `--name-status` and the like.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{Detail, Status, change, is_missing, octal_mode, plain_path};
use crate::claim::{ChangeKind, Prefix};
use crate::repo::Mode;

/// Paths and names are as Git prints them. A name may stand for a rename, as `{a => b}/c` does.
pub enum Line<'a> {
    /// `--name-only`, and any line of no other form.
    Path(&'a str),
    /// `--name-status`.
    Status(Listed<'a>),
    Raw(Listed<'a>),
    /// `--summary`, whose `path` is a name for a rename or a copy.
    Summary(Listed<'a>),
    /// `--numstat`: additions, then deletions, unless the file is binary.
    Counts(&'a str, Option<[u64; 2]>),
    /// `--stat`.
    Bar(&'a str, Bar),
    /// Files, additions and deletions.
    Totals([u64; 3]),
}

/// A kind of [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Path,
    Status,
    Raw,
    Summary,
    Counts,
    Bar,
    Totals,
}

/// The kinds of line that a column has. A cell that lacks one of them has lost lines.
#[derive(Clone, Debug, Default)]
pub struct Forms(BTreeSet<Form>);

impl Forms {
    /// Adds those that half of the first `cells` have.
    pub fn learn<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        const SAMPLE: usize = 256;
        let (mut cells_with, mut sampled) = (BTreeMap::<Form, usize>::new(), 0);
        for cell in cells.filter(|cell| !is_missing(cell)).take(SAMPLE) {
            let forms = BTreeSet::from_iter(lines(cell).map(|line| line.form()));
            forms.into_iter().for_each(|form| *cells_with.entry(form).or_default() += 1);
            sampled += 1;
        }
        // Any damaged line reads as a path, and Git prints paths beside no other form.
        cells_with.remove(&Form::Path);
        // Git prints no summary for plain edits.
        cells_with.retain(|&form, count| 2 * *count >= sampled || form == Form::Summary);
        self.0.extend(cells_with.into_keys());
    }

    pub fn has(&self, form: Form) -> bool {
        self.0.contains(&form)
    }
}

impl Line<'_> {
    fn form(&self) -> Form {
        match self {
            Self::Path(_) => Form::Path,
            Self::Status(_) => Form::Status,
            Self::Raw(_) => Form::Raw,
            Self::Summary(_) => Form::Summary,
            Self::Counts(..) => Form::Counts,
            Self::Bar(..) => Form::Bar,
            Self::Totals(_) => Form::Totals,
        }
    }
}

pub struct Listed<'a> {
    pub status: Option<Status>,
    pub old_path: Option<&'a str>,
    pub path: &'a str,
    /// The old side, then the new.
    pub ids: [Option<Prefix>; 2],
    pub modes: [Option<Mode>; 2],
}

#[derive(Clone, Copy)]
pub enum Bar {
    /// The changed lines, and how many `+` and `-` stand for them.
    Text { total: u64, marks: [u64; 2] },
    /// The old size and the new, unless the content stays.
    Binary(Option<[u64; 2]>),
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    text.lines().filter(|text| !text.trim().is_empty()).map(line)
}

pub fn line(text: &str) -> Line<'_> {
    let known = match text.strip_prefix(' ') {
        Some(text) => bar(text).or_else(|| totals(text)).or_else(|| summary(text)),
        None => counts(text).or_else(|| raw(text)).or_else(|| listed(text).map(Line::Status)),
    };
    known.unwrap_or(Line::Path(text))
}

fn number(digits: &str) -> Option<u64> {
    digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+')).map(u64::from)
}

fn counts(text: &str) -> Option<Line<'_>> {
    let (additions, rest) = text.split_once('\t')?;
    let (deletions, name) = rest.split_once('\t')?;
    let is_binary = additions == "-" && deletions == "-";
    let counts = if is_binary { None } else { Some([number(additions)?, number(deletions)?]) };
    Some(Line::Counts(name, counts))
}

fn listed(text: &str) -> Option<Listed<'_>> {
    let (letters, paths) = text.split_once('\t')?;
    let is_code = letters.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let status = change(letters).ok().filter(|_| is_code)?;
    let (old_path, path) = paths.split_once('\t').map_or((None, paths), |(a, b)| (Some(a), b));
    (old_path.is_some() == status.kind.is_pair()).then(|| Listed {
        status: Some(status),
        old_path,
        ..Listed::of(path)
    })
}

fn raw(text: &str) -> Option<Line<'_>> {
    let mut words = text.strip_prefix(':')?.splitn(5, ' ');
    let modes = [Some(octal_mode(words.next()?)?), Some(octal_mode(words.next()?)?)];
    let mut id = || Prefix::from_hex(words.next()?.trim_end_matches('.')).ok();
    let ids = [Some(id()?), Some(id()?)];
    Some(Line::Raw(Listed { ids, modes, ..listed(words.next()?)? }))
}

fn bar(text: &str) -> Option<Line<'_>> {
    let (name, rest) = text.rsplit_once(" | ")?;
    let rest = rest.trim_matches(' ');
    let bar = if rest == "Bin" {
        Bar::Binary(None)
    } else if let Some(sizes) = rest.strip_prefix("Bin ") {
        let (old, new) = sizes.strip_suffix(" bytes")?.split_once(" -> ")?;
        Bar::Binary(Some([number(old)?, number(new)?]))
    } else {
        let (total, marks) = rest.split_once(' ').unwrap_or((rest, ""));
        let minuses = marks.trim_start_matches('+');
        minuses.bytes().all(|mark| mark == b'-').then_some(())?;
        let marks = [marks.len() - minuses.len(), minuses.len()].map(|len| len as u64);
        Bar::Text { total: number(total)?, marks }
    };
    Some(Line::Bar(name.trim_end_matches(' '), bar))
}

fn totals(text: &str) -> Option<Line<'_>> {
    let mut parts = text.split(", ").peekable();
    let mut take = |noun: &str, ending: &str| {
        let (count, words) = parts.peek()?.split_once(' ')?;
        let count = number(count)?;
        let plural = words.strip_prefix(noun)?.strip_suffix(ending)?;
        // Git before 1.7.10 has no singular.
        (plural == "s" || plural.is_empty() && count == 1).then(|| parts.next().map(|_| count))?
    };
    let files = take("file", " changed")?;
    let [additions, deletions] = [take("insertion", "(+)"), take("deletion", "(-)")];
    let totals = [files, additions.unwrap_or(0), deletions.unwrap_or(0)];
    parts.next().is_none().then_some(Line::Totals(totals))
}

fn summary(text: &str) -> Option<Line<'_>> {
    let (verb, rest) = text.split_once(' ')?;
    let listed = match verb {
        "create" | "delete" => {
            let (digits, path) = rest.strip_prefix("mode ")?.split_once(' ')?;
            let (kind, modes) = match (verb, Some(octal_mode(digits)?)) {
                ("create", new) => (ChangeKind::Add, [None, new]),
                (_, old) => (ChangeKind::Delete, [old, None]),
            };
            Listed { status: Some(kind.into()), modes, ..Listed::of(path) }
        }
        "rename" | "copy" => {
            let (name, score) = rest.strip_suffix("%)")?.rsplit_once(" (")?;
            let detail = Some(Detail::Score(score.parse().ok()?));
            Listed { status: Some(Status { detail, ..change(verb).ok()? }), ..Listed::of(name) }
        }
        // After the line of a rename, this has no path.
        "mode" => {
            let (old, rest) = rest.strip_prefix("change ")?.split_once(" => ")?;
            let (new, path) = rest.split_once(' ').unwrap_or((rest, ""));
            Listed { modes: [Some(octal_mode(old)?), Some(octal_mode(new)?)], ..Listed::of(path) }
        }
        _ => return None,
    };
    Some(Line::Summary(listed))
}

impl<'a> Listed<'a> {
    fn of(path: &'a str) -> Self {
        Self { status: None, old_path: None, path, ids: [None; 2], modes: [None; 2] }
    }
}

/// The `+` and `-` for the `counts` of a file, where the `most` of any file take `width` columns.
pub fn marks(counts: [u64; 2], most: u64, width: u64) -> [u64; 2] {
    let scale = |count: u64| match count {
        0 => 0,
        _ => 1 + count.saturating_mul(width.saturating_sub(1)) / most.max(1),
    };
    let [additions, deletions] = counts;
    let least = if additions > 0 && deletions > 0 { 2 } else { 0 };
    let total = scale(additions + deletions).max(least);
    if additions < deletions {
        [scale(additions), total - scale(additions)]
    } else {
        [total - scale(deletions), scale(deletions)]
    }
}

/// The old and the new path of a name such as `src/{a => b}/c` or `a => b`.
pub fn renamed(name: &str) -> Option<[String; 2]> {
    let (before, after) = name.split_once(" => ")?;
    let Some(((start, old), (new, end))) = before.rsplit_once('{').zip(after.split_once('}'))
    else {
        return Some([before, after].map(plain_path));
    };
    Some([old, new].map(|own| format!("{start}{own}{end}").replace("//", "/")))
}

/// The name that Git gives a file that goes from `old` to `new`, which may be the same.
/// `quotes_all` is its setting `core.quotePath`.
pub fn name(old: &[u8], new: &[u8], quotes_all: bool) -> String {
    let [old_name, new_name] = [old, new].map(|path| quoted(path, quotes_all));
    if old == new {
        return new_name;
    } else if old_name.starts_with('"') || new_name.starts_with('"') {
        return format!("{old_name} => {new_name}");
    }
    let (old, new) = (old_name, new_name);
    let common = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let start = memchr::memrchr(b'/', &old.as_bytes()[..common]).map_or(0, |slash| slash + 1);
    // The slash that ends the common start may also begin the common end.
    let [old_rest, new_rest] = [&old, &new].map(|path| &path.as_bytes()[start.saturating_sub(1)..]);
    let common = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(a, b)| a == b);
    let ending = &old_rest[old_rest.len() - common.count()..];
    let end = memchr::memchr(b'/', ending).map_or(0, |slash| ending.len() - slash);
    if start + end == 0 {
        return format!("{old} => {new}");
    }
    let [from, to] = [&old, &new].map(|path| path.get(start..path.len() - end).unwrap_or_default());
    format!("{}{{{from} => {to}}}{}", &old[..start], &old[old.len() - end..])
}

/// `path` as Git prints it. `quotes_all` is its setting `core.quotePath`.
pub fn quoted(path: &[u8], quotes_all: bool) -> String {
    let needs_escape = |byte: u8| {
        byte.is_ascii_control() || b"\"\\".contains(&byte) || quotes_all && !byte.is_ascii()
    };
    let text = String::from_utf8_lossy(path);
    if !path.iter().copied().any(needs_escape) {
        return text.into();
    }
    let mut escaped = String::from('"');
    for chunk in path.chunk_by(|&a, &b| !needs_escape(a) && !needs_escape(b)) {
        let named = b"\x07\x08\t\n\x0b\x0c\r\"\\".iter().position(|&byte| byte == chunk[0]);
        let _ = match named {
            Some(at) => write!(escaped, "\\{}", &"abtnvfr\"\\"[at..=at]),
            None if needs_escape(chunk[0]) => write!(escaped, "\\{:03o}", chunk[0]),
            None => write!(escaped, "{}", String::from_utf8_lossy(chunk)),
        };
    }
    escaped + "\""
}
