//! The directories that a project's `pyproject.toml` shows to be its own.

use std::collections::HashSet;

use toml::Value;

use crate::lock::toml::{items, paths_in, tables};
use crate::lock::{Project, Refusal, Source, joined, normalized};

const MANIFEST: &str = "pyproject.toml";

pub struct Members<'a> {
    project: &'a Project,
    /// `None` with no manifest, when the lock file's own word stands in.
    shown: Option<HashSet<String>>,
}

impl<'a> Members<'a> {
    pub fn of(project: &'a Project) -> Result<Self, Refusal> {
        if project.find(MANIFEST).is_none() {
            return Ok(Self { project, shown: None });
        }
        let (mut shown, mut seen) = (HashSet::new(), HashSet::new());
        let mut pending = vec![String::new()];
        while let Some(directory) = pending.pop() {
            shown.insert(directory.clone());
            let is_new = project.place(&directory) == Source::Member
                && seen.insert(project.find(&directory));
            let Some(manifest) = is_new
                .then(|| project.read_toml(joined(&directory, MANIFEST)))
                .transpose()?
                .flatten()
            else {
                continue;
            };
            let mut paths = Vec::new();
            for tool in tables(&manifest, "tool")
                .flat_map(|tool| tables(tool, "uv").chain(tables(tool, "poetry")))
            {
                paths_in(tool, &mut paths);
                let patterns =
                    tables(tool, "workspace").flat_map(|workspace| items(workspace, "members"));
                let patterns =
                    patterns.filter_map(Value::as_str).map(|pattern| joined(&directory, pattern));
                pending
                    .extend(patterns.flat_map(|pattern| project.directories(&pattern, MANIFEST)));
            }
            let requirements =
                tables(&manifest, "project").flat_map(|project| items(project, "dependencies"));
            let direct = requirements.filter_map(|requirement| path_of(requirement.as_str()?));
            let paths = paths.iter().map(|(_, _, path)| *path).chain(direct);
            pending.extend(paths.map(|path| normalized(&joined(&directory, path))));
        }
        Ok(Self { project, shown: Some(shown) })
    }

    pub fn source_of(&self, path: &str) -> Source {
        if self.shown.as_ref().is_some_and(|shown| !shown.contains(&normalized(path))) {
            return Source::Elsewhere(path.into());
        }
        self.project.place(path)
    }
}

/// Of `NAME @ PATH`, in the spellings that keep it relative.
fn path_of(requirement: &str) -> Option<&str> {
    let location = requirement.split_once('@')?.1.split_whitespace().next()?.trim_end_matches(';');
    let roots = ["file:///${PROJECT_ROOT}/", "file://${PROJECT_ROOT}/", "{root:uri}/", "file:"];
    Some(roots.iter().find_map(|root| location.strip_prefix(root)).unwrap_or(location))
}
