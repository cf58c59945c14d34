//! The lines of a `go.sum`, grouped by the version that they hash.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::REGISTRY;
use super::claims::Sum;
use crate::lock::{Entry, Refusal, limit_entries};

/// A module, and one of its versions.
pub type Release<'a> = (&'a str, &'a str);

pub type Versions<'a> = BTreeMap<Release<'a>, Lines>;

/// The lines of one version.
#[derive(Default)]
pub struct Lines {
    pub of_files: Vec<Sum>,
    pub of_go_mod: Vec<Sum>,
}

/// With an entry for each line that cannot be read.
pub fn versions_in(text: &str) -> Result<(Versions<'_>, Vec<(usize, Entry)>), Refusal> {
    let mut versions = Versions::new();
    let (mut entries, mut count) = (Vec::new(), 0);
    for (text, line) in text.split('\n').zip(1..) {
        let mut words = text.split_whitespace();
        match [words.next(), words.next(), words.next(), words.next()] {
            [None, ..] => continue,
            [Some(module), Some(version), Some(hash), None] if is_hash(hash) => {
                let of_go_mod = version.strip_suffix("/go.mod");
                let lines = versions.entry((module, of_go_mod.unwrap_or(version))).or_default();
                let sums =
                    if of_go_mod.is_some() { &mut lines.of_go_mod } else { &mut lines.of_files };
                sums.push((hash.into(), line));
            }
            [Some(module), ..] => {
                let why = "it is not a module, a version and an `h1:` hash";
                entries.push((line, Entry::unreadable(REGISTRY, module, why).on_terms(text)));
            }
        }
        count += 1;
        limit_entries(count)?;
    }
    Ok((versions, entries))
}

fn is_hash(text: &str) -> bool {
    let digest = text.strip_prefix("h1:").and_then(|digest| BASE64_STANDARD.decode(digest).ok());
    digest.is_some_and(|digest| digest.len() == 32)
}
