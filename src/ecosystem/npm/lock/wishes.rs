//! What a project of pnpm, Yarn or Bun asks for, and whether an entry is that.
//!
//! Their lock files say which entry each dependency gets, and the installers believe it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::declared::{Declared, Object, Role, text};
use super::origin::is_origin;
use super::spec::{Spec, satisfies, split_name};
use crate::finding::{Code, Finding};
use crate::lock::{Refusal, Source, fault, joined, normalized};
use crate::text::quoted;

/// What a lock file gives for a dependency.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Package {
        name: String,
        version: String,
        source: Source,
    },
    /// From the project's root.
    Directory(String),
}

/// Who has a dependency.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub name: &'a str,
    /// If it is part of the project.
    pub directory: Option<&'a str>,
}

#[derive(Debug)]
pub struct Override {
    /// The way to the dependency, without versions. `**` stands for any.
    pub parents: Vec<String>,
    /// Whether it holds only for some versions, of the dependency or of a parent.
    pub is_conditional: bool,
    pub spec: String,
}

#[derive(Debug, Default)]
pub struct Wishes {
    /// The manifests of the root and the workspaces, by directory.
    pub members: BTreeMap<String, Object>,
    /// Each catalog by its name.
    catalogs: Object,
    overrides: HashMap<String, Vec<Override>>,
    /// Under each name, what a member asks for that is no plain range, and from which directory.
    stand_ins: HashMap<String, BTreeSet<(String, String)>>,
}

impl Wishes {
    /// `settings` may have a `catalog` and `catalogs`.
    pub fn new(members: BTreeMap<String, Object>, settings: &[&Object]) -> Self {
        let mut wishes = Self::default();
        for settings in settings {
            let named = settings.get("catalogs").and_then(Value::as_object);
            wishes.catalogs.extend(named.cloned().unwrap_or_default());
            wishes
                .catalogs
                .extend(settings.get("catalog").map(|one| ("default".into(), one.clone())));
        }
        for (directory, manifest) in &members {
            for (name, edge) in Declared::read(manifest, "", Role::Own).edges {
                let spec = wishes.out_of_catalog(&name, &edge.spec).to_owned();
                if !matches!(Spec::parse(&spec), Spec::Range(_)) {
                    let base = if spec.contains(['.', '/']) { directory } else { "" };
                    wishes.stand_ins.entry(name).or_default().insert((base.into(), spec));
                }
            }
        }
        Self { members, ..wishes }
    }

    /// A key is a name, `parent>name` or `parent/name`, or else a parent around its own overrides.
    pub fn add_overrides(
        &mut self,
        overrides: Option<&Value>,
        outer: &[&str],
    ) -> Result<(), Refusal> {
        for (key, value) in overrides.and_then(Value::as_object).into_iter().flatten() {
            let path = [outer, &selectors(key)].concat();
            let (Some(spec), Some((last, parents))) = (value.as_str(), path.split_last()) else {
                self.add_overrides(Some(value), &path)?;
                continue;
            };
            let referred = spec.strip_prefix('$').and_then(|name| {
                Declared::read(self.members.get("")?, "", Role::Own).edges.remove(name)
            });
            let known = self.overrides.entry(split_name(last).0.into()).or_default();
            known.push(Override {
                parents: parents.iter().map(|parent| split_name(parent).0.into()).collect(),
                is_conditional: path.iter().any(|part| split_name(part).1.is_some()),
                spec: referred.map_or(spec.into(), |edge| edge.spec),
            });
            if known.len() > 256 {
                return Err(Refusal::Limit("256 overrides of one package"));
            }
        }
        Ok(())
    }

    pub fn overrides(&self, name: &str) -> &[Override] {
        self.overrides.get(name).map_or(&[], Vec::as_slice)
    }

    /// The overrides that take a dependency away, in a fixed order.
    pub fn removals(&self) -> Vec<(&String, &Override)> {
        let all =
            self.overrides.iter().flat_map(|(name, all)| all.iter().map(move |one| (name, one)));
        let mut removals = Vec::from_iter(all.filter(|(_, one)| one.spec == "-"));
        removals.sort_by_key(|&(name, _)| name);
        removals
    }

