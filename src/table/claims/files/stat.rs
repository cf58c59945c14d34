//! What the lines of `--stat`, `--name-status` and the like say of each file.

use rustc_hash::FxHashSet;

use super::entry::Entry;
use super::shortened::Names;
use super::sides::{Side, has_other_content};
use super::{Listing, RowReader};
use crate::claim::{ChangeKind, Extent};
use crate::finding::{Code, Finding};
use crate::git::diff::line_count;
use crate::jgit::decode_path;
use crate::table::cells::plain_path;
use crate::table::cells::stat::{self, Bar, Form, Line, Listed};
use crate::text::quoted;

/// Git gives the longest bar at least this many columns.
const NARROWEST_BAR: u64 = 6;

impl RowReader<'_, '_, '_> {
    /// A list for each kind of line in `text`, which is in the cell of the binding `at`.
    pub(super) fn stat(&mut self, at: usize, text: &str, extent: Extent) -> Vec<Listing> {
        let [mut paths, mut statuses, mut raw, mut counts, mut summary, mut modes] =
            <[Vec<Entry>; 6]>::default();
        let (mut names, mut bars, mut totals) = (Names::default(), Vec::new(), Vec::new());
        for line in stat::lines(text) {
            match line {
                Line::Path(path) => paths.push(self.entry(at, None, plain_path(path))),
                Line::Status(listed) => statuses.push(self.listed(at, &listed)),
                Line::Raw(listed) => raw.push(self.listed(at, &listed)),
                Line::Counts(name, said) => {
                    let (old, new) = names.paths(name, self.sides);
                    let is_refuted =
                        said == Some([0; 2]) && self.refutes_no_lines(at, old.as_deref(), &new);
                    let [additions, deletions] =
                        said.unwrap_or_default().map(|count| (!is_refuted).then_some((count, at)));
                    counts.push(Entry { additions, deletions, ..self.entry(at, old, new) });
                }
                Line::Bar(name, _) if self.has_compact_summary(name) => {
                    let message = "the names end in remarks such as (new), which are not checked";
                    let hint = "have Git write it with --stat --summary, not --compact-summary";
                    self.notes.add(
                        at,
                        None,
                        [Finding::new(Code::UnreadCommit, message).hint(hint)],
                    );
                    return Vec::new();
                }
                Line::Bar(name, bar) => bars.push((name, bar)),
                Line::Totals(said) => totals.push(said),
                Line::Summary(listed) => {
                    let mut entry = self.listed(at, &listed);
                    if listed.status.is_some_and(|status| status.kind.is_pair()) {
                        let (old, new) = names.paths(listed.path, self.sides);
                        (entry.old_path, entry.path) = (old.zip(Some(at)), Some((new, at)));
                    }
                    match summary.last_mut() {
                        Some(pair) if listed.path.is_empty() => pair.modes = entry.modes,
                        _ if listed.status.is_none() => modes.push(entry),
                        _ => summary.push(entry),
                    }
                }
            }
        }
        // A cell without a line says that nothing changes, in whichever form.
        let (forms, is_empty) = (&self.plan.bindings[at].forms, text.trim().is_empty());
        let is_due = |form| !is_empty && forms.has(form);
        if is_due(Form::Summary) && extent == Extent::All {
            self.note_unsummarized(at, &summary, &modes);
        }
        if totals.len() > 1 || totals.is_empty() && (!bars.is_empty() || is_due(Form::Totals)) {
            let message = "--stat ends with one line of totals, and this does not";
            self.notes.add(at, None, [Finding::new(Code::BadValue, message)]);
        }
        let bars = self.bars(at, &bars, &mut names);
        let mut total = Entry::of_row(self.at);
        if let Some(&said) = totals.first() {
            match extent {
                Extent::All => {
                    [total.count, total.additions, total.deletions] = said.map(|n| Some((n, at)));
                }
                _ => self.sum_up(at, said, if bars.is_empty() { &counts } else { &bars }),
            }
        }

        let list = |entries, extent, states_renames| {
            let list = Some((Some(self.at), at));
            Listing { list, extent, entries, states_renames, ..Listing::default() }
        };
        let whole = [
            (Form::Bar, bars),
            (Form::Counts, counts),
            (Form::Status, statuses),
            (Form::Raw, raw),
            (Form::Path, paths),
        ];
        let whole = whole.into_iter().filter(|(form, own)| is_due(*form) || !own.is_empty());
        let mut lists =
            Vec::from_iter(whole.map(|(form, own)| list(own, extent, form != Form::Path)));
        let partial = [summary, modes].into_iter().filter(|own| !own.is_empty());
        lists.extend(partial.map(|own| list(own, Extent::Some, true)));
        match lists.first_mut() {
            Some(first) if first.extent == Extent::All => first.totals = total,
            _ if total.has_counts() => lists.push(Listing { totals: total, ..Listing::default() }),
            None => lists.push(list(Vec::new(), extent, true)),
            Some(_) => {}
        }
        lists
    }

    /// Whether `name` ends as `--compact-summary` has it, and no changed path does.
    fn has_compact_summary(&mut self, name: &str) -> bool {
        let remark = name.rfind(" (").map_or("", |start| &name[start..]);
        let word = remark.trim_start_matches([' ', '(']).split([' ', ')']).next();
        matches!(word, Some("new" | "gone" | "mode"))
            && !self.sides.changes().iter().any(|file| file.path.ends_with(remark.as_bytes()))
    }

    /// Notes it if the content of a file changes, of which Git would then count lines or print `-`.
    fn refutes_no_lines(&mut self, at: usize, old_path: Option<&str>, path: &str) -> bool {
        let Some([old, new]) = self.sides.change(path) else { return false };
        let old = old_path.map_or(old, |old| self.sides.changed_node(Side::Old, old));
        let differs = has_other_content(old, new);
        if differs {
            let message =
                format!("the row says that no line of {} changes; its content does", quoted(path));
            self.notes.add(at, None, [Finding::new(Code::WrongCount, message).on_path(path)]);
        }
        differs
    }

    /// Notes the first file that needs a line of `--summary`, and has none among these.
    fn note_unsummarized(&mut self, at: usize, summary: &[Entry], modes: &[Entry]) {
        let mut named = FxHashSet::default();
        for entry in summary.iter().chain(modes) {
            let Some((path, _)) = &entry.path else { continue };
            if let Some((old_path, _)) = &entry.old_path {
                named.insert(&**old_path);
                let old = self.sides.changed_node(Side::Old, old_path);
                let nodes = old.zip(self.sides.changed_node(Side::New, path));
                if entry.modes == [None; 2] && nodes.is_some_and(|(old, new)| old.mode != new.mode)
                {
                    continue;
                }
            }
            named.insert(&**path);
        }
        let changes = self.sides.changes();
        let is_named = |path| {
            named.contains(&*decode_path(path)) || named.contains(&*String::from_utf8_lossy(path))
        };
        let mut due = changes
            .iter()
            .filter(|file| file.old.map(|old| old.mode) != file.new.map(|new| new.mode));
        if let Some(file) = due.find(|file| !is_named(&file.path)) {
            let path = decode_path(&file.path);
            let message = format!("the lines of --summary lack one for {}", quoted(&path));
            self.notes.add(at, None, [Finding::new(Code::MissingChange, message).on_path(path)]);
        }
    }

    fn entry(&mut self, at: usize, old_path: Option<String>, path: String) -> Entry {
        // These lines do not tell a copy from a rename.
        let is_copy =
            old_path.as_ref().is_some_and(|old| self.sides.changed_node(Side::New, old).is_some());
        Entry {
            status: is_copy.then(|| (ChangeKind::Copy.into(), at)),
            old_path: old_path.zip(Some(at)),
            path: Some((path, at)),
            ..Entry::of_row(self.at)
        }
    }

    fn listed(&mut self, at: usize, listed: &Listed<'_>) -> Entry {
        let entry = Entry {
            status: listed.status.zip(Some(at)),
            old_path: listed.old_path.map(plain_path).zip(Some(at)),
            path: Some((plain_path(listed.path), at)),
            ids: listed.ids.map(|id| id.zip(Some(at))),
            modes: listed.modes.map(|mode| mode.zip(Some(at))),
            ..Entry::of_row(self.at)
        };
        entry.check_status(None, &mut self.notes, self.sides);
        entry
    }

    fn bars(&mut self, at: usize, bars: &[(&str, Bar)], names: &mut Names) -> Vec<Entry> {
        let (mut most, mut width) = (0, NARROWEST_BAR);
        for (_, bar) in bars {
            if let Bar::Text { total, marks: [pluses, minuses] } = *bar {
                (most, width) = (most.max(total), width.max(pluses + minuses));
            }
        }
        let paths = names.in_order(&Vec::from_iter(bars.iter().map(|bar| bar.0)), self.sides);
        let read = |(&(_, bar), (old_path, path)): (&(&str, Bar), (Option<String>, String))| {
            let sides = [(Side::Old, old_path.as_ref().unwrap_or(&path)), (Side::New, &path)];
            // The check of the list reports a path that does not change, or cannot be read.
            let texts = self.sides.change(&path).and_then(|_| {
                let [old, new] = sides.map(|(side, path)| self.sides.text(side, path));
                Some([old?, new?])
            });
            let (counts, fault) = match bar {
                Bar::Binary(sizes) => (Some([0; 2]), texts.and_then(|is| wrong_sizes(sizes, &is))),
                Bar::Text { total, marks } => {
                    let counts = texts.and_then(|texts| counts_of(total, &texts));
                    let drawn = counts.map(|counts| stat::marks(counts, most, width.min(most)));
                    (counts, drawn.filter(|&drawn| drawn != marks).map(|is| wrong_bar(marks, is)))
                }
            };
            self.notes.add(at, None, fault.map(|finding| finding.on_path(&path)));
            let mut entry = self.entry(at, old_path, path);
            match (counts, bar) {
                (Some(counts), _) => {
                    [entry.additions, entry.deletions] = counts.map(|count| Some((count, at)));
                }
                (None, Bar::Text { total, .. }) => entry.total = Some((total, at)),
                (None, Bar::Binary(_)) => {}
            }
            entry
        };
        bars.iter().zip(paths).map(read).collect()
    }

    /// Holds the totals of only some files against the lines for those.
    fn sum_up(&mut self, at: usize, said: [u64; 3], entries: &[Entry]) {
        let sum = |count: fn(&Entry) -> Option<(u64, usize)>| {
            entries.iter().filter_map(count).map(|(count, _)| count).sum()
        };
        let is = [entries.len() as u64, sum(|file| file.additions), sum(|file| file.deletions)];
        let finding = if entries.is_empty() {
            Finding::new(Code::UnprovenCount, "the totals are of files that are not named")
        } else if said != is {
            Finding::new(Code::WrongCount, "the totals are not those of the files above them")
        } else {
            return;
        };
        self.notes.add(at, None, [finding]);
    }
}

