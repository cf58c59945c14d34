//! The placeholders of `git log --format` that follow from the commit object.

use gix::bstr::ByteSlice;
use jiff::Timestamp;

use crate::git::encoding::decode;
use crate::repo::Commit;

pub enum Known {
    Exactly(Vec<u8>),
    /// Other values may be genuine too, but cannot be proven.
    Probably(Vec<u8>),
}

pub struct Placeholders {
    pub commit: Commit,
    /// Git writes UTC as `Z` since version 2.45, and as `+00:00` before.
    pub writes_z: bool,
    headers: Vec<u8>,
    message: Vec<u8>,
    /// Whether the text is in an encoding that Git's iconv may know, and we do not.
    is_undecoded: bool,
}

/// `%n` or `%xNN`, after the `%`: its byte and its length.
pub fn literal(name: &[u8]) -> Option<(u8, usize)> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    match name {
        [b'n', ..] => Some((b'\n', 1)),
        [b'x', high, low, ..] => Some(((digit(high)? * 16 + digit(low)?) as u8, 3)),
        _ => None,
    }
}

fn header<'a>(headers: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let lines = headers.split_str("\n").take_while(|line| !line.is_empty());
    lines.filter_map(|line| line.strip_prefix(name.as_bytes())?.strip_prefix(b" ")).last()
}

impl Placeholders {
    pub fn new(commit: &Commit) -> Self {
        let raw = commit.rest().split_str("\0").next().unwrap_or_default();
        let decoded = header(raw, "encoding").and_then(|name| decode(raw, name));
        let text = decoded.as_deref().unwrap_or(raw);
        let (headers, message) = text.split_once_str("\n\n").unwrap_or((text, b""));
        Self {
            commit: commit.clone(),
            writes_z: true,
            headers: headers.to_vec(),
            message: message.to_vec(),
            is_undecoded: header(raw, "encoding").is_some() && decoded.is_none() && !raw.is_ascii(),
        }
    }

    /// The value and the length of the placeholder at the start of `name`.
    pub fn expand(&self, name: &[u8]) -> Option<(Known, usize)> {
        let exactly = |value: &[u8], len| Some((Known::Exactly(value.to_vec()), len));
        if let Some((byte, len)) = literal(name) {
            return exactly(&[byte], len);
        }
        // An archive has no colours.
        let colours = ["Cred", "Cgreen", "Cblue", "Creset", "C(auto)"];
        if let Some(colour) = colours.iter().find(|colour| name.starts_with(colour.as_bytes())) {
            return exactly(b"", colour.len());
        }
        let Commit { id, tree, parents, .. } = &self.commit;
        match name {
            [b'H', ..] => exactly(id.to_string().as_bytes(), 1),
            [b'T', ..] => exactly(tree.to_string().as_bytes(), 1),
            [b'P', ..] => {
                exactly(&gix::bstr::join(" ", parents.iter().map(ToString::to_string)), 1)
            }
            [b'm', ..] => exactly(b">", 1),
            [b'g', b'd' | b'D' | b's' | b'n' | b'N' | b'e' | b'E', ..] => exactly(b"", 2),
            [b'e', ..] => exactly(self.encoding().unwrap_or_default().as_bytes(), 1),
            [b'a', part, ..] => Some((self.person("author", *part)?, 2)),
            [b'c', part, ..] => Some((self.person("committer", *part)?, 2)),
            [part @ (b'B' | b's' | b'f' | b'b'), ..] => {
                Some((self.text(self.message_part(*part)), 1))
            }
            _ => None,
        }
    }

    pub fn encoding(&self) -> Option<&str> {
        header(&self.headers, "encoding")?.to_str().ok()
    }

    fn text(&self, value: Vec<u8>) -> Known {
        if self.is_undecoded { Known::Probably(value) } else { Known::Exactly(value) }
    }

    fn message_part(&self, part: u8) -> Vec<u8> {
        let is_blank = |line: &&[u8]| trim_end(line).is_empty();
        let mut lines = self.message.lines_with_terminator().skip_while(is_blank);
        match part {
            b's' => gix::bstr::join(" ", lines.take_while(|line| !is_blank(line)).map(trim_end)),
            b'b' => {
                gix::bstr::concat(lines.skip_while(|line| !is_blank(line)).skip_while(is_blank))
            }
            b'f' => file_name_of(lines.next().unwrap_or_default()),
            _ => self.message.clone(),
        }
    }

    fn person(&self, role: &str, part: u8) -> Option<Known> {
        let (name, rest) = header(&self.headers, role)?.split_once_str("<")?;
        let (email, _) = rest.split_once_str(">")?;
        let value = match part.to_ascii_lowercase() {
            b'n' => trim_end(name),
            b'e' => email,
            b'l' => email.split_str("@").next()?,
            _ => return date(rest.rsplit_once_str(">")?.1.to_str().ok()?, part, self.writes_z),
        };
        // A capital asks for the mailmap, which is whatever the other clone had.
        let value = value.to_vec();
        Some(if part.is_ascii_uppercase() { Known::Probably(value) } else { self.text(value) })
    }
}

/// Git's idea of white space has no form feed.
fn trim_end(line: &[u8]) -> &[u8] {
    line.trim_end_with(|c| matches!(c, ' ' | '\t' | '\r' | '\n'))
}

/// `%f`: the words of `subject` joined by dashes.
fn file_name_of(subject: &[u8]) -> Vec<u8> {
    let words = subject.split(|byte| !byte.is_ascii_alphanumeric() && !b"._".contains(byte));
    let mut name = gix::bstr::join("-", words.filter(|word| !word.is_empty()));
    name.dedup_by(|a, b| *a == b'.' && *b == b'.');
    name.trim_end_with(|c| c == '.' || c == '-').to_vec()
}

/// Formats a time such as `1697466167 +0200`.
fn date(raw: &str, part: u8, writes_z: bool) -> Option<Known> {
    let (digits, zone) = raw.trim().split_once(' ')?;
    let (seconds, zone) =
        (i64::from(digits.parse::<u32>().ok()?), i64::from(zone.parse::<i16>().ok()?));
    let local = Timestamp::from_second(seconds + (zone / 100 * 60 + zone % 100) * 60).ok()?;
    let with_zone = |format: &str| format!("{} {zone:+05}", local.strftime(format));
    let text = match part {
        b't' => digits.to_owned(),
        b's' => local.strftime("%Y-%m-%d").to_string(),
        b'd' => with_zone("%a %b %-d %H:%M:%S %Y"),
        b'D' => with_zone("%a, %-d %b %Y %H:%M:%S"),
        b'i' => with_zone("%Y-%m-%d %H:%M:%S"),
        b'I' if zone == 0 && writes_z => local.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        b'I' => {
            let mut text = format!("{}{zone:+05}", local.strftime("%Y-%m-%dT%H:%M:%S"));
            text.insert(text.len() - 2, ':');
            text
        }
        _ => return None,
    };
    Some(Known::Exactly(text.into()))
}
