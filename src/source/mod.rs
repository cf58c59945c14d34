//! Proves that a source archive is what a commit says, path by path.
//!
//! There are three steps. The scan (`archive`) reduces the archive to names and hashes in one pass.
//! The comparison (`compare`) gives typed differences from the nearest form of a commit. Then
//! (`explain`) a `package`'s rules may prove some of those, and the rest become findings.

mod archive;
mod attempt;
mod candidate;
mod choice;
mod clones;
mod compare;
mod comparison;
mod content;
mod difference;
mod expected;
mod explain;
mod form;
mod links;
mod listing;
mod locate;
mod names;
mod options;
mod package;
mod placement;
mod rank;
mod release;
mod scanned;
mod submodule;
mod trust;
mod version;

use std::sync::Arc;

pub(crate) use self::archive::{ArchiveFile, SourceArchive, blob_id, hazard, range_under};
pub(crate) use self::comparison::Comparison;
pub(crate) use self::difference::{Difference, DifferenceKind, pin};
pub(crate) use self::explain::Examination;
pub use self::form::SourceForm;
pub(crate) use self::listing::{TreeListing, directory_of, display};
pub use self::options::SourceOptions;
pub(crate) use self::package::{
    CommitFiles, EXCLUSION, GitIgnore, Identity, KeyDifference, Label, PACKAGING, Package,
    Packaging, Patterns, Unread, differing_keys, join, parents,
};
pub(crate) use self::placement::{PlacedFile, only_directory};
pub(crate) use self::scanned::Scanned;
use self::scanned::examine;
use crate::finding::{Class, Code, Examined, Finding, Rank};
use crate::input::Input;
use crate::policy::Judge;
use crate::repo::Repository;
use crate::report::{Report, Tally};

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
    let judge = Judge::new(&options.policy);
    let mut judged = judge.judge(findings);
    for finding in &mut judged.standing {
        if finding.needs_pin && options.policy.allow.contains(&finding.code) {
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
    let mut report = tally.finish(&judge);
    report.source = source;
    report
}
