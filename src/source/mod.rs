//! Proves that a source archive is what a commit says, path by path.
//!
//! `archive` reduces the archive to names and hashes in one pass. `target` settles the commit,
//! `export` says what Git would make of its files, and `compare` finds the nearest form.

mod archive;
mod attempt;
mod compare;
mod content;
mod difference;
mod export;
mod form;
mod listing;
mod submodule;
mod target;

use std::num::NonZeroUsize;

use self::archive::{Archive, Plan};
use self::target::Target;
use crate::finding::Finding;
use crate::input::{Input, Limits};
use crate::policy::{Judge, Policy};
use crate::repo::Repository;
use crate::report::{Examined, Report, SourceInfo, Tally};
use crate::workers::thread_count;

/// How [`check_source`] compares an archive.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// The commit to compare with. By default it is the one that the archive names, which must
    /// then be reachable from a branch or a tag.
    pub revision: Option<String>,
    /// The directory of the commit that the archive holds. By default it is the one that Cargo
    /// recorded in the archive, or else the root.
    pub path: Option<String>,
    /// Whether a finding on changed text carries a unified diff.
    pub diff: bool,
    /// How far the archive may expand.
    pub limits: Limits,
    /// What is waived or made stricter.
    pub policy: Policy,
    /// The number of threads; by default, one for each core.
    pub jobs: Option<NonZeroUsize>,
}

/// Compares a source archive, or a directory, with a commit of the first of `repos` that has it.
/// The other clones serve for submodules.
pub fn check_source(repos: &[Repository], input: &Input, options: &SourceOptions) -> Report {
    let mut outcome = Outcome::default();
    if let Err(findings) = examine(repos, input, options, &mut outcome) {
        outcome.findings.extend(findings);
    }
    let name: std::sync::Arc<str> = input.name().into();
    for finding in &mut outcome.findings {
        finding.input = Some(name.clone());
    }
    let judge = Judge::new(&options.policy);
    let mut tally = Tally::default();
    tally.summary.skipped = outcome.skipped;
    let examined = if outcome.is_complete { Examined::Yes } else { Examined::No };
    tally.add_document(judge.judge(outcome.findings), examined);
    let mut report = tally.finish(&judge);
    report.source = outcome.source;
    report
}

#[derive(Default)]
struct Outcome {
    findings: Vec<Finding>,
    source: Option<SourceInfo>,
    skipped: usize,
    /// Whether all of the archive was compared with all of the tree.
    is_complete: bool,
}

fn examine(
    repos: &[Repository],
    input: &Input,
    options: &SourceOptions,
    outcome: &mut Outcome,
) -> Result<(), Vec<Finding>> {
    // A mistyped revision should not wait for the archive.
    let mut target =
        options.revision.as_deref().map(|name| Target::named(repos, name)).transpose()?;
    let jobs = thread_count(options.jobs);
    let path = options.path.as_deref();
    let mut archive = Archive::read(input, options.limits, jobs, &mut |stated| {
        if target.is_none() {
            target = stated.and_then(|id| Target::stated(repos, id).ok());
        }
        match &mut target {
            Some(target) => target.plan(path),
            None => Plan::blind(repos.iter().map(Repository::hash_kind)),
        }
    });
    outcome.findings.append(&mut archive.findings);
    if archive.entries.is_empty() && !archive.is_whole {
        return Ok(());
    }
    let mut target = match target {
        Some(target) => target,
        None => Target::stated_by(repos, &archive)?,
    };
    outcome.findings.extend(target.vet(&archive));
    let path = path.or(archive.cargo.as_ref().map(|cargo| cargo.path.as_str()));
    let listing = target.listing(path)?;
    let (members, strays) = archive.members_for(&listing);
    members.add_paths(&mut outcome.findings, &listing);
    outcome.findings.extend(strays);

    let context = compare::Context { repos, archive: &archive, diff: options.diff };
    let compared = submodule::compare_all(&context, &mut target.reader, &listing, members);
    outcome.findings.extend(compared.findings);
    outcome.skipped = compared.skipped;
    outcome.is_complete = archive.is_whole;
    outcome.source = Some(SourceInfo {
        commit: listing.commit.id.to_string(),
        clone: target.reader.repo().path().display().to_string(),
        tags: target.tags,
        path: listing::display(listing.directory.strip_suffix(b"/").unwrap_or_default()),
        form: compared.form.to_string(),
        explained: compared.explained,
    });
    Ok(())
}
