//! The spellings of ids, and of lists of ids and of paths.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ballot::Ballot;
use crate::finding::{Code, Finding};
use crate::table::cells::{self, stat};
use crate::table::claims::files::BaseNames;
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
    /// What joins base names into one element, if anything does.
    comma: Ballot<Option<&'static str>>,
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
        let separators = self.between_paths();
        let said = elements(cell, separators);
        let spell = |path: &str| match self.is_git_quoted.says_yes(false) {
            true => stat::quoted(parted_as(way, path).as_bytes(), true),
            false => parted_as(way, path),
        };
        // A missing path takes the place of an invented one.
        let (mut paths, mut seen) = (Vec::new(), FxHashSet::default());
        let mut missing = missing.into_iter().map(spell);
        for said in said {
            let path = plain(said);
            // The check parts a text at each separator, unless the commit has such a file.
            let is_invented = invented.contains(&*path)
                || path.split([';', '|']).all(|part| invented.contains(part));
            if is_invented || repeated.contains(&*path) && !seen.insert(path) {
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

    /// `cell` is a true list of base names.
    pub fn learn_commas(&mut self, cell: &Cell) {
        let elements = elements(cell, BETWEEN_PATHS);
        self.comma.vote(comma_of(&elements));
        if let [text] = elements[..]
            && text.contains(',')
        {
            self.is_sorted.vote([text.split(',').map(str::trim).is_sorted()]);
        }
    }

    /// Like [`Self::paths`], for a list of the base names of the `changed` files.
    pub fn base_names(
        &self,
        cell: &Cell,
        findings: &[&Finding],
        changed: &BaseNames,
        has_details: bool,
    ) -> Option<Cell> {
        let (mut missing, mut surplus) = (Vec::new(), FxHashMap::<&str, usize>::default());
        for finding in findings {
            let name = cells::base_name(finding.path.as_deref()?);
            match finding.code {
                Code::MissingChange => missing.push(name.to_owned()),
                Code::InventedChange => *surplus.entry(name).or_default() += 1,
                Code::RepeatedChange | Code::WrongPath => {}
                _ => return None,
            }
        }
        let separators = self.between_paths();
        let said = elements(cell, separators);
        let comma = self.comma.winner(comma_of(&said)).flatten();
        let said = said.iter().map(|name| cells::base_name(&plain(name)).to_owned());
        let said = changed.split(said.collect());

        // How often each name may stay.
        let mut room = FxHashMap::<&str, usize>::default();
        said.iter().for_each(|name| *room.entry(name).or_default() += 1);
        for (name, count) in &mut room {
            let true_ones = count.saturating_sub(surplus.get(name).copied().unwrap_or(0));
            *count = true_ones.min(changed.places(name).len());
        }
        let (mut names, mut missing) = (Vec::new(), missing.into_iter());
        for name in &said {
            match room.get_mut(&**name) {
                Some(left @ 1..) => {
                    *left -= 1;
                    names.push(name.clone());
                }
                _ => names.extend(missing.next()),
            }
        }
        names.extend(missing);
        if !has_details {
            self.sort_base_names(&mut names, changed);
        }
        if let Some(comma) = comma.filter(|_| !names.is_empty()) {
            names = vec![names.join(comma)];
        }
        Some(self.in_form_of(cell, names, separators))
    }

    /// By name if all true lists are, and else as Git has the files.
    fn sort_base_names(&self, names: &mut Vec<String>, changed: &BaseNames) {
        if self.is_sorted.has(&true) && !self.is_sorted.has(&false) {
            return names.sort();
        }
        let mut seen = FxHashMap::<String, usize>::default();
        let mut placed = Vec::from_iter(names.drain(..).map(|name| {
            let times = seen.entry(name.clone()).or_default();
            *times += 1;
            (changed.places(&name).get(*times - 1).copied(), name)
        }));
        placed.sort();
        names.extend(placed.into_iter().map(|(_, name)| name));
    }

    /// In a column with another separator, `a;b` is one path, however often it comes up.
    fn between_paths(&self) -> &'static [&'static str] {
        let usual = BETWEEN_PATHS.iter().find(|mark| self.separator.has(mark));
        usual.map_or(BETWEEN_PATHS, std::slice::from_ref)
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

fn elements<'a>(cell: &'a Cell, separators: &[&'static str]) -> Vec<&'a str> {
    match cell {
        Cell::Text(text) => Printed::of(text, separators).elements,
        Cell::List(texts) => texts.iter().map(String::as_str).collect(),
    }
}

/// Whether a comma joins several base names into one of `elements`, if those show it.
fn comma_of(elements: &[&str]) -> Option<Option<&'static str>> {
    match elements {
        [] => None,
        [text] => [", ", ","].into_iter().find(|comma| text.contains(comma)).map(Some),
        _ => Some(None),
    }
}

/// `path` with the separators of `way`.
pub(super) fn parted_as(way: Way, path: &str) -> String {
    match way {
        Way::Diff { separator: Separator::Backslash, .. } => path.replace('/', "\\"),
        Way::Diff { separator: Separator::None, .. } => cells::base_name(&plain(path)).into(),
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
