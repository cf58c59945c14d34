//! Compares each file of metadata with what the commit declares.

use std::collections::{BTreeMap, BTreeSet};

use pep440_rs::Version;
use serde_json::Value;

use super::check::{Check, Flaw, changed};
use super::config::Backend;
use super::declared::EntryPoints;
use super::headers::{Headers, is_line_break};
use super::requirement::{Requirement, expand_own_extras, normal_specifiers};
use crate::ecosystem::python::names::{is_same_version, normal_name};
use crate::finding::Code;

const REQUIRES_DIST: &str = "Requires-Dist";
const REQUIRES_PYTHON: &str = "Requires-Python";

/// All values together, so that a fingerprint on them holds neither with one more nor with one less.
fn unproven(key: &str, values: BTreeSet<String>) -> Option<Flaw> {
    let flaw = |values| changed(key, Value::from_iter(values), Value::Null).1;
    (!values.is_empty()).then(|| (Code::UnprovenMetadata, flaw(values)))
}

/// For the values that only the build would give, unless they are just what `setup.py` spells out.
fn unless_spelled_out(
    key: &str,
    values: BTreeSet<String>,
    spelled: Option<BTreeSet<String>>,
) -> Option<Flaw> {
    if spelled.as_ref() == Some(&values) {
        return None;
    }
    let expected = spelled.map_or("what setup.py works out".into(), listed);
    unproven(key, values).or(Some((Code::UnprovenMetadata, changed(key, (), expected).1)))
}

/// Null for none, and one value without a list around it.
fn listed(values: impl IntoIterator<Item = impl ToString>) -> Value {
    let values = BTreeSet::from_iter(values.into_iter().map(|value| value.to_string()));
    match &Vec::from_iter(values)[..] {
        [] => Value::Null,
        [only] => only.as_str().into(),
        several => several.into(),
    }
}

/// `METADATA` or `PKG-INFO`.
pub fn check_core(check: &Check, text: &str) -> Vec<Flaw> {
    let (headers, Check { label, declared, .. }) = (Headers::parse(text.as_bytes()), check);
    let mut flaws = Vec::new();
    if let Some(line) = &headers.ambiguous {
        flaws.push(changed("a line that installers read in different ways", &**line, ()));
    }
    let mut require_one = |key, actual: &str, is_same: &dyn Fn(&str) -> bool| {
        let values = Vec::from_iter(headers.all(key));
        if !matches!(values[..], [only] if is_same(only)) {
            flaws.push(changed(key, listed(values), actual));
        }
    };
    require_one("Name", &label.name, &|name| normal_name(name) == normal_name(&label.name));
    require_one("Version", &label.version, &|version| is_same_version(version, &label.version));

    // Installers build such an sdist to learn the field, and older backends do not write it.
    let is_old =
        |format: &str| format.parse().is_ok_and(|version: Version| version < Version::new([2, 2]));
    let is_left_open = |field: &str| {
        check.is_sdist()
            && headers.first(field).is_none()
            && (headers.all("Metadata-Version").all(is_old)
                || headers.all("Dynamic").any(|dynamic| dynamic.eq_ignore_ascii_case(field)))
    };
    match declared.requires_python.as_deref() {
        Some("") => {
            let ranges = headers.all(REQUIRES_PYTHON).filter(|range| !range.is_empty());
            flaws.extend(ranges.map(|range| changed(REQUIRES_PYTHON, range, ())));
        }
        Some(range) if !is_left_open(REQUIRES_PYTHON) => {
            // Backends only reorder one that is no longer valid, such as `>=3.6.*`.
            let parts = |text: &str| listed(text.replace(' ', "").split(','));
            let normal = |text: &str| normal_specifiers(text).ok_or_else(|| parts(text));
            require_one(REQUIRES_PYTHON, range, &|other| normal(other) == normal(range));
        }
        _ => {}
    }
    for key in ["Provides-Dist", "Obsoletes-Dist"] {
        flaws.extend(unproven(key, headers.all(key).map(String::from).collect()));
    }

    let lines = headers.all(REQUIRES_DIST);
    let claimed = BTreeSet::from_iter(lines.flat_map(|line| Requirement::parse(line, None)));

    if is_left_open(REQUIRES_DIST) {
        return flaws;
    }
    // pip skips the requirements of an extra that is not provided.
    let provided = BTreeSet::from_iter(headers.all("Provides-Extra").map(normal_name));
    let spelled_out =
        declared.spelled_out.requirements.iter().flat_map(|all| all.intersection(&claimed));
    let needed = declared
        .requirements
        .iter()
        .chain(spelled_out)
        .filter_map(|requirement| requirement.extra.as_ref());
    let lacking = listed(needed.filter(|extra| !provided.contains(*extra)));
    if !lacking.is_null() {
        flaws.push(changed("Provides-Extra", (), lacking));
    }
    flaws.extend(check_requirements(check, &claimed));
    flaws
}

