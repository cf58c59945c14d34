//! The directories that a project's `pyproject.toml` shows to be its own.

use std::collections::HashSet;

use toml::{Table, Value};

use super::wishes::Wishes;
use crate::finding::Finding;
use crate::lock::toml::{items, one_or_many, tables};
use crate::lock::{
    Entry, Project, Refusal, Source, is_obeyed_instead, joined, may_hold, normalized,
};

const MANIFEST: &str = "pyproject.toml";

pub struct Members<'a> {
    project: &'a Project,
    /// `None` with no manifest, when the lock file's own word stands in.
    shown: Option<HashSet<String>>,
    pub wishes: Option<Wishes>,
}

impl<'a> Members<'a> {
    pub fn of(project: &'a Project) -> Result<Self, Refusal> {
        if project.find(MANIFEST).is_none() {
            return Ok(Self { project, shown: None, wishes: None });
        }
        let (mut shown, mut seen) = (HashSet::new(), HashSet::new());
        let (mut pending, mut wishes) = (vec![String::new()], Wishes::default());
        while let Some(directory) = pending.pop() {
            shown.insert(directory.clone());
            let is_new = project.place(&directory) == Source::Member
                && seen.insert(project.find(&directory));
            let Some(manifest) =
                is_new.then(|| project.read_member(&directory, MANIFEST)).transpose()?.flatten()
            else {
                continue;
            };
            wishes.add_all_in(&manifest);
            let mut paths = Vec::new();
            for tool in tables(&manifest, "tool")
                .flat_map(|tool| tables(tool, "uv").chain(tables(tool, "poetry")))
            {
                paths_in(tool, &mut paths);
                let lists =
                    ["dev-dependencies", "override-dependencies"].map(|key| items(tool, key));
                paths.extend(lists.into_iter().flatten().filter_map(|one| path_of(one.as_str()?)));
                let patterns =
                    tables(tool, "workspace").flat_map(|workspace| items(workspace, "members"));
                let patterns =
                    patterns.filter_map(Value::as_str).map(|pattern| joined(&directory, pattern));
                pending
                    .extend(patterns.flat_map(|pattern| project.directories(&pattern, MANIFEST)));
            }
            let own = || tables(&manifest, "project");
            let groups = own()
                .flat_map(|own| tables(own, "optional-dependencies"))
                .chain(tables(&manifest, "dependency-groups"));
            let requirements = own()
                .flat_map(|own| items(own, "dependencies"))
                .chain(groups.flat_map(Table::values).flat_map(one_or_many));
            let direct = requirements.filter_map(|requirement| path_of(requirement.as_str()?));
            let paths = paths.into_iter().chain(direct);
            pending.extend(paths.map(|path| normalized(&joined(&directory, path))));
        }
        Ok(Self { project, shown: Some(shown), wishes: Some(wishes) })
    }

    /// `entry`, which was read from `table`, with what the project asks of its pin.
    pub fn hold(&self, entry: Entry, table: &Table) -> Entry {
        match &self.wishes {
            Some(wishes) => wishes.hold(entry, table),
            None => entry,
        }
    }

    pub fn source_of(&self, path: &str) -> Source {
        if self.shown.as_ref().is_some_and(|shown| !shown.contains(&normalized(path))) {
            return Source::Elsewhere(path.into());
        }
        self.project.place(path)
    }
}

/// In a workspace, uv obeys the lock file of its root.
pub fn workspace_above(project: &Project) -> Option<Finding> {
    let (up, _) = project.above().find(|(up, down)| {
        let manifest =
            project.read_toml(joined(up, MANIFEST)).unwrap_or_default().unwrap_or_default();
        let uv = tables(&manifest, "tool").flat_map(|tool| tables(tool, "uv"));
        uv.flat_map(|uv| tables(uv, "workspace")).any(|workspace| {
            let list = |key| Vec::from_iter(items(workspace, key).iter().filter_map(Value::as_str));
            may_hold(&list("members"), &list("exclude"), down)
        })
    })?;
    Some(is_obeyed_instead(&up, "uv.lock"))
}

/// Of `NAME @ PATH`, in the spellings that keep it relative.
fn path_of(requirement: &str) -> Option<&str> {
    let location = requirement.split_once('@')?.1.split_whitespace().next()?.trim_end_matches(';');
    let roots = ["file:///${PROJECT_ROOT}/", "file://${PROJECT_ROOT}/", "{root:uri}/", "file:"];
    Some(roots.iter().find_map(|root| location.strip_prefix(root)).unwrap_or(location))
}

/// The value of each key `path` in `table`, at any depth: there are many lists of dependencies.
fn paths_in<'a>(table: &'a Table, found: &mut Vec<&'a str>) {
    for inner in table.values().flat_map(one_or_many).filter_map(Value::as_table) {
        found.extend(inner.get("path").and_then(Value::as_str));
        paths_in(inner, found);
    }
}
