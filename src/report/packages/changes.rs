//! The words for a review, for a terminal and a job summary alike. None is safe to display yet.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::review::{Baseline, Change, ChangeKind, Review};
use crate::report::diff;
use crate::text::{counted, grouped, squeezed};

/// A row of several names is at most this wide.
const WIDTH: usize = 140;
/// A value is cut after this many bytes.
const LONGEST_VALUE: usize = 200;
/// So many lines of one diff are shown.
const DIFF_LINES: usize = 30;
/// And so many of its other lines, if they add what its row warns of.
const FLAGGED_LINES: usize = 4;

/// `since 1.2.0: 1 install script, 3 unproven code files (+10 -2)`
pub fn headline(review: &Review) -> String {
    let since = &review.since;
    let lead = match review.baseline {
        Baseline::None => "new to the lock file".into(),
        Baseline::NotFound => format!("{since} is not at hand to compare with (--fetch gets it)"),
        Baseline::Locked | Baseline::Tag => format!("since {since}"),
        Baseline::Trusted => format!("unlike {since}"),
    };
    let is_alike = |a: &Change, b: &Change| {
        a.kind == b.kind && (a.kind < ChangeKind::Code || a.is_proven == b.is_proven)
    };
    let mut parts = Vec::from_iter(review.changes.chunk_by(is_alike).map(count));
    if !review.gone.is_empty() {
        parts.push(format!("{} gone", counted(review.gone.len(), "file")));
    }
    if review.same_built_files > 0 {
        parts.push(format!("{} the same", counted(review.same_built_files, "built file")));
    }
    match review.baseline {
        _ if !parts.is_empty() => format!("{lead}: {}", parts.join(", ")),
        Baseline::None | Baseline::NotFound => lead,
        _ => format!("{lead}: no change to its code"),
    }
}

fn count(changes: &[Change]) -> String {
    let Change { kind, is_proven, .. } = changes[0];
    let noun = match kind {
        ChangeKind::Binary => "binary file",
        ChangeKind::Dependency if changes.len() > 1 => {
            return format!("{} dependencies", grouped(changes.len()));
        }
        ChangeKind::Manifest => "manifest change",
        ChangeKind::Code if is_proven => "proven code file",
        ChangeKind::Code => "unproven code file",
        ChangeKind::Data => "other file",
        _ => label(kind),
    };
    let lines =
        changes.iter().filter_map(|change| change.lines).filter(|_| kind == ChangeKind::Code);
    let lines = lines.reduce(|[a, b], [c, d]| [a + c, b + d]);
    counted(changes.len(), noun)
        + &lines.map(|lines| format!(" ({})", plus_minus(lines))).unwrap_or_default()
}

fn plus_minus(lines: [u64; 2]) -> String {
    let [added, removed] = lines.map(|count| grouped(count as usize));
    format!("+{added} -{removed}")
}

fn label(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::InstallScript => "install script",
        ChangeKind::Command => "command",
        ChangeKind::Binary => "binary",
        ChangeKind::Dependency => "dependency",
        ChangeKind::Manifest => "manifest",
        ChangeKind::Code => "code",
        ChangeKind::Data => "other",
    }
}

/// The changes that are named. The commit's own code can be read in its repository.
pub fn named(review: &Review) -> impl Iterator<Item = &Change> {
    review.changes.iter().filter(|change| !change.is_proven || change.kind < ChangeKind::Code)
}

/// About `most` rows, of which each kind of change gets one at least.
pub fn rows(review: &Review, most: usize) -> Vec<String> {
    let changes = Vec::from_iter(named(review));
    let mut namesakes = HashMap::<_, usize>::new();
    changes.iter().for_each(|change| *namesakes.entry(&change.name).or_default() += 1);
    let kinds = Vec::from_iter(changes.chunk_by(|a, b| a.kind == b.kind));
    // Binaries and other files can only be counted, so code gets the rows that they would take.
    let share = |kind: &[&Change]| match kind[0].kind {
        _ if changes.len() <= most => kind.len(),
        ChangeKind::Code => most.saturating_sub(kinds.len() - 1).max(2),
        ChangeKind::InstallScript => kind.len().min(most),
        _ => (most / 8).max(1),
    };
    let mut rows = Vec::new();
    for kind in &kinds {
        let (share, label) = (share(kind), label(kind[0].kind));
        let mut own: Vec<String> = Vec::new();
        let (mut shown, mut texts) = (0, HashSet::new());
        for change in *kind {
            let is_packed = kind.len() > share && own.len() > share / 4;
            let text = describe(change, namesakes[&change.name] > 1 && !is_packed);
            let is_full = own.len() == share;
            match own.last_mut() {
                // Wheels for Windows repeat a text with other line ends.
                _ if !texts.insert(text.clone()) => {}
                Some(row) if is_packed && row.len() + text.len() < WIDTH => {
                    *row += &format!(", {text}")
                }
                _ if is_full => break,
                _ => own.push(text),
            }
            shown += 1;
        }
        if let Some(last) = own.last_mut().filter(|_| shown < kind.len()) {
            *last += &format!(", and {} more", grouped(kind.len() - shown));
        }
        rows.extend(own.into_iter().map(|row| format!("{label:14}  {row}")));
    }
    let width = if most == usize::MAX { most } else { WIDTH };
    rows.extend(row_of_names("gone", review.gone.iter(), width));
    rows.extend(row_of_names("no predecessor", review.without_predecessor.iter(), width));
    rows
}

