//! Which files of the commit a package may leave out: all that change nothing that is built or
//! imported.

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;
use serde_json::Value;

use super::check::Check;
use super::config::{
    Backend, Config, HATCH_TOML, PYPROJECT, SETUP_CFG, SETUP_PY, below, clean, entries, items,
    joined, parse_toml, split_path, strings,
};
use super::layout::is_module;
use super::selection::top_name;
use super::{ini, maturin};
use crate::repo::{Mode, Node};
use crate::source::difference::DifferenceKind;
use crate::source::package::{EXCLUSION, Patterns, Unread};

/// `shipped` has the paths in the commit of the package's files.
pub fn explain(check: &mut Check, shipped: &BTreeSet<&str>) -> Result<(), Unread> {
    let is_sdist = check.label.form == "sdist";
    let mut imports = Imports::new(check, shipped, is_sdist);
    let mut inputs = BTreeSet::new();
    if is_sdist {
        inputs.extend(build_inputs(check.config));
        for module in build_modules(check.config) {
            imports.packages.extend([format!("{module}.py"), module]);
        }
        if check.config.backend == Backend::Maturin {
            inputs.extend(cargo_inputs(check, shipped)?);
        }
    }
    let Check { commit, config, comparison, listing, .. } = check;
    let mut outcome = Ok(());
    // A link or a submodule may stand for a package.
    let mut hides_package = |path: &str, node: Node| {
        let init = format!("{path}/__init__.py");
        let is_unknown = node.mode == Mode::GITLINK && !commit.reader.has(node.id);
        imports.needs(&init)
            && (is_unknown || config.has(commit, &init).map_err(|it| outcome = Err(it)) == Ok(true))
    };
    comparison.prove(EXCLUSION, |it| match (&it.kind, it.in_commit) {
        (DifferenceKind::Missing, Some(node)) => {
            let path = &*it.path.to_str_lossy();
            let is_needed = inputs.contains(path) || imports.needs(path);
            !is_needed && (node.mode.is_regular_file() || !hides_package(path, node))
        }
        _ => false,
    });
    for submodule in listing.files.iter().filter(|file| file.is_gitlink()) {
        let path = &*submodule.path.to_str_lossy();
        if !has_any_under(shipped, path) && hides_package(path, submodule.node) {
            comparison.add(&submodule.path, Some(submodule.node), None, DifferenceKind::Missing);
        }
    }
    outcome
}

fn has_any_under(paths: &BTreeSet<&str>, directory: &str) -> bool {
    let prefix = format!("{directory}/");
    paths.range(prefix.as_str()..).next().is_some_and(|path| path.starts_with(&prefix))
}

fn is_test(path: &str) -> bool {
    let (directory, name) = split_path(path);
    directory.split('/').any(|it| matches!(it, "test" | "tests" | "_tests"))
        || name.starts_with("test_")
        || name.ends_with("_test.py")
        || matches!(name, "conftest.py" | "tests.py")
}

/// The modules of the import packages that are shipped, or that the build imports.
struct Imports<'a> {
    /// The directories of those packages, and single modules.
    packages: BTreeSet<String>,
    /// The directories that have an `__init__.py` in the commit.
    regular: BTreeSet<&'a str>,
    /// The directories that have a shipped module.
    with_modules: BTreeSet<&'a str>,
    /// Whether the backend ships a directory that has no `__init__.py`.
    finds_namespaces: bool,
    excluded: Patterns,
    /// How the paths start that the configuration chooses, if it chooses any.
    chosen: Vec<String>,
}

