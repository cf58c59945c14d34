//! Reads what a URL or a file's name asks for.

use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::check::Filing;
use crate::input::without_compression_suffix;
use crate::repo::ObjectId;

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

/// A revision here is the text of the request: an id, an abbreviation, or the name of a ref.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Request {
    /// A commit, a tree, a blob or an annotated tag.
    Object(String),
    /// Whatever has to do with the object that a file is named after.
    About(String),
    /// The commits from this revision on.
    Log(String),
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

impl Request {
    /// `None` if the label is no request that we know.
    pub fn of(label: Filing<'_>) -> Option<Self> {
        match label {
            Filing::Key(url) => Self::of_url(url),
            Filing::Name(path) => Self::of_name(&stem(path)),
        }
    }

    fn of_name(name: &str) -> Option<Self> {
        let Some((before, after)) = name.rsplit_once("...") else {
            return is_hex(name).then(|| Self::About(name.into()));
        };
        // Other words may stand around the range, as in `compare_A...B_page2`.
        let is_separator = |c: char| !c.is_ascii_alphanumeric();
        let ends = [before.rsplit(is_separator).next(), after.split(is_separator).next()];
        let [base, head] = ends.map(|end| end.filter(|end| is_hex(end)).map(String::from));
        Some(Self::Comparison { base, head })
    }

    fn of_url(url: &str) -> Option<Self> {
        let path = decoded(url.split(['?', '#']).next()?);
        if is_hex(&path) {
            return Some(Self::About(path));
        }
        // A file's path may hold a `/+` too, and Gitiles' repository a `repos/`.
        Self::of_api(url).or_else(|| Self::of_gitiles(url, &path))
    }

    fn of_api(url: &str) -> Option<Self> {
        let steps: Vec<_> = url.split(['?', '#']).next()?.trim_matches('/').split('/').collect();
        let inside_repository = (0..steps.len()).find_map(|at| match &steps[at..] {
            ["repos", _, _, rest @ ..]
            | ["repositories", _, rest @ ..]
            | ["projects", _, "repository", rest @ ..] => Some(rest),
            _ => None,
        });
        let joined = |steps: &[&str]| decoded(&steps.join("/")).trim_matches('/').to_owned();
        Some(match inside_repository.unwrap_or(&steps) {
            ["commits"] => {
                let start = parameter(url, "sha").or_else(|| parameter(url, "ref_name"))?;
                is_plain_log(url).then_some(Self::Log(start))?
            }
            ["commits", revision, "diff"] => Self::About(decoded(revision)),
            ["commits" | "blobs", revision]
            | ["git", "commits" | "trees" | "blobs" | "tags", revision] => {
                Self::Object(decoded(revision))
            }
            ["compare"] => {
                Self::Comparison { base: parameter(url, "from"), head: parameter(url, "to") }
            }
            ["compare", range @ ..] => {
                let range = joined(range);
                let (base, head) = range.split_once("...")?;
                // `OWNER:v1` is a fork's tag, but an id is the same everywhere.
                let [base, head] = [base, head].map(|end| match end.rsplit_once(':') {
                    Some((_, name)) => is_hex(name).then(|| name.into()),
                    None => Some(end.into()),
                });
                Self::Comparison { base, head }
            }
            [namespace @ ("branches" | "tags"), name @ ..] => {
                let namespace = if *namespace == "tags" { "tags" } else { "heads" };
                let full_name = format!("refs/{namespace}/{}", joined(name));
                (!name.is_empty()).then_some(Self::Ref(full_name))?
            }
            ["git", "ref", name @ ..] => Self::Ref(format!("refs/{}", joined(name))),
            ["git", "refs" | "matching-refs", start @ ..] => {
                Self::Refs(format!("refs/{}", joined(start)))
            }
            ["contents" | "files", path @ ..] => {
                Self::Path { revision: parameter(url, "ref"), path: joined(path) }
            }
            _ => return None,
        })
    }

    fn of_gitiles(url: &str, path: &str) -> Option<Self> {
        let after_plus = path.strip_prefix('+').or(path.split_once("/+").map(|(_, rest)| rest))?;
        let (view, rest) = after_plus.split_once('/')?;
        // Only the server's refs tell where a name with slashes ends. Those are not held.
        let name_start = if rest.starts_with("refs/tags/") { "refs/tags/".len() } else { 0 };
        let (revision, path) = match rest[name_start..].find('/') {
            Some(slash) => rest.split_at(name_start + slash),
            None => (rest, ""),
        };
        match view {
            "log" => {
                let start = (path.len() <= 1 && is_plain_log(url)).then(|| revision.into());
                let is_reversed = parameters(url).any(|(key, _)| key == "reverse");
                parameter(url, "s").filter(|_| !is_reversed).or(start).map(Self::Log)
            }
            "" | "show" if path.is_empty() => Some(Self::Object(revision.into())),
            "" | "show" => Some(Self::Path {
                revision: Some(revision.into()),
                path: path.trim_matches('/').into(),
            }),
            _ => None,
        }
    }
}

/// The number of the page that `label` asks for. A URL without one asks for the first.
pub(super) fn page_asked(label: Filing<'_>) -> Option<usize> {
    let page = match label {
        Filing::Key(url) => parameter(url, "page").or(Request::of_api(url).map(|_| "1".into())),
        Filing::Name(path) => parameter(&stem(path), "page"),
    };
    // Servers take the page 0 for the first.
    Some(page?.parse::<usize>().ok()?.max(1))
}

/// Whether `label` asks for one thing, which an empty object or list cannot be.
pub(super) fn asks_for_one(label: Filing<'_>) -> bool {
    match label {
        Filing::Key(key) => match Request::of(label) {
            None | Some(Request::Log(_) | Request::Refs(_)) => false,
            // GitLab's diff has empty pages, and the root of a repository may have no files.
            Some(Request::About(_)) => is_id(key),
            Some(Request::Path { path, .. }) => !path.is_empty(),
            Some(_) => true,
        },
        Filing::Name(path) => {
            let name = path.rsplit(std::path::is_separator).next().unwrap_or(path);
            name.split(|c: char| !c.is_ascii_alphanumeric()).any(is_id)
        }
    }
}

fn is_plain_log(url: &str) -> bool {
    parameters(url).all(|(key, _)| PLAIN_LOG_PARAMETERS.contains(&key))
        && parameter(url, "page").is_none_or(|page| page == "1")
}

fn parameters(url: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = url.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
    pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

fn parameter(url: &str, name: &str) -> Option<String> {
    parameters(url).find(|(key, _)| *key == name).map(|(_, value)| decoded(value))
}

fn decoded(text: &str) -> String {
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
fn stem(path: &str) -> String {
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
