//! Finds a clone and reads the little of its configuration that matters.

use std::path::{Component, Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::discover::path::{from_gitdir_file, from_plain_file};

use super::{OpenError, Origin, RefStorage, Remote, Repository, Store, bundle, environment};

impl Repository {
    /// Opens the clone at or above `path`: a work tree, a Git directory, or a bundle file.
    ///
    /// `$GIT_OBJECT_DIRECTORY` and `$GIT_ALTERNATE_OBJECT_DIRECTORIES` add to its objects if they
    /// are about this clone, as in one of its hooks.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref();
        let metadata = path.metadata().map_err(|error| {
            if is_url(path) { OpenError::Url } else { OpenError::unreadable(path, error) }
        })?;
        if metadata.is_file() {
            return match from_gitdir_file(path) {
                Ok(git_dir) => Self::at(git_dir.clone(), git_dir, false),
                Err(_) => bundle::open(path).map_err(|error| OpenError::unreadable(path, error)),
            };
        }
        let not_found = |_| OpenError::NotARepository { path: path.into() };
        // From a relative path, gitoxide can take a bare repository for the `.git` beside it.
        let real = path.canonicalize().map_err(|error| OpenError::unreadable(path, error))?;
        let (found, _trust) = gix::discover::upwards(&real).map_err(not_found)?;
        Self::unless_thin(path.into(), found.into_repository_and_work_tree_directories().0, false)
    }

    /// Opens the work tree or the bare clone at `path`, and never one around it.
    pub(crate) fn open_exactly(path: &Path) -> Result<Self, OpenError> {
        Self::at(path.into(), git_dir_at(path), false)
    }

    /// The remotes of the clone that [`Self::open_exactly`] would open; none if they cannot be read.
    pub(crate) fn remotes_at(path: &Path) -> Vec<Remote> {
        let common_dir = common_dir_of(&git_dir_at(path)).ok();
        let config = common_dir.and_then(|dir| Config::read(&dir.join("config")).ok());
        config.unwrap_or_default().remotes
    }

    /// Opens the clone that `git` would use: `$GIT_DIR`, or the one around the current directory.
    pub fn discover() -> Result<Self, OpenError> {
        let Some(git_dir) = std::env::var_os("GIT_DIR").map(PathBuf::from) else {
            return Self::open(".");
        };
        // Unlike any other path, `$GIT_DIR` is no starting point for a search.
        if gix::discover::is_git(&git_dir).is_err() {
            return Err(OpenError::NotARepository { path: git_dir });
        }
        let linked = from_gitdir_file(&git_dir).ok();
        Self::unless_thin(git_dir.clone(), linked.unwrap_or(git_dir), true)
    }

    /// A thin clone has no ref of its own, and its gaps would pass for the repository's.
    fn unless_thin(
        path: PathBuf,
        git_dir: PathBuf,
        is_from_environment: bool,
    ) -> Result<Self, OpenError> {
        if git_dir.join(super::REF_LIST).exists() {
            return Err(OpenError::Thin { path });
        }
        Self::at(path, git_dir, is_from_environment)
    }

    fn at(path: PathBuf, git_dir: PathBuf, is_from_environment: bool) -> Result<Self, OpenError> {
        let common_dir = common_dir_of(&git_dir)?;
        log::debug!("opening the clone {git_dir:?}, found from {path:?}");
        let config_path = common_dir.join("config");
        let config = Config::read(&config_path)
            .map_err(|reason| OpenError::unreadable(config_path, reason))?;
        let objects_dir = common_dir.join("objects");
        let mut object_dirs = environment::object_directories(&git_dir, &objects_dir);
        object_dirs.insert(0, objects_dir);
        let store = Store::open(object_dirs, config.hash_kind);
        // With `safe.bareRepository=explicit`, Git uses a bare clone only if it is named as such.
        let names_bare_clone = config.is_bare && environment::is_same(&path, &git_dir);
        let origin = Origin {
            path,
            is_from_environment: is_from_environment || names_bare_clone,
            is_shallow: common_dir.join("shallow").exists(),
            is_partial: config.promisor.is_some() || store.has_promisor_pack(),
            may_lack_subtrees: config.filters_trees,
            remote: config.promisor.or(config.remote).or_else(|| Some("origin".into())),
        };
        let refs = RefStorage::Clone { git_dir, common_dir, uses_reftable: config.uses_reftable };
        Ok(Self {
            remotes: config.remotes,
            is_bare: config.is_bare,
            ..Self::new(origin, store, refs)
        })
    }
}

fn git_dir_at(path: &Path) -> PathBuf {
    let dot_git = path.join(".git");
    let git_dir = if dot_git.exists() { dot_git } else { path.into() };
    from_gitdir_file(&git_dir).unwrap_or(git_dir)
}

fn common_dir_of(git_dir: &Path) -> Result<PathBuf, OpenError> {
    match from_plain_file(&git_dir.join("commondir")) {
        Some(dir) => Ok(git_dir.join(dir.map_err(|error| OpenError::unreadable(git_dir, error))?)),
        None => Ok(git_dir.into()),
    }
}

/// As in Git, a colon before the first slash makes a URL: `https://host/path` or `host:path`.
fn is_url(path: &Path) -> bool {
    let first = path.components().next();
    matches!(first, Some(Component::Normal(name)) if name.as_encoded_bytes().contains(&b':'))
}

#[derive(Default)]
struct Config {
    hash_kind: gix::hash::Kind,
    uses_reftable: bool,
    /// `origin`, or else the first remote.
    remote: Option<String>,
    /// The remote that a partial clone was filtered by.
    promisor: Option<String>,
    filters_trees: bool,
    remotes: Vec<Remote>,
    is_bare: bool,
}

impl Config {
    fn read(path: &Path) -> Result<Self, String> {
        let mut config = Self::default();
        if !path.exists() {
            return Ok(config);
        }
        let file =
            gix::config::File::from_path_no_includes(path.into(), gix::config::Source::Local)
                .map_err(|error| error.to_string())?;
        let extension =
            |name: &str| file.string(&*format!("extensions.{name}")).map(|value| value.to_string());
        if let Some(format) = extension("objectFormat") {
            config.hash_kind =
                format.parse().map_err(|_| format!("unknown object format {format}"))?;
        }
        config.uses_reftable = match extension("refStorage").as_deref() {
            None | Some("files") => false,
            Some("reftable") => true,
            Some(other) => return Err(format!("unknown ref storage {other}")),
        };
        config.is_bare = file.string("core.bare").is_some_and(|value| value == "true");
        config.remotes = Remote::all_in(&file);
        for section in file.sections_by_name("remote").into_iter().flatten() {
            let name = section.header().subsection_name().and_then(|name| name.to_str().ok());
            // A name with a leading dash would be an option in the command that we suggest.
            let Some(name) = name.filter(|name| !name.starts_with('-')) else { continue };
            if section.value("promisor").is_some_and(|value| value == "true") {
                config.promisor.get_or_insert_with(|| name.into());
            }
            config.filters_trees |= section
                .value("partialclonefilter")
                .is_some_and(|filter| !filter.starts_with(b"blob:"));
            if name == "origin" || config.remote.is_none() {
                config.remote = Some(name.into());
            }
        }
        Ok(config)
    }
}
