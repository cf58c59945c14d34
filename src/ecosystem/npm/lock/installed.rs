//! `npm ci` believes the lock file, not a package's own manifest. This holds the one to the other.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::declared::{
    Declared, Edge, Need, Object, PLATFORMS, Role, commands, parse_manifest, text,
};
use super::origin::{is_origin, is_same_request};
use super::spec::Spec;
use crate::finding::{Code, Finding};
use crate::lock::{Claim, fault, normalized};
use crate::source::{Scanned, SourceOptions};
use crate::text::quoted;

const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];

/// What a lock file says of one manifest in a package's file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Installed {
    /// Empty for the package's own, or else a bundled one's, with a final slash.
    pub directory: String,
    pub name: String,
    pub version: String,
    pub declared: Declared,
    pub detail: Detail,
    pub has_install_script: bool,
    /// Whether npm would take its dependencies from its own `npm-shrinkwrap.json`.
    pub defers_to_shrinkwrap: bool,
    /// If it bundles any: the directories in it that the lock file fills from elsewhere.
    pub downloads_inside: Vec<String>,
    /// The dependencies whose ranges the project has replaced or added.
    pub rewritten: BTreeSet<String>,
}

/// How much of a manifest the lock file repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    All,
    /// Version 1 names the dependencies that were installed, at times with their exact versions.
    Requires,
}

impl Claim for Installed {
    fn prove(&self, package: &Scanned, _: &SourceOptions) -> Vec<Finding> {
        let manifest =
            package.kept(&format!("{}package.json", self.directory)).and_then(parse_manifest);
        let is_this = |manifest: &Object| {
            self.directory.is_empty()
                || (text(manifest, "name"), text(manifest, "version"))
                    == (&self.name, &self.version)
        };
        let Some(manifest) = manifest.filter(is_this) else {
            let release = format!("{}@{}", self.name, self.version);
            let message =
                format!("the lock file says that it bundles {}, and it does not", quoted(&release));
            return vec![fault(Code::WrongEntry, message, &self.directory, &release)];
        };
        let paths = package
            .files()
            .filter_map(|(path, _)| str::from_utf8(path).ok()?.strip_prefix(&self.directory));
        let paths = BTreeSet::from_iter(paths);
        let actual = Declared::read(&manifest, &self.name, Role::Dependency);

        let mut findings = self.wrong_edges(&actual);
        if self.detail == Detail::All {
            findings.extend(self.wrong_commands(&manifest, &actual, &paths));
            findings.extend(self.wrong_scripts(&actual));
            findings.extend(self.wrong_settings(&actual));
        }
        // npm forgets the URL and the checksum of an entry in whose place it unpacks a package.
        for inside in self
            .downloads_inside
            .iter()
            .filter(|inside| paths.contains(&*format!("{inside}/package.json")))
        {
            let message = format!(
                "it holds {}, which npm would download anew with no checksum",
                quoted(inside)
            );
            // No accept line could say what that download holds.
            findings.push(
                Finding::new(Code::UnlockedDependency, message)
                    .hint("use a version of it that bundles only what it declares"),
            );
        }
        let own_lock = format!("package/{}npm-shrinkwrap.json", self.directory);
        let mut members = package.members().filter(|_| self.defers_to_shrinkwrap);
        if let Some((_, file)) = members.find(|(name, _)| *name == own_lock.as_bytes()) {
            let message =
                "npm installs what its own npm-shrinkwrap.json names, whatever the lock file lists";
            let content = file.map(|file| file.id.to_string()).unwrap_or_default();
            findings.push(fault(
                Code::UnpinnedSource,
                message.into(),
                "npm-shrinkwrap.json",
                &content,
            ));
        }
        findings
    }

    /// All that could run, or stand in for another package, if there is any such thing.
    fn unproven(&self, _: &SourceOptions) -> Option<String> {
        let Declared { bin, scripts, edges, .. } = &self.declared;
        let aliases =
            edges.iter().filter(|(_, edge)| matches!(Spec::parse(&edge.spec), Spec::Alias { .. }));
        let aliases = BTreeMap::from_iter(aliases.map(|(name, edge)| (name, &edge.spec)));
        let is_inert = bin.is_empty()
            && scripts.is_empty()
            && aliases.is_empty()
            && !self.defers_to_shrinkwrap;
        (!is_inert).then(|| {
            json!([self.directory, bin, scripts, aliases, self.defers_to_shrinkwrap]).to_string()
        })
    }

    fn is_outside_the_lock(&self) -> bool {
        false
    }
}

impl Installed {
    /// For a directory of the project. Even there, npm takes commands and scripts from the lock file.
    pub fn prove_own(&self, manifest: Option<&Object>) -> Vec<Finding> {
        let Some(manifest) = manifest else {
            return Vec::from_iter(self.wrong_scripts(&Declared::default()));
        };
        let actual = Declared::read(manifest, text(manifest, "name"), Role::Own);
        let paths =
            self.declared.bin.values().chain(actual.bin.values()).map(String::as_str).collect();
        let mut findings = self.wrong_commands(manifest, &actual, &paths);
        findings.extend(self.wrong_scripts(&actual));
        findings
    }

