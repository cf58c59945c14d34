//! Which spellings mean the same name, or the same version.

use pep440_rs::Version;

use crate::ecosystem::names::is_plain_name;
use crate::policy::Registry;

pub const REGISTRY: &Registry = &Registry {
    prefix: "pypi:",
    normal_name,
    is_name: is_plain_name,
    is_version,
    is_locked_version,
};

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
