//! Wheels: where each file comes from, and what the `.dist-info` says.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use gix::bstr::ByteSlice;
use serde_json::Value;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::check::{Check, Flaw, changed, is_copy};
use super::config::{Backend, Config, PKG_INFO, PYPROJECT, SETUP_PY, below, outward, split_path};
use super::headers::Headers;
use super::layout::{DATA, WheelLayout, is_module};
use super::metadata::{check_blank, check_core, check_entry_points};
use super::selection::top_name;
use super::setup_py::Setting;
use super::{from_above, placeholder};
use crate::ecosystem::python::names::{is_same_version, normal_name};
use crate::finding::{Code, Finding};
use crate::source::{Answer, ArchiveFile, CommitFiles, Difference, DifferenceKind, Unread};
use crate::text::{hex, quoted};

const SBOMS: &str = "sboms";

/// The path in the commit of each file of a wheel that has one, by its path in the wheel.
pub type Sources<'a> = BTreeMap<&'a str, String>;

/// `info` is the name of the `.dist-info` directory.
pub fn sources<'a>(
    commit: &mut CommitFiles,
    config: &Config,
    layout: &WheelLayout,
    info: &str,
    paths: impl Iterator<Item = &'a str>,
) -> Result<Sources<'a>, Unread> {
    let data = data_directory(info);
    let mut sources = Sources::new();
    // The root, `purelib` and `platlib` need not be one directory, so a package lies in only one.
    let mut homes = BTreeMap::new();
    let (in_data, at_root): (Vec<_>, Vec<_>) = paths.partition(|path| below(path, &data).is_some());
    for path in at_root.into_iter().chain(in_data) {
        let in_data = below(path, &data);
        // uv is told what to put in `purelib` and `platlib` as it is for other data.
        let is_data = in_data.is_some() && config.backend == Backend::Uv;
        let source = if let Some(inside) = below(path, info) {
            let sbom = below(inside, SBOMS).and_then(|name| layout.sbom(name));
            sbom.or(licence_source(inside)).map(String::from)
        } else if let Some(inner) = import_path(path, &data).filter(|_| !is_data) {
            let home = &path[..path.len() - inner.len()];
            let is_at_home = *homes.entry(top_name(inner)).or_insert(home) == home;
            layout.source_of(commit, config, inner)?.filter(|_| is_at_home)
        } else {
            let Some(inside) = in_data else { continue };
            layout.source_of(commit, config, &format!("{DATA}/{inside}"))?
        };
        sources.extend(source.map(|source| (path, source)));
    }
    Ok(sources)
}

fn data_directory(info: &str) -> String {
    format!("{}{DATA}", info.trim_end_matches(".dist-info"))
}

/// The path under `site-packages` of the file at `path`, if it is installed there.
fn import_path<'a>(path: &'a str, data: &str) -> Option<&'a str> {
    let inner = match below(path, data) {
        Some(inside) => below(inside, "purelib").or(below(inside, "platlib"))?,
        None => path,
    };
    below(inner, DATA).is_none().then_some(inner)
}

/// The files of the commit that the wheel has where Python imports them. One that it has only as a
/// licence, a script or data counts as missing from its package.
pub fn importable<'s>(check: &mut Check, info: &str, sources: &'s Sources) -> BTreeSet<&'s str> {
    let data = data_directory(info);
    let (importable, others): (Vec<_>, Vec<_>) = sources
        .iter()
        .partition(|(path, _)| below(path, info).is_none() && import_path(path, &data).is_some());
    let importable = BTreeSet::from_iter(importable.into_iter().map(|source| source.1.as_str()));
    let others = BTreeSet::from_iter(others.into_iter().map(|source| source.1.as_str()));
    for file in &check.listing.files {
        let path = &*file.path.to_str_lossy();
        if others.contains(path) && !importable.contains(path) && is_module(path) {
            check.differences.add_omission(&file.path, file.node);
        }
    }
    importable
}

