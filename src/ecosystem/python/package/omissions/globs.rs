//! Which files the backends ship that choose them by patterns: all but setuptools.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;
use serde_json::Value;

use super::Project;
use crate::ecosystem::cargo::{FileList, path_dependencies};
use crate::ecosystem::python::package::check::Check;
use crate::ecosystem::python::package::config::{
    Backend, Config, anchored, items, joined, pairs, split_path, strings,
};
use crate::ecosystem::python::package::maturin;
use crate::source::{CommitFiles, GitIgnore, Patterns, Unread, parents};

/// No backend ships these.
const BYTECODE: [&str; 3] = ["__pycache__/", "*.pyc", "*.pyo"];
const NEVER_BY_HATCHLING: &str = "/dist *.pyd .DS_Store .venv/ .hg/ .hatch/ .tox/ .nox/ .ruff_cache/ \
    .pytest_cache/ .mypy_cache/ .pixi/";

/// Lines as `.gitignore` has them, from the project's directory.
#[derive(Default)]
struct Lines {
    /// Shipped whatever else matches.
    forced: Vec<String>,
    taken: Vec<String>,
    /// A wheel may be built from the sdist, so it may lack what is excluded from either.
    excluded: Vec<String>,
    /// Whether every file of the project's import packages is taken.
    takes_packages: bool,
    /// Whether even a tracked file is left out if Git would ignore it.
    obeys_git_ignore: bool,
    /// Whether a file is left out unless an `__init__.py` stands beside it.
    needs_init: bool,
    /// Whether no `!` takes back a file of an excluded directory.
    prunes: bool,
}

pub struct Rules<'a> {
    project: Project<'a>,
    forced: Patterns,
    taken: Patterns,
    excluded: Patterns,
    lines: Lines,
    git_ignore: GitIgnore,
    /// For an sdist of maturin, each directory with a `Cargo.toml`, and its list if it is shipped.
    crates: BTreeMap<String, Option<FileList>>,
}

impl<'a> Rules<'a> {
    pub fn new(project: Project<'a>, check: &mut Check) -> Result<Self, Unread> {
        let (config, layout, form) = (project.config, project.layout, check.label.form);
        let mut lines = match config.backend {
            Backend::Hatchling => hatchling(config, form),
            Backend::Flit => flit(config, form),
            Backend::Poetry => poetry(config, form),
            Backend::Pdm => pdm(config, form),
            Backend::Maturin => maturin(config, &maturin::packages(check.commit, config)?, form),
            Backend::Uv => uv(config, &config.uv_modules(check.commit, &layout.own_name)?, form),
            Backend::Setuptools | Backend::Unknown => Lines::default(),
        };
        lines.excluded.extend(BYTECODE.map(String::from));
        let has_crates = config.backend == Backend::Maturin && form == "sdist";
        Ok(Self {
            project,
            forced: Patterns::of_lines(&lines.forced),
            taken: Patterns::of_lines(&lines.taken),
            excluded: Patterns::of_lines(&lines.excluded),
            lines,
            git_ignore: GitIgnore::default(),
            crates: if has_crates { crates(check, project.shipped)? } else { BTreeMap::new() },
        })
    }

