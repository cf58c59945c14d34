//! Cuts a file into fixed text and the placeholders that the commit alone does not settle.

use gix::bstr::ByteSlice;

use super::commit_text::{CommitText, Known};
use super::style::Style;
use crate::repo::ObjectId;
use crate::source::export::encoding::encode;

/// A file may have this many open placeholders; the rest of it counts as one unknown.
const MAX_PIECES: usize = 4096;

pub enum Piece<'a> {
    Fixed(Vec<u8>),
    Open { value: Value, source: &'a [u8] },
}

pub enum Value {
    /// What a mailmap or another iconv could change.
    Probably(Vec<u8>),
    Abbreviation(ObjectId),
    Decorations(Style),
    Description,
    /// What we cannot work out, such as a relative date, a signature's status or padded text.
    Unknown,
}

impl<'a> Piece<'a> {
    pub fn fixed(&self) -> Option<&[u8]> {
        if let Self::Fixed(text) = self { Some(text) } else { None }
    }

    fn text_mut(&mut self) -> Option<&mut Vec<u8>> {
        match self {
            Self::Fixed(text) | Self::Open { value: Value::Probably(text), .. } => Some(text),
            Self::Open { .. } => None,
        }
    }

    pub fn placeholder(&self) -> Option<&'a [u8]> {
        if let Self::Open { source, .. } = self { Some(source) } else { None }
    }

    pub fn may_span_lines(&self) -> bool {
        match self {
            Self::Open { value: Value::Probably(value), .. } => value.contains(&b'\n'),
            Self::Open { value: Value::Decorations(style), .. } => style.has_newline(),
            Self::Open { value, .. } => matches!(value, Value::Unknown),
            Self::Fixed(_) => false,
        }
    }
}

/// The pieces of `template`, beginning and ending with a fixed one. Fails if the text that
/// follows from the commit is already far longer than `room`.
pub fn parse<'a>(
    mut template: &'a [u8],
    commit: &CommitText,
    room: usize,
) -> Option<Vec<Piece<'a>>> {
    let mut parser = Parser {
        commit,
        pieces: Vec::new(),
        fixed: Vec::new(),
        room: Some(room * 4 + 4096),
        has_read_commit: false,
    };
    while let Some((before, rest)) = template.split_once_str("$Format:")
        && let Some((format, after)) = rest.split_once_str("$")
    {
        parser.text(before);
        // To Git, a format is a C string.
        parser.format(format.split_once_str("\0").map_or(format, |(format, _)| format));
        template = after;
        if parser.pieces.len() > MAX_PIECES {
            parser.open(Value::Unknown, std::mem::take(&mut template));
        }
    }
    parser.text(template);
    parser.pieces.push(Piece::Fixed(parser.fixed));
    parser.room.map(|_| parser.pieces)
}

struct Parser<'a, 'commit> {
    commit: &'commit CommitText,
    pieces: Vec<Piece<'a>>,
    /// The text since the last open piece.
    fixed: Vec<u8>,
    /// How much more text may be built, until there was too much.
    room: Option<usize>,
    /// Whether the current format has made Git read the commit's text.
    has_read_commit: bool,
}

