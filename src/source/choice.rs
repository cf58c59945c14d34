//! Compares an archive with each commit that a revision means, and keeps the one that it is of.

use std::rc::Rc;

use super::archive::Members;
use super::compare::{Compared, Context};
use super::listing::Listing;
use super::submodule::compare_all;
use super::target::Target;
use crate::finding::{Class, Code, Finding};
use crate::text::{printable, quoted};

/// An archive, compared with one commit.
pub struct Comparison<'a> {
    pub listing: Rc<Listing>,
    pub members: Members<'a>,
    pub compared: Compared,
}

/// A commit, and the comparison with it or why there is none.
pub struct Candidate<'a, 'repo> {
    pub target: Target<'repo>,
    pub comparison: Result<Comparison<'a>, Vec<Finding>>,
}

impl<'a, 'repo> Candidate<'a, 'repo> {
    fn new(context: &Context<'a>, mut target: Target<'repo>, path: Option<&str>) -> Self {
        let comparison = target.listing(path).map(|listing| {
            let (members, strays) = context.archive.members_for(&listing);
            let mut compared = compare_all(context, &mut target.reader, &listing, members);
            compared.findings.splice(..0, strays);
            Comparison { listing, members, compared }
        });
        Self { target, comparison }
    }

    fn findings(&self) -> &[Finding] {
        match &self.comparison {
            Ok(comparison) => &comparison.compared.findings,
            Err(findings) => findings,
        }
    }

    fn is_refuted(&self) -> bool {
        self.findings()
            .iter()
            .any(|finding| matches!(finding.class, Class::Mismatch | Class::Invalid))
    }

    /// As the `HEAD` of a submodule's clone is to an archive of the project around it.
    fn is_unrelated(&self) -> bool {
        self.is_refuted() && !self.comparison.as_ref().is_ok_and(|found| found.compared.proven > 0)
    }
}

/// The one of `targets` that the archive names, or else the only one that its content fits.
/// Waivers have no say in this.
pub fn choose<'a, 'repo>(
    context: &Context<'a>,
    mut targets: Vec<Target<'repo>>,
    revision: &str,
    path: Option<&str>,
) -> Result<Candidate<'a, 'repo>, Vec<Finding>> {
    let is_named =
        |target: &Target| context.archive.stated_commits().any(|(id, _)| id == target.commit.id);
    if targets.iter().any(is_named) {
        targets.retain(is_named);
    }
    let mut candidates: Vec<_> =
        targets.into_iter().map(|target| Candidate::new(context, target, path)).collect();
    let only = |is_kept: fn(&Candidate) -> bool| {
        let mut kept = (0..candidates.len()).filter(|&at| is_kept(&candidates[at]));
        kept.next().filter(|_| kept.next().is_none())
    };
    let fitting = only(|one| !one.is_refuted()).filter(|&at| candidates[at].findings().is_empty());
    match only(|_| true).or(fitting).or(only(|one| !one.is_unrelated())) {
        Some(at) => Ok(candidates.swap_remove(at)),
        None => Err(vec![ambiguous(revision, &candidates)]),
    }
}

fn ambiguous(revision: &str, candidates: &[Candidate]) -> Finding {
    let meaning = |Candidate { target, .. }: &Candidate| {
        let clone = target.reader.repo().path().to_string_lossy();
        format!("commit {} in {}", target.commit.id, printable(&clone))
    };
    let meanings: Vec<_> = candidates.iter().map(meaning).collect();
    let message = format!(
        "{} means {}, and the archive does not settle which it is from",
        quoted(revision),
        meanings.join(" but ")
    );
    Finding::new(Code::BadRevision, message).hint("give --rev the id of the commit that you mean")
}
