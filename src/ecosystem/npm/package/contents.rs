//! Which files of the commit a package must hold, and which it may.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::files::read_manifest;
use super::walk::{Packer, Walk, ignore_file};
use super::workspace::Workspace;
use crate::ecosystem::npm::manifest::{bundled_names, keys};
use crate::source::{CommitFiles, TreeListing, Unread, parents};

/// What Yarn leaves out at the top, beyond what npm does.
const LEFT_OUT_BY_YARN: &[&str] = &[".github", ".yarn", ".yarnrc", ".yarnrc.yml", "yarn-error.log"];
/// The same for Bun, at any depth.
const LEFT_OUT_BY_BUN: &[&str] = &[".env.production", "bun.lock", "bunfig.toml"];

pub struct Contents {
    /// A member of a workspace has two: npm also applies the ignore files above it, and other
    /// tools do not.
    walks: Vec<Walk>,
    /// The dependencies that are committed and bundled, by their directory in the package.
    bundled: BTreeMap<Vec<u8>, Walk>,
    uses_yarn: bool,
    uses_bun: bool,
}

impl Contents {
    pub fn new(
        commit: &mut CommitFiles,
        listing: &TreeListing,
        manifest: &Value,
        workspace: Option<&Workspace>,
        packer: Packer,
    ) -> Result<Self, Unread> {
        let directory = listing.directory.as_slice();
        let root = workspace.map_or(directory, |workspace| &workspace.root);
        let mut walks = vec![Walk::new(commit, directory, manifest, Some(""), packer)];
        if root != directory && workspace.is_some_and(|workspace| !workspace.is_pnpm) {
            let above = parents(directory)
                .filter(|parent| parent.starts_with(root) && *parent != directory);
            let texts = Vec::from_iter(above.map(|parent| ignore_file(commit, parent)));
            let inherited = Result::<Vec<_>, _>::from_iter(texts)?.join("\n");
            walks.push(Walk::new(commit, directory, manifest, Some(&inherited), packer));
        }
        let mut has_any = |names: &[&str]| {
            names.iter().try_fold(false, |has, name| {
                Ok(has || commit.node(&[root, name.as_bytes()].concat())?.is_some())
            })
        };
        let uses_yarn = has_any(&["yarn.lock", ".yarnrc", ".yarnrc.yml"])?;
        let uses_bun = has_any(&["bun.lock", "bun.lockb", "bunfig.toml"])?;
        let bundled = bundled(commit, listing, manifest)?;
        Ok(Self { walks: Result::from_iter(walks)?, bundled, uses_yarn, uses_bun })
    }

    /// Whether the file at `path` is packed whichever tool is used.
    pub fn must_hold(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<bool, Unread> {
        let top = path.split(|&byte| byte == b'/').next().unwrap_or_default();
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let lists = |names: &[&str], own| names.iter().any(|name| name.as_bytes() == own);
        if self.uses_yarn && lists(LEFT_OUT_BY_YARN, top)
            || self.uses_bun && lists(LEFT_OUT_BY_BUN, name)
        {
            return Ok(false);
        }
        Ok(!self.verdicts(commit, path)?.contains(&false))
    }

    /// Whether some tool packs the file at `path`.
    pub fn may_hold(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<bool, Unread> {
        Ok(self.verdicts(commit, path)?.contains(&true))
    }

    fn verdicts(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<Vec<bool>, Unread> {
        for directory in parents(path).rev() {
            if let Some(walk) = self.bundled.get_mut(directory) {
                return Ok(vec![walk.takes(commit, &path[directory.len()..])?]);
            }
        }
        self.walks.iter_mut().map(|walk| walk.takes(commit, path)).collect()
    }
}

/// Those that the manifest bundles, and all that they depend on, as Node finds them in the commit.
fn bundled(
    commit: &mut CommitFiles,
    listing: &TreeListing,
    manifest: &Value,
) -> Result<BTreeMap<Vec<u8>, Walk>, Unread> {
    let names = bundled_names(|key| manifest.get(key)).into_iter();
    let mut pending = Vec::from_iter(names.map(|name| (Vec::new(), name.to_owned())));
    let mut found = BTreeMap::new();
    // Only real directories, since symlinks could lead in circles under ever new paths.
    let directories =
        listing.files.iter().filter(|file| !pending.is_empty() && !file.node.mode.is_blob());
    let listed = FxHashSet::from_iter(directories.map(|file| file.path.as_slice()));
    while let Some((dependent, name)) = pending.pop() {
        for above in parents(&dependent).rev() {
            let path = [above, b"node_modules/", name.as_bytes(), b"/"].concat();
            let base = listing.full_path(&path);
            if found.contains_key(&path) {
                break;
            } else if !listed.contains(&path[..path.len() - 1]) {
                continue;
            }
            let Some(manifest) = read_manifest(commit, &base)? else { continue };
            let needed =
                ["dependencies", "optionalDependencies"].map(|key| keys(manifest.value.get(key)));
            pending.extend(needed.concat().into_iter().map(|name| (path.clone(), name.to_owned())));
            found.insert(path, Walk::new(commit, &base, &manifest.value, None, Packer::Npm11)?);
            break;
        }
    }
    Ok(found)
}
