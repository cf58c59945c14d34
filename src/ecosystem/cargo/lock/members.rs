//! `Cargo.lock` does not say where a path dependency lies, but the manifests beside it do.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use toml::Table;

use super::config::{Config, path_dependencies};
use crate::finding::Finding;
use crate::lock::toml::{items, tables, text};
use crate::lock::{Project, Refusal, Source, is_obeyed_instead, joined, normalized};

const MANIFEST: &str = "Cargo.toml";

/// What a project shows of the packages that have no source.
pub enum Members {
    /// By name, those that its manifests lead to.
    Shown(HashMap<String, Source>),
    /// With no manifest, the lock file's roots stand in: all but these, which something needs.
    Unshown(HashSet<String>),
}

impl Members {
    /// For a lock file with these `entries`. Each member may have a configuration to add to `config`.
    pub fn of(
        project: &Project,
        config: &mut Config,
        entries: &[(usize, &Table)],
    ) -> Result<Self, Refusal> {
        if project.find(MANIFEST).is_none() {
            let needed = entries.iter().flat_map(|(_, entry)| items(entry, "dependencies"));
            return Ok(Self::Unshown(
                needed.filter_map(|id| Some(id.as_str()?.split(' ').next()?.into())).collect(),
            ));
        }
        let mut manifests_left = HashMap::<String, usize>::new();
        let mut sources = HashMap::new();
        let mut seen = HashSet::new();
        // Each directory, with the name under which it is asked for.
        let mut pending = [vec![(String::new(), String::new())], config.patches.clone()].concat();
        while let Some((directory, name)) = pending.pop() {
            if let outside @ Source::Elsewhere(_) = project.place(&directory) {
                // One of that name inside does not show which of the two is built.
                let manifest = project.read_toml(joined(&directory, MANIFEST)).ok().flatten();
                sources.insert(manifest.as_ref().and_then(name_in).unwrap_or(name), outside);
                continue;
            }
            let directory = normalized(&directory);
            let Some(real) = project.find(joined(&directory, MANIFEST)) else { continue };
            let Some(manifest) = seen
                .insert(real)
                .then(|| project.read_member(&directory, MANIFEST))
                .transpose()?
                .flatten()
            else {
                continue;
            };
            config.add_down_to(project, &directory)?;
            if let Some(name) = name_in(&manifest) {
                *manifests_left.entry(name.clone()).or_default() += 1;
                sources.entry(name).or_insert(Source::Member);
            }
            let patterns =
                tables(&manifest, "workspace").flat_map(|workspace| items(workspace, "members"));
            for pattern in patterns.filter_map(|pattern| pattern.as_str()) {
                let members = project.directories(&joined(&directory, pattern), MANIFEST);
                pending.extend(members.into_iter().map(|member| (member, String::new())));
            }
            pending.extend(path_dependencies(&manifest, &directory));
        }
        // One more entry of a name than the project has manifests comes from somewhere else.
        for (_, entry) in entries.iter().filter(|(_, entry)| !entry.contains_key("source")) {
            let name = text(entry, "name");
            match manifests_left.get_mut(name) {
                Some(0) if sources.get(name) == Some(&Source::Member) => drop(sources.remove(name)),
                Some(left) => *left = left.saturating_sub(1),
                None => {}
            }
        }
        Ok(Self::Shown(sources))
    }

    pub fn source_of(&self, name: &str) -> Source {
        match self {
            // It can also come in through another from outside.
            Self::Shown(sources) => sources
                .get(name)
                .cloned()
                .unwrap_or(Source::Elsewhere("a directory outside the project".into())),
            Self::Unshown(needed) if needed.contains(name) => Source::Elsewhere(
                "a directory that no Cargo.toml beside the lock file shows".into(),
            ),
            Self::Unshown(_) => Source::Member,
        }
    }
}

/// In a workspace, Cargo obeys the lock file of its root.
pub fn workspace_elsewhere(project: &Project) -> Result<Option<Finding>, Refusal> {
    let Some(own) = project.read_toml(MANIFEST)?.filter(|own| !own.contains_key("workspace"))
    else {
        return Ok(None);
    };
    let named_by = |manifest: &Table| {
        let mut packages = tables(manifest, "package").chain(tables(manifest, "project"));
        packages.find_map(|package| Some(package.get("workspace")?.as_str()?.into()))
    };
    let named: Option<String> = named_by(&own);
    let holds_it = |(up, down): &(String, String)| {
        let manifest =
            project.read_toml(joined(up, MANIFEST)).unwrap_or_default().unwrap_or_default();
        named_by(&manifest).is_some()
            || tables(&manifest, "workspace").any(|workspace| {
                let paths = |key| items(workspace, key).iter().filter_map(|path| path.as_str());
                // Cargo compares an exclusion as it is written.
                paths("members").any(|path| Path::new(down).starts_with(normalized(path)))
                    || !paths("exclude")
                        .any(|path| Path::new(down).starts_with(path.trim_start_matches("./")))
            })
    };
    let root: Option<String> = named.or_else(|| Some(project.above().find(holds_it)?.0));
    Ok(root.map(|root| is_obeyed_instead(&root, "Cargo.lock")))
}

fn name_in(manifest: &Table) -> Option<String> {
    tables(manifest, "package").next().map(|package| text(package, "name").into())
}
