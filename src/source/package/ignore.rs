//! Patterns as `.gitignore` has them, which packaging tools use to choose files.

use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;
use gix::glob::{Pattern, wildmatch};
use rustc_hash::FxHashMap;

use super::commit_files::{CommitFiles, Unread, parents};

/// One list of patterns. Paths are from the directory that it stands in.
#[derive(Clone, Default)]
pub struct Patterns(Vec<Pattern>);

impl Patterns {
    pub fn of_lines(lines: &[String]) -> Self {
        Self::parse(lines.join("\n").as_bytes())
    }
    /// One pattern on each line.
    pub fn parse(text: &[u8]) -> Self {
        Self(gix::ignore::parse(text, false).map(|(pattern, ..)| pattern).collect())
    }

    /// What the last pattern that matches `path` itself says: `false` if it starts with `!`.
    fn decide(&self, path: &[u8], is_directory: bool) -> Option<bool> {
        let name_start = path.rfind_byte(b'/').map(|slash| slash + 1);
        let (mode, case) = (wildmatch::Mode::NO_MATCH_SLASH_LITERAL, Case::Sensitive);
        let last = self.0.iter().rfind(|one| {
            one.matches_repo_relative_path(path.into(), name_start, Some(is_directory), case, mode)
        });
        last.map(|pattern| !pattern.is_negative())
    }

    /// Whether the list takes the file at `path`, or else the nearest directory above it that some
    /// pattern matches. Unlike in Git, `!` can so take back a file of a matched directory.
    pub fn covers(&self, path: &[u8]) -> bool {
        let of_parent = || directories_of(path).rev().find_map(|above| self.decide(above, true));
        self.decide(path, false).or_else(of_parent).unwrap_or(false)
    }

    /// Whether the list takes any directory above `path`.
    pub fn covers_a_parent(&self, path: &[u8]) -> bool {
        directories_of(path).any(|above| self.decide(above, true) == Some(true))
    }
}

/// The directories that hold `path`, outermost first, without the root or a final slash.
pub fn directories_of(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|slash| &path[..slash])
}

/// The `.gitignore` files of a commit, each read when it is first needed.
#[derive(Default)]
pub struct GitIgnore(FxHashMap<Vec<u8>, Result<Patterns, Unread>>);

impl GitIgnore {
    /// Whether Git would ignore the file at `path`, from the root, if it were not tracked.
    pub fn ignores(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<bool, Unread> {
        for directory in parents(path) {
            if !self.0.contains_key(directory) {
                let text = commit.read(&[directory, b".gitignore"].concat());
                let patterns = text.map(|text| Patterns::parse(&text.unwrap_or_default()));
                self.0.insert(directory.to_vec(), patterns);
            }
        }
        for directory in directories_of(path) {
            if self.decide(directory, true)? {
                return Ok(true);
            }
        }
        self.decide(path, false)
    }

    fn decide(&self, path: &[u8], is_directory: bool) -> Result<bool, Unread> {
        for directory in parents(path).rev() {
            let patterns = self.0[directory].as_ref().map_err(|unread| *unread)?;
            if let Some(is_ignored) = patterns.decide(&path[directory.len()..], is_directory) {
                return Ok(is_ignored);
            }
        }
        Ok(false)
    }
}
