//! Source distributions: the files that a backend adds or rewrites.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::check::{Check, is_copy, text_of};
use super::config::{Backend, PYPROJECT, SETUP_CFG, below, entries, split_path, strings};
use super::ini::{self, Ini};
use super::metadata::{Flaw, changed, check_core, check_entry_points, check_requires_txt};
use super::{maturin, wheel};
use crate::ecosystem::python::names::{is_same_version, normal_name};
use crate::ecosystem::toml_json::parse_toml;
use crate::finding::Code;
use crate::source::{Answer, Unread, differing_keys};

pub const PKG_INFO: &str = "PKG-INFO";

pub fn explain(check: &mut Check) -> Result<(), Unread> {
    check.generated(PKG_INFO, |check, text| {
        check_core(text.as_bytes(), check.label, check.declared)
    });
    let mut outcomes = vec![check.prove_version_file(|_| true), explain_pyproject(check)];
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

fn manifest_flaws(claimed: &Value, actual: &Value) -> Vec<Flaw> {
    differing_keys(claimed, actual).into_iter().map(|key| (Code::ChangedManifest, key)).collect()
}

fn explain_pyproject(check: &mut Check) -> Result<(), Unread> {
    let file = check.files.get(PYPROJECT).filter(|file| check.differs(file));
    let Some(content) = file.and_then(|file| file.content()) else { return Ok(()) };
    let original = check.commit.read(&check.config.full_path(PYPROJECT))?;
    let (mut claimed, mut actual) =
        (parse_toml(content), parse_toml(&original.unwrap_or_default()));
    let is_rewritten = check.config.backend == Backend::Pdm && check.config.version().is_none();
    if is_rewritten {
        for project in
            [&mut claimed, &mut actual].into_iter().filter_map(|side| side.get_mut("project"))
        {
            let Some(project) = project.as_object_mut() else { continue };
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
    if actual["tool"].is_null()
        && let Some(tables) =
            claimed.as_object_mut().filter(|_| check.config.backend == Backend::Pdm)
    {
        tables.retain(|name, table| name != "tool" || *table != json!({}));
    }
    let mut flaws = manifest_flaws(&claimed, &actual);
    if flaws.is_empty() && !matches!(check.config.backend, Backend::Pdm | Backend::Uv) {
        // Nothing rewrites it, so its bytes are the claim.
        return Ok(());
    } else if claimed.is_null() {
        flaws = vec![changed("syntax", "not TOML", ())];
    }
    check.settle(PYPROJECT, flaws);
    Ok(())
}

/// uv writes `pyproject.toml` anew, and keeps the commit's beside it.
fn explain_original_pyproject(check: &mut Check) -> Result<(), Unread> {
    const ORIGINAL: &str = "pyproject.toml.orig";
    if let Some(file) = check.files.get(ORIGINAL)
        && let Some(original) = check.commit.node(&check.config.full_path(PYPROJECT))?
        && is_copy(file, original.id)
    {
        check.answer(ORIGINAL, Answer::Proven);
        check.differences.count_as_shared();
    }
    Ok(())
}

/// setuptools writes the file anew, with an `[egg_info]` that adds nothing to the version.
fn explain_setup_cfg(check: &mut Check) -> Result<(), Unread> {
    let file = check.files.get(SETUP_CFG).filter(|file| check.differs(file));
    let Some(content) = file.and_then(|file| file.content()) else { return Ok(()) };
    let original = check.commit.read(&check.config.full_path(SETUP_CFG))?.unwrap_or_default();
    let (Some(mut claimed), Some(mut actual)) = (ini::parse(content), ini::parse(&original)) else {
        check.fail_whole_file(Code::ChangedManifest, SETUP_CFG, "cannot be parsed");
        return Ok(());
    };
    for (key, neutral) in [("tag_build", ""), ("tag_date", "0"), ("tag_svn_revision", "0")] {
        if claimed
            .entry("egg_info".into())
            .or_default()
            .get(key)
            .is_some_and(|value| value == neutral)
        {
            actual.entry("egg_info".into()).or_default().insert(key.into(), neutral.into());
        }
    }
    actual.entry("egg_info".into()).or_default();
    // Older versions write the keys in lower case.
    let lower_case = |(name, section): (&String, &ini::Section)| {
        (
            name.clone(),
            section.iter().map(|option| (option.0.to_lowercase(), option.1.clone())).collect(),
        )
    };
    let is_same = claimed == Ini::from_iter(actual.iter().map(lower_case));
    let flaws = if is_same { Vec::new() } else { manifest_flaws(&json!(claimed), &json!(actual)) };
    check.settle(SETUP_CFG, flaws);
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
    check.generated(&at(PKG_INFO), |check, text| {
        check_core(text.as_bytes(), check.label, check.declared)
    });
    check.generated(&at("requires.txt"), |check, text| {
        check_requires_txt(text, check.label, check.declared)
    });
    check
        .generated(&at("entry_points.txt"), |check, text| check_entry_points(text, check.declared));
    for name in ["top_level.txt", "zip-safe", "not-zip-safe"] {
        check.no_claim(&at(name), "it changes nothing that is installed");
    }
    for name in ["dependency_links.txt", "namespace_packages.txt"] {
        check.generated(&at(name), |_, text| wheel::check_blank(text));
    }
    let root = split_path(info).0;
    let [sources, file_list, version] =
        ["SOURCES.txt", "scm_file_list.json", "scm_version.json"].map(at);
    let files = check.files;
    let text = |path: &str| files.get(path).and_then(|file| text_of(file));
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
    let committed = check.listing.files.iter().filter_map(|file| str::from_utf8(&file.path).ok());
    let modules = committed.filter(|path| path.ends_with(".py") && below(path, root).is_some());
    let unlisted = modules.filter(|path| check.files.contains_key(path) && !listed.contains(path));
    flaws.extend(unlisted.map(|path| changed(path, (), "a module")));
    flaws
}

/// setuptools-scm works the version out from this record, and may write its values into code.
fn check_scm_version(check: &Check, record: &Value) -> Vec<Flaw> {
    let is_dynamic = check.config.version().is_none();
    let is_plain =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "./-_+".contains(c));
    let flaw = |(key, value): (&str, &Value)| {
        let actual = match key {
            "tag" if is_dynamic => {
                let is_same = value
                    .as_str()
                    .is_some_and(|version| is_same_version(version, &check.label.version));
                if is_same { value.clone() } else { json!(check.label.version) }
            }
            "distance" if is_dynamic => json!(0),
            "dirty" if is_dynamic => json!(false),
            _ if value.as_str().map_or(!value.is_array() && !value.is_object(), is_plain) => {
                value.clone()
            }
            _ => Value::Null,
        };
        (*value != actual).then(|| changed(key, value.clone(), actual))
    };
    entries(record).filter_map(flaw).collect()
}
