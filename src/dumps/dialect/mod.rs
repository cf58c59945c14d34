//! A dialect is the JSON of one server. Only its own file or folder knows its keys.

mod document;
mod forge;
mod gitea;
mod github;
pub(crate) mod gitiles;
mod gitlab;
#[cfg(test)]
mod mutations;
mod other;
pub(super) mod url;

use std::io::{self, Write};

use gix::bstr::ByteSlice;

pub use self::document::Dialect;
use self::document::Kind;
pub(crate) use self::document::{Document, Origin};
pub(crate) use self::other::{is_github_error, is_key_of_error, is_key_of_reason};
use super::json::{self, Field, Json, Parsed, Table, write_section};
use crate::check::{Filing, Rules};
use crate::claim::Place;
use crate::finding::{Code, Finding, Remedy};
use crate::json::style::RESPONSE_PREFIX;
use crate::text::shell_word;

/// Keys, with their quotes, that a plain search finds before a document is parsed. They only
/// decide the order of work.
pub(super) const TIME_KEYS: [&str; 3] = ["\"time\"", "\"date\"", "\"committed_date\""];

/// The tables of all readers, each under its heading in the manual.
const TABLES: &[(&str, &[&Table])] = &[
    ("Gitiles", gitiles::TABLES),
    ("GitHub", github::TABLES),
    ("Gitea and Forgejo, where they differ from GitHub", gitea::TABLES),
    ("GitLab", gitlab::TABLES),
];

const PAGE_START: &str = "\
# Fields

Each field that is read is listed here once: as proven, or as no claim with the reason. A proven field must be there,
unless its row says otherwise, and `null` counts as absent. In a response, any other key is an `unknown-key` warning.
[What a pass proves](proof.md) and [other servers](forges.md) say how values are compared.

`git-crosscheck generate fields` writes this page.
";

/// Writes `docs/reference/fields.md`, as far as it is about responses.
pub(crate) fn write_fields_page(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(PAGE_START.as_bytes())?;
    TABLES.iter().try_for_each(|(title, tables)| write_section(out, title, tables))
}

fn rules(dialect: Dialect) -> &'static Rules {
    match dialect {
        Dialect::Gitiles => &gitiles::RULES,
        Dialect::GitHub => &github::RULES,
        Dialect::GitLab => &gitlab::RULES,
        Dialect::Gitea => &gitea::RULES,
    }
}

/// The commits of GitHub and Gitea look alike, and have different fields.
const COMMIT: Kind = Kind {
    name: "a commit",
    dialects: &[Dialect::GitHub, Dialect::Gitea],
    fits: github::is_commit,
    read: |field, document| match document.dialect {
        Dialect::Gitea => gitea::read_commit(field, document),
        _ => github::commit::read(field, document),
    },
};

/// The kinds that `json` fits. Whoever requires Gitiles is told of no other server's.
fn kinds_of<'a>(
    json: &'a Json<'a>,
    required: Option<Dialect>,
) -> impl Iterator<Item = &'static Kind> + 'a {
    const ALL: &[&[Kind]] =
        &[&[gitiles::KIND], &[COMMIT], github::KINDS, gitlab::KINDS, gitea::KINDS];
    let lists = if required == Some(Dialect::Gitiles) { &ALL[..1] } else { ALL };
    lists.iter().copied().flatten().filter(|kind| (kind.fits)(json))
}

/// Whether `json` is a document of a kind that is checked, whatever other keys it has.
pub(crate) fn recognizes(json: &Json<'_>, required: Option<Dialect>) -> bool {
    kinds_of(json, required).next().is_some()
}

/// Whether an array that starts like this may be one document, and not a list of several.
pub(super) fn may_open_document(head: &[u8]) -> bool {
    let first = head.split_str("}").next().unwrap_or(head).to_ascii_lowercase();
    let mut marks = gitlab::MARKS_OF_DIFF.iter().chain(github::MARKS_OF_DIRECTORY);
    marks.any(|keys| keys.iter().all(|key| first.contains_str(key)))
}

/// Whether documents have this key, and a map from URL to response does not.
pub(super) fn is_key_of_document(key: &[u8]) -> bool {
    gitiles::is_key_of_document(key) || [&b"sha"[..], b"short_id"].contains(&key)
}

/// Whether `text` ends in the key under which a response has a commit as one of its own parts.
pub(super) fn ends_in_key_of_part(text: &[u8]) -> bool {
    let key = text.trim_ascii_end().strip_suffix(b":").unwrap_or_default().trim_ascii_end();
    key.ends_with(b"\"commit\"") || key.ends_with(b"base_commit\"")
}

/// Whether `json` is GitLab's diff of a commit that changes nothing. Only its label can tell that
/// from an empty page of any other list.
pub(super) fn is_empty_diff(json: &Json<'_>, label: Filing<'_>, required: Option<Dialect>) -> bool {
    matches!(json, Json::Array(files) if files.is_empty())
        && required.is_none_or(|it| it == Dialect::GitLab)
        && gitlab::is_label_of_diff(label, required.is_some())
}

