//! What the cells of a row say of the files that its commit changes.

mod sides;

use rustc_hash::FxHashMap;

use self::sides::Side;
pub(super) use self::sides::Sides;
use super::cell;
use super::fact::Fact;
use super::notes::Notes;
use super::plan::{Group, Plan};
use super::row::{Cell, Row};
use crate::claim::{
    ChangeKind, Convention, Extent, FileChangeClaim, FilesClaim, LinesClaim, NodeClaim, Place,
    Prefix, Stated,
};
use crate::finding::{Code, Finding};
use crate::repo::Mode;

/// What a diff has for the path of a side that does not exist.
const NO_FILE: &str = "/dev/null";

/// A value, and the binding whose cell has it.
type Said<T> = Option<(T, usize)>;

/// One changed file, or with an empty path the whole change.
#[derive(Default)]
struct Entry {
    /// Among the rows of its commit.
    row: usize,
    path: Said<String>,
    old_path: Said<String>,
    /// The binding of an old path that is [`NO_FILE`].
    no_old_file: Option<usize>,
    kind: Said<ChangeKind>,
    /// The old side, then the new.
    ids: [Said<Prefix>; 2],
    modes: [Said<Mode>; 2],
    additions: Said<u64>,
    deletions: Said<u64>,
    count: Said<u64>,
}

/// What one group of columns says in one row, or in all rows of a commit that each have a file.
#[derive(Default)]
pub(super) struct Listing {
    /// Its row, unless it is made of several, and the binding of its paths.
    list: Option<(Option<usize>, usize)>,
    extent: Extent,
    entries: Vec<Entry>,
    totals: Entry,
}

/// Reads `group` in the rows of one commit.
pub(super) fn read(
    plan: &Plan,
    group: &Group,
    rows: &[&Row],
    notes: &mut [Notes],
    sides: &mut Sides<'_, '_>,
) -> Vec<Listing> {
    let mut listings = Vec::new();
    // How often each path has come up. A repeat goes to another list, since rows may repeat a file.
    let mut repeats: FxHashMap<String, usize> = FxHashMap::default();
    for (at, (row, notes)) in rows.iter().zip(notes).enumerate() {
        match group {
            Group::Time(_) => {}
            Group::FileCount(_) | Group::Lines(_) => {
                let mut totals = Entry { row: at, ..Entry::default() };
                for member in group.members() {
                    let binding = &plan.bindings[member];
                    if let Some(text) = notes.parsed(member, &binding.name, binding.text(row)) {
                        totals.read(binding.fact, member, text, notes);
                    }
                }
                if totals.count.or(totals.additions).or(totals.deletions).is_some() {
                    listings.push(Listing { totals, ..Listing::default() });
                }
            }
            &Group::Files(paths, ref details) => {
                let Some(mut entries) = entries(plan, paths, details, row, notes, sides) else {
                    continue;
                };
                entries.iter_mut().for_each(|entry| entry.row = at);
                if plan.bindings[paths].fact == Fact::Files {
                    listings.push(Listing {
                        list: Some((Some(at), paths)),
                        entries,
                        ..Listing::default()
                    });
                    continue;
                }
                for entry in entries {
                    let path = entry.path.as_ref().map(|(path, _)| path.clone());
                    let seen = repeats.entry(path.unwrap_or_default()).or_default();
                    if *seen == listings.len() {
                        listings.push(Listing {
                            list: Some((None, paths)),
                            extent: Extent::Some,
                            ..Listing::default()
                        });
                    }
                    listings[*seen].entries.push(entry);
                    *seen += 1;
                }
            }
        }
    }
    listings
}

/// `None` if the row has no key for any of these columns.
fn entries(
    plan: &Plan,
    paths: usize,
    details: &[usize],
    row: &Row,
    notes: &mut Notes,
    sides: &mut Sides<'_, '_>,
) -> Option<Vec<Entry>> {
    let cell = plan.bindings[paths].cell(row);
    let mut cells =
        Vec::from_iter(details.iter().filter_map(|&at| Some((at, plan.bindings[at].cell(row)?))));
    let names = match cell.as_deref() {
        None if cells.is_empty() => return None,
        None => Vec::new(),
        Some(Cell::Text(path)) if plan.bindings[paths].fact == Fact::Path => vec![path.clone()],
        Some(cell) => cell::names(cell, |path| sides.has(path)),
    };
    // Beside several paths, one value is not that of the first.
    cells.retain(|(at, cell)| match &**cell {
        Cell::Text(text) if names.len() > 1 && !cell::is_missing(text) => {
            notes.parsed::<()>(*at, text, Err("is one value, where the row has several paths"));
            false
        }
        _ => true,
    });
    let len = cells.iter().map(|(_, cell)| cell.texts().len()).fold(names.len(), usize::max);
    let mut names = names.into_iter();
    let mut entries = Vec::with_capacity(len);
    for index in 0..len {
        let mut entry = Entry::default();
        for (at, cell) in &cells {
            let text = cell.texts().get(index).map_or("", String::as_str);
            entry.read(plan.bindings[*at].fact, *at, text, notes);
        }
        let name = names.next().unwrap_or_default();
        if name == NO_FILE && entry.old_path.is_some() {
            entry.imply(ChangeKind::Delete, paths, notes);
        } else if let Some(binding) = entry.no_old_file.filter(|_| !is_no_path(&name)) {
            entry.imply(ChangeKind::Add, binding, notes);
        }
        entry.name(name, paths, sides);
        if entry.path.is_some() {
            entries.push(entry);
        } else if entry.says_anything() {
            notes.add(
                paths,
                None,
                [Finding::new(Code::BadValue, "the row describes a file, and has no path for it")],
            );
        }
    }
    Some(entries)
}

