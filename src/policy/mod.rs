//! What the user has waived or made stricter.

mod accept;
mod globs;
mod scope;
mod words;

use self::accept::Matcher;
pub use self::accept::{AcceptError, AcceptFile, AcceptList};
pub(crate) use self::accept::{UNPROVEN, WHOLE_PACKAGE, accept_line, hides_others, release_line};
pub(crate) use self::scope::{PackageName, PackagesSeen, Registry};
use crate::finding::{Class, Code, Finding};

/// Changes to how findings bear on the verdict.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// Codes to lower to warnings, as far as [`Code::can_be_allowed`].
    pub allow: Vec<Code>,
    /// Codes of warnings to raise to mismatches. A code in both lists is not allowed.
    pub deny: Vec<Code>,
    /// Known findings to pass.
    pub accept: Option<AcceptList>,
}

/// A policy at work on one run. It remembers which accept entries were of use.
pub(crate) struct Judge<'policy> {
    policy: &'policy Policy,
    accept: Option<Matcher<'policy>>,
}

/// Findings with their final classes.
#[derive(Debug, Default)]
pub(crate) struct Judged {
    pub standing: Vec<Finding>,
    pub accepted: Vec<Finding>,
}

impl Judged {
    pub fn is_empty(&self) -> bool {
        self.standing.is_empty() && self.accepted.is_empty()
    }

    /// Whether some finding would have failed but for a waiver.
    pub fn has_waived(&self) -> bool {
        self.accepted.iter().any(Finding::fails)
            || self.standing.iter().chain(&self.accepted).any(Finding::is_allowed)
    }
}

impl<'policy> Judge<'policy> {
    pub fn new(policy: &'policy Policy) -> Self {
        Self { policy, accept: policy.accept.as_ref().map(Matcher::new) }
    }

    /// A judge of the same policy, for another run.
    pub fn anew(&self) -> Self {
        Self::new(self.policy)
    }

    pub fn judge(&self, mut findings: Vec<Finding>) -> Judged {
        for finding in &mut findings {
            finding.class = self.class_of(finding);
        }
        let accepted = match &self.accept {
            Some(accept) => findings.extract_if(.., |finding| accept.accepts(finding)).collect(),
            None => Vec::new(),
        };
        Judged { standing: findings, accepted }
    }

    /// What is wrong with the accept file itself, once all `findings` of the run are judged.
    pub fn review_accept_file(&self, findings: &[Finding], seen: Option<&PackagesSeen>) -> Judged {
        let Some(accept) = &self.accept else { return Judged::default() };
        let mut faults = accept.ambiguous_entries();
        faults.extend(accept.stale_entries(findings.iter().any(hides_others), seen));
        self.judge(faults)
    }

    /// The class of `finding` after `--allow` and `--deny`.
    pub fn class_of(&self, finding: &Finding) -> Class {
        let code = finding.code;
        let can_be_allowed = code.can_be_allowed() && !finding.needs_fingerprint;
        match code.class() {
            Class::Warning if self.policy.deny.contains(&code) => Class::Mismatch,
            class if self.policy.deny.contains(&code) => class,
            _ if can_be_allowed && self.policy.allow.contains(&code) => Class::Warning,
            class => class,
        }
    }
}
