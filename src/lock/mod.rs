//! What the readers of all lock files share. Whatever an installer could act on becomes an entry,
//! or a fault of one.
//!
//! Each format lists its keys in tables of fields, and a key that is in none does not pass.

mod checksum;
mod claim;
mod entry;
mod limits;
mod project;
mod text;
pub mod toml;
pub mod yaml;

use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::collections::{HashMap, HashSet};

pub use self::checksum::{Algorithm, Checksum, fingerprint};
pub use self::claim::Claim;
pub use self::entry::{Entry, INDEX, Identity, LockedFile, PROJECT, Source, fault, unknown_field};
pub use self::limits::{MAX_LOCK_SIZE, Refusal, limit_entries};
pub use self::project::{
    Project, globs, is_obeyed_instead, joined, may_hold, normalized, unreadable,
};
pub use self::text::{LockText, Placed};
use crate::fields::Table;

/// One kind of lock file.
pub struct Format {
    pub name: &'static str,
    /// Whether its installer knows a file by this name.
    pub has_name: fn(&str) -> bool,
    /// Whether a file under any other name looks like one.
    pub recognizes: fn(&LockText) -> bool,
    pub read: fn(&LockText, &Project) -> Result<Vec<Placed>, Refusal>,
    pub tables: &'static [&'static Table],
}

/// Each different package of `entries`, where it first stands.
pub fn merged(entries: Vec<Placed>) -> Vec<Placed> {
    let mut merged: Vec<Placed> = Vec::new();
    let mut firsts: HashMap<_, usize> = HashMap::new();
    for placed in entries {
        match firsts.entry(placed.entry.identity()) {
            Occupied(first) => {
                let first = &mut merged[*first.get()].entry;
                first.also_at.push((placed.lock, placed.line));
                first.merge(placed.entry);
            }
            Vacant(place) => {
                place.insert(merged.len());
                merged.push(placed);
            }
        }
    }
    for Placed { entry, .. } in &mut merged {
        let mut seen = HashSet::new();
        entry.faults.retain(|fault| {
            seen.insert(
                fault
                    .fingerprint
                    .as_ref()
                    .map(|fingerprint| (fingerprint.subject.clone(), fingerprint.content.clone())),
            )
        });
    }
    merged
}
