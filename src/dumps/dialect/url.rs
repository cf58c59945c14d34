//! The URLs of each server, and what they ask for. The forges share most of theirs.

use gix::bstr::ByteSlice;

use crate::check::Filing;
use crate::dumps::json::Json;
use crate::dumps::request::{
    LogPart, Request, decoded, is_hex, is_id, parameter, parameters, stem,
};
use crate::repo::ObjectKind;

/// Parameters with which a list of commits still starts at the revision that is asked for.
const PLAIN_LOG_PARAMETERS: &[&str] = &[
    "files",
    "format",
    "id",
    "limit",
    "n",
    "name-status",
    "page",
    "per_page",
    "ref_name",
    "sha",
    "stat",
    "verification",
    "with_stats",
];

/// `None` if the label is no request that we know.
pub(in crate::dumps) fn request_of(label: Filing<'_>) -> Option<Request> {
    match label {
        Filing::Key(url) => of_url(url),
        Filing::Name(path) => Request::of_name(&stem(path)),
    }
}

fn of_url(url: &str) -> Option<Request> {
    let path = decoded(url.split(['?', '#']).next()?);
    if is_hex(&path) {
        return Some(Request::About(path));
    }
    // A file's path may hold a `/+` too, and Gitiles' repository a `repos/`.
    of_api(url).or_else(|| of_gitiles(url, &path))
}

fn of_api(url: &str) -> Option<Request> {
    let steps: Vec<_> = url.split(['?', '#']).next()?.trim_matches('/').split('/').collect();
    let inside_repository = (0..steps.len()).find_map(|at| match &steps[at..] {
        ["repos", _, _, rest @ ..]
        | ["repositories", _, rest @ ..]
        | ["projects", _, "repository", rest @ ..] => Some(rest),
        _ => None,
    });
    let joined = |steps: &[&str]| decoded(&steps.join("/")).trim_matches('/').to_owned();
    let object = |revision, kind| Request::Object { revision: decoded(revision), kind: Some(kind) };
    Some(match inside_repository.unwrap_or(&steps) {
        ["commits"] => {
            let start = parameter(url, "sha").or_else(|| parameter(url, "ref_name"))?;
            if is_plain_log(url) {
                return Some(Request::Log(start, LogPart::Start));
            }
            let is_later_page = parameter(url, "page")
                .is_some_and(|page| page.parse().is_ok_and(|page: usize| page > 1));
            // GitLab's `all` overrides the start, and its `order` can put the start on any page.
            let is_open = parameters(url).any(|(key, _)| matches!(key, "all" | "order"));
            let part = if is_later_page { LogPart::LaterPage } else { LogPart::Filtered };
            (!is_open).then_some(Request::Log(start, part))?
        }
        // On GitHub, that may be the end of a branch's name.
        ["commits", revision, "diff"]
            if !steps.contains(&"repos") || steps.contains(&"projects") =>
        {
            Request::Diff(decoded(revision))
        }
        ["commits", revision] | ["git", "commits", revision] => {
            object(revision, ObjectKind::Commit)
        }
        ["blobs", revision] | ["git", "blobs", revision] => object(revision, ObjectKind::Blob),
        ["git", "trees", revision] => object(revision, ObjectKind::Tree),
        ["git", "tags", revision] => object(revision, ObjectKind::Tag),
        ["commits", name @ ..] => Request::PerhapsTag(joined(name)),
        ["compare"] => {
            Request::Comparison { base: parameter(url, "from"), head: parameter(url, "to") }
        }
        ["compare", range @ ..] => {
            let range = joined(range);
            let (base, head) = range.split_once("...").or(range.split_once(".."))?;
            // `OWNER:v1` is a fork's tag, but an id is the same everywhere.
            let [base, head] = [base, head].map(|end| match end.rsplit_once(':') {
                Some((_, name)) => is_hex(name).then(|| name.into()),
                None => Some(end.into()),
            });
            Request::Comparison { base, head }
        }
        [namespace @ ("branches" | "tags"), name @ ..] => {
            let namespace = if *namespace == "tags" { "tags" } else { "heads" };
            let full_name = format!("refs/{namespace}/{}", joined(name));
            if name.is_empty() { Request::Refs(full_name) } else { Request::Ref(full_name) }
        }
        ["git", "ref", name @ ..] => Request::Ref(format!("refs/{}", joined(name))),
        ["git", "refs" | "matching-refs", start @ ..] => {
            Request::Refs(format!("refs/{}", joined(start)))
        }
        ["contents" | "files", path @ ..] => {
            Request::Path { revision: parameter(url, "ref"), path: joined(path) }
        }
        _ => return None,
    })
}

