//! Knows a document by what it claims, whatever other keys it has.

use super::REF;
use crate::dumps::json::{Json, Parsed, Table};
use crate::finding::remedy::Repair;
use crate::finding::{Code, Finding, Remedy};
use crate::text::quoted;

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
        } else if json.has("log", has_commits) {
            Some(Self::Log)
        } else if json.has("id", Json::is_id) && json.has("entries", is_array) {
            Some(Self::Tree)
        } else if json.has("id", Json::is_id)
            && json.has("revision", is_text)
            && json.has("path", is_text)
        {
            Some(Self::File)
        } else if json.members().iter().any(|(_, member)| member.has("value", Json::is_id)) {
            Some(Self::Refs)
        } else {
            None
        }
    }

    /// Goes by the keys alone, for a document that is empty, malformed or of no kind that is checked.
    pub fn guess(json: &Json<'_>) -> Parsed<Self> {
        let unsupported = |kind: &str| {
            let message = format!("this is {kind} document, which is not checked");
            let hint = Remedy::AllowOrExclude;
            Err(Box::new(Finding::new(Code::UnsupportedDocument, message).hint(hint)))
        };
        let has = |key: &str| json.get(key).is_some();
        // Refs and repositories can have any name, such as `log`, so their values decide first.
        let values = || json.members().iter().map(|(_, value)| value);
        let is_map_of = |keys: &[&str]| {
            values().all(|value| matches!(value, Json::Object(_)))
                && values().any(|value| keys.iter().any(|key| value.get(key).is_some()))
        };
        if let Some(finding) = another_servers_answer(json) {
            Err(Box::new(finding))
        } else if matches!(json, Json::Object(members) if members.is_empty())
            || is_map_of(&REF.proven.map(|field| field.name))
        {
            Ok(Self::Refs)
        } else if is_map_of(&["clone_url"]) {
            unsupported("an index")
        } else if is_meant_as_commit(json) {
            Ok(Self::Commit)
        } else if json.has("log", |log| log.has("entries", is_array)) {
            let message = "this is a HAR file, whose responses are not read from it";
            let hint =
                "take them out: jq '.log.entries[] | {(.request.url): .response.content.text}'";
            Err(Box::new(Finding::new(Code::UnknownDocument, message).hint(hint)))
        } else if has("log") {
            Ok(Self::Log)
        } else if has("entries") {
            Ok(Self::Tree)
        } else if ["repo", "revision", "path"].into_iter().filter(|key| has(key)).count() >= 2 {
            if has("id") { Ok(Self::File) } else { unsupported("a gitlink") }
        } else if has("clone_url") {
            unsupported("an index")
        } else if has("regions") {
            unsupported("a blame")
        } else if is_describe(json) {
            unsupported("a describe")
        } else {
            let what = if json.members().is_empty() { json.type_name() } else { "some other JSON" };
            let message = format!("this is {what}, not a document that is checked");
            Err(Box::new(Finding::new(Code::UnknownDocument, message).hint(Remedy::Exclude)))
        }
    }
}

/// Whether `json` is meant as a commit dump, even if it cannot be read as one.
fn is_meant_as_commit(json: &Json<'_>) -> bool {
    if let Some(kind) = Kind::of(json) {
        return kind == Kind::Commit;
    }
    let has = |key: &&str| json.get(key).is_some();
    ["commit", "tree", "parents", "committer", "tree_diff"].into_iter().filter(has).count() >= 2
        || (has(&"commit") && !has(&"log"))
}

/// A describe document maps one revision to a name. We know it only by a revision in hex.
fn is_describe(json: &Json<'_>) -> bool {
    let is_id = |text: &str| text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_revision = |text: &str| {
        is_id(text.split(['~', '^']).next().unwrap_or(text))
            || text.starts_with("refs/")
            || ["HEAD", "main", "master"].contains(&text)
    };
    matches!(json.members(), [(revision, Json::String(_))] if is_revision(revision))
}

/// Recognizes the JSON of other servers, some of whose keys are also Gitiles'.
fn another_servers_answer(json: &Json<'_>) -> Option<Finding> {
    let has = |key| json.get(key).is_some_and(|value| value.as_str().is_some());
    let from_github = (has("sha") && json.get("commit").and_then(Json::as_str).is_none())
        || has("node_id")
        || has("documentation_url");
    let from_gitlab = has("web_url") || json.get("iid").is_some();
    if from_github && !from_gitlab && json.get("tree_diff").is_none() {
        let message = "this is a response of the GitHub API, not of Gitiles";
        return Some(Finding::new(Code::GithubResponse, message).hint(Remedy::Exclude));
    }
    let error = json
        .get("error")
        .filter(|error| error.get("value").is_none() && json.get("commit").is_none())?;
    let reason = error.as_str().or_else(|| error.get("message")?.as_str());
    let reason = reason.map(|reason| format!(": {}", quoted(reason))).unwrap_or_default();
    let message = format!("this is a server's error answer{reason}");
    Some(Finding::new(Code::ServerError, message).hint(Repair::FailedDownload))
}

/// Whether a member of a list of refs is a scraper's own data, and no ref however damaged.
pub(super) fn is_beside_refs(name: &str, value: &Json<'_>) -> bool {
    let could_be_ref = match value {
        Json::Object(members) => {
            members.is_empty()
                || members.iter().any(|(_, member)| member.is_id())
                || Table::names(&REF).any(|key| value.get(key).is_some())
        }
        other => other.is_id(),
    };
    !could_be_ref && name != "HEAD" && !name.starts_with("refs/")
}

fn is_commit(json: &Json<'_>) -> bool {
    let are_ids = |list: &Json<'_>| matches!(list, Json::Array(ids) if ids.iter().all(Json::is_id));
    let marks = [
        json.has("commit", Json::is_id),
        json.has("tree", Json::is_id),
        json.has("parents", are_ids),
        json.has("tree_diff", is_array),
    ];
    marks.into_iter().filter(|&mark| mark).count() >= 2
}

fn is_array(json: &Json<'_>) -> bool {
    matches!(json, Json::Array(_))
}
