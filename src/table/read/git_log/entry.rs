//! Sorts the lines of one commit of a log into cells.

use std::collections::BTreeMap;

use gix::bstr::ByteSlice;

use super::layout::{self, Layout};
use crate::check::git_log::decode_raw;
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::table::cells::diff::{self, HunkHeader};
use crate::table::cells::is_printed_id;
use crate::table::cells::stat::{self, Line};
use crate::table::columns::Fact;
use crate::text::quoted;

const INDENT: &[u8] = b"    ";
/// Far more lines than the signatures of any merge take.
const MAX_HEADERS: usize = 10_000;

/// What `--format` names, the shortest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Oneline,
    Short,
    Medium,
    Full,
    Fuller,
    Raw,
}

/// The headers of each form, in their order and with their facts.
const HEADERS: [(Form, &[(&str, Fact)]); 4] = [
    (Form::Short, &[("Author: ", Fact::Author)]),
    (Form::Medium, &[("Author: ", Fact::Author), ("Date: ", Fact::AuthorTime)]),
    (Form::Full, &[("Author: ", Fact::Author), ("Commit: ", Fact::Committer)]),
    (
        Form::Fuller,
        &[
            ("Author: ", Fact::Author),
            ("AuthorDate: ", Fact::AuthorTime),
            ("Commit: ", Fact::Committer),
            ("CommitDate: ", Fact::CommitterTime),
        ],
    ),
];

/// Lines that Git prints and that no clone can prove: how each starts, what it is, and the way out.
const UNPROVEN: [(&str, &str, &str); 6] = [
    ("\0commit ", "has commits that are parted by NUL", "no -z"),
    ("diff --cc ", "starts a combined diff", "--diff-merges=first-parent"),
    ("diff --combined ", "starts a combined diff", "--diff-merges=first-parent"),
    ("gpg: ", "is what GnuPG made of a signature", "--no-show-signature"),
    ("Notes (", "starts a note of another ref", "--no-notes"),
    ("Reflog: ", "is of a reflog", "no --walk-reflogs"),
];

/// Which of its parts the lines of a commit have reached.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Message,
    Note,
    Stat,
    Diff,
}

pub struct Entry {
    /// `None` if its headers are those of no form.
    pub form: Option<Form>,
    pub has_bare_paths: bool,
    /// Whether a line that is not understood may be the start of another commit.
    pub may_hide_commits: bool,
    cells: BTreeMap<Fact, Vec<u8>>,
    /// The first line that belongs in no cell, and how many come before it.
    stray: Option<(usize, String)>,
    part: Part,
    /// How many lines the last hunk still has on each side.
    left_in_hunk: [usize; 2],
}

impl Entry {
    /// With `lists_paths`, a line of no known form is a path.
    pub fn read(text: &[u8], layout: Layout, lists_paths: bool) -> Self {
        let (form, has_bare_paths, may_hide_commits, cells, stray, left_in_hunk) =
            Default::default();
        let part = if layout.is_oneline { Part::Note } else { Part::Message };
        let mut this =
            Self { form, has_bare_paths, may_hide_commits, cells, stray, part, left_in_hunk };
        let mut lines = text.lines_with_terminator().map(|line| layout.plain(line)).enumerate();
        let first = lines.next().unwrap_or_default().1;
        let width = layout.width(&first);
        if this.first_line(&first[width..], layout).is_none() {
            this.refuse(0, &first);
        }
        let (mut headers, mut is_in_headers) = (Vec::new(), !layout.is_oneline);
        for (number, line) in lines {
            let (graph, text) = line.split_at(width.min(line.len()));
            // A signature has lines of one space. Without a message, no blank line comes before `---`.
            is_in_headers &= (!layout.is_blank(text) || text == b" ") && text != b"---";
            if !layout::has_only_edges(graph) || is_in_headers && headers.len() == MAX_HEADERS {
                this.refuse(number, &line);
            } else if is_in_headers {
                headers.push((number, text.to_vec()));
            } else if this.body_line(text, layout, lists_paths).is_none() {
                this.refuse(number, text);
            }
        }
        if !layout.is_oneline {
            this.headers(&headers);
        }
        this
    }

    /// Why it is no row of a log of this `form`, in which it starts at `line`.
    pub fn fault(&self, form: Option<Form>, line: usize) -> Option<Finding> {
        let finding = match &self.stray {
            Some((before, text)) => stray_finding(line + before, text),
            None if self.form.is_some() && self.form == form => return None,
            None => {
                let message = "the commit has other headers than the rest of the log";
                Finding::new(Code::BadRow, message).hint("it has lost a line; save the log again")
            }
        };
        let commit = self.cells.get(&Fact::Commit).and_then(|id| ObjectId::from_hex(id).ok());
        Some(Finding { commit, ..finding })
    }

