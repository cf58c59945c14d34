//! What npm obeys in a `package.json`, or in the entry of a lock file that stands for one.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use crate::ecosystem::npm::manifest::{bundled_names, named_commands, texts_in};
use crate::lock::{Project, Refusal, joined, normalized, unreadable};

pub type Object = Map<String, Value>;

/// The keys that limit a package to some machines.
pub const PLATFORMS: [&str; 3] = ["os", "cpu", "libc"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    pub edges: BTreeMap<String, Edge>,
    /// The dependencies that come inside the package.
    pub bundled: BTreeSet<String>,
    /// Further ranges that will do for a dependency.
    pub accepted: BTreeMap<String, String>,
    /// Each command, and the file that it runs.
    pub bin: BTreeMap<String, String>,
    pub scripts: BTreeMap<String, String>,
    pub platforms: [BTreeSet<String>; PLATFORMS.len()],
}

/// One dependency.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub need: Need,
    pub spec: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Peer,
    OptionalPeer,
    Always,
    Optional,
    Development,
}

/// npm installs `devDependencies` only for a directory of the project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Own,
    Dependency,
}

impl Declared {
    pub fn read(object: &Object, name: &str, role: Role) -> Self {
        let texts = |key| texts_by_name(object.get(key));
        let mut edges = BTreeMap::new();
        // Under one name, a later kind replaces an earlier.
        for (key, need) in [
            ("peerDependencies", Need::Peer),
            ("dependencies", Need::Always),
            ("optionalDependencies", Need::Optional),
            ("devDependencies", Need::Development),
        ] {
            for (name, spec) in texts(key) {
                let meta = object.get("peerDependenciesMeta").map(|meta| &meta[&name]["optional"]);
                let need = match need {
                    Need::Development if role == Role::Dependency => continue,
                    Need::Peer if meta == Some(&Value::Bool(true)) => Need::OptionalPeer,
                    need => need,
                };
                edges.insert(name, Edge { need, spec });
            }
        }
        Self {
            edges,
            bundled: bundled_names(|key| object.get(key)).into_iter().map(String::from).collect(),
            accepted: texts("acceptDependencies"),
            bin: commands(named_commands(object.get("bin"), name)),
            scripts: texts("scripts"),
            platforms: PLATFORMS
                .map(|key| texts_in(object.get(key)).into_iter().map(String::from).collect()),
        }
    }
}

/// npm takes only the last part of a command's name, and keeps its file inside the package.
pub fn commands(
    named: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> BTreeMap<String, String> {
    let command = |name: &str, file: &str| {
        let name = name.rsplit(['/', '\\', ':']).find(|part| !part.is_empty())?;
        let file = normalized(file);
        let file = file.trim_start_matches('/').trim_start_matches("../");
        (!file.is_empty()).then(|| (name.into(), file.into()))
    };
    named.into_iter().filter_map(|(name, file)| command(name.as_ref(), file.as_ref())).collect()
}

/// None if it is absent, or no object.
pub fn members_of(value: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    value.and_then(Value::as_object).into_iter().flatten()
}

pub fn texts_by_name(value: Option<&Value>) -> BTreeMap<String, String> {
    members_of(value)
        .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into())))
        .collect()
}

/// Empty if it is absent, or no string.
pub fn text<'a>(object: &'a Object, key: &str) -> &'a str {
    object.get(key).and_then(Value::as_str).unwrap_or_default()
}

pub fn parse_manifest(json: &[u8]) -> Option<Object> {
    serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)).ok()
}

/// `None` if the directory has none.
pub fn read_manifest(project: &Project, directory: &str) -> Result<Option<Object>, Refusal> {
    let path = joined(directory, "package.json");
    let parse = |json: String| parse_manifest(json.as_bytes()).ok_or_else(|| unreadable(&path));
    project.read(&path)?.map(parse).transpose()
}
