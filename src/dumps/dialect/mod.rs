//! A dialect is the JSON of one server. Only its own file or folder knows its keys.

pub(crate) mod gitiles;

use super::json::{Field, Json, Parsed};
use crate::check::Rules;
use crate::claim::{Claim, Stated};
use crate::finding::Finding;
use crate::repo::ObjectId;

pub(super) const DIALECTS: [&dyn Dialect; 1] = [&gitiles::Gitiles];

pub(crate) trait Dialect {
    fn rules(&self) -> &'static Rules;

    /// Whether `json` has the claims of one of its documents, whatever other keys it has.
    fn recognizes(&self, json: &Json<'_>) -> bool;

    fn read<'a>(&self, root: Field<'a>) -> Parsed<Document<'a>>;

    /// Keys that its documents have and a map from URL to response does not.
    fn document_keys(&self) -> &'static [&'static str];

    /// The keys of the values in a document that is itself a map, such as one of refs.
    fn map_value_keys(&self) -> &'static [&'static str];

    fn search_keys(&self) -> SearchKeys;
}

/// Keys, with their quotes, that a plain search finds before a document is parsed. They only
/// decide the order of work.
pub(crate) struct SearchKeys {
    pub time: &'static str,
    /// The path and the id of a file that was added or changed.
    pub new_file: [&'static str; 2],
}

/// What one document claims.
#[derive(Debug, Default)]
pub(crate) struct Document<'a> {
    pub claims: Vec<Claim<'a>>,
    /// The commit that it is the dump of, and so may be filed under.
    pub dump_of: Option<Stated<'a, ObjectId>>,
    /// What it fails to say, such as the commit's changes.
    pub omission: Option<Finding>,
}

/// The dialect that `json` is in. Of JSON in none, Gitiles' reader says what it lacks.
pub(crate) fn of(json: &Json<'_>) -> &'static dyn Dialect {
    recognizing(json).unwrap_or(&gitiles::Gitiles)
}

pub(super) fn recognizing(json: &Json<'_>) -> Option<&'static dyn Dialect> {
    DIALECTS.into_iter().find(|dialect| dialect.recognizes(json))
}

/// Whether `key` is among the `keys` of any dialect.
pub(super) fn is_among(key: &[u8], keys: fn(&dyn Dialect) -> &'static [&'static str]) -> bool {
    DIALECTS.into_iter().flat_map(keys).any(|known| key.eq_ignore_ascii_case(known.as_bytes()))
}
