//! The files with which a directory of the commit configures its build.

use gix::glob::wildmatch;
use serde_json::Value;

use super::ini::{self, Ini};
use super::setup_py::SetupPy;
use crate::ecosystem::toml_json::parse_toml;
use crate::source::{CommitFiles, TreeListing, Unread, display, join};

pub const PYPROJECT: &str = "pyproject.toml";
pub const PKG_INFO: &str = "PKG-INFO";
pub const SETUP_CFG: &str = "setup.cfg";
pub const HATCH_TOML: &str = "hatch.toml";
pub const SETUP_PY: &str = "setup.py";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Setuptools,
    Hatchling,
    Flit,
    Poetry,
    Pdm,
    Maturin,
    Uv,
    /// Any other, which may well wrap setuptools.
    Unknown,
}

pub struct Config {
    /// From the root of the commit, with a final slash unless it is empty.
    directory: Vec<u8>,
    /// Where these files lie in that directory: empty, unless maturin packs a workspace around them.
    pub home: String,
    pub backend: Backend,
    /// Null without one. `hatch.toml` is merged into it.
    pub pyproject: Value,
    /// This and `setup_py` are empty unless the backend may read them.
    pub setup_cfg: Ini,
    pub setup_py: Option<String>,
}

/// The strings of an array, or a single string.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

/// The elements of an array, or any other value alone.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

pub fn entries(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    table.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// The entries of a table whose values are strings.
pub fn pairs(table: &Value) -> impl Iterator<Item = (&str, &str)> {
    entries(table).filter_map(|(key, value)| Some((key, value.as_str()?)))
}

impl Config {
    pub fn read(commit: &mut CommitFiles, directory: &[u8]) -> Result<Self, Unread> {
        let mut read = |name: &str| commit.read(&[directory, name.as_bytes()].concat());
        // It says which of the others count, but a blobless clone should fetch them in one round.
        let content = read(PYPROJECT)
            .inspect_err(|_| drop([SETUP_CFG, SETUP_PY, HATCH_TOML].map(&mut read)))?;
        let mut pyproject = parse_toml(&content.unwrap_or_default());
        let backend = pyproject["build-system"]["build-backend"].as_str().unwrap_or("setuptools");
        let backend = match backend.split(['.', ':']).next().unwrap_or_default() {
            "setuptools" => Backend::Setuptools,
            "hatchling" => Backend::Hatchling,
            "flit" | "flit_core" | "flit_scm" => Backend::Flit,
            "poetry" | "poetry_dynamic_versioning" => Backend::Poetry,
            "pdm" => Backend::Pdm,
            "maturin" => Backend::Maturin,
            "uv_build" => Backend::Uv,
            _ => Backend::Unknown,
        };
        let (mut setup_cfg, mut setup_py) = (Ini::new(), None);
        if matches!(backend, Backend::Setuptools | Backend::Unknown) {
            let (cfg, script) = (read(SETUP_CFG), read(SETUP_PY));
            setup_cfg = cfg?.and_then(|content| ini::parse(&content)).unwrap_or_default();
            setup_py = script?.map(|content| String::from_utf8_lossy(&content).into_owned());
            if let Some(script) = setup_py.as_ref().filter(|_| !setup_cfg.is_empty()) {
                SetupPy::new(script).overrule(&mut setup_cfg);
            }
        } else if backend == Backend::Hatchling
            && let Value::Object(own) = parse_toml(&read(HATCH_TOML)?.unwrap_or_default())
        {
            let mut hatch = pyproject["tool"]["hatch"].as_object().cloned().unwrap_or_default();
            hatch.extend(own);
            if !pyproject["tool"].is_object() {
                pyproject["tool"] = Value::Null;
            }
            pyproject["tool"]["hatch"] = hatch.into();
        }
        // `poetry build` needs no `build-system`.
        let is_poetry = pyproject["build-system"].is_null()
            && pyproject["tool"]["poetry"]["name"].is_string()
            && setup_py.is_none();
        let backend = if is_poetry { Backend::Poetry } else { backend };
        let (directory, home) = (directory.into(), String::new());
        Ok(Self { directory, home, backend, pyproject, setup_cfg, setup_py })
    }

    /// That of the listed project, with paths from the listed directory.
    pub fn of_listing(commit: &mut CommitFiles, listing: &TreeListing) -> Result<Self, Unread> {
        let (directory, home) = (listing.directory.clone(), clean(&display(&listing.project)));
        Ok(Self { directory, home, ..Self::read(commit, &listing.project_directory())? })
    }

    /// A `path` that the configuration names, from the directory. One that leaves it keeps its `..`.
    pub fn resolve(&self, path: &str) -> String {
        let inside = join(self.home.as_bytes(), path.as_bytes());
        inside.map_or_else(|| joined(&self.home, path), |inside| display(&inside))
    }

    /// Whether poetry-dynamic-versioning writes the tag's version over the committed one.
    pub fn has_dynamic_versioning(&self) -> bool {
        self.backend == Backend::Poetry && self.tool("poetry-dynamic-versioning")["enable"] == true
    }

    pub fn may_use_setuptools(&self) -> bool {
        matches!(self.backend, Backend::Setuptools | Backend::Unknown)
    }

    pub fn project(&self) -> &Value {
        &self.pyproject["project"]
    }

    pub fn tool(&self, name: &str) -> &Value {
        &self.pyproject["tool"][name]
    }

    /// A setting of hatchling for `sdist` or `wheel`, or else for both.
    pub fn hatch(&self, target: &str, key: &str) -> &Value {
        let build = &self.tool("hatch")["build"];
        build["targets"][target].get(key).unwrap_or(&build[key])
    }

    /// A setting of pdm, which older versions have one table higher.
    pub fn pdm(&self, key: &str) -> &Value {
        self.tool("pdm")["build"].get(key).unwrap_or(&self.tool("pdm")[key])
    }

    pub fn uv(&self) -> &Value {
        &self.tool("uv")["build-backend"]
    }

    /// The directory that uv takes modules from.
    pub fn uv_root(&self) -> String {
        clean(self.uv()["module-root"].as_str().unwrap_or("src"))
    }

    /// The directories that uv ships as modules. `own_name` is the default name of the one.
    pub fn uv_modules(
        &self,
        commit: &mut CommitFiles,
        own_name: &str,
    ) -> Result<Vec<String>, Unread> {
        let has_own = self.has(commit, &joined(&self.uv_root(), own_name))?;
        let names = match (&self.uv()["module-name"], own_name.strip_suffix("_stubs")) {
            (Value::Null, _) if self.uv()["namespace"] == true && !has_own => vec![String::new()],
            (Value::Null, Some(name)) => vec![format!("{name}-stubs")],
            (Value::Null, None) => vec![own_name.into()],
            (names, _) => strings(names).map(|name| name.replace('.', "/")).collect(),
        };
        Ok(names.iter().map(|name| joined(&self.uv_root(), name)).collect())
    }

    /// A value of `setup.cfg`. setuptools takes a key in any letter case, and with `-` for `_`.
    pub fn option(&self, section: &str, key: &str) -> Option<&str> {
        let is_key = |name: &str| name.to_lowercase().replace('-', "_") == key;
        self.section(section).find(|(name, _)| is_key(name)).map(|(_, value)| value)
    }

    pub fn section<'a>(&'a self, name: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.setup_cfg.get(name).into_iter().flatten().map(|(key, value)| (&**key, &**value))
    }

    /// The path from the root of the commit to `path` in the directory.
    pub fn full_path(&self, path: &str) -> Vec<u8> {
        [&self.directory, path.as_bytes()].concat()
    }

    pub fn has(&self, commit: &mut CommitFiles, path: &str) -> Result<bool, Unread> {
        Ok(commit.node(&self.full_path(path))?.is_some())
    }

    pub fn text(&self, commit: &mut CommitFiles, path: &str) -> Result<Option<String>, Unread> {
        let content = commit.read(&self.full_path(path))?;
        Ok(content.map(|content| String::from_utf8_lossy(&content).into_owned()))
    }

    pub fn name(&self) -> Option<&str> {
        let flit = &self.tool("flit")["metadata"];
        let in_tool = match self.backend {
            Backend::Poetry => self.tool("poetry")["name"].as_str(),
            Backend::Flit => flit["dist-name"].as_str().or(flit["module"].as_str()),
            _ => self.option("metadata", "name"),
        };
        self.project()["name"].as_str().or(in_tool)
    }

    /// The version, unless the build works it out.
    pub fn version(&self) -> Option<&str> {
        let in_tool = match self.backend {
            Backend::Poetry if self.has_dynamic_versioning() => None,
            Backend::Poetry => self.tool("poetry")["version"].as_str(),
            _ => self.option("metadata", "version").filter(|version| !version.contains(':')),
        };
        self.project()["version"].as_str().or(in_tool)
    }
}

