//! What the caches of installers, and the advice on filling them, share.

use std::path::PathBuf;

use crate::lock::LockedFile;
use crate::text::shell_word;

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
