//! The hunks of a unified diff of one file.

use std::iter::Peekable;

use gix::bstr::ByteSlice;

use super::LineCounts;

/// The most lines that are compared to find the places of one file's hunks.
const MAX_COMPARISONS: usize = 100_000_000;

#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error("line {0} of the patch is no hunk header")]
    NoHeader(usize),
    #[error("the hunk at line {0} of the patch has other lines than its header counts")]
    WrongLength(usize),
    #[error("the hunk at line {0} of the patch does not fit the old file")]
    DoesNotApply(usize),
    #[error("the hunk at line {0} of the patch gives the wrong place in the new file")]
    WrongPlace(usize),
    #[error("the search for the place of the hunk at line {0} of the patch stopped at the limit")]
    SearchTooLong(usize),
}

#[derive(Debug, Default)]
pub struct Patch {
    hunks: Vec<Hunk>,
    pub counts: LineCounts,
}

#[derive(Debug)]
struct Hunk {
    /// The line of its header in the patch, from 1.
    line: usize,
    old: HunkSide,
    new: HunkSide,
    /// The bytes of context after its last change.
    final_context: usize,
}

#[derive(Debug)]
struct HunkSide {
    lines_before: usize,
    lines: usize,
    text: Vec<u8>,
}

impl HunkSide {
    /// `12,3`, or `12` for one line.
    fn parse(range: &[u8]) -> Option<Self> {
        let (start, lines) = range.split_once_str(",").unwrap_or((range, b"1"));
        let [start, lines] =
            [start, lines].map(|digits| digits.to_str().ok()?.parse::<usize>().ok());
        // An empty side names the line before it.
        let lines_before = start?.checked_sub(usize::from(lines? > 0))?;
        Some(Self { lines_before, lines: lines?, text: Vec::new() })
    }
}

impl Hunk {
    /// The text after the second `@@` is a guess at the enclosing function, and says nothing.
    fn parse_header(header: &[u8], line: usize) -> Option<Self> {
        let (ranges, _) = header.strip_prefix(b"@@ -")?.split_once_str(" @@")?;
        let (old, new) = ranges.split_once_str(" +")?;
        let (old, new) = (HunkSide::parse(old)?, HunkSide::parse(new)?);
        Some(Self { line, old, new, final_context: 0 })
    }

    fn final_context(&self) -> &[u8] {
        &self.old.text[self.old.text.len() - self.final_context..]
    }
}

impl Patch {
    /// Reads hunks without a file header. The last line may lack its line feed.
    pub fn parse(text: &[u8]) -> Result<Self, PatchError> {
        let mut lines = Self::lines(text);
        let patch = Self::take_hunks(&mut lines)?;
        lines.next().map_or(Ok(patch), |(_, number)| Err(PatchError::NoHeader(number)))
    }

    /// The lines of `text` without their line feeds, each with its number.
    pub fn lines(text: &[u8]) -> Peekable<impl Iterator<Item = (&[u8], usize)>> {
        let lines =
            text.lines_with_terminator().map(|line| line.strip_suffix(b"\n").unwrap_or(line));
        lines.zip(1..).peekable()
    }

    /// Reads the hunks with which `lines` start, and leaves what follows them.
    pub fn take_hunks<'a>(
        lines: &mut Peekable<impl Iterator<Item = (&'a [u8], usize)>>,
    ) -> Result<Self, PatchError> {
        let mut patch = Self::default();
        while let Some((header, number)) = lines.next_if(|(line, _)| line.starts_with(b"@@")) {
            let mut hunk =
                Hunk::parse_header(header, number).ok_or(PatchError::NoHeader(number))?;
            let mut left = [hunk.old.lines, hunk.new.lines];
            while left != [0, 0] {
                let (line, _) = lines.next().ok_or(PatchError::WrongLength(number))?;
                // As Git does, take an empty line for one of context whose space was stripped.
                let (&mark, text) = line.split_first().unwrap_or((&b' ', b""));
                let is_on = match mark {
                    b' ' => [true, true],
                    b'-' => [true, false],
                    b'+' => [false, true],
                    _ => return Err(PatchError::WrongLength(number)),
                };
                patch.counts.deletions += u64::from(mark == b'-');
                patch.counts.additions += u64::from(mark == b'+');
                let has_line_feed = lines.next_if(|(next, _)| next.starts_with(b"\\ ")).is_none();
                hunk.final_context = match mark {
                    b' ' => hunk.final_context + text.len() + usize::from(has_line_feed),
                    _ => 0,
                };
                for (at, side) in [&mut hunk.old, &mut hunk.new].into_iter().enumerate() {
                    if is_on[at] {
                        left[at] =
                            left[at].checked_sub(1).ok_or(PatchError::WrongLength(number))?;
                        side.text.extend_from_slice(text);
                        side.text.extend(has_line_feed.then_some(b'\n'));
                    }
                }
            }
            for side in [&hunk.old, &hunk.new] {
                // Only the last line of a file can lack its line feed.
                if super::line_count(&side.text) != side.lines as u64 {
                    return Err(PatchError::WrongLength(number));
                }
            }
            patch.hunks.push(hunk);
        }
        Ok(patch)
    }

