//! A project that lies below its Cargo workspace, or beside a crate that it needs.
//!
//! maturin packs the directory that holds them all. The crates keep their paths, and the files of
//! the Python project move from its *home* to the top.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;
use serde_json::{Value, json};

use super::{LOCK, MANIFEST, crate_directory, full_directory, packages};
use crate::ecosystem::cargo;
use crate::ecosystem::python::package::check::{Check, is_copy};
use crate::ecosystem::python::package::config::{
    Backend, Config, PKG_INFO, PYPROJECT, below, joined, outward, split_path,
};
use crate::source::{Answer, CommitFiles, DifferenceKind, Unread, parents};

/// The path in the commit of each moved file, by its path in the sdist.
pub type Moved<'a> = BTreeMap<&'a str, String>;

/// The keys that name a readme or a licence.
const TEXTS: [&str; 3] = ["/project/readme", "/project/readme/file", "/project/license/file"];

/// `config` is read from the project's own directory.
pub fn packed_directory(commit: &mut CommitFiles, config: &Config) -> Result<Vec<u8>, Unread> {
    let home = config.full_path("");
    if config.backend != Backend::Maturin || config.tool("maturin")["sdist-generator"] == "git" {
        return Ok(home);
    }
    let own = full_directory(config, &crate_directory(config));
    let mut needed = cargo::path_dependencies(commit, &own)?;
    needed.insert(cargo::workspace_root(commit, &own)?);
    let holds_all = |above: &&[u8]| needed.iter().all(|directory| directory.starts_with(above));
    Ok(parents(&home).rfind(holds_all).unwrap_or_default().to_vec())
}

/// Whatever no crate accounts for has to be from the project's home, so that no other file of the
/// commit can take its place.
pub fn moved_files<'a>(
    commit: &mut CommitFiles,
    config: &Config,
    paths: impl Iterator<Item = &'a str>,
) -> Result<Moved<'a>, Unread> {
    let mut moved = Moved::new();
    if config.home.is_empty() {
        return Ok(moved);
    }
    let packages = packages(commit, config)?;
    let is_in_package = |path: &str| packages.iter().any(|package| below(path, package).is_some());
    let texts = TEXTS.iter().filter_map(|pointer| config.pyproject.pointer(pointer)?.as_str());
    let texts = Vec::from_iter(texts.map(|path| config.resolve(path)));
    let [own, top] = [&crate_directory(config), ""].map(|path| full_directory(config, path));
    let needs_top = own == top || cargo::path_dependencies(commit, &own)?.contains(&top);
    for path in paths {
        let source = joined(&config.home, path);
        let is_pythons =
            path == PYPROJECT || is_in_package(&source) && config.has(commit, &source)?;
        // Cargo would take these for the top crate's own.
        let is_found_by_cargo =
            matches!(path.split('/').next(), Some("build.rs" | "src" | ".cargo"));
        let mut stays = [PKG_INFO, MANIFEST, LOCK].contains(&path)
            || is_in_package(path)
            || texts.iter().any(|text| text == path)
            || needs_top && (is_found_by_cargo || config.has(commit, path)?);
        for directory in outward(split_path(path).0) {
            stays = stays || config.has(commit, &joined(directory, MANIFEST))?;
        }
        if is_pythons || !stays {
            moved.insert(path, source);
        }
    }
    Ok(moved)
}

/// The paths in the commit of the sdist's files. A crate may also bring a moved file along at its
/// old path. That copy must be the commit's, and does not make up for the moved one.
pub fn shipped<'s, 'c: 's>(
    check: &mut Check<'c, '_, '_, '_>,
    moved: &'s Moved,
) -> Result<BTreeSet<&'s str>, Unread> {
    let (config, listing) = (check.config, check.listing);
    let sources = BTreeSet::from_iter(moved.values().map(String::as_str));
    let unmoved =
        Vec::from_iter(check.files.keys().copied().filter(|path| !moved.contains_key(path)));
    if !config.home.is_empty() {
        let mut must_move = packages(check.commit, config)?;
        must_move.retain(|package| below(package, &config.home).is_some());
        must_move.push(config.resolve(PYPROJECT));
        for path in unmoved.iter().filter(|path| !sources.contains(*path)) {
            if must_move.iter().any(|outer| below(path, outer).is_some())
                && let Some(node) = listing.blob_at(path.as_bytes())
            {
                check.differences.add_omission(path.as_bytes(), node);
            }
        }
        let commit = &mut *check.commit;
        check.differences.answer_each(|copy| {
            let path = copy.path.to_str_lossy();
            let (DifferenceKind::Extra, Some(file)) = (&copy.kind, copy.in_archive) else {
                return Ok(Answer::Stands);
            };
            let original = commit.node(&config.full_path(&path))?;
            Ok(Answer::proven_if(original.is_some_and(|node| is_copy(file, node.id))))
        })?;
    }
    Ok(sources.into_iter().chain(unmoved).collect())
}

/// Gives the commit's `pyproject` the paths that hold from the top of the sdist.
pub fn move_pyproject(config: &Config, pyproject: &mut Value) {
    for pointer in TEXTS {
        if let Some(Value::String(path)) = pyproject.pointer_mut(pointer)
            && path.split('/').any(|name| name == "..")
        {
            *path = config.resolve(path);
        }
    }
    let table = |parent: &mut Value, key| {
        parent.as_object_mut().map(|parent| parent.entry(key).or_insert(json!({})).is_object())
    };
    if table(pyproject, "tool") != Some(true)
        || table(&mut pyproject["tool"], "maturin") != Some(true)
    {
        return;
    }
    let settings = &mut pyproject["tool"]["maturin"];
    settings["manifest-path"] = joined(&crate_directory(config), MANIFEST).into();
    if let Some(Value::String(source)) = settings.get_mut("python-source") {
        let resolved = config.resolve(source);
        match below(&resolved, &config.home).unwrap_or(&resolved) {
            "" => {}
            path => *source = path.into(),
        }
    }
}