    pub fn ships(&mut self, commit: &mut CommitFiles, path: &str) -> Result<bool, Unread> {
        let (Project { config, layout, imports, .. }, bytes) = (self.project, path.as_bytes());
        let Lines { takes_packages, obeys_git_ignore, needs_init, prunes, .. } = self.lines;
        if self.forced.covers(bytes) {
            return Ok(true);
        } else if self.excluded.covers(bytes) || prunes && self.excluded.covers_a_parent(bytes) {
            return Ok(false);
        }
        let nearest_crate = parents(bytes).rev().find_map(|directory| {
            let list = self.crates.get(directory.to_str().ok()?.trim_end_matches('/'))?;
            let inner = &bytes[directory.len()..];
            Some(list.as_ref().filter(|list| list.takes(inner) && !inner.starts_with(b"target/")))
        });
        let listed_by = nearest_crate.flatten();
        if listed_by.is_some_and(|list| list.is_include) || layout.ships_as_data(path) {
            return Ok(true);
        }
        let is_taken = listed_by.is_some()
            || self.taken.covers(bytes)
            || takes_packages && imports.holds(path);
        let is_taken = is_taken && (!needs_init || imports.is_regular(split_path(path).0));
        if !is_taken || !obeys_git_ignore {
            return Ok(is_taken);
        } else if config.backend != Backend::Hatchling {
            return Ok(!self.git_ignore.ignores(commit, &config.full_path(path))?);
        }
        // hatchling reads the nearest file alone, and matches it from the project's directory.
        for directory in parents(&config.full_path("")).rev() {
            if let Some(text) = commit.read(&[directory, b".gitignore"].concat())? {
                let patterns = Patterns::parse(&text);
                return Ok(!patterns.covers(bytes) && !patterns.covers_a_parent(bytes));
            }
        }
        Ok(true)
    }
}

/// maturin asks Cargo for the files of its own crate, and of each that this depends on by path.
fn crates(
    check: &mut Check,
    shipped: &BTreeSet<&str>,
) -> Result<BTreeMap<String, Option<FileList>>, Unread> {
    let own = joined(&maturin::crate_directory(check.config), maturin::MANIFEST);
    let directory_of =
        |path: &str| check.config.full_path(path.trim_end_matches(maturin::MANIFEST));
    let needed = path_dependencies(check.commit, &directory_of(&own));
    let manifests = check.committed().filter(|path| split_path(path).1 == maturin::MANIFEST);
    let lists = Vec::from_iter(manifests.map(|path| {
        let directory = directory_of(path);
        let is_needed = needed.as_ref().is_ok_and(|needed| needed.contains(&directory));
        // Of a workspace's own package that is not needed, only the workspace is shipped.
        let is_workspace = path == maturin::MANIFEST && !maturin::ships_top_package(check);
        let is_shipped = path == own || is_needed || shipped.contains(path) && !is_workspace;
        let list = if is_shipped { FileList::read(check.commit, &directory)? } else { None };
        Ok((split_path(path).0.to_owned(), list))
    }));
    needed.and(lists.into_iter().collect())
}

fn all_anchored(paths: &Value) -> Vec<String> {
    strings(paths).map(anchored).collect()
}

/// The paths for `form` in a list of Poetry's or maturin's. An entry is a path, or a table with
/// one under `key` and perhaps its formats. Without those it counts if `is_default`.
fn for_form(list: &Value, key: &str, form: &str, is_default: bool) -> Vec<String> {
    let path = |entry: &Value| {
        let is_meant = match &entry["format"] {
            Value::Null => is_default,
            formats => strings(formats).any(|format| format == form || format == "all"),
        };
        let path = entry.as_str().or(entry[key].as_str()).filter(|_| is_meant)?;
        Some(anchored(&joined(entry["from"].as_str().unwrap_or_default(), path)))
    };
    items(list).iter().filter_map(path).collect()
}

fn hatchling(config: &Config, form: &str) -> Lines {
    let setting = |key| config.hatch(form, key);
    let choices = [
        all_anchored(setting("only-include")),
        all_anchored(setting("packages")),
        strings(setting("include")).map(String::from).collect(),
    ];
    let chosen = choices.into_iter().find(|lines| !lines.is_empty());
    let exclusions =
        ["sdist", form].into_iter().flat_map(|one| strings(config.hatch(one, "exclude")));
    let exclusions = exclusions.chain(NEVER_BY_HATCHLING.split_whitespace());
    let mut lines = Lines {
        forced: pairs(setting("force-include")).map(|(from, _)| anchored(from)).collect(),
        takes_packages: chosen.is_none(),
        taken: chosen.unwrap_or_else(|| Vec::from_iter((form == "sdist").then(|| "*".into()))),
        excluded: exclusions.map(String::from).collect(),
        obeys_git_ignore: setting("ignore-vcs") != true,
        needs_init: setting("only-packages") == true,
        prunes: setting("skip-excluded-dirs") == true,
    };
    // Then only the directories with an `__init__.py` count, which are the import packages.
    if lines.needs_init {
        (lines.taken, lines.takes_packages) = (Vec::new(), true);
    }
    lines
}

