//! The release that installers take a file for, by its name alone.

use crate::ecosystem::python::names::{is_same_version, is_version, normal_name};
use crate::source::{Identity, Label};

/// `stem` is a file's name without the ending of an archive, unless that is `.whl`.
pub fn identify(stem: &str, label: &Label) -> Identity {
    let release = match stem.strip_suffix(".whl") {
        Some(stem) => of_wheel(stem),
        None => of_sdist(stem, &label.name),
    };
    // Older tools write `_` for the `+`, the `!` or the `-` of a version.
    let escaped = |version: &str| version.replace(['+', '!', '-'], "_");
    match release {
        None => Identity::Nothing,
        Some((name, _)) if normal_name(name) != normal_name(&label.name) => {
            Identity::OtherName(name.into())
        }
        Some((_, version))
            if is_same_version(version, &label.version) || version == escaped(&label.version) =>
        {
            Identity::Same
        }
        Some((_, version)) => Identity::OtherVersion(version.into()),
    }
}

/// Three tags follow the version, and perhaps a build tag before those.
fn of_wheel(stem: &str) -> Option<(&str, &str)> {
    match Vec::from_iter(stem.split('-'))[..] {
        [name, version, _, _, _] | [name, version, _, _, _, _] => Some((name, version)),
        _ => None,
    }
}

/// Both parts may have hyphens. After another name, a bare number such as that of `download-2` is
/// no version.
fn of_sdist<'a>(stem: &'a str, own_name: &str) -> Option<(&'a str, &'a str)> {
    let splits = stem.match_indices('-').map(|(at, _)| (&stem[..at], &stem[at + 1..]));
    let mut releases = splits.filter(|(_, version)| is_version(version));
    let own = releases.clone().find(|(name, _)| normal_name(name) == normal_name(own_name));
    own.or_else(|| releases.find(|(_, version)| version.contains('.')))
}