/// The `requires.txt` of an egg-info.
pub fn check_requires_txt(check: &Check, text: &str) -> Vec<Flaw> {
    let (mut claimed, mut section) = (BTreeSet::new(), "");
    for line in text.split(is_line_break).map(str::trim).filter(|line| !line.is_empty()) {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(name) => section = name,
            None => claimed.extend(Requirement::parse_in_section(line, section)),
        }
    }
    check_requirements(check, &claimed)
}

fn check_requirements(check: &Check, claimed: &BTreeSet<Requirement>) -> Vec<Flaw> {
    let (name, declared) = (normal_name(&check.label.name), check.declared);
    let expanded = |all: &BTreeSet<Requirement>| {
        let all = expand_own_extras(all, &name);
        match check.config.backend {
            Backend::Uv => all.iter().map(Requirement::spelled_by_uv).collect(),
            _ => all,
        }
    };
    let [claimed, actual] = [claimed, &declared.requirements].map(expanded);
    let is_computed =
        |requirement: &Requirement| declared.computes(requirement) && !actual.contains(requirement);
    let (computed, claimed): (BTreeSet<_>, _) = claimed.into_iter().partition(is_computed);
    let mut by_name: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
    for only in claimed.symmetric_difference(&actual) {
        by_name.entry(&only.name).or_default()[usize::from(actual.contains(only))].push(only);
    }
    let flaws = by_name.into_iter().map(|(name, [claimed, actual])| {
        changed(&format!("{REQUIRES_DIST}.{name}"), listed(claimed), listed(actual))
    });
    let texts = |all: BTreeSet<Requirement>| all.iter().map(Requirement::to_string).collect();
    let spelled_out = declared.spelled_out.requirements.as_ref().map(expanded).map(texts);
    flaws.chain(unless_spelled_out(REQUIRES_DIST, texts(computed), spelled_out)).collect()
}

/// For a list that is empty unless `setup.py` fills it.
pub fn check_blank(_: &Check, text: &str) -> Vec<Flaw> {
    let lines = Vec::from_iter(text.split_whitespace());
    Vec::from_iter((!lines.is_empty()).then(|| changed("entries", lines, ())))
}

/// `text` is that of `entry_points.txt`, and empty without one.
pub fn check_entry_points(Check { declared, .. }: &Check, text: &str) -> Vec<Flaw> {
    let (claimed, actual) = (EntryPoints::parse(text).0, &declared.entry_points.0);
    let (mut flaws, mut computed) = (Vec::new(), BTreeSet::new());
    let lines = |(group, name): &(String, String), targets: &BTreeSet<String>| {
        Vec::from_iter(targets.iter().map(|one| format!("[{group}] {name} = {one}")))
    };
    for key @ (group, name) in BTreeSet::from_iter(claimed.keys().chain(actual.keys())) {
        match (claimed.get(key), actual.get(key)) {
            (claimed, actual) if claimed == actual => {}
            (Some(targets), None) if declared.computes_group(group) => {
                computed.extend(lines(key, targets));
            }
            (claimed, actual) => {
                let [claimed, actual] =
                    [claimed, actual].map(|side| listed(side.into_iter().flatten()));
                flaws.push(changed(&format!("{group}.{name}"), claimed, actual));
            }
        }
    }
    let all_lines = |all: &EntryPoints| all.0.iter().flat_map(|(key, to)| lines(key, to)).collect();
    let spelled_out = declared.spelled_out.entry_points.as_ref().map(all_lines);
    flaws.extend(unless_spelled_out("entry-points", computed, spelled_out));
    flaws
}