    pub fn into_cells(mut self) -> impl Iterator<Item = (Fact, String)> {
        if self.form != Some(Form::Oneline) {
            let message = self.cells.remove(&Fact::Message).unwrap_or_default();
            let message = message.trim_ascii();
            match self.form {
                Some(Form::Short) => self.cells.insert(Fact::Subject, joined(message)),
                _ => self.cells.insert(Fact::Message, message.into()),
            };
        }
        self.cells.into_iter().map(|(fact, bytes)| {
            let text = String::from_utf8(bytes).unwrap_or_else(|error| match fact {
                // Patches and paths are compared with the files as converted in this way.
                Fact::Diff | Fact::Stat => error.as_bytes().to_str_lossy().into(),
                _ => decode_raw(error.as_bytes()).into(),
            });
            (fact, text)
        })
    }

    fn refuse(&mut self, number: usize, line: &[u8]) {
        let mut words = line.split(|byte| !byte.is_ascii_hexdigit());
        self.may_hide_commits |= number > 0 && words.any(|word| word.len() >= 6);
        if self.stray.as_ref().is_none_or(|(first, _)| number < *first) {
            self.stray = Some((number, line.to_str_lossy().into()));
        }
    }

    fn add(&mut self, fact: Fact, parts: &[&[u8]]) {
        let cell = self.cells.entry(fact).or_default();
        parts.iter().for_each(|part| cell.extend_from_slice(part));
    }

    fn first_line(&mut self, text: &[u8], layout: Layout) -> Option<()> {
        let text = match layout.is_oneline {
            true => Some(text).filter(|text| layout::starts_with_id(text))?,
            false => text.strip_prefix(b"commit ").filter(|_| layout::names_commit(text))?,
        };
        let (id, mut rest) = text.split_once_str(" ").unwrap_or((text, b""));
        self.add(Fact::Commit, &[id]);
        if let Some((refs, after)) = decoration(rest) {
            self.add(Fact::Refs, &[refs]);
            rest = after;
        }
        let parent = rest.strip_prefix(b"(from ").and_then(|rest| rest.split_once_str(")"));
        let is_per_parent = parent.is_some_and(|(parent, _)| is_printed_id(&parent.to_str_lossy()));
        if layout.is_oneline && !is_per_parent && !is_of_reflog(&rest.to_str_lossy()) {
            self.form = Some(Form::Oneline);
            self.add(Fact::Subject, &[std::mem::take(&mut rest)]);
        }
        rest.trim_ascii().is_empty().then_some(())
    }

    fn headers(&mut self, mut lines: &[(usize, Vec<u8>)]) {
        let value = |lines: &[(usize, Vec<u8>)], at: usize, label: &str| {
            let text = lines.get(at)?.1.strip_prefix(label.as_bytes())?.trim_ascii();
            (!text.is_empty()).then(|| text.to_vec())
        };
        if let Some(tree) = value(lines, 0, "tree ") {
            self.add(Fact::Tree, &[&tree]);
            return self.raw_headers(&lines[1..]);
        } else if let Some(parents) = value(lines, 0, "Merge: ") {
            self.add(Fact::Parents, &[&parents]);
            lines = &lines[1..];
        }
        let read = |(form, headers): &(Form, &[(&str, Fact)])| {
            let cell = |(at, &(label, fact))| Some((fact, value(lines, at, label)?));
            let cells = Vec::from_iter(headers.iter().enumerate().map_while(cell));
            ((cells.len() == headers.len()).then_some(*form), cells)
        };
        let readings = HEADERS.iter().map(read);
        let best = readings.max_by_key(|(form, cells)| (cells.len(), form.is_some()));
        let (form, cells) = best.unwrap_or_default();
        if let Some((number, line)) = lines.get(cells.len()) {
            self.refuse(*number, line);
        }
        self.form = form;
        self.cells.extend(cells);
    }

    /// The lines after `tree`.
    fn raw_headers(&mut self, lines: &[(usize, Vec<u8>)]) {
        let mut lines = lines.iter().peekable();
        self.add(Fact::Parents, &[]);
        while let Some((_, line)) = lines.next_if(|(_, line)| line.starts_with(b"parent ")) {
            self.add(Fact::Parents, &[&line["parent".len()..]]);
        }
        let people = [
            ("author ", Fact::Author, Fact::AuthorTime),
            ("committer ", Fact::Committer, Fact::CommitterTime),
        ];
        for (label, who, when) in people {
            let Some((number, line)) = lines.next() else { return };
            let parts =
                line.strip_prefix(label.as_bytes()).and_then(|rest| rest.rsplit_once_str("> "));
            let Some((person, time)) = parts else { return self.refuse(*number, line) };
            self.add(who, &[person, b">"]);
            self.add(when, &[time]);
        }
        self.form = Some(Form::Raw);
        self.add(Fact::ExtraHeaders, &[]);
        lines.for_each(|(_, line)| self.add(Fact::ExtraHeaders, &[line, b"\n"]));
    }

