//! The directory around a lock file, whose manifests say what belongs to the project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

use super::entry::{Source, fault};
use super::limits::{MAX_LOCK_SIZE, Refusal};
use super::toml::Toml;
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::repo::{ObjectId, Remote, WorkTree};
use crate::text::quoted;

pub struct Project {
    /// With links resolved.
    root: Option<PathBuf>,
    /// For a lock file from an earlier revision: the directory that it lay in, and that revision.
    earlier: Option<(PathBuf, String)>,
}

impl Project {
    /// For a lock file from a pipe, or from another time than the files around it.
    pub const UNKNOWN: Self = Self { root: None, earlier: None };

    pub fn around(lock: &Input) -> Self {
        match lock {
            Input::Path(path) if path.is_file() => {
                Self { root: path.with_file_name(".").canonicalize().ok(), earlier: None }
            }
            _ => Self::UNKNOWN,
        }
    }

    /// For the copy of its lock file in `revision`. Only its submodules are known of that time.
    pub fn as_of(&self, revision: Option<&str>) -> Self {
        Self { root: None, earlier: self.root.clone().zip(revision.map(String::from)) }
    }

    /// The commit of each submodule by its path, and the remote that their URLs may be relative to.
    pub fn submodules(&self) -> Result<(BTreeMap<String, ObjectId>, Option<Remote>), Refusal> {
        let (earlier, revision) =
            self.earlier.as_ref().map(|(root, name)| (&**root, &**name)).unzip();
        let root = self.root().or(earlier);
        let tree =
            root.and_then(|root| WorkTree::around(root).ok().filter(|tree| tree.root == root));
        let tree = tree.ok_or("it is not at the root of a work tree, which has the commits")?;
        let commits = tree.submodules(revision).map_err(|finding| finding.message)?;
        Ok((commits, tree.default_remote().cloned()))
    }

    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Each directory above the project, nearest first: the way up to it, and the way down again.
    pub fn above(&self) -> impl Iterator<Item = (String, String)> {
        self.root().into_iter().flat_map(|root| {
            root.ancestors().enumerate().skip(1).filter_map(move |(up, ancestor)| {
                Some((
                    "../".repeat(up),
                    normalized(&root.strip_prefix(ancestor).ok()?.to_string_lossy()),
                ))
            })
        })
    }

    /// Where `path` leads from the lock file's directory, if something is there.
    pub fn find(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        self.root()?.join(path).canonicalize().ok()
    }

    /// `None` if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Option<String>, Refusal> {
        let Some(file) = self.find(&path) else { return Ok(None) };
        let is_small =
            file.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_LOCK_SIZE);
        match is_small.then(|| std::fs::read(file)) {
            Some(Ok(bytes)) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into())),
            _ => Err(unreadable(path)),
        }
    }

    pub fn read_toml(&self, path: impl AsRef<Path>) -> Result<Option<toml::Table>, Refusal> {
        let parse = |text: String| Toml::parse(&text).map_err(|_| unreadable(&path));
        Ok(self.read(&path)?.map(parse).transpose()?.map(|toml| toml.top))
    }

    /// Below the root, what cannot be read may be a template, and then shows no member.
    pub fn read_member(
        &self,
        directory: &str,
        manifest: &str,
    ) -> Result<Option<toml::Table>, Refusal> {
        let read = self.read_toml(joined(directory, manifest));
        if directory.is_empty() { read } else { Ok(read.unwrap_or_default()) }
    }

    /// A member if the directory at `path` lies in the project, with links resolved.
    pub fn place(&self, path: &str) -> Source {
        let stays_inside = |root: &Path, path: &str| {
            let path = root.join(path);
            let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok());
            existing
                .and_then(|path| path.canonicalize().ok())
                .is_some_and(|real| real.starts_with(root))
        };
        // A colon makes a URL or a drive, and the others are expanded by some installer.
        let is_relative = !path.starts_with(['/', '\\', '~']) && !path.contains([':', '$', '%']);
        let plain = normalized(path);
        // Some installers drop `..` before they follow links, and some after.
        let is_inside = plain.split('/').next() != Some("..")
            && self
                .root()
                .is_none_or(|root| stays_inside(root, path) && stays_inside(root, &plain));
        if is_relative && is_inside { Source::Member } else { Source::Elsewhere(path.into()) }
    }

    /// Whether `path` leads into the project, or to a file of the work tree around it.
    pub fn is_in_work_tree(&self, path: &str) -> bool {
        let tree = || WorkTree::around(self.root()?).ok();
        self.place(path) == Source::Member
            || self.find(path).zip(tree()).is_some_and(|(file, tree)| file.starts_with(tree.root))
    }

    /// `path` as the root of the work tree has it, if it leads into one.
    pub fn path_in_work_tree(&self, path: &str) -> Option<String> {
        let tree = WorkTree::around(self.root()?).ok()?;
        let from_root = self.root()?.strip_prefix(tree.root).ok()?;
        Some(normalized(&joined(&from_root.to_string_lossy(), path)))
    }

    /// The directories that a workspace's `pattern` names, and that have a `manifest`.
    pub fn directories(&self, pattern: &str, manifest: &str) -> Vec<String> {
        let pattern = normalized(pattern);
        let (Some(root), Ok(matcher)) = (self.root(), globs([pattern.clone()])) else {
            return Vec::new();
        };
        let parts = Vec::from_iter(pattern.split('/'));
        let literal = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{'])).count();
        let start = parts[..literal].join("/");
        let walk = WalkDir::new(root.join(&start)).sort_by_file_name();
        let walk = if pattern.contains("**") {
            walk
        } else {
            walk.max_depth(parts.len() - literal).follow_links(true)
        };
        let found = walk.into_iter().filter_entry(|entry| {
            entry.file_name() != "node_modules" && entry.file_name() != ".git"
        });
        let found = found.flatten().filter(|entry| entry.path().join(manifest).is_file());
        let paths = found.filter_map(|entry| {
            let below = entry.path().strip_prefix(root.join(&start)).ok()?;
            Some(normalized(&Path::new(&start).join(below).to_string_lossy()))
        });
        paths.filter(|path| matcher.is_match(path)).collect()
    }
}

