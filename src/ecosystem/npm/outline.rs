//! The install scripts, commands and dependencies of a package, and whether it has any code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

use super::manifest::named_commands;
use super::package::json::PackageJson;
use crate::ecosystem::outline::{Contents, Feature, Outline, Outlining};
use crate::lock::normalized;
use crate::report::ChangeKind;

pub const OUTLINING: Outlining = Outlining { outline, platform_in_name: |_| None };

const MANIFEST: &str = "package.json";
const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];
const DEPENDENCIES: [&str; 3] = ["dependencies", "optionalDependencies", "peerDependencies"];

const DECLARATIONS: [&str; 4] = [".d.ts", ".d.mts", ".d.cts", ".js.flow"];
const DOCUMENT_ENDINGS: [&str; 2] = [".md", ".txt"];
const DOCUMENT_NAMES: [&str; 7] =
    ["authors", "changelog", "copying", "licence", "license", "notice", "readme"];
/// Whatever these keys hold, nothing is run, loaded or installed for it.
const INERT_KEYS: &str = "author bugs contributors description devDependencies engines files \
    funding gitHead homepage keywords license maintainers name nonNpm peerDependenciesMeta \
    repository sideEffects type typeScriptVersion types typesPublisherContentHash typesVersions \
    typings version";

fn outline(contents: &Contents) -> Outline {
    let manifest = contents.content(MANIFEST).and_then(PackageJson::parse);
    let has_repeated_key = manifest.as_ref().is_some_and(|json| json.keys.repeated().is_some());
    let manifest = manifest.map(|json| json.value).unwrap_or_default();

    let (mut features, mut run, mut commands) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let main = manifest["main"].as_str().unwrap_or("index.js");
    for (name, script) in scripts_run_on_install(&manifest["scripts"]) {
        features.push(Feature::new(ChangeKind::InstallScript, format!("scripts.{name}"), script));
        run.extend(files_named_in(script, main));
    }
    for (name, file) in named_commands(manifest.get("bin"), &contents.label.name) {
        features.push(Feature::new(ChangeKind::Command, format!("bin.{name}"), file));
        commands.insert(normalized(file).to_lowercase());
    }
    let of_commands = manifest["directories"]["bin"].as_str().filter(|_| commands.is_empty());
    features
        .extend(of_commands.map(|all| Feature::new(ChangeKind::Command, "directories.bin", all)));
    let of_commands = of_commands.map(|directory| normalized(directory).to_lowercase());
    for section in DEPENDENCIES {
        for (name, range) in manifest[section].as_object().into_iter().flatten() {
            let (key, range) = (format!("{section}.{name}"), range.as_str().unwrap_or_default());
            features.push(Feature::new(ChangeKind::Dependency, key, range));
        }
    }
    let roles = contents.roles(|path| {
        // npm runs the scripts of a bundled package too.
        let inner = path_in_bundled(path).unwrap_or(path);
        if run.contains(path) || inner.ends_with(".gyp") && !inner.contains('/') {
            Some(ChangeKind::InstallScript)
        } else if matches!(inner, MANIFEST | "npm-shrinkwrap.json") {
            Some(ChangeKind::Manifest)
        } else if commands.contains(path)
            || of_commands
                .as_ref()
                .is_some_and(|all| Path::new(path).starts_with(all.trim_start_matches(['/', '.'])))
        {
            Some(ChangeKind::Command)
        } else {
            is_declaration(path).then_some(ChangeKind::Data)
        }
    });
    let has_no_code = !has_repeated_key && has_no_code(contents, &manifest);
    Outline { features, roles, has_no_code, ..Outline::default() }
}

/// The install scripts by their names, and the scripts that those have a package manager run.
fn scripts_run_on_install(scripts: &Value) -> BTreeMap<String, &str> {
    let (mut found, mut names) = (BTreeMap::new(), Vec::from(INSTALL_SCRIPTS.map(String::from)));
    while let Some(name) = names.pop() {
        let Some(script) = scripts[&name].as_str() else { continue };
        if found.insert(name, script).is_none() {
            let run = words_after(script, &["run", "run-script", "yarn", "pnpm", "bun"]);
            names.extend(run.flat_map(|name| ["pre", "", "post"].map(|at| format!("{at}{name}"))));
        }
    }
    found
}

