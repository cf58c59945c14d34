//! Packages that hold only declarations and documents, and so can pass with no proof.

use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::policy::{PackageName, Policy, UNPROVEN};

fn no_code(how: &str) -> Finding {
    let message = format!("it holds only declarations and documents, and {how}");
    Finding::new(Code::NoCode, message).hint(Accept::NoCode).fingerprinted("holds", "declarations")
}

/// The finding on a package without code, if the user has waived that and so needs no clone.
pub fn waived_without_code(package: &PackageName, policy: &Policy) -> Option<Finding> {
    let finding = no_code("was not compared with its repository");
    let is_allowed = policy.allow.contains(&Code::NoCode) && !policy.deny.contains(&Code::NoCode);
    let has_line =
        || policy.accept.as_ref().is_some_and(|list| list.has_line_for(package, &finding));
    (is_allowed || has_line()).then_some(finding)
}

/// Says that `package` has no code, if `standing` fails it for lack of proof. This comes after the
/// waivers, so that a package which passes by other lines needs none for this.
pub fn note_no_code(package: &PackageName, standing: &mut Vec<Finding>) {
    let is_difference =
        |one: &Finding| one.fails() && one.path.is_some() && one.code.can_be_allowed();
    let cause = standing.iter().position(|one| one.fails() && UNPROVEN.contains(&one.code));
    let (mut finding, place) = match cause.map(|at| standing.remove(at)) {
        Some(cause) => (no_code(&format!("is not proven: {}", cause.message)), cause.place),
        None if let Some(first) = standing.iter().find(|one| is_difference(one)) => {
            (no_code("is not proven"), first.place.clone())
        }
        None => return,
    };
    // With the line on this finding, nothing is compared.
    let differences = standing.iter_mut().filter(|one| is_difference(one));
    differences.flat_map(|one| &mut one.fingerprint).for_each(|own| own.is_consequence = true);
    if let Some(fingerprint) = &mut finding.fingerprint {
        fingerprint.package = Some(package.as_str().into());
    }
    standing.insert(0, Finding { place, ..finding });
}
