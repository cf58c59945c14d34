//! Line ends and `$Id$`, as Git writes them to a work tree or an archive.

use gix::attrs::StateRef;
use gix::bstr::ByteSlice;

use crate::repo::ObjectId;

/// The settings of the Git that made an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnds {
    Lf,
    /// `core.autocrlf=true`: whatever looks like text gets CRLF.
    AutoCrlf,
    /// `core.eol=crlf`, the default on Windows: only what attributes call text gets CRLF.
    EolCrlf,
}

/// What the attributes `text`, `crlf` and `eol` say together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text {
    kind: TextKind,
    /// Whether `eol` asks for CRLF or for LF, if it does.
    wants_crlf: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum TextKind {
    #[default]
    Unspecified,
    Binary,
    Always,
    Auto,
}

impl Text {
    pub(super) fn of(text: StateRef, crlf: StateRef, eol: StateRef) -> Self {
        let is = |state: StateRef, value: &str| state.as_bstr().is_some_and(|found| found == value);
        let parse = |state| match state {
            StateRef::Set => Some((TextKind::Always, None)),
            StateRef::Unset => Some((TextKind::Binary, None)),
            _ if is(state, "input") => Some((TextKind::Always, Some(false))),
            _ if is(state, "auto") => Some((TextKind::Auto, None)),
            _ => None,
        };
        let (kind, implied) = parse(text).or(parse(crlf)).unwrap_or_default();
        let stated = (is(eol, "crlf") || is(eol, "lf")).then_some(is(eol, "crlf"));
        let kind =
            if kind == TextKind::Unspecified && stated.is_some() { TextKind::Always } else { kind };
        Self { kind, wants_crlf: stated.or(implied) }
    }

    /// Whether the file gets CRLF, provided that its content qualifies.
    pub fn may_get_crlf(self, settings: LineEnds) -> bool {
        match self.kind {
            TextKind::Binary => false,
            TextKind::Unspecified => settings == LineEnds::AutoCrlf,
            TextKind::Always | TextKind::Auto => {
                self.wants_crlf.unwrap_or(settings != LineEnds::Lf)
            }
        }
    }
}

/// `content` with CRLF, unless Git would leave it as it is.
pub fn to_crlf(content: &[u8], text: Text, settings: LineEnds) -> Option<Vec<u8>> {
    if !text.may_get_crlf(settings) || text.kind != TextKind::Always && !is_plain_text(content) {
        return None;
    }
    let mut converted = Vec::with_capacity(content.len() + content.len() / 16);
    for line in content.lines_with_terminator() {
        match line.strip_suffix(b"\n").filter(|line| !line.ends_with(b"\r")) {
            Some(line) => converted.extend(line.iter().chain(b"\r\n")),
            None => converted.extend(line),
        }
    }
    (converted.len() > content.len()).then_some(converted)
}

/// Git's guess: no CR, no NUL, and at most one control character for 128 printable ones.
fn is_plain_text(content: &[u8]) -> bool {
    // DOS ended text files with a Ctrl-Z.
    let content = content.strip_suffix(b"\x1a").unwrap_or(content);
    let is_control =
        |byte: &&u8| byte.is_ascii_control() && !matches!(byte, b'\n' | 8 | b'\t' | 0x1b | 0x0c);
    let controls = content.iter().filter(is_control).count();
    let printable = content.len() - controls - memchr::memchr_iter(b'\n', content).count();
    memchr::memchr2(0, b'\r', content).is_none() && printable / 128 >= controls
}

/// Writes `id` into each `$Id$`, and over each earlier expansion. gix does only the former.
pub fn expand_ident(content: &[u8], id: ObjectId) -> Option<Vec<u8>> {
    let mut expanded = Vec::new();
    let mut rest = content;
    while let Some((before, after)) = rest.split_once_str("$Id") {
        expanded.extend(before.iter().chain(b"$Id"));
        rest = after;
        let Some((old, after)) = after.split_once_str("$") else { break };
        let is_ours = match old {
            [] | [b':'] | [b':', _] => true,
            // A space inside marks the id of another version control system.
            [b':', _, inside @ .., _] => !inside.contains(&b' '),
            _ => false,
        };
        if is_ours && !old.contains(&b'\n') {
            expanded.extend(format!(": {id} $").bytes());
            rest = after;
        }
    }
    expanded.extend(rest);
    (expanded != content).then_some(expanded)
}
