//! Knows a document by what it claims, whatever other keys it has.

use super::Json;
use crate::repo::ObjectId;

/// The kinds of document that are checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Commit,
    Log,
    Tree,
    File,
    Refs,
}

impl Kind {
    /// The kind whose keys `json` has, with values of the right shape. No added key changes the
    /// answer to `None`, and no part of a document but a log's entry has a kind of its own.
    pub fn of(json: &Json<'_>) -> Option<Self> {
        let is_text = |value: &Json<'_>| value.as_str().is_some();
        let has_commits =
            |log: &Json<'_>| matches!(log, Json::Array(entries) if entries.iter().any(is_commit));
        if is_commit(json) {
            Some(Self::Commit)
        } else if has(json, "log", has_commits) {
            Some(Self::Log)
        } else if has(json, "id", is_id) && has(json, "entries", is_array) {
            Some(Self::Tree)
        } else if has(json, "id", is_id)
            && has(json, "revision", is_text)
            && has(json, "path", is_text)
        {
            Some(Self::File)
        } else if json.members().iter().any(|(_, member)| has(member, "value", is_id)) {
            Some(Self::Refs)
        } else {
            None
        }
    }
}

/// Whether a member of a list of refs is a scraper's own data, and no ref however damaged.
pub(super) fn is_beside_refs(name: &str, value: &Json<'_>) -> bool {
    let could_be_ref = match value {
        Json::Object(members) => {
            members.is_empty()
                || members.iter().any(|(_, member)| is_id(member))
                || ["value", "peeled", "target"].iter().any(|key| value.get(key).is_some())
        }
        other => is_id(other),
    };
    !could_be_ref && name != "HEAD" && !name.starts_with("refs/")
}

fn is_commit(json: &Json<'_>) -> bool {
    let are_ids = |list: &Json<'_>| matches!(list, Json::Array(ids) if ids.iter().all(is_id));
    let marks = [
        has(json, "commit", is_id),
        has(json, "tree", is_id),
        has(json, "parents", are_ids),
        has(json, "tree_diff", is_array),
    ];
    marks.into_iter().filter(|&mark| mark).count() >= 2
}

/// Looks at every value of `key`, since it may be repeated.
fn has(json: &Json<'_>, key: &str, fits: impl Fn(&Json<'_>) -> bool) -> bool {
    json.members().iter().any(|(name, value)| name.eq_ignore_ascii_case(key) && fits(value))
}

fn is_id(json: &Json<'_>) -> bool {
    json.as_str().is_some_and(|hex| ObjectId::from_hex(hex.as_bytes()).is_ok())
}

fn is_array(json: &Json<'_>) -> bool {
    matches!(json, Json::Array(_))
}
