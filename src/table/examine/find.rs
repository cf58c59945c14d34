//! From an id or an abbreviation to commits, and from those to their tags.

use super::{RIGOR, RULES};
use crate::check::{self, Quota};
use crate::claim::{Claim, CommitClaim, Place, Prefix, Stated};
use crate::finding::Part;
use crate::finding::{Code, Finding, Lack};
use crate::repo::{Commit, IdMap, ObjectId, Reader};
use crate::text::counted;

/// The commits of any clone that `prefix` stands for. There is at least one.
pub fn find_commits(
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
        let findings = check::check(readers, &RIGOR, quota, &RULES, &[claim]).findings;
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

/// The name of the first tag on each commit that has one. It only explains findings, so what cannot
/// be read is left out.
pub(super) fn tags_by_commit(readers: &mut [Reader<'_>]) -> IdMap<ObjectId, String> {
    const TAGS: &str = "refs/tags/";
    let mut tags = IdMap::default();
    for reader in readers {
        let Ok(refs) = reader.repo().refs() else { continue };
        for (name, id) in refs.under(TAGS) {
            if let Ok((commit, _)) = reader.peel(id) {
                tags.entry(commit).or_insert_with(|| name[TAGS.len()..].to_owned());
            }
        }
    }
    tags
}

pub(super) fn ambiguous(prefix: Prefix, commits: &[Commit]) -> Finding {
    let message = format!("{prefix} abbreviates {}", counted(commits.len(), "commit"));
    let ids = Vec::from_iter(commits.iter().map(|commit| commit.id.to_string()));
    Finding::new(Code::AmbiguousId, message).claimed(prefix.to_string()).actual(ids)
}
