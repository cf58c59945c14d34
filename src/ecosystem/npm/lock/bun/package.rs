//! One entry of `bun.lock`: an array whose items depend on its source.

use serde_json::Value;

use super::super::declared::{Declared, Need, Object, Role};
use super::super::installed::Installed;
use super::super::node::{has_right_types, sole_file, unknown_fields};
use super::super::pnpm::RARE_MACHINES;
use super::super::spec::{is_of_registry, split_name};
use super::super::wishes::Target;
use super::super::workspaces::place;
use crate::ecosystem::npm::REGISTRY;
use crate::ecosystem::npm::manifest::{named_commands, texts_in};
use crate::fields::{Table, no_claim, proven};
use crate::lock::toml::canonical;
use crate::lock::{Entry, Project, Source, normalized};

pub const PACKAGE: &Table = &Table {
    name: "an entry",
    proven: [
        proven("dependencies"),
        proven("optionalDependencies"),
        proven("peerDependencies"),
        proven("optionalPeers"),
        proven("bin"),
        proven("binDir"),
        proven("bundled"),
        proven("os").except(RARE_MACHINES),
        proven("cpu").except(RARE_MACHINES),
    ],
    no_claim: &[
        no_claim(&["libc"], "it only decides whether a checked package is installed"),
        no_claim(
            &["hasInstallScript"],
            "Bun takes the scripts from the package, and runs only those of trusted ones",
        ),
    ],
};

pub const DIRECTORY: &Table =
    &Table { name: "the entry of a directory", proven: [proven("devDependencies")], no_claim: &[] };

pub struct Package {
    pub target: Target,
    pub entry: Entry,
    /// The object among its items.
    pub fields: Object,
}

impl Package {
    pub fn read(project: &Project, key: &str, value: &Value) -> Self {
        Self::try_read(project, value).unwrap_or_else(|| {
            let entry = Entry::unreadable(REGISTRY, key, "it is not as Bun writes it");
            let (name, version, source) = (key.into(), String::new(), entry.source.clone());
            Self { target: Target::Package { name, version, source }, entry, fields: Object::new() }
        })
    }

    fn try_read(project: &Project, value: &Value) -> Option<Self> {
        let (first, rest) = value.as_array()?.split_first()?;
        let (name, Some(resolution)) = split_name(first.as_str()?) else { return None };
        let directory =
            ["workspace:", "file:", "root:"].iter().find_map(|kind| resolution.strip_prefix(kind));
        let directory = directory.map(normalized);
        let none = Object::new();
        let (source, version, files, fields) = match (rest, &directory) {
            ([], Some(path)) => (place(project, path), "", None, &none),
            ([Value::Object(fields)], Some(path)) => (place(project, path), "", None, fields),
            ([Value::String(url), Value::Object(fields), Value::String(integrity)], None)
                if (REGISTRY.is_version)(resolution) =>
            {
                let is_plain = url.is_empty() || is_of_registry(url, name, resolution);
                let source = if is_plain { Source::Registry } else { Source::Elsewhere };
                (
                    source(url.clone()),
                    resolution,
                    Some(sole_file(name, resolution, integrity)),
                    fields,
                )
            }
            // Then follow a commit or a checksum, or both.
            ([Value::Object(fields), more @ ..], None) => {
                let more = more.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
                (Source::Elsewhere([&[resolution], &more[..]].concat().join(",")), "", None, fields)
            }
            _ => return None,
        };
        if !is_readable(fields) {
            return None;
        }
        let tables = if version.is_empty() { &[PACKAGE, DIRECTORY][..] } else { &[PACKAGE] };
        let entry = Entry::new(REGISTRY, name, version, source.clone(), Vec::from_iter(files));
        let entry =
            Entry { faults: unknown_fields(tables, fields), ..entry.on_terms(&canonical(value)) };
        let package = || Target::Package { name: name.into(), version: version.into(), source };
        Some(Self {
            target: directory.map_or_else(package, Target::Directory),
            entry,
            fields: fields.clone(),
        })
    }
}

/// What the fields of an entry or of a workspace say of the package `name`.
pub fn installed(name: &str, fields: &Object) -> Installed {
    let mut declared = Declared::read(fields, name, Role::Own);
    for name in texts_in(fields.get("optionalPeers")) {
        if let Some(edge) = declared.edges.get_mut(name).filter(|edge| edge.need == Need::Peer) {
            edge.need = Need::OptionalPeer;
        }
    }
    Installed { name: name.into(), declared, ..Installed::default() }
}

/// Bun does not keep a command's file inside its package, as npm does.
pub fn is_readable(fields: &Object) -> bool {
    let is_inside = |path: &str| {
        !path.starts_with(['/', '\\']) && !path.split(['/', '\\']).any(|part| part == "..")
    };
    let commands = named_commands(fields.get("bin"), "");
    has_right_types(fields)
        && !fields.get("bin").is_some_and(Value::is_array)
        && commands.iter().all(|(name, file)| is_inside(name) && is_inside(file))
        && fields
            .get("binDir")
            .is_none_or(|path| path.as_str().is_some_and(is_inside) && !fields.contains_key("bin"))
}