impl<'a> Imports<'a> {
    fn new<'c: 'a>(
        check: &Check<'c, '_, '_, '_>,
        shipped: &BTreeSet<&'a str>,
        is_sdist: bool,
    ) -> Self {
        let (config, layout) = (check.config, check.layout);
        let committed = check.listing.files.iter().filter_map(|it| it.path.to_str().ok());
        let regular =
            BTreeSet::from_iter(committed.filter_map(|it| it.strip_suffix("/__init__.py")));
        let modules = Vec::from_iter(shipped.iter().copied().filter(|path| is_module(path)));
        // What is placed inside another package is a part of that.
        let placed = layout.placed_packages().filter(|(to, from)| {
            has_any_under(shipped, from) || !is_sdist && to != from && to.contains('/')
        });
        let mut packages = BTreeSet::from_iter(placed.map(|it| it.1.to_owned()));
        for root in &layout.roots {
            let own = [&layout.own_name].into_iter().filter(|_| layout.names.is_none());
            for name in layout.names.iter().flatten().chain(own) {
                let path = joined(root, name);
                // Beside other roots, a directory of that name need not be the package.
                if layout.roots.len() == 1 || regular.contains(&*path) {
                    packages.extend([format!("{path}.py"), path]);
                }
            }
            for inside in shipped.iter().filter_map(|path| below(path, root)) {
                let Some((first, _)) = inside.split_once('/') else { continue };
                let path = joined(root, first);
                // An sdist also has directories of tools and examples.
                let is_package = match &layout.names {
                    _ if layout.roots.contains(&path) => false,
                    Some(names) => names.contains(top_name(first)),
                    None => {
                        let is_namespace = layout.own_name.split('_').next() == Some(first);
                        regular.contains(&*path)
                            || is_module(inside) && (!is_sdist || !root.is_empty() || is_namespace)
                    }
                };
                if is_package {
                    packages.insert(path);
                }
            }
        }
        let packages_setting = &config.tool("setuptools")["packages"];
        let is_in_script = |text| config.setup_py.as_ref().is_some_and(|it| it.contains(text));
        let finds_namespaces = match config.backend {
            Backend::Setuptools | Backend::Unknown if is_in_script("find_namespace_packages(") => {
                true
            }
            Backend::Setuptools | Backend::Unknown if is_in_script("packages") => false,
            Backend::Unknown if config.setup_py.is_some() => false,
            Backend::Setuptools => match config.option("options", "packages") {
                Some(finder) => finder == "find_namespace:",
                None => {
                    !packages_setting.is_array() && packages_setting["find"]["namespaces"] != false
                }
            },
            _ => true,
        };
        let with_modules = modules.iter().map(|path| split_path(path).0).collect();
        let excluded = excluded(config, &layout.roots, check.label.form);
        let chosen = chosen(config, &layout.roots);
        Self { packages, regular, with_modules, finds_namespaces, excluded, chosen }
    }

    /// The outermost package that `path` is in.
    fn package_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        let ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
        ends.map(|end| &path[..end]).find(|it| self.packages.contains(*it))
    }

    fn needs(&self, path: &str) -> bool {
        let Some(package) = self.package_of(path).filter(|_| is_module(path)) else { return false };
        if is_test(path) || self.excluded.covers(path.as_bytes()) {
            return false;
        }
        let directory = split_path(path).0;
        // The rest of a namespace may belong to other distributions.
        let is_chosen = self.chosen.iter().any(|it| path.starts_with(it));
        let is_in_namespace = package != path && !self.regular.contains(package);
        let has_chosen_part = self.chosen.iter().any(|it| below(it, package).is_some());
        if is_in_namespace
            && has_chosen_part
            && !is_chosen
            && !self.with_modules.contains(directory)
        {
            return false;
        }
        let outward = std::iter::successors(Some(directory), |it| Some(split_path(it).0));
        let mut inner = outward.take_while(|it| it.len() > package.len());
        self.finds_namespaces
            || self.with_modules.contains(directory)
            || inner.all(|it| self.regular.contains(it))
    }
}

