//! The order for formats whose readers take only so many findings.

use rustc_hash::FxHashMap;

use crate::report::Reported;

/// By class, and otherwise in the order of the input. Packages take turns, so that one with many
/// findings does not crowd out the others.
pub(super) fn worst_first(findings: &[Reported]) -> Vec<&Reported> {
    let mut counts = FxHashMap::<_, usize>::default();
    let mut sorted = Vec::with_capacity(findings.len());
    for finding in findings {
        let turn = counts.entry((&finding.package, finding.class)).or_default();
        sorted.push((*turn, finding));
        *turn += usize::from(finding.package.is_some());
    }
    sorted.sort_by_key(|&(turn, finding)| (finding.class, turn));
    sorted.into_iter().map(|(_, finding)| finding).collect()
}
