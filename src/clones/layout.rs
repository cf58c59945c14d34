//! A directory with a clone at `HOST/OWNER/NAME` for each repository, with or without `.git`.
//!
//! A file system may ignore letter case where a server does not, and we write names in lower case.
//! So a name finds the candidates, and their remotes say which repository each one is of.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::url::RepoUrl;
use crate::parallel::lock;
use crate::repo::{REF_LIST, Remote, Repository};

/// A file in the Git directory of each clone that `--fetch` made, and so may change or replace.
pub const OWN_MARK: &str = "git-crosscheck";

/// The names in one directory, by their lower case.
type Names = HashMap<String, Vec<String>>;

/// It lists each directory once, and so does not see clones that are made later.
pub struct Layout {
    root: PathBuf,
    listed: Mutex<HashMap<PathBuf, Arc<Names>>>,
}

impl Layout {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), listed: Mutex::default() }
    }

    /// The clone of `url`. One that `--fetch` made comes before one of the user's.
    pub fn find(&self, url: &RepoUrl) -> Option<PathBuf> {
        let clones = self.candidates(url).into_iter().filter(|path| self.is_clone_of(path, url));
        clones.min_by_key(|path| !is_own(path))
    }

    /// Like [`Self::find`], but a clone whose remotes do not tell may have its name in any case.
    pub fn find_in_any_case(&self, url: &RepoUrl) -> Option<PathBuf> {
        let is_unclaimed = |path: &PathBuf| remotes_like(path, url).is_empty();
        self.find(url).or_else(|| self.candidates(url).into_iter().find(is_unclaimed))
    }

    /// Where the clone of `url` goes if nothing is in its way. `None` if that is inside another.
    pub fn usual_place(&self, url: &RepoUrl) -> Option<PathBuf> {
        let path = self.root.join(format!("{}.git", url.directory()));
        let mut parents = path.ancestors().skip(1).take_while(|dir| *dir != self.root);
        parents.all(|dir| git_dir(dir).is_none()).then_some(path)
    }

    /// Where a new clone of `url` goes: in the place of no other repository's, and of no user's.
    pub fn place_for(&self, url: &RepoUrl) -> Option<PathBuf> {
        let usual = self.usual_place(url)?;
        let second = self.root.join(second_name(&url.directory(), url));
        let is_replaceable = || is_own(&usual) && self.is_clone_of(&usual, url);
        // What Git cannot open may still be a user's clone, as when an archiver drops `refs/`.
        let is_empty = || !usual.read_dir().is_ok_and(|mut files| files.next().is_some());
        let is_vacant = git_dir(&usual).is_none() && (is_own(&usual) || is_empty());
        let is_free = !usual.is_symlink() && (is_vacant || is_replaceable());
        Some(if is_free && !second.exists() { usual } else { second })
    }

    /// The names at the top, sorted.
    pub fn hosts(&self) -> Vec<String> {
        let mut hosts = Vec::from_iter(self.names_in(&self.root).keys().cloned());
        hosts.sort();
        hosts
    }

    /// The clones whose paths spell `url`, in any letter case.
    fn candidates(&self, url: &RepoUrl) -> Vec<PathBuf> {
        let directory = url.directory();
        let with_www = url.without_www().map(|_| format!("www.{directory}"));
        let mut found = Vec::new();
        for (parents, name) in
            [&directory].into_iter().chain(&with_www).filter_map(|path| path.rsplit_once('/'))
        {
            let mut directories = vec![self.root.clone()];
            for parent in parents.split('/') {
                directories =
                    directories.iter().flat_map(|dir| self.children(dir, parent)).collect();
                // What looks like a clone among the files of another is a stranger's work.
                directories.retain(|dir| git_dir(dir).is_none());
            }
            for name in [second_name(name, url), format!("{name}.git"), name.into()] {
                found.extend(directories.iter().flat_map(|dir| self.children(dir, &name)));
            }
        }
        found.retain(|path| git_dir(path).is_some());
        found
    }

    /// A candidate with no remote like `url` goes by its path, unless it is a user's clone of
    /// another repository, such as a fork.
    fn is_clone_of(&self, path: &Path, url: &RepoUrl) -> bool {
        let mut named = remotes_like(path, url);
        if named.is_empty() {
            let is_elsewhere =
                |remote: &Remote| remote.name == "origin" && url_of(remote).is_some();
            if !is_own(path) && Repository::remotes_at(path).iter().any(is_elsewhere) {
                return false;
            }
            let parts = path.strip_prefix(&self.root).unwrap_or(path).iter();
            let path = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            if path.ends_with(&second_name("", url)) {
                return true;
            }
            named.extend(RepoUrl::of_directory(&path));
        }
        named.iter().any(|named| named.answers_for(url))
    }

    fn children(&self, directory: &Path, lower_case: &str) -> Vec<PathBuf> {
        let names = self.names_in(directory);
        names.get(lower_case).into_iter().flatten().map(|name| directory.join(name)).collect()
    }

    fn names_in(&self, directory: &Path) -> Arc<Names> {
        let list = || {
            let mut names = Names::new();
            for entry in directory.read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                names.entry(name.to_ascii_lowercase()).or_default().push(name);
            }
            names.values_mut().for_each(|spellings| spellings.sort());
            Arc::new(names)
        };
        lock(&self.listed).entry(directory.into()).or_insert_with(list).clone()
    }
}

/// For a clone whose usual place is taken. No URL has an `@` in its path.
fn second_name(name: &str, url: &RepoUrl) -> String {
    format!("{name}@{}.git", url.fingerprint())
}

/// The repository that `remote` leads to, unless that is a local path.
pub fn url_of(remote: &Remote) -> Option<RepoUrl> {
    RepoUrl::parse_with_port(remote.url.as_deref().filter(|url| url.contains(':'))?)
}

fn remotes_like(clone: &Path, url: &RepoUrl) -> Vec<RepoUrl> {
    let remotes = Repository::remotes_at(clone);
    remotes.iter().filter_map(url_of).filter(|remote| remote.is_spelled_like(url)).collect()
}

/// Whether `--fetch` made the clone at `path`, and made it there.
pub fn is_own(path: &Path) -> bool {
    !path.is_symlink() && path.join(OWN_MARK).is_file() && !path.join(".git").exists()
}

/// Whether the clone at `path` is ours, and has only what packages have needed.
pub fn is_thin(path: &Path) -> bool {
    is_own(path) && path.join(REF_LIST).exists()
}

/// The Git directory of the clone at exactly `path`, not of one around it.
pub fn git_dir(path: &Path) -> Option<PathBuf> {
    let dot_git = path.join(".git");
    if dot_git.exists() {
        return Some(dot_git);
    }
    let is_bare = path.join("HEAD").is_file() && gix::discover::is_git(path).is_ok();
    is_bare.then(|| path.into())
}
