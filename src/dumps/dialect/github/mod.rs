//! GitHub's REST API, webhooks and events. Gitea has copied the shapes of several of them.

pub(super) mod commit;
mod contents;
mod push;
mod refs;

use super::document::Dialect::{GitHub, GitLab, Gitea};
use super::document::Kind;
use super::forge::{decode_unless_guessed, has_any, has_array, has_id, has_object, has_text};
use crate::check::Rules;
use crate::dumps::json::Json;
use crate::jgit::CommitText;

pub(super) const RULES: Rules = Rules {
    server: "GitHub",
    unit: "response",
    read_commit: |commit| CommitText::decoded_by(decode_unless_guessed, commit),
};

pub(super) const KINDS: &[Kind] = &[
    Kind {
        name: "a commit",
        dialects: &[GitHub, Gitea],
        fits: |json| {
            let keys: &[_] =
                if has_id(json, "sha") { &["message", "author", "tree"] } else { &["tree"] };
            has_any(json, &["sha"]) && json.has("commit", |commit| has_any(commit, keys))
        },
        read: commit::read,
    },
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
        read: commit::read_comparison,
    },
    Kind {
        name: "a tree",
        dialects: &[GitHub, Gitea],
        fits: |json| {
            let is_empty_page =
                json.has("tree", |it| matches!(it, Json::Null)) && has_any(json, &["total_count"]);
            has_id(json, "sha") && (has_array(json, "tree") || is_empty_page)
        },
        read: contents::read_tree,
    },
    Kind {
        name: "a blob",
        dialects: &[GitHub, Gitea, GitLab],
        fits: |json| {
            has_id(json, "sha")
                && has_any(json, &["encoding"])
                && !has_any(json, &["path", "name", "type"])
        },
        read: contents::read_blob,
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
                && json.has("commit", |commit| has_text(commit, "sha"))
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

/// Whether `json` has keys that GitHub writes and Gitea does not.
pub(super) fn is_marked(json: &Json<'_>) -> bool {
    has_any(json, &["node_id", "comments_url"])
        || json.has("commit", |commit| has_any(commit, &["comment_count"]))
}

fn is_entry(json: &Json<'_>) -> bool {
    has_id(json, "sha")
        && has_text(json, "path")
        && has_text(json, "type")
        && has_text(json, "name")
}

/// Entries without content, all in one directory. Any other array of them is a scraper's own.
fn is_directory(json: &Json<'_>) -> bool {
    let Json::Array(entries) = json else { return false };
    fn directory<'a>(entry: &'a Json<'_>) -> Option<&'a str> {
        let is_listed = is_entry(entry) && !has_text(entry, "content");
        Some(contents::directory_of(entry.get("path").filter(|_| is_listed)?.as_str()?))
    }
    let first = entries.first().and_then(directory);
    first.is_some() && entries.iter().all(|entry| directory(entry) == first)
}
