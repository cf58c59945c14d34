//! The scan: an archive or a directory, reduced in one pass to names, kinds and hashes.

mod digest;
mod directory;
mod file;
mod hashing;
mod hazards;
mod scan;

pub use self::digest::{Digest, ScanPlan, blob_id, sha256};
pub use self::file::{ArchiveFile, FileData, range_under};
use self::hashing::Hasher;
pub use self::hashing::MAX_KEPT_FILE;
pub use self::hazards::{MAX_HAZARDS, hazard, leftover};
pub use self::scan::ScanSettings;
use self::scan::Scanner;
use crate::finding::Finding;
use crate::input::{Allowance, Input, Limits, read_archive};
use crate::repo::ObjectId;

#[derive(Default)]
pub struct SourceArchive {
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
            scanner.finish(outcome)
        })
    }
}
