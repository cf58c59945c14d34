//! The install scripts, commands and dependencies of an sdist or a wheel, and a wheel's platform.

use std::collections::{BTreeSet, HashMap};

use gix::bstr::ByteSlice;

use super::names::normal_name;
use super::package::headers::Headers;
use crate::ecosystem::outline::{Contents, Feature, Outline, Outlining, Platform};
use crate::ecosystem::toml_json::parse_toml;
use crate::report::ChangeKind;

pub const OUTLINING: Outlining = Outlining { outline, platform_in_name };

fn outline(contents: &Contents) -> Outline {
    let named_in = contents.label.named_in.to_str_lossy();
    let metadata = Headers::parse(contents.content(&named_in).unwrap_or_default());
    let requirements = metadata.all("requires-dist");
    let mut features = Vec::from_iter(requirements.map(|text| dependency("Requires-Dist", text)));

    let Some(stem) = named_in.strip_suffix(".dist-info/METADATA") else {
        let project = parse_toml(contents.content("pyproject.toml").unwrap_or_default());
        let tools = project["build-system"]["requires"].as_array().into_iter().flatten();
        let tools = tools.filter_map(|tool| tool.as_str());
        features.extend(tools.map(|text| dependency("build-system.requires", text)));
        return Outline { features, roles: contents.roles(role_in_sdist), ..Outline::default() };
    };
    let info = |name| contents.content(&format!("{stem}.dist-info/{name}")).unwrap_or_default();
    features.extend(entry_points(&info("entry_points.txt").to_str_lossy()));
    Outline {
        features,
        roles: contents.roles(role_in_wheel),
        overwriting: overwriting(contents),
        platform: platform(Headers::parse(info("WHEEL")).all("tag")),
        versioned_stem: Some(format!("{stem}.")),
        has_no_code: false,
    }
}

/// One that only an extra needs has a key of its own, so that it is new once all need it.
fn dependency(field: &str, requirement: &str) -> Feature {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let name = requirement.trim().split(|c| !is_in_name(c)).next().unwrap_or_default();
    let is_optional = requirement.split_once(';').is_some_and(|split| split.1.contains("extra"));
    let key = format!("{field}.{}{}", normal_name(name), if is_optional { " (extra)" } else { "" });
    Feature::new(ChangeKind::Dependency, key, requirement)
}

fn entry_points(text: &str) -> Vec<Feature> {
    let (mut features, mut group) = (Vec::new(), "");
    for line in text.lines().map(str::trim) {
        if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            group = name;
        } else if let Some((name, target)) = line.split_once('=') {
            let key = format!("{group}.{}", name.trim());
            features.push(Feature::new(ChangeKind::Command, key, target.trim()));
        }
    }
    features
}

fn role_in_sdist(path: &str) -> Option<ChangeKind> {
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
    match (directory, name) {
        ("", "setup.py" | "hatch_build.py" | "pdm_build.py" | "build.py")
        | (_, "build.rs" | "meson.build" | "cmakelists.txt") => Some(ChangeKind::InstallScript),
        ("", "pyproject.toml" | "setup.cfg" | "manifest.in") | (_, "cargo.toml") => {
            Some(ChangeKind::Manifest)
        }
        _ if directory.ends_with(".cargo") => Some(ChangeKind::Manifest),
        _ if runs_at_start(path) => Some(ChangeKind::InstallScript),
        _ => role_in_either(path),
    }
}

fn role_in_wheel(path: &str) -> Option<ChangeKind> {
    match path.split_once('/') {
        _ if runs_at_start(path) => Some(ChangeKind::InstallScript),
        Some((top, inner)) if top.ends_with(".data") && inner.starts_with("scripts/") => {
            Some(ChangeKind::Command)
        }
        _ => role_in_either(path),
    }
}

/// A wheel has several ways into `site-packages`, and the last file to arrive wins.
fn overwriting(contents: &Contents) -> BTreeSet<Vec<u8>> {
    let (mut by_target, mut overwriting) = (HashMap::<_, Vec<_>>::new(), BTreeSet::new());
    for &path in contents.files.keys() {
        let lower_case = path.to_str_lossy().to_lowercase();
        let target = match Vec::from_iter(lower_case.splitn(3, '/'))[..] {
            [top, "purelib" | "platlib", inner] if top.ends_with(".data") => inner,
            [top, "data", inner] if top.ends_with(".data") && inner.contains("-packages/") => {
                overwriting.insert(path.to_vec());
                continue;
            }
            _ => &lower_case,
        };
        by_target.entry(target.to_owned()).or_default().push(path.to_vec());
    }
    overwriting.extend(by_target.into_values().filter(|paths| paths.len() > 1).flatten());
    overwriting
}

fn role_in_either(path: &str) -> Option<ChangeKind> {
    let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in_info = directory.ends_with(".dist-info") || directory.ends_with(".egg-info");
    let is_obeyed = matches!(name, "metadata" | "wheel" | "entry_points.txt" | "requires.txt");
    if path == "pkg-info" || is_in_info && (is_obeyed || name == "pkg-info") {
        return Some(ChangeKind::Manifest);
    }
    // Python never imports a stub.
    name.ends_with(".pyi").then_some(ChangeKind::Data)
}

/// Whether Python runs it unasked, in `site-packages`. A wheel's data can lead there from any depth.
fn runs_at_start(path: &str) -> bool {
    let mut stems = path.split('/').filter_map(|name| name.split('.').next());
    path.ends_with(".pth") || stems.any(|stem| matches!(stem, "sitecustomize" | "usercustomize"))
}

fn platform_in_name(name: &str) -> Option<Platform> {
    let Some(stem) = name.strip_suffix(".whl") else {
        return name.ends_with(".tar.gz").then(Platform::default);
    };
    let (tags_at, _) = stem.rmatch_indices('-').nth(2)?;
    Some(platform([&stem[tags_at + 1..]].into_iter()))
}

/// Each part of a tag may list several values, as in `py2.py3-none-any`.
fn platform<'a>(tags: impl Iterator<Item = &'a str>) -> Platform {
    /// Real tags list a few, and the combinations of many would not fit in memory.
    const MOST: usize = 8;
    let without_version = |word: &'a str| word.trim_end_matches(|c: char| c.is_ascii_digit());
    let mut platform = Platform::default();
    for tag in tags {
        let [pythons, abi, systems] = Vec::from_iter(tag.split('-'))[..] else { continue };
        for python in pythons.split('.').take(MOST) {
            for system in systems.split('.').take(MOST) {
                let mut words = system.split('_');
                let kernel = without_version(words.next().unwrap_or_default());
                let machine = words.skip_while(|word| without_version(word).is_empty());
                let (language, machine) = (without_version(python), String::from_iter(machine));
                platform.tags.insert(format!("{python}-{abi}-{system}"));
                platform.families.insert(format!("{language}-{abi}-{kernel}-{machine}"));
            }
        }
    }
    platform
}