/// The paths that the configuration takes packages from, each up to its first wildcard.
fn chosen(config: &Config, roots: &[String]) -> Vec<String> {
    let in_roots =
        |name: &str| Vec::from_iter(roots.iter().map(|root| joined(root, &name.replace('.', "/"))));
    let paths = match config.backend {
        Backend::Hatchling if config.hatch("wheel", "include").is_null() => {
            let settings = ["packages", "only-include"].map(|key| config.hatch("wheel", key));
            settings.into_iter().flat_map(strings).map(clean).collect()
        }
        Backend::Poetry => {
            let path = |it: &Value| {
                Some(joined(it["from"].as_str().unwrap_or(""), it["include"].as_str()?))
            };
            items(&config.tool("poetry")["packages"]).iter().filter_map(path).collect()
        }
        Backend::Pdm => strings(config.pdm("includes")).map(clean).collect(),
        Backend::Flit => {
            strings(&config.tool("flit")["module"]["name"]).flat_map(in_roots).collect()
        }
        Backend::Setuptools => {
            let in_cfg = config.option("options.packages.find", "include").unwrap_or("");
            let names = strings(&config.tool("setuptools")["packages"]["find"]["include"]);
            names.chain(ini::list(in_cfg, ',')).flat_map(in_roots).collect()
        }
        _ => Vec::new(),
    };
    paths.iter().filter_map(|it| it.split(['*', '?', '[']).next()).map(String::from).collect()
}

/// What the commit's configuration keeps out of a package of this `form`.
fn excluded(config: &Config, roots: &[String], form: &str) -> Patterns {
    let anchored = |pattern: &str| format!("/{}", clean(pattern));
    let mut lines = Vec::new();
    match config.backend {
        Backend::Hatchling => {
            lines.extend(strings(config.hatch(form, "exclude")).map(String::from))
        }
        Backend::Poetry => lines.extend(strings(&config.tool("poetry")["exclude"]).map(anchored)),
        Backend::Pdm => lines.extend(strings(config.pdm("excludes")).map(anchored)),
        Backend::Flit => lines.extend(strings(&config.tool("flit")[form]["exclude"]).map(anchored)),
        Backend::Maturin => lines.extend(strings(&config.tool("maturin")["exclude"]).map(anchored)),
        Backend::Setuptools | Backend::Unknown => {
            let in_cfg =
                ini::list(config.option("options.packages.find", "exclude").unwrap_or(""), ',');
            for name in
                strings(&config.tool("setuptools")["packages"]["find"]["exclude"]).chain(in_cfg)
            {
                // Its wildcard matches dots too, and without one it leaves subpackages in.
                let path = name.replace('.', "/").replace("*/", "**/");
                let path =
                    if path.ends_with('*') { format!("{path}/") } else { format!("{path}/*.py") };
                lines.extend(roots.iter().map(|root| format!("/{root}/{path}").replace("//", "/")));
            }
        }
    }
    Patterns::parse(lines.join("\n").as_bytes())
}

/// The files that the backend reads.
fn build_inputs(config: &Config) -> Vec<String> {
    let (project, mut paths) = (config.project(), Vec::new());
    // Older setuptools leaves out one that only configures other tools.
    let settings = [project, &config.pyproject["build-system"], config.tool("setuptools_scm")];
    if !config.may_use_setuptools() || settings.iter().any(|it| !it.is_null()) {
        paths.push(PYPROJECT);
    }
    paths.extend(
        [&project["readme"], &project["readme"]["file"], &project["license"]["file"]]
            .into_iter()
            .flat_map(strings),
    );
    match config.backend {
        Backend::Setuptools | Backend::Unknown => {
            paths.extend([SETUP_PY, SETUP_CFG, "MANIFEST.in"]);
            let dynamic = &config.tool("setuptools")["dynamic"];
            for (_, table) in entries(dynamic).chain(entries(&dynamic["optional-dependencies"])) {
                paths.extend(strings(&table["file"]));
            }
            let values = ["metadata", "options", "options.extras_require"]
                .into_iter()
                .flat_map(|it| config.section(it));
            paths.extend(
                values
                    .filter_map(|it| it.1.strip_prefix("file:"))
                    .flat_map(|it| ini::list(it, ',')),
            );
        }
        Backend::Hatchling => {
            paths.extend([HATCH_TOML, "hatch_build.py", ".gitignore"]);
            let hatch = config.tool("hatch");
            let hooks = [&hatch["build"], &hatch["build"]["targets"]["wheel"], &hatch["metadata"]];
            paths.extend(hooks.into_iter().flat_map(|it| strings(&it["hooks"]["custom"]["path"])));
            paths.extend(strings(&hatch["version"]["path"]));
        }
        Backend::Poetry => {
            let build = &config.tool("poetry")["build"];
            paths.extend(
                [build, &build["script"], &config.tool("poetry")["readme"]]
                    .into_iter()
                    .flat_map(strings),
            );
        }
        Backend::Pdm => {
            paths.push(config.pdm("custom-hook").as_str().unwrap_or("pdm_build.py"));
            paths.extend((config.pdm("run-setuptools") == true).then_some(SETUP_PY));
            paths.extend(strings(&config.tool("pdm")["version"]["path"]));
        }
        Backend::Flit | Backend::Maturin => {}
    }
    paths.into_iter().map(clean).collect()
}

