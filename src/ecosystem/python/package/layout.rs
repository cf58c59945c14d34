//! Where the commit's configuration takes the files of a wheel from.

use serde_json::Value;
use std::collections::BTreeSet;

use super::config::{
    Backend, Config, PKG_INFO, PYPROJECT, SETUP_PY, below, clean, entries, fnmatch, items, joined,
    pairs, split_path, strings,
};
use super::ini;
use super::selection::{Selection, top_name};
use super::setup_py::SetupPy;
use super::setuptools::Setuptools;
use crate::ecosystem::python::names::normal_name;
use crate::source::{CommitFiles, Patterns, Unread};

/// Where packages are looked for if no configuration says.
const USUAL_ROOTS: [&str; 4] = ["src", "", "lib", "python"];

/// Stands for the `NAME-VERSION.data` directory of a wheel.
pub const DATA: &str = ".data";

/// Paths in the commit are from the project's directory, without a final slash.
#[derive(Default)]
pub struct WheelLayout {
    /// A file or a directory of the wheel, and the one of the commit that it is configured to be.
    placed: Vec<(String, String)>,
    /// The directories that hold the top-level packages and modules.
    pub roots: Vec<String>,
    /// The names of those, if the configuration lists them all.
    pub names: Option<BTreeSet<String>>,
    /// The name that the project's own package has by default.
    pub own_name: String,
    /// Empty unless the backend may be setuptools.
    pub setuptools: Setuptools,
    selection: Selection,
    /// Further files, which keep their paths.
    included: Patterns,
    /// Whether the configuration lists what is shipped so exactly that this may be a `.pth` too.
    is_exact: bool,
    /// The files that are copied to `.dist-info/sboms`.
    sboms: Vec<String>,
}

pub fn is_module(path: &str) -> bool {
    // On Windows, Python takes an ending in any letter case.
    let ending = path.rsplit_once('.').unwrap_or_default().1;
    ["py", "pyw", "pyc", "so", "pyd"].iter().any(|it| ending.eq_ignore_ascii_case(it))
}

/// Whether Python or an installer acts unasked on a file at this path of a wheel.
fn acts_by_itself(path: &str) -> bool {
    let first = path.split('/').next().unwrap_or_default().to_ascii_lowercase();
    let endings = [".pth", ".start", ".data", ".dist-info", ".egg-info", ".egg-link", ".egg"];
    endings.iter().any(|ending| first.ends_with(ending))
        || matches!(top_name(&first), "sitecustomize" | "usercustomize")
        || first == SETUP_PY
        || first == PYPROJECT
}

/// The usual directory that has the package or the module of this `name`.
pub fn usual_root(
    commit: &mut CommitFiles,
    config: &Config,
    name: &str,
) -> Result<Option<&'static str>, Unread> {
    for root in USUAL_ROOTS {
        let path = joined(root, name);
        if config.has(commit, &format!("{path}/__init__.py"))?
            || config.has(commit, &format!("{path}.py"))?
        {
            return Ok(Some(root));
        }
    }
    Ok(None)
}

impl WheelLayout {
    pub fn read(commit: &mut CommitFiles, config: &Config, name: &str) -> Result<Self, Unread> {
        let own_name = normal_name(name).replace('-', "_");
        let mut layout = Self { own_name, ..Self::default() };
        match config.backend {
            Backend::Setuptools | Backend::Unknown => {
                layout.add_setuptools(config);
                layout.expand_wildcards(commit, config)?;
            }
            Backend::Hatchling => layout.add_hatchling(config),
            Backend::Flit => layout.add_flit(config),
            Backend::Poetry => layout.add_poetry(config.tool("poetry")),
            Backend::Pdm => {
                layout.roots.extend(strings(config.pdm("package-dir")).map(clean));
                for (kind, paths) in entries(config.pdm("wheel-data")) {
                    strings(paths).for_each(|path| layout.place_data(kind, path));
                }
                layout.expand_wildcards(commit, config)?;
            }
            Backend::Uv => {
                layout.roots.push(config.uv_root());
                for (kind, directory) in pairs(&config.uv()["data"]) {
                    layout.place(&format!("{DATA}/{kind}"), directory);
                }
            }
            Backend::Maturin => {
                let source = config.tool("maturin")["python-source"].as_str();
                let source = source.or((!config.home.is_empty()).then_some(""));
                layout.roots.extend(source.map(|source| config.resolve(source)));
            }
        }
        if layout.roots.is_empty() {
            layout.roots = layout.find_roots(commit, config)?;
        }
        layout.selection =
            Selection::read(commit, config, &layout.setuptools, &layout.roots, &layout.own_name)?;
        // A package under a root is shipped from there, not under its path in the commit.
        let roots = &layout.roots;
        let is_under_root =
            |path: &str| roots.iter().any(|it| !it.is_empty() && below(path, it).is_some());
        layout.placed.retain(|(to, from)| to != from || !is_under_root(from));
        // The nearest setting wins.
        layout.placed.sort_by_key(|(in_wheel, _)| std::cmp::Reverse(in_wheel.len()));
        Ok(layout)
    }

