//! Tries the tag of a package's version where the commit that the package names will not do.
//!
//! A release may be made on a branch that is then squashed, or keep the `gitHead` of an earlier one.

use super::by_manifest::tagged_commits;
use super::candidate::CandidateCommit;
use super::{Request, Settled};
use crate::finding::{Class, Code, Finding};
use crate::repo::ObjectId;
use crate::source::package::Package;
use crate::text::counted;

/// `outcome` is that of the commit which the package names. It stands unless a tag does better.
pub fn tag_in_place_of_named(
    request: &Request,
    package: &dyn Package,
    mut outcome: Result<Settled, Vec<Finding>>,
) -> Result<Settled, Vec<Finding>> {
    let context = request.context;
    let Some((named, _)) = package.label().commit else { return outcome };
    let has = |findings: &[Finding], code| findings.iter().any(|finding| finding.code == code);
    // A clone may or may not have kept a dropped commit, which must not change the verdict.
    let (is_gone, is_of_other_release) = match &outcome {
        Err(causes) => (has(causes, Code::MissingCommit), false),
        Ok(Settled { examination, on_choice }) => (
            has(on_choice, Code::UnreachableCommit),
            [Code::WrongVersion, Code::WrongPackage]
                .iter()
                .any(|&code| has(&examination.findings, code)),
        ),
    };
    if !is_gone && !is_of_other_release {
        return outcome;
    }
    let tagged = tagged_commits(context.repos, package).into_iter().filter(|&id| id != named);
    let candidates = tagged.flat_map(|id| CandidateCommit::stated(context.repos, id));
    let candidates = Vec::from_iter(candidates.flatten());
    if candidates.is_empty() {
        return outcome;
    }
    let on_named = match &mut outcome {
        Err(causes) => causes,
        Ok(settled) => &mut settled.on_choice,
    };
    let mut settled = match request.settle(Some(candidates)) {
        Ok(settled) => settled,
        Err(causes) => {
            // With what a partial clone lacks, the tag may yet do.
            on_named.extend(causes.into_iter().filter(|cause| is_gone && !cause.lacks.is_empty()));
            return outcome;
        }
    };
    let is_leftover = !has(&settled.on_choice, Code::WrongEmbeddedCommit);
    settled.on_choice.retain(|finding| finding.code != Code::WrongEmbeddedCommit);
    let (Some(source), Some(tagged)) =
        (&mut settled.examination.source, settled.examination.commit)
    else {
        return outcome;
    };
    if !is_leftover && !is_gone || settled.on_choice.iter().any(Finding::fails) {
        return outcome;
    }
    let findings = &settled.examination.findings[context.archive.findings.len()..];
    let mismatches = findings.iter().filter(|finding| finding.class == Class::Mismatch).count();
    let why = if is_leftover {
        "the commit that it names is a leftover in the committed manifest"
    } else if mismatches == 0 {
        settled.on_choice.push(compared_with_tag(named, tagged));
        "no branch or tag leads to the commit that it names"
    } else {
        // The lost commit may have had just these differences, so the clone refutes nothing.
        let is_lost = |finding: &&mut Finding| {
            matches!(finding.code, Code::MissingCommit | Code::UnreachableCommit)
        };
        for finding in on_named.iter_mut().filter(is_lost) {
            finding.message += &format!(
                "; the package has {} from the tag of its version, which is on {tagged}",
                counted(mismatches, "difference")
            );
        }
        return outcome;
    };
    source.found_by = Some(format!("a tag spells the package's version, and {why}"));
    Ok(settled)
}

fn compared_with_tag(named: ObjectId, tagged: ObjectId) -> Finding {
    let message = format!(
        "the package names commit {named}, which no branch or tag of the clone leads to, so it was \
         compared with the tag of its version, on {tagged}"
    );
    Finding::new(Code::TagElsewhere, message).in_commit(tagged)
}
