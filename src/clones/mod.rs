//! From a repository's URL to a clone of it, among the user's or in a directory of many.

mod layout;
mod url;
mod wants;

use std::collections::{BTreeSet, VecDeque};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use self::layout::{Layout, OWN_MARK, git_dir, is_own, is_thin, url_of};
pub use self::url::RepoUrl;
pub use self::wants::{CLONE, Request, Wanted, Wants};
use crate::parallel::lock;
use crate::repo::{OpenError, REF_LIST, Repository, Upstream};
use crate::text::shell_word;

/// Each open clone holds its refs and maps its packs, and there may be thousands.
const MAX_OPEN: usize = 64;

/// Opens clones as they are needed. Make another one to see what was fetched since.
pub struct CloneFinder<'repo> {
    repos: &'repo [Repository],
    /// The remotes of `repos`, each with its clone's place among them.
    remotes: Vec<(RepoUrl, usize)>,
    layout: Option<Layout>,
    /// If set, only the clones of these repositories are taken from the directory.
    only: Option<&'repo BTreeSet<RepoUrl>>,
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
        let mut remotes = Vec::new();
        for (at, repo) in repos.iter().enumerate() {
            remotes.extend(repo.remotes().iter().filter_map(url_of).map(|url| (url, at)));
        }
        let layout = directory.map(Layout::new);
        Self { repos, remotes, layout, only: None, open: Mutex::default() }
    }

    /// Takes no clone from the directory but those of `urls`, if that is given.
    pub fn only(self, urls: Option<&'repo BTreeSet<RepoUrl>>) -> Self {
        Self { only: urls, ..self }
    }

    /// Whether the directory's clone of `url`, if there is one, is passed over.
    pub fn passes_over(&self, url: &RepoUrl) -> bool {
        self.only.is_some_and(|only| !only.contains(url))
    }

    /// Like [`RepoUrl::parse`], but `OWNER/NAME` is on whichever host we have a clone from.
    pub fn resolve(&self, text: &str) -> Option<RepoUrl> {
        let url = RepoUrl::parse(text);
        if text.contains(':') || url.as_ref().is_some_and(|url| self.has(url)) {
            return url;
        }
        let remotes = self.remotes.iter().map(|(url, _)| url.host().to_owned());
        let hosts = remotes.chain(self.layout.iter().flat_map(Layout::hosts));
        let on_host = |host| RepoUrl::parse_with_port(&format!("https://{host}/{}", text.trim()));
        hosts.filter_map(on_host).filter(|url| self.has(url)).min().or(url)
    }

    /// The first of the user's clones that has `url` as a remote.
    pub fn given(&self, url: &RepoUrl) -> Option<&'repo Repository> {
        let (_, at) = self.remotes.iter().find(|(remote, _)| remote.answers_for(url))?;
        self.repos.get(*at)
    }

    /// A clone in which to look up the commits of `url`. A thin one is none.
    pub fn open(&self, url: &RepoUrl) -> Result<Option<FoundClone<'repo>>, OpenError> {
        if let Some(repo) = self.given(url) {
            return Ok(Some(FoundClone::Given(repo)));
        }
        let open = || self.open_in_directory(url, Layout::find_in_any_case);
        Ok(self.remembered(url, open)?.filter(|repo| !repo.is_thin()).map(FoundClone::InDirectory))
    }

    /// The clone of exactly `url`, with no refs but that repository's own branches and tags.
    /// It may be thin, so see [`Repository::unfetched`].
    pub fn open_to_vouch(&self, url: &RepoUrl) -> Result<Option<Arc<Repository>>, OpenError> {
        self.remembered(url, || match self.given(url) {
            Some(repo) => Ok(Some(repo.as_clone_of(&Upstream::Remotes(remotes_for(repo, url))))),
            None => self.open_in_directory(url, Layout::find),
        })
    }

    /// The shell command that gets `wants` into the directory of clones.
    pub fn command(&self, url: &RepoUrl, wants: &Wants) -> Option<String> {
        let line = |words: &[&str]| {
            Vec::from_iter(["git"].iter().chain(words).map(|word| shell_word(word))).join(" ")
        };
        let layout = self.layout.as_ref()?;
        let found = layout.find(url);
        let clone = found.clone().or_else(|| layout.place_for(url))?;
        let opened = Repository::open_exactly(&clone).ok().filter(|_| found.is_some());
        let remote = opened.as_ref().map_or("origin", |repo| remote_for(repo, url));
        let git_dir = git_dir(&clone).unwrap_or(clone.clone());
        // With `safe.bareRepository=explicit`, Git does not look for a bare clone under `-C`.
        let fetch = |request: Request| {
            let arguments = request.arguments(remote);
            let place = ["--git-dir", &git_dir.to_string_lossy()].map(String::from);
            line(&Vec::from_iter(place.iter().chain(&arguments).map(String::as_str)))
        };
        let mut commands = Vec::new();
        if found.is_none() {
            commands
                .push(line(&[CLONE, &["--", &url.to_string(), &clone.to_string_lossy()]].concat()));
        } else if wants.refs || wants.history_at_last || !wants.unfetched.is_empty() {
            let is_shallow = opened.as_ref().is_some_and(|repo| repo.origin().is_shallow);
            let deepen = if is_shallow { " --unshallow" } else { "" };
            let mut command = fetch(Request::refs_for(&clone)) + deepen;
            if is_thin(&clone) {
                let list = clone.join(REF_LIST);
                command += &format!(" --refetch && rm -- {}", shell_word(&list.to_string_lossy()));
            }
            commands.push(command);
        }
        for (request, ids) in [(Request::Commits, &wants.commits), (Request::Objects, &wants.blobs)]
        {
            if !ids.is_empty() {
                let ids = Vec::from_iter(ids.iter().map(|id| id.to_string())).join(" ");
                commands.push(format!("{} {ids}", fetch(request)));
            }
        }
        Some(commands.join(" && ")).filter(|command| !command.is_empty())
    }

    /// Whether there is any clone of `url`, even a thin one.
    pub fn has(&self, url: &RepoUrl) -> bool {
        self.given(url).is_some()
            || self.layout.as_ref().is_some_and(|layout| layout.find_in_any_case(url).is_some())
    }

    fn open_in_directory(
        &self,
        url: &RepoUrl,
        find: fn(&Layout, &RepoUrl) -> Option<PathBuf>,
    ) -> Result<Option<Repository>, OpenError> {
        let layout = self.layout.as_ref().filter(|_| !self.passes_over(url));
        let Some(path) = layout.and_then(|layout| find(layout, url)) else { return Ok(None) };
        // Asked first, since another run may make it whole, but never thin.
        let is_thin = is_thin(&path);
        let repo = Repository::open_exactly(&path)?;
        if is_thin && let Some(listed) = repo.as_listed() {
            return Ok(Some(listed));
        }
        let upstream = if is_own(&path) {
            Upstream::Mirrored
        } else if repo.has_fetched_refs() {
            Upstream::Fetched
        } else {
            Upstream::Remotes(remotes_for(&repo, url))
        };
        Ok(Some(repo.as_clone_of(&upstream)))
    }

    fn remembered(
        &self,
        url: &RepoUrl,
        open: impl FnOnce() -> Result<Option<Repository>, OpenError>,
    ) -> Result<Option<Arc<Repository>>, OpenError> {
        let mut recent = lock(&self.open);
        if let Some(at) = recent.iter().position(|(other, _)| other == url) {
            recent.make_contiguous()[..=at].rotate_right(1);
            return Ok(recent.front().map(|(_, repo)| repo.clone()));
        }
        drop(recent);
        let Some(repo) = open()?.map(Arc::new) else { return Ok(None) };
        let mut recent = lock(&self.open);
        recent.push_front((url.clone(), repo.clone()));
        let oldest = if recent.len() > MAX_OPEN { recent.pop_back() } else { None };
        // Closing a clone unmaps its packs, for which the other threads need not wait.
        drop(recent);
        drop(oldest);
        Ok(Some(repo))
    }
}

/// The remotes of `clone` that are `url`. A clone that has only its place to say so, such as one
/// of a local path, has the repository as its `origin`.
fn remotes_for<'a>(clone: &'a Repository, url: &RepoUrl) -> Vec<&'a str> {
    let remotes = clone.remotes().iter();
    let own = remotes.filter(|remote| url_of(remote).is_some_and(|own| own.answers_for(url)));
    let names = Vec::from_iter(own.map(|remote| remote.name.as_str()));
    if names.is_empty() { vec!["origin"] } else { names }
}

/// The remote through which `clone` fetches from `url`. No name that Git would take as an option.
pub fn remote_for<'a>(clone: &'a Repository, url: &RepoUrl) -> &'a str {
    remotes_for(clone, url).into_iter().find(|name| !name.starts_with('-')).unwrap_or("origin")
}
