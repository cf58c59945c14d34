//! The one file that a build may fill with the version.

use pep440_rs::Version;
use serde_json::Value;

use super::config::{Config, clean, joined, split_path, strings};
use super::layout::WheelLayout;
use crate::ecosystem::python::names::is_same_version;
use crate::git::date_of;
use crate::repo::Commit;
use crate::source::{CommitFiles, Unread};

/// What setuptools-scm 3 to 10 and hatchling write, and the two simplest templates of all.
const TEMPLATES: &str = include_str!("version_templates.txt");

/// What Versioneer writes.
const VERSIONEER: &str = include_str!("versioneer_template.txt");

/// What a template is filled with.
#[derive(Clone, Copy)]
pub struct Release<'a> {
    pub version: &'a str,
    pub commit: &'a Commit,
}

pub struct VersionFile<'a> {
    config: &'a Config,
    /// The paths that the configuration names.
    named: Vec<String>,
    /// Those of the configuration. They are format strings of Python.
    templates: Vec<&'a str>,
    /// The committed module that Versioneer replaces.
    of_versioneer: Option<String>,
}

impl<'a> VersionFile<'a> {
    pub fn new(config: &'a Config, layout: &WheelLayout) -> Self {
        let in_pyproject = config.tool("versioneer")["versionfile_source"].as_str();
        let of_versioneer = in_pyproject.or(config.option("versioneer", "versionfile_source"));
        let of_versioneer = of_versioneer.filter(|_| config.setup_py.is_some()).map(clean);
        let mut this = Self { config, named: Vec::new(), templates: Vec::new(), of_versioneer };
        let mut add = |table: &'a Value, path: &str, template: &str, root: &str| {
            this.named.extend(strings(&table[path]).map(|path| joined(root, path)));
            this.templates.extend(strings(&table[template]));
        };
        let hatch = config.tool("hatch");
        let tools = ["setuptools_scm", "vcs-versioning"].map(|name| config.tool(name));
        for scm in tools.into_iter().chain([&hatch["version"]["raw-options"]]) {
            add(scm, "write_to", "write_to_template", "");
            add(scm, "version_file", "version_file_template", "");
        }
        let targets = &hatch["build"]["targets"];
        for build in [&hatch["build"], &targets["sdist"], &targets["wheel"]] {
            add(&build["hooks"]["vcs"], "version-file", "template", "");
            add(&build["hooks"]["version"], "path", "template", "");
        }
        for root in &layout.roots {
            add(&config.tool("pdm")["version"], "write_to", "write_template", root);
        }
        this
    }

    /// Whether the version file may be at `path`.
    pub fn may_be_at(&self, commit: &mut CommitFiles, path: &str) -> Result<bool, Unread> {
        let (directory, name) = split_path(path);
        let is_named = self.named.iter().chain(&self.of_versioneer).any(|named| named == path);
        let Some(stem) = name.strip_suffix(".py") else { return Ok(is_named) };
        if !is_named && !self.may_be_named_by_script(commit, path)? {
            return Ok(false);
        }
        let neighbours = commit.entries(&self.config.full_path(directory))?;
        let is_shadowed = |other: &str| {
            let is_namesake =
                other.split('.').next().is_some_and(|it| it.eq_ignore_ascii_case(stem));
            let is_harmless = other.ends_with(".pyi") || other.ends_with(".in");
            is_namesake && !is_harmless && !(is_named && other == name)
        };
        Ok(!neighbours.iter().any(|(other, _)| is_shadowed(&String::from_utf8_lossy(other))))
    }

    /// `setup.py` is only text to us, so the path has to be one that hides no other project's module.
    fn may_be_named_by_script(&self, commit: &mut CommitFiles, path: &str) -> Result<bool, Unread> {
        let script = self.config.setup_py.as_ref().filter(|_| self.named.is_empty());
        let (Some(script), Some((directory, name))) = (script, path.rsplit_once('/')) else {
            return Ok(false);
        };
        let has = |text| ['/', '"', '\''].iter().any(|it| script.contains(&format!("{it}{text}")));
        let is_usual = name.trim_end_matches(".py").trim_matches('_') == "version";
        if self.config.has(commit, &joined(directory, "__init__.py"))? {
            return Ok(is_usual || has(name));
        }
        Ok(has(path) && name.contains("version"))
    }

    /// Whether `text` is a known template, filled with `release`.
    pub fn is_filled(&self, path: &str, text: &str, release: Release) -> bool {
        let text = text.replace("\r\n", "\n");
        if self.of_versioneer.as_deref() == Some(path) {
            return fill(VERSIONEER, &text, release) == Some("");
        }
        let known = if path.ends_with(".py") { TEMPLATES } else { "{version}" };
        let mut templates = known.split("---\n").chain(self.templates.iter().copied());
        templates.any(|template| {
            let [template, text] = [template, &text].map(|it| it.trim_end_matches('\n'));
            fill(template, text, release) == Some("")
        })
    }
}

/// What is left of `text` after `template`, if it starts with that.
pub fn fill<'t>(template: &str, text: &'t str, release: Release) -> Option<&'t str> {
    let (mut template, mut text) = (template, text);
    while let Some(first) = template.chars().next() {
        if template.starts_with("{{") || template.starts_with("}}") {
            (template, text) = (&template[2..], text.strip_prefix(first)?);
        } else if first == '{' {
            let (field, rest) = template[1..].split_once('}')?;
            (template, text) = (rest, after_field(field, text, release)?);
        } else {
            (template, text) = (&template[first.len_utf8()..], text.strip_prefix(first)?);
        }
    }
    Some(text)
}

fn after_field<'t>(field: &str, text: &'t str, release: Release) -> Option<&'t str> {
    let Release { version, commit } = release;
    let word = |text: &'t str| {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || ".+!-_".contains(c);
        text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
    };
    let quoted = |text: &'t str| {
        let quote = text.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
        let (value, rest) = word(&text[1..]);
        Some((value, rest.strip_prefix(quote)?))
    };
    let parsed: Version = version.parse().ok()?;
    let after_own = |(found, rest)| is_same_version(found, version).then_some(rest);
    match field {
        "" | "0" | "version" => after_own(word(text)),
        "!r" | "version!r" => after_own(quoted(text)?),
        "version_tuple" | "version_tuple!r" => {
            let (inside, rest) = text.strip_prefix('(')?.split_once(')')?;
            let mut items = inside.trim_end_matches(',').split(", ");
            let is_release =
                parsed.release().iter().all(|it| items.next() == Some(&it.to_string()));
            let is_suffix = |item| matches!(quoted(item), Some((it, "")) if version.contains(it));
            (is_release && items.all(is_suffix)).then_some(rest)
        }
        "scm_version.short_node!r" | "scm_version.node!r" => {
            text.strip_prefix("None").or_else(|| {
                let (node, rest) = quoted(text)?;
                commit.id.to_string().starts_with(node.strip_prefix('g')?).then_some(rest)
            })
        }
        "full-revisionid" => text.strip_prefix(&commit.id.to_string()),
        "date" => {
            let (date, rest) = text.split_at(text.find('"')?);
            let time = jiff::Timestamp::strptime("%Y-%m-%dT%H:%M:%S%z", date).ok()?;
            (u64::try_from(time.as_second()).ok() == Some(date_of(commit)?)).then_some(rest)
        }
        "version of the tool" => Some(word(text).1),
        _ => None,
    }
}
