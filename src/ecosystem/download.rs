//! What the ecosystems share for getting a locked file: its address, caches, and advice.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use url::Url;

use crate::fetch::download::{Access, Client, DownloadError, Patience};
use crate::lock::{Entry, LockedFile};
use crate::text::shell_word;

pub type Address = Result<Url, DownloadError>;

/// The registries that the user's installer is configured for.
pub trait Registries: Sync {
    /// Where that installer would get each of `files`, which are some of those of `entry`.
    fn addresses(&self, entry: &Entry, files: &[&LockedFile], client: &Client) -> Vec<Address>;
}

pub type Configured = Result<(Box<dyn Registries>, Access), DownloadError>;

/// Reads the user's settings, and never a project's. The path is that of the installer's cache.
pub type Configure = fn(Option<&Path>, Patience) -> Configured;

/// `text` as a URL to which a name can be joined.
pub fn directory_url(text: &str) -> Address {
    let mut url = Url::parse(text).map_err(|_| DownloadError::NoUrl)?;
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

/// A file of the user's settings, which is empty if there is none.
pub fn read_settings(path: &Path) -> Result<String, DownloadError> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => {
            Err(DownloadError::Settings(format!("cannot read {}: {error}", path.display())))
        }
    }
}

pub fn offline(installer: &str) -> DownloadError {
    DownloadError::Settings(format!("{installer} is configured to stay offline"))
}

/// `None` unless each has a URL that is safe to print, and they are few.
pub fn download_command(files: &[&LockedFile]) -> Option<String> {
    const MOST: usize = 4;
    let urls = files.iter().map(|file| {
        file.url.as_deref().filter(|url| url.starts_with("https://") && !url.contains('@'))
    });
    let mut urls: Vec<_> = urls.map(|url| url.map(shell_word)).collect::<Option<_>>()?;
    urls.dedup();
    (urls.len() <= MOST).then(|| {
        format!(
            "curl -fgL --remote-name-all --create-dirs --output-dir downloads {}",
            urls.join(" ")
        )
    })
}

/// The first of `variables` that is set, or else a directory in the user's home.
pub fn cache_directory(variables: &[&str], in_home: &str) -> Option<PathBuf> {
    let set = variables.iter().filter_map(std::env::var_os).find(|value| !value.is_empty());
    set.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(in_home)))
}
