//! Which files and members are looked at.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

/// Suffixes that `--include` looks past, so that `*.json` selects `x.json.gz`.
const COMPRESSION_SUFFIXES: [&str; 6] = ["gz", "gzip", "zst", "zstd", "xz", "bz2"];
/// What Git, macOS and Windows leave among a user's files.
const METADATA_NAMES: [&str; 5] = [".git", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"];

/// Why a file or a member is not checked, as `--debug` says it.
#[derive(Debug, thiserror::Error)]
pub(super) enum Skip<'a> {
    #[error("{0:?} is metadata of Git, macOS or Windows")]
    Metadata(&'a OsStr),
    #[error("it matches --exclude {0:?}")]
    Excluded(&'a str),
    #[error("it matches no --include")]
    NotIncluded,
    #[error("it is a resource fork of macOS")]
    AppleDouble,
    #[error("it is a device or a FIFO")]
    Special,
}

/// A pattern that is no glob.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GlobError(String);

/// Globs that choose among the files of a directory and the members of an archive.
///
/// A glob without `/` matches a name at any depth. One with `/` matches the path below the input
/// directory or inside the archive. A glob that matches a directory matches all that is under it.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
    exclude_patterns: Vec<String>,
    /// Whether some glob has a `/`, and so tells apart two paths to one file.
    has_paths: bool,
    /// Whether a zip that is an Office document is a file, and no archive.
    pub(super) keeps_documents_closed: bool,
}

impl Filter {
    /// Selects what matches an `include` glob, if there are any, and no `exclude` glob.
    /// Archives are opened whether or not they match `include`.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, GlobError> {
        let compile = |globs| compile(globs).map_err(|error| GlobError(error.to_string()));
        let has_paths =
            include.iter().chain(exclude).any(|glob| glob.trim_end_matches('/').contains('/'));
        let exclude_patterns = exclude.to_vec();
        let (include, exclude) = (compile(include)?, compile(exclude)?);
        Ok(Self { include, exclude, exclude_patterns, has_paths, keeps_documents_closed: false })
    }

    /// The same, for a caller that reads workbooks.
    pub(crate) fn keeping_documents_closed(self) -> Self {
        Self { keeps_documents_closed: true, ..self }
    }

    /// Whether `path` matches an `exclude` glob.
    pub(crate) fn names_as_excluded(&self, path: &Path) -> bool {
        matched_part(&self.exclude, path).is_some()
    }

    /// Why `path` is not even opened, if it is metadata or is excluded.
    pub(super) fn rejection<'a>(&'a self, path: &'a Path) -> Option<Skip<'a>> {
        if let Some(name) = path.iter().find(|name| is_metadata(name.as_encoded_bytes())) {
            return Some(Skip::Metadata(name));
        }
        let globs = self.exclude.matches(matched_part(&self.exclude, path)?);
        Some(Skip::Excluded(&self.exclude_patterns[*globs.first()?]))
    }

    /// Whether the globs leave out the file at `path`.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        self.names_as_excluded(path) || !self.selects(path)
    }

    /// Whether the file at `path`, which is no archive, is included.
    pub(super) fn selects(&self, path: &Path) -> bool {
        self.include.is_empty()
            || self.includes(path)
            || without_compression_suffix(path).is_some_and(|path| self.includes(&path))
    }

    /// Whether the same files are selected in a directory under either of two paths.
    pub(super) fn treats_alike(&self, one: &Path, other: &Path) -> bool {
        !self.has_paths && self.includes(one) == self.includes(other)
    }

    fn includes(&self, path: &Path) -> bool {
        matched_part(&self.include, path).is_some()
    }
}

fn is_metadata(name: &[u8]) -> bool {
    METADATA_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
        || name.ends_with(b":Zone.Identifier")
}

/// `x.json` for `x.json.gz`, and `None` for a name without such a suffix.
pub fn without_compression_suffix(path: &Path) -> Option<PathBuf> {
    let suffix = path.extension()?;
    let is_known = COMPRESSION_SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known));
    is_known.then(|| path.with_extension(""))
}

/// `path`, or the directory above it, that one of `globs` matches.
fn matched_part<'a>(globs: &GlobSet, path: &'a Path) -> Option<&'a Path> {
    if globs.is_empty() {
        return None;
    }
    path.ancestors().find(|&path| path != "" && globs.is_match(path))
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
