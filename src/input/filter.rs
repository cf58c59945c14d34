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
    /// Files that were saved from pipes, whose names mean nothing.
    unnamed: Vec<PathBuf>,
}

impl Filter {
    /// Selects what matches an `include` glob, if there are any, and no `exclude` glob.
    /// Archives are opened whether or not they match `include`.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, globset::Error> {
        Ok(Self { include: compile(include)?, exclude: compile(exclude)?, unnamed: Vec::new() })
    }

    /// Lets the file `name` through, as the pipe that it was saved from would be.
    pub(crate) fn let_through(&mut self, name: &Path) {
        self.unnamed.push(name.to_owned());
    }

    fn is_unnamed(&self, path: &Path) -> bool {
        self.unnamed.iter().any(|name| name == path)
    }

    /// Whether `path` is excluded or is metadata, so that it is not even opened.
    pub(super) fn rejects(&self, path: &Path) -> bool {
        let is_metadata = |name: &[u8]| {
            let is = |known: &&str| name.eq_ignore_ascii_case(known.as_bytes());
            METADATA_NAMES.iter().any(is) || name.ends_with(b":Zone.Identifier")
        };
        path.iter().any(|name| is_metadata(name.as_encoded_bytes()))
            || matches(&self.exclude, path) && !self.is_unnamed(path)
    }

    /// Whether the leaf at `path` is included.
    pub(super) fn selects(&self, path: &Path) -> bool {
        let is_compressed = |suffix| COMPRESSION_SUFFIXES.iter().any(|known| suffix == *known);
        self.include.is_empty()
            || self.is_unnamed(path)
            || matches(&self.include, path)
            || path.extension().is_some_and(is_compressed)
                && matches(&self.include, &path.with_extension(""))
    }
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