    /// The overrides that may hold for this dependency.
    pub fn overrides_for(&self, asker: Asker, name: &str) -> Vec<&Override> {
        let may_hold = |one: &&Override| {
            one.parents.last().is_none_or(|parent| parent == "**" || parent == asker.name)
        };
        self.overrides(name).iter().filter(may_hold).collect()
    }

    /// Whether `target` will do for a dependency on `name`, with the project's overrides.
    pub fn allows(&self, asker: Asker, name: &str, spec: &str, target: &Target) -> bool {
        let overrides = self.overrides_for(asker, name);
        let is_replaced = matches!(Spec::parse(spec), Spec::Range(_))
            && overrides.iter().any(|one| one.parents.is_empty() && !one.is_conditional);
        overrides.iter().any(|one| self.meets(Some(""), name, &one.spec, target))
            || (!is_replaced && self.meets(asker.directory, name, spec, target))
    }

    /// A peer is whatever its user has under that name, in any version.
    pub fn allows_peer(&self, name: &str, target: &Target) -> bool {
        self.meets(None, name, "*", target)
            || self.stands_in(name, target)
            || self.overrides(name).iter().any(|one| self.meets(Some(""), name, &one.spec, target))
    }

    /// Whether the project itself puts `target` in the place of the package `name`.
    pub fn stands_in(&self, name: &str, target: &Target) -> bool {
        let mut asked = self.stand_ins.get(name).into_iter().flatten();
        asked.any(|(directory, spec)| self.meets(Some(directory), name, spec, target))
    }

    /// The specs with which the project asks for the source of `target`, which stands under `names`.
    /// None if it does not ask for that under each of them.
    pub fn requests<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
        target: &Target,
    ) -> Vec<&str> {
        let mut all = Vec::new();
        for name in names {
            let own = self.stand_ins.get(name).into_iter().flatten().map(|(_, spec)| spec);
            let specs = own.chain(self.overrides(name).iter().map(|one| &one.spec));
            let specs = specs.map(|spec| self.out_of_catalog(name, spec)).filter(|spec| {
                matches!(Spec::parse(spec), Spec::Elsewhere(_))
                    && self.meets(Some(""), name, spec, target)
            });
            let before = all.len();
            all.extend(specs);
            if all.len() == before {
                return Vec::new();
            }
        }
        all
    }

    /// Whether `target` is what `spec` asks for. Only a directory of the project may name a path.
    pub fn meets(&self, from: Option<&str>, name: &str, spec: &str, target: &Target) -> bool {
        // That is a finding of its own.
        if matches!(target, Target::Package { source: Source::Unreadable(_), .. }) {
            return true;
        }
        let spec = self.out_of_catalog(name, spec);
        let is_at = |path: &str| {
            from.is_some_and(|from| *target == Target::Directory(normalized(&joined(from, path))))
        };
        let is_release = |wanted: &str, range: &str| {
            self.release(target).is_some_and(|(name, version)| {
                name == wanted && satisfies(version, range).unwrap_or(true)
            })
        };
        if let Some(path) = spec.strip_prefix("link:") {
            return is_at(path);
        } else if let Some(rest) = spec.strip_prefix("workspace:") {
            let wanted = if let (other, Some(_)) = split_name(rest) { other } else { name };
            let is_member = matches!(target, Target::Directory(_)) && is_release(wanted, "*");
            return is_member || is_at(rest);
        } else if let Some(rest) = spec.strip_prefix("jsr:") {
            // JSR serves `@scope/name` to pnpm as `@jsr/scope__name`.
            let (wanted, range) =
                if rest.starts_with('@') { split_name(rest) } else { (name, Some(rest)) };
            let wanted = format!("@jsr/{}", wanted.trim_start_matches('@').replace('/', "__"));
            return is_release(&wanted, range.unwrap_or("*"));
        }
        match (Spec::parse(spec), target) {
            (Spec::Range(range), _) => is_release(name, range),
            // pnpm reads `npm:RANGE` as that range.
            (Spec::Alias { name: other, range }, _) => {
                is_release(other, range)
                    || (satisfies("", other).is_some() && is_release(name, other))
            }
            (Spec::Directory(path), _) => is_at(path),
            (Spec::Elsewhere(url), Target::Package { source, .. }) => match source {
                Source::Registry(locked) => locked == url,
                // That source needs an accept line, or is a pin that the project asks for.
                Source::Elsewhere(source) => is_origin(name, url, from.unwrap_or_default(), source),
                Source::Floating(_) | Source::Member | Source::Unreadable(_) => false,
            },
            (Spec::Elsewhere(_), Target::Directory(_)) => false,
        }
    }

    /// The name and the version of a package, or of a member.
    fn release<'a>(&'a self, target: &'a Target) -> Option<(&'a str, &'a str)> {
        let path = match target {
            Target::Package { name, version, .. } => return Some((name, version)),
            Target::Directory(path) => path,
        };
        // pnpm links the directory that a member publishes.
        let publisher = || {
            let mut above = path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""]);
            above.find_map(|directory| {
                let manifest = self.members.get(directory)?;
                let published = manifest.get("publishConfig")?["directory"].as_str()?;
                (normalized(&joined(directory, published)) == *path).then_some(manifest)
            })
        };
        let manifest = self.members.get(path).or_else(publisher)?;
        Some((text(manifest, "name"), text(manifest, "version")))
    }

    fn out_of_catalog<'a>(&'a self, name: &str, spec: &'a str) -> &'a str {
        let listed = spec.strip_prefix("catalog:").map(str::trim).and_then(|catalog| {
            let listed =
                &self.catalogs.get(if catalog.is_empty() { "default" } else { catalog })?[name];
            // pnpm's lock file has the version beside it.
            listed.get("specifier").unwrap_or(listed).as_str()
        });
        listed.unwrap_or(spec)
    }
}

