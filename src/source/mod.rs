//! Proves that a source archive is what a commit says, path by path.
//!
//! There are three steps. The scan (`archive`) reduces the archive to names and hashes in one pass.
//! The comparison (`compare`) gives typed differences from the nearest form of a commit. Then
//! (`explain`) an `ecosystem` may prove some of those, and the rest become findings.

mod archive;
mod attempt;
mod candidate;
mod choice;
mod compare;
mod comparison;
mod content;
mod difference;
mod ecosystem;
mod explain;
mod form;
mod listing;
mod package;
mod placement;
mod submodule;

use std::num::NonZeroUsize;
use std::sync::Arc;

use self::archive::{ScanPlan, ScanSettings, SourceArchive};
use self::candidate::CandidateCommit;
use self::compare::Context;
pub(crate) use self::explain::Examination;
use crate::finding::{Code, Examined, Finding};
use crate::input::{Input, Limits};
use crate::policy::{Judge, Policy};
use crate::repo::Repository;
use crate::report::{Report, SourceInfo, Tally};
use crate::workers::{Progress, thread_count};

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
    /// Lets another thread cancel the run.
    pub progress: Arc<Progress>,
}

/// Compares a source archive, or a directory, with a commit that one of `repos` has. Objects that
/// one clone lacks come from the others, and so do submodules.
pub fn check_source(repos: &[Repository], input: &Input, options: &SourceOptions) -> Report {
    let Examination { mut findings, source, skipped, shortfall, .. } =
        examine(repos, input, options);
    let name: Arc<str> = input.name().into();
    findings.iter_mut().for_each(|finding| finding.input = Some(name.clone()));
    let judge = Judge::new(&options.policy);
    let mut judged = judge.judge(findings);
    for finding in judged.standing.iter_mut().filter(|finding| finding.needs_pin) {
        if options.policy.allow.contains(&finding.code) {
            finding.message += "; --allow does not pass this, since it could hide any change";
        }
    }
    if let Some(why) = shortfall
        && !judged.standing.iter().any(Finding::fails)
    {
        let finding = Finding::new(Code::NothingChecked, format!("nothing is proven: {why}"));
        judged.standing.push(Finding { input: Some(name), ..finding });
    }
    let mut tally = Tally::default();
    tally.summary.skipped = skipped;
    tally.add_document(judged, if shortfall.is_none() { Examined::Yes } else { Examined::No });
    let mut report = tally.finish(&judge);
    report.source = source;
    report
}

/// With `options.jobs` of 1 it starts no thread, so that many can run on a pool.
pub(crate) fn examine(repos: &[Repository], input: &Input, options: &SourceOptions) -> Examination {
    // A mistyped revision should not wait for the archive.
    let named = options.revision.as_deref().map(|name| CandidateCommit::named(repos, name));
    let mut candidates = match named.transpose() {
        Ok(candidates) => candidates,
        Err(causes) => return Examination::stopped(&SourceArchive::default(), &causes),
    };
    let archive = scan(repos, input, options, &mut candidates);
    examine_scanned(repos, &archive, options, candidates)
        .unwrap_or_else(|causes| Examination::stopped(&archive, &causes))
}

/// An error has the findings, beside the scan's, that kept the archive from being compared.
fn examine_scanned<'repo>(
    repos: &'repo [Repository],
    archive: &SourceArchive,
    options: &SourceOptions,
    candidates: Option<Vec<CandidateCommit<'repo>>>,
) -> Result<Examination, Vec<Finding>> {
    if options.progress.is_cancelled() {
        return Err(vec![Finding::new(Code::Cancelled, "the run was cancelled")]);
    } else if archive.files.is_empty() && archive.is_partial {
        return Err(Vec::new());
    }
    let package = ecosystem::ALL.iter().find_map(|ecosystem| (ecosystem.recognize)(archive));
    let label = package.as_ref().map(|package| package.label());
    let comments = archive.comments.iter().map(|&id| (id, "comment"));
    let stated: Vec<_> = comments.chain(label.and_then(|label| label.commit)).collect();
    log::debug!("scanned {} members, which name the commits {stated:?}", archive.files.len());
    let mut candidates = match (candidates, stated.first()) {
        (Some(candidates), _) => candidates,
        (None, Some(&(id, _))) => CandidateCommit::stated(repos, id)?,
        // The part that could not be read may have said it.
        (None, None) if archive.is_partial => return Err(Vec::new()),
        (None, None) => {
            let message = "the archive does not say which commit it is from";
            let hint = "name the tag or the commit with --rev";
            return Err(vec![Finding::new(Code::NoRevision, message).hint(hint)]);
        }
    };
    let is_stated = |one: &CandidateCommit| stated.iter().any(|(id, _)| *id == one.commit.id);
    if candidates.iter().any(is_stated) {
        candidates.retain(is_stated);
    }
    let path = options.path.as_deref().or(label.and_then(|label| label.directory.as_deref()));
    let (package, diff, submodule_clones) = (package.as_deref(), options.diff, Default::default());
    let context = Context { repos, archive, package, diff, submodule_clones };
    let revision = options.revision.as_deref();
    let (chosen, mut examination) =
        choice::choose(&context, candidates, revision.unwrap_or_default(), path)?;
    let (tags, findings) = chosen.vet(&stated, revision.is_some());
    examination.findings.splice(archive.findings.len()..archive.findings.len(), findings);
    examination.source = examination.source.map(|source| SourceInfo { tags, ..source });
    Ok(examination)
}

/// If there are no `candidates` yet and the archive begins by naming a commit, that becomes one.
fn scan<'repo>(
    repos: &'repo [Repository],
    input: &Input,
    options: &SourceOptions,
    candidates: &mut Option<Vec<CandidateCommit<'repo>>>,
) -> SourceArchive {
    let plan = &mut |stated: Option<_>| {
        if candidates.is_none() {
            *candidates = stated.and_then(|id| CandidateCommit::stated(repos, id).ok());
        }
        let mut kinds = repos.iter().map(Repository::hash_kind);
        let hash_kind = kinds.next().unwrap_or_default();
        let other_hash_kind = kinds.find(|&kind| kind != hash_kind);
        let may_use_lfs = candidates.is_none();
        let mut plan = ScanPlan { hash_kind, other_hash_kind, may_use_lfs, ..ScanPlan::default() };
        for candidate in candidates.iter_mut().flatten() {
            candidate.add_to_plan(options.path.as_deref(), &mut plan);
        }
        plan
    };
    // Attributes stand in for the blobs that a blobless clone lacks.
    let keeps = |name: &[u8]| {
        name.ends_with(b".gitattributes") || ecosystem::ALL.iter().any(|one| (one.keeps)(name))
    };
    let settings = ScanSettings { progress: &options.progress, keeps, plan: Some(plan) };
    SourceArchive::read(input, options.limits, thread_count(options.jobs), settings)
}
