//! Names what a scraper saved by mistake.

use gix::bstr::ByteSlice;

use crate::finding::remedy::Repair;
use crate::finding::{Code, Finding, Remedy};
use crate::text::quoted;

/// Each kind of refusal, with the phrases that give it away. The first that fits counts.
const REFUSALS: &[(&str, &[&str])] = &[
    (
        "rate-limit",
        &["too many requests", "rate limit", "rate-limit", "resource_exhausted", "quota"],
    ),
    ("not-found", &["not found", "not_found", "cannot parse url"]),
    ("login", &["sign in", "sign-in", "signin", "log in", "login"]),
    ("login", &["unauthorized", "unauthenticated", "forbidden", "permission_denied"]),
    ("server-error", &["server error", "bad gateway", "unavailable", "bad request"]),
    ("server-error", &["timeout", "timed out", "deadline_exceeded"]),
];

pub(super) fn cut_off() -> Finding {
    Finding::new(Code::CutOff, "the document ends before it is complete, like a cut-off download")
        .hint(Repair::FailedDownload)
}

pub(super) fn empty() -> Finding {
    Finding::new(Code::EmptyFile, "this is empty: it holds no document")
        .hint(Repair::FailedDownload)
}

/// Says what `text` is, unless it starts like JSON.
pub(super) fn recognize_text(text: &[u8]) -> Option<Finding> {
    let starts_like_json = match text {
        [] => return Some(empty()),
        [b'{', 0, ..] => false,
        [b'[', rest @ ..] => {
            !rest.first().is_some_and(|&next| next.is_ascii_uppercase() || next == b'!')
        }
        [b'{' | b'"', ..] | b"null" => true,
        _ => false,
    };
    (!starts_like_json).then(|| describe(&text[..text.len().min(64 << 10)]))
}

fn describe(text: &[u8]) -> Finding {
    let lower = text.to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains_str(phrase));
    let refusal = REFUSALS.iter().find(|(_, phrases)| says(phrases)).map(|(kind, _)| kind);
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(byte);
    let is_ref_line = |line: &[u8]| {
        line.split_once_str(" ").is_some_and(|(id, name)| {
            id.iter().all(u8::is_ascii_hexdigit) && (name == b"HEAD" || name.starts_with(b"refs/"))
        })
    };
    let first_line = text.lines().next().unwrap_or_default();
    let unknown = |message: &str| Finding::new(Code::UnknownDocument, message);

    if text.starts_with(b"<")
        && says(&["<html", "<!doctype html", "<body", "<head", "<h1", "<title"])
    {
        let kind = refusal.map(|kind| format!(" {kind}")).unwrap_or_default();
        Finding::new(Code::HtmlPage, format!("this is an HTML{kind} page, not a JSON response"))
            .hint(Repair::NotJson)
    } else if text.starts_with(b"```") {
        unknown("this is the fence of a Markdown block, not JSON").hint("remove the line")
    } else if text.starts_with(b"//") || text.starts_with(b"/*") {
        unknown("this is a comment, which JSON does not have").hint("remove the comment")
    } else if let Some(kind) = refusal.filter(|_| text.len() < 2048 && !text.starts_with(b"#")) {
        let said = quoted(&first_line.to_str_lossy());
        let message = format!("this is a {kind} answer, not a JSON response: {said}");
        Finding::new(Code::ServerError, message).hint(Repair::FailedDownload)
    } else if first_line.len().is_multiple_of(4)
        && text.iter().all(is_base64)
        && text.iter().any(u8::is_ascii_uppercase)
    {
        Finding::new(Code::TextFormat, "this is base64, like the body of a format=TEXT response")
            .hint(Repair::NotJson)
    } else if is_ref_line(first_line) {
        Finding::new(Code::TextFormat, "this is a list of refs as format=TEXT gives it")
            .hint(Repair::NotJson)
    } else if b")]}'".starts_with(text) {
        cut_off()
    } else if text.starts_with(b"HTTP/") {
        unknown("these are HTTP headers, not a JSON response")
            .hint("save only the body: use curl without -i")
    } else if matches!(text, [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..]) {
        unknown("this looks like UTF-16 without a byte order mark").hint("save it as UTF-8")
    } else if text.contains(&0) {
        unknown("this is binary data, not a JSON response or a known archive").hint(Remedy::Exclude)
    } else {
        unknown("this is text, not a JSON response").hint(Remedy::Exclude)
    }
}
