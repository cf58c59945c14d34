//! Adds up documents and findings into a report.

use super::packages::PackagesRun;
use super::{Report, Summary, Verdict, fetch_command};
use crate::finding::{Code, Examined, Finding, Outcome};
use crate::policy::{Judge, Judged};

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub summary: Summary,
    /// If the documents are packages.
    pub packages: Option<PackagesRun>,
    findings: Judged,
    /// How many findings to make room for, once any has to be copied.
    expected: usize,
}

impl Tally {
    /// Gives one document its outcome. Only one that was compared can be verified.
    pub fn add_document(&mut self, mut findings: Judged, examined: Examined) {
        let summary = &mut self.summary;
        summary.documents += 1;
        match Outcome::of(examined, &findings.standing, findings.has_waived()) {
            Some(Outcome::Proven) => summary.verified += 1,
            Some(Outcome::Refuted) => summary.mismatch += 1,
            Some(Outcome::Undecided) => summary.unverifiable += 1,
            Some(Outcome::Unreadable) => summary.invalid += 1,
            Some(Outcome::Empty) => summary.empty += 1,
            Some(Outcome::Waived) => {
                summary.waived += 1;
                summary.allowed += usize::from(examined != Examined::Yes);
            }
            None => {
                summary.invalid += 1;
                let message = "nothing was checked: the input was never compared with the clone";
                findings.standing.push(Finding::new(Code::NothingChecked, message));
            }
        }
        self.add_findings(findings);
    }

    /// Adds findings about the run as a whole.
    pub fn add_findings(&mut self, mut findings: Judged) {
        let standing = &mut self.findings.standing;
        // Take over the first list, since a copy could hold a million findings twice.
        if standing.is_empty() && findings.standing.capacity() > standing.capacity() {
            std::mem::swap(standing, &mut findings.standing);
        }
        if !findings.standing.is_empty() {
            standing.reserve_exact(self.expected.saturating_sub(standing.len()));
            standing.extend(findings.standing);
        }
        self.findings.accepted.extend(findings.accepted);
    }

    /// Lets the list grow to hold all of `coming` in one step, since doubling it could run out of memory.
    pub fn expect<'a>(&mut self, coming: impl Iterator<Item = &'a Judged>) {
        const ABOUT_THE_RUN: usize = 16;
        let count: usize = coming.map(|judged| judged.standing.len()).sum();
        self.expected = self.findings.standing.len() + count + ABOUT_THE_RUN;
    }

    /// The findings so far that were not accepted.
    pub fn standing(&mut self) -> &mut [Finding] {
        &mut self.findings.standing
    }

    pub fn finish(mut self, judge: &Judge<'_>) -> Report {
        let seen = self.packages.as_ref().map(|run| &run.seen);
        self.add_findings(judge.review_accept_file(&self.findings.standing, seen));
        let Self { mut summary, packages, .. } = self;
        let Judged { standing: mut findings, accepted } = self.findings;
        let compared = summary.verified + summary.waived - summary.allowed;
        let needs_none = packages.as_ref().is_some_and(|run| run.needs_no_comparison);
        if compared == 0 && !needs_none && Verdict::of(&findings) == Verdict::Verified {
            let why = match summary {
                Summary { documents: 0, .. } if packages.is_some() => {
                    "the inputs hold no dependency"
                }
                _ if packages.is_some() => {
                    "no package was compared with a clone, and waiving that proves nothing"
                }
                Summary { documents: 0, skipped: 0, .. } => "the inputs hold no documents",
                Summary { documents: 0, .. } => "every file was skipped",
                Summary { allowed: 0, .. } => "the inputs hold only empty answers",
                _ => {
                    "no document was both read and found in the clone, and waiving that proves nothing"
                }
            };
            findings
                .push(Finding::new(Code::NothingChecked, format!("nothing was checked: {why}")));
        }
        summary.accepted = match packages {
            Some(_) => accepted.iter().filter(|finding| !finding.is_vouched_for()).count(),
            None => accepted.len(),
        };
        // Packages have a clone each, and so a command each.
        let fetch = if packages.is_some() { None } else { fetch_command::suggest(&mut findings) };
        Report {
            version: 1,
            verdict: Verdict::of(&findings),
            summary,
            source: None,
            repair: None,
            columns: None,
            copies: Vec::new(),
            fetch,
            findings: super::finding::in_words(findings),
            missing: Default::default(),
            accepted,
            packages: None,
            packages_run: packages,
        }
    }
}