/// The packages on the way that the key of an override names.
fn selectors(key: &str) -> Vec<&str> {
    // After one of these, `>` belongs to a range.
    let mut arrows = key.match_indices('>').map(|(at, _)| at);
    match arrows.find(|&at| !key[..at].ends_with([' ', '|', '@'])) {
        Some(at) => vec![&key[..at], &key[at + 1..]],
        None if key == "." => Vec::new(),
        None => names_in(key),
    }
}

/// The names in `a/@scope/b/c`.
pub fn names_in(mut path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some((end, _)) = path.match_indices('/').nth(path.starts_with('@').into()) {
        names.push(&path[..end]);
        path = &path[end + 1..];
    }
    names.push(path);
    names
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Package { name, version, .. } => {
                f.write_str(&quoted(&format!("{name}@{version}")))
            }
            Self::Directory(path) => write!(f, "the directory {}", quoted(path)),
        }
    }
}

/// The subject of a finding's message.
impl std::fmt::Display for Asker<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.directory {
            Some(directory) => {
                f.write_str(&quoted(&normalized(&joined(directory, "package.json"))))
            }
            None => f.write_str("it"),
        }
    }
}

/// For a dependency that gets nothing, or not what it asks for.
pub fn unmet(asker: Asker, name: &str, spec: &str, found: Option<&Target>) -> Finding {
    let wanted = format!("{name}@{spec}");
    let has = match (Spec::parse(spec), found) {
        (Spec::Elsewhere(_), Some(Target::Package { source: Source::Elsewhere(source), .. })) => {
            quoted(source)
        }
        _ => found.map_or("no entry for it".into(), Target::to_string),
    };
    let message = format!("{asker} needs {}, and the lock file has {has}", quoted(&wanted));
    let value = format!("{asker} {wanted} {has}");
    fault(Code::UnlockedDependency, message, name, &value).claimed(wanted)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_key_of_an_override_names_the_way_to_a_package() {
        for (key, way) in [
            ("@a/b", &["@a/b"][..]),
            ("b@>=1 <2 || >3", &["b@>=1 <2 || >3"]),
            ("@a/b@>1>c@2", &["@a/b@>1", "c@2"]),
            ("**/@a/b/c", &["**", "@a/b", "c"]),
        ] {
            assert_eq!(super::selectors(key), way);
        }
    }
}