    /// `None` if `text` belongs in no cell.
    fn body_line(&mut self, text: &[u8], layout: Layout, lists_paths: bool) -> Option<()> {
        if self.part == Part::Diff || text.starts_with(diff::START.as_bytes()) {
            self.diff_line(text, layout);
            return Some(());
        }
        let prose = match self.part {
            Part::Message => Some(Fact::Message),
            Part::Note => Some(Fact::Note).filter(|note| self.cells.contains_key(note)),
            Part::Stat | Part::Diff => None,
        };
        if let Some((fact, line)) = prose.zip(text.strip_prefix(INDENT)) {
            self.add(fact, &[line, b"\n"]);
        } else if layout.is_blank(text) {
            // An editor may have stripped the indentation of an empty line.
            prose.into_iter().for_each(|fact| self.add(fact, &[b"\n"]));
        } else if text == b"Notes:" && self.part <= Part::Note && prose != Some(Fact::Note) {
            self.part = Part::Note;
            self.add(Fact::Note, &[]);
        } else if text == b"---" && self.part < Part::Stat {
            self.part = Part::Stat;
        } else {
            self.part = Part::Stat;
            match stat::line(&text.to_str_lossy()) {
                Line::Path(path) if !lists_paths || unproven(path).is_some() => return None,
                Line::Path(_) => self.has_bare_paths = true,
                // It leaves edited files out, so alone it would make the log seem to lack them.
                Line::Summary(_) if !self.cells.contains_key(&Fact::Stat) => return None,
                _ => {}
            }
            self.add(Fact::Stat, &[text, b"\n"]);
        }
        Some(())
    }

    /// Only the counts of a hunk tell its last lines from the blank ones that follow.
    fn diff_line(&mut self, text: &[u8], layout: Layout) {
        self.part = Part::Diff;
        let [old, new] = &mut self.left_in_hunk;
        if (*old, *new) != (0, 0) {
            let mark = text.first().copied().unwrap_or(b' ');
            *old = old.saturating_sub(usize::from(b" -".contains(&mark)));
            *new = new.saturating_sub(usize::from(b" +".contains(&mark)));
        } else if let Some(header) = HunkHeader::parse(text) {
            self.left_in_hunk = header.lines;
        } else if layout.is_blank(text) {
            return;
        }
        // The check of the diff must know that a CR may have been taken for part of a line end.
        self.add(Fact::Diff, &[text, if layout.has_crlf { b"\r\n" } else { b"\n" }]);
    }
}

/// What is between the parentheses that `text` starts with, if that may be refs, and what follows.
fn decoration(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_prefix(b"(")?;
    let (refs, rest) =
        text.split_once_str(") ").or_else(|| Some((text.strip_suffix(b")")?, b"")))?;
    let is_name = |item: &[u8]| {
        let name = item.strip_prefix(b"tag: ").or(item.strip_prefix(b"HEAD -> ")).unwrap_or(item);
        !name.is_empty() && !name.contains(&b' ')
    };
    refs.split_str(", ").all(is_name).then_some((refs, rest))
}

/// Whether `text` starts as `HEAD@{1}: ` does.
fn is_of_reflog(text: &str) -> bool {
    text.split(' ').next().is_some_and(|word| word.contains("@{") && word.ends_with("}:"))
}

/// The lines of a paragraph as `%s` joins them.
fn joined(paragraph: &[u8]) -> Vec<u8> {
    Vec::from_iter(paragraph.trim_ascii().lines().map(<[u8]>::trim_ascii_end)).join(&b' ')
}

/// What `line` is and the way out, if Git prints it but no clone can prove it.
fn unproven(line: &str) -> Option<(&'static str, &'static str)> {
    let known = UNPROVEN.iter().find(|(start, ..)| line.starts_with(start));
    let known = known.map(|&(_, what, option)| (what, option));
    let is_share =
        |word: &str| word.strip_suffix('%').is_some_and(|share| share.parse::<f32>().is_ok());
    known.or(match Vec::from_iter(line.split_whitespace().take(3))[..] {
        [_, "(from", ..] | [_, _, "(from"] => {
            Some(("compares a merge with each parent in turn", "--diff-merges=first-parent"))
        }
        ["commit", own, other] if is_printed_id(own) && is_printed_id(other) => {
            Some(("names further commits", "no --parents or --children"))
        }
        ["commit", "<" | ">" | "-" | "=", own] | ["<" | ">" | "-" | "=", own, ..]
            if is_printed_id(own) =>
        {
            Some(("marks a side of a range", "no --left-right or --boundary"))
        }
        [share, ..] if line.starts_with(' ') && line.ends_with('/') && is_share(share) => {
            Some(("is the share of a directory", "no --dirstat"))
        }
        [id, word, ..] if is_printed_id(id) && is_of_reflog(word) => {
            Some(("is of a reflog", "no --walk-reflogs"))
        }
        _ if line == " ..." => Some(("stands for further files", "no --stat-count")),
        _ => None,
    })
}

fn stray_finding(line: usize, text: &str) -> Finding {
    let finding = match unproven(text) {
        Some((what, option)) => Finding::new(
            Code::UnreadCommit,
            format!("line {line} {what}, so its commit is not checked"),
        )
        .hint(format!("have `git log` write it with {option}")),
        None => {
            let message = format!("line {line} is no known part of a log: {}", quoted(text));
            let hint = "remove the line; if Git printed it, save the log without that option";
            Finding::new(Code::BadRow, message).hint(hint)
        }
    };
    finding.claimed(text)
}