/// The kind of `json` and the server that wrote it. JSON of no kind goes to Gitiles' reader, which
/// says what it lacks.
fn identify(
    json: &Json<'_>,
    label: Filing<'_>,
    required: Option<Dialect>,
) -> Parsed<(&'static Kind, Dialect)> {
    let mut kinds = kinds_of(json, required);
    let Some(kind) = kinds.next().or(is_empty_diff(json, label, required).then_some(&gitlab::DIFF))
    else {
        return Ok((&gitiles::KIND, Dialect::Gitiles));
    };
    // Or else added keys could choose which of its claims are read.
    if let Some(other) = kinds.next() {
        let [one, other] = [kind, other].map(|it| format!("{} of {}", it.name, it.dialects[0]));
        let message = format!("this has the keys both of {one} and of {other}");
        let hint = "store each document by itself";
        return Err(Finding::new(Code::UnreadRemainder, message).hint(hint).into());
    }
    // Any sign of GitHub, whose rules are the stricter, outweighs those of Gitea.
    let is_shared = kind.dialects.len() > 1;
    let is_of_github =
        || github::is_marked(json) || matches!(label, Filing::Key(url) if github::is_url(url));
    // Each kind that servers share is one of both.
    let dialect = match required {
        _ if is_shared && is_of_github() => Dialect::GitHub,
        _ if is_shared && gitea::is_marked(json) => Dialect::Gitea,
        Some(required) if kind.dialects.contains(&required) => required,
        _ => kind.dialects[0],
    };
    match required {
        Some(required) if required != dialect => {
            let is_github = dialect == Dialect::GitHub;
            let code = if is_github { Code::GithubResponse } else { Code::UnknownDocument };
            let message =
                format!("this is {} of {dialect}, and --dialect asks for {required}", kind.name);
            Err(Finding::new(code, message).hint(Remedy::Exclude).into())
        }
        _ => Ok((kind, dialect)),
    }
}

/// Reads the claims of the document at `root`.
pub(crate) fn read<'a, 'o>(
    root: Field<'a>,
    origin: Origin<'o>,
    required: Option<Dialect>,
) -> Parsed<Document<'a, 'o>> {
    let json = root.value.unwrap_or(&Json::Null);
    let (kind, dialect) = identify(json, origin.filing, required)?;
    let (claims, faults) = Default::default();
    let rules = rules(dialect);
    let mut document =
        Document { dialect, rules, origin, claims, dump_of: None, faults, is_skipped: false };
    let result = match (kind.read)(&root, &mut document) {
        // Gitiles' reader also takes what only looks like one of its documents.
        Ok(()) if required.is_some_and(|required| required != dialect) => {
            let message = "this is no document of the dialect that is asked for";
            Err(Finding::new(Code::UnknownDocument, message).into())
        }
        result => result,
    };
    result.map(|()| document).map_err(|mut finding| {
        if !recognizes(json, required) {
            explain(json, required, &mut finding);
        }
        finding
    })
}

/// Says in `finding` what `json`, which is no document, is instead.
fn explain(json: &Json<'_>, required: Option<Dialect>, finding: &mut Finding) {
    let is_unknown = matches!(finding.code, Code::UnknownDocument | Code::GithubResponse);
    let is_malformed = matches!(finding.code, Code::BadValue | Code::MissingKey);
    if (is_unknown || is_malformed && required != Some(Dialect::Gitiles))
        && other::name(json, finding)
    {
        return;
    }
    if finding.code == Code::GithubResponse && required != Some(Dialect::Gitiles) {
        finding.message = "this is a response of the GitHub API, of no kind that is checked".into();
    }
    // A response of another server has parts that are documents too.
    if !recognizes(json, None)
        && let Some(pointer) = find_wrapped(json, Place::Root, required)
    {
        let pointer = shell_word(&pointer);
        finding.remedy = Some(Remedy::Unwrap(pointer.into()));
    }
}

/// The pointer to the first member, at any depth, that is a document or a list of them.
fn find_wrapped(json: &Json<'_>, at: Place<'_>, required: Option<Dialect>) -> Option<String> {
    fn is_response(json: &Json<'_>, required: Option<Dialect>) -> bool {
        match json {
            _ if recognizes(json, required) => true,
            Json::Array(list) => list.first().is_some_and(|it| is_response(it, required)),
            Json::String(text) => {
                let text = text.trim_start().trim_start_matches(RESPONSE_PREFIX).trim_start();
                text.starts_with(['{', '['])
                    && json::parse(text.as_bytes(), usize::MAX)
                        .is_ok_and(|it| is_response(&it, required))
            }
            _ => false,
        }
    }
    json.members().iter().find_map(|(key, value)| match is_response(value, required) {
        true => Some(at.key(key).to_string()),
        false => find_wrapped(value, at.key(key), required),
    })
}
