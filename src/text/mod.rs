//! Keeps text from a dump, an archive or a repository from acting as anything but text.

mod common;

use std::borrow::Cow;
use std::fmt::Write;

use unicode_normalization::UnicodeNormalization;

pub(crate) use common::{Chunks, common_lines, common_prefix_len, count_equal};

/// Whether a terminal would act on `c`, or hide it, instead of showing it.
#[inline]
pub(crate) fn is_unprintable(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_control() } else { is_unprintable_beyond_ascii(c) }
}

fn is_unprintable_beyond_ascii(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}'
            | '\u{e0000}'..='\u{e007f}')
}

/// `text` without what stands before the host in its URL, which may be a token.
pub fn without_password(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.into() };
    let authority = rest.split(['/', '\\', '?', '#', ' ', ',']).next().unwrap_or_default();
    match authority.rsplit_once('@') {
        Some((user, _)) if user != "git" => format!("{scheme}://{}", &rest[user.len() + 1..]),
        _ => text.into(),
    }
}

/// Whether `text` has a character that `is_picked`. Text that is all ASCII takes a quick look.
#[inline]
pub(crate) fn has_any(text: &str, is_picked: impl Fn(char) -> bool) -> bool {
    // Without an early exit this compiles to vector code.
    let needs_a_look = |byte: u8| !byte.is_ascii() | is_picked((byte & 0x7f).into());
    text.bytes().fold(false, |any, byte| any | needs_a_look(byte)) && text.contains(is_picked)
}

/// Whether a JSON report spells `c` as `\uXXXX`, so that it is as harmless in a log as [`printable`] text.
#[inline]
pub(crate) fn is_escaped_in_json(c: char) -> bool {
    c == '#' || is_unprintable(c)
}

/// Spells out whatever a terminal would act on or hide, so the result is one visible line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !has_any(text, is_unprintable) && !text.contains("##") {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        // CI runners obey `##[command]` or `##vso[command]` anywhere in a line of a log.
        if c == '[' && shown.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##") {
            shown.push('\\');
        }
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// Quotes `text` for a message, shortened if it would not fit a few lines.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 200;
    format!("\"{}\"", printable(&shortened(text, LONGEST)))
}

/// `text`, or its first `longest` bytes and an ellipsis.
pub(crate) fn shortened(text: &str, longest: usize) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(longest)) {
        (all, "") => all.into(),
        (start, _) => format!("{start}…").into(),
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let mut digits = String::with_capacity(2 * bytes.len());
    bytes.iter().for_each(|byte| _ = write!(digits, "{byte:02x}"));
    digits
}

/// What `name` looks like. Names with equal keys are easily taken for each other.
pub(crate) fn look_alike_key(name: &str) -> String {
    let visible: String = name.chars().filter(|&c| !is_invisible(c)).collect();
    let parts: Vec<_> = visible.split('/').map(str::trim).collect();
    // Some letters look alike only as capitals, and others only in lower case.
    let shape: String = unicode_security::skeleton(&parts.join("/")).nfkd().collect();
    unicode_security::skeleton(&shape.to_lowercase()).collect()
}

fn is_invisible(c: char) -> bool {
    is_unprintable(c) || matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}')
}

/// Says how two names differ, if that is hard to see.
pub(crate) fn look_alike(a: &str, b: &str) -> Option<String> {
    let agree = |reduce: fn(&str) -> String| reduce(a) == reduce(b);
    let cause = if a == b {
        return None;
    } else if agree(|name| name.nfc().collect()) {
        "Unicode normalization"
    } else if agree(|name| name.replace(is_invisible, "")) {
        "invisible characters"
    } else if agree(|name| name.replace(char::is_whitespace, "")) {
        "white space"
    } else if agree(str::to_lowercase) {
        "letter case"
    } else if agree(look_alike_key) {
        "characters that look alike"
    } else {
        return None;
    };
    let [a, b] = [a, b].map(|name| quoted(&name.escape_default().to_string()));
    Some(format!("they differ only in {cause}: {a} and {b}"))
}

/// Quotes `word` so that a POSIX shell reads it as one argument.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=@_".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    if printable(word) == word {
        return format!("'{}'", word.replace('\'', r"'\''")).into();
    }
    let mut escaped = String::from("$'");
    for byte in word.bytes() {
        if is_plain(byte.into()) {
            escaped.push(byte.into());
        } else {
            let _ = write!(escaped, "\\{byte:03o}");
        }
    }
    (escaped + "'").into()
}

/// `text` with one character for each run of white space, which could push its end out of sight.
/// A line break stays one, since it ends a command or a comment.
pub(crate) fn squeezed(text: &str) -> String {
    let chars = Vec::from_iter(text.trim().chars());
    let runs = chars.chunk_by(|a, b| a.is_whitespace() && b.is_whitespace());
    let one_for = |run: &[char]| match run.iter().find(|c| "\n\r\u{2028}\u{2029}".contains(**c)) {
        Some(&line_break) => line_break,
        None if run[0].is_whitespace() => ' ',
        None => run[0],
    };
    runs.map(one_for).collect()
}

/// `1 commit`, `20,387 commits`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

/// `20,387`.
pub(crate) fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A size as limits are stated: `512 MiB`.
pub(crate) fn byte_size(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize];
    format!("{:.2} {unit}", bytes as f64 / 1024_u64.pow(power) as f64).replace(".00", "")
}
