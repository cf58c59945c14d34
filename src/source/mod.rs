//! Proves that a source archive is what a commit says, path by path.
//!
//! `examine` takes an archive through four steps. `scan` reduces it to names and hashes in one pass.
//! `find_commit` settles which commit it is of, where need be by trying the later steps on several.
//! `compare` gives typed differences from the nearest form of that commit. In `explain` an ecosystem
//! may prove some of those, through the interface in `package`, and the rest become findings.

mod compare;
mod examine;
mod explain;
mod find_commit;
mod options;
mod package;
mod scan;

use std::sync::Arc;

pub use self::compare::SourceForm;
pub(crate) use self::compare::{
    Difference, DifferenceKind, PlacedFile, TreeListing, directory_of, fingerprint_of,
    only_directory, unified_diff,
};
pub(crate) use self::examine::Scanned;
use self::examine::examine;
pub(crate) use self::explain::{Examination, rank_of_file};
pub(crate) use self::find_commit::CandidateCommit;
pub use self::options::SourceOptions;
pub(crate) use self::package::{
    Answer, CommitFiles, Differences, GitIgnore, Identity, KeyDifference, Label, Package,
    Packaging, Patterns, Unread, Versioning, differing_keys, directories_of, fill_placeholder,
    is_licence_text, is_placeholder, join, parents,
};
pub(crate) use self::scan::{ArchiveFile, SourceArchive, display, hazard, range_under};
use crate::finding::{Class, Code, Examined, Finding, Rank};
use crate::input::Input;
use crate::repo::Repository;
use crate::report::{Report, Tally};
use crate::run::Driver;

/// [`check_source`](crate::check_source), which knows the packages of `packaging`.
pub fn check(
    repos: &[Repository],
    input: &Input,
    options: &SourceOptions,
    packaging: Packaging,
) -> Report {
    let Examination { mut findings, source, skipped, shortfall, .. } =
        examine(repos, input, options, packaging);
    let name: Arc<str> = input.name().into();
    findings
        .iter_mut()
        .for_each(|finding| _ = finding.place.input.get_or_insert_with(|| name.clone()));
    let driver = Driver::new(&[], options);
    let mut judged = driver.judge.judge(findings);
    for finding in &mut judged.standing {
        if finding.needs_fingerprint && options.policy.allow.contains(&finding.code) {
            finding.message += "; --allow does not pass this, since it could hide any change";
        } else if finding.rank == Some(Rank::Trusted)
            && !options.policy.deny.contains(&finding.code)
        {
            finding.class = Class::Warning;
        }
    }
    if let Some(why) = shortfall
        && !judged.standing.iter().any(Finding::fails)
    {
        let finding = Finding::new(Code::NothingChecked, format!("nothing is proven: {why}"));
        judged.standing.push(finding.in_file(Some(name), None));
    }
    let mut tally = Tally::default();
    tally.summary.skipped = skipped;
    tally.add_document(judged, if shortfall.is_none() { Examined::Yes } else { Examined::No });
    let mut report = driver.report(tally);
    report.source = source;
    report
}
