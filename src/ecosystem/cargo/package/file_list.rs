//! The `include` or `exclude` of a package, matched by the library that Cargo itself uses.

use gix::bstr::ByteSlice;
use globset::{Glob, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::table::{self, Table, texts, value_at};
use super::workspace::Project;
use crate::source::{CommitFiles, Unread, directories_of};

/// The library recurses once for each level of braces.
const MAX_BRACES: usize = 64;

pub struct FileList {
    /// Whether it is `include`, which overrides `exclude` and Git's ignore files.
    pub is_include: bool,
    pub lines: Vec<String>,
    matcher: Matcher,
}

enum Matcher {
    Patterns(Gitignore),
    Globs(GlobSet),
    /// It excuses no omission.
    TooComplex,
}

impl FileList {
    pub fn of(manifest: &Table) -> Self {
        let lines =
            |key| Vec::from_iter(texts(value_at(manifest, "package", key)).map(String::from));
        let is_include = !lines("include").is_empty();
        let lines = lines(if is_include { "include" } else { "exclude" });
        let matcher = patterns(&lines).map_or(Matcher::TooComplex, Matcher::Patterns);
        Self { is_include, lines, matcher }
    }

    /// `None` if `directory` of the commit holds no package.
    pub fn read(commit: &mut CommitFiles, directory: &[u8]) -> Result<Option<Self>, Unread> {
        let manifest = table::read(commit, directory)?.filter(|top| top.contains_key("package"));
        let Some(manifest) = manifest else { return Ok(None) };
        Ok(Some(Self::of(&Project::new(commit, directory, manifest)?.manifest)))
    }

    /// The list as Cargo before 1.36 read it.
    pub fn as_globs(&self) -> Option<Self> {
        let Matcher::Patterns(_) = self.matcher else { return None };
        let globs = GlobSet::new(self.lines.iter().filter_map(|line| Glob::new(line).ok())).ok()?;
        Some(Self { matcher: Matcher::Globs(globs), lines: self.lines.clone(), ..*self })
    }

    /// `path` is from the package's directory.
    pub fn takes(&self, path: &[u8]) -> bool {
        let is_matched = match &self.matcher {
            // The library's own walk up panics on a path that it takes for absolute.
            Matcher::Patterns(patterns) => {
                let decide = |path: &[u8], is_dir| patterns.matched(path.to_path_lossy(), is_dir);
                let above = directories_of(path).rev().map(|above| decide(above, true));
                let mut matches = [decide(path, false)].into_iter().chain(above);
                matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
            }
            Matcher::Globs(globs) => globs.is_match(&*path.to_str_lossy()),
            Matcher::TooComplex => self.is_include,
        };
        let is_build_output = self.is_include && path.starts_with(b"target/");
        is_matched == self.is_include && !is_build_output
    }
}

fn patterns(lines: &[String]) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        if line.matches('{').count() > MAX_BRACES {
            return None;
        }
        // What is no pattern may still be a glob.
        _ = builder.add_line(None, line);
    }
    builder.build().ok()
}