    /// The usual directory that has the project's own package, or else all of them.
    fn find_roots(&self, commit: &mut CommitFiles, config: &Config) -> Result<Vec<String>, Unread> {
        let name = self.names.iter().flatten().next().unwrap_or(&self.own_name);
        if let Some(root) = usual_root(commit, config, name)? {
            return Ok(vec![root.into()]);
        }
        let is_package = |root: &str| !root.is_empty() && self.placed.iter().any(|it| it.1 == root);
        Ok(USUAL_ROOTS.into_iter().filter(|it| !is_package(it)).map(String::from).collect())
    }

    /// The path in the commit that the file at `path` in a wheel has to be a copy of, if the
    /// configuration could put one there. The commit need not have it.
    pub fn source_of(
        &self,
        commit: &mut CommitFiles,
        config: &Config,
        path: &str,
    ) -> Result<Option<String>, Unread> {
        let is_special = acts_by_itself(path);
        let placed = self.placed.iter().filter(|it| !is_special || !it.0.is_empty());
        let placed = placed.filter_map(|(to, from)| Some(joined(from, below(path, to)?)));
        let mut sources = Vec::from_iter(placed);
        if !is_special && self.included.covers(path.as_bytes()) {
            sources.push(path.into());
        }
        if is_special && self.is_exact && !path.contains('/') {
            sources.extend(self.root_of(commit, config, path)?.map(|root| joined(root, path)));
        }
        let is_listed = self.names.as_ref().is_none_or(|names| names.contains(top_name(path)));
        // A readme or a licence beside the packages is imported by no one.
        let is_loose_file = !path.contains('/') && !is_module(path);
        if !is_special && (is_listed || is_loose_file) {
            let source = self.root_of(commit, config, path)?.map(|root| joined(root, path));
            sources.extend(source.filter(|it| is_loose_file || self.selection.has(path, it)));
            sources.extend(is_loose_file.then(|| path.into()));
        }
        for source in &sources {
            if config.has(commit, source)? {
                return Ok(Some(source.clone()));
            }
        }
        Ok(sources.into_iter().next())
    }

    /// Whether the file at `source` in the commit would act by itself in a wheel, and has no setting
    /// of its own. It may then be there only if the rules ship it.
    pub fn needs_selecting(&self, source: &str) -> bool {
        let (directory, name) = split_path(source);
        self.is_exact
            && acts_by_itself(name)
            && self.roots.iter().any(|root| root == directory)
            && !self.placed.iter().any(|(to, from)| !to.is_empty() && below(source, from).is_some())
    }

    /// The path in the commit of the SBOM of this `name`.
    pub fn sbom(&self, name: &str) -> Option<&str> {
        self.sboms.iter().map(String::as_str).find(|path| split_path(path).1 == name)
    }

    /// Whether a wheel that is built from the sdist has all that lies at the top of that.
    pub fn takes_top_of_sdist(&self) -> bool {
        self.is_exact
            && self.roots.contains(&String::new())
            && self.selection.has(PKG_INFO, PKG_INFO)
    }

    /// One root for all files of a package, so that none can come from a namesake in another.
    fn root_of(
        &self,
        commit: &mut CommitFiles,
        config: &Config,
        path: &str,
    ) -> Result<Option<&str>, Unread> {
        let first = path.split('/').next().unwrap_or_default();
        // Only as a package of that name can one root be shipped from another.
        let is_root = self.roots.iter().any(|root| root == first);
        if is_root && !config.has(commit, &format!("{first}/__init__.py"))? {
            return Ok(None);
        }
        for inside in ["/__init__.py", ""] {
            for root in &self.roots {
                if config.has(commit, &joined(root, &format!("{first}{inside}")))? {
                    return Ok(Some(root));
                }
            }
        }
        Ok(self.roots.iter().min_by_key(|root| root.len()).map(String::as_str))
    }

    /// The paths in the wheel and in the commit of the packages and modules that are configured to
    /// have another name or place.
    pub fn placed_packages(&self) -> impl Iterator<Item = (&str, &str)> {
        self.placed.iter().filter(|it| !it.0.starts_with(DATA)).map(|it| (&*it.0, &*it.1))
    }

    /// Whether the configuration installs the file at `path` as a script or as data.
    pub fn ships_as_data(&self, path: &str) -> bool {
        self.placed.iter().any(|(to, from)| to.starts_with(DATA) && below(path, from).is_some())
    }

    fn place(&mut self, in_wheel: &str, in_commit: &str) {
        self.placed.push((clean(in_wheel), clean(in_commit)));
    }

    /// Puts the file at `path` into a directory under [`DATA`].
    fn place_data(&mut self, directory: &str, path: &str) {
        self.place(&format!("{DATA}/{directory}/{}", split_path(path).1), path);
    }

