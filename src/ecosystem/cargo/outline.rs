//! The build script, the programs and the dependencies of a crate.

use serde_json::Value;

use crate::ecosystem::outline::{Contents, Feature, Outline, Outlining};
use crate::ecosystem::toml_json::parse_toml;
use crate::lock::normalized;
use crate::report::ChangeKind;

pub const OUTLINING: Outlining = Outlining { outline, platform_in_name: |_| None };

fn outline(contents: &Contents) -> Outline {
    let manifest = parse_toml(contents.content("Cargo.toml").unwrap_or_default());
    let mut features = Vec::new();
    if manifest["lib"]["proc-macro"] == true || manifest["lib"]["proc_macro"] == true {
        features.push(Feature::new(ChangeKind::InstallScript, "lib.proc-macro", "true"));
    }
    for program in manifest["bin"].as_array().into_iter().flatten() {
        let key = format!("bin.{}", text(&program["name"]));
        features.push(Feature::new(ChangeKind::Command, key, text(&program["path"])));
    }
    let targets = manifest["target"].as_object().into_iter().flat_map(|all| all.values());
    for table in [&manifest].into_iter().chain(targets) {
        for section in ["dependencies", "build-dependencies"] {
            for (name, spec) in table[section].as_object().into_iter().flatten() {
                let key = format!("{section}.{}", spec["package"].as_str().unwrap_or(name));
                let range = text(spec.get("version").unwrap_or(spec));
                features.push(Feature::new(ChangeKind::Dependency, key, range));
            }
        }
    }
    let script = manifest["package"]["build"].as_str().unwrap_or("build.rs");
    let script = normalized(script).to_lowercase();
    let roles = contents.roles(|path| match path {
        "cargo.toml" | "cargo.lock" => Some(ChangeKind::Manifest),
        _ => (path == script).then_some(ChangeKind::InstallScript),
    });
    Outline { features, roles, ..Outline::default() }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
