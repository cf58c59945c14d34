//! Which spellings mean the same name, or the same version.

use pep440_rs::Version;

use crate::ecosystem::names::is_plain_name;
use crate::policy::Registry;
use crate::source::Versioning;

pub const REGISTRY: &Registry = &Registry {
    prefix: "pypi:",
    normal_name,
    is_name: is_plain_name,
    is_version,
    is_locked_version,
};

pub const VERSIONING: Versioning = Versioning { name: "PEP 440", normal: normal_version };

/// As PEP 440 spells it, and without final zeros, since 1.2.0 is 1.2.
fn normal_version(text: &str) -> Option<String> {
    let version: Version = text.parse().ok()?;
    let last = version.release().iter().rposition(|&number| number != 0).unwrap_or(0);
    let release = version.release()[..=last].to_vec();
    Some(version.with_release(release).to_string())
}

/// As PEP 503 has it.
pub fn normal_name(name: &str) -> String {
    let words = name.trim().split(['-', '_', '.']).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-").to_ascii_lowercase()
}

pub fn is_same_version(a: &str, b: &str) -> bool {
    a == b || a.parse::<Version>().is_ok_and(|a| b.parse().is_ok_and(|b: Version| a == b))
}

pub fn is_version(text: &str) -> bool {
    text.parse::<Version>().is_ok()
}

/// `==1.0` matches 1.0+cpu too.
fn is_locked_version(locked: &str, own: &str) -> bool {
    let public = own.split('+').next().filter(|_| !locked.contains('+'));
    is_same_version(locked, public.unwrap_or(own))
}
