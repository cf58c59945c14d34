//! The entries of a `Cargo.lock`, whether a project, a crate or an sdist has it.

use toml::{Table, Value};

use crate::lock::toml::{items, tables, text};

pub struct Locked {
    pub name: String,
    pub version: String,
    pub source: Option<String>,
    pub checksum: Option<String>,
    pub replace: Option<String>,
    /// Each is `NAME`, `NAME VERSION` or `NAME VERSION (SOURCE)`, whichever is enough.
    pub dependencies: Vec<String>,
}

impl Locked {
    /// `entry` stands in the file `top`. A value of the wrong type reads as an empty one.
    pub fn read(entry: &Table, top: &Table) -> Self {
        let optional = |key| entry.contains_key(key).then(|| text(entry, key).to_owned());
        let apart = tables(top, "metadata").find_map(|all| all.get(&checksum_key(entry))?.as_str());
        let dependencies = items(entry, "dependencies").iter().filter_map(Value::as_str);
        Self {
            name: text(entry, "name").into(),
            version: text(entry, "version").into(),
            source: optional("source"),
            checksum: apart
                .filter(|&sum| sum != "<none>")
                .map(String::from)
                .or(optional("checksum")),
            replace: optional("replace"),
            dependencies: dependencies.map(String::from).collect(),
        }
    }

    /// All entries of the file `top`, unless Cargo could not read one of them.
    pub fn read_all(top: &Table) -> Option<Vec<Self>> {
        let is_well_typed = |(key, value): (&String, &Value)| match &**key {
            "name" | "version" | "source" | "checksum" | "replace" => value.is_str(),
            "dependencies" => value.as_array().is_some_and(|all| all.iter().all(Value::is_str)),
            _ => true,
        };
        // The first version of the format has one package apart.
        let entries = items(top, "package").iter().chain(top.get("root"));
        let read = |entry: &Value| {
            let entry = entry.as_table().filter(|entry| entry.iter().all(is_well_typed))?;
            (entry.contains_key("name") && entry.contains_key("version"))
                .then(|| Self::read(entry, top))
        };
        entries.map(read).collect()
    }
}

/// Where Cargo kept a package's checksum until 1.40, in `[metadata]`.
pub fn checksum_key(entry: &Table) -> String {
    let [name, version, source] = ["name", "version", "source"].map(|key| text(entry, key));
    format!("checksum {name} {version} ({source})")
}