/// Where the file at `path` in a `.dist-info` is from, if it can only be a licence.
fn licence_source(path: &str) -> Option<&str> {
    let name = path.to_ascii_uppercase();
    let words = ["LICEN", "COPYING", "COPYRIGHT", "NOTICE", "AUTHORS"];
    let beside_metadata = !path.contains('/') && words.iter().any(|word| name.contains(word));
    let source = below(path, "licenses").or(below(path, "license_files"));
    source.or(beside_metadata.then_some(path)).filter(|source| !is_module(source))
}

pub fn explain(check: &mut Check, info: &str, sources: &Sources) -> Result<(), Unread> {
    let at = |name: &str| format!("{info}/{name}");
    check.generated(&at("METADATA"), |check, text| {
        let mut flaws = check_core(check, text);
        let (name, version) =
            info.trim_end_matches(".dist-info").split_once('-').unwrap_or_default();
        let (own_name, own_version) = (&check.label.name, &check.label.version);
        if normal_name(name) != normal_name(own_name) || !is_same_version(version, own_version) {
            flaws.push(changed("directory", info, format!("{own_name}-{own_version}.dist-info")));
        }
        flaws
    });
    // One that only requires other projects has nothing else to share with its commit.
    if check.files.keys().all(|path| below(path, info).is_some()) {
        check.differences.count_as_shared();
    }
    check.generated(&at("entry_points.txt"), check_entry_points);
    if check.layout.takes_top_of_sdist() && check.files.contains_key(PKG_INFO) {
        check.generated(PKG_INFO, check_core);
    }
    check.generated(&at("WHEEL"), |_, text| check_wheel_file(text));
    check.pass_inert(info, &["top_level.txt", "zip-safe", "DESCRIPTION.rst"]);
    check.generated(&at("dependency_links.txt"), check_blank);
    check.generated(&at("namespace_packages.txt"), check_blank);
    let is_placed =
        |file: &ArchiveFile| file.name.to_str().is_ok_and(|path| sources.contains_key(path));
    let outcomes = [
        prove_copies(check, info, sources),
        from_above::prove(check, is_placed),
        placeholder::prove_modules(check, is_placed),
        check.prove_version_file(|file| is_placed(file) && !file.name.starts_with(info.as_bytes())),
        check_record(check, &at("RECORD")),
    ];
    report_unplaced(check, info, sources);
    report_unproven_selection(check, info, sources);
    check.single_out_metadata();
    outcomes.into_iter().collect()
}

fn check_wheel_file(text: &str) -> Vec<Flaw> {
    let headers = Headers::parse(text.as_bytes());
    let unknown = headers.fields.iter().filter(|(name, value)| match name.as_str() {
        "wheel-version" => value.trim() != "1.0",
        name => !matches!(name, "generator" | "root-is-purelib" | "tag" | "build"),
    });
    unknown.map(|(name, value)| changed(name, value.trim(), ())).collect()
}

/// Proves what the comparison by path cannot: second copies, files from outside the directory,
/// licences that lost their directory, and scripts with a first line for the installer to fill.
fn prove_copies(check: &mut Check, info: &str, sources: &Sources) -> Result<(), Unread> {
    let is_committed = check.has_content_of(|node| node.mode.is_regular_file());
    let Check { commit, config, differences, .. } = check;
    let mut is_proven = |difference: &Difference| {
        let Some(file) = difference.in_archive else { return Ok(false) };
        let Some((path, source)) = sources.get_key_value(&*file.name.to_str_lossy()) else {
            return Ok(false);
        };
        let is_licence = below(path, info).is_some_and(|inside| below(inside, SBOMS).is_none());
        let is_script = split_path(path).0.ends_with(".data/scripts");
        if matches!(difference.kind, DifferenceKind::ExecutableBit) {
            return Ok(is_script);
        }
        let node = commit.node(&config.full_path(source))?;
        let Some(node) = node.filter(|node| node.mode.is_regular_file()) else {
            return Ok(is_licence && is_committed(file));
        };
        let rest = |script: &[u8]| script.split_once_str("\n").map(|split| split.1.to_vec());
        match file.content() {
            _ if is_copy(file, node.id) => Ok(!is_script || file.is(node.id)),
            Some(script) if is_script => {
                let original = commit.blob(node.id)?;
                Ok(rest(script) == rest(&original) && is_rewritten_line(script, &original))
            }
            _ => Ok(false),
        }
    };
    differences.answer_each(|difference| is_proven(difference).map(Answer::proven_if))
}

