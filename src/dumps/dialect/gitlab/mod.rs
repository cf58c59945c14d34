//! GitLab's REST API and push hooks.

mod commit;
mod diff;
mod files;
mod push;

use super::document::Dialect::GitLab;
use super::document::Kind;
use super::forge::{self, decode_unless_guessed, has_any, has_array, has_id, has_text, parameter};
use crate::check::{Filing, Rules};
use crate::dumps::json::{Json, Table};
use crate::jgit::CommitText;

pub(super) const RULES: Rules = Rules {
    server: "GitLab",
    unit: "response",
    read_commit: |commit| CommitText::decoded_by(decode_unless_guessed, commit),
};

pub(super) const TABLES: &[&Table] = &[
    &commit::COMMIT,
    &forge::STATS,
    &commit::BRANCH,
    &commit::TAG,
    &diff::CHANGED_FILE,
    &diff::COMPARISON,
    &files::FILE,
    &push::HOOK,
    &push::COMMIT,
    &forge::PUSHED_PERSON,
];

/// Why a field may be absent.
const OLD_SERVERS: &str = "old servers lack it";

pub(super) const KINDS: &[Kind] = &[
    Kind { name: "a commit", dialects: &[GitLab], fits: is_commit, read: commit::read },
    Kind {
        name: "a branch",
        dialects: &[GitLab],
        fits: |json| {
            has_text(json, "name")
                && json.has("commit", is_commit)
                && has_any(json, &["merged", "protected", "can_push", "default"])
                && !is_tag(json)
        },
        read: commit::read_branch,
    },
    Kind { name: "a tag", dialects: &[GitLab], fits: is_tag, read: commit::read_tag },
    DIFF,
    Kind {
        name: "a comparison",
        dialects: &[GitLab],
        fits: |json| has_array(json, "diffs") && has_any(json, &["commit", "compare_same_ref"]),
        read: diff::read_comparison,
    },
    Kind {
        name: "a file",
        dialects: &[GitLab],
        fits: |json| has_id(json, "blob_id") && has_text(json, "file_path"),
        read: files::read_file,
    },
    Kind {
        name: "a push hook",
        dialects: &[GitLab],
        fits: |json| {
            has_id(json, "after") && has_any(json, &["total_commits_count", "checkout_sha"])
        },
        read: push::read,
    },
];

pub(super) const DIFF: Kind = Kind {
    name: "a commit's diff",
    dialects: &[GitLab],
    fits: |json| {
        let is_file =
            |file: &Json<'_>| has_text(file, "new_path") && has_any(file, &["diff", "b_mode"]);
        matches!(json, Json::Array(files) if files.first().is_some_and(is_file))
    },
    read: diff::read,
};

/// Sets of keys, one of which a diff's file has before its patch can hold a brace.
pub(super) const MARKS_OF_DIFF: &[&[&str]] = &[&["\"diff\""], &["\"a_mode\""]];

/// Whether the first page of a commit's diff would be filed under `label`. In a collection that
/// `is_gitlabs` alone, the commit's id is enough.
pub(super) fn is_label_of_diff(label: Filing<'_>, is_gitlabs: bool) -> bool {
    match label {
        Filing::Key(url) => {
            url.split('?').next().is_some_and(|path| path.ends_with("/diff"))
                && parameter(url, "page").is_none_or(|page| page == "1")
        }
        Filing::Name(path) => {
            let mut names = path.rsplit(std::path::is_separator).take(2).peekable();
            let has_id = |name: &&str| {
                name.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= 7)
            };
            names.peek().is_some_and(|name| has_id(name) && !name.contains("page"))
                && (is_gitlabs || names.any(|name| name.contains("diff")))
        }
    }
}

fn is_commit(json: &Json<'_>) -> bool {
    has_id(json, "id") && has_any(json, &["short_id", "authored_date", "committed_date"])
}

fn is_tag(json: &Json<'_>) -> bool {
    has_text(json, "name")
        && has_any(json, &["commit"])
        && (has_id(json, "target") || json.has("commit", is_commit) && has_any(json, &["message"]))
}