/// Each file that a word of `script` could mean to Node, in lower case.
fn files_named_in(script: &str, main: &str) -> Vec<String> {
    /// Each multiplies the files.
    const MOST_DIRECTORIES: usize = 4;
    let is_main = |word: &str| normalized(word).trim_matches(['.', '/']).is_empty();
    let names = words(script).map(|word| if is_main(word) { main } else { word });
    let directories = Vec::from_iter(words_after(script, &["cd"]).take(MOST_DIRECTORIES));
    let paths = names.flat_map(|name| {
        let below = directories.iter().map(move |directory| format!("{directory}/{name}"));
        below.chain([name.into()]).map(|path| normalized(&path).to_lowercase())
    });
    paths.flat_map(|path| ["", ".js", "/index.js"].map(|end| format!("{path}{end}"))).collect()
}

fn words(script: &str) -> impl Iterator<Item = &str> {
    let words = script.split(|c: char| c.is_whitespace() || "\"'`;&|()=".contains(c));
    words.filter(|word| !word.is_empty() && !word.starts_with('-'))
}

/// The word after each of `commands` in `script`.
fn words_after<'a>(script: &'a str, commands: &[&str]) -> impl Iterator<Item = &'a str> {
    let pairs = words(script).zip(words(script).skip(1));
    pairs.filter_map(|(word, next)| commands.contains(&word).then_some(next))
}

/// The path from the top of the innermost package under a `node_modules` that has `path`.
fn path_in_bundled(path: &str) -> Option<&str> {
    let (_, rest) = path.rsplit_once("node_modules/")?;
    let depth = if rest.starts_with('@') { 2 } else { 1 };
    rest.splitn(depth + 1, '/').nth(depth)
}

/// Every file and every key has to be one that is known to be harmless.
fn has_no_code(contents: &Contents, manifest: &Value) -> bool {
    let paths = Vec::from_iter(contents.files.keys().map(|path| String::from_utf8_lossy(path)));
    let is_inert_file = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let is_document = DOCUMENT_NAMES.contains(&&*name)
            || DOCUMENT_ENDINGS.iter().any(|ending| name.ends_with(ending));
        // Windows would end the name at a colon, and split it at a backslash.
        let is_odd = path.contains([':', '\\']) || path.to_lowercase().contains("node_modules");
        !is_odd && (path == MANIFEST || is_declaration(path) || is_document)
    };
    let is_inert_key = |(key, value): (&String, &Value)| match key.as_str() {
        "main" => value == "",
        "scripts" => value.as_object().is_some_and(|scripts| scripts.is_empty()),
        "exports" => leads_only_to_types(value, false),
        "dependencies" | "peerDependencies" => {
            value.as_object().is_some_and(|ranges| ranges.values().all(is_range))
        }
        key => INERT_KEYS.split(' ').any(|inert| inert == key),
    };
    contents.is_plain
        && paths.iter().any(|path| is_declaration(path))
        && paths.iter().all(|path| is_inert_file(path))
        && manifest.as_object().is_some_and(|keys| keys.iter().all(is_inert_key))
}

fn is_declaration(path: &str) -> bool {
    DECLARATIONS.iter().any(|ending| path.ends_with(ending))
}

/// Node runs a file of any name as JavaScript, so only a condition that a type checker alone sets
/// may lead to a declaration.
fn leads_only_to_types(exports: &Value, is_for_types: bool) -> bool {
    match exports {
        Value::Null => true,
        Value::String(path) => {
            path == "./package.json"
                || is_for_types && is_declaration(path) && !path.contains(['?', '#', '%'])
        }
        Value::Array(choices) => {
            choices.iter().all(|choice| leads_only_to_types(choice, is_for_types))
        }
        Value::Object(choices) => choices.iter().all(|(condition, choice)| {
            let is_types = condition == "types" || condition.starts_with("types@");
            leads_only_to_types(choice, is_for_types || is_types)
        }),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// A range of the registry's versions, and no URL, path or alias.
fn is_range(spec: &Value) -> bool {
    spec.as_str().is_some_and(|spec| !spec.contains([':', '/', '\\']) && !spec.starts_with('.'))
}
