//! Matches a path against any number of globs, in a time that does not grow with their number.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

#[derive(Clone, Debug)]
pub struct Glob {
    pattern: globset::Glob,
    /// Compiling takes far longer than parsing, and most globs are never tried.
    matcher: OnceLock<GlobMatcher>,
}

impl Glob {
    pub fn parse(glob: &str) -> Result<Self, globset::Error> {
        let whole_directory = if glob.ends_with('/') { "**" } else { "" };
        let glob =
            glob.trim_start_matches("./").trim_start_matches('/').to_owned() + whole_directory;
        let pattern = GlobBuilder::new(&glob).literal_separator(true).build()?;
        Ok(Self { pattern, matcher: OnceLock::new() })
    }

    fn is_match(&self, path: &str) -> bool {
        let text = self.pattern.glob();
        if !text.contains(SPECIAL) {
            return text == path;
        }
        self.matcher.get_or_init(|| self.pattern.compile_matcher()).is_match(path)
    }

    /// What each matching path starts and ends with. `**` may swallow the slash beside it.
    fn ends(&self) -> (&str, &str) {
        let mut literals = self.pattern.glob().split(SPECIAL);
        let start = literals.next().unwrap_or_default().trim_end_matches('/');
        (start, literals.next_back().unwrap_or_default().trim_start_matches('/'))
    }
}

/// Globs with a number each, filed under their literal ends.
#[derive(Default)]
pub struct GlobIndex<'a> {
    by_ends: FxHashMap<(&'a str, &'a str), Vec<(usize, &'a Glob)>>,
    lengths: BTreeSet<(usize, usize)>,
}

impl<'a> GlobIndex<'a> {
    pub fn add(&mut self, number: usize, glob: &'a Glob) {
        let ends = glob.ends();
        self.lengths.insert((ends.0.len(), ends.1.len()));
        self.by_ends.entry(ends).or_default().push((number, glob));
    }

    pub fn matching(&self, path: &str) -> Vec<usize> {
        let ends = self.lengths.iter().filter_map(|&(start, end)| {
            Some((path.get(..start)?, path.get(path.len().checked_sub(end)?..)?))
        });
        let candidates = ends.filter_map(|ends| self.by_ends.get(&ends)).flatten();
        candidates.filter(|(_, glob)| glob.is_match(path)).map(|&(number, _)| number).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Glob, GlobIndex};

    #[test]
    fn the_index_finds_what_trying_each_glob_finds() {
        let globs = [
            "a", "a/", "a/b", "**", "**/b", "a/**/b", "a*a", "*.é", "{a,b}/b", "[ab]", "a?b",
            r"\a", "a/**/", "**/a/*", r"a\*",
        ]
        .map(|glob| Glob::parse(glob).unwrap());
        let mut index = GlobIndex::default();
        globs.iter().enumerate().for_each(|(at, glob)| index.add(at, glob));
        for path in ["a", "b", "aa", "a/b", "b/b", "a/x/b", "x.é", "é", "axb", "x/a/b", "a*", ""]
        {
            let is_match = |&at: &usize| globs[at].pattern.compile_matcher().is_match(path);
            let mut found = index.matching(path);
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter((0..globs.len()).filter(is_match)), "{path}");
        }
    }
}
