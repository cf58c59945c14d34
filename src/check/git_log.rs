//! A commit's people and message as `git log` shows them.

use std::borrow::Cow;

use gix::bstr::ByteSlice;

use super::Rules;
use crate::git;
use crate::jgit::{CommitText, Person};
use crate::repo::{Commit, Reader};
use crate::time::{Time, Zone};

/// Tables are made with `git log`, or with a library that reads commits as it does.
pub(crate) static RULES: Rules = Rules { server: "Git", unit: "row", read_commit };

pub(crate) fn read_commit(commit: &Commit) -> CommitText<'_> {
    // Git takes a NUL for the end.
    let rest = commit.rest();
    let rest = &rest[..rest.find_byte(0).unwrap_or(rest.len())];
    let (headers, message) = rest.split_once_str("\n\n").unwrap_or((rest, b""));
    let header = |label: &str| headers.lines().find_map(|line| line.strip_prefix(label.as_bytes()));
    let encoding = header("encoding ");
    let person = |label| {
        let (name, rest) = header(label)?.split_once_str("<")?;
        let (email, _) = rest.split_once_str(">")?;
        Some(Person {
            name: Ok(decode(name.trim_ascii(), encoding)),
            email: Ok(decode(email.trim_ascii(), encoding)),
            time: parse_time(rest.rsplit_once_str(">")?.1).unwrap_or_default(),
        })
    };
    CommitText {
        author: person("author "),
        committer: person("committer "),
        message: Ok(decode(message, encoding)),
    }
}

fn decode<'a>(bytes: &'a [u8], encoding: Option<&[u8]>) -> Cow<'a, str> {
    match encoding.and_then(|name| git::decode(bytes, name.trim_ascii())) {
        Some(converted) => converted.to_str_lossy().into_owned().into(),
        None => decode_raw(bytes),
    }
}

/// Git prints the bytes that it cannot convert as they are, so a table may mix encodings. In a
/// commit and in a cell alike, a line that is not UTF-8 is read as Windows-1252.
pub(crate) fn decode_raw(bytes: &[u8]) -> Cow<'_, str> {
    let decode = |line| {
        let legacy = |_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(line).0;
        str::from_utf8(line).map_or_else(legacy, Cow::from)
    };
    let by_line = |_| Cow::Owned(bytes.lines_with_terminator().map(decode).collect());
    str::from_utf8(bytes).map_or_else(by_line, Cow::from)
}

fn parse_time(text: &[u8]) -> Option<Time> {
    let mut words = text.to_str().ok()?.split_ascii_whitespace();
    let seconds = words.next()?.parse().ok()?;
    let zone = words.next().and_then(|zone| zone.parse().ok());
    Some(Time { seconds, zone: Zone(zone.unwrap_or(0)) })
}

/// Whether `text` is `message`, as stored or as `git log` prints it without a format of one's own.
pub(crate) fn is_message(text: &str, message: &str) -> bool {
    let (text, message) = (text.trim(), message.trim());
    let mut pairs = text.lines().zip(message.lines());
    text == message
        || text.lines().count() == message.lines().count()
            && pairs.all(|(said, is)| said == is || is_printed(said, is))
}

/// `git log` drops the white space that ends a line, and turns each tab into spaces.
fn is_printed(said: &str, line: &str) -> bool {
    let mut parts = line.trim_ascii_end().split('\t');
    let mut rest = said.strip_prefix(parts.next().unwrap_or_default());
    let mut tabs = 0;
    for part in parts {
        tabs += 1;
        let word = part.trim_start_matches(' ');
        if !word.is_empty() {
            rest = rest.and_then(|rest| {
                let after = rest.trim_start_matches(' ');
                let spaces = (rest.len() - after.len()).checked_sub(part.len() - word.len())?;
                after.strip_prefix(word).filter(|_| spaces >= tabs)
            });
            tabs = 0;
        }
    }
    rest == Some("")
}

/// Whether `text` is the first line of `message`, or its [`subject`].
pub(crate) fn is_subject(text: &str, message: &str) -> bool {
    let (text, first_line) = (text.trim(), message.trim_ascii_start().lines().next());
    first_line.is_some_and(|line| line.trim() == text) || subject(message) == text
}

/// The first paragraph of `message`, as `%s` joins it.
pub(crate) fn subject(message: &str) -> String {
    let lines = message.trim_ascii_start().lines().map(str::trim_ascii_end);
    Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ").trim().to_owned()
}

/// The `.mailmap` at a clone's `HEAD`.
pub(crate) struct Mailmap(gix_mailmap::Snapshot);

impl Mailmap {
    pub fn of(reader: &mut Reader<'_>) -> Option<Self> {
        let head = reader.resolve("HEAD").ok()?;
        let tree = reader.peel_to_tree(head).ok()?;
        let file = reader.node_at(tree, b".mailmap").ok()??;
        Some(Self(gix_mailmap::Snapshot::from_bytes(&reader.blob(file.id).ok()?.data)))
    }

    /// The name and the email that `%aN` and `%aE` give for `person`.
    pub fn apply(&self, person: &Person<'_>) -> [String; 2] {
        let [name, email] =
            [&person.name, &person.email].map(|text| text.as_deref().unwrap_or_default().into());
        let mapped = self.0.resolve(gix::actor::SignatureRef { name, email, time: "0 +0000" });
        [mapped.name, mapped.email].map(|text| text.to_string())
    }
}
