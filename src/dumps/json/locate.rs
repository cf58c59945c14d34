//! Works out lines, columns and excerpts, which only findings need.

use std::collections::HashMap;
use std::ops::Range;

use gix::bstr::ByteSlice;
use serde_json::value::RawValue;

use super::fold_case;
use crate::finding::{Excerpt, Finding};

/// A place in a file's text, once that is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub offset: u64,
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1, column: 1 };

    pub fn after(self, text: &[u8]) -> Self {
        let offset = self.offset + text.len() as u64;
        match memchr::memrchr(b'\n', text) {
            None => Self { offset, line: self.line, column: self.column + text.len() },
            Some(last) => Self {
                offset,
                line: self.line + memchr::memchr_iter(b'\n', text).count(),
                column: text.len() - last,
            },
        }
    }

    pub fn mark(self, finding: &mut Finding) {
        (finding.place.line, finding.place.column) = (Some(self.line), Some(self.column));
    }

    /// The offset in `text` of a line and a column, both from 1.
    pub(super) fn offset_of(text: &[u8], line: usize, column: usize) -> usize {
        let line_start =
            line.checked_sub(2).and_then(|skipped| memchr::memchr_iter(b'\n', text).nth(skipped));
        (line_start.map_or(0, |newline| newline + 1) + column.saturating_sub(1)).min(text.len())
    }
}

/// Gives each finding the place in `text` that its pointer leads to, or else `fallback`.
/// One pass serves them all, so a million findings cost no more than reading the text.
pub(crate) fn locate(findings: &mut [Finding], text: &[u8], start: Position, fallback: usize) {
    let mut spans = vec![fallback..fallback + 1; findings.len()];
    let mut wanted: Vec<_> = findings
        .iter()
        .enumerate()
        .filter_map(|(at, finding)| Some((finding.place.pointer()?, at)))
        .collect();
    if !wanted.is_empty()
        && let Ok(text) = str::from_utf8(text)
    {
        descend(text, text, &mut wanted, &mut spans);
    }

    let mut order: Vec<_> = (0..findings.len()).collect();
    order.sort_unstable_by_key(|&at| spans[at].start);
    let (mut position, mut counted) = (start, 0);
    for at in order {
        let span = spans[at].start.min(text.len())..spans[at].end.min(text.len());
        position = position.after(&text[counted..span.start]);
        counted = span.start;
        position.mark(&mut findings[at]);
        findings[at].place.excerpt = excerpt(text, span).map(Box::new);
    }
}

/// `wanted` holds what is left of each pointer below `value`. One that leads nowhere stops there.
fn descend(text: &str, value: &str, wanted: &mut [(&str, usize)], spans: &mut [Range<usize>]) {
    let start = value.as_ptr().addr() - text.as_ptr().addr();
    for (_, at) in wanted.iter() {
        spans[*at] = start..start + value.len();
    }
    if wanted.iter().all(|(pointer, _)| pointer.is_empty()) {
        return;
    }
    let (elements, members): (Vec<&RawValue>, HashMap<String, &RawValue>) = match value.get(..1) {
        Some("[") => (serde_json::from_str(value).unwrap_or_default(), HashMap::new()),
        Some("{") => (Vec::new(), serde_json::from_str(value).unwrap_or_default()),
        _ => return,
    };

    fn first_step(pointer: &str) -> Option<&str> {
        pointer.split('/').nth(1)
    }
    wanted.sort_by_key(|(pointer, _)| first_step(pointer));
    for group in wanted.chunk_by_mut(|a, b| first_step(a.0) == first_step(b.0)) {
        let Some(step) = first_step(group[0].0) else { continue };
        let key = step.replace("~1", "/").replace("~0", "~");
        let in_other_case =
            || members.iter().find(|(name, _)| fold_case(name) == key).map(|(_, value)| value);
        let element = step.parse().ok().and_then(|index: usize| elements.get(index));
        let child = element.or(members.get(&key)).or_else(in_other_case);
        if let Some(child) = child {
            group.iter_mut().for_each(|(pointer, _)| *pointer = &pointer[1 + step.len()..]);
            descend(text, child.get(), group, spans);
        }
    }
}

/// The line around `span`, cut to what a terminal can show.
fn excerpt(text: &[u8], span: Range<usize>) -> Option<Excerpt> {
    const CONTEXT: usize = 32;
    const LONGEST_MARK: usize = 88;
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let before = text[span.start.saturating_sub(CONTEXT)..span.start].rsplit(is_line_end).next()?;
    let from_mark = text[span.start..text.len().min(span.start + LONGEST_MARK + CONTEXT)]
        .split(is_line_end)
        .next()?;
    let (marked, after) = from_mark.split_at(from_mark.len().min(span.len()));

    let ellipsis_if = |is_cut: bool| if is_cut { "…" } else { "" };
    let whole_chars =
        |part: &[u8]| part.to_str_lossy().trim_matches(char::REPLACEMENT_CHARACTER).to_owned();
    let before = ellipsis_if(before.len() == CONTEXT).to_owned() + &whole_chars(before);
    let marked = whole_chars(marked);
    let span = before.len()..before.len() + marked.len();
    let text = before
        + &marked
        + &whole_chars(after)
        + ellipsis_if(from_mark.len() == LONGEST_MARK + CONTEXT);
    (!text.trim().is_empty() && !text.contains('\0')).then_some(Excerpt { text, span })
}
