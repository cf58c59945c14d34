//! The packages of npm, pnpm, Yarn and Bun.

mod lock;
mod manifest;
mod outline;
mod package;
mod registry;

use std::path::{Path, PathBuf};

use super::Ecosystem;
use super::download::cache_directory;
use super::names::{is_plain_name, is_semver, is_word};
use crate::finding::remedy::Download;
use crate::lock::{Algorithm, Checksum, Entry, LockedFile};
use crate::policy::Registry;
use crate::text::shell_word;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    registry: REGISTRY,
    forms: &["npm"],
    packaging: package::PACKAGING_RULES,
    outlining: outline::OUTLINING,
    formats: &[lock::FORMAT, lock::pnpm::FORMAT, lock::yarn::FORMAT, lock::bun::FORMAT],
    other_lock_beside: lock::other_lock_beside,
    // Those of `@types` have another.
    usual_top: Some(b"package"),
    has_files_by_platform: false,
    cached,
    configure: registry::configure,
    how_to_download,
};

const REGISTRY: &Registry = &Registry {
    prefix: "npm:",
    normal_name: str::to_owned,
    is_name,
    is_version: is_semver,
    is_locked_version,
};

fn is_name(name: &str) -> bool {
    match name.strip_prefix('@').and_then(|name| name.split_once('/')) {
        Some((scope, name)) => is_word(scope) && is_word(name),
        None => is_plain_name(name),
    }
}

/// npm cleans up the version when it publishes, but leaves the file as it is.
fn is_locked_version(locked: &str, own: &str) -> bool {
    own.trim_start_matches(['v', '=']).split('+').next() == locked.split('+').next()
}

/// npm's cache on this machine.
pub fn cache() -> Option<PathBuf> {
    let in_home = if cfg!(windows) { "AppData/Local/npm-cache" } else { ".npm" };
    cache_directory(&["npm_config_cache", "NPM_CONFIG_CACHE"], in_home)
}

fn cached(cache: &Path, file: &LockedFile) -> Vec<PathBuf> {
    let Some(Checksum { algorithm, hex }) = &file.checksum else { return Vec::new() };
    let (algorithm, first, second, rest) = (algorithm.name(), &hex[..2], &hex[2..4], &hex[4..]);
    vec![cache.join(format!("_cacache/content-v2/{algorithm}/{first}/{second}/{rest}"))]
}

fn how_to_download(Entry { name, version, files, .. }: &Entry, _: &Path) -> Download {
    let release = format!("{name}@{version}");
    let release = shell_word(&release);
    // The cache files a new download under no other algorithm.
    let mut checksums = files.iter().flat_map(|file| &file.checksum);
    if checksums.all(|checksum| checksum.algorithm == Algorithm::Sha512) {
        return Download::ToCache(format!("npm cache add {release}").into());
    }
    Download::ToDirectory(
        format!(
            "mkdir -p downloads && npm pack --ignore-scripts --pack-destination downloads {release}"
        )
        .into(),
    )
}
