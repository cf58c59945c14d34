//! Which files setuptools ships.

use std::collections::BTreeSet;

use serde_json::Value;

use super::imports::is_test;
use super::manifest_in::ManifestIn;
use super::{Fate, Project};
use crate::ecosystem::python::package::config::{
    below, clean, entries, fnmatch, items, joined, matches_glob, outward, split_path, strings,
};
use crate::ecosystem::python::package::layout::WheelLayout;
use crate::ecosystem::python::package::setup_py::{Setting, SetupPy};
use crate::ecosystem::python::package::setuptools::Setuptools;
use crate::git::{AttributeFiles, attributes_of};
use crate::source::{CommitFiles, TreeListing, Unread};

pub struct Rules<'a> {
    project: Project<'a>,
    settings: &'a Setuptools,
    /// The strings of a `setup.py` that may name a module, an extension's source or a data file.
    named_in_script: BTreeSet<String>,
    /// These two are read when a file hangs on them, which spares a blobless clone the download.
    manifest_in: Option<ManifestIn>,
    export_ignored: Option<BTreeSet<&'a [u8]>>,
}

impl<'a> Rules<'a> {
    pub fn new(project: Project<'a>) -> Self {
        let Project { config, layout, is_sdist, .. } = project;
        let settings = &layout.setuptools;
        let script = SetupPy::new(config.setup_py.as_deref().unwrap_or_default());
        let mut named_in_script = BTreeSet::new();
        if is_sdist && settings.may_compile {
            named_in_script.extend(script.texts().map(clean).filter(|path| is_source(path)));
        }
        if settings.py_modules == Setting::Computed {
            named_in_script.extend(script.texts().map(|name| format!("{name}.py")));
        }
        if let Setting::Known(files) = script.argument("data_files") {
            let lists = items(&files).iter().flat_map(|pair| strings(&pair[1]));
            named_in_script.extend(lists.map(clean));
        }
        Self { project, settings, named_in_script, manifest_in: None, export_ignored: None }
    }

    pub fn fate(&mut self, commit: &mut CommitFiles, path: &str) -> Result<Fate, Unread> {
        let Project { config, layout, is_sdist, .. } = self.project;
        let mut fate = self.as_module(path).max(self.as_package_data(path));
        if layout.ships_as_data(path) || is_sdist && self.is_extension_source(path) {
            fate = Fate::Shipped;
        } else if self.named_in_script.contains(path) {
            fate = fate.max(Fate::Unknown);
        }
        let if_listed = if is_sdist { Fate::Shipped } else { self.as_listed_data(path) };
        if fate.max(if_listed) == Fate::LeftOut {
            return Ok(Fate::LeftOut);
        }
        if self.manifest_in.is_none() {
            let text = config.text(commit, "MANIFEST.in")?.unwrap_or_default();
            self.manifest_in = Some(ManifestIn::parse(&text));
        }
        Ok(match self.manifest_in.as_ref().and_then(|manifest| manifest.decide(path)) {
            // A wheel may be built from the sdist.
            Some(false) => Fate::LeftOut,
            Some(true) => fate.max(if_listed),
            None if fate < if_listed && self.is_found_by_scm(commit, path)? => if_listed,
            None => fate,
        })
    }

    fn is_extension_source(&self, path: &str) -> bool {
        let modules = items(&self.project.config.tool("setuptools")["ext-modules"]).iter();
        modules.flat_map(|module| strings(&module["sources"])).any(|source| clean(source) == path)
    }

    /// setuptools-scm leaves out what `git archive` does.
    fn is_found_by_scm(&mut self, commit: &mut CommitFiles, path: &str) -> Result<bool, Unread> {
        if !self.settings.ships_tracked_files {
            return Ok(false);
        }
        if self.export_ignored.is_none() {
            let TreeListing { files, directory, attribute_files, .. } = self.project.listing;
            let read =
                attribute_files.iter().map(|(at, &id)| Ok((&at[..], Some(commit.blob(id)?))));
            let sources: AttributeFiles = Result::from_iter(Vec::from_iter(read))?;
            let paths = files.iter().map(|file| (&file.path[..], file.node.is_tree()));
            let all = files.iter().zip(attributes_of(paths, directory, b"", &sources));
            let ignored = all.filter(|(_, found)| found.as_ref().is_some_and(|found| found.ignore));
            self.export_ignored = Some(ignored.map(|(file, _)| &file.path[..]).collect());
        }
        let is_ignored =
            |above: &str| self.export_ignored.iter().any(|all| all.contains(above.as_bytes()));
        Ok(!outward(path).any(is_ignored))
    }

    /// The dotted names that the file or directory at `path` could be imported by.
    fn names_of(&self, path: &str) -> Vec<String> {
        let WheelLayout { roots, .. } = self.project.layout;
        let placed = self.project.layout.placed_packages();
        let placed = placed.filter_map(|(to, from)| Some(joined(to, below(path, from)?)));
        let rooted = roots.iter().filter_map(|root| below(path, root)).map(String::from);
        let names = placed.chain(rooted).filter(|name| !name.is_empty() && !name.contains('.'));
        names.map(|name| name.replace('/', ".")).collect()
    }

    fn as_listed(&self, list: &Value, path: &str) -> Fate {
        let names = self.names_of(path);
        Fate::shipped_if(strings(list).any(|name| names.iter().any(|own| own == name)))
    }

