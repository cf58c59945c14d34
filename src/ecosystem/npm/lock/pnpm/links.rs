//! pnpm links whatever the lock file names beside a package. This holds that to its manifest.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::super::declared::{Declared, Need, Object, Role, texts_by_name};
use super::super::installed::{Installed, runs_at_install};
use super::super::repeated::{add_implied_peers, manifest_of, paths_of, wrong_platforms};
use super::super::wishes::{Asker, Target, Wishes, unmet};
use crate::finding::{Code, Finding};
use crate::lock::{Claim, fault};
use crate::source::{Scanned, SourceOptions};
use crate::text::quoted;

/// On each line a package, and the dependencies that pnpm knows its manifest to lack.
const FORGOTTEN: &str = include_str!("forgotten.txt");

pub type Links = BTreeMap<String, Target>;

#[derive(Debug)]
pub struct Rules {
    pub wishes: Wishes,
    /// The project's `packageExtensions`, by the name of the package.
    pub extensions: BTreeMap<String, Vec<Object>>,
}

impl Rules {
    /// What is wrong with `links`, as the dependencies of `manifest`.
    pub fn faults(
        &self,
        asker: Asker,
        manifest: &Object,
        role: Role,
        links: &Links,
    ) -> Vec<Finding> {
        let read = |manifest| {
            let mut declared = Declared::read(manifest, "", role);
            add_implied_peers(manifest, &mut declared);
            declared
        };
        let own = read(manifest);
        let extensions = self.extensions.get(asker.name).into_iter().flatten();
        let extensions = Vec::from_iter(extensions.map(read));
        let peers = texts_by_name(manifest.get("peerDependencies"));
        let is_peer = |name: &str| role == Role::Dependency && peers.contains_key(name);

        let mut faults = Vec::new();
        for (name, target) in links {
            let edges = [&own].into_iter().chain(&extensions).filter_map(|one| one.edges.get(name));
            let edges = Vec::from_iter(edges);
            let is_allowed = |spec: &str| self.wishes.allows(asker, name, spec, target);
            let may_be_any = || {
                is_peer(name)
                    || edges.iter().any(|edge| matches!(edge.need, Need::Peer | Need::OptionalPeer))
                    || is_forgotten(asker.name, name)
            };
            // Where `devDependencies` has a name too, pnpm installs the other.
            let in_production = || manifest.get("dependencies").and_then(|all| all[name].as_str());
            if edges.iter().any(|edge| is_allowed(&edge.spec))
                || (role == Role::Own && in_production().is_some_and(is_allowed))
                || (self.wishes.allows_peer(name, target) && may_be_any())
            {
                continue;
            }
            faults.push(match edges.first() {
                Some(edge) => unmet(asker, name, &edge.spec, Some(target)),
                None => unasked(asker, name, target),
            });
        }
        for (name, edge) in &own.edges {
            let is_removed =
                || self.wishes.overrides_for(asker, name).iter().any(|one| one.spec == "-");
            // Under `excludeLinksFromLockfile`, only the manifest has a link.
            let is_excused = is_peer(name)
                || (role == Role::Dependency && own.bundled.contains(name))
                || (role == Role::Own && edge.spec.starts_with("link:"));
            let is_needed = matches!(edge.need, Need::Always | Need::Development);
            if is_needed && !links.contains_key(name) && !is_excused && !is_removed() {
                faults.push(unmet(asker, name, &edge.spec, None));
            }
        }
        faults
    }
}

fn is_forgotten(package: &str, dependency: &str) -> bool {
    let mut lines = FORGOTTEN.lines().filter_map(|line| line.split_once(' '));
    lines.any(|(name, added)| name == package && added.split(' ').any(|one| one == dependency))
}

fn unasked(asker: Asker, name: &str, target: &Target) -> Finding {
    let who = asker.directory.map_or("it".into(), |path| format!("the importer {}", quoted(path)));
    let message = format!(
        "the lock file gives {who} {target} as {}, and no manifest asks for that",
        quoted(name)
    );
    fault(Code::WrongEntry, message, name, &format!("{who} {target}"))
}

/// What the lock file says of a package, with one set of peers.
#[derive(Debug)]
pub struct Snapshot {
    pub rules: Arc<Rules>,
    /// Its name and its platforms.
    pub installed: Installed,
    pub links: Links,
    pub has_bin: bool,
    /// Only version 6 says so. After it, pnpm looks.
    pub may_build: bool,
    /// All that the lock file says, if it is not from a registry.
    pub unchecked: Option<String>,
}

impl Claim for Snapshot {
    fn prove(&self, package: &Scanned, _: &SourceOptions) -> Vec<Finding> {
        let Self { rules, installed, links, .. } = self;
        let manifest = manifest_of(package);
        let actual = Declared::read(&manifest, &installed.name, Role::Dependency);
        let asker = Asker { name: &installed.name, directory: None };
        let mut findings = rules.faults(asker, &manifest, Role::Dependency, links);
        findings.extend(wrong_platforms(installed, &actual));
        if !self.has_bin && !actual.bin.is_empty() {
            let paths = paths_of(package);
            let has_command = actual.bin.values().any(|file| paths.contains(&**file));
            findings
                .extend(has_command.then(|| installed.wrong("hasBin", Value::Null, true.into())));
        }
        if !self.may_build && runs_at_install(&actual) {
            findings.push(installed.wrong("requiresBuild", Value::Null, true.into()));
        }
        findings
    }

    fn unproven(&self, _: &SourceOptions) -> Option<String> {
        let links = self.links.iter().map(|(name, target)| match target {
            Target::Package { name: real, .. } => format!("{name} {real}"),
            Target::Directory(path) => format!("{name} link:{path}"),
        });
        let all = Vec::from_iter(self.unchecked.clone().into_iter().chain(links));
        (!all.is_empty()).then(|| all.join("\n"))
    }

    /// Only the project's files can excuse these.
    fn is_outside_the_lock(&self) -> bool {
        self.links.iter().any(|(name, target)| {
            matches!(target, Target::Directory(_)) || self.rules.wishes.stands_in(name, target)
        })
    }
}
