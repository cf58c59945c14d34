//! A directory with a clone at `HOST/OWNER/NAME`, with or without `.git`, in any letter case.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::url::RepoUrl;
use crate::sync::lock;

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

    /// The clone of `url`.
    pub fn find(&self, url: &RepoUrl) -> Option<PathBuf> {
        let (parents, name) = url.key().rsplit_once('/')?;
        let mut directories = vec![self.root.clone()];
        for parent in parents.split('/') {
            directories = directories.iter().flat_map(|dir| self.children(dir, parent)).collect();
            // What looks like a clone among the files of another is a stranger's work.
            directories.retain(|dir| git_dir(dir).is_none());
        }
        let names = [format!("{name}.git"), name.into()];
        let within = |dir| names.iter().flat_map(move |name| self.children(dir, name));
        directories.iter().flat_map(|dir| within(dir)).find(|path| git_dir(path).is_some())
    }

    /// Where a new clone of `url` goes. `None` if that is inside another clone.
    pub fn place_for(&self, url: &RepoUrl) -> Option<PathBuf> {
        let path = self.root.join(format!("{}.git", url.key()));
        let mut parents = path.ancestors().skip(1).take_while(|dir| *dir != self.root);
        parents.all(|dir| git_dir(dir).is_none()).then_some(path)
    }

    /// The names at the top, sorted.
    pub fn hosts(&self) -> Vec<String> {
        let mut hosts = Vec::from_iter(self.names_in(&self.root).keys().cloned());
        hosts.sort();
        hosts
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

/// The Git directory of the clone at exactly `path`, not of one around it.
pub fn git_dir(path: &Path) -> Option<PathBuf> {
    let dot_git = path.join(".git");
    if dot_git.exists() {
        return Some(dot_git);
    }
    let is_bare = path.join("HEAD").is_file() && gix::discover::is_git(path).is_ok();
    is_bare.then(|| path.into())
}