/// Whether the first line of `script` is `#!python` with the arguments of the original's.
fn is_rewritten_line(script: &[u8], original: &[u8]) -> bool {
    let [new, old] = [script, original].map(|text| text.lines().next().unwrap_or_default());
    let Some((_, after)) = old.split_once_str("python").filter(|_| old.starts_with(b"#!")) else {
        return false;
    };
    let arguments = after.trim_start_with(|c| c.is_ascii_digit() || c == '.');
    new.strip_prefix(b"#!python").is_some_and(|rest| rest.is_empty() || rest == arguments)
}

/// A file that no rule puts in the wheel is a finding even where the commit has it at that path.
fn report_unplaced(check: &mut Check, info: &str, sources: &Sources) {
    let differing = BTreeSet::from_iter(check.differing().map(|file| file.name.clone()));
    let is_committed = check.has_content_of(|_| true);
    for (&path, file) in check.files {
        // "Not in the commit" would puzzle whoever sees the same file there.
        let is_moved = file.digest().is_some_and(|digest| digest.size > 0)
            && is_committed(file)
            && !path.to_ascii_lowercase().contains("-info/");
        if !sources.contains_key(path)
            && below(path, info).is_none()
            && (is_moved || !differing.contains(path.as_bytes()))
        {
            let what = "is in the wheel, though the commit's configuration does not put it there";
            check.fail_whole_file(Code::ExtraFile, path, what);
        }
    }
}

/// Where code chooses the packages, any but the project's own could be a stub or a tool of the
/// commit that would hide another project once installed.
fn report_unproven_selection(check: &mut Check, info: &str, sources: &Sources) {
    let settings = &check.layout.setuptools;
    let is_computed = [&settings.packages, &settings.py_modules].contains(&&Setting::Computed);
    if !is_computed && check.config.backend != Backend::Unknown {
        return;
    }
    let data = data_directory(info);
    let modules = sources.keys().filter(|path| is_module(path) && below(path, info).is_none());
    let mut names =
        BTreeSet::from_iter(modules.filter_map(|path| import_path(path, &data)).map(top_name));
    let own_name = &check.layout.own_name;
    // As `yaml` does for `PyYAML`, and `glow/lamp` for `lamp` or `glow-lamp`.
    let spells_own = |name: &&str| {
        let name = name.to_ascii_lowercase();
        let is_own_path = |path: &&str| {
            let mut above = outward(path.trim_end_matches(".py"));
            above.any(|one| {
                one.replace('/', "_").eq_ignore_ascii_case(own_name)
                    && top_name(one).eq_ignore_ascii_case(&name)
            }) || below(path, &format!("{name}/{own_name}")).is_some()
        };
        matches!(own_name.strip_suffix(&name), Some("" | "py" | "py_" | "python_"))
            || matches!(own_name.strip_prefix(&name), Some("_py" | "_python"))
            || sources.keys().any(is_own_path)
    };
    if names.len() > 1 || !names.iter().all(spells_own) {
        names.retain(|name| !name.eq_ignore_ascii_case(own_name));
        let path = if check.config.setup_py.is_some() { SETUP_PY } else { PYPROJECT };
        let (_, flaw) = changed("packages", Value::from_iter(names.iter().copied()), ());
        let names = Vec::from_iter(names.into_iter().map(quoted)).join(", ");
        let message = format!(
            "the wheel installs {names}, and only running the build would tell if it should"
        );
        let finding =
            flaw.into_finding(Code::UnprovenMetadata, &check.listing.shown(path.as_bytes()));
        check.differences.add(path.as_bytes(), None, Finding { message, ..finding });
    }
}

