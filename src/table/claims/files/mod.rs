//! What the cells of rows say of the files that their commit changes.

mod base_names;
mod diff;
mod entry;
mod shortened;
mod sides;
mod stat;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::base_names::BaseNames;
use self::entry::{Entry, Placer};
pub(crate) use self::sides::Sides;
use crate::claim::{Convention, Extent, FilesClaim, Renames, Stated};
use crate::finding::{Code, Finding, remedy};
use crate::table::cells;
use crate::table::cells::diff::Body;
use crate::table::columns::{Fact, Group, Plan};
use crate::table::conventions::{Note, Notes, SEPARATORS, Separator, Ways};
use crate::table::row::{Cell, Row};
use crate::text::grouped;

/// The most files and hunks of one `stat` or `diff`. Each takes a kilobyte or two to check.
const MAX_PARTS: usize = 250_000;

/// What one group of columns says in the rows of one commit.
///
/// Rows that have the same cells in those columns are read and checked once, since a table with a
/// row for each file may repeat the commit's totals in all of them.
#[derive(Default)]
pub(super) struct Reading {
    /// Its place in the plan, and those of its ways under which the cells are read like this.
    pub group: usize,
    pub ways: Ways,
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
    /// Whether it names both paths of a rename, and so needs no convention for those.
    states_renames: bool,
}

impl Reading {
    /// One for the `running` ways of `group`, or two if base names make the cells mean other files.
    pub fn all(
        plan: &Plan,
        group: usize,
        running: Ways,
        rows: &[&Row],
        sides: &mut Sides<'_, '_>,
    ) -> Vec<Self> {
        if matches!(plan.groups[group], Group::Time(_) | Group::Subject(_) | Group::Kinds(_)) {
            return Vec::new();
        }
        let mut as_paths = Self::new(plan, group, running, rows, sides, None);
        let ways = running.filter(|way| way.has_separator(Separator::None));
        let mut entries = as_paths.listings.iter().flat_map(|listing| &listing.entries);
        let is_bare = |entry: &Entry| entry.path.iter().any(|(path, _)| !path.contains('/'));
        if ways.is_empty() || !entries.any(is_bare) {
            return vec![as_paths];
        }
        let mut names = BaseNames::of(sides);
        let mut as_names = Self::new(plan, group, ways, rows, sides, Some(&mut names));
        if !names.was_needed {
            return vec![as_paths];
        }
        as_paths.ways = running.filter(|way| !ways.contains(way));
        if as_paths.ways.is_empty() {
            return vec![as_names];
        }
        // What is noted under another group is so however the paths are read.
        for (Notes(own), Notes(known)) in as_names.notes.iter_mut().zip(&as_paths.notes) {
            let known = FxHashSet::from_iter(known.iter().map(|note| &note.finding.message));
            let is_of_other = |note: &Note| note.under.is_some_and(|(other, _)| other != group);
            own.retain(|note| !is_of_other(note) || !known.contains(&note.finding.message));
        }
        for reading in [&mut as_paths, &mut as_names] {
            for Note { under, .. } in reading.notes.iter_mut().flat_map(|notes| &mut notes.0) {
                under.get_or_insert((group, reading.ways));
            }
        }
        vec![as_paths, as_names]
    }

