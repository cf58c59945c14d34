//! A diff as Git prints it. Unlike `git apply`, this passes over no line, since each is a claim.

use gix::bstr::ByteSlice;

use super::{Detail, Status, octal_mode, plain_path};
use crate::claim::{ChangeKind, Prefix};
use crate::repo::Mode;

pub const START: &str = "diff --git ";
const NO_FILE: &str = "/dev/null";
const NO_LINE_END: &str = "\\ No newline at end of file";

/// What a diff says of one file.
pub struct FileDiff<'a> {
    pub old_path: String,
    pub path: String,
    pub status: Status,
    /// The old side, then the new.
    pub ids: [Option<Prefix>; 2],
    pub modes: [Option<Mode>; 2],
    pub body: Body<'a>,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    None,
    Hunks(&'a str),
    /// The notice that binary files differ.
    Binary,
    /// What `--binary` prints.
    Encoded,
}

/// The header of a hunk.
pub struct HunkHeader<'a> {
    /// Of the old side, then of the new.
    pub lines_before: [usize; 2],
    pub lines: [usize; 2],
    /// What Git takes for the start of the enclosing function.
    pub heading: &'a [u8],
}

impl<'a> HunkHeader<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (ranges, heading) = line.strip_prefix(b"@@ -")?.split_once_str(" @@")?;
        let (old, new) = ranges.to_str().ok()?.split_once(" +")?;
        let side = |range: &str| {
            let (start, lines) = range.split_once(',').unwrap_or((range, "1"));
            let (start, lines) = (start.parse::<usize>().ok()?, lines.parse::<usize>().ok()?);
            // An empty side names the line before it.
            Some((start.checked_sub(usize::from(lines > 0))?, lines))
        };
        let (old, new) = (side(old)?, side(new)?);
        let heading = heading.trim_ascii();
        Some(Self { lines_before: [old.0, new.0], lines: [old.1, new.1], heading })
    }
}

/// The files of `text`, which starts with [`START`], or else the first line that does not fit.
pub fn files(text: &str) -> Result<Vec<FileDiff<'_>>, &str> {
    let (mut files, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        // Each line of a hunk starts with a mark, so none is taken for the next file's.
        let end = memchr::memmem::find(rest.as_bytes(), b"\ndiff --git ");
        let (own, after) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
        let mut lines = Lines { rest: own, last: "" };
        files.push(lines.file().ok_or(lines.last)?);
        rest = after;
    }
    Ok(files)
}

/// What follows the header of a file, which is all that PyDriller and GitHub give.
pub fn body(text: &str) -> Result<Body<'_>, &str> {
    let first = text.lines().next().unwrap_or_default();
    if text.starts_with("@@") {
        let mut remarks = memchr::memmem::find_iter(text.as_bytes(), b"\n\\");
        let other = remarks.find_map(|at| {
            text[at + 1..].lines().next().filter(|&line| line.trim_end() != NO_LINE_END)
        });
        other.map_or(Ok(Body::Hunks(text)), Err)
    } else if first.starts_with("Binary files ")
        && first.ends_with(" differ")
        && first == text.trim_end()
    {
        Ok(Body::Binary)
    } else {
        Err(first)
    }
}

/// Whether the `notice` that binary files differ names `path`. The old name may be another, and
/// `exists` says whether there is a file at `path` before and after.
pub fn is_notice_of(notice: &str, path: &str, exists: [bool; 2]) -> bool {
    let names = notice.trim_end().trim_start_matches("Binary files ").trim_end_matches(" differ");
    let is_own =
        |label| plain_path(label).strip_suffix(path).is_some_and(|prefix| prefix.len() <= 2);
    names.match_indices(" and ").take(16).any(|(at, and)| {
        match (&names[..at], &names[at + and.len()..], exists) {
            (old, new, [_, false]) => is_own(old) && new == NO_FILE,
            (old, new, [true, true]) => is_own(old) && is_own(new),
            (_, new, [false, true]) => is_own(new),
        }
    })
}

/// The lines about one file.
struct Lines<'a> {
    rest: &'a str,
    /// The last that was looked at, which is to blame if reading stops.
    last: &'a str,
}

