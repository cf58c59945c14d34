//! Chooses the releases whose built or omitted files get one line, in place of a line each.

use std::collections::{BTreeMap, BTreeSet};

use super::{LineKey, Matcher, key_of, release_key};
use crate::finding::{Code, Finding};

/// Up to so many files or keys keep their own lines, which outlast a release that does not change them.
const FEW: usize = 3;
/// What is missing is a change to the source, so such files keep their lines for as long as one would read them.
const FEW_MISSING: usize = 20;

/// The lines on releases that should stand for their share of `findings`.
pub fn folded<'a>(findings: &[&'a Finding], matcher: &Matcher) -> BTreeSet<LineKey<'a>> {
    let mut pins: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for finding in findings {
        if let Some((release, own)) = release_key(finding).zip(finding.fingerprint.as_deref()) {
            pins.entry(release).or_default().insert(key_of(finding.code, own));
        }
    }
    pins.retain(|release, pins| {
        // A file that differs from wheel to wheel will differ in the next release too.
        let paths = BTreeSet::from_iter(pins.iter().map(|&(_, _, path, _)| path));
        let few = if release.1 == Code::MissingFile.name() { FEW_MISSING } else { FEW };
        pins.len() > few || paths.len() < pins.len() || matcher.exact.contains_key(release)
    });
    pins.into_keys().collect()
}
