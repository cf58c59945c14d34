//! The aliases that packages ask for, and the project does not.
//!
//! Every installer hoists an alias to where other packages see it. One that was given nothing under
//! that name, such as a peer that nobody provides, then loads the alias in its place.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::declared::{Declared, Need, Object, Role};
use super::repeated::{add_implied_peers, manifest_of};
use super::spec::Spec;
use super::wishes::{Asker, Target, Wishes};
use crate::finding::{Code, Finding};
use crate::lock::{Claim, Entry, fault};
use crate::source::{Scanned, SourceOptions};
use crate::text::quoted;

/// Under each name, the other packages that may stand there.
#[derive(Clone, Debug)]
pub struct Aliases(Arc<BTreeMap<String, BTreeSet<String>>>);

impl Aliases {
    /// From names, each with the real name of a package that stands under it.
    pub fn new<'a>(places: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut aliases = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, real) in places.into_iter().filter(|(name, real)| name != real) {
            aliases.entry(name.into()).or_default().insert(real.into());
        }
        Self(Arc::new(aliases))
    }

    /// Those of `places` that the project does not wish for itself.
    pub fn beyond<'a>(
        wishes: &Wishes,
        places: impl IntoIterator<Item = (&'a str, &'a Target)>,
    ) -> Self {
        Self::new(places.into_iter().filter_map(|(name, target)| match target {
            Target::Package { name: real, .. } if !wishes.allows_peer(name, target) => {
                Some((name, real.as_str()))
            }
            Target::Package { .. } | Target::Directory(_) => None,
        }))
    }

    /// For each dependency in `manifest` that an alias may stand in for. The lock file has `given`
    /// it the right package under some names.
    pub fn faults(
        &self,
        asker: Asker,
        manifest: &Object,
        role: Role,
        given: &BTreeSet<String>,
    ) -> Vec<Finding> {
        let mut declared = Declared::read(manifest, "", role);
        add_implied_peers(manifest, &mut declared);
        let mut faults = Vec::new();
        for (name, edge) in &declared.edges {
            // An optional dependency is left out where it does not fit or does not build.
            let is_installed = given.contains(name) && edge.need != Need::Optional;
            if is_installed || declared.bundled.contains(name) {
                continue;
            }
            let wanted = match Spec::parse(&edge.spec) {
                Spec::Alias { name, .. } => name,
                Spec::Elsewhere(_) if given.contains(name) => continue,
                _ => name,
            };
            if let Some(real) = self.0.get(name).into_iter().flatten().find(|real| *real != wanted)
            {
                let message = format!(
                    "{asker} may load {} in place of {}, since another package has that alias",
                    quoted(real),
                    quoted(name)
                );
                faults.push(fault(Code::UnpinnedSource, message, name, &self.terms(name)));
            }
        }
        faults
    }

    /// Has the package of `entry` checked for [`Self::faults`]. The lock file has `listed` the names
    /// that it may load, so that `--since` looks at it again when one of them becomes an alias.
    pub fn watch<'a>(
        &self,
        mut entry: Entry,
        listed: impl IntoIterator<Item = &'a str>,
        given: impl IntoIterator<Item = &'a String>,
    ) -> Entry {
        if self.0.is_empty() {
            return entry;
        }
        let given = given.into_iter().filter(|name| self.0.contains_key(*name));
        let given = BTreeSet::from_iter(given.cloned());
        for name in listed.into_iter().filter(|name| self.0.contains_key(*name)) {
            entry = entry.on_terms(&format!("{} {}", self.terms(name), given.contains(name)));
        }
        entry.add_claim(LoadsNoAlias { aliases: self.clone(), given });
        entry
    }

    fn terms(&self, name: &str) -> String {
        let packages = self.0.get(name).into_iter().flatten();
        format!("{name}: {}", Vec::from_iter(packages.map(String::as_str)).join(" "))
    }
}

#[derive(Debug)]
struct LoadsNoAlias {
    aliases: Aliases,
    given: BTreeSet<String>,
}

impl Claim for LoadsNoAlias {
    fn prove(&self, package: &Scanned, _: &SourceOptions) -> Vec<Finding> {
        let asker = Asker { name: "", directory: None };
        self.aliases.faults(asker, &manifest_of(package), Role::Dependency, &self.given)
    }

    fn unproven(&self, _: &SourceOptions) -> Option<String> {
        None
    }

    fn is_outside_the_lock(&self) -> bool {
        false
    }
}
