//! Cuts a file into fixed text and the placeholders that the commit alone does not settle.

use gix::bstr::ByteSlice;

use super::describe::DescribeOptions;
use super::placeholders::{Known, Placeholders};
use super::style::DecorationStyle;
use crate::git::encoding::encode;
use crate::repo::{Commit, ObjectId};

/// A file may have this many open placeholders; the rest of it counts as one unknown.
const MAX_SEGMENTS: usize = 4096;

pub enum Segment<'a> {
    Fixed(Vec<u8>),
    Open { value: OpenValue, source: &'a [u8] },
}

pub enum OpenValue {
    /// What a mailmap or another iconv could change.
    Probably(Vec<u8>),
    Abbreviation(ObjectId),
    Decorations(DecorationStyle),
    Description(DescribeOptions),
    /// What we cannot work out, such as a relative date, a signature's status or padded text.
    Unknown,
}

impl<'a> Segment<'a> {
    pub fn fixed(&self) -> Option<&[u8]> {
        if let Self::Fixed(text) = self { Some(text) } else { None }
    }

    fn text_mut(&mut self) -> Option<&mut Vec<u8>> {
        match self {
            Self::Fixed(text) | Self::Open { value: OpenValue::Probably(text), .. } => Some(text),
            Self::Open { .. } => None,
        }
    }

    pub fn may_span_lines(&self) -> bool {
        match self {
            Self::Open { value: OpenValue::Probably(value), .. } => value.contains(&b'\n'),
            Self::Open { value: OpenValue::Decorations(style), .. } => style.has_newline(),
            Self::Open { value, .. } => matches!(value, OpenValue::Unknown),
            Self::Fixed(_) => false,
        }
    }
}

/// The segments of `template`, beginning and ending with a fixed one. Fails if the text that
/// follows from the commit is already far longer than `allowance`.
pub fn parse<'a>(
    mut template: &'a [u8],
    known: &Placeholders,
    allowance: usize,
) -> Option<Vec<Segment<'a>>> {
    let (segments, fixed, allowance) = (Vec::new(), Vec::new(), Some(allowance * 4 + 4096));
    let mut parser = TemplateParser { known, segments, fixed, allowance, has_read_commit: false };
    while let Some((before, rest)) = template.split_once_str("$Format:")
        && let Some((format, after)) = rest.split_once_str("$")
    {
        parser.text(before);
        // To Git, a format is a C string.
        parser.format(format.split_once_str("\0").map_or(format, |(format, _)| format));
        template = after;
        if parser.segments.len() > MAX_SEGMENTS {
            parser.open(OpenValue::Unknown, std::mem::take(&mut template));
        }
    }
    parser.text(template);
    parser.segments.push(Segment::Fixed(parser.fixed));
    parser.allowance.map(|_| parser.segments)
}

struct TemplateParser<'a, 'commit> {
    known: &'commit Placeholders,
    segments: Vec<Segment<'a>>,
    /// The text since the last open segment.
    fixed: Vec<u8>,
    /// How much more text may be built, until there was too much.
    allowance: Option<usize>,
    /// Whether the current format has made Git read the commit's text.
    has_read_commit: bool,
}

impl<'a> TemplateParser<'a, '_> {
    fn text(&mut self, text: &[u8]) {
        self.spend(text.len());
        self.fixed.extend(text);
    }

    fn spend(&mut self, bytes: usize) {
        self.allowance = self.allowance.and_then(|allowance| allowance.checked_sub(bytes));
    }

    fn open(&mut self, value: OpenValue, source: &'a [u8]) {
        self.segments.push(Segment::Fixed(std::mem::take(&mut self.fixed)));
        self.segments.push(Segment::Open { value, source });
    }

    /// Takes the text between `$Format:` and `$`.
    fn format(&mut self, mut format: &'a [u8]) {
        while let Some(start) = format.find_byte(b'%') {
            self.text(&format[..start]);
            format = &format[start..];
            let may_go_on = self.allowance.is_some() && self.segments.len() <= MAX_SEGMENTS;
            match may_go_on.then(|| self.placeholder(format)).flatten() {
                Some(len) => format = &format[len..],
                None => self.open(OpenValue::Unknown, std::mem::take(&mut format)),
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
        let Some(name) = self.known.encoding() else { return };
        self.segments.push(Segment::Fixed(std::mem::take(&mut self.fixed)));
        let mut texts: Vec<_> = self.segments.iter_mut().filter_map(Segment::text_mut).collect();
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
        if let Some((known, len)) = self.known.expand(name) {
            let led =
                |value: Vec<u8>| if value.is_empty() { value } else { [lead, &value].concat() };
            match known {
                Known::Exactly(value) => self.text(&led(value)),
                Known::Probably(value) => {
                    self.spend(value.len());
                    self.open(OpenValue::Probably(led(value)), &format[..head + len]);
                }
            }
            return Some(head + len);
        }
        let Commit { id, tree, parents, .. } = &self.known.commit;
        let (values, len) = match name {
            [b'h', ..] => (vec![OpenValue::Abbreviation(*id)], 1),
            [b't', ..] => (vec![OpenValue::Abbreviation(*tree)], 1),
            [b'p', ..] => (parents.iter().copied().map(OpenValue::Abbreviation).collect(), 1),
            _ if !lead.is_empty() => return None,
            [b'd', ..] => (vec![OpenValue::Decorations(DecorationStyle::default())], 1),
            [b'D', ..] => (vec![OpenValue::Decorations(DecorationStyle::bare())], 1),
            [b'(', rest @ ..] => {
                let (call, _) = rest.split_once_str(")")?;
                (vec![function(call)?], call.len() + 2)
            }
            [b'a' | b'c', b'r' | b'h' | b'd' | b'D' | b'i' | b'I' | b's' | b't', ..]
            | [b'G', _, ..] => (vec![OpenValue::Unknown], 2),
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
fn function(call: &[u8]) -> Option<OpenValue> {
    match call.split_once_str(":").unwrap_or((call, b"")) {
        (b"describe", options) => DescribeOptions::parse(options).map(OpenValue::Description),
        (b"decorate", options) => {
            DecorationStyle::with_options(options).map(OpenValue::Decorations)
        }
        _ => None,
    }
}
