//! How a log was printed and saved, and where each of its commits starts.

use std::borrow::Cow;

use gix::bstr::ByteSlice;

use crate::table::cells::looks_like_id;

/// What `--graph` draws between commits.
const EDGES: &[u8] = b"|\\/_ ";
/// What it adds on the line of a commit: the commit itself, and the edges of an octopus merge.
const NODES: &[u8] = b"*-.";
/// Git abbreviates no id further, unless it is told to.
const SHORTEST_ID: usize = 7;

#[derive(Clone, Copy)]
pub(in crate::table::read) struct Layout {
    pub is_oneline: bool,
    pub has_graph: bool,
    /// Whether its line ends were converted.
    pub has_crlf: bool,
    is_coloured: bool,
    /// Whether spaces fill up each line, as in a copy from a terminal.
    is_padded: bool,
}

impl Layout {
    /// The layout of the log that starts with `head`, if that is one. A prompt or a title may come
    /// first, and the first commit may be the damaged one.
    pub fn of(head: &[u8]) -> Option<Self> {
        const LINES: usize = 6;
        let lines = head.lines_with_terminator().filter(|line| !line.trim_ascii().is_empty());
        let lines = Vec::from_iter(lines.take(LINES));
        let is_coloured = lines.iter().any(|line| line.contains_str("\x1b["));
        let has_crlf = lines.first()?.ends_with(b"\r\n");
        let is_padded = lines.len() > 2
            && lines.iter().flat_map(|line| line.lines()).all(|line| line.ends_with(b" "));
        let bare = Self { is_oneline: false, has_graph: false, has_crlf, is_coloured, is_padded };
        let lines = Vec::from_iter(lines.iter().map(|line| bare.plain(line)));
        for (at, line) in lines.iter().enumerate() {
            let (graph, text) = line.split_at(graph_len(line));
            let has_graph = graph.contains(&b'*');
            let has_header = |line: &Cow<'_, [u8]>| is_first_header(&line[graph_len(line)..]);
            let is_start = has_graph || graph.is_empty();
            if is_start && names_commit(text) && lines[at + 1..].iter().take(2).any(has_header) {
                return Some(Self { has_graph, ..bare });
            }
            let layout = Self { is_oneline: true, has_graph, ..bare };
            if is_start && starts_with_id(text) && layout.has_plain_id(head, at) {
                return Some(layout);
            } else if at > 0 && has_header(line) && head.contains_str("commit ") {
                return Some(Self { has_graph: !graph.is_empty(), ..bare });
            } else if !has_graph && text.iter().any(|byte| b",\t;|\x1f\0\"{".contains(byte)) {
                // It is a row of a table, whose cells may well quote a log.
                let is_damaged_commit = at == 0 && lines.get(1).is_some_and(has_header);
                is_damaged_commit.then_some(())?;
            }
        }
        None
    }

    /// Whether some line starts with an id that is no date and no word, or all start with any id. Below
    /// `titles`, it takes two.
    fn has_plain_id(self, head: &[u8], titles: usize) -> bool {
        let has_id = |line: &&[u8]| {
            let line = self.plain(line);
            let word = line[graph_len(&line)..].split_once_str(" ").map(|(word, _)| word);
            word.is_some_and(|word| looks_like_id(&word.to_str_lossy()))
        };
        let lines = || head.lines_with_terminator().take(256);
        // The few ids of a short log may have no letter.
        let is_of_log = |line: &[u8]| {
            let line = self.plain(line);
            line.starts_with(b" ")
                || self.is_blank(&line)
                || starts_with_id(&line[self.width(&line)..])
        };
        lines().filter(has_id).count() > titles.min(1) || lines().all(is_of_log)
    }

