//! Names the responses of GitHub, GitLab and Gitea that say nothing which is checked.

use super::forge::{has_any, has_text};
use crate::dumps::json::Json;
use crate::finding::{Code, Finding, Part, Remedy};
use crate::text::quoted;

/// Each with keys that it has all of. The first that fits counts.
const RESPONSES: &[(&str, &[&str])] = &[
    ("a changed file of a pull request", &["filename", "status", "changes"]),
    ("a pull request", &["number", "head", "base"]),
    ("a merge request", &["iid", "source_branch"]),
    ("an issue", &["number", "title", "state"]),
    ("an issue", &["iid", "title", "state"]),
    ("a release", &["tag_name", "assets"]),
    ("a comment", &["body", "user", "created_at"]),
    ("a repository", &["full_name", "owner"]),
    ("a project", &["path_with_namespace"]),
    ("a user", &["login", "avatar_url"]),
    ("a user", &["username", "avatar_url"]),
    ("the result of a search", &["total_count", "items"]),
    ("a commit's status", &["state", "statuses"]),
    ("a pipeline", &["sha", "ref", "status", "web_url"]),
    ("an entry of a GitLab tree", &["id", "name", "type", "path", "mode"]),
    ("one file of a GitLab diff, without its list", &["diff", "new_path"]),
    ("a push webhook of Gitea", &["after", "commits", "compare_url"]),
    ("a webhook of another event than a push", &["sender", "repository"]),
    ("a webhook of another event than a push", &["object_kind"]),
];

/// The keys of servers' error answers. An object with any other may be the user's own record.
const ERROR_KEYS: [&str; 8] = [
    "documentation_url",
    "error",
    "error_description",
    "message",
    "code",
    "status",
    "statuscode",
    "details",
];

pub(crate) fn is_key_of_error(key: &str) -> bool {
    ERROR_KEYS.contains(&&*key.to_lowercase())
}

/// Whether an error answer says under `key` what went wrong.
pub(crate) fn is_key_of_reason(key: &[u8]) -> bool {
    key.eq_ignore_ascii_case(b"message")
}

pub(crate) fn is_github_error(json: &Json<'_>) -> bool {
    has_text(json, "message") && has_text(json, "documentation_url")
}

/// Says in `finding`, which is that `json` is no document, what it is instead. Returns whether
/// that is known.
pub(super) fn name(json: &Json<'_>, finding: &mut Finding) -> bool {
    let of = if finding.code == Code::GithubResponse { " from GitHub" } else { "" };
    // GitLab's has only a message, and Gitea's a link too.
    let is_error = is_github_error(json)
        || json.members().iter().all(|(key, _)| matches!(&**key, "message" | "url" | "errors"));
    let known = RESPONSES.iter().find(|(_, keys)| keys.iter().all(|key| has_any(json, &[key])));
    if let Some(reason) = json.get("message").and_then(Json::as_str).filter(|_| is_error) {
        finding.message = format!("this is an error answer{of}: {}", quoted(reason));
        finding.remedy = Some(Remedy::AskAgain);
    } else if let Some((what, _)) = known {
        finding.message = format!("this is {what}{of}, and is not checked");
        finding.remedy = Some(Remedy::Exclude);
    } else {
        return false;
    }
    // Gitiles' reader may have taken it for a damaged dump.
    if finding.code != Code::GithubResponse {
        (finding.code, finding.place.part) = (Code::UnknownDocument, Part::Whole);
    }
    true
}
