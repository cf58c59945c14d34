//! The spellings of ids, and of lists of ids and of paths.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::ballot::Ballot;
use crate::finding::{Code, Finding};
use crate::table::cells;
use crate::table::conventions::{Separator, Way};
use crate::table::row::Cell;

/// What may part the elements of a list without brackets. The first that a cell has is its own, and
/// the last stands in where no cell shows one.
pub(super) const BETWEEN_IDS: &[&str] = &["\r\n", "\n", ", ", "; ", " | ", ",", ";", "|", " "];
pub(super) const BETWEEN_PATHS: &[&str] = &["\r\n", "\n", " | ", "|", "; ", ";"];
const IN_BRACKETS: &[&str] = &["', '", "\", \"", "','", "\",\"", "' '", ", ", ","];
const BRACKETS: [[&str; 2]; 4] = [["[", "]"], ["{", "}"], ["(", ")"], ["c(", ")"]];

#[derive(Default)]
pub(super) struct IdHabits {
    digits: Ballot<usize>,
    is_upper_case: Ballot<bool>,
}

impl IdHabits {
    pub fn learn(&mut self, said: &str) {
        let Some(digits) = digits_in(said).map(|at| &said[at]) else { return };
        self.digits.vote([digits.len()]);
        if digits.contains(char::is_alphabetic) {
            self.is_upper_case.vote([digits.contains(char::is_uppercase)]);
        }
    }

    /// `id`, abbreviated as far as the digits that are `said` in its place, if any true id is.
    pub fn spell(&self, id: &str, said: Option<&str>) -> String {
        let own = said.map(str::len);
        let len = own.filter(|len| self.digits.has(len)).or_else(|| self.digits.winner(own));
        let digits = len.and_then(|len| id.get(..len)).unwrap_or(id);
        match self
            .is_upper_case
            .says_yes(said.is_some_and(|said| said.contains(char::is_uppercase)))
        {
            true => digits.to_ascii_uppercase(),
            false => digits.into(),
        }
    }

    /// `said` with `id` for its own, which a URL or a spreadsheet's quotes may surround.
    pub fn replace_in(&self, said: &str, id: &str) -> Option<String> {
        let (at, mut text) = (digits_in(said)?, said.to_owned());
        text.replace_range(at.clone(), &self.spell(id, Some(&said[at])));
        Some(text)
    }
}

fn digits_in(said: &str) -> Option<std::ops::Range<usize>> {
    let digits = cells::id(said).ok()?.to_string();
    let start = said.to_ascii_lowercase().rfind(&digits)?;
    Some(start..start + digits.len())
}

#[derive(Default)]
pub(super) struct ListHabits {
    is_array: Ballot<bool>,
    /// Both are empty for a list that has none.
    brackets: Ballot<[&'static str; 2]>,
    quote: Ballot<&'static str>,
    separator: Ballot<&'static str>,
    /// Whether a path beyond ASCII is quoted as Git does.
    is_git_quoted: Ballot<bool>,
    /// Whether paths are in Git's order.
    is_sorted: Ballot<bool>,
}

/// A list in text, as far as it shows its form.
#[derive(Default)]
struct Printed<'a> {
    brackets: Option<[&'static str; 2]>,
    quote: Option<&'static str>,
    separator: Option<&'static str>,
    elements: Vec<&'a str>,
    /// What follows the last element of a list without brackets.
    end: &'a str,
}

impl<'a> Printed<'a> {
    fn of(text: &'a str, separators: &[&'static str]) -> Self {
        if cells::is_missing(text) {
            return Self::default();
        }
        let inside = |[open, close]: [&str; 2]| text.strip_prefix(open)?.strip_suffix(close);
        let brackets = BRACKETS.into_iter().find(|&pair| inside(pair).is_some());
        let (body, quote, separators, end) = match brackets.and_then(inside) {
            Some("") => return Self { brackets, ..Self::default() },
            Some(body) => {
                let unquoted = |quote: &str| body.strip_prefix(quote)?.strip_suffix(quote);
                let quote = ["'", "\""].into_iter().find(|quote| unquoted(quote).is_some());
                (quote.and_then(unquoted).unwrap_or(body), quote.unwrap_or(""), IN_BRACKETS, "")
            }
            None => {
                let body = text.trim_end_matches(['\r', '\n', ';', '|']);
                (body, "", separators, &text[body.len()..])
            }
        };
        let fits = |mark: &&str| mark.starts_with(quote) && body.contains(*mark);
        let between = separators.iter().copied().find(fits);
        Self {
            brackets: brackets.or(Some(["", ""])),
            quote: Some(quote),
            separator: between.map(|between| between.trim_matches(['\'', '"'])),
            elements: between.map_or(vec![body], |between| body.split(between).collect()),
            end,
        }
    }
}

