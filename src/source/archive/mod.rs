//! An archive or a directory, reduced in one pass to names, kinds and hashes.

mod digest;
mod directory;
mod entry;
mod hashing;
mod hazards;
mod members;
mod scan;
mod top;

use serde::Deserialize;

pub use self::digest::{Digest, Plan, blob_id, sha256};
pub use self::entry::{Body, Entry};
pub use self::members::Members;
use self::scan::Scanner;
use super::listing::Listing;
use crate::finding::Finding;
use crate::input::{Input, Limits, read_archive};
use crate::repo::ObjectId;

const CARGO_INFO: &str = ".cargo_vcs_info.json";

pub struct Archive {
    /// Sorted by name, each name once.
    pub entries: Vec<Entry>,
    /// Hazards, and what could not be read.
    pub findings: Vec<Finding>,
    /// Whether the archive was read to its end, so that what it lacks is truly missing.
    pub is_whole: bool,
    /// The commits that pax headers or the zip comment name.
    pub comments: Vec<ObjectId>,
    pub cargo: Option<CargoInfo>,
}

/// What `cargo package` records in `.cargo_vcs_info.json`.
pub struct CargoInfo {
    pub commit: ObjectId,
    pub path: String,
}

impl Archive {
    /// Reads `input`. Before the first member, `plan` is asked once, with the commit that the
    /// archive has named by then.
    pub fn read(
        input: &Input,
        limits: Limits,
        jobs: usize,
        plan: &mut dyn FnMut(Option<ObjectId>) -> Plan,
    ) -> Self {
        let mut scanner = Scanner::new(jobs, plan);
        let outcome = match input {
            Input::Path(path) if path.is_dir() => directory::read(path, &mut scanner),
            _ => read_archive(input, limits, &mut |item| scanner.add(item)),
        };
        let mut scan = scanner.finish(outcome);
        let entries = hazards::settle(scan.members, &mut scan.findings);
        let cargo = CargoInfo::find(&entries);
        Self {
            entries,
            findings: scan.findings,
            is_whole: scan.is_whole,
            comments: scan.comments,
            cargo,
        }
    }

    /// Each commit that the archive claims to be from, and where it says so.
    pub fn stated_commits(&self) -> impl Iterator<Item = (ObjectId, &'static str)> {
        let cargo = self.cargo.iter().map(|cargo| (cargo.commit, CARGO_INFO));
        self.comments.iter().map(|&id| (id, "comment")).chain(cargo)
    }

    /// The members of the directory that best fits `listing`, and a finding for each other member.
    pub fn members_for(&self, listing: &Listing) -> (Members<'_>, Vec<Finding>) {
        let top = top::find(&self.entries, listing);
        (Members::under_top(&self.entries, top), top::strays(&self.entries, top))
    }
}

impl CargoInfo {
    /// Parses Cargo's record at the top of an archive, unless it is a file of the commit.
    fn find(entries: &[Entry]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Record {
            git: Git,
            #[serde(default)]
            path_in_vcs: String,
        }
        #[derive(Deserialize)]
        struct Git {
            sha1: String,
        }
        let records = entries.iter().filter(|entry| entry.name.ends_with(CARGO_INFO.as_bytes()));
        let entry = records.min_by_key(|entry| entry.name.len())?;
        let top = entry.name.strip_suffix(CARGO_INFO.as_bytes())?;
        let Body::File { digest, .. } = &entry.body else { return None };
        // A record further down belongs to a vendored crate.
        let is_inside =
            |other: &Entry| other.name.starts_with(top) || matches!(other.body, Body::Directory);
        if !matches!(top, [] | [.., b'/']) || digest.is_known || !entries.iter().all(is_inside) {
            return None;
        }
        let record: Record = serde_json::from_slice(digest.content.as_deref()?).ok()?;
        Some(Self {
            commit: ObjectId::from_hex(record.git.sha1.as_bytes()).ok()?,
            path: record.path_in_vcs,
        })
    }
}
