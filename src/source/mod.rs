//! Proves that a source archive is what a commit says, path by path.
//!
//! `archive` reduces the archive to names and hashes in one pass. `target` and `choice` settle
//! the commit, `export` says what Git would make of its files, `attempt` gives each path one
//! `outcome`, and `compare` finds the nearest form.

mod archive;
mod attempt;
mod choice;
mod compare;
mod content;
mod difference;
mod export;
mod form;
mod listing;
mod outcome;
mod submodule;
mod target;

use std::num::NonZeroUsize;

use self::archive::{Archive, Plan};
use self::choice::{Candidate, Comparison};
use self::target::Target;
use crate::finding::{Code, Finding};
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

/// Compares a source archive, or a directory, with a commit that one of `repos` has. Objects that
/// one clone lacks come from the others, and so do submodules.
pub fn check_source(repos: &[Repository], input: &Input, options: &SourceOptions) -> Report {
    let mut findings = Vec::new();
    let checked = examine(repos, input, options, &mut findings)
        .map_err(|causes| findings.extend(causes))
        .ok();
    let name: std::sync::Arc<str> = input.name().into();
    for finding in &mut findings {
        finding.input = Some(name.clone());
    }
    let judge = Judge::new(&options.policy);
    let mut judged = judge.judge(findings);
    for finding in judged.standing.iter_mut().filter(|finding| finding.needs_pin) {
        if options.policy.allow.contains(&finding.code) {
            finding.message += "; --allow does not pass this, since it could hide any change";
        }
    }
    let shortfall = match &checked {
        Some(checked) => checked.shortfall,
        None => Some("the archive was compared with no commit"),
    };
    if let Some(why) = shortfall
        && !judged.standing.iter().any(Finding::fails)
    {
        let finding = Finding::new(Code::NothingChecked, format!("nothing is proven: {why}"));
        judged.standing.push(Finding { input: Some(name), ..finding });
    }
    let mut tally = Tally::default();
    tally.summary.skipped = checked.as_ref().map_or(0, |checked| checked.skipped);
    tally.add_document(judged, if shortfall.is_none() { Examined::Yes } else { Examined::No });
    let mut report = tally.finish(&judge);
    report.source = checked.map(|checked| checked.source);
    report
}

struct Checked {
    source: SourceInfo,
    skipped: usize,
    /// Why the archive cannot pass, even if all its findings are waived.
    shortfall: Option<&'static str>,
}

/// Adds to `findings` as it goes. An error has those that kept the archive from being compared.
fn examine(
    repos: &[Repository],
    input: &Input,
    options: &SourceOptions,
    findings: &mut Vec<Finding>,
) -> Result<Checked, Vec<Finding>> {
    let (revision, path) = (options.revision.as_deref(), options.path.as_deref());
    // A mistyped revision should not wait for the archive.
    let mut targets = revision.map(|name| Target::named(repos, name)).transpose()?;
    let jobs = thread_count(options.jobs);
    let mut archive = Archive::read(input, options.limits, jobs, &mut |stated| {
        if targets.is_none() {
            targets = stated.and_then(|id| Target::stated(repos, id).ok());
        }
        let plans = targets.iter_mut().flatten().map(|target| target.plan(path));
        plans
            .reduce(Plan::or)
            .unwrap_or_else(|| Plan::blind(repos.iter().map(Repository::hash_kind)))
    });
    findings.append(&mut archive.findings);
    if archive.entries.is_empty() && !archive.is_whole {
        return Err(Vec::new());
    }
    let targets = match targets {
        Some(targets) => targets,
        None => Target::stated_by(repos, &archive)?,
    };
    let path = path.or(archive.cargo.as_ref().map(|cargo| cargo.path.as_str()));
    let context = compare::Context { repos, archive: &archive, diff: options.diff };
    let Candidate { mut target, comparison } =
        choice::choose(&context, targets, revision.unwrap_or_default(), path)?;
    findings.extend(target.vet(&archive));
    let Comparison { listing, members, compared } = comparison?;
    members.add_paths(findings, &listing);
    findings.extend(compared.findings);

    let shortfall = if !archive.is_whole || compared.unread > 0 {
        Some("part of the archive could not be read")
    } else if archive.entries.is_empty() {
        Some("the archive is empty")
    } else if compared.proven == 0 {
        Some("the archive shares no file with the commit")
    } else {
        None
    };
    let source = SourceInfo {
        commit: listing.commit.id.to_string(),
        clone: target.reader.repo().path().display().to_string(),
        has_other_clones: repos.len() > 1,
        tags: target.tags,
        path: listing::display(listing.directory.strip_suffix(b"/").unwrap_or_default()),
        form: compared.form.to_string(),
        explained: compared.explained,
    };
    Ok(Checked { source, skipped: compared.skipped, shortfall })
}