fn is_no_path(text: &str) -> bool {
    text.trim().is_empty() || text == NO_FILE
}

impl Entry {
    fn read(&mut self, fact: Fact, binding: usize, text: &str, notes: &mut Notes) {
        if fact == Fact::OldPath {
            let path = cell::unquoted(text).unwrap_or_else(|| text.into());
            self.old_path = Some((path, binding)).filter(|_| !is_no_path(text));
            self.no_old_file = (text == NO_FILE).then_some(binding);
            return;
        } else if cell::is_missing(text) {
            return;
        }
        let mut count = || Some((notes.parsed(binding, text, cell::count(text))?, binding));
        let side = usize::from(matches!(fact, Fact::Blob | Fact::Mode));
        match fact {
            Fact::Additions => self.additions = count(),
            Fact::Deletions => self.deletions = count(),
            Fact::Blob | Fact::OldBlob => {
                self.ids[side] = notes.parsed(binding, text, cell::id(text)).zip(Some(binding))
            }
            Fact::Mode | Fact::OldMode => {
                self.modes[side] = notes.parsed(binding, text, cell::mode(text)).zip(Some(binding))
            }
            Fact::Change => {
                self.kind = notes.parsed(binding, text, cell::change(text)).zip(Some(binding))
            }
            _ => self.count = count(),
        }
    }

    /// Takes the kind of change that [`NO_FILE`] in the cell of `binding` stands for.
    fn imply(&mut self, kind: ChangeKind, binding: usize, notes: &mut Notes) {
        if self.kind.get_or_insert((kind, binding)).0 != kind {
            notes.parsed::<()>(binding, NO_FILE, Err("does not fit the row's kind of change"));
        }
    }

    fn name(&mut self, path: String, binding: usize, sides: &mut Sides<'_, '_>) {
        if is_no_path(&path) {
            // Some tools give a second path only to a file that is renamed, or is not removed.
            self.path = self.old_path.take();
            return;
        }
        let plain = cell::unquoted(&path).filter(|_| !sides.has(&path));
        let path = plain.unwrap_or(path);
        if let Some((old, binding)) = self.old_path.as_ref().filter(|(old, _)| *old != path)
            && self.kind.is_none()
            && sides.node(Side::New, old).is_some()
        {
            self.kind = Some((ChangeKind::Copy, *binding));
        }
        self.path = Some((path, binding));
    }

    /// A commit without files may have a row with no path and counts of 0.
    fn says_anything(&self) -> bool {
        let has_lines =
            [self.additions, self.deletions].iter().flatten().any(|&(count, _)| count > 0);
        has_lines
            || self.kind.is_some()
            || self.ids.iter().any(Option::is_some)
            || self.modes.iter().any(Option::is_some)
    }
}

impl Listing {
    /// The row and the binding of each rename that it states, with a finding for a column in which
    /// renames are not detected.
    pub fn stated_renames(&self) -> impl Iterator<Item = (usize, usize, Finding)> {
        self.entries.iter().filter_map(|entry| {
            let ((old, binding), (new, _)) = entry.old_path.as_ref().zip(entry.path.as_ref())?;
            let is_copy = matches!(entry.kind, Some((ChangeKind::Copy, _)));
            (old != new && !is_copy).then(|| {
                let message =
                    "the row states a rename, where others have a removed and an added file";
                (
                    entry.row,
                    *binding,
                    Finding::new(Code::WrongType, message).on_path(new).claimed(&**old),
                )
            })
        })
    }

    /// `place` gives the place of a binding's cell in one row, or in all.
    pub fn claim<'a>(
        &'a self,
        convention: Convention,
        place: &mut dyn FnMut(Option<usize>, usize) -> Place<'static>,
    ) -> FilesClaim<'a> {
        fn stated<T>(
            said: Said<T>,
            row: usize,
            place: &mut dyn FnMut(Option<usize>, usize) -> Place<'static>,
        ) -> Option<Stated<'static, T>> {
            said.map(|(value, binding)| Stated { value, at: place(Some(row), binding) })
        }
        let lines =
            |entry: &Entry, place: &mut dyn FnMut(Option<usize>, usize) -> Place<'static>| {
                LinesClaim {
                    additions: stated(entry.additions, entry.row, place),
                    deletions: stated(entry.deletions, entry.row, place),
                    total: None,
                }
            };
        let borrowed =
            |said: &'a Said<String>| said.as_ref().map(|(text, binding)| (text.as_str(), *binding));
        let file = |entry: &'a Entry| {
            let row = entry.row;
            let [old, new] = [0, 1].map(|side| NodeClaim {
                id: stated(entry.ids[side], row, place),
                mode: stated(entry.modes[side], row, place),
            });
            Some(FileChangeClaim {
                old_path: stated(borrowed(&entry.old_path), row, place),
                kind: stated(entry.kind, row, place),
                lines: lines(entry, place),
                old,
                new,
                ..FileChangeClaim::of_path(stated(borrowed(&entry.path), row, place)?)
            })
        };
        let value = self.entries.iter().filter_map(file).collect();
        FilesClaim {
            list: self.list.map(|(row, binding)| Stated { value, at: place(row, binding) }),
            extent: self.extent,
            count: stated(self.totals.count, self.totals.row, place),
            lines: lines(&self.totals, place),
            convention,
            ..FilesClaim::default()
        }
    }
}
