//! The requirements and entry points that the commit declares, and what it leaves to the build.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::config::{Backend, Config, entries, items, pairs, strings};
use super::headers::is_line_break;
use super::requirement::Requirement;
use super::setup_py::{Setting, SetupPy};
use super::{ini, poetry};
use crate::ecosystem::python::names::normal_name;
use crate::source::{CommitFiles, Unread};

pub const CONSOLE_SCRIPTS: &str = "console_scripts";
pub const GUI_SCRIPTS: &str = "gui_scripts";

/// The targets of each group and name. A name that is repeated has several.
#[derive(Default)]
pub struct EntryPoints(pub BTreeMap<(String, String), BTreeSet<String>>);

impl EntryPoints {
    /// Reads `entry_points.txt`. A line that is no entry becomes one without a target.
    pub fn parse(text: &str) -> Self {
        let (mut all, mut group) = (Self::default(), "");
        for line in text.split(is_line_break).map(str::trim) {
            match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                Some(name) if !name.contains(['[', ']']) => group = name,
                _ => all.add_line(group, line),
            }
        }
        all
    }

    fn add_line(&mut self, group: &str, line: &str) {
        if !line.is_empty() && !line.starts_with('#') {
            let (name, target) = line.split_once('=').unwrap_or((line, ""));
            self.add(group, name, target);
        }
    }

    fn add(&mut self, group: &str, name: &str, target: &str) {
        let targets = self.0.entry((group.into(), name.trim().into())).or_default();
        // pip ends a target at a blank within a name, so only those around punctuation say nothing.
        let parts = target.split_inclusive([':', '[', ']', ',']).map(|part| {
            let name = part.trim_end_matches([':', '[', ']', ',']);
            format!("{}{}", name.trim_matches([' ', '\t']), &part[name.len()..])
        });
        targets.insert(parts.collect());
    }

    fn add_table(&mut self, group: &str, table: &Value) {
        pairs(table).for_each(|(name, target)| self.add(group, name, target));
    }

    fn add_groups(&mut self, groups: &Value) {
        entries(groups).for_each(|(group, table)| self.add_table(group, table));
    }
}

/// The parts of the metadata that only running the build would give.
#[derive(Default)]
struct Computed {
    dependencies: bool,
    extras: bool,
    /// Single requirements, by name.
    names: BTreeSet<String>,
    console_scripts: bool,
    gui_scripts: bool,
    other_entry_points: bool,
}

#[derive(Default)]
pub struct Declared {
    pub requirements: BTreeSet<Requirement>,
    /// Empty if there must be none, and `None` if only the build knows.
    pub requires_python: Option<String>,
    pub entry_points: EntryPoints,
    /// What `setup.py` spells out for the computed parts. It is a program, so that proves a package
    /// which agrees, and refutes none.
    pub spelled_out: SpelledOut,
    computed: Computed,
}

/// Each is `None` if `setup.py` works any part of it out.
pub struct SpelledOut {
    pub requirements: Option<BTreeSet<Requirement>>,
    pub entry_points: Option<EntryPoints>,
}

impl Default for SpelledOut {
    fn default() -> Self {
        Self { requirements: Some(BTreeSet::new()), entry_points: Some(EntryPoints::default()) }
    }
}

impl Declared {
    pub fn read(commit: &mut CommitFiles, config: &Config) -> Result<Self, Unread> {
        let project = config.project();
        // What `[project]` neither states nor calls dynamic is empty.
        let is_open = |key: &str| match config.backend {
            Backend::Poetry => project[key].is_null(),
            _ => !project.is_object() || strings(&project["dynamic"]).any(|field| field == key),
        };
        let has_open_scripts =
            |key| is_open(key) || is_open("entry-points") && project[key].is_null();
        let computed = Computed {
            dependencies: is_open("dependencies"),
            extras: is_open("optional-dependencies"),
            names: BTreeSet::new(),
            console_scripts: has_open_scripts("scripts"),
            gui_scripts: has_open_scripts("gui-scripts"),
            other_entry_points: is_open("entry-points"),
        };
        // Older setuptools lets `setup.py` add one.
        let has_none = !is_open("requires-python") && config.setup_py.is_none();
        let requires_python = project["requires-python"].as_str().or(has_none.then_some(""));
        let requires_python = requires_python.map(String::from);
        let mut declared = Self { requires_python, computed, ..Self::default() };
        declared.require_all(&project["dependencies"], &project["optional-dependencies"]);
        declared.entry_points.add_table(CONSOLE_SCRIPTS, &project["scripts"]);
        declared.entry_points.add_table(GUI_SCRIPTS, &project["gui-scripts"]);
        declared.entry_points.add_groups(&project["entry-points"]);
        match config.backend {
            Backend::Poetry => declared.add_poetry(config.tool("poetry")),
            Backend::Flit if project.is_null() => declared.add_old_flit(commit, config)?,
            _ if config.may_use_setuptools() => declared.add_setuptools(commit, config)?,
            _ => {}
        }
        Ok(declared)
    }

