//! What a cell with a commit's own diff says of each file.

use gix::bstr::ByteSlice;

use super::RowReader;
use super::entry::Entry;
use super::sides::{Side, Sides, has_other_content};
use crate::claim::{ChangeKind, NoPatch};
use crate::finding::{Code, Finding};
use crate::git::diff::len_of_lines;
use crate::table::cells::Detail;
use crate::table::cells::diff::{self, Body, FileDiff, HunkHeader};
use crate::table::conventions::Notes;
use crate::text::quoted;

impl RowReader<'_, '_, '_> {
    /// The files of the diff `text`, which has Git's headers and is in the cell of the binding `at`.
    pub(super) fn diff(&mut self, at: usize, text: &str) -> Option<Vec<Entry>> {
        let files = diff::files(text).map_err(|line| self.notes.add(at, None, [misfit(line)]));
        Some(files.ok()?.into_iter().map(|file| self.file_of_diff(at, file)).collect())
    }

    fn file_of_diff(&mut self, at: usize, file: FileDiff<'_>) -> Entry {
        let FileDiff { old_path, path, status, ids, modes, body } = file;
        let [old, new] =
            [(Side::Old, &old_path, ChangeKind::Add), (Side::New, &path, ChangeKind::Delete)].map(
                |(side, path, absent)| match status.kind == absent {
                    true => Some(None),
                    false => self.sides.changed_node(side, path).map(Some),
                },
            );
        // The check of the list reports a file that is not there.
        if let Some((old, new)) = old.zip(new) {
            let mut note = |code, what: &str| {
                let message = format!("the diff of {} lacks {what}", quoted(&path));
                self.notes.add(at, None, [Finding::new(code, message).on_path(&path)]);
            };
            if modes == [None; 2] && old.zip(new).is_some_and(|(old, new)| old.mode != new.mode) {
                note(Code::WrongMode, "the change of its mode");
            }
            let has_other_id = old.map(|old| old.id) != new.map(|new| new.id);
            if matches!(body, Body::None) && has_other_content(old, new) {
                note(Code::WrongPatch, "the change of its content");
            } else if ids == [None; 2] && has_other_id && self.plan.bindings[at].is_printed {
                note(Code::WrongPatch, "its `index` line");
            } else if modes == [None; 2] && has_other_id && self.plan.bindings[at].is_printed {
                note(Code::WrongPatch, "the mode on its `index` line");
            }
        }
        let mut entry = Entry {
            old_path: status.kind.is_pair().then_some((old_path, at)),
            path: Some((path, at)),
            status: Some((status, at)),
            ids: ids.map(|id| id.zip(Some(at))),
            modes: modes.map(|mode| mode.zip(Some(at))),
            ..Entry::of_row(self.at)
        };
        if matches!(status.detail, Some(Detail::Rewrite)) {
            entry.check_status(None, &mut self.notes, self.sides);
        }
        entry.read_body(at, body, &mut self.notes, self.sides);
        entry
    }
}

/// The finding for a diff that has `line`.
pub fn misfit(line: &str) -> Finding {
    let message = format!("the diff is not as Git writes one, at the line {}", quoted(line));
    Finding::new(Code::WrongPatch, message).claimed(line)
}

impl Entry {
    /// Whether the `notice` that binary files differ is about this file.
    pub fn fits_notice(&self, notice: &str, sides: &mut Sides<'_, '_>) -> bool {
        let Some((path, _)) = &self.path else { return false };
        let exists = [Side::Old, Side::New].map(|side| sides.changed_node(side, path).is_some());
        // The check of the list reports a file that is on neither side.
        exists == [false; 2] || diff::is_notice_of(notice, path, exists)
    }