    /// `line` without its colours, its padding and its line end.
    pub fn plain(self, line: &[u8]) -> Cow<'_, [u8]> {
        let mut rest = line.strip_suffix(b"\n").unwrap_or(line);
        if self.has_crlf {
            rest = rest.strip_suffix(b"\r").unwrap_or(rest);
        }
        if self.is_padded {
            rest = rest.trim_end_with(|c| c == ' ');
        }
        if !self.is_coloured {
            return rest.into();
        }
        let mut plain = Vec::with_capacity(rest.len());
        while let Some((before, code)) = rest.split_once_str("\x1b[") {
            plain.extend_from_slice(before);
            let len = code.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b';');
            rest = code[len.count()..].strip_prefix(b"m").unwrap_or_else(|| {
                plain.extend_from_slice(b"\x1b[");
                code
            });
        }
        plain.extend_from_slice(rest);
        plain.into()
    }

    /// How many columns the graph takes in all lines of the commit that starts with `line`.
    pub fn width(self, line: &[u8]) -> usize {
        if self.has_graph { graph_len(line) } else { 0 }
    }

    /// The length of the commit with which `text` starts, if its end is in sight.
    pub fn entry_len(self, text: &[u8], is_whole: bool) -> Option<usize> {
        let mut lines = text.lines_with_terminator();
        let first = lines.next().unwrap_or_default();
        let (width, mut len) = (self.width(&self.plain(first)), first.len());
        // Where the last line starts, if a blank one comes before it.
        let (mut after_blank, mut is_blank) = (None, false);
        for line in lines.take_while(|line| is_whole || line.ends_with(b"\n")) {
            let plain = self.plain(line);
            if self.starts_commit(&plain, width) {
                return Some(len);
            } else if let Some(start) = after_blank
                && !self.is_oneline
                && plain.get(width..).is_some_and(is_first_header)
            {
                // The line that should name this commit is damaged.
                return Some(start);
            }
            after_blank = is_blank.then_some(len);
            is_blank = self.is_blank(&plain);
            len += line.len();
        }
        is_whole.then_some(len)
    }

    /// Whether `line` is empty but for the graph.
    pub fn is_blank(self, line: &[u8]) -> bool {
        line.iter().all(|byte| if self.has_graph { EDGES.contains(byte) } else { *byte == b' ' })
    }

    /// `width` is that of the graph beside the commit before.
    fn starts_commit(self, line: &[u8], width: usize) -> bool {
        let (graph, text) = line.split_at(self.width(line));
        // A star further right is text, as in a message that lists commits.
        let has_node = || graph.find_byte(b'*').is_some_and(|column| column <= width);
        match self {
            Self { has_graph: true, .. } => has_node(),
            Self { is_oneline: true, .. } => starts_with_id(text) || starts_with_damaged_id(text),
            _ => names_commit(text),
        }
    }
}

/// Whether `graph` is what may stand beside a line of a commit but its first.
pub fn has_only_edges(graph: &[u8]) -> bool {
    graph.iter().all(|byte| EDGES.contains(byte))
}

fn graph_len(line: &[u8]) -> usize {
    line.iter().take_while(|byte| EDGES.contains(byte) || NODES.contains(byte)).count()
}

/// Whether `text` is what follows the line that names a commit.
fn is_first_header(text: &[u8]) -> bool {
    let ids = text.strip_prefix(b"Merge: ").or(text.strip_prefix(b"tree "));
    text.starts_with(b"Author: ") || ids.is_some_and(|ids| digits_of_first_word(ids) >= SHORTEST_ID)
}

fn digits_of_first_word(text: &[u8]) -> usize {
    let digits = text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    if matches!(text.get(digits), None | Some(b' ')) { digits } else { 0 }
}

pub fn names_commit(text: &[u8]) -> bool {
    text.strip_prefix(b"commit ").is_some_and(|id| digits_of_first_word(id) >= 4)
}

pub fn starts_with_id(text: &[u8]) -> bool {
    digits_of_first_word(text) >= SHORTEST_ID && text.contains(&b' ')
}

/// Whether the first word would be an id but for one character.
fn starts_with_damaged_id(text: &[u8]) -> bool {
    text.split_once_str(" ").is_some_and(|(word, _)| {
        word.len() >= SHORTEST_ID
            && word.iter().all(u8::is_ascii_alphanumeric)
            && word.iter().any(u8::is_ascii_digit)
            && word.iter().filter(|byte| !byte.is_ascii_hexdigit()).count() == 1
    })
}
