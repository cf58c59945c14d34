//! A commit's people and message as JGit reads them, also where the commit is malformed.

use std::borrow::Cow;

use gix::bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memchr2};

use super::{UnsupportedEncoding, decode_field};
use crate::repo::Commit;
use crate::time::{Time, Zone};

pub(crate) type TextField<'a> = Result<Cow<'a, str>, UnsupportedEncoding>;

/// Turns a name, an email or a message into text, given the commit's `encoding` header.
pub(crate) type Decode = for<'a> fn(&'a [u8], Option<&str>) -> TextField<'a>;

pub(crate) struct CommitText<'a> {
    pub author: Option<Person<'a>>,
    pub committer: Option<Person<'a>>,
    pub message: TextField<'a>,
}

pub(crate) struct Person<'a> {
    pub name: TextField<'a>,
    pub email: TextField<'a>,
    pub time: Time,
}

impl<'a> CommitText<'a> {
    pub fn of(commit: &'a Commit) -> Self {
        Self::decoded_by(decode_field, commit)
    }

    /// For another server, which differs only in how it decodes.
    pub fn decoded_by(decode: Decode, commit: &'a Commit) -> Self {
        let rest = commit.rest();
        let mut line_starts = [0].into_iter().chain(memchr_iter(b'\n', rest).map(|end| end + 1));
        let mut encoding = None;
        let blank = line_starts.find(|&start| {
            // JGit gives up at the first header that starts with `e`, whichever it is.
            encoding = encoding.or((rest.get(start) == Some(&b'e')).then_some(start));
            rest.get(start) == Some(&b'\n')
        });
        // JGit takes the last byte of a commit without a message for a newline.
        let (headers, message) = match blank {
            Some(blank) => (&rest[..blank], &rest[blank + 1..]),
            None => (&rest[..rest.len().saturating_sub(1)], &[][..]),
        };
        let encoding = encoding.and_then(|start| headers[start..].split_str("\n").next());
        let encoding = encoding
            .and_then(|line| line.strip_prefix(b"encoding "))
            .map(|name| name.to_str_lossy());
        let encoding = encoding.as_deref().map(|name| name.trim_matches(|c| c <= ' '));

        let after_author = match rest.first() {
            Some(b'a') => &rest[memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)..],
            _ => rest,
        };
        let person = |text: &'a [u8], label: &str| {
            Person::parse(text.strip_prefix(label.as_bytes())?, encoding, decode)
        };
        Self {
            author: person(rest, "author "),
            committer: person(after_author, "committer "),
            message: decode(message, encoding),
        }
    }
}

impl<'a> Person<'a> {
    /// Reads the person at the start of `text`. Without a `<`, this runs on into the next line.
    pub fn parse(text: &'a [u8], encoding: Option<&str>, decode: Decode) -> Option<Self> {
        let name_end = memchr2(b'<', b'\n', text)?;
        let (name, from_email) = (&text[..name_end], &text[name_end + 1..]);
        let email_end = memchr2(b'>', b'\n', from_email)?;
        let (email, from_bracket) = from_email.split_at(email_end);
        let after_email = from_bracket.strip_prefix(b">");
        if from_email.starts_with(b"\n") || (after_email.is_none() && from_bracket.len() <= 2) {
            return None;
        }
        Some(Self {
            name: decode(name.strip_suffix(b" ").unwrap_or(name), encoding),
            email: decode(email, encoding),
            time: after_email.and_then(parse_time).unwrap_or_default(),
        })
    }
}

/// The last two words of the line are the time and the zone.
fn parse_time(text: &[u8]) -> Option<Time> {
    // JGit looks for words before the line's last byte, be that a newline or not.
    let line = &text[..memchr(b'\n', text).unwrap_or(text.len().checked_sub(1)?)];
    let start_of_last_word = |text: &[u8]| {
        let last = text.iter().rposition(|&byte| byte != b' ')?;
        Some(text[..last].iter().rposition(|&byte| byte == b' ')? + 1)
    };
    let zone_start = start_of_last_word(line)?;
    let seconds_start = start_of_last_word(&line[..zone_start]).unwrap_or(0);
    (seconds_start + 1 < zone_start).then(|| Time {
        seconds: leading_number(&text[seconds_start..]),
        zone: Zone(leading_number(&text[zone_start..]) as i32),
    })
}

/// An optional sign and the digits after it, overflowing as in Java.
fn leading_number(text: &[u8]) -> i64 {
    let text = &text[text.iter().take_while(|&&byte| byte == b' ').count()..];
    let digits = text.strip_prefix(b"-").or_else(|| text.strip_prefix(b"+")).unwrap_or(text);
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    let magnitude = digits
        .fold(0i64, |number, digit| number.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    if text.starts_with(b"-") { magnitude.wrapping_neg() } else { magnitude }
}