fn of_gitiles(url: &str, path: &str) -> Option<Request> {
    let after_plus = path.strip_prefix('+').or(path.split_once("/+").map(|(_, rest)| rest))?;
    let (view, rest) = after_plus.split_once('/')?;
    // Only the server's refs tell where a name with slashes ends, so `label` tries the clone's tags.
    let name_start = if rest.starts_with("refs/tags/") { "refs/tags/".len() } else { 0 };
    let (revision, path) = match rest[name_start..].find('/') {
        Some(slash) => rest.split_at(name_start + slash),
        None => (rest, ""),
    };
    match view {
        "log" => {
            let tip = revision.split_once("..").map_or(revision, |(_, tip)| tip);
            let start = (path.len() <= 1 && is_plain_log(url)).then(|| tip.into());
            let is_reversed = parameters(url).any(|(key, _)| key == "reverse");
            let start = parameter(url, "s").filter(|_| !is_reversed).or(start);
            let filtered = (path.len() <= 1 || is_id(tip))
                .then(|| Request::Log(tip.into(), LogPart::Filtered));
            start.map(|start| Request::Log(start, LogPart::Start)).or(filtered)
        }
        "" | "show" if path.is_empty() || path == "/" && revision.ends_with("^!") => {
            Some(Request::Object { revision: revision.trim_end_matches("^!").into(), kind: None })
        }
        "" | "show" => Some(Request::Path {
            revision: Some(revision.into()),
            path: path.trim_matches('/').into(),
        }),
        _ => None,
    }
}

/// The number of the page that `label` asks for. A URL without one asks for the first.
pub(in crate::dumps) fn page_asked(label: Filing<'_>) -> Option<usize> {
    let page = match label {
        Filing::Key(url) => parameter(url, "page").or(of_api(url).map(|_| "1".into())),
        Filing::Name(path) => parameter(&stem(path), "page"),
    };
    // Servers take the page 0 for the first.
    Some(page?.parse::<usize>().ok()?.max(1))
}

/// Whether `label` asks for at least one thing, which an empty object or list cannot be.
pub(in crate::dumps) fn asks_for_one(label: Filing<'_>) -> bool {
    match label {
        Filing::Key(key) => match request_of(label) {
            None | Some(Request::Refs(_) | Request::PerhapsTag(_)) => false,
            Some(Request::Log(_, part)) => part == LogPart::Start,
            // GitLab's diff has empty pages.
            Some(Request::Diff(_)) => false,
            Some(Request::About(_)) => is_id(key),
            // A repository without commits has no files.
            Some(Request::Path { revision, path }) => revision.is_some() || !path.is_empty(),
            Some(_) => true,
        },
        Filing::Name(path) => {
            let name = path.rsplit(std::path::is_separator).next().unwrap_or(path);
            name.split(|c: char| !c.is_ascii_alphanumeric()).any(is_id)
        }
    }
}

/// The URL of the request that a scraper's `record` notes beside the response.
pub(in crate::dumps) fn noted_in<'a>(record: &'a Json<'_>) -> Option<&'a str> {
    // Its URL is then only a part of the request.
    if ["params", "query"].iter().any(|key| record.get(key).is_some()) {
        return None;
    }
    let mut values =
        ["url", "uri", "request_url", "request"].iter().filter_map(|key| record.get(key));
    values.find_map(|value| match value.as_str() {
        Some(url) => (!is_hex(url) && of_url(url).is_some()).then_some(url),
        None => noted_in(value),
    })
}

/// Whether `label` is the URL of a list of tags.
pub(in crate::dumps) fn lists_tags(label: Filing<'_>) -> bool {
    let Filing::Key(url) = label else { return false };
    let path = url.split(['?', '#']).next().unwrap_or(url).trim_end_matches('/');
    matches!(Vec::from_iter(path.split('/'))[..], [.., "repos", _, _, "tags"])
}

fn is_plain_log(url: &str) -> bool {
    parameters(url).all(|(key, _)| PLAIN_LOG_PARAMETERS.contains(&key))
        && parameter(url, "page").is_none_or(|page| page == "1")
}

/// Whether `key` is a request as `gh api` and `glab api` take it.
pub(in crate::dumps) fn is_path_of_api(key: &[u8]) -> bool {
    ["repos/", "projects/", "api/"].iter().any(|start| key.starts_with_str(start))
}

/// Whether `key` has the `+` that stands before a view of Gitiles.
pub(in crate::dumps) fn may_be_view(key: &[u8]) -> bool {
    key.starts_with(b"+") || key.contains_str("/+/")
}

/// Whether `key` has the `+/` that stands before a revision of Gitiles.
pub(in crate::dumps) fn may_show_revision(key: &[u8]) -> bool {
    key.contains_str("+/")
}
