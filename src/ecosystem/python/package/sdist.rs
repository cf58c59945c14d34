//! Source distributions: the files that a backend adds or rewrites.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::check::{Check, Flaw, changed, is_copy};
use super::config::{Backend, PKG_INFO, PYPROJECT, SETUP_CFG, below, entries, split_path, strings};
use super::ini::{self};
use super::metadata::{check_blank, check_core, check_entry_points, check_requires_txt};
use super::{from_above, maturin, placeholder};
use crate::ecosystem::python::names::{is_same_version, normal_name};
use crate::ecosystem::toml_json::parse_toml;
use crate::finding::Code;
use crate::source::{Answer, Unread, differing_keys, fill_placeholder};

pub fn explain(check: &mut Check) -> Result<(), Unread> {
    check.generated(PKG_INFO, check_core);
    let mut outcomes = vec![
        check.prove_version_file(|_| true),
        placeholder::prove_modules(check, |_| true),
        from_above::prove(check, |_| true),
        explain_pyproject(check),
    ];
    if check.config.may_use_setuptools() {
        explain_egg_info(check);
        outcomes.push(explain_setup_cfg(check));
    } else if check.config.backend == Backend::Maturin {
        outcomes.push(maturin::explain(check));
    } else if check.config.backend == Backend::Uv {
        outcomes.push(explain_original_pyproject(check));
    }
    check.single_out_metadata();
    outcomes.into_iter().collect()
}

fn explain_pyproject(check: &mut Check) -> Result<(), Unread> {
    let (config, is_moved) = (check.config, !check.config.home.is_empty());
    // One that maturin has moved must differ from the commit's.
    let moved = check.files.get(PYPROJECT).and_then(|file| file.content()).filter(|_| is_moved);
    let Some(content) = moved.or(check.changed_content(PYPROJECT)) else { return Ok(()) };
    let (mut claimed, backend) = (parse_toml(content), check.config.backend);
    let mut actual = parse_toml(&check.original(&config.resolve(PYPROJECT))?.unwrap_or_default());
    if is_moved {
        maturin::move_pyproject(config, &mut actual);
    }
    let is_filled =
        placeholder::fill_pyproject(config, &mut actual, &claimed, &check.label.version);
    if backend == Backend::Pdm && check.config.version().is_none() {
        let sides = [&mut claimed, &mut actual].into_iter();
        for project in sides.filter_map(|side| side.get_mut("project")?.as_object_mut()) {
            let version = project.get("version").and_then(Value::as_str);
            if version.is_some_and(|version| is_same_version(version, &check.label.version)) {
                project.remove("version");
            }
            if let Value::Array(fields) = project.entry("dynamic").or_insert(json!([])) {
                fields.retain(|field| field != "version");
            }
        }
    }
    // pdm adds an empty `[tool]`.
    if backend == Backend::Pdm && actual["tool"].is_null() && claimed["tool"] == json!({}) {
        claimed.as_object_mut().map(|tables| tables.remove("tool"));
    }
    let keys = differing_keys(&claimed, &actual);
    let is_rewritten = is_moved || is_filled || matches!(backend, Backend::Pdm | Backend::Uv);
    if keys.is_empty() && is_filled {
        check.differences.count_as_shared();
    }
    if keys.is_empty() && !is_rewritten {
        // Nothing rewrites it, so its bytes are the claim.
    } else if claimed.is_null() {
        check.settle(PYPROJECT, vec![changed("syntax", "not TOML", ())]);
    } else {
        check.settle_keys(PYPROJECT, Code::ChangedManifest, keys);
    }
    Ok(())
}

/// uv writes `pyproject.toml` anew, and keeps the commit's beside it.
fn explain_original_pyproject(check: &mut Check) -> Result<(), Unread> {
    const ORIGINAL: &str = "pyproject.toml.orig";
    let Some(file) = check.files.get(ORIGINAL) else { return Ok(()) };
    let Some(original) = check.commit.node(&check.config.full_path(PYPROJECT))? else {
        return Ok(());
    };
    let is_filled = || {
        let published = parse_toml(file.content().unwrap_or_default());
        let mut committed = check.config.pyproject.clone();
        placeholder::fill_pyproject(check.config, &mut committed, &published, &check.label.version)
            && committed == published
    };
    if is_copy(file, original.id) || is_filled() {
        check.answer(ORIGINAL, Answer::Proven);
        check.differences.count_as_shared();
    }
    Ok(())
}

