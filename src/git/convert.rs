//! Line ends and `$Id$`, as Git writes them to a work tree or an archive.

use gix::attrs::StateRef;
use gix::bstr::ByteSlice;
use gix::filter::plumbing::eol::{self, AttributesDigest, AutoCrlf, Configuration, Mode};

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

impl LineEnds {
    fn configuration(self) -> Configuration {
        let auto_crlf = if self == Self::AutoCrlf { AutoCrlf::Enabled } else { AutoCrlf::Disabled };
        let eol = if self == Self::EolCrlf { Mode::CrLf } else { Mode::Lf };
        Configuration { auto_crlf, eol: Some(eol) }
    }
}

/// What the attributes `text`, `crlf` and `eol` say together, if anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text(Option<AttributesDigest>);

impl Text {
    pub(super) fn of(text: StateRef, crlf: StateRef, eol: StateRef) -> Self {
        use AttributesDigest as Digest;

        let is = |state: StateRef, value: &str| state.as_bstr().is_some_and(|found| found == value);
        let parse = |state| match state {
            StateRef::Set => Some(Digest::Text),
            StateRef::Unset => Some(Digest::Binary),
            _ if is(state, "input") => Some(Digest::TextInput),
            _ if is(state, "auto") => Some(Digest::TextAuto),
            _ => None,
        };
        Self(match parse(text).or(parse(crlf)) {
            Some(Digest::Binary) => Some(Digest::Binary),
            Some(Digest::TextAuto) if is(eol, "lf") => Some(Digest::TextAutoInput),
            Some(Digest::TextAuto) if is(eol, "crlf") => Some(Digest::TextAutoCrlf),
            _ if is(eol, "lf") => Some(Digest::TextInput),
            _ if is(eol, "crlf") => Some(Digest::TextCrlf),
            digest => digest,
        })
    }

    fn digest(self, settings: LineEnds) -> AttributesDigest {
        self.0.unwrap_or(settings.configuration().auto_crlf.into())
    }

    /// Whether the file gets CRLF, provided that its content qualifies.
    pub fn may_get_crlf(self, settings: LineEnds) -> bool {
        self.digest(settings).to_eol(settings.configuration()) == Some(Mode::CrLf)
    }
}

/// `content` with CRLF, unless Git would leave it as it is.
pub fn to_crlf(content: &[u8], text: Text, settings: LineEnds) -> Option<Vec<u8>> {
    let mut converted = Vec::new();
    let (digest, configuration) = (text.digest(settings), settings.configuration());
    // This fails only when memory runs out.
    let has_changed =
        eol::convert_to_worktree(content, digest, &mut converted, configuration).ok()?;
    has_changed.then_some(converted)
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
