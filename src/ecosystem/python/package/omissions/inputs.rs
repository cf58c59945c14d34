//! What a backend reads to build a wheel, so that no sdist may lack it.

use crate::ecosystem::python::package::config::{
    Backend, Config, HATCH_TOML, PYPROJECT, SETUP_CFG, SETUP_PY, clean, entries, joined, strings,
};
use crate::ecosystem::python::package::{ini, maturin};

/// The files that the backend reads.
pub fn build_inputs(config: &Config) -> Vec<String> {
    let (project, mut paths) = (config.project(), Vec::new());
    // Older setuptools leaves out one that only configures other tools.
    let settings = [project, &config.pyproject["build-system"], config.tool("setuptools_scm")];
    if !config.may_use_setuptools() || settings.iter().any(|setting| !setting.is_null()) {
        paths.push(PYPROJECT);
    }
    let texts = [&project["readme"], &project["readme"]["file"], &project["license"]["file"]];
    paths.extend(texts.into_iter().flat_map(strings));
    match config.backend {
        Backend::Setuptools | Backend::Unknown => {
            paths.extend([SETUP_PY, SETUP_CFG, "MANIFEST.in"]);
            let dynamic = &config.tool("setuptools")["dynamic"];
            for (_, table) in entries(dynamic).chain(entries(&dynamic["optional-dependencies"])) {
                paths.extend(strings(&table["file"]));
            }
            for name in ["metadata", "options", "options.extras_require"] {
                let files =
                    config.section(name).filter_map(|option| option.1.strip_prefix("file:"));
                paths.extend(files.flat_map(|files| ini::list(files, ',')));
            }
        }
        Backend::Hatchling => {
            paths.extend([HATCH_TOML, "hatch_build.py", ".gitignore"]);
            let hatch = config.tool("hatch");
            let hooks = [&hatch["build"], &hatch["build"]["targets"]["wheel"], &hatch["metadata"]];
            paths.extend(hooks.iter().flat_map(|&one| strings(&one["hooks"]["custom"]["path"])));
            paths.extend(strings(&hatch["version"]["path"]));
        }
        Backend::Poetry => {
            let (poetry, build) = (config.tool("poetry"), &config.tool("poetry")["build"]);
            paths
                .extend([build, &build["script"], &poetry["readme"]].into_iter().flat_map(strings));
        }
        Backend::Pdm => {
            paths.push(config.pdm("custom-hook").as_str().unwrap_or("pdm_build.py"));
            paths.extend((config.pdm("run-setuptools") == true).then_some(SETUP_PY));
            paths.extend(strings(&config.tool("pdm")["version"]["path"]));
        }
        Backend::Maturin => {
            let own = maturin::crate_directory(config);
            let cargo_files = [maturin::MANIFEST, maturin::LOCK];
            let of_crate = cargo_files.map(|name| joined(&own, name));
            let paths = paths.into_iter().map(|path| config.resolve(path));
            return paths.chain(cargo_files.map(String::from)).chain(of_crate).collect();
        }
        Backend::Flit | Backend::Uv => {}
    }
    paths.into_iter().map(clean).collect()
}

/// The modules and packages, without an ending, that the build imports if the project has them.
pub fn build_modules(config: &Config) -> Vec<String> {
    let system = &config.pyproject["build-system"];
    let backend =
        system["build-backend"].as_str().and_then(|backend| backend.split(['.', ':']).next());
    let mut modules = Vec::new();
    for directory in strings(&system["backend-path"]) {
        modules.extend([clean(directory), joined(directory, backend.unwrap_or_default())]);
    }
    for line in config.setup_py.iter().flat_map(|script| script.lines()) {
        let statements = line.split('#').next().unwrap_or_default().split([';', ':']);
        for (keyword, rest) in statements.filter_map(|line| line.trim().split_once(' ')) {
            let count = match keyword {
                "import" => usize::MAX,
                "from" => 1,
                _ => 0,
            };
            let names =
                rest.split(',').take(count).filter_map(|import| import.split_whitespace().next());
            modules.extend(names.map(|name| name.replace('.', "/")));
        }
    }
    modules
}
