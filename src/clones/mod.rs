//! From a repository's URL to a clone of it, among the user's or in a directory of many.

mod layout;
mod url;
mod wants;

use std::collections::{HashMap, VecDeque};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use self::layout::{Layout, git_dir};
pub use self::url::RepoUrl;
pub use self::wants::{
    CLONE, FETCH_BLOBS, FETCH_COMMITS, OWN_MARK, Wanted, Wants, update_arguments,
};
use crate::repo::{OpenError, Repository};
use crate::sync::lock;
use crate::text::shell_word;

/// Each open clone holds its refs and maps its packs, and there may be thousands.
const MAX_OPEN: usize = 64;

/// Opens clones as they are needed. Make another one to see what was fetched since.
pub struct CloneFinder<'repo> {
    repos: &'repo [Repository],
    /// The first of `repos` with each remote.
    by_remote: HashMap<RepoUrl, usize>,
    layout: Option<Layout>,
    /// The one that was last asked for comes first.
    open: Mutex<VecDeque<(RepoUrl, Arc<Repository>)>>,
}

#[derive(Clone)]
pub enum FoundClone<'repo> {
    /// One that the user named. Nothing is ever fetched into it.
    Given(&'repo Repository),
    InDirectory(Arc<Repository>),
}

impl Deref for FoundClone<'_> {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        match self {
            Self::Given(repo) => repo,
            Self::InDirectory(repo) => repo,
        }
    }
}

impl<'repo> CloneFinder<'repo> {
    pub fn new(repos: &'repo [Repository], directory: Option<&Path>) -> Self {
        let mut by_remote = HashMap::new();
        for (at, repo) in repos.iter().enumerate() {
            // Without a colon, a remote is a local path.
            let urls = repo.remote_urls().iter().filter(|url| url.contains(':'));
            for url in urls.filter_map(|url| RepoUrl::parse(url)) {
                by_remote.entry(url).or_insert(at);
            }
        }
        Self { repos, by_remote, layout: directory.map(Layout::new), open: Mutex::default() }
    }

    /// Like [`RepoUrl::parse`], but `OWNER/NAME` is on whichever host we have a clone from.
    pub fn resolve(&self, text: &str) -> Option<RepoUrl> {
        let url = RepoUrl::parse(text);
        if text.contains(':') || url.as_ref().is_some_and(|url| self.has(url)) {
            return url;
        }
        let remotes = self.by_remote.keys().filter_map(|url| url.key().split('/').next());
        let hosts = remotes.map(String::from).chain(self.layout.iter().flat_map(Layout::hosts));
        let on_host = |host| RepoUrl::parse(&format!("https://{host}/{}", text.trim()));
        hosts.filter_map(on_host).filter(|url| self.has(url)).min().or(url)
    }

    /// Which of the user's clones has `url` as a remote.
    pub fn given(&self, url: &RepoUrl) -> Option<usize> {
        self.by_remote.get(url).copied()
    }

    pub fn open(&self, url: &RepoUrl) -> Result<Option<FoundClone<'repo>>, OpenError> {
        if let Some(at) = self.given(url) {
            return Ok(Some(FoundClone::Given(&self.repos[at])));
        }
        let kept = {
            let mut open = lock(&self.open);
            open.iter().position(|(other, _)| other == url).and_then(|at| {
                open.make_contiguous()[..=at].rotate_right(1);
                open.front().map(|(_, repo)| repo.clone())
            })
        };
        if let Some(repo) = kept {
            return Ok(Some(FoundClone::InDirectory(repo)));
        }
        let Some(path) = self.in_directory(url) else { return Ok(None) };
        let repo = Arc::new(Repository::open_exactly(&path)?);
        let mut open = lock(&self.open);
        open.push_front((url.clone(), repo.clone()));
        let oldest = if open.len() > MAX_OPEN { open.pop_back() } else { None };
        // Closing a clone unmaps its packs, for which the other threads need not wait.
        drop(open);
        drop(oldest);
        Ok(Some(FoundClone::InDirectory(repo)))
    }

    /// The shell command that gets `wants` into the directory of clones.
    pub fn command(&self, url: &RepoUrl, wants: &Wants) -> Option<String> {
        let words =
            |words: &[&str]| Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ");
        let found = self.in_directory(url);
        let clone = found.clone().or_else(|| self.layout.as_ref()?.place_for(url))?;
        let path = shell_word(&clone.to_string_lossy()).into_owned();
        let mut commands = Vec::new();
        if found.is_none() {
            commands.push(format!(
                "git {} -- {} {path}",
                words(CLONE),
                shell_word(&url.to_string())
            ));
        } else if wants.refs {
            commands.push(format!("git -C {path} {}", words(update_arguments(&clone))));
        }
        for (fetch, ids) in [(FETCH_COMMITS, &wants.commits), (FETCH_BLOBS, &wants.blobs)] {
            if !ids.is_empty() {
                let ids = Vec::from_iter(ids.iter().map(|id| id.to_string())).join(" ");
                commands.push(format!("git -C {path} {} {ids}", words(fetch)));
            }
        }
        Some(commands.join(" && ")).filter(|command| !command.is_empty())
    }

    fn has(&self, url: &RepoUrl) -> bool {
        self.given(url).is_some() || self.in_directory(url).is_some()
    }

    fn in_directory(&self, url: &RepoUrl) -> Option<PathBuf> {
        self.layout.as_ref()?.find(url)
    }
}
