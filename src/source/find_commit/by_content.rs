//! Compares an archive with each commit that a revision or a version means, and keeps the one that it is of.

use super::candidate::CandidateCommit;
use crate::finding::remedy::Doubt;
use crate::finding::{Class, Code, Finding};
use crate::source::explain::{Context, Examination, examine_against};
use crate::text::{printable, quoted};

/// The only one of `candidates` that the content of the archive fits. Waivers have no say in this.
pub fn only_fitting<'repo>(
    context: &Context,
    mut candidates: Vec<CandidateCommit<'repo>>,
    revision: &str,
    path: Option<&str>,
) -> Result<(CandidateCommit<'repo>, Examination), Vec<Finding>> {
    let mut results: Vec<_> =
        candidates.iter_mut().map(|one| examine(context, one, path)).collect();
    // The findings of the scan are the same for every commit.
    let findings = |at: usize| &results[at].findings[context.archive.findings.len()..];
    let is_refuted = |at| findings(at).iter().any(|one| one.class <= Class::Invalid);
    let only = |is_kept: &dyn Fn(usize) -> bool| {
        let mut kept = (0..results.len()).filter(|&at| is_kept(at));
        kept.next().filter(|_| kept.next().is_none())
    };
    let fitting = only(&|at| !is_refuted(at)).filter(|&at| findings(at).is_empty());
    // The `HEAD` of a submodule's clone is unrelated to an archive of the project around it.
    let related = only(&|at| !is_refuted(at) || results[at].proven > 0);
    if let Some(at) = (results.len() == 1).then_some(0).or(fitting).or(related) {
        log::debug!("of {} commits, {} fits best", results.len(), candidates[at].commit.id);
        return Ok((candidates.swap_remove(at), results.swap_remove(at)));
    }
    let meaning = |candidate: &CandidateCommit| {
        let clone = candidate.reader.repo().path().to_string_lossy();
        format!("commit {} in {}", candidate.commit.id, printable(&clone))
    };
    let message = format!(
        "{} means {}, and the archive does not settle which it is from",
        quoted(revision),
        Vec::from_iter(candidates.iter().map(meaning)).join(" but ")
    );
    let hint = Doubt::SeveralCommits;
    Err(vec![Finding::new(Code::BadRevision, message).hint(hint)])
}

/// The first of `candidates` with the fewest mismatches.
pub fn best_fitting<'repo>(
    context: &Context,
    candidates: impl IntoIterator<Item = CandidateCommit<'repo>>,
    path: Option<&str>,
) -> Option<(CandidateCommit<'repo>, Examination)> {
    let mut results = Vec::new();
    for mut candidate in candidates {
        let examination = examine(context, &mut candidate, path);
        let findings = &examination.findings[context.archive.findings.len()..];
        let count = |worst| findings.iter().filter(|finding| finding.class <= worst).count();
        let (refuted, failed) = (count(Class::Invalid), count(Class::Unverifiable));
        log::debug!("commit {} has {failed} failures", candidate.commit.id);
        // A commit without the directory has one finding, and is still the furthest.
        let distance = (refuted > 0 && examination.source.is_none(), refuted, failed);
        results.push((distance, candidate, examination));
        results.sort_by_key(|&(distance, ..)| distance);
        results.truncate(1);
        if failed == 0 {
            break;
        }
    }
    results.pop().map(|(_, candidate, examination)| (candidate, examination))
}

fn examine(context: &Context, candidate: &mut CandidateCommit, path: Option<&str>) -> Examination {
    match candidate.take_listing(path) {
        Ok(listing) => examine_against(context, &mut candidate.reader, &listing),
        Err(causes) => Examination::stopped(context.archive, &causes),
    }
}
