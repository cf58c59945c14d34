//! Adds up documents and findings into a report.

use super::{Report, Summary, Verdict, fetch};
use crate::finding::{Code, Finding};
use crate::policy::{Judge, Judged};

/// How far a document got. Waiving a finding never moves it further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Examined {
    /// It was compared with objects of the clone.
    Yes,
    /// It could not be read, or the clone does not have what it is about.
    No,
    /// It claims nothing.
    Empty,
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub summary: Summary,
    findings: Judged,
}

impl Tally {
    /// Gives one document its outcome. Only one that was compared can be verified.
    pub fn add_document(&mut self, mut findings: Judged, examined: Examined) {
        let is_waived = findings.has_waived();
        if examined == Examined::No && !is_waived && !findings.standing.iter().any(Finding::fails) {
            let message = "nothing was checked: the input was never compared with the clone";
            findings.standing.push(Finding::new(Code::NothingChecked, message));
        }
        let summary = &mut self.summary;
        summary.documents += 1;
        match Verdict::of(&findings.standing) {
            Verdict::Mismatch => summary.mismatch += 1,
            Verdict::Invalid => summary.invalid += 1,
            Verdict::Unverifiable => summary.unverifiable += 1,
            Verdict::Verified if is_waived => {
                summary.waived += 1;
                summary.allowed += usize::from(examined != Examined::Yes);
            }
            Verdict::Verified if examined == Examined::Yes => summary.verified += 1,
            Verdict::Verified => summary.empty += 1,
        }
        self.add_findings(findings);
    }

    /// Adds findings about the run as a whole.
    pub fn add_findings(&mut self, findings: Judged) {
        self.findings.standing.extend(findings.standing);
        self.findings.accepted.extend(findings.accepted);
    }

    /// Makes room for all of `coming` at once, since growing would hold a million findings twice.
    pub fn reserve<'a>(&mut self, coming: impl Iterator<Item = &'a Judged>) {
        const ABOUT_THE_RUN: usize = 16;
        let count: usize = coming.map(|judged| judged.standing.len()).sum();
        self.findings.standing.reserve_exact(count + ABOUT_THE_RUN);
    }

    pub fn finish(mut self, judge: &Judge<'_>) -> Report {
        self.add_findings(judge.review_accept_file(&self.findings.standing));
        let Self { mut summary, findings: Judged { standing: mut findings, accepted } } = self;
        let compared = summary.verified + summary.waived - summary.allowed;
        if compared == 0 && Verdict::of(&findings) == Verdict::Verified {
            let why = match summary {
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
        summary.accepted = accepted.len();
        let fetch = fetch::suggest(&mut findings, None);
        Report {
            version: 1,
            verdict: Verdict::of(&findings),
            summary,
            source: None,
            repair: None,
            fetch,
            findings,
            accepted,
        }
    }
}
