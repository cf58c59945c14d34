//! What the cells of rows say of the files that their commit changes.

mod entry;
mod sides;

use rustc_hash::FxHashMap;

use self::entry::{Entry, Placer};
pub(crate) use self::sides::Sides;
use crate::claim::{Convention, Extent, FilesClaim, Stated};
use crate::finding::{Code, Finding};
use crate::table::cells;
use crate::table::columns::{Fact, Group, Plan};
use crate::table::conventions::{Notes, Separator, Ways};
use crate::table::row::{Cell, Row};

/// What one group of columns says in the rows of one commit.
///
/// Rows that have the same cells in those columns are read and checked once, since a table with a
/// row for each file may repeat the commit's totals in all of them.
#[derive(Default)]
pub(super) struct Reading {
    pub listings: Vec<Listing>,
    /// One for each distinct row. Listings go by their places here.
    pub notes: Vec<Notes>,
    /// For each row of the commit, its place in `notes`.
    pub places: Vec<usize>,
}

/// What a group says in one row, or in all rows that each have a file.
#[derive(Default)]
pub(super) struct Listing {
    /// Its row, unless it is made of several, and the binding of its paths.
    list: Option<(Option<usize>, usize)>,
    extent: Extent,
    entries: Vec<Entry>,
    totals: Entry,
}

impl Reading {
    pub fn new(plan: &Plan, group: &Group, rows: &[&Row], sides: &mut Sides<'_, '_>) -> Self {
        let (totals, files) = match group {
            Group::Time(_) | Group::Kinds(_) => return Self::default(),
            Group::Totals(totals) => (totals, None),
            Group::Files { paths, details, counts } => (counts, Some((*paths, details))),
        };
        let mut this = Self::default();
        let mut seen: FxHashMap<Vec<_>, usize> = FxHashMap::default();
        // The lists of the rows with one file each, and how often each path has come up. A repeat
        // goes to another list, since rows may repeat a file.
        let mut lists: Vec<Listing> = Vec::new();
        let mut repeats: FxHashMap<String, usize> = FxHashMap::default();
        for &row in rows {
            let at = this.notes.len();
            let cells = group.members().map(|member| {
                let cell = plan.bindings[member].cell(row)?;
                Some((matches!(*cell, Cell::List(_)), cell.texts().to_vec()))
            });
            let place =
                if rows.len() > 1 { *seen.entry(cells.collect()).or_insert(at) } else { at };
            this.places.push(place);
            if place != at {
                continue;
            }
            let mut reader = RowReader { plan, row, at, notes: Notes::default(), sides };
            this.listings.extend(reader.totals(totals));
            if let Some((paths, details)) = files
                && let Some((extent, entries)) = reader.files(paths, details)
            {
                let listing = |row, entries| {
                    let list = Some((row, paths));
                    Listing { list, extent, entries, ..Listing::default() }
                };
                if extent == Extent::All {
                    this.listings.push(listing(Some(at), entries));
                } else {
                    for entry in entries {
                        let path = entry.path.as_ref().map(|(path, _)| path.clone());
                        let times = repeats.entry(path.unwrap_or_default()).or_default();
                        lists
                            .resize_with(lists.len().max(*times + 1), || listing(None, Vec::new()));
                        lists[*times].entries.push(entry);
                        *times += 1;
                    }
                }
            }
            this.notes.push(reader.notes);
        }
        this.listings.extend(lists);
        this
    }

    /// Notes the rows whose paths do not fit some of the `running` ways of `group`.
    pub fn note_separators(&mut self, group: usize, running: Ways) {
        for used in [Separator::Slash, Separator::Backslash] {
            let ways = running.filter(|way| way.rules_out(used));
            let message = match used {
                _ if ways.iter().next().is_none() => continue,
                Separator::Slash => "the path has slashes, where others have backslashes",
                Separator::Backslash => "the path has backslashes, where others have slashes",
            };
            // One note is enough for a row, however many files it lists.
            let mut last_row = None;
            for entry in self.listings.iter().flat_map(|listing| &listing.entries) {
                if let Some(&(_, binding)) = entry.separators.iter().find(|(own, _)| *own == used)
                    && let Some((path, _)) = &entry.path
                    && last_row.replace(entry.row) != Some(entry.row)
                {
                    let finding = Finding::new(Code::WrongPath, message).on_path(path);
                    let finding = finding.hint("write all paths with slashes, as Git does");
                    self.notes[entry.row].add(binding, Some((group, ways)), [finding]);
                }
            }
        }
    }