/// Uninstalling removes whatever `RECORD` lists, so an entry too many is no less a flaw.
fn check_record(check: &mut Check, record: &str) -> Result<(), Unread> {
    let Some(text) = check.text(record) else { return Ok(()) };
    let (mut flaws, mut outcome) = (Vec::new(), Ok(()));
    let (files, mut unlisted) = (check.files, check.files.clone());
    let has_files_under =
        |path: &str| files.range(path..).next().is_some_and(|file| file.0.starts_with(path));
    let mut reader = csv::ReaderBuilder::new();
    let rows = reader.has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records();
    for row in rows.map(Result::unwrap_or_default) {
        // hatchling names the files of the package `.` in this way.
        let path = row.get(0).unwrap_or_default().trim_start_matches("./");
        let claimed =
            Vec::from_iter(row.iter().skip(1).map(|cell| cell.trim_end_matches('='))).join(",");
        let actual = match unlisted.remove(path) {
            Some(_) if path == record => Some(",".to_owned()),
            Some(file) => match record_entry(check.commit, file, &claimed) {
                Ok(None) => continue,
                Ok(entry) => entry,
                Err(unread) => {
                    outcome = Err(unread);
                    continue;
                }
            },
            None if path.ends_with('/') && has_files_under(path) => continue,
            None => None,
        };
        if actual.as_ref() != Some(&claimed) {
            flaws.push(changed(path, claimed, actual));
        }
    }
    flaws.extend(unlisted.keys().map(|path| changed(path, Value::Null, "a file of the wheel")));
    let shown = check.listing.shown(record.as_bytes());
    let describe = |(code, flaw): Flaw| {
        let (record, path) = (quoted(&shown), quoted(&flaw.key));
        let message = match (&flaw.claimed, &flaw.actual) {
            (Value::Null, _) => format!("{record} does not list {path}"),
            (_, Value::Null) => {
                format!("{record} lists {path} twice, or the wheel lacks that file")
            }
            _ => format!(
                "{record} does not give the size and the SHA-256, SHA-384 or SHA-512 of {path}"
            ),
        };
        Finding { message, ..flaw.into_finding(code, &shown) }
    };
    check.answer(record, Answer::proven_unless(flaws.into_iter().map(describe)));
    outcome
}

/// The hash, by SHA-256 unless `claimed` names a stronger one, and the size. A file that gives none
/// is not the commit's, and has its own finding.
fn record_entry(
    commit: &mut CommitFiles,
    file: &ArchiveFile,
    claimed: &str,
) -> Result<Option<String>, Unread> {
    let Some(digest) = file.digest() else { return Ok(None) };
    type Hash = fn(&[u8]) -> Vec<u8>;
    let (name, hash): (_, Hash) = match claimed.split('=').next() {
        Some("sha384") => ("sha384", |bytes| Sha384::digest(bytes).to_vec()),
        Some("sha512") => ("sha512", |bytes| Sha512::digest(bytes).to_vec()),
        _ => ("sha256", |bytes| Sha256::digest(bytes).to_vec()),
    };
    let blob = digest.id(commit.reader.repo().hash_kind());
    let hash = match (digest.sha256, &digest.content) {
        (Some(hash), _) if name == "sha256" => hash.as_bytes().to_vec(),
        (_, Some(content)) => hash(content),
        _ if digest.is_known || commit.reader.has_at_hand(blob) => hash(&commit.blob(blob)?),
        _ => return Ok(None),
    };
    // Some backends write the hash in hexadecimal.
    let hash = match claimed.len() > 2 * hash.len() {
        true => hex(&hash),
        false => URL_SAFE_NO_PAD.encode(hash),
    };
    Ok(Some(format!("{name}={hash},{}", digest.size)))
}
