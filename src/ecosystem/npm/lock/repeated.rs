//! What the lock files of pnpm, Yarn and Bun repeat of a package's manifest, held to that manifest.

use std::collections::BTreeSet;

use serde_json::json;

use super::declared::{Declared, Edge, Need, Object, PLATFORMS, Role, parse_manifest};
use super::installed::Installed;
use crate::ecosystem::npm::manifest::keys;
use crate::finding::Finding;
use crate::lock::{Claim, normalized};
use crate::source::{Scanned, SourceOptions};

/// The values of `os` and of `cpu` that every installer knows. Bun writes any other as `none`.
const MACHINES: [&[&str]; 2] = [
    &["aix", "android", "darwin", "freebsd", "linux", "openbsd", "sunos", "win32"],
    &["arm", "arm64", "ia32", "mips", "mipsel", "ppc", "ppc64", "s390", "s390x", "x32", "x64"],
];

#[derive(Debug)]
pub enum Repeated {
    /// The dependencies but for peers.
    Yarn(Installed),
    /// All dependencies, the platforms, and the commands or their directory.
    Bun { installed: Installed, bin_directory: Option<String>, lists_platforms: bool },
}

impl Claim for Repeated {
    fn prove(&self, package: &Scanned, _: &SourceOptions) -> Vec<Finding> {
        let (Self::Yarn(installed) | Self::Bun { installed, .. }) = self;
        let manifest = manifest_of(package);
        let mut actual = Declared::read(&manifest, &installed.name, Role::Dependency);
        let Self::Bun { bin_directory, lists_platforms, .. } = self else {
            actual.edges.retain(|_, edge| matches!(edge.need, Need::Always | Need::Optional));
            return installed.wrong_edges(&actual);
        };
        add_implied_peers(&manifest, &mut actual);
        // Bun's versions differ on whether they list an implied peer.
        actual.edges.retain(|name, edge| {
            edge.need != Need::OptionalPeer || installed.declared.edges.contains_key(name)
        });
        let mut findings = installed.wrong_edges(&actual);
        if *lists_platforms {
            findings.extend(wrong_platforms(installed, &actual));
        }
        findings.extend(match bin_directory {
            Some(claimed) => Vec::from_iter(wrong_bin_directory(installed, claimed, &manifest)),
            None => installed.wrong_commands(&manifest, &actual, &paths_of(package)),
        });
        if !installed.declared.bundled.is_subset(&actual.bundled) {
            let (claimed, actual) = (json!(installed.declared.bundled), json!(actual.bundled));
            findings.push(installed.wrong("bundled", claimed, actual));
        }
        findings
    }

    fn unproven(&self, options: &SourceOptions) -> Option<String> {
        match self {
            Self::Bun { installed, bin_directory: Some(directory), .. } => {
                Some(json!([directory, installed.unproven(options)]).to_string())
            }
            Self::Yarn(installed) | Self::Bun { installed, .. } => installed.unproven(options),
        }
    }

    fn is_outside_the_lock(&self) -> bool {
        false
    }
}

pub fn manifest_of(package: &Scanned) -> Object {
    package.kept("package.json").and_then(parse_manifest).unwrap_or_default()
}

pub fn paths_of(package: &Scanned) -> BTreeSet<&str> {
    package.files().filter_map(|(path, _)| str::from_utf8(path).ok()).collect()
}

/// pnpm and Bun take a name that is only in `peerDependenciesMeta` for a peer of any version.
pub fn add_implied_peers(manifest: &Object, declared: &mut Declared) {
    for name in keys(manifest.get("peerDependenciesMeta")) {
        let edge = Edge { need: Need::OptionalPeer, spec: "*".into() };
        declared.edges.entry(name.into()).or_insert(edge);
    }
}

pub fn wrong_bin_directory(
    installed: &Installed,
    claimed: &str,
    manifest: &Object,
) -> Option<Finding> {
    let actual = manifest.get("directories").and_then(|all| all["bin"].as_str());
    let actual =
        actual.filter(|_| Declared::read(manifest, &installed.name, Role::Own).bin.is_empty());
    (actual.map(normalized) != Some(normalized(claimed)))
        .then(|| installed.wrong("binDir", json!(claimed), json!(actual)))
}

/// Where a package is left out, another version of it may be found in its place.
pub fn wrong_platforms(installed: &Installed, actual: &Declared) -> Vec<Finding> {
    let admits = |listed: &BTreeSet<String>, machine: &str| {
        let is_open =
            listed.is_empty() || listed.iter().any(|one| one == "any" || one.starts_with('!'));
        (is_open || listed.contains(machine)) && !listed.contains(&format!("!{machine}"))
    };
    let pairs = installed.declared.platforms.iter().zip(&actual.platforms);
    let wrong = pairs.zip(MACHINES).zip(PLATFORMS).filter(|(((claimed, actual), machines), _)| {
        machines.iter().any(|machine| admits(claimed, machine) != admits(actual, machine))
    });
    wrong
        .map(|(((claimed, actual), _), key)| installed.wrong(key, json!(claimed), json!(actual)))
        .collect()
}