    /// Whether the modules in `directory` are shipped as a package.
    fn as_package(&self, directory: &str) -> Fate {
        let (Project { layout, imports, .. }, module) = (self.project, joined(directory, "any.py"));
        match &self.settings.packages {
            Setting::Known(packages) if packages.is_array() => self.as_listed(packages, directory),
            Setting::Known(_) => Fate::shipped_if(self.is_found(directory)),
            Setting::Absent if !self.settings.discovers() => Fate::LeftOut,
            // Only in the project's own directory does discovery pass over names such as `tests`.
            Setting::Absent if layout.roots == ["src"] && directory.starts_with("src/") => {
                Fate::shipped_if(!self.names_of(directory).is_empty())
            }
            _ if imports.needs(&module) => Fate::Shipped,
            Setting::Absent => Fate::shipped_if(imports.holds(&module)),
            Setting::Computed => {
                let is_other_package = imports.is_regular(directory)
                    && layout.roots.iter().any(|root| root == split_path(directory).0)
                    && !is_test(&module);
                Fate::unknown_if(is_other_package || imports.holds(&module))
            }
        }
    }

    fn is_found(&self, directory: &str) -> bool {
        let find = self.settings.find();
        let (mut roots, imports) = (Vec::from_iter(self.settings.searched()), self.project.imports);
        if roots.is_empty() {
            roots.push(String::new());
        }
        roots.iter().any(|root| {
            let Some(inner) = below(directory, root) else { return false };
            let name = inner.replace('/', ".");
            let has = |key: &str| strings(&find[key]).any(|glob| fnmatch(glob, &name));
            let mut packages = outward(directory).take_while(|above| above.len() > root.len());
            !inner.is_empty()
                && !inner.contains('.')
                && (find["include"].is_null() || has("include"))
                && !has("exclude")
                && (find["namespaces"] != false || packages.all(|one| imports.is_regular(one)))
        })
    }

    fn as_module(&self, path: &str) -> Fate {
        let Some(stem) = path.strip_suffix(".py") else { return Fate::LeftOut };
        let (directory, name) = split_path(path);
        let is_at_root = self.project.layout.roots.iter().any(|root| root == directory);
        let alone = match &self.settings.py_modules {
            Setting::Known(listed) => self.as_listed(listed, stem),
            Setting::Absent if !self.settings.discovers() => Fate::LeftOut,
            _ => Fate::shipped_if(is_at_root && self.project.imports.needs(path)),
        };
        // It finds the modules of a package by `*.py`.
        if name.starts_with('.') { alone } else { alone.max(self.as_package(directory)) }
    }

    fn as_package_data(&self, path: &str) -> Fate {
        let Setuptools { package_data, .. } = self.settings;
        self.as_data(path, |package| match package_data {
            Setting::Computed => Fate::unknown_if(!path.ends_with(".py")),
            _ => Fate::shipped_if(self.globs(package_data, package).any(|glob| {
                // Older versions take `**` for `*`, and none takes a hidden file for a wildcard.
                let is_hidden = path[package.len()..].contains("/.") && glob.contains('*');
                let is_recent = self.project.config.project().is_object();
                let is_match = matches_glob(&glob.replace("**", "*"), path);
                !is_hidden && (is_match || is_recent && matches_glob(&glob, path))
            })),
        })
    }

    /// What becomes of the file in a wheel if it is on the list of the sdist.
    fn as_listed_data(&self, path: &str) -> Fate {
        let fate = match &self.settings.include_package_data {
            Setting::Computed => Fate::Unknown,
            setting => Fate::shipped_if(*setting.value() == true),
        };
        // Versions differ on a module outside the packages, and on an extension's sources.
        let may_compile = self.settings.may_compile
            || !self.project.config.tool("setuptools")["ext-modules"].is_null();
        let is_code = path.ends_with(".py") || is_source(path);
        let fate = if is_code && is_test(path) || is_source(path) && may_compile {
            Fate::LeftOut
        } else if is_code {
            fate.min(Fate::Unknown)
        } else {
            fate
        };
        self.as_data(path, |_| fate)
    }

    /// The most that `as_data_of` says for any package above the file that does not exclude it.
    fn as_data(&self, path: &str, as_data_of: impl Fn(&str) -> Fate) -> Fate {
        let exclusions = &self.settings.exclude_package_data;
        let packages = outward(split_path(path).0);
        let excludes = |package| self.globs(exclusions, package).any(|glob| fnmatch(&glob, path));
        let is_excluded = packages.clone().any(excludes);
        let limit = match exclusions {
            _ if is_excluded => Fate::LeftOut,
            Setting::Computed => Fate::Unknown,
            _ => Fate::Shipped,
        };
        let fates = packages.map(|package| as_data_of(package).min(self.as_package(package)));
        fates.max().unwrap_or(Fate::LeftOut).min(limit)
    }

    /// The globs that `table` has for the package in `directory`, from the project's directory.
    fn globs(&self, table: &Setting, directory: &str) -> impl Iterator<Item = String> {
        let names = self.names_of(directory);
        let own = entries(table.value()).filter(move |(key, _)| {
            matches!(*key, "" | "*") || names.iter().any(|name| name == key)
        });
        own.flat_map(|(_, globs)| strings(globs)).map(move |glob| joined(directory, glob))
    }
}

fn is_source(path: &str) -> bool {
    let ending = path.rsplit_once('.').unwrap_or_default().1;
    ["c", "cc", "cpp", "cxx", "m", "pyx"].contains(&ending)
}