    /// Names with a wildcard list nothing.
    fn list<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) {
        let names = BTreeSet::from_iter(paths.into_iter().map(|it| top_name(it).to_owned()));
        let is_exact =
            !names.is_empty() && !names.iter().any(|it| it.contains(['*', '?', '[', ':']));
        self.names = is_exact.then_some(names);
    }

    fn add_setuptools(&mut self, config: &Config) {
        let tool = config.tool("setuptools");
        let list = |section, key| ini::list(config.option(section, key).unwrap_or_default(), ',');
        let settings = Setuptools::read(config);
        for (package, directory) in pairs(settings.package_dir.value()) {
            match package {
                "" => self.roots.push(clean(directory)),
                package => self.place(&package.replace('.', "/"), directory),
            }
        }
        self.roots.extend(settings.searched());
        self.roots.dedup();
        self.list(settings.listed().into_iter().flatten());
        self.setuptools = settings;
        let in_script = SetupPy::new(config.setup_py.as_deref().unwrap_or("")).argument("scripts");
        let scripts = strings(&tool["script-files"]).chain(strings(in_script.value()));
        for script in scripts.chain(list("options", "scripts")) {
            self.place_data("scripts", script);
        }
        for (directory, files) in entries(&tool["data-files"]) {
            strings(files).for_each(|it| self.place_data(&format!("data/{directory}"), it));
        }
        for (directory, files) in config.section("options.data_files") {
            ini::list(files, ',').for_each(|it| self.place_data(&format!("data/{directory}"), it));
        }
    }

    /// Places each file that a name such as `man/*.1` stands for.
    fn expand_wildcards(
        &mut self,
        commit: &mut CommitFiles,
        config: &Config,
    ) -> Result<(), Unread> {
        let has_wildcard = |it: &mut (String, String)| it.0.contains(['*', '?', '[']);
        for (to, from) in Vec::from_iter(self.placed.extract_if(.., has_wildcard)) {
            let (directory, pattern) = split_path(&from);
            for (name, node) in commit.entries(&config.full_path(directory))? {
                let name = String::from_utf8_lossy(&name);
                if fnmatch(pattern, &name) && !node.is_tree() {
                    self.place(&joined(split_path(&to).0, &name), &joined(directory, &name));
                }
            }
        }
        Ok(())
    }

    fn add_hatchling(&mut self, config: &Config) {
        let setting = |key| config.hatch("wheel", key);
        let packages = Vec::from_iter(strings(setting("packages")).map(clean));
        self.roots.extend(packages.iter().map(|path| split_path(path).0.into()));
        self.is_exact =
            ["packages", "only-include", "include"].iter().any(|key| !setting(key).is_null());
        self.sboms.extend(strings(setting("sbom-files")).map(clean));
        let takes_all = packages.contains(&String::new());
        if setting("only-include").is_null() && setting("artifacts").is_null() && !takes_all {
            self.list(packages.iter().map(|path| split_path(path).1));
        }
        self.roots.extend(strings(setting("sources")).map(clean));
        for (from, to) in pairs(setting("sources")) {
            match clean(to).as_str() {
                "" => self.roots.push(clean(from)),
                to => self.place(to, from),
            }
        }
        if !setting("only-include").is_null() || !setting("include").is_null() {
            self.roots.push(String::new());
        }
        pairs(setting("force-include")).for_each(|(from, to)| self.place(to, from));
        for (key, directory) in [("shared-data", "data"), ("shared-scripts", "scripts")] {
            for (from, to) in pairs(setting(key)) {
                self.place(&format!("{DATA}/{directory}/{to}"), from);
            }
        }
    }

    fn add_flit(&mut self, config: &Config) {
        let flit = config.tool("flit");
        let module = flit["module"]["name"].as_str().or(flit["metadata"]["module"].as_str());
        let default = config.name().unwrap_or_default().replace('-', "_");
        self.list([module.unwrap_or(&default)].into_iter().chain(
            strings(&config.project()["import-names"]).filter_map(|it| it.split(';').next()),
        ));
        for directory in strings(&flit["external-data"]["directory"]) {
            self.place(&format!("{DATA}/data"), directory);
        }
    }

    fn add_poetry(&mut self, poetry: &Value) {
        let mut paths = Vec::new();
        for package in items(&poetry["packages"]) {
            let from = package["from"].as_str().unwrap_or_default();
            match package["to"].as_str() {
                Some(to) => self.place(to, from),
                None => self.roots.push(clean(from)),
            }
            paths.extend(package["include"].as_str().map(clean));
        }
        if paths.is_empty() {
            paths.push(self.own_name.clone());
        }
        let mut patterns = String::new();
        for include in items(&poetry["include"]) {
            let mut formats = strings(&include["format"]).peekable();
            if formats.peek().is_none() || formats.any(|format| format == "wheel") {
                let path = clean(include.as_str().or(include["path"].as_str()).unwrap_or_default());
                let fixed = path.split('/').take_while(|name| !name.contains(['*', '?', '[']));
                let fixed = Vec::from_iter(fixed).join("/");
                match fixed.as_str() {
                    "" => patterns += &format!("/{path}\n"),
                    fixed => self.place(fixed, fixed),
                }
            }
        }
        self.included = Patterns::parse(patterns.as_bytes());
        self.list(paths.iter().map(String::as_str));
        for (_, script) in entries(&poetry["scripts"]).filter(|it| it.1["type"] == "file") {
            strings(&script["reference"]).for_each(|path| self.place_data("scripts", path));
        }
    }
}