    fn new(
        plan: &Plan,
        group: usize,
        ways: Ways,
        rows: &[&Row],
        sides: &mut Sides<'_, '_>,
        mut base_names: Option<&mut BaseNames>,
    ) -> Self {
        let mut this = Self { group, ways, ..Self::default() };
        let group = &plan.groups[group];
        let (totals, files) = match group {
            Group::Totals(totals) => (&totals[..], None),
            Group::Files { paths, details, counts } => (&counts[..], Some((*paths, details))),
            _ => (&[][..], None),
        };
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
            // What a diff is of may depend on the row's path.
            let may_repeat = rows.len() > 1 && !matches!(group, Group::Printed(_));
            let place = if may_repeat { *seen.entry(cells.collect()).or_insert(at) } else { at };
            this.places.push(place);
            if place != at {
                continue;
            }
            let mut reader = RowReader { plan, row, at, notes: Notes::default(), sides };
            this.listings.extend(reader.totals(totals));
            if let Group::Printed(binding) = *group {
                this.listings.extend(reader.printed(binding));
            }
            if let Some((paths, details)) = files
                && let Some((extent, entries)) =
                    reader.files(paths, details, base_names.as_deref_mut())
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

    /// Notes the rows whose paths do not fit some of its ways.
    pub fn note_separators(&mut self) {
        use Separator::{Backslash, Slash};
        let group = self.group;
        for (used, due) in [Slash, Backslash].into_iter().flat_map(|a| SEPARATORS.map(|b| (a, b))) {
            let ways = self.ways.filter(|way| way.has_separator(due));
            let message = match due {
                _ if used == due || ways.is_empty() => continue,
                Backslash => "the path has slashes, where others have backslashes",
                Slash => "the path has backslashes, where others have slashes",
                Separator::None => "the path has a directory, where others are base names",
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

    /// Notes each rename that is stated, for the `ways` in which none is detected.
    pub fn note_renames(&mut self, ways: Ways) {
        let (group, listings) = (self.group, self.listings.iter());
        for entry in listings.filter(|own| !own.states_renames).flat_map(|own| &own.entries) {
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

    /// What the row's `stat` or `diff` lists.
    fn printed(&mut self, at: usize) -> Vec<Listing> {
        let Self { plan, row, .. } = *self;
        let binding = &plan.bindings[at];
        // The hunks of single files are details of those.
        let is_detail = plan.groups.iter().any(|group| match group {
            Group::Files { details, .. } => details.contains(&at),
            _ => false,
        });
        let text = match binding.text(row) {
            Ok(text) if is_detail && !text.starts_with(cells::diff::START) => return Vec::new(),
            Err(_) if is_detail => return Vec::new(),
            text => self.notes.parsed(at, &binding.name, text),
        };
        let Some(text) = text.filter(|text| binding.is_printed || !cells::is_missing(text)) else {
            return Vec::new();
        };
        let mut extent = if binding.is_partial { Extent::Some } else { Extent::All };
        let starts = match binding.fact {
            Fact::Stat => &["\n"][..],
            _ => &["\ndiff --git ", "\n@@"],
        };
        let count = |start: &&str| memchr::memmem::find_iter(text.as_bytes(), start).count();
        if text.len() > MAX_PARTS && starts.iter().map(count).sum::<usize>() > MAX_PARTS {
            let limit = grouped(MAX_PARTS);
            let message = format!("the cell has more than {limit} files and hunks, the limit");
            self.notes.add(at, None, [Finding::new(Code::LimitExceeded, message)]);
            return Vec::new();
        } else if binding.fact == Fact::Stat {
            return self.stat(at, text, extent);
        } else if text.starts_with("@@") {
            let message = "the diff has no header that names its file, and no column says which";
            let finding = Finding::new(Code::BadValue, message);
            let remedy = remedy::Column::Map { fact: "path", column: "COLUMN".into() };
            self.notes.add(at, None, [finding.hint(remedy)]);
            return Vec::new();
        }
        let Some(entries) = self.diff(at, text) else { return Vec::new() };
        // Beside a path, a diff is of that file or of the whole commit.
        let paths = plan.with(Fact::Path).chain(plan.with(Fact::OldPath));
        let paths = Vec::from_iter(paths.flat_map(|(_, path)| path.text(row)));
        let is_own = |entry: &Entry| {
            let is_said = |own: &str, said: &str| {
                own == said.replace('\\', "/") || cells::base_name(own) == said
            };
            entry.path.iter().any(|(own, _)| paths.iter().any(|said| is_said(own, said)))
        };
        if !entries.is_empty() && entries.iter().all(is_own) {
            extent = Extent::Some;
        }
        let list = Some((Some(self.at), at));
        vec![Listing { list, extent, entries, states_renames: true, ..Listing::default() }]
    }

    /// The files that the row names, and whether the commit changes no other. `None` if the row has
    /// no key for any of these columns.
    fn files(
        &mut self,
        paths: usize,
        details: &[usize],
        mut base_names: Option<&mut BaseNames>,
    ) -> Option<(Extent, Vec<Entry>)> {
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
        let is_list = |text: &str| text.starts_with("['") && text.ends_with("']");
        let mut names = match cell.as_deref() {
            None if cells.is_empty() => return None,
            None => Vec::new(),
            Some(Cell::Text(path)) if has_one_path && !is_list(path) => vec![path.clone()],
            Some(cell) => cells::names(cell, |text| sides.has_spelled(text)),
        };
        if let Some(base_names) = base_names.as_mut()
            && (!has_one_path
                || row.texts(plan.bindings[paths].column).iter().any(|own| is_list(own)))
        {
            base_names.start_list();
            let count = names.len();
            names = base_names.split(names);
            base_names.was_needed |= names.len() > count;
        }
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
            let name = names.get(index).map_or("", String::as_str);
            let path = base_names.as_mut().and_then(|names| names.take(name, &entry, sides));
            entry.name(plan, path.as_deref().unwrap_or(name), paths, notes, sides);
            if path.is_some() {
                entry.separators.clear();
            }
            for (at, cell) in cells.iter().filter(|(at, _)| plan.bindings[*at].fact == Fact::Diff) {
                let text = cell.texts().get(index).filter(|text| !cells::is_missing(text));
                // With Git's headers, the row's one diff has a listing of its own.
                let is_listed =
                    |text: &str| cell.texts().len() == 1 && text.starts_with(cells::diff::START);
                let Some(text) = text.filter(|text| !is_listed(text)) else { continue };
                match cells::diff::body(text) {
                    Ok(_) if entry.path.is_none() => entry.patch = Some((text.clone(), *at)),
                    Ok(Body::Binary) if !entry.fits_notice(text, sides) => {
                        notes.add(*at, None, [diff::misfit(text.trim_end())]);
                    }
                    Ok(body) => entry.read_body(*at, body, notes, sides),
                    Err(line) => notes.add(*at, None, [diff::misfit(line)]),
                }
            }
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
    pub fn claim(&self, mut convention: Convention, place: &mut Placer<'_>) -> FilesClaim<'_> {
        if self.states_renames {
            convention.renames = Renames::AsStated;
        }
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