/// As many of `names` as fit into `width`, and one at least.
fn row_of_names<'a>(
    label: &str,
    mut names: impl ExactSizeIterator<Item = &'a String>,
    width: usize,
) -> Option<String> {
    let mut row = shortened(names.next()?);
    while let Some(name) = names.next() {
        if row.len() + name.len() >= width {
            row += &format!(", and {} more", grouped(names.len() + 1));
            break;
        }
        row += &format!(", {name}");
    }
    Some(format!("{label:14}  {row}"))
}

fn describe(change: &Change, with_file: bool) -> String {
    let mut text = shortened(&change.name);
    if let Some(value) = &change.value {
        text += &format!(" = {}", shortened(&squeezed(value)));
    }
    let mut notes = Vec::from_iter(change.is_new.then(|| "new".to_owned()));
    notes.extend(change.lines.map(plus_minus));
    if change.kind == ChangeKind::Code && change.lines.is_none() {
        notes.push("not compared".into());
    }
    if !change.gains.is_empty() {
        notes.push(format!("adds {}", change.gains.join(" ")));
    }
    if change.is_proven {
        notes.push("proven".into());
    }
    notes.extend(
        change.file.as_ref().filter(|_| with_file).map(|file| format!("in {}", shortened(file))),
    );
    if notes.is_empty() { text } else { format!("{text} ({})", notes.join(", ")) }
}

fn shortened(text: &str) -> String {
    crate::text::shortened(text, LONGEST_VALUE).into()
}

pub struct Diff<'a> {
    pub text: &'a str,
    /// The [`Change::gains`] of its file.
    pub gains: &'a [String],
}

/// About `most` lines of `diffs`, and one that says what is left out.
pub fn diff_lines(diffs: &[Diff], most: usize) -> Vec<String> {
    let is_whole = most == usize::MAX;
    let (mut lines, mut shown) = (Vec::new(), 0);
    while let Some(diff) = diffs.get(shown).filter(|_| lines.len() < most) {
        let mut own = diff::lines(diff.text, is_whole);
        // One file alone may have all the room.
        let room = (most / diffs.len()).max(DIFF_LINES);
        if !is_whole && own.len() > room + 1 {
            let rest = own.split_off(room);
            let flagged = flagged(&rest, diff.gains);
            let hidden = counted(rest.len() - flagged.len(), "more line");
            own.extend(flagged.into_iter().flat_map(|line| ["...".into(), line.clone()]));
            own.push(format!("... and {hidden} of this diff; --verbose shows all"));
        }
        lines.extend(own);
        shown += 1;
    }
    if shown < diffs.len() {
        lines.push(format!(
            "... and {}; --verbose shows all",
            counted(diffs.len() - shown, "more diff")
        ));
    }
    lines
}

/// A few of the added `lines` that have one of `gains`: first those with a URL, then the rarest.
fn flagged<'a>(lines: &'a [String], gains: &[String]) -> Vec<&'a String> {
    let mut ranked = Vec::new();
    for word in gains {
        let has_it = |&at: &usize| lines[at].starts_with('+') && lines[at].contains(word);
        let all = Vec::from_iter((0..lines.len()).filter(has_it));
        ranked.extend(all.iter().map(|&at| (!lines[at].contains("://"), all.len(), at)));
    }
    ranked.sort_unstable();
    let chosen = BTreeSet::from_iter(ranked.into_iter().take(FLAGGED_LINES).map(|(.., at)| at));
    chosen.into_iter().map(|at| &lines[at]).collect()
}