/// `path` without `.` and needless slashes.
pub fn clean(path: &str) -> String {
    Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | "."))).join("/")
}

pub fn joined(directory: &str, path: &str) -> String {
    clean(&format!("{directory}/{path}"))
}

/// The rest of `path` if it is `directory` or lies in it. Everything lies in `""`.
pub fn below<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    match path.strip_prefix(directory)? {
        rest if rest.is_empty() || directory.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// `path` and each directory above it, but for the project's own.
pub fn outward(path: &str) -> impl Iterator<Item = &str> + Clone {
    let all = std::iter::successors(Some(path), |path| Some(split_path(path).0));
    all.take_while(|path| !path.is_empty())
}

/// `path` as a pattern of `.gitignore` for just that file or directory.
pub fn anchored(path: &str) -> String {
    match clean(path).as_str() {
        "" => "*".into(),
        path => format!("/{path}"),
    }
}

/// No wildcard but `**` matches a slash.
pub fn matches_glob(glob: &str, path: &str) -> bool {
    wildmatch(glob.into(), path.into(), wildmatch::Mode::NO_MATCH_SLASH_LITERAL)
}

/// As Python's `fnmatch`, to which a slash is like any other character.
pub fn fnmatch(glob: &str, text: &str) -> bool {
    wildmatch(glob.into(), text.into(), wildmatch::Mode::empty())
}

/// The directory and the name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