    /// The new file, if each hunk fits `old` exactly where its header says.
    pub fn apply(&self, old: &[u8]) -> Result<Vec<u8>, PatchError> {
        let added: usize = self.hunks.iter().map(|hunk| hunk.new.text.len()).sum();
        let removed: usize = self.hunks.iter().map(|hunk| hunk.old.text.len()).sum();
        let mut new = Vec::with_capacity((old.len() + added).saturating_sub(removed));
        let (mut rest, mut old_lines, mut new_lines, mut last_context) = (old, 0, 0, &b""[..]);
        let is_mid_line = |text: &[u8]| text.last().is_some_and(|&last| last != b'\n');
        for hunk in &self.hunks {
            let misfit = || PatchError::DoesNotApply(hunk.line);
            // With `--function-context`, Git may repeat the last hunk's final lines of context.
            let repeated = usize::saturating_sub(old_lines, hunk.old.lines_before);
            let shared = super::len_of_lines(&hunk.old.text, repeated).ok_or_else(misfit)?;
            let (context, old_text) = hunk.old.text.split_at(shared);
            let new_text = hunk.new.text.strip_prefix(context).ok_or_else(misfit)?;
            if !last_context
                .lines_with_terminator()
                .rev()
                .take(repeated)
                .eq(context.lines_with_terminator().rev())
            {
                return Err(misfit());
            }
            let skipped = hunk.old.lines_before + repeated - old_lines;
            let len = super::len_of_lines(rest, skipped).ok_or_else(misfit)?;
            let after = rest[len..].strip_prefix(old_text).ok_or_else(misfit)?;
            let ends_file = is_mid_line(&hunk.old.text) || is_mid_line(&hunk.new.text);
            if is_mid_line(&new) || (ends_file && !after.is_empty()) {
                return Err(misfit());
            } else if hunk.new.lines_before.checked_add(repeated) != Some(new_lines + skipped) {
                return Err(PatchError::WrongPlace(hunk.line));
            }
            new.extend_from_slice(&rest[..len]);
            new.extend_from_slice(new_text);
            (rest, last_context) = (after, hunk.final_context());
            old_lines = hunk.old.lines_before + hunk.old.lines;
            new_lines = hunk.new.lines_before + hunk.new.lines;
        }
        new.extend_from_slice(rest);
        Ok(new)
    }

    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    /// The new file as `git apply` makes it, which takes the nearest place at which a hunk fits.
    pub fn apply_with_offsets(&self, old: &[u8]) -> Result<Vec<u8>, PatchError> {
        // Each line, and whether a hunk has written it. No later hunk may match those.
        let mut image = Vec::from_iter(old.lines_with_terminator().map(|line| (line, false)));
        let mut comparisons = 0;
        for hunk in &self.hunks {
            let wanted =
                Vec::from_iter(hunk.old.text.lines_with_terminator().map(|line| (line, false)));
            let misfit = || PatchError::DoesNotApply(hunk.line);
            let last = image.len().checked_sub(wanted.len()).ok_or_else(misfit)?;
            let starts_file = hunk.old.lines_before == 0;
            let may_start = |&at: &usize| {
                at <= last && (at == 0 || !starts_file) && (at == last || hunk.final_context > 0)
            };
            let stated = hunk.new.lines_before.min(last);
            let places =
                (0..=last).flat_map(|away| [Some(stated + away), stated.checked_sub(away)]);
            let mut places = places.flatten();
            let at = loop {
                let at = places.next().ok_or_else(misfit)?;
                comparisons += 1;
                if comparisons > MAX_COMPARISONS {
                    return Err(PatchError::SearchTooLong(hunk.line));
                } else if may_start(&at) {
                    match image[at..].iter().zip(&wanted).position(|(is, said)| is != said) {
                        Some(equal) => comparisons += equal,
                        None => break at,
                    }
                }
            };
            let written = hunk.new.text.lines_with_terminator().map(|line| (line, true));
            image.splice(at..at + wanted.len(), written);
        }
        Ok(image.into_iter().flat_map(|(line, _)| line).copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_may_share_only_their_context() {
        let apply = |second: &str| {
            let text = format!("@@ -1,2 +1,2 @@\n-a\n+A\n b\n{second}");
            Patch::parse(text.as_bytes()).unwrap().apply(b"a\nb\nc\n").ok()
        };
        assert_eq!(apply("@@ -2,2 +2,2 @@\n b\n-c\n+C\n").unwrap(), b"A\nb\nC\n");
        for wrong in [
            "@@ -2,2 +2,2 @@\n x\n-c\n+C\n",
            "@@ -2,2 +3,2 @@\n b\n-c\n+C\n",
            "@@ -2,2 +2,2 @@\n-b\n+B\n c\n",
            "@@ -1,3 +1,3 @@\n A\n b\n-c\n+C\n",
            "@@ -1,3 +1,3 @@\n a\n b\n-c\n+C\n",
        ] {
            assert_eq!(apply(wrong), None, "{wrong}");
        }
    }
}
