//! The compiled modules that a wheel must have. Installers prefer a wheel to the sdist, so one
//! without them would take the place of the real build on every platform.

use crate::ecosystem::python::package::check::Check;
use crate::ecosystem::python::package::config::{Backend, PYPROJECT, SETUP_PY, items};
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::text::quoted;

pub fn report_absent(check: &mut Check) {
    let (config, files, layout) = (check.config, check.files, check.layout);
    let is_compiled =
        |path: &&&str| [".so", ".pyd", ".dylib", ".dll"].iter().any(|end| path.ends_with(end));
    let compiled = Vec::from_iter(files.keys().filter(is_compiled));
    // A library that the commit has is no output of the build.
    let is_committed = check.has_content_of(|_| true);
    let has_built =
        compiled.iter().any(|&&path| files[path].digest().is_some() && !is_committed(files[path]));
    let mut report = |code, configured_in: &str, module: &str, message: String| {
        let path = check.listing.shown(configured_in.as_bytes());
        let finding = Finding::new(code, message)
            .hint(Accept::MissingModule)
            .fingerprinted(format!("compiled:{module}"), "none");
        check.differences.add(configured_in.as_bytes(), None, finding.on_path(path));
    };
    let declared = items(&config.tool("setuptools")["ext-modules"]).iter();
    for module in declared.filter(|one| config.may_use_setuptools() && one["optional"] != true) {
        let name = module["name"].as_str().unwrap_or_default();
        let start = format!("{}.", name.replace('.', "/"));
        if !compiled.iter().any(|path| path.starts_with(&start)) {
            let message = format!("the wheel lacks the compiled module {}", quoted(name));
            report(Code::MissingFile, PYPROJECT, name, message);
        }
    }
    let has_program = || files.keys().any(|path| path.contains(".data/scripts/"));
    let maybe =
        |file: &str| format!("the wheel has no compiled module, though {file} may build one");
    match config.backend {
        _ if has_built => {}
        Backend::Maturin if !has_program() => {
            let message = "the wheel has no compiled module or program, though maturin builds one";
            report(Code::MissingFile, PYPROJECT, "any", message.into());
        }
        Backend::Poetry if !config.tool("poetry")["build"].is_null() => {
            report(Code::UnprovenOmission, PYPROJECT, "any", maybe("Poetry's build script"));
        }
        _ if layout.setuptools.may_compile => {
            report(Code::UnprovenOmission, SETUP_PY, "any", maybe(SETUP_PY));
        }
        _ => {}
    }
}
