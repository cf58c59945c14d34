//! Whether a commit dump is filed under the id of another commit.

use std::path::Path;

use crate::claim::Stated;
use crate::finding::remedy::Repair;
use crate::finding::{Code, Finding};
use crate::repo::{ObjectId, Reader};

/// Shorter runs of hex digits are mostly years and counters.
const SHORTEST_ABBREVIATION: usize = 7;

/// What a document is filed under.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Filing<'a> {
    /// The path of a file or a member whose commit dumps are all of one commit.
    Name(&'a str),
    /// A key in a map from URL to response.
    Key(&'a str),
}

impl<'a> Filing<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Name(text) | Self::Key(text)) = self;
        text
    }

    /// What messages call it.
    pub fn noun(self) -> &'static str {
        if let Self::Name(_) = self { "file name" } else { "key" }
    }

    pub fn check(self, readers: &mut [Reader<'_>], own: Stated<'_, ObjectId>) -> Option<Finding> {
        let Stated { value: own, at } = own;
        let (named, is_full) = self.other_commit(readers, Some(own))?;
        let label = self.noun();
        let why = |verb| format!("the {label} {verb} commit {named}, the dump is of {own}");
        let finding = if is_full {
            Finding::new(Code::Misfiled, why("says")).hint(Repair::Misfiled)
        } else {
            Finding::new(Code::FiledUnderAbbreviation, why("abbreviates"))
        };
        Some(finding.at(at).in_commit(own).claimed(named.to_string()).actual(own.to_string()))
    }

    /// Like [`Self::other_commit`], but also a full id that no clone has, or that names a directory.
    pub fn any_other_id(self, readers: &mut [Reader<'_>], own: Option<ObjectId>) -> Option<String> {
        if let Some((commit, _)) = self.other_commit(readers, own) {
            return Some(commit.to_string());
        }
        let ids = hex_runs(self.text()).filter_map(|run| ObjectId::from_hex(run.as_bytes()).ok());
        let last = ids.last();
        last.filter(|&id| Some(id) != own).map(|id| id.to_string())
    }

    /// A commit of any clone that this names, and whether in full, unless it also names `own`.
    pub fn other_commit(
        self,
        readers: &mut [Reader<'_>],
        own_id: Option<ObjectId>,
    ) -> Option<(ObjectId, bool)> {
        let label = match self {
            Self::Name(path) => telling_name(Path::new(path))?,
            Self::Key(url) => url,
        };
        let mut hex = gix::hash::Kind::hex_buf();
        let own = own_id.map(|own| &*own.hex_to_buf(&mut hex));
        // The usual name needs no closer look.
        if own.is_some_and(|own| label.strip_suffix(".json") == Some(own)) {
            return None;
        }
        let label =
            percent_encoding::percent_decode_str(label).decode_utf8_lossy().to_ascii_lowercase();
        let mut runs: Vec<_> = hex_runs(&label).collect();
        if own.is_some_and(|own| runs.iter().any(|run| own.starts_with(run))) {
            return None;
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        // A shallow clone lacks a parent, but the hashed commit still names it.
        let commit =
            own_id.filter(|_| !runs.is_empty()).and_then(|id| readers.first_mut()?.commit(id).ok());
        let parents = commit.map(|commit| commit.parents).unwrap_or_default();
        runs.into_iter().find_map(|run| {
            let in_clone =
                readers.iter_mut().find_map(|reader| match reader.commits_starting_with(run)[..] {
                    [commit] => Some(commit),
                    _ => None,
                });
            let parent = || parents.iter().copied().find(|id| id.to_string().starts_with(run));
            in_clone.or_else(parent).map(|commit| (commit, run.len() == commit.kind().len_in_hex()))
        })
    }
}

/// The name of a file, or that of its directory if its own says only what it is, as in `ID/commit.json`.
fn telling_name(path: &Path) -> Option<&str> {
    let (name, stem) = (path.file_name()?.to_str()?, path.file_prefix()?);
    let is_general =
        ["commit", "diff", "index", "response"].iter().any(|word| stem.eq_ignore_ascii_case(word));
    if is_general && hex_runs(name).next().is_none() {
        path.parent()?.file_name()?.to_str()
    } else {
        Some(name)
    }
}

/// The runs of hex digits that name a commit by themselves, unlike those in `abc1234~2`.
fn hex_runs(label: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !c.is_ascii_hexdigit();
    let runs = label.split_inclusive(is_separator).filter(|run| !run.ends_with(['^', '~']));
    let runs = runs.map(move |run| run.trim_end_matches(is_separator));
    runs.filter(|run| run.len() >= SHORTEST_ABBREVIATION)
}
