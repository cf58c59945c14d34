//! From an id or an abbreviation to commits.

use super::clones::check;
use super::{Quota, Rigor, git_log};
use crate::claim::{Claim, CommitClaim, Place, Prefix, Stated};
use crate::finding::{Code, Finding, Lack, Part};
use crate::repo::{Commit, Reader};
use crate::text::counted;

/// The commits of any clone that `prefix` stands for. There is at least one.
pub(crate) fn find_commits(
    readers: &mut [Reader<'_>],
    quota: &Quota,
    prefix: Prefix,
) -> Result<Vec<Commit>, Vec<Finding>> {
    let id = prefix.as_oid().to_owned();
    if prefix.hex_len() == id.kind().len_in_hex() {
        if let Some(commit) = readers.first_mut().and_then(|reader| reader.commit(id).ok()) {
            return Ok(vec![commit]);
        }
        let claim =
            Claim::Commit(Box::new(CommitClaim::of_id(Stated { value: id, at: Place::Root })));
        let findings = check(readers, &Rigor::default(), quota, &git_log::RULES, &[claim]).findings;
        return Err(findings.into_iter().map(|finding| finding.at(Part::Whole)).collect());
    }
    let (digits, mut commits) = (prefix.to_string(), Vec::new());
    for reader in readers.iter_mut() {
        let ids = reader.commits_starting_with(&digits);
        commits.extend(ids.into_iter().filter_map(|id| reader.commit(id).ok()));
    }
    commits.sort_by_key(|commit| commit.id);
    commits.dedup_by_key(|commit| commit.id);
    if !commits.is_empty() {
        return Ok(commits);
    }
    let mut message = format!("the clone has no commit that starts with {digits}");
    if digits.parse::<f64>().is_ok() {
        message += "; a spreadsheet may have turned the id into a number";
    }
    let lacks =
        readers.iter().flat_map(|reader| Lack::of_branches_and_tags(reader.repo().origin()));
    Err(vec![Finding::new(Code::MissingCommit, message).claimed(digits).lacking(lacks)])
}

pub(crate) fn ambiguous(prefix: Prefix, commits: &[Commit]) -> Finding {
    let message = format!("{prefix} abbreviates {}", counted(commits.len(), "commit"));
    let ids = Vec::from_iter(commits.iter().map(|commit| commit.id.to_string()));
    Finding::new(Code::AmbiguousId, message).claimed(prefix.to_string()).actual(ids)
}
