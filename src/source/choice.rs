//! Compares an archive with each commit that a revision means, and keeps the one that it is of.

use super::candidate::CandidateCommit;
use super::compare::Context;
use super::explain::{Conclusion, conclude};
use super::package::Package;
use crate::finding::{Class, Code, Finding};
use crate::text::{printable, quoted};

/// A commit, and how the archive stands to it or why that is not known.
pub struct Trial<'repo> {
    pub candidate: CandidateCommit<'repo>,
    pub conclusion: Result<Conclusion, Vec<Finding>>,
}

impl Trial<'_> {
    fn findings(&self) -> &[Finding] {
        self.conclusion.as_ref().map_or_else(|causes| causes, |conclusion| &conclusion.findings)
    }

    fn is_refuted(&self) -> bool {
        self.findings().iter().any(|one| matches!(one.class, Class::Mismatch | Class::Invalid))
    }

    /// As the `HEAD` of a submodule's clone is to an archive of the project around it.
    fn is_unrelated(&self) -> bool {
        self.is_refuted() && !self.conclusion.as_ref().is_ok_and(|found| found.proven > 0)
    }
}

/// The only one of `candidates` that the content of the archive fits. Waivers have no say in this.
pub fn choose<'repo>(
    context: &Context,
    package: Option<&dyn Package>,
    candidates: Vec<CandidateCommit<'repo>>,
    revision: &str,
    path: Option<&str>,
) -> Result<Trial<'repo>, Vec<Finding>> {
    let mut trials = Vec::new();
    for mut candidate in candidates {
        let listing = candidate.take_listing(path);
        let conclusion =
            listing.map(|tree| conclude(context, package, &mut candidate.reader, &tree));
        trials.push(Trial { candidate, conclusion });
    }
    let only = |is_kept: fn(&Trial) -> bool| {
        let mut kept = (0..trials.len()).filter(|&at| is_kept(&trials[at]));
        kept.next().filter(|_| kept.next().is_none())
    };
    let fitting = only(|one| !one.is_refuted()).filter(|&at| trials[at].findings().is_empty());
    if let Some(at) = only(|_| true).or(fitting).or(only(|one| !one.is_unrelated())) {
        log::debug!("of {} commits, {} fits best", trials.len(), trials[at].candidate.commit.id);
        return Ok(trials.swap_remove(at));
    }
    let meaning = |Trial { candidate, .. }: &Trial| {
        let clone = candidate.reader.repo().path().to_string_lossy();
        format!("commit {} in {}", candidate.commit.id, printable(&clone))
    };
    let message = format!(
        "{} means {}, and the archive does not settle which it is from",
        quoted(revision),
        Vec::from_iter(trials.iter().map(meaning)).join(" but ")
    );
    let hint = "give --rev the id of the commit that you mean";
    Err(vec![Finding::new(Code::BadRevision, message).hint(hint)])
}
