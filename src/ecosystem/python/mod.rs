//! Python's source distributions and wheels.

mod lock;
mod names;
mod outline;
mod package;
mod registry;

use std::path::Path;

use self::names::REGISTRY;
use super::Ecosystem;
use super::download::download_command;
use crate::finding::remedy::Download;
use crate::lock::{Entry, LockedFile};
use crate::text::shell_word;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    registry: REGISTRY,
    forms: &["sdist", "wheel"],
    packaging: package::PACKAGING_RULES,
    outlining: outline::OUTLINING,
    formats: lock::FORMATS,
    other_lock_beside: |_| None,
    usual_top: None,
    has_files_by_platform: true,
    cached: |_, _| Vec::new(),
    configure: registry::configure,
    how_to_download,
};

/// `pip download` would run the build of an sdist.
fn how_to_download(Entry { name, version, files, .. }: &Entry, _: &Path) -> Download {
    let is_sdist =
        |file: &LockedFile| file.name.as_ref().is_some_and(|name| !name.ends_with(".whl"));
    if !files.iter().all(is_sdist) {
        // pip takes `a==1+x.tar.gz` for a file to build. With hyphens it is the same version.
        let release = match version.split_once('+') {
            Some((public, local)) => format!("{name}=={public}+{}", local.replace('.', "-")),
            None => format!("{name}=={version}"),
        };
        let release = shell_word(&release);
        return Download::ToDirectory(
            format!("pip download --no-deps --only-binary=:all: -d downloads {release}").into(),
        );
    }
    match download_command(&Vec::from_iter(files)) {
        Some(command) => Download::ToDirectory(command.into()),
        None => Download::ByHand,
    }
}