/// setuptools writes the file anew, with an `[egg_info]` that adds nothing to the version.
fn explain_setup_cfg(check: &mut Check) -> Result<(), Unread> {
    let Some(content) = check.changed_content(SETUP_CFG) else { return Ok(()) };
    let original = check.original(SETUP_CFG)?.unwrap_or_default();
    let (Some(mut claimed), Some(mut actual)) = (ini::parse(content), ini::parse(&original)) else {
        check.fail_whole_file(Code::ChangedManifest, SETUP_CFG, "cannot be parsed");
        return Ok(());
    };
    let [theirs, ours] =
        [&mut claimed, &mut actual].map(|ini| ini.entry("egg_info".into()).or_default());
    for (key, neutral) in [("tag_build", ""), ("tag_date", "0"), ("tag_svn_revision", "0")] {
        if theirs.get(key).is_some_and(|value| value == neutral) {
            ours.insert(key.into(), neutral.into());
        }
    }
    // Older versions write the keys in lower case.
    let mut lower_case = actual.clone();
    for section in lower_case.values_mut() {
        *section = section.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect();
    }
    let mut actual = json!(if claimed == lower_case { lower_case } else { actual });
    let (claimed, version) = (json!(claimed), &check.label.version);
    fill_placeholder(&mut actual, &claimed, "/metadata/version", |own| {
        is_same_version(own, version)
    });
    let keys = differing_keys(&claimed, &actual);
    check.settle_keys(SETUP_CFG, Code::ChangedManifest, keys);
    Ok(())
}

/// Only the project's own egg-info is explained, and only the files that setuptools puts in it.
fn explain_egg_info(check: &mut Check) {
    let is_own = |directory: &&str| {
        let name = split_path(directory).1.strip_suffix(".egg-info");
        name.is_some_and(|name| normal_name(name) == normal_name(&check.label.name))
    };
    let directories = check.files.keys().map(|path| split_path(path).0);
    let Some(info) = directories.filter(is_own).min_by_key(|directory| directory.len()) else {
        return;
    };
    let at = |name: &str| format!("{info}/{name}");
    let metadata = [PKG_INFO, "requires.txt", "entry_points.txt"].map(at);
    // `MANIFEST.in` can prune all but the list of files.
    if metadata.iter().any(|path| check.files.contains_key(&**path)) {
        let [core, requirements, entry_points] = &metadata;
        check.generated(core, check_core);
        check.generated(requirements, check_requires_txt);
        check.generated(entry_points, check_entry_points);
    }
    check.pass_inert(info, &["top_level.txt", "zip-safe", "not-zip-safe"]);
    check.generated(&at("dependency_links.txt"), check_blank);
    check.generated(&at("namespace_packages.txt"), check_blank);
    let root = split_path(info).0;
    let [sources, file_list, version] =
        ["SOURCES.txt", "scm_file_list.json", "scm_version.json"].map(at);
    let files = check.files;
    let text =
        |path: &str| files.get(path).and_then(|file| file.content().map(String::from_utf8_lossy));
    if let Some(text) = text(&sources) {
        check.settle(&sources, check_file_list(check, root, text.lines().collect()));
    }
    // `serde_json` would replace an object whose first key is one that it reserves.
    let json = |path: &str| {
        let fields: serde_json::Map<_, _> = serde_json::from_str(&text(path)?).ok()?;
        Some(Value::Object(fields))
    };
    if let Some(list) = json(&file_list) {
        let paths = strings(&list["files"]).collect();
        check.settle(&file_list, check_file_list(check, root, paths));
    }
    if let Some(record) = json(&version) {
        check.settle(&version, check_scm_version(check, &record));
    }
}

/// Without a repository, setuptools takes a package's data files from such a list, and that
/// includes the modules in directories that it does not know for packages.
fn check_file_list(check: &Check, root: &str, listed: BTreeSet<&str>) -> Vec<Flaw> {
    let is_outside = |path: &&&str| path.split(['/', '\\']).any(|name| name == "..");
    let mut flaws =
        Vec::from_iter(listed.iter().filter(is_outside).map(|path| changed(path, "listed", ())));
    let modules =
        check.committed().filter(|path| path.ends_with(".py") && below(path, root).is_some());
    let unlisted = modules.filter(|path| check.files.contains_key(path) && !listed.contains(path));
    flaws.extend(unlisted.map(|path| changed(path, (), "a module")));
    flaws
}

/// setuptools-scm works the version out from this record, and may write its values into code.
fn check_scm_version(check: &Check, record: &Value) -> Vec<Flaw> {
    let is_dynamic = check.config.version().is_none();
    let is_plain =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "./-_+".contains(c));
    let is_own = |version: &str| is_same_version(version, &check.label.version);
    let flaw = |(key, value): (&str, &Value)| {
        let is_scalar = !value.is_array() && !value.is_object();
        let actual = match key {
            "tag" if is_dynamic && value.as_str().is_some_and(is_own) => return None,
            "tag" if is_dynamic => json!(check.label.version),
            "distance" if is_dynamic => json!(0),
            "dirty" if is_dynamic => json!(false),
            _ if value.as_str().map_or(is_scalar, is_plain) => return None,
            _ => Value::Null,
        };
        (*value != actual).then(|| changed(key, value.clone(), actual))
    };
    entries(record).filter_map(flaw).collect()
}
