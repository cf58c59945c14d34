//! A clone's remotes, and where each one's refs are put.

use gix::bstr::ByteSlice;
use gix::config::file::{Metadata, includes, init};
use gix::config::{File, Source};

/// A remote in a clone's configuration.
#[derive(Clone, Debug)]
pub(crate) struct Remote {
    pub name: String,
    /// The one that Git fetches from. It is as written, so it may hold a password.
    pub url: Option<String>,
    pub(super) refspecs: Vec<Refspec>,
    /// The whole names of the local branches that pull from it.
    pub(super) branches: Vec<String>,
}

/// Takes the server's refs that match `source` to those that match `destination`.
#[derive(Clone, Debug)]
pub(super) struct Refspec {
    source: String,
    destination: String,
}

impl Refspec {
    /// `None` if it writes no ref.
    fn parse(text: &str) -> Option<Self> {
        let (source, destination) = text.trim_start_matches('+').split_once(':')?;
        Some(Self { source: source.into(), destination: destination.into() })
    }

    /// The name that the ref `local` has on the server, if this refspec writes it.
    pub fn source_of(&self, local: &str) -> Option<String> {
        let Some((start, end)) = self.destination.split_once('*') else {
            return (self.destination == local).then(|| self.source.clone());
        };
        Some(self.source.replacen('*', local.strip_prefix(start)?.strip_suffix(end)?, 1))
    }
}

impl Remote {
    /// Those of `file`, in its order. One remote may have several sections.
    pub(super) fn all_in(file: &File) -> Vec<Self> {
        let mut remotes = Vec::<Self>::new();
        for section in file.sections_by_name("remote").into_iter().flatten() {
            let name = section.header().subsection_name().unwrap_or_default().to_str_lossy();
            let url = section.values("url").first().map(|url| url.to_string());
            let refspecs = section.values("fetch");
            let refspecs = refspecs.iter().filter_map(|text| Refspec::parse(&text.to_str_lossy()));
            match remotes.iter_mut().find(|remote| remote.name == name) {
                Some(remote) => {
                    remote.url = remote.url.take().or(url);
                    remote.refspecs.extend(refspecs);
                }
                None => {
                    let (name, refspecs) = (name.into(), refspecs.collect());
                    remotes.push(Self { name, url, refspecs, branches: Vec::new() })
                }
            }
        }
        for section in file.sections_by_name("branch").into_iter().flatten() {
            let branch = section.header().subsection_name().unwrap_or_default();
            let name = section.value("remote").unwrap_or_default();
            if let Some(remote) = remotes.iter_mut().find(|remote| name == remote.name.as_str()) {
                remote.branches.push(format!("refs/heads/{branch}"));
            }
        }
        remotes
    }

    /// What the user's own configuration adds to the remotes of every clone.
    pub(super) fn all_of_user() -> Vec<Self> {
        let files = [Source::Git, Source::User].into_iter().filter_map(|source| {
            let path = source.storage_location(&mut |name| std::env::var_os(name))?;
            path.is_file().then(|| Metadata::from(source).at(path))
        });
        let home = std::env::home_dir();
        let includes = includes::Options::follow_without_conditional(home.as_deref());
        match File::from_paths_metadata(files, init::Options { includes, ..Default::default() }) {
            Ok(Some(file)) => Self::all_in(&file),
            // Git fetches nothing with a configuration that it cannot read.
            Ok(None) | Err(_) => Vec::new(),
        }
    }
}
