//! The scan: an archive or a directory, reduced in one pass to names, kinds and hashes.

mod digest;
mod directory;
mod file;
mod hashing;
mod hazards;
mod members;

use std::collections::BTreeSet;

pub use self::digest::{Digest, ScanPlan, blob_id, sha256};
pub use self::file::{ArchiveFile, FileData, display, range_under};
use self::hashing::Hasher;
pub use self::hashing::MAX_KEPT_FILE;
pub use self::hazards::{MAX_HAZARDS, hazard, leftover};
pub use self::members::ScanSettings;
use self::members::Scanner;
use crate::finding::Finding;
use crate::input::{Allowance, Input, Limits, read_archive};
use crate::repo::ObjectId;

#[derive(Default)]
pub struct SourceArchive {
    /// The name that its file goes by, if any.
    pub name: String,
    /// Sorted by name, each name once.
    pub files: Vec<ArchiveFile>,
    /// Hazards, and what could not be read.
    pub findings: Vec<Finding>,
    /// Whether some of it could not be read, so that what it seems to lack may be there.
    pub is_partial: bool,
    /// The commits that pax headers or the zip comment name, in order.
    pub comments: Vec<ObjectId>,
    /// The first of those, unless files come before it, as they do before an appended submodule's.
    pub own_comment: Option<ObjectId>,
    /// The first member that is no plain entry under a plain name, and what it is. Some installers
    /// drop or move those.
    pub first_indirect: Option<(Vec<u8>, &'static str)>,
    /// The files that it has twice with the same content and mode, and that have no finding yet.
    pub twins: BTreeSet<Vec<u8>>,
}

impl SourceArchive {
    pub fn read(input: &Input, limits: Limits, jobs: usize, settings: ScanSettings) -> Self {
        Hasher::with(jobs, |hasher| {
            let mut scanner = Scanner::new(settings, hasher);
            let outcome = match input {
                Input::Path(path) if path.is_dir() => directory::read(path, &mut scanner),
                _ => read_archive(input, Allowance { limits, threads: jobs }, &mut |item| {
                    scanner.add(item)
                }),
            };
            Self { name: input.name().into(), ..scanner.finish(outcome) }
        })
    }

    /// Makes each of [`Self::twins`] a hazard, like any other repeated name.
    pub fn refuse_twins(&mut self) {
        let twins = std::mem::take(&mut self.twins);
        for file in self.files.iter_mut().filter(|file| twins.contains(&file.name)) {
            hazards::repeated(file, &mut self.findings);
        }
    }
}
