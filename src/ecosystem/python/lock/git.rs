//! A package from Git, in each of the four spellings. One that says more than these know is no pin.

use toml::{Table, Value};

use crate::clones::RepoUrl;
use crate::ecosystem::git_source::{Directory, Release};
use crate::ecosystem::python::REGISTRY;
use crate::ecosystem::python::package::stated_in;
use crate::finding::{Code, Finding};
use crate::lock::toml::text;
use crate::lock::{Entry, Source, fault, normalized};
use crate::pins::{Pin, TagClaim, Target};
use crate::text::{quoted, without_password};

/// What an entry says, before its name and its version are added.
struct GitSource {
    pin: Pin,
    subdirectory: String,
}

/// `entry`, with the pin of its `table` in `uv.lock`, `poetry.lock` or `pylock.toml`.
pub fn pinned_by_table(entry: Entry, table: &Table) -> Entry {
    let name = Some(entry.name.clone());
    with_pin(entry, name, of_table(table))
}

pub fn subdirectory_of(table: &Table) -> String {
    of_table(table).map(|source| normalized(&source.subdirectory)).unwrap_or_default()
}

fn of_table(table: &Table) -> Option<GitSource> {
    let [source, vcs] = ["source", "vcs"].map(|key| table.get(key).and_then(Value::as_table));
    match (source, vcs) {
        (Some(source), None) if source.len() == 1 => of_uv(text(source, "git")),
        (Some(source), None) => of_fields(source, "resolved_reference", "reference"),
        (None, Some(vcs)) => of_fields(vcs, "commit-id", "requested-revision"),
        _ => None,
    }
}

/// `entry`, with the pin of pip's `git+URL@COMMIT`. `name` is the one that its line gives.
pub fn pinned_by_url(entry: Entry, name: Option<&str>, url: &str) -> Entry {
    with_pin(entry, name.map(String::from), of_pip(url))
}

fn with_pin(entry: Entry, name: Option<String>, found: Option<GitSource>) -> Entry {
    // An installer may take a listed file in place of the commit.
    let is_only_source = matches!(entry.source, Source::Elsewhere(_)) && entry.files.is_empty();
    let Some(GitSource { pin, subdirectory }) = found.filter(|_| is_only_source) else {
        return entry;
    };
    let directory = normalized(&subdirectory);
    if directory.starts_with('/')
        || directory.split('/').next() == Some("..")
        || directory.contains(':')
    {
        return entry;
    }
    let (version, directory) = (entry.version.clone(), Directory::At(directory));
    entry.pinned(pin.claiming(Release {
        registry: REGISTRY,
        name,
        version,
        directory,
        stated: stated_in,
    }))
}

fn of_uv(source: &str) -> Option<GitSource> {
    let GitUrl { repository, tags, subdirectory, commit } = GitUrl::parse(source)?;
    let pin = Pin { tags, ..Pin::new(Some(repository), Target::id(commit)?) };
    Some(GitSource { pin, subdirectory })
}

/// uv's `URL[?KIND=NAME][&subdirectory=PATH][#COMMIT]`.
pub struct GitUrl<'a> {
    repository: &'a str,
    pub tags: Vec<TagClaim>,
    subdirectory: String,
    commit: &'a str,
}

impl<'a> GitUrl<'a> {
    pub fn parse(url: &'a str) -> Option<Self> {
        let (url, commit) = url.split_once('#').unwrap_or((url, ""));
        let (repository, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut tags, mut subdirectory) = (Vec::new(), None);
        for (key, value) in url::form_urlencoded::parse(query.as_bytes()) {
            match &*key {
                "tag" => tags.push(TagClaim::Exact(value.into())),
                "rev" => tags.push(TagClaim::TagOrBranch(value.into())),
                "subdirectory" if subdirectory.is_none() => subdirectory = Some(value.into()),
                "branch" | "lfs" => {}
                _ => return None,
            }
        }
        Some(Self { repository, tags, subdirectory: subdirectory.unwrap_or_default(), commit })
    }

    pub fn is_of_same_package(&self, other: &Self) -> bool {
        is_same_repository(self.repository, other.repository)
            && normalized(&self.subdirectory) == normalized(&other.subdirectory)
    }
}

pub fn not_its_source(asked: &str) -> Finding {
    let asked = without_password(asked);
    let message = format!("the project asks for {}, which is not its source", quoted(&asked));
    fault(Code::WrongEntry, message, "source", &asked)
}

pub fn is_same_repository(one: &str, other: &str) -> bool {
    let parsed = RepoUrl::parse_with_port(one);
    one == other || parsed.is_some() && parsed == RepoUrl::parse_with_port(other)
}

/// `commit` and `asked` are the keys of the commit, and of the revision that was asked for.
fn of_fields(source: &Table, commit: &str, asked: &str) -> Option<GitSource> {
    let is_known = |(key, value): (&String, &Value)| {
        value.is_str() && ["type", "url", "subdirectory", commit, asked].contains(&&**key)
    };
    if text(source, "type") != "git" || !source.iter().all(is_known) {
        return None;
    }
    // Poetry reads a revision and a directory from these.
    let url =
        Some(text(source, "url")).filter(|url| url.contains(':') && !url.contains(['#', '?']))?;
    let pin = Pin::new(Some(url), Target::id(text(source, commit))?);
    let pin = pin.tagged(TagClaim::TagOrBranch(text(source, asked).into()));
    Some(GitSource { pin, subdirectory: text(source, "subdirectory").into() })
}

fn of_pip(url: &str) -> Option<GitSource> {
    let url = url.strip_prefix("git+").filter(|url| !url.contains(['$', '?', '%', ' ']))?;
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (url, commit) = url.rsplit_once('@')?;
    let mut subdirectory = None;
    for pair in fragment.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=')? {
            ("egg", _) => {}
            ("subdirectory", path) if subdirectory.is_none() => subdirectory = Some(path.into()),
            _ => return None,
        }
    }
    let pin = Pin::new(Some(url), Target::id(commit)?);
    Some(GitSource { pin, subdirectory: subdirectory.unwrap_or_default() })
}
