//! Settles a document with all clones together.
//!
//! Objects are hashed, so every reader takes them from any clone and gives the same verdict on
//! them. Only refs and notes can differ from clone to clone.

use rustc_hash::FxHashMap;

use super::{Checked, Quota, Rigor, Rules, check_in};
use crate::claim::Claim;
use crate::finding::{Class, Code, Examined, Finding};
use crate::repo::Reader;

pub(crate) fn check(
    readers: &mut [Reader<'_>],
    rigor: &Rigor,
    quota: &Quota,
    rules: &Rules,
    claims: &[Claim<'_>],
) -> Checked {
    let subject = claims.first().and_then(Claim::subject);
    // The clone that has the commit is the quickest to ask, and the one to fetch the rest into.
    let holds_subject = |reader: &Reader<'_>| subject.is_some_and(|id| reader.holds(id));
    let has_holder = readers.len() > 1 && readers.iter().any(holds_subject);
    let mut failures = Vec::new();
    for reader in readers.iter_mut().filter(|reader| !has_holder || holds_subject(reader)) {
        let checked = check_in(reader, rigor, quota, rules, claims);
        if !checked.findings.iter().any(Finding::fails) {
            return checked;
        }
        failures.push(checked);
    }

    let goes_by_names = subject.is_none();
    failures.sort_by_key(|checked| {
        let is_unknown = checked.examined == Examined::No;
        let worst = checked.findings.iter().map(|finding| finding.class).min();
        // Another project's tag of the same name refutes nothing.
        let is_namesake = goes_by_names && is_unknown && worst == Some(Class::Mismatch);
        (is_unknown, is_namesake, worst, checked.findings.len())
    });
    let mut failures = failures.into_iter();
    let Some(mut best) = failures.next() else {
        let finding = Finding::new(Code::NothingChecked, "nothing was checked: there is no clone");
        return Checked::unread(finding);
    };
    for other in failures {
        if best.examined == Examined::No {
            // A document that no clone knows may be any one's to fetch.
            if let Some(finding) =
                best.findings.iter_mut().find(|finding| !finding.lacks.is_empty())
            {
                finding.lacks.extend(other.findings.into_iter().flat_map(|finding| finding.lacks));
            }
        } else if other.examined == Examined::Yes && goes_by_names {
            take_refutations(&mut best.findings, other.findings);
        }
    }
    best
}

/// A ref that the best clone lacks is a mismatch if another clone refutes it.
fn take_refutations(findings: &mut [Finding], others: Vec<Finding>) {
    let refuted = others.into_iter().filter(|finding| finding.code == Code::WrongTag);
    let mut refuted: FxHashMap<_, _> =
        refuted.filter_map(|finding| Some((finding.topic.clone()?, finding))).collect();
    for finding in findings.iter_mut().filter(|finding| finding.class == Class::Unverifiable) {
        if let Some(refutation) = finding.topic.as_ref().and_then(|topic| refuted.remove(topic)) {
            *finding = refutation;
        }
    }
}
