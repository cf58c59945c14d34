//! Which files and members are looked at.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

/// Suffixes that `--include` looks past, so that `*.json` selects `x.json.gz`.
const COMPRESSION_SUFFIXES: [&str; 6] = ["gz", "gzip", "zst", "zstd", "xz", "bz2"];
/// What Git, macOS and Windows leave among a user's files.
const METADATA_NAMES: [&str; 5] = [".git", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"];

/// Globs that choose among the files of a directory and the members of an archive.
///
/// A glob without `/` matches a name at any depth. One with `/` matches the path below the input
/// directory or inside the archive. A glob that matches a directory matches all that is under it.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
    /// Whether some glob has a `/`, and so tells apart two paths to one file.
    has_paths: bool,
}

impl Filter {
    /// Selects what matches an `include` glob, if there are any, and no `exclude` glob.
    /// Archives are opened whether or not they match `include`.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, globset::Error> {
        let has_paths =
            include.iter().chain(exclude).any(|glob| glob.trim_end_matches('/').contains('/'));
        Ok(Self { include: compile(include)?, exclude: compile(exclude)?, has_paths })
    }

    /// Whether `path` is excluded or is metadata, so that it is not even opened.
    pub(super) fn rejects(&self, path: &Path) -> bool {
        is_metadata(path) || matches(&self.exclude, path)
    }

    /// Whether the leaf at `path` is included.
    pub(super) fn selects(&self, path: &Path) -> bool {
        self.include.is_empty()
            || matches(&self.include, path)
            || without_compression_suffix(path).is_some_and(|path| matches(&self.include, &path))
    }

    /// Whether the same files are selected in a directory under either of two paths.
    pub(super) fn treats_alike(&self, one: &Path, other: &Path) -> bool {
        !self.has_paths && matches(&self.include, one) == matches(&self.include, other)
    }
}

pub(super) fn is_metadata(path: &Path) -> bool {
    path.iter().map(|name| name.as_encoded_bytes()).any(|name| {
        METADATA_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
            || name.ends_with(b":Zone.Identifier")
    })
}

/// `x.json` for `x.json.gz`, and `None` for a name without such a suffix.
pub fn without_compression_suffix(path: &Path) -> Option<PathBuf> {
    let suffix = path.extension()?;
    let is_known = COMPRESSION_SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known));
    is_known.then(|| path.with_extension(""))
}

fn matches(globs: &GlobSet, path: &Path) -> bool {
    !globs.is_empty() && path.ancestors().any(|path| path != "" && globs.is_match(path))
}

fn compile(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    let mut globs = GlobSet::builder();
    for pattern in patterns {
        let pattern = pattern.trim_end_matches('/');
        let anchored = match pattern.contains('/') {
            true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
            false => format!("**/{pattern}"),
        };
        globs.add(GlobBuilder::new(&anchored).literal_separator(true).build()?);
    }
    globs.build()
}