    /// Takes in what follows the header of its diff, once its paths are known.
    pub fn read_body(
        &mut self,
        at: usize,
        body: Body<'_>,
        notes: &mut Notes,
        sides: &mut Sides<'_, '_>,
    ) {
        let Some((path, _)) = &self.path else { return };
        match body {
            Body::None => {}
            Body::Binary => {
                self.no_patch = Some((NoPatch::Binary, at));
                // Only a file that Git takes for binary changes and has these counts.
                self.additions.get_or_insert((0, at));
                self.deletions.get_or_insert((0, at));
            }
            Body::Encoded => {
                let finding = Finding::new(Code::UnprovenPatch, "a binary patch is not applied");
                notes.add(at, None, [finding.on_path(path).hint("write it without --binary")]);
            }
            Body::Hunks(hunks) => {
                let old_path = self.old_path.as_ref().map_or(path, |(old, _)| old);
                let is_added = self.status.is_some_and(|(own, _)| own.kind == ChangeKind::Add);
                // If a file cannot be read, the check of the patch says so.
                let old = if is_added { Some("".into()) } else { sides.text(Side::Old, old_path) };
                if let Some(heading) = old.as_ref().and_then(|old| invented_heading(hunks, old)) {
                    let message =
                        format!("the file has no line {} above the hunk", quoted(&heading));
                    let finding = Finding::new(Code::WrongPatch, message).claimed(heading);
                    notes.add(at, None, [finding.on_path(path)]);
                }
                let is_converted = hunks.split('\n').next().is_some_and(|top| top.ends_with('\r'));
                let patch = if is_converted {
                    let texts = [old, sides.text(Side::New, path)].map(Option::unwrap_or_default);
                    with_own_line_ends(hunks, [&texts[0], &texts[1]])
                } else {
                    hunks.into()
                };
                self.patch = Some((patch, at));
            }
        }
    }
}

/// The first text after a hunk's `@@` that is not in the `old` file where Git looks for it.
///
/// Which line Git takes depends on its settings. It searches back to the hunk before, and else
/// repeats that one's.
fn invented_heading(hunks: &str, old: &[u8]) -> Option<String> {
    let hunks = hunks.as_bytes();
    let starts = memchr::memmem::find_iter(hunks, b"\n@@").map(|at| at + 1);
    let lines = [0].into_iter().chain(starts).filter_map(|at| hunks[at..].lines().next());
    let (mut rest, mut lines_passed, mut last) = (old, 0, &b""[..]);
    for HunkHeader { lines_before: [before, _], heading, .. } in lines.map_while(HunkHeader::parse)
    {
        let skipped = before.checked_sub(lines_passed)?;
        let (above, below) = rest.split_at(len_of_lines(rest, skipped)?);
        let is_there = || {
            above.rfind(heading).is_some() || above.to_str_lossy().as_bytes().contains_str(heading)
        };
        if heading != last && !is_there() {
            return Some(heading.to_str_lossy().into());
        }
        (rest, lines_passed, last) = (below, before, heading);
    }
    None
}

/// `hunks` as they were before each line was given CRLF. PowerShell does that, whether or not the
/// line had a CR, so only the old and the new file can tell.
fn with_own_line_ends(hunks: &str, files: [&[u8]; 2]) -> String {
    let has_cr = files.map(|file| {
        let lines = file.split(|&byte| byte == b'\n');
        Vec::from_iter(lines.map(|line| line.ends_with(b"\r")))
    });
    let (mut patch, mut next) = (String::with_capacity(hunks.len()), [0_usize; 2]);
    for line in hunks.lines() {
        let sides: &[usize] = match line.bytes().next() {
            None | Some(b' ') => &[0, 1],
            Some(b'-') => &[0],
            Some(b'+') => &[1],
            _ => &[],
        };
        let had_cr = sides.first().is_some_and(|&side| has_cr[side].get(next[side]) == Some(&true));
        sides.iter().for_each(|&side| next[side] = next[side].saturating_add(1));
        if let Some(header) = HunkHeader::parse(line.as_bytes()) {
            next = header.lines_before;
        }
        patch.extend([line, if had_cr && !line.ends_with('\r') { "\r\n" } else { "\n" }]);
    }
    patch
}