    /// Notes each rename that is stated, for the `ways` of `group` in which none is detected.
    pub fn note_renames(&mut self, group: usize, ways: Ways) {
        for entry in self.listings.iter().flat_map(|listing| &listing.entries) {
            if let Some((finding, binding)) = entry.stated_rename() {
                self.notes[entry.row].add(binding, Some((group, ways)), [finding]);
            }
        }
    }
}

struct RowReader<'a, 'sides, 'repo> {
    plan: &'a Plan,
    row: &'a Row,
    /// Among the distinct rows.
    at: usize,
    notes: Notes,
    sides: &'a mut Sides<'sides, 'repo>,
}

impl RowReader<'_, '_, '_> {
    fn totals(&mut self, members: &[usize]) -> Option<Listing> {
        let mut totals = Entry::of_row(self.at);
        for &member in members {
            let binding = &self.plan.bindings[member];
            if let Some(text) = self.notes.parsed(member, &binding.name, binding.text(self.row)) {
                totals.read(self.plan, member, text, &mut self.notes, self.sides);
            }
        }
        totals.has_counts().then(|| Listing { totals, ..Listing::default() })
    }

    /// The files that the row names, and whether the commit changes no other. `None` if the row has
    /// no key for any of these columns.
    fn files(&mut self, paths: usize, details: &[usize]) -> Option<(Extent, Vec<Entry>)> {
        let Self { plan, row, notes, sides, .. } = self;
        let has_one_path = plan.bindings[paths].fact == Fact::Path;
        let cell = plan.bindings[paths].cell(row);
        let cells = details.iter().filter_map(|&at| Some((at, plan.bindings[at].cell(row)?)));
        let mut cells = Vec::from_iter(cells);
        if let Some(Cell::Text(text)) = cell.as_deref()
            && let Some(why) = cells::why_no_list(text)
        {
            return notes.parsed(paths, text, Err(why));
        }
        let names = match cell.as_deref() {
            None if cells.is_empty() => return None,
            None => Vec::new(),
            Some(Cell::Text(path)) if has_one_path => vec![path.clone()],
            Some(cell) => cells::names(cell, |text| sides.has_spelled(text)),
        };
        // Beside several paths, one value is not that of the first.
        cells.retain(|(at, cell)| match &**cell {
            Cell::Text(text) if names.len() > 1 && !cells::is_missing(text) => {
                notes.parsed::<()>(*at, text, Err("is one value, where the row has several paths"));
                false
            }
            _ => true,
        });
        let len = cells.iter().map(|(_, cell)| cell.texts().len()).fold(names.len(), usize::max);
        let (mut entries, mut says_none) = (Vec::with_capacity(len), false);
        for index in 0..len {
            let mut entry = Entry::of_row(self.at);
            for (at, cell) in &cells {
                let text = cell.texts().get(index).map_or("", String::as_str);
                entry.read(plan, *at, text, notes, sides);
            }
            entry.name(plan, names.get(index).map_or("", String::as_str), paths, notes, sides);
            if entry.path.is_some() {
                entries.push(entry);
            } else if entry.describes_a_file() {
                let message = "the row describes a file, and has no path for it";
                notes.add(paths, None, [Finding::new(Code::BadValue, message)]);
            } else {
                // No path and counts of 0 is the row of a commit that changes nothing.
                says_none |= entry.has_counts();
            }
        }
        Some((if has_one_path && !says_none { Extent::Some } else { Extent::All }, entries))
    }
}

impl Listing {
    pub fn claim(&self, convention: Convention, place: &mut Placer<'_>) -> FilesClaim<'_> {
        let value = self.entries.iter().filter_map(|entry| entry.claim(place)).collect();
        FilesClaim {
            list: self.list.map(|(row, binding)| Stated { value, at: place(row, binding) }),
            extent: self.extent,
            count: self.totals.stated(self.totals.count, place),
            lines: self.totals.lines(place),
            convention,
        }
    }
}
