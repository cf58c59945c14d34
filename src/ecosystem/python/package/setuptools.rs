//! The settings with which setuptools chooses files, from whichever of its three files has each.

use serde_json::{Value, json};

use super::config::{Config, clean, strings};
use super::ini;
use super::setup_py::{Setting, SetupPy};

#[derive(Default)]
pub struct Setuptools {
    pub packages: Setting,
    pub py_modules: Setting,
    pub package_dir: Setting,
    pub package_data: Setting,
    pub exclude_package_data: Setting,
    pub include_package_data: Setting,
    /// Whether setuptools-scm puts every tracked file on the list of the sdist.
    pub ships_tracked_files: bool,
    /// Whether `setup.py` may build a compiled module.
    pub may_compile: bool,
}

impl Setuptools {
    pub fn read(config: &Config) -> Self {
        let script = config.setup_py.as_deref().map(SetupPy::new);
        let mentions = |name: &str| script.as_ref().is_some_and(|script| script.mentions(name));
        let setting = |name: &str, in_cfg: Option<Value>| {
            if let Some(value) = config.tool("setuptools").get(name.replace('_', "-")) {
                return Setting::Known(value.clone());
            }
            let in_script = script.as_ref().map(|script| script.argument(name)).unwrap_or_default();
            match (in_script, in_cfg) {
                (Setting::Computed, _) if mentions(name) => Setting::Computed,
                (Setting::Absent | Setting::Computed, Some(value)) => Setting::Known(value),
                // With `[project]`, a script that never names a setting is there for something else.
                (Setting::Computed, None) if config.project().is_object() => Setting::Absent,
                (in_script, _) => in_script,
            }
        };
        let list = |text: &str| Value::from_iter(ini::list(text, ','));
        let option = |key| config.option("options", key);
        let lists = |section: &str| {
            Value::from_iter(config.section(section).map(|(key, value)| (key, list(value))))
        };
        let table = |name: &str| {
            let table = lists(&format!("options.{name}"));
            setting(name, (table != json!({})).then_some(table))
        };
        let packages = option("packages").map(|packages| {
            if !packages.ends_with(':') {
                return list(packages);
            }
            let mut find = lists("options.packages.find");
            find["namespaces"] = (packages != "find:").into();
            json!({ "find": find })
        });
        let package_dir = option("package_dir").map(|text| {
            let pairs = ini::list(text, ',').filter_map(|line| line.split_once('='));
            Value::from_iter(pairs.map(|(package, directory)| (package.trim(), directory.trim())))
        });
        let is_true = |text: &str| matches!(&*text.to_lowercase(), "1" | "true" | "yes").into();
        let include_package_data =
            match setting("include_package_data", option("include_package_data").map(is_true)) {
                Setting::Absent => Setting::Known(config.project().is_object().into()),
                setting => setting,
            };
        let mut requirements = strings(&config.pyproject["build-system"]["requires"])
            .chain(option("setup_requires"))
            .map(|requirement| requirement.to_lowercase().replace('_', "-"));
        let builds = |name| mentions(name) && setting(name, None) != Setting::Known(json!([]));
        Self {
            packages: setting("packages", packages),
            py_modules: setting("py_modules", option("py_modules").map(list)),
            package_dir: setting("package_dir", package_dir),
            package_data: table("package_data"),
            exclude_package_data: table("exclude_package_data"),
            include_package_data,
            ships_tracked_files: mentions("use_scm_version")
                || requirements.any(|requirement| requirement.contains("setuptools-scm")),
            may_compile: ["ext_modules", "rust_extensions", "cffi_modules"].into_iter().any(builds),
        }
    }

    /// The arguments of the search for packages. Null unless there is one.
    pub fn find(&self) -> &Value {
        &self.packages.value()["find"]
    }

    /// The directories that the search is told to look in.
    pub fn searched(&self) -> impl Iterator<Item = String> {
        strings(&self.find()["where"]).map(clean)
    }

    /// Whether setuptools is left to discover packages and modules by itself.
    pub fn discovers(&self) -> bool {
        self.packages == Setting::Absent && self.py_modules == Setting::Absent
    }

    /// The dotted names of all packages and modules, if the configuration lists them.
    pub fn listed(&self) -> Option<impl Iterator<Item = &str>> {
        let is_listed =
            |setting: &Setting| *setting == Setting::Absent || setting.value().is_array();
        (is_listed(&self.packages) && is_listed(&self.py_modules))
            .then(|| strings(self.packages.value()).chain(strings(self.py_modules.value())))
    }
}