/// The additions and deletions that make `total`. They differ by as much as the file grows.
fn counts_of(total: u64, [old, new]: &[bytes::Bytes; 2]) -> Option<[u64; 2]> {
    let doubled = (total + line_count(new)).checked_sub(line_count(old))?;
    (doubled % 2 == 0).then_some([doubled / 2, total.checked_sub(doubled / 2)?])
}

fn wrong_bar(said: [u64; 2], is: [u64; 2]) -> Finding {
    let [said, is] = [said, is]
        .map(|[pluses, minuses]| "+".repeat(pluses as usize) + &"-".repeat(minuses as usize));
    let message = format!("the row has the bar {}, Git draws {}", quoted(&said), quoted(&is));
    Finding::new(Code::WrongCount, message).claimed(said).actual(is)
}

fn wrong_sizes(said: Option<[u64; 2]>, [old, new]: &[bytes::Bytes; 2]) -> Option<Finding> {
    let is = (old != new).then_some([old.len() as u64, new.len() as u64]);
    let [said, is] = [said, is].map(|sizes| match sizes {
        Some([old, new]) => format!("Bin {old} -> {new} bytes"),
        None => "Bin".into(),
    });
    let message = format!("the row says {}, the commit has {}", quoted(&said), quoted(&is));
    (said != is).then(|| Finding::new(Code::WrongSize, message).claimed(said).actual(is))
}
