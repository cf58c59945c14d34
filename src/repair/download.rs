//! Tells a failed download of a commit dump from a file of the user's that is named after a commit.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::IgnoredAny;

use crate::check::Filing;
use crate::dumps::dialect::{is_github_error, is_key_of_error};
use crate::dumps::json::Json;
use crate::dumps::split::holds_document;
use crate::finding::Code;
use crate::input::without_compression_suffix;
use crate::json::style::RESPONSE_PREFIX;

/// Whether `text`, which failed with `codes`, is what a scraper saves in place of a dump.
pub(super) fn has_failed(filing: Filing<'_>, text: &[u8], codes: &[Code]) -> bool {
    if !is_name_of_dump(filing) {
        return false;
    }
    // A page that a browser saved may show a response.
    if holds_document(text) {
        return false;
    }
    if is_blank(text) || codes.contains(&Code::EmptyFile) {
        return true;
    }
    // Something else was appended to the answer, such as a compressed dump.
    if text.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()) {
        return false;
    }
    if codes.contains(&Code::HtmlPage) {
        return true;
    }
    // A few words in `ID.txt` may as well be the user's remark on a login bug.
    let should_be_json = match filing {
        Filing::Key(_) => true,
        Filing::Name(path) => !matches!(&*split_name(path).1, "" | "txt"),
    };
    if codes.contains(&Code::ServerError) || codes.contains(&Code::GithubResponse) {
        return match serde_json::from_slice::<BTreeMap<String, IgnoredAny>>(text) {
            Ok(members) => members.keys().all(|key| is_key_of_error(key)),
            Err(_) => should_be_json || starts_as_refusal(text),
        };
    }
    should_be_json && (text == b"null" || codes.contains(&Code::TextFormat))
}

/// Whether an error answer is surely a server's: it has an HTTP status, or GitHub's link.
pub(super) fn has_status(json: &Json<'_>) -> bool {
    let is_status = |value: &Json<'_>| {
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        number.is_some_and(|number| (400.0..600.0).contains(&number))
    };
    is_github_error(json)
        || json.members().iter().any(|(_, value)| is_status(value) || has_status(value))
}

/// Whether nothing of a document arrived. A crash leaves zeros.
pub(super) fn is_blank(text: &[u8]) -> bool {
    RESPONSE_PREFIX.as_bytes().starts_with(text) || text.iter().all(|&byte| byte == 0)
}

/// Whether the name or the key is one that a dump would have, unlike `ID.patch` or `ID.labels.json`.
pub(super) fn is_name_of_dump(filing: Filing<'_>) -> bool {
    let Filing::Name(path) = filing else { return may_hold_commit(filing) };
    let (stem, extension) = split_name(path);
    let last_part = stem.rsplit('.').next().unwrap_or_default();
    let has_id = last_part.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= 7);
    has_id && ["", "json", "jsonl", "ndjson", "txt"].contains(&&*extension)
}

/// Whether the name is like `ID.json.gz`, which promises one compressed dump.
pub(super) fn is_compressed_dump(filing: Filing<'_>) -> bool {
    let Filing::Name(path) = filing else { return false };
    without_compression_suffix(path.as_ref()).is_some()
        && is_name_of_dump(filing)
        && matches!(&*split_name(path).1, "json" | "txt")
}

/// Whether a commit dump belongs here, unlike under `+log/ID` or `+/ID/PATH`.
pub(super) fn may_hold_commit(filing: Filing<'_>) -> bool {
    let Filing::Key(url) = filing else { return true };
    let path = url.split('?').next().unwrap_or(url);
    path.split_once("/+").is_none_or(|(_, view)| view.rfind('/') == Some(0))
}

/// A file's stem and its extension in lower case, once it is decompressed.
fn split_name(path: &str) -> (String, String) {
    let path = without_compression_suffix(Path::new(path)).unwrap_or_else(|| path.into());
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match name.rsplit_once('.') {
        // What follows the last dot of a name made from a URL is no extension.
        Some((stem, extension)) if extension.len() < 7 => (stem.into(), extension.into()),
        _ => (name, String::new()),
    }
}

/// Whether `text` starts with a whole status, unlike a sentence such as "Not found in v2".
fn starts_as_refusal(text: &[u8]) -> bool {
    const STATUSES: [&str; 12] = [
        "bad request",
        "unauthorized",
        "forbidden",
        "not found",
        "not_found",
        "too many requests",
        "resource_exhausted",
        "internal server error",
        "bad gateway",
        "service unavailable",
        "gateway timeout",
        "gateway time-out",
    ];
    let text = match text {
        [b'4' | b'5', b'0'..=b'2', b'0'..=b'9', b' ' | b':', rest @ ..] => rest,
        _ => text,
    };
    let status = text.split(|byte| b":\n".contains(byte)).next().unwrap_or_default().trim_ascii();
    STATUSES.iter().any(|known| status.eq_ignore_ascii_case(known.as_bytes()))
}