    pub fn wrong_edges(&self, actual: &Declared) -> Vec<Finding> {
        let claimed = &self.declared.edges;
        let names = BTreeSet::from_iter(claimed.keys().chain(actual.edges.keys()));
        let agrees = |name: &String| match (self.detail, claimed.get(name), actual.edges.get(name))
        {
            _ if self.rewritten.contains(name) => true,
            (Detail::All, Some(claimed), Some(actual)) => {
                claimed.need == actual.need && is_same_spec(claimed, actual)
            }
            (Detail::Requires, Some(claimed), Some(actual)) => {
                match [claimed, actual].map(|edge| Spec::parse(&edge.spec)) {
                    [Spec::Range(_), Spec::Range(_)] => true,
                    // In place of a branch it has the commit.
                    [Spec::Elsewhere(claimed), Spec::Elsewhere(actual)]
                        if is_origin(name, actual, "", claimed) =>
                    {
                        true
                    }
                    _ => is_same_spec(claimed, actual),
                }
            }
            (Detail::Requires, None, Some(edge)) => edge.need != Need::Always,
            // npm lists what is bundled as a dependency when it publishes.
            (_, Some(edge), None) => {
                actual.bundled.contains(name) && matches!(Spec::parse(&edge.spec), Spec::Range(_))
            }
            (_, None, _) => false,
        };
        let shown = |edge: Option<&Edge>| {
            let need = |need| match need {
                Need::Peer => " as a peer",
                Need::OptionalPeer => " as an optional peer",
                Need::Optional => " as optional",
                Need::Always | Need::Development => "",
            };
            json!(edge.map(|edge| format!("{}{}", edge.spec, need(edge.need))))
        };
        let wrong = names.into_iter().filter(|name| !agrees(name));
        wrong
            .map(|name| {
                self.wrong(
                    &format!("dependencies.{name}"),
                    shown(claimed.get(name)),
                    shown(actual.edges.get(name)),
                )
            })
            .collect()
    }

    pub fn wrong_commands(
        &self,
        manifest: &Object,
        actual: &Declared,
        paths: &BTreeSet<&str>,
    ) -> Vec<Finding> {
        let directory =
            manifest.get("directories").and_then(|directories| directories["bin"].as_str());
        let actual = match directory.filter(|_| actual.bin.is_empty()) {
            Some(directory) => {
                let prefix = format!("{}/", normalized(directory));
                let files =
                    paths.iter().filter(|path| path.starts_with(&prefix) && !path.contains("/."));
                commands(files.map(|path| (path, path)))
            }
            None => actual.bin.clone(),
        };
        let claimed = &self.declared.bin;
        let names = BTreeSet::from_iter(claimed.keys().chain(actual.keys()));
        let wrong = names.into_iter().filter(|&name| match (claimed.get(name), actual.get(name)) {
            // npm links no command whose file is missing.
            (None, Some(file)) => paths.contains(&**file),
            (claimed, actual) => claimed != actual,
        });
        wrong
            .map(|name| {
                self.wrong(
                    &format!("bin.{name}"),
                    json!(claimed.get(name)),
                    json!(actual.get(name)),
                )
            })
            .collect()
    }

    /// With any script in the entry, npm runs no other.
    fn wrong_scripts(&self, actual: &Declared) -> Option<Finding> {
        let claimed = &self.declared.scripts;
        if claimed.is_empty() {
            (runs_at_install(actual) && !self.has_install_script)
                .then(|| self.wrong("hasInstallScript", Value::Null, true.into()))
        } else {
            (*claimed != actual.scripts).then(|| {
                self.wrong(
                    "scripts",
                    json!(claimed),
                    json!(Some(&actual.scripts).filter(|all| !all.is_empty())),
                )
            })
        }
    }

    fn wrong_settings(&self, actual: &Declared) -> Vec<Finding> {
        let claimed = &self.declared;
        let mut pairs = vec![
            ("bundleDependencies", json!(claimed.bundled), json!(actual.bundled)),
            ("acceptDependencies", json!(claimed.accepted), json!(actual.accepted)),
        ];
        // npm before 11 leaves out `libc`.
        let platforms = PLATFORMS.into_iter().zip(&claimed.platforms).zip(&actual.platforms);
        let platforms =
            platforms.filter(|((key, claimed), _)| *key != "libc" || !claimed.is_empty());
        pairs
            .extend(platforms.map(|((key, claimed), actual)| (key, json!(claimed), json!(actual))));
        let wrong = pairs.into_iter().filter(|(_, claimed, actual)| claimed != actual);
        wrong.map(|(key, claimed, actual)| self.wrong(key, claimed, actual)).collect()
    }

    pub fn wrong(&self, key: &str, claimed: Value, actual: Value) -> Finding {
        let key = format!("{}{key}", self.directory);
        let shown = |value: &Value| match value {
            Value::Null => "none".into(),
            Value::String(text) => quoted(text),
            other => quoted(&other.to_string()),
        };
        let message = format!(
            "for {}, the lock file has {} and the package {}",
            quoted(&key),
            shown(&claimed),
            shown(&actual)
        );
        fault(Code::WrongEntry, message, &key, &format!("{claimed} {actual}"))
            .claimed(claimed)
            .actual(actual)
    }
}

pub fn runs_at_install(declared: &Declared) -> bool {
    INSTALL_SCRIPTS
        .iter()
        .any(|name| declared.scripts.get(*name).is_some_and(|script| !script.is_empty()))
}

/// A registry respells a Git URL.
fn is_same_spec(claimed: &Edge, actual: &Edge) -> bool {
    match [claimed, actual].map(|edge| Spec::parse(&edge.spec)) {
        [Spec::Elsewhere(claimed), Spec::Elsewhere(actual)] => is_same_request(claimed, actual),
        [claimed, actual] => claimed == actual,
    }
}