/// `flit build` ships every tracked file in an sdist, and the backend only these.
fn flit(config: &Config, form: &str) -> Lines {
    let sdist = &config.tool("flit")["sdist"];
    Lines {
        taken: if form == "sdist" { all_anchored(&sdist["include"]) } else { Vec::new() },
        excluded: all_anchored(&sdist["exclude"]),
        takes_packages: true,
        ..Lines::default()
    }
}

fn poetry(config: &Config, form: &str) -> Lines {
    let poetry = config.tool("poetry");
    Lines {
        forced: for_form(&poetry["include"], "path", form, form == "sdist"),
        taken: for_form(&poetry["packages"], "include", form, true),
        excluded: all_anchored(&poetry["exclude"]),
        takes_packages: items(&poetry["packages"]).is_empty(),
        ..Lines::default()
    }
}

fn pdm(config: &Config, form: &str) -> Lines {
    let [taken, excluded] = ["includes", "excludes"].map(|key| all_anchored(config.pdm(key)));
    let mut lines = Lines { takes_packages: taken.is_empty(), taken, excluded, ..Lines::default() };
    let only_in_sdist = match config.pdm("source-includes") {
        Value::Null => vec![anchored("tests")],
        paths => all_anchored(paths),
    };
    if form == "sdist" { &mut lines.taken } else { &mut lines.excluded }.extend(only_in_sdist);
    // Where two patterns name one file, the longer wins, and else the one with fewer wildcards.
    let weight = |line: &String| {
        let wildcards = line.split('/').filter(|name| name.contains(['*', '?', '['])).count();
        (line.split('/').count(), Reverse(wildcards + line.matches("**").count()))
    };
    let of_files = lines.taken.iter().filter(|line| split_path(line).1.contains('.'));
    lines.excluded.splice(..0, of_files.map(|line| format!("!{line}")));
    lines.excluded.sort_by_key(weight);
    lines
}

fn maturin(config: &Config, packages: &[String], form: &str) -> Lines {
    let maturin = config.tool("maturin");
    let included = for_form(&maturin["include"], "path", form, form == "sdist");
    let included = included.iter().map(|line| joined(&config.home, line));
    let exclusions = ["sdist", form].map(|form| for_form(&maturin["exclude"], "path", form, true));
    Lines {
        taken: included.chain(packages.iter().cloned()).map(|path| anchored(&path)).collect(),
        // Unlike those that include, these match at any depth.
        excluded: exclusions.concat().iter().map(|line| line.replacen('/', "**/", 1)).collect(),
        takes_packages: true,
        obeys_git_ignore: true,
        ..Lines::default()
    }
}

fn uv(config: &Config, modules: &[String], form: &str) -> Lines {
    let (settings, is_sdist) = (config.uv(), form == "sdist");
    let mut taken = Vec::from_iter(modules.iter().map(|path| anchored(path)));
    taken.extend(all_anchored(&settings["source-include"]).into_iter().filter(|_| is_sdist));
    let keys =
        if is_sdist { &["source-exclude"][..] } else { &["source-exclude", "wheel-exclude"] };
    let exclusions = keys.iter().flat_map(|key| strings(&settings[key]));
    let at_any_depth =
        |glob: &str| if glob.starts_with('/') { glob.into() } else { format!("**/{glob}") };
    Lines { taken, excluded: exclusions.map(at_any_depth).collect(), ..Lines::default() }
}
