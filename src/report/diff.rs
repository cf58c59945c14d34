//! A unified diff as people get it: of a minified line, only the parts that changed.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::text::{grouped, squeezed};

/// A longer line is taken for minified.
const LONG: usize = 240;
/// So many bytes are shown on each side of a changed part.
const CONTEXT: usize = 40;

/// The lines of `diff`, not yet safe to display. Unless `is_whole`, a long addition is cut, and says so.
pub fn lines(diff: &str, is_whole: bool) -> Vec<String> {
    let all = Vec::from_iter(diff.split_terminator('\n'));
    let (header, body) = all.split_at(all.len().min(2));
    let mut shown = Vec::from_iter(header.iter().map(|&line| line.to_owned()));
    let is_changed = |line: &str| line.starts_with(['-', '+', '\\']);
    for run in body.chunk_by(|a, b| is_changed(a) && is_changed(b)) {
        let side =
            |sign| Vec::from_iter(run.iter().filter_map(|line| line.strip_prefix(sign))).join("\n");
        match run {
            _ if run.iter().all(|line| line.len() <= LONG) => {
                shown.extend(run.iter().map(|&line| line.into()))
            }
            [line] if !is_changed(line) => shown.push(format!("{}…", start(line, 2 * CONTEXT))),
            _ => shown.extend(changed_parts(&side('-'), &side('+'), is_whole)),
        }
    }
    shown
}

fn changed_parts(old: &str, new: &str, is_whole: bool) -> Vec<String> {
    let [old_parts, new_parts] =
        [old, new].map(|text| Vec::from_iter(text.split_inclusive([';', ',', '{', '}', '\n'])));
    let [old_at, new_at] = [&old_parts, &new_parts].map(|parts| offsets(parts));
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_parts, &new_parts);
    let mut lines = Vec::new();
    // Changes with only a few parts between them are one.
    for group in diff.grouped_ops(1) {
        let mut changes = group.iter().filter(|op| op.tag() != DiffTag::Equal);
        let Some(first) = changes.next() else { continue };
        let last = changes.next_back().unwrap_or(first);
        let removed = old_at[first.old_range().start]..old_at[last.old_range().end];
        let added = new_at[first.new_range().start]..new_at[last.new_range().end];
        for (sign, text, range) in [('-', old, removed), ('+', new, added)] {
            if !range.is_empty() {
                let part = in_context(text, range);
                lines.extend(
                    part.split('\n').map(|line| format!("{sign}{}", fitted(line, is_whole))),
                );
            }
        }
    }
    lines
}

/// Where each of `parts` starts, and where the last ends.
fn offsets(parts: &[&str]) -> Vec<usize> {
    let mut offsets = vec![0];
    parts.iter().for_each(|part| offsets.push(offsets[offsets.len() - 1] + part.len()));
    offsets
}

/// That part of `text`, with a little of its line on each side.
fn in_context(text: &str, range: std::ops::Range<usize>) -> String {
    let part = text[range.clone()].trim_end_matches('\n');
    let before = &text[text.floor_char_boundary(range.start.saturating_sub(CONTEXT))..range.start];
    let before = match before.rsplit_once('\n') {
        Some((_, own)) => own.into(),
        None if before.len() < range.start => format!("…{before}"),
        None => before.into(),
    };
    let rest = &text[range.start + part.len()..];
    let after = match start(rest, CONTEXT) {
        near if let Some((own, _)) = near.split_once('\n') => own.into(),
        near if near.len() < rest.len() => format!("{near}…"),
        near => near.into(),
    };
    format!("{before}{part}{after}")
}

/// White space can push a payload out of sight, and the end of a line is where one is appended.
fn fitted(line: &str, is_whole: bool) -> String {
    if line.len() <= LONG {
        return line.into();
    }
    let line = squeezed(line);
    if is_whole || line.len() <= 2 * LONG {
        return line;
    }
    let (head, tail) =
        (start(&line, LONG), &line[line.ceil_char_boundary(line.len() - LONG / 2)..]);
    let hidden = grouped(line.len() - head.len() - tail.len());
    format!("{head} [… {hidden} more bytes; --verbose shows them] {tail}")
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