impl ListHabits {
    pub fn learn(&mut self, cell: &Cell, separators: &[&'static str]) {
        let elements: Vec<&str> = match cell {
            Cell::List(texts) => {
                self.is_array.vote([true]);
                texts.iter().map(String::as_str).collect()
            }
            Cell::Text(text) => {
                let printed = Printed::of(text, separators);
                self.is_array.vote(printed.brackets.map(|_| false));
                self.brackets.vote(printed.brackets);
                self.quote.vote(printed.quote);
                self.separator.vote(printed.separator);
                printed.elements
            }
        };
        self.is_sorted
            .vote((elements.len() > 1).then(|| elements.is_sorted_by_key(|one| plain(one))));
        for element in elements {
            let is_quoted = cells::unquoted(element).is_some_and(|path| !path.is_ascii());
            self.is_git_quoted.vote((is_quoted || !element.is_ascii()).then_some(is_quoted));
        }
    }

    /// The list of paths in `cell`, set right by its `findings`. Its other paths stay as they are,
    /// and if each `has_details` beside it, also where they are.
    pub fn paths(
        &self,
        cell: &Cell,
        findings: &[&Finding],
        way: Way,
        has_details: bool,
    ) -> Option<Cell> {
        let (mut missing, mut invented, mut repeated, mut has_other_separator) =
            (BTreeSet::new(), FxHashSet::default(), FxHashSet::default(), false);
        for finding in findings {
            let path = finding.path.as_deref()?;
            match finding.code {
                Code::MissingChange => _ = missing.insert(path),
                Code::InventedChange => _ = invented.insert(path),
                Code::RepeatedChange => _ = repeated.insert(path),
                Code::WrongPath => has_other_separator = true,
                _ => return None,
            }
        }
        // In a column with another separator, `a;b` is one path, however often it comes up.
        let usual = BETWEEN_PATHS.iter().copied().find(|mark| self.separator.has(mark));
        let separators = if usual.is_some() { usual.as_slice() } else { BETWEEN_PATHS };
        let said = match cell {
            Cell::Text(text) => Printed::of(text, separators).elements,
            Cell::List(texts) => texts.iter().map(String::as_str).collect(),
        };
        let spell = |path: &str| match self.is_git_quoted.says_yes(false) {
            true => git_quoted(&parted_as(way, path)),
            false => parted_as(way, path),
        };
        // A missing path takes the place of an invented one.
        let (mut paths, mut seen) = (Vec::new(), FxHashSet::default());
        let mut missing = missing.into_iter().map(spell);
        for said in said {
            let path = plain(said);
            if invented.contains(&*path) || repeated.contains(&*path) && !seen.insert(path) {
                paths.extend(missing.next());
            } else {
                paths.push(if has_other_separator { parted_as(way, said) } else { said.into() });
            }
        }
        paths.extend(missing);
        if !has_details && self.is_sorted.says_yes(true) {
            paths.sort_by_cached_key(|path| plain(path));
        }
        Some(self.in_form_of(cell, paths, separators))
    }

    /// A list of `elements` that is written as `cell` is, or else as the true cells are.
    pub fn in_form_of(
        &self,
        cell: &Cell,
        elements: Vec<String>,
        separators: &[&'static str],
    ) -> Cell {
        let own = match cell {
            Cell::Text(text) => Printed::of(text, separators),
            Cell::List(_) => return Cell::List(elements),
        };
        if own.brackets.is_none() && self.is_array.says_yes(false) {
            return Cell::List(elements);
        }
        let [open, close] = own.brackets.or_else(|| self.brackets.winner([])).unwrap_or_default();
        let usual_quote = if open.is_empty() { "" } else { "\"" };
        let quote = own.quote.or_else(|| self.quote.winner([])).unwrap_or(usual_quote);
        let usual = if open.is_empty() { separators[separators.len() - 1] } else { ", " };
        let voted = || match open {
            "" => separators.iter().copied().find(|mark| self.separator.has(mark)),
            _ => self.separator.winner([]),
        };
        let separator = own.separator.or_else(voted).unwrap_or(usual);
        let end = if elements.is_empty() { "" } else { own.end };
        let quoted = Vec::from_iter(elements.iter().map(|one| format!("{quote}{one}{quote}")));
        Cell::Text(format!("{open}{}{close}{end}", quoted.join(separator)))
    }
}

/// `path` with the separators of `way`.
pub(super) fn parted_as(way: Way, path: &str) -> String {
    match way {
        Way::Diff { separator: Separator::Backslash, .. } => path.replace('/', "\\"),
        _ if path.starts_with('"') => path.into(),
        _ => path.replace('\\', "/"),
    }
}

/// Whether the text `said` stands for `path`.
pub(super) fn spells(said: &str, path: &str) -> bool {
    said == path || plain(said) == path
}

/// The path that `said` most likely stands for.
fn plain(said: &str) -> String {
    cells::unquoted(said).unwrap_or_else(|| said.replace('\\', "/"))
}

fn git_quoted(path: &str) -> String {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    match path.is_ascii() {
        true => path.into(),
        false => format!("\"{}\"", String::from_iter(path.bytes().map(escaped))),
    }
}