impl<'a> Lines<'a> {
    /// Takes the next line if it starts with `label`, and gives the rest of it.
    fn after(&mut self, label: &str) -> Option<&'a str> {
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        let line = line.trim_end_matches('\r');
        if !line.is_empty() {
            self.last = line;
        }
        let value = line.strip_prefix(label)?;
        self.rest = rest;
        Some(value)
    }

    fn file(&mut self) -> Option<FileDiff<'a>> {
        let names = self.after(START)?;
        let first_line = self.last;
        let (mut kind, mut modes) = self.modes()?;
        let (mut detail, mut pair) = (None, None);
        if let Some(score) = self.after("similarity index ") {
            detail = Some(Detail::Score(score.strip_suffix('%')?.parse().ok()?));
            (kind == ChangeKind::Modify).then_some(())?;
            (kind, pair) = match self.after("rename from ") {
                Some(old) => (ChangeKind::Rename, Some([old, self.after("rename to ")?])),
                None => {
                    (ChangeKind::Copy, Some([self.after("copy from ")?, self.after("copy to ")?]))
                }
            };
        } else if self.after("dissimilarity index ").is_some() {
            detail = Some(Detail::Rewrite);
            (kind == ChangeKind::Modify).then_some(())?;
        }
        let Some((mut labels, [old_path, path])) = split_names(names, pair) else {
            self.last = first_line;
            return None;
        };
        let mut ids = [None; 2];
        if let Some(index) = self.after("index ") {
            let (range, same_mode) = index.split_once(' ').unzip();
            let (old, new) = range.unwrap_or(index).split_once("..")?;
            ids = [Some(Prefix::from_hex(old).ok()?), Some(Prefix::from_hex(new).ok()?)];
            if let Some(same) = same_mode {
                (modes == [None; 2]).then_some(())?;
                modes = [Some(octal_mode(same)?); 2];
            }
        }
        match kind {
            ChangeKind::Add => labels[0] = NO_FILE,
            ChangeKind::Delete => labels[1] = NO_FILE,
            _ => {}
        }
        let status = Status { detail, ..kind.into() };
        Some(FileDiff { old_path, path, status, ids, modes, body: self.body(labels)? })
    }

    fn modes(&mut self) -> Option<(ChangeKind, [Option<Mode>; 2])> {
        Some(if let Some(new) = self.after("new file mode ") {
            (ChangeKind::Add, [None, Some(octal_mode(new)?)])
        } else if let Some(old) = self.after("deleted file mode ") {
            (ChangeKind::Delete, [Some(octal_mode(old)?), None])
        } else if let Some(old) = self.after("old mode ") {
            (
                ChangeKind::Modify,
                [Some(octal_mode(old)?), Some(octal_mode(self.after("new mode ")?)?)],
            )
        } else {
            (ChangeKind::Modify, [None; 2])
        })
    }

    fn body(&mut self, [old, new]: [&str; 2]) -> Option<Body<'a>> {
        // A tab follows a name that has a space.
        let is = |said: &str, label| (said.trim_end_matches('\t') == label).then_some(());
        if let Some(said) = self.after("--- ") {
            is(said, old)?;
            is(self.after("+++ ")?, new)?;
            let body = body(self.rest).map_err(|line| self.last = line).ok();
            return body.filter(|body| matches!(body, Body::Hunks(_)));
        } else if self.after("GIT binary patch").is_some() {
            return Some(Body::Encoded);
        }
        let body = match self.after("Binary files ") {
            Some(said) => (said == format!("{old} and {new} differ")).then_some(Body::Binary)?,
            None => Body::None,
        };
        self.rest.trim().is_empty().then_some(body)
    }
}

/// The two halves of `a/old b/new`, and the paths in them. Those are the same unless later lines
/// name a `pair`. A path may have spaces, so only its length tells where it ends.
fn split_names<'a>(names: &'a str, pair: Option<[&str; 2]>) -> Option<([&'a str; 2], [String; 2])> {
    [["a/", "b/"], ["", ""]].into_iter().find_map(|[old_prefix, new_prefix]| {
        let len = pair.map_or(names.len() / 2, |[old, _]| old_prefix.len() + old.len());
        let (old, new) = names.split_at_checked(len)?;
        let new = new.strip_prefix(' ')?;
        let path = |label, prefix| Some(plain_path(label).strip_prefix(prefix)?.to_owned());
        let paths = [path(old, old_prefix)?, path(new, new_prefix)?];
        let fits = pair.map_or(paths[0] == paths[1], |pair| pair.map(plain_path) == paths);
        fits.then_some(([old, new], paths))
    })
}