impl<'a> Parser<'a, '_> {
    fn text(&mut self, text: &[u8]) {
        self.spend(text.len());
        self.fixed.extend(text);
    }

    fn spend(&mut self, bytes: usize) {
        self.room = self.room.and_then(|room| room.checked_sub(bytes));
    }

    fn open(&mut self, value: Value, source: &'a [u8]) {
        self.pieces
            .extend([Piece::Fixed(std::mem::take(&mut self.fixed)), Piece::Open { value, source }]);
    }

    /// Takes the text between `$Format:` and `$`.
    fn format(&mut self, mut format: &'a [u8]) {
        while let Some(start) = format.find_byte(b'%') {
            self.text(&format[..start]);
            format = &format[start..];
            let may_go_on = self.room.is_some() && self.pieces.len() <= MAX_PIECES;
            match may_go_on.then(|| self.placeholder(format)).flatten() {
                Some(len) => format = &format[len..],
                None => self.open(Value::Unknown, std::mem::take(&mut format)),
            }
        }
        self.text(format);
        if std::mem::take(&mut self.has_read_commit) {
            self.reencode();
        }
    }

    /// After a format that reads the commit's text, Git converts all of the file so far to the
    /// commit's encoding, if all of it can be converted.
    fn reencode(&mut self) {
        let Some(name) = self.commit.encoding() else { return };
        self.pieces.push(Piece::Fixed(std::mem::take(&mut self.fixed)));
        let mut texts: Vec<_> = self.pieces.iter_mut().filter_map(Piece::text_mut).collect();
        let encoded = |text: &[u8]| encode(text, name)?.pop().filter(|encoded| encoded != text);
        if encoded(&gix::bstr::concat(&texts)).is_some() {
            for text in &mut texts {
                **text = encoded(text).unwrap_or_else(|| std::mem::take(text));
            }
        }
    }

    /// Takes the placeholder at the start of `format` and returns its length, unless the rest of
    /// the format is beyond us.
    fn placeholder(&mut self, format: &'a [u8]) -> Option<usize> {
        let (lead, name): (&[u8], _) = match &format[1..] {
            [b'%', ..] => {
                self.text(b"%");
                return Some(2);
            }
            [b'+', name @ ..] => (b"\n", name),
            [b' ', name @ ..] => (b" ", name),
            [b'-', ..] => return None,
            name => (b"", name),
        };
        let head = format.len() - name.len();
        self.has_read_commit |=
            name.first().is_some_and(|first| !b"nxCHhTtPpmdDSgNG(".contains(first));
        if let Some((known, len)) = self.commit.expand(name) {
            let led =
                |value: Vec<u8>| if value.is_empty() { value } else { [lead, &value].concat() };
            match known {
                Known::Exactly(value) => self.text(&led(value)),
                Known::Probably(value) => {
                    self.spend(value.len());
                    self.open(Value::Probably(led(value)), &format[..head + len]);
                }
            }
            return Some(head + len);
        }
        let (values, len) = match name {
            [b'h', ..] => (vec![Value::Abbreviation(self.commit.id)], 1),
            [b't', ..] => (vec![Value::Abbreviation(self.commit.tree)], 1),
            [b'p', ..] => {
                (self.commit.parents.iter().copied().map(Value::Abbreviation).collect(), 1)
            }
            _ if !lead.is_empty() => return None,
            [b'd', ..] => (vec![Value::Decorations(Style::default())], 1),
            [b'D', ..] => (vec![Value::Decorations(Style::bare())], 1),
            [b'(', rest @ ..] => {
                let (call, _) = rest.split_once_str(")")?;
                (vec![function(call)?], call.len() + 2)
            }
            [b'a' | b'c', b'r' | b'h' | b'd' | b'D' | b'i' | b'I' | b's' | b't', ..]
            | [b'G', _, ..] => (vec![Value::Unknown], 2),
            [b'a' | b'c' | b'C' | b'w' | b'<' | b'>', ..] => return None,
            // Git copies what is no placeholder.
            _ => {
                self.text(b"%");
                return Some(1);
            }
        };
        for (at, value) in values.into_iter().enumerate() {
            self.text(if at == 0 { lead } else { b" " });
            self.open(value, &format[..head + len]);
        }
        Some(head + len)
    }
}

/// A placeholder in parentheses, such as `describe:tags=true`.
fn function(call: &[u8]) -> Option<Value> {
    match call.split_once_str(":").unwrap_or((call, b"")) {
        (b"describe", _) => Some(Value::Description),
        (b"decorate", options) => Style::with_options(options).map(Value::Decorations),
        _ => None,
    }
}