pub fn unreadable(path: impl AsRef<Path>) -> Refusal {
    format!("{}, in its project, cannot be read", quoted(&path.as_ref().to_string_lossy())).into()
}

/// For a workspace's patterns of directories.
pub fn globs(patterns: impl IntoIterator<Item = String>) -> Result<GlobSet, Refusal> {
    let glob =
        |pattern: String| GlobBuilder::new(&normalized(&pattern)).literal_separator(true).build();
    let globs = patterns.into_iter().map(glob).collect::<Result<Vec<_>, _>>();
    globs
        .and_then(GlobSet::new)
        .map_err(|error| format!("in its project's workspaces, {error}").into())
}

/// Whether a workspace may hold `directory`. Installers read odd patterns in their own ways, so
/// only plain ones show that it does not.
pub fn may_hold(members: &[&str], excluded: &[&str], directory: &str) -> bool {
    let is_plain = |pattern: &str| {
        !pattern.contains("..")
            && pattern.chars().all(|c| c.is_ascii_alphanumeric() || "-_./@*".contains(c))
    };
    let matches =
        |pattern: &str, path: &str| globs([pattern.into()]).is_ok_and(|glob| glob.is_match(path));
    // To npm, a member that an exclusion matches takes that back.
    let excludes = |pattern: &&str| {
        is_plain(pattern)
            && matches(pattern, directory)
            && !members.iter().any(|member| matches(pattern, &normalized(member)))
    };
    let includes = |pattern: &&str| {
        let (lower, directory) = (normalized(pattern).to_lowercase(), directory.to_lowercase());
        let lower = lower.trim_start_matches('/');
        !is_plain(pattern)
            || matches(lower, &directory)
            || matches(lower.trim_end_matches("/**"), &directory)
    };
    members.len() * excluded.len() > 10_000
        || (members.iter().any(includes) && !excluded.iter().any(excludes))
}

/// For a project that belongs to the workspace in `directory`.
pub fn is_obeyed_instead(directory: &str, lock: &str) -> Finding {
    let other = normalized(&joined(directory, lock));
    let message = format!(
        "its project is part of a workspace, so the installer obeys {} instead",
        quoted(&other)
    );
    fault(Code::UnpinnedSource, message, &other, "workspace").hint("check that lock file")
}

/// A relative path with slashes, no `.` or empty part, and `..` only at its start.
pub fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let root = if path.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// `path`, which a manifest in `directory` names, from the project's root.
pub fn joined(directory: &str, path: &str) -> String {
    Path::new(directory).join(path).to_string_lossy().into()
}
