//! Which files of a commit its own rules put into a crate.

use std::collections::BTreeSet;

use super::file_list::FileList;
use super::published::Published;
use super::table::{MANIFEST, text_at};
use super::targets::FilePaths;
use super::workspace::Project;
use crate::finding::Code;
use crate::finding::Remedy;
use crate::repo::{Mode, Node};
use crate::source::{
    Answer, CommitFiles, DifferenceKind, Differences, GitIgnore, Unread, join, parents,
};

/// Links to directories can stand for endless paths. Past so many, an omitted link is a finding.
const MAX_LINKED_PATHS: usize = 100_000;

/// Paths are from the package's directory.
pub struct Selection<'a> {
    pub project: &'a Project,
    pub published: &'a Published<'a>,
    /// Of the commit, also in the submodules and the linked directories that the crate has.
    files: BTreeSet<Vec<u8>>,
    /// Those that hold a package of their own, each with a final slash.
    nested: BTreeSet<Vec<u8>>,
    list: FileList,
    git_ignore: GitIgnore,
    linked_paths: usize,
}

impl<'a> Selection<'a> {
    pub fn new(project: &'a Project, published: &'a Published, differences: &Differences) -> Self {
        let mut files: BTreeSet<_> = published.files.iter().map(|path| path.to_vec()).collect();
        for difference in differences.iter() {
            match difference.kind {
                DifferenceKind::Extra => files.remove(&difference.path),
                DifferenceKind::Missing => files.insert(difference.path.clone()),
                _ => continue,
            };
        }
        let blobs = differences.listing.files.iter().filter(|file| file.node.mode.is_blob());
        files.extend(blobs.map(|file| file.path.clone()));
        let nested = files.iter().filter_map(|path| path.strip_suffix(MANIFEST.as_bytes()));
        let nested = nested.filter(|parent| parent.ends_with(b"/")).map(<[u8]>::to_vec).collect();

        let mut selection = Self {
            project,
            published,
            files,
            nested,
            list: FileList::of(&project.manifest),
            git_ignore: GitIgnore::default(),
            linked_paths: 0,
        };
        // Any crate can claim to be old. So globs count only if they give just this crate, and
        // the same code to build.
        if published.may_use_globs
            && !project.needs_newer_cargo()
            && !selection.is_exact()
            && let Some(globs) = selection.list.as_globs()
        {
            let code = selection.listed_code();
            let patterns = std::mem::replace(&mut selection.list, globs);
            if !selection.is_exact() || selection.listed_code() != code {
                selection.list = patterns;
            }
        }
        selection
    }

    pub fn files(&self) -> FilePaths<'_> {
        self.files.iter().map(Vec::as_slice).collect()
    }

    pub fn has(&self, path: &[u8]) -> bool {
        self.files.contains(path)
    }

    /// Whether the commit has a file at `path` that its rules ship. Only some Cargos leave out a
    /// tracked file that Git would ignore, so the crate settles that.
    pub fn ships(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<bool, Unread> {
        let is_here = self.published.files.contains(path);
        Ok(self.has(path) && self.is_listed(path) && (is_here || !self.is_ignored(commit, path)?))
    }

    pub fn explain_omissions(&mut self, commit: &mut CommitFiles, differences: &mut Differences) {
        // What was unread has a finding, and nothing else hangs on it.
        _ = differences.answer_omissions(|path, node| {
            self.leaves_out(commit, path, node).map(Answer::left_out_if)
        });
    }

    /// In other archives an empty submodule is no claim. Here it is an omission like any other.
    pub fn find_empty_submodules(&self, commit: &mut CommitFiles, differences: &mut Differences) {
        for (path, node) in &differences.submodules().to_vec() {
            let inside = [path, &b"/"[..]].concat();
            let first = self.published.files.range(&inside[..]..).next();
            if first.is_some_and(|file| file.starts_with(&inside))
                || self.has(path)
                || !self.may_reach_into(&inside)
            {
                continue;
            }
            if commit.reader.has(node.id) {
                differences.add_omission(path, *node);
            } else {
                let cause =
                    format!("no clone has its commit, {}, to show what that leaves out", node.id);
                let message =
                    |name: &str| format!("the crate has nothing of submodule {name}, and {cause}");
                let (sides, code) = ((Some(*node), None), Code::SubmoduleNotChecked);
                let finding = differences.listing.finding_on(path, sides, code, message);
                differences.add(path, Some(*node), finding.hint(Remedy::AddSubmoduleClone));
            }
        }
    }

    /// Whether the rules take `directory`, or name anything in it. One such as `README.md` is
    /// meant for the top, though it matches at any depth.
    fn may_reach_into(&self, directory: &[u8]) -> bool {
        let names_it = |line: &String| {
            let line = line.trim_start_matches('/');
            let literal = line.split(['*', '?', '[', '{']).next().unwrap_or_default();
            literal.as_bytes().starts_with(directory)
                || literal != line && directory.starts_with(literal.as_bytes())
        };
        let is_named = self.list.is_include && self.list.lines.iter().any(names_it);
        self.is_listed(&[directory, b"any"].concat())
            || is_named && !self.is_in_nested_package(directory)
    }

    fn leaves_out(
        &mut self,
        commit: &mut CommitFiles,
        path: &[u8],
        node: Node,
    ) -> Result<bool, Unread> {
        if node.mode.is_regular_file() || self.is_in_nested_package(path) {
            return Ok(!self.is_listed(path) || self.is_ignored(commit, path)?);
        }
        // Cargo enters a link or a submodule, and asks its rules about each file that it finds there.
        let full_path = self.full_path(path);
        if !commit.node(&full_path)?.is_some_and(|target| target.is_tree()) {
            return self.leaves_out(commit, path, Node { mode: Mode::FILE, ..node });
        }
        let entries = commit.entries(&full_path)?;
        if entries.iter().any(|(name, _)| name == MANIFEST.as_bytes()) {
            return Ok(true);
        }
        for (name, node) in entries {
            let inner = [path, b"/", &name].concat();
            self.linked_paths += parents(&inner).count();
            if self.linked_paths > MAX_LINKED_PATHS || !self.leaves_out(commit, &inner, node)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn full_path(&self, path: &[u8]) -> Vec<u8> {
        [&self.project.directory, path].concat()
    }

    fn is_listed(&self, path: &[u8]) -> bool {
        self.list.takes(path) && !self.is_in_nested_package(path)
    }

    fn is_in_nested_package(&self, path: &[u8]) -> bool {
        parents(path).any(|directory| self.nested.contains(directory))
    }

    fn is_ignored(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<bool, Unread> {
        Ok(!self.list.is_include && self.git_ignore.ignores(commit, &self.full_path(path))?)
    }

    /// The build script and the modules under `src/`, as far as they are listed.
    fn listed_code(&self) -> Vec<Vec<u8>> {
        let script = text_at(&self.project.manifest, "package", "build").unwrap_or("build.rs");
        let script = join(b"", script.as_bytes());
        let is_code = |path: &&Vec<u8>| {
            path.starts_with(b"src/") && path.ends_with(b".rs") || script.as_ref() == Some(path)
        };
        self.files.iter().filter(is_code).filter(|path| self.is_listed(path)).cloned().collect()
    }

    /// Whether the crate has the listed files and no others, apart from those that Cargo writes.
    fn is_exact(&self) -> bool {
        let is_written = |path: &[u8]| path.starts_with(b"Cargo.") || path.starts_with(b".cargo_");
        let mut files = self.files.iter().filter(|path| !is_written(path));
        files.all(|path| self.is_listed(path) == self.published.files.contains(&path[..]))
    }
}
