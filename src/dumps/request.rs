//! What a URL or a file's name asks for, in no server's terms.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::input::without_compression_suffix;
use crate::repo::{ObjectId, ObjectKind};

/// A revision here is the text of the request: an id, an abbreviation, or the name of a ref.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Request {
    /// A commit, a tree, a blob or an annotated tag.
    Object {
        revision: String,
        kind: Option<ObjectKind>,
    },
    /// That object if the clone has a tag of this name, and otherwise something that we do not know.
    PerhapsTag(String),
    /// The files that a commit changes, and nothing else of it.
    Diff(String),
    /// Whatever has to do with the object that a file is named after.
    About(String),
    /// The commits from this revision on.
    Log(String, LogPart),
    Comparison {
        base: Option<String>,
        head: Option<String>,
    },
    /// A ref, by its full name.
    Ref(String),
    /// The refs whose names start like this.
    Refs(String),
    Path {
        revision: Option<String>,
        path: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LogPart {
    Start,
    Filtered,
    LaterPage,
}

impl Request {
    pub fn of_name(name: &str) -> Option<Self> {
        let Some((before, after)) = name.rsplit_once("...") else {
            return is_hex(name).then(|| Self::About(name.into()));
        };
        // Other words may stand around the range, as in `compare_A...B_page2`.
        let is_separator = |c: char| !c.is_ascii_alphanumeric();
        let ends = [before.rsplit(is_separator).next(), after.split(is_separator).next()];
        let [base, head] = ends.map(|end| end.filter(|end| is_hex(end)).map(String::from));
        Some(Self::Comparison { base, head })
    }
}

pub(super) fn parameters(url: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = url.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
    pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

pub(super) fn parameter(url: &str, name: &str) -> Option<String> {
    parameters(url).find(|(key, _)| *key == name).map(|(_, value)| decoded(value))
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

pub(super) fn is_id(text: &str) -> bool {
    ObjectId::from_hex(text.as_bytes()).is_ok()
}

/// Whether `text` can be an id or its abbreviation. Shorter ones are mostly years and counters.
pub(super) fn is_hex(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A file's name, decoded, and without the extensions of its compression and its format.
pub(super) fn stem(path: &str) -> String {
    let mut path = Path::new(path).to_owned();
    while let Some(inner) = without_compression_suffix(&path) {
        path = inner;
    }
    let formats = ["json", "jsonl", "ndjson", "txt"];
    let has_format = path
        .extension()
        .is_some_and(|extension| formats.iter().any(|name| extension.eq_ignore_ascii_case(name)));
    let name = if has_format { path.file_stem() } else { path.file_name() };
    decoded(&name.unwrap_or_default().to_string_lossy())
}
