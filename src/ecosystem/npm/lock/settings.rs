//! What the root of an npm project says of the whole tree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::declared::{Object, read_manifest, text};
use super::spec::Spec;
use super::workspaces::Patterns;
use crate::lock::{Project, Refusal, fingerprint};

#[derive(Default)]
pub struct Settings {
    /// The directory of each workspace, and its manifest if that is on disk.
    pub workspaces: BTreeMap<String, Option<Object>>,
    overrides: HashMap<String, Override>,
    pub peers: Peers,
    /// A fingerprint of the `yarn.lock`, from which npm takes the source of an entry without `resolved`.
    pub yarn_lock: Option<String>,
}

/// What npm does about peer dependencies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Peers {
    #[default]
    Installed,
    /// Installed, but in any version.
    Forced,
    Ignored,
}

#[derive(Default)]
struct Override {
    /// Each with the packages for whose own dependency it surely holds.
    specs: BTreeMap<String, BTreeSet<String>>,
    /// Whether one of them holds for every version, wherever it is asked for.
    is_everywhere: bool,
    /// Whether one of them, such as `*`, tells npm to override nothing.
    is_taken_back: bool,
}

impl Settings {
    /// `root` is the project's manifest, or else what stands in for it, among `locations`.
    pub fn read<'a>(
        project: &Project,
        root: &Object,
        is_on_disk: bool,
        locations: impl Iterator<Item = &'a String>,
    ) -> Result<Self, Refusal> {
        let mut settings = Self::default();
        let patterns = Patterns::of(root.get("workspaces"))?;
        let directories = if is_on_disk {
            patterns.directories(project, "package.json")
        } else {
            locations.filter(|location| patterns.name(location)).cloned().collect()
        };
        for directory in directories {
            let manifest = read_manifest(project, &directory)?;
            settings.workspaces.insert(directory, manifest);
        }
        if let Some(Value::Object(overrides)) = root.get("overrides") {
            settings.add_overrides(overrides, root, &[]);
        }
        if settings.overrides.values().any(|known| known.specs.len() > 32) {
            return Err(Refusal::Limit("32 different overrides of one package"));
        }
        let npmrc = project.read(".npmrc")?.unwrap_or_default();
        settings.peers = match (is_set(&npmrc, "legacy-peer-deps"), is_set(&npmrc, "force")) {
            (true, _) => Peers::Ignored,
            (false, true) => Peers::Forced,
            (false, false) => Peers::Installed,
        };
        settings.yarn_lock = project.read("yarn.lock")?.map(|text| fingerprint(&text));
        Ok(settings)
    }

    fn add_overrides(&mut self, overrides: &Object, root: &Object, outer: &[&str]) {
        for (key, value) in overrides.iter().filter(|(key, _)| *key != ".") {
            let name = key.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty());
            if let Some(spec) = value.get(".").unwrap_or(value).as_str() {
                // `$NAME` is whatever the root asks for under that name.
                let referred = spec.strip_prefix('$').and_then(|name| {
                    let keys = [
                        "devDependencies",
                        "optionalDependencies",
                        "dependencies",
                        "peerDependencies",
                    ];
                    keys.iter().find_map(|key| root.get(*key)?[name].as_str())
                });
                let known = self.overrides.entry(name.unwrap_or(key).into()).or_default();
                let spec = referred.unwrap_or(spec).trim();
                known.is_taken_back |= ["", "*"].contains(&spec) || spec.starts_with('$');
                let parents = known.specs.entry(spec.into()).or_default();
                if let ([parent], None) = (outer, name) {
                    parents.insert((*parent).into());
                }
                known.is_everywhere |= outer.is_empty() && name.is_none();
            }
            if let Value::Object(inner) = value {
                self.add_overrides(inner, root, &[outer, &[key]].concat());
            }
        }
    }

    pub fn overrides(&self, name: &str) -> bool {
        self.overrides.contains_key(name)
    }

    /// What may stand for `spec`, with which the package `from` asks for `name`.
    pub fn specs<'a>(&'a self, from: &str, name: &str, spec: &'a str) -> Vec<&'a str> {
        let Some(known) = self.overrides.get(name) else { return vec![spec] };
        // One that only may hold is enough where npm would refuse the lock file if it did not.
        let is_range = Spec::parse(spec).is_range();
        let holds = |parents: &BTreeSet<String>| {
            !known.is_taken_back && (known.is_everywhere || parents.contains(from))
        };
        let others = known.specs.iter().filter(|(_, parents)| is_range || holds(parents));
        let own = (!known.is_everywhere || known.is_taken_back).then_some(spec);
        own.into_iter().chain(others.map(|(spec, _)| &**spec)).collect()
    }
}

/// The last value of a key counts, and none after a section begins.
fn is_set(npmrc: &str, key: &str) -> bool {
    let lines = npmrc.lines().map(|line| line.split(['#', ';']).next().unwrap_or_default().trim());
    let pairs = lines
        .take_while(|line| !line.starts_with('['))
        .map(|line| line.split_once('=').unwrap_or((line, "true")));
    let bare = |text| str::trim(text).trim_matches(['"', '\'']);
    pairs
        .filter(|(name, _)| bare(name).trim_end_matches("[]") == key)
        .last()
        .is_some_and(|(_, value)| bare(value) == "true")
}

/// The name under which npm links the workspace in `directory`.
pub fn workspace_name<'a>(directory: &'a str, manifest: &'a Object) -> &'a str {
    match text(manifest, "name") {
        "" => name_of_directory(directory),
        name => name,
    }
}

/// Its last part, after the one before if that is a scope.
pub fn name_of_directory(directory: &str) -> &str {
    let (parent, last) = directory.rsplit_once('/').unwrap_or(("", directory));
    let scope = parent.rsplit('/').next().filter(|scope| scope.starts_with('@'));
    &directory[directory.len() - last.len() - scope.map_or(0, |scope| scope.len() + 1)..]
}
