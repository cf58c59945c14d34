//! `MANIFEST.in`, with which setuptools adds files to an sdist and takes them out.

use crate::ecosystem::python::package::config::{clean, joined, matches_glob};

/// Each glob, and whether it adds files.
#[derive(Default)]
pub struct ManifestIn(Vec<(String, bool)>);

impl ManifestIn {
    pub fn parse(text: &str) -> Self {
        let mut rules = Vec::new();
        for line in text.replace("\r\n", "\n").replace("\\\n", "").lines() {
            let line = line.split('#').next().unwrap_or_default();
            let under = |directory, globs: &[&str]| {
                Vec::from_iter(globs.iter().map(|glob| joined(directory, &format!("**/{glob}"))))
            };
            let words = Vec::from_iter(line.split_whitespace());
            let globs = match words[..] {
                // Only newer versions take `**` for any depth here.
                ["include", ref globs @ ..] => {
                    globs.iter().map(|glob| clean(&glob.replace("**", "*"))).collect()
                }
                ["exclude", ref globs @ ..] => globs.iter().map(|glob| clean(glob)).collect(),
                ["global-include" | "global-exclude", ref globs @ ..] => under("", globs),
                ["recursive-include" | "recursive-exclude", directory, ref globs @ ..] => {
                    under(directory, globs)
                }
                ["graft" | "prune", directory] => under(directory, &["*"]),
                _ => continue,
            };
            let adds = words[0] == "graft" || words[0].ends_with("include");
            rules.extend(globs.into_iter().map(|glob| (glob, adds)));
        }
        Self(rules)
    }

    /// Whether the last rule that matches `path` adds it. Some directories are always taken out.
    pub fn decide(&self, path: &str) -> Option<bool> {
        let is_pruned = |name| ["RCS", "CVS", ".svn", ".hg", ".bzr", "_darcs"].contains(&name);
        if path.starts_with("build/") || path.split('/').any(is_pruned) {
            return Some(false);
        }
        self.0.iter().rfind(|(glob, _)| matches_glob(glob, path)).map(|(_, adds)| *adds)
    }
}
