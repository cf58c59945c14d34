//! GitHub's REST API, webhooks and events. Gitea has copied the shapes of several of them.

pub(super) mod commit;
mod comparison;
mod contents;
pub(super) mod files;
pub(super) mod objects;
mod push;
mod refs;

use super::document::Dialect::{GitHub, GitLab, Gitea};
use super::document::Kind;
use super::forge::{self, decode_unless_guessed, has_any, has_array, has_id, has_object, has_text};
use crate::check::Rules;
use crate::dumps::json::{Json, Table};
use crate::jgit::CommitText;

pub(super) const RULES: Rules = Rules {
    server: "GitHub",
    unit: "response",
    read_commit: |commit| CommitText::decoded_by(decode_unless_guessed, commit),
};

/// Why a field may be absent.
const IS_NEW: &str = "old responses have none";

pub(super) const TABLES: &[&Table] = &[
    &commit::COMMIT,
    &commit::DETAILS,
    &commit::GIT_COMMIT,
    &commit::OBJECT_LINK,
    &commit::PERSON,
    &commit::VERIFICATION,
    &forge::STATS,
    &files::FILE,
    &comparison::COMPARISON,
    &objects::TREE,
    &objects::TREE_ENTRY,
    &objects::BLOB,
    &contents::ENTRY,
    &refs::BRANCH_OR_TAG,
    &refs::REF,
    &refs::ANNOTATED_TAG,
    &refs::OBJECT,
    &push::WEBHOOK,
    &push::WEBHOOK_COMMIT,
    &push::EVENT,
    &push::PUSH,
    &push::EVENT_COMMIT,
    &forge::PUSHED_PERSON,
];

pub(super) const KINDS: &[Kind] = &[
    Kind {
        name: "a Git commit",
        dialects: &[GitHub],
        fits: |json| has_id(json, "sha") && has_object(json, "tree"),
        read: commit::read_git_commit,
    },
    Kind {
        name: "a comparison",
        dialects: &[GitHub],
        fits: |json| has_object(json, "base_commit") || has_object(json, "merge_base_commit"),
        read: comparison::read,
    },
    Kind {
        name: "a tree",
        dialects: &[GitHub, Gitea],
        fits: |json| {
            let is_empty_page =
                json.has("tree", |it| matches!(it, Json::Null)) && has_any(json, &["total_count"]);
            has_id(json, "sha") && (has_array(json, "tree") || is_empty_page)
        },
        read: objects::read_tree,
    },
    Kind {
        name: "a blob",
        dialects: &[GitHub, Gitea, GitLab],
        fits: |json| {
            has_id(json, "sha")
                && has_any(json, &["encoding"])
                && !has_any(json, &["path", "name", "type"])
        },
        read: objects::read_blob,
    },
    Kind { name: "a file", dialects: &[GitHub, Gitea], fits: is_entry, read: contents::read_entry },
    Kind {
        name: "a directory",
        dialects: &[GitHub, Gitea],
        fits: is_directory,
        read: contents::read_directory,
    },
    Kind {
        name: "a ref",
        dialects: &[GitHub, Gitea],
        fits: |json| has_text(json, "ref") && has_object(json, "object"),
        read: refs::read_ref,
    },
    Kind {
        name: "an annotated tag",
        dialects: &[GitHub, Gitea],
        fits: |json| has_id(json, "sha") && has_object(json, "object"),
        read: refs::read_annotated_tag,
    },
    Kind {
        name: "a branch or a tag",
        dialects: &[GitHub],
        fits: |json| {
            has_text(json, "name")
                && json
                    .has("commit", |commit| has_text(commit, "sha") && !has_text(commit, "created"))
                && !has_text(json, "id")
        },
        read: refs::read_branch_or_tag,
    },
    Kind {
        name: "a push webhook",
        dialects: &[GitHub],
        fits: |json| {
            has_id(json, "after")
                && has_array(json, "commits")
                && has_any(json, &["head_commit", "forced", "pusher"])
                && !has_any(json, &["compare_url"])
        },
        read: push::read_webhook,
    },
    Kind {
        name: "an event",
        dialects: &[GitHub],
        fits: |json| {
            json.has("type", |name| name.as_str().is_some_and(|name| name.ends_with("Event")))
                && has_object(json, "payload")
        },
        read: push::read_event,
    },
];

/// Sets of keys, one of which an entry of a directory has before its first object ends.
pub(super) const MARKS_OF_DIRECTORY: &[&[&str]] = &[&["\"path\"", "\"sha\""], &["\"_links\""]];

pub(super) fn is_commit(json: &Json<'_>) -> bool {
    let keys: &[_] = if has_id(json, "sha") { &["message", "author", "tree"] } else { &["tree"] };
    has_any(json, &["sha"]) && json.has("commit", |commit| has_any(commit, keys))
}

/// Whether `url` is one of GitHub's API, on its own host or on a company's.
pub(super) fn is_url(url: &str) -> bool {
    let Some((host, path)) = url.split_once("://").map_or(url, |(_, rest)| rest).split_once('/')
    else {
        return false;
    };
    host.eq_ignore_ascii_case("api.github.com") || path.starts_with("api/v3/repos/")
}

/// Whether `json` has keys that GitHub writes and Gitea does not.
pub(super) fn is_marked(json: &Json<'_>) -> bool {
    let json = if let Json::Array(entries) = json { entries.first().unwrap_or(json) } else { json };
    let is_counted = |file: &Json<'_>| has_any(file, &["changes", "patch"]);
    has_any(json, &["node_id", "comments_url"])
        || json.has(
            "files",
            |files| matches!(files, Json::Array(files) if files.iter().any(is_counted)),
        )
        || json.has("url", |url| url.as_str().is_some_and(is_url))
        || json.has("commit", |commit| has_any(commit, &["comment_count"]))
}

fn is_entry(json: &Json<'_>) -> bool {
    has_id(json, "sha")
        && has_text(json, "path")
        && has_text(json, "type")
        && has_text(json, "name")
}

/// Whether an array has an entry as only a directory gives it. One in which each entry has its
/// content is a scraper's own.
fn is_directory(json: &Json<'_>) -> bool {
    let Json::Array(entries) = json else { return false };
    let is_listed = |entry: &Json<'_>| is_entry(entry) && !has_text(entry, "content");
    let is_file_or_directory =
        |entry: &Json<'_>| entry.has("type", |name| matches!(name.as_str(), Some("file" | "dir")));
    entries.iter().any(|entry| is_listed(entry) && is_file_or_directory(entry))
        || !entries.is_empty() && entries.iter().all(is_listed)
}
