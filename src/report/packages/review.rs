//! What is new in a package since an earlier release.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

/// What a reviewer of a package has to read. None of it bears on a verdict.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Review {
    /// What kind of thing the package was compared with.
    pub baseline: Baseline,
    /// Its version, its path or its tag; empty if there is none.
    pub since: String,
    /// What is new or changed, the worst first.
    pub changes: Vec<Change>,
    /// The files that could run and that it no longer has, unless its commit accounts for all of it.
    pub gone: BTreeSet<String>,
    /// How many built files were waived for having the same bytes there.
    pub same_built_files: usize,
    /// The files of the release that have built files, and no predecessor for their platform.
    pub without_predecessor: Vec<String>,
    /// The accept lines that its built files still need in a run without `--since`.
    pub accept: Vec<String>,
}

/// What a package is reviewed against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Baseline {
    /// Nothing, since the earlier lock file does not have the package.
    #[default]
    None,
    /// The release that the earlier lock file has.
    Locked,
    /// Nothing, since the files of that release are not on this machine, or cannot be read.
    NotFound,
    /// A package that the user trusts.
    Trusted,
    /// The tag of the nearest release, since no commit has this version.
    Tag,
}

/// A file, or something that a manifest declares, which the baseline lacks or has otherwise.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// What it can do.
    pub kind: ChangeKind,
    /// The file's path in the package, or the manifest's key.
    pub name: String,
    /// Where the release has several files: the first that has this change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Whether the baseline has nothing in its place.
    pub is_new: bool,
    /// Whether the package's commit accounts for it.
    pub is_proven: bool,
    /// The key's value, such as the command of a script.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// How many lines a text has gained and lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<[u64; 2]>,
    /// Names that reach the network, the environment or other programs, and that it now has more of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gains: Vec<String>,
    /// Whether it has gained a word that no other file of the package has.
    #[serde(skip)]
    pub(crate) has_words_of_its_own: bool,
    /// A unified diff from the baseline's file, for one that is not proven.
    #[serde(skip)]
    pub(crate) diff: Option<String>,
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It runs when the package is installed or built, or whenever its interpreter starts.
    InstallScript,
    /// It is put on the user's path, or registered as a plugin.
    Command,
    /// Machine code, bytecode, or other bytes that nobody can read.
    Binary,
    /// Another package that gets installed.
    Dependency,
    /// Something else that an installer obeys.
    Manifest,
    /// Text that may run once the package is used.
    Code,
    /// Declarations, source maps, documents and media.
    Data,
}

impl Change {
    /// Orders changes by how much they look like a payload, the likeliest first.
    pub(crate) fn urgency(&self) -> impl Ord + use<> {
        let added = self.lines.map(|[added, _]| added);
        let is_unread = self.kind == ChangeKind::Code && added.is_none();
        let is_odd = [!self.gains.is_empty(), self.has_words_of_its_own, is_unread];
        // A few added lines are read quickly, and are all that a payload needs.
        let effort = added.filter(|&added| added > 0).unwrap_or(u64::MAX);
        (self.is_proven, is_odd.map(|is_odd| !is_odd), effort)
    }

    pub(crate) fn new(kind: ChangeKind, name: impl Into<String>, is_new: bool) -> Self {
        let (file, value, lines, gains, diff) = Default::default();
        let (name, is_proven, has_words_of_its_own) = (name.into(), false, false);
        Self {
            kind,
            name,
            file,
            is_new,
            is_proven,
            value,
            lines,
            gains,
            has_words_of_its_own,
            diff,
        }
    }
}
