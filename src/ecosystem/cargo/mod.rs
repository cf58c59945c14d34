//! Rust's crates.

mod lock;
mod locked;
mod outline;
mod package;
mod registry;

use std::path::{Path, PathBuf};

pub use self::package::{
    FileList, copied_texts, fill_versions, lock_differences, path_dependencies, version_in,
    workspace_root,
};
use super::Ecosystem;
use super::download::cache_directory;
use super::names::{is_plain_name, is_semver};
use crate::finding::remedy::Download;
use crate::lock::{Entry, LockedFile};
use crate::policy::Registry;
use crate::text::shell_word;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    registry: REGISTRY,
    forms: &["crate"],
    packaging: package::PACKAGING_RULES,
    outlining: outline::OUTLINING,
    formats: &[lock::FORMAT],
    other_lock_beside: |_| None,
    usual_top: None,
    has_files_by_platform: false,
    cached,
    configure: registry::configure,
    how_to_download,
};

const REGISTRY: &Registry = &Registry {
    prefix: "cargo:",
    normal_name: str::to_owned,
    is_name: is_plain_name,
    is_version: is_semver,
    is_locked_version: |locked, own| locked == own,
};

/// Cargo's home on this machine.
pub fn home() -> Option<PathBuf> {
    cache_directory(&["CARGO_HOME"], ".cargo")
}

/// Cargo has a cache for each registry.
fn cached(home: &Path, file: &LockedFile) -> Vec<PathBuf> {
    let caches = home.join("registry/cache").read_dir().into_iter().flatten().flatten();
    let mut paths =
        Vec::from_iter(caches.filter_map(|cache| Some(cache.path().join(file.name.as_ref()?))));
    paths.sort();
    paths
}

/// In the project's directory, Cargo would run what its `.cargo/config.toml` names.
fn how_to_download(_: &Entry, lock: &Path) -> Download {
    let manifest = lock.with_file_name("Cargo.toml");
    let manifest = std::path::absolute(&manifest).unwrap_or(manifest);
    let manifest = format!("--manifest-path={}", manifest.display());
    Download::ToCache(format!("(cd / && cargo fetch --locked {})", shell_word(&manifest)).into())
}
