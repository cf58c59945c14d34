//! The import packages of a project, for where its configuration leaves them to a convention.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::ecosystem::python::package::check::Check;
use crate::ecosystem::python::package::config::{
    Backend, Config, below, clean, items, joined, outward, split_path, strings,
};
use crate::ecosystem::python::package::layout::{WheelLayout, is_module};
use crate::ecosystem::python::package::selection::top_name;

pub fn has_any_under(paths: &BTreeSet<&str>, directory: &str) -> bool {
    let prefix = format!("{directory}/");
    paths.range(prefix.as_str()..).next().is_some_and(|path| path.starts_with(&prefix))
}

pub fn is_test(path: &str) -> bool {
    let (directory, name) = split_path(path);
    directory.split('/').any(|part| matches!(part, "test" | "tests" | "_tests"))
        || name.starts_with("test_")
        || name.ends_with("_test.py")
        || matches!(name, "conftest.py" | "tests.py")
}

/// The modules of the import packages that are shipped, or that the configuration names.
pub struct Imports<'a> {
    /// The directories of those packages, and single modules.
    packages: BTreeSet<String>,
    /// The directories that have an `__init__.py` in the commit.
    regular: BTreeSet<&'a str>,
    /// The directories that have a shipped module.
    with_modules: BTreeSet<&'a str>,
    /// How the paths start that the configuration chooses, if it chooses any.
    chosen: Vec<String>,
}

impl<'a> Imports<'a> {
    pub fn new<'c: 'a>(check: &Check<'c, '_, '_, '_>, shipped: &BTreeSet<&'a str>) -> Self {
        let (config, layout, is_sdist) = (check.config, check.layout, check.is_sdist());
        let regular = check.committed().filter_map(|path| path.strip_suffix("/__init__.py"));
        let regular = BTreeSet::from_iter(regular);
        // What is placed inside another package is a part of that.
        let placed = layout.placed_packages().filter(|(to, from)| {
            has_any_under(shipped, from) || !is_sdist && to != from && to.contains('/')
        });
        let mut packages = BTreeSet::from_iter(placed.map(|place| place.1.to_owned()));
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
        let modules = shipped.iter().filter(|path| is_module(path));
        let with_modules = modules.map(|path| split_path(path).0).collect();
        Self { packages, regular, with_modules, chosen: chosen(config, layout) }
    }

    /// The outermost package that `path` is in.
    fn package_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        let ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
        ends.map(|end| &path[..end]).find(|package| self.packages.contains(*package))
    }

    /// Whether the commit has an `__init__.py` in `directory`.
    pub fn is_regular(&self, directory: &str) -> bool {
        self.regular.contains(directory)
    }

    /// Whether the file at `path` lies in one of the packages. The tests beside them are none.
    pub fn holds(&self, path: &str) -> bool {
        let Some(package) = self.package_of(path) else { return false };
        // The rest of a namespace may belong to other distributions.
        let is_in_namespace = package != path && !self.regular.contains(package);
        let is_elsewhere = is_in_namespace
            && self.chosen.iter().any(|chosen| below(chosen, package).is_some())
            && !self.chosen.iter().any(|chosen| path.starts_with(chosen))
            && !self.with_modules.contains(split_path(path).0);
        !is_elsewhere && !is_test(&format!("{package}/"))
    }

    /// Whether it is a module that any way of finding the packages would take.
    pub fn needs(&self, path: &str) -> bool {
        let Some(package) = self.package_of(path) else { return false };
        let directory = split_path(path).0;
        let mut inner = outward(directory).take_while(|above| above.len() > package.len());
        is_module(path)
            && !is_test(path)
            && self.holds(path)
            && (self.with_modules.contains(directory) || inner.all(|above| self.is_regular(above)))
    }
}

/// The paths that the configuration takes packages from, each up to its first wildcard.
fn chosen(config: &Config, layout: &WheelLayout) -> Vec<String> {
    let roots = &layout.roots;
    let in_roots =
        |name: &str| Vec::from_iter(roots.iter().map(|root| joined(root, &name.replace('.', "/"))));
    let paths = match config.backend {
        Backend::Hatchling if config.hatch("wheel", "include").is_null() => {
            let settings = ["packages", "only-include"].map(|key| config.hatch("wheel", key));
            settings.into_iter().flat_map(strings).map(clean).collect()
        }
        Backend::Poetry => {
            let path = |package: &Value| {
                Some(joined(package["from"].as_str().unwrap_or(""), package["include"].as_str()?))
            };
            items(&config.tool("poetry")["packages"]).iter().filter_map(path).collect()
        }
        Backend::Pdm => strings(config.pdm("includes")).map(clean).collect(),
        Backend::Flit => {
            strings(&config.tool("flit")["module"]["name"]).flat_map(in_roots).collect()
        }
        Backend::Setuptools => {
            strings(&layout.setuptools.find()["include"]).flat_map(in_roots).collect()
        }
        _ => Vec::new(),
    };
    paths.iter().filter_map(|path| path.split(['*', '?', '[']).next()).map(String::from).collect()
}