    pub fn computes(&self, requirement: &Requirement) -> bool {
        let Computed { dependencies, extras, names, .. } = &self.computed;
        names.contains(&requirement.name)
            || self.spelled_out.requirements.as_ref().is_some_and(|all| all.contains(requirement))
            || if requirement.extra.is_some() { *extras } else { *dependencies }
    }

    pub fn computes_group(&self, group: &str) -> bool {
        match group {
            CONSOLE_SCRIPTS => self.computed.console_scripts,
            GUI_SCRIPTS => self.computed.gui_scripts,
            _ => self.computed.other_entry_points,
        }
    }

    fn require<'a>(&mut self, extra: Option<&str>, lines: impl IntoIterator<Item = &'a str>) {
        self.requirements.extend(lines.into_iter().flat_map(|one| Requirement::parse(one, extra)));
    }

    fn require_all(&mut self, always: &Value, extras: &Value) {
        self.require(None, strings(always));
        entries(extras).for_each(|(extra, list)| self.require(Some(extra), strings(list)));
    }

    fn require_lines(&mut self, extra: Option<&str>, text: &str) {
        self.requirements.extend(requirements_in(text, extra.unwrap_or("")));
    }

    fn add_setup_py(&mut self, script: &SetupPy) {
        let argument = |name, is_left_to_it: bool| match script.effective(name) {
            _ if !is_left_to_it => Some(Value::Null),
            Setting::Computed => None,
            setting => Some(setting.value().clone()),
        };
        let text = |value: &Value| Vec::from_iter(strings(value)).join("\n");
        let Computed { dependencies, extras, console_scripts, other_entry_points, .. } =
            self.computed;

        let lists =
            argument("install_requires", dependencies).zip(argument("extras_require", extras));
        let requirements = lists.map(|(always, extras)| {
            let lists = entries(&extras).chain([("", &always)]);
            lists.flat_map(|(extra, list)| requirements_in(&text(list), extra)).collect()
        });
        let groups = argument("entry_points", console_scripts || other_entry_points);
        let entry_points = groups.map(|groups| {
            let mut all = EntryPoints::parse(groups.as_str().unwrap_or_default());
            for (group, list) in entries(&groups) {
                text(list).lines().for_each(|line| all.add_line(group, line.trim()));
            }
            all.0.retain(|(group, _), _| self.computes_group(group));
            all
        });
        self.spelled_out = SpelledOut { requirements, entry_points };
    }

    fn settle_entry_points(&mut self) {
        let Computed { console_scripts, gui_scripts, other_entry_points, .. } = &mut self.computed;
        (*console_scripts, *gui_scripts, *other_entry_points) = (false, false, false);
    }

    fn add_setuptools(&mut self, commit: &mut CommitFiles, config: &Config) -> Result<(), Unread> {
        let dynamic = &config.tool("setuptools")["dynamic"];
        // All files are asked for, so that a blobless clone learns of them in one round.
        let mut unread = None;
        let mut read = |paths: Vec<&str>| {
            let texts = paths.iter().map(|path| config.text(commit, path));
            let texts = texts.filter_map(|text| text.map_err(|error| unread = Some(error)).ok()?);
            Vec::from_iter(texts).join("\n")
        };
        let mut value_of = |table: &Value, option: Option<&str>| match option {
            _ if table.is_object() => Some(read(strings(&table["file"]).collect())),
            None | Some("") => None,
            Some(value) => Some(match value.strip_prefix("file:") {
                Some(paths) => read(ini::list(paths, ',').collect()),
                None => Vec::from_iter(ini::list(value, ';')).join("\n"),
            }),
        };
        let script = SetupPy::new(config.setup_py.as_deref().unwrap_or_default());
        let option = |name| config.option("options", name);
        let is_all_declared = config.setup_py.is_none() && config.backend == Backend::Setuptools;
        if self.computed.dependencies {
            let text = value_of(&dynamic["dependencies"], option("install_requires"));
            self.computed.dependencies = text.is_none() && !is_all_declared;
            self.require_lines(None, &text.unwrap_or_default());
        }
        if self.computed.extras {
            let tables =
                entries(&dynamic["optional-dependencies"]).map(|entry| (entry.0, entry.1, None));
            let options = config.section("options.extras_require");
            self.computed.extras = !is_all_declared;
            for (extra, table, option) in
                tables.chain(options.map(|(extra, value)| (extra, &Value::Null, Some(value))))
            {
                self.computed.extras = false;
                self.require_lines(Some(extra), &value_of(table, option).unwrap_or_default());
            }
        }
        if self.computed.other_entry_points || self.computed.console_scripts {
            let file = value_of(&dynamic["entry-points"], option("entry_points"));
            let has_section = config.setup_cfg.contains_key("options.entry_points");
            if file.is_some() || has_section || is_all_declared {
                self.settle_entry_points();
            }
            self.entry_points.0.extend(EntryPoints::parse(&file.unwrap_or_default()).0);
            for (group, value) in config.section("options.entry_points") {
                ini::list(value, ',').for_each(|line| self.entry_points.add_line(group, line));
            }
        }
        if config.project().is_null() {
            let in_script = script.effective("python_requires");
            let range = in_script.value().as_str().or(option("python_requires"));
            self.requires_python = range.map(String::from);
        }
        self.add_setup_py(&script);
        unread.map_or(Ok(()), Err)
    }

    fn add_poetry(&mut self, poetry: &Value) {
        let mut extras_of: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (extra, names) in entries(&poetry["extras"]) {
            strings(names)
                .for_each(|one| extras_of.entry(normal_name(one)).or_default().push(extra));
        }
        for (name, constraints) in entries(&poetry["dependencies"]) {
            if name.eq_ignore_ascii_case("python") {
                // For `*`, some versions write a range of their own.
                let range = constraints.as_str().and_then(poetry::specifiers);
                let range = range.filter(|range| !range.is_empty());
                self.requires_python = self.requires_python.take().or(range);
                continue;
            } else if !self.computed.dependencies {
                continue;
            }
            for dependency in items(constraints) {
                let Some(text) = poetry::requirement(name, dependency) else {
                    self.computed.names.insert(normal_name(name));
                    continue;
                };
                let extras = extras_of.get(&normal_name(name)).map_or(&[][..], Vec::as_slice);
                // A marker that names extras is written as it is.
                let names_extras =
                    dependency["markers"].as_str().is_some_and(|markers| markers.contains("extra"));
                if names_extras || extras.is_empty() && dependency["optional"] != true {
                    self.require(None, [&*text]);
                } else {
                    extras.iter().for_each(|extra| self.require(Some(extra), [&*text]));
                }
            }
        }
        let scripts = entries(&poetry["scripts"]).filter(|(_, script)| script["type"] != "file");
        for (name, script) in scripts.filter(|_| self.computed.console_scripts) {
            let targets = [script, &script["callable"], &script["reference"]];
            let target = targets.into_iter().find_map(Value::as_str).unwrap_or_default();
            let extras = Vec::from_iter(strings(&script["extras"])).join(",");
            let extras = if extras.is_empty() { extras } else { format!("[{extras}]") };
            self.entry_points.add(CONSOLE_SCRIPTS, name, &format!("{target}{extras}"));
        }
        if self.computed.other_entry_points {
            self.entry_points.add_groups(&poetry["plugins"]);
        }
        (self.computed.dependencies, self.computed.extras) = (false, false);
        self.settle_entry_points();
    }

    fn add_old_flit(&mut self, commit: &mut CommitFiles, config: &Config) -> Result<(), Unread> {
        let flit = config.tool("flit");
        let metadata = &flit["metadata"];
        self.computed = Computed::default();
        self.requires_python = metadata["requires-python"].as_str().map(String::from);
        self.require_all(&metadata["requires"], &metadata["requires-extra"]);
        self.require(Some("dev"), strings(&metadata["dev-requires"]));
        if let Some(path) = metadata["entry-points-file"].as_str() {
            self.entry_points = EntryPoints::parse(&config.text(commit, path)?.unwrap_or_default());
        }
        self.entry_points.add_table(CONSOLE_SCRIPTS, &flit["scripts"]);
        self.entry_points.add_groups(&flit["entrypoints"]);
        Ok(())
    }
}

/// `extra` may end in `:MARKER`, and `text` has one requirement on each line, and comments.
fn requirements_in(text: &str, extra: &str) -> BTreeSet<Requirement> {
    let lines = text.lines().map(|line| line.split(" #").next().unwrap_or_default().trim());
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty() && !line.starts_with('#')));
    let joined = lines.join("\n").replace(" \\\n", " ");
    joined.lines().flat_map(|line| Requirement::parse_in_section(line, extra)).collect()
}
