//! `--clones` and `--fetch`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use crate::FetchOptions;

#[derive(Args)]
pub struct FetchFlags {
    /// A directory with a clone at HOST/OWNER/NAME for each repository
    /// [default: git-crosscheck/clones in your cache directory]
    #[arg(long, value_name = "DIR")]
    clones: Option<PathBuf>,
    /// Run git to make or update the clones under --clones, as far as the check needs. For
    /// packages, also download the locked files that are not on this machine
    #[arg(long)]
    fetch: bool,
    /// Give up on a repository or a download once its server has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    fetch_timeout: NonZeroU32,
}

impl FetchFlags {
    /// Whether the user has asked for a directory of clones.
    pub fn is_given(&self) -> bool {
        self.clones.is_some() || self.fetch
    }

    pub fn directory(&self) -> Option<PathBuf> {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
        let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        let cache = variable("XDG_CACHE_HOME")
            .or_else(|| variable("LOCALAPPDATA"))
            .or_else(|| Some(std::env::home_dir()?.join(in_home)));
        self.clones.clone().or_else(|| Some(cache?.join("git-crosscheck").join("clones")))
    }

    /// `None` without `--fetch`.
    pub fn options(&self) -> Result<Option<FetchOptions>> {
        ensure!(
            !self.fetch || self.directory().is_some(),
            "there is no cache directory; name one with --clones"
        );
        let timeout = Duration::from_secs(self.fetch_timeout.get().into());
        Ok(self.fetch.then_some(FetchOptions { timeout }))
    }
}