/// The modules and packages, without an ending, that the build imports if the project has them.
fn build_modules(config: &Config) -> Vec<String> {
    let system = &config.pyproject["build-system"];
    let backend = system["build-backend"].as_str().and_then(|it| it.split(['.', ':']).next());
    let mut modules = Vec::new();
    for directory in strings(&system["backend-path"]) {
        modules.extend([clean(directory), joined(directory, backend.unwrap_or_default())]);
    }
    for line in config.setup_py.iter().flat_map(|script| script.lines()) {
        let statements = line.split('#').next().unwrap_or_default().split([';', ':']);
        for (keyword, rest) in statements.filter_map(|it| it.trim().split_once(' ')) {
            let count = match keyword {
                "import" => usize::MAX,
                "from" => 1,
                _ => 0,
            };
            let names = rest.split(',').take(count).filter_map(|it| it.split_whitespace().next());
            modules.extend(names.map(|name| name.replace('.', "/")));
        }
    }
    modules
}

/// What Cargo reads of each crate that is shipped, unless its manifest leaves that out.
fn cargo_inputs(check: &mut Check, shipped: &BTreeSet<&str>) -> Result<Vec<String>, Unread> {
    let own = maturin::crate_directory(check.config);
    let manifests = shipped.iter().map(|it| split_path(it)).filter(|it| it.1 == maturin::MANIFEST);
    let crates = BTreeSet::from_iter(manifests.map(|it| it.0).chain([&*own, ""]));
    let mut inputs = vec![maturin::LOCK.into(), joined(&own, maturin::LOCK)];
    for directory in crates {
        let path = joined(directory, maturin::MANIFEST);
        let Some(text) = check.config.text(check.commit, &path)? else { continue };
        inputs.push(path);
        let manifest = parse_toml(text.as_bytes());
        let package = &manifest["package"];
        let list =
            |key| Patterns::parse(Vec::from_iter(strings(&package[key])).join("\n").as_bytes());
        let (include, exclude) = (list("include"), list("exclude"));
        let is_listed = |path: &str| match items(&package["include"]) {
            [] => !exclude.covers(path.as_bytes()),
            _ => include.covers(path.as_bytes()),
        };
        let is_read = |path: &str| {
            path.starts_with("src/") && path.ends_with(".rs")
                || path == package["build"].as_str().unwrap_or("build.rs")
                || path.starts_with(".cargo/config")
                || path.starts_with("rust-toolchain")
        };
        let committed = check.listing.files.iter().filter_map(|it| it.path.to_str().ok());
        let read = committed
            .filter(|it| below(it, directory).is_some_and(|it| is_read(it) && is_listed(it)));
        inputs.extend(read.filter(|_| package.is_object()).map(String::from));
    }
    Ok(inputs)
}
