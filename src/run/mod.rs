//! The one driver of every command.
//!
//! A command makes a [`Driver`], shares out its documents among the workers, has the judge apply
//! the waivers, and adds each document to a tally, of which the driver makes the report. With
//! `--fetch`, that happens in `rounds`.

mod options;
mod rounds;
mod workers;

pub use self::options::RunOptions;
pub(crate) use self::options::deref_to_run_options;
pub(crate) use self::rounds::{in_rounds, readable_again};
pub(crate) use self::workers::Workers;
use crate::check::Quota;
use crate::coverage::{Coverage, Units};
use crate::finding::Finding;
use crate::parallel::Progress;
use crate::policy::Judge;
use crate::repo::Repository;
use crate::report::{Report, Tally};

/// What the threads of one run share.
pub(crate) struct Driver<'a> {
    pub workers: Workers<'a>,
    pub judge: Judge<'a>,
    pub quota: Quota,
    progress: &'a Progress,
}

impl<'a> Driver<'a> {
    pub fn new(repos: &'a [Repository], options: &'a RunOptions) -> Self {
        Self {
            workers: Workers::new(repos, options.jobs),
            judge: Judge::new(&options.policy),
            quota: Quota::default(),
            progress: &options.progress,
        }
    }

    /// Begins another run, which keeps only the workers' caches.
    pub fn restart(&mut self) {
        (self.judge, self.quota) = (self.judge.anew(), Quota::default());
    }

    /// Why the run must end early, if it must.
    pub fn reason_to_stop(&self) -> Option<Finding> {
        self.quota.reason_to_stop(self.progress)
    }

    /// Resolves the ranges of `--covers`. If one means nothing, the run ends with this report.
    pub fn coverage(&self, ranges: &[String]) -> Result<Coverage, Box<Report>> {
        self.workers.with_readers(|readers| Coverage::new(readers, ranges)).map_err(|finding| {
            let mut tally = Tally::default();
            tally.add_findings(self.judge.judge(vec![*finding]));
            Box::new(self.report(tally))
        })
    }

    /// A finding for each commit that is not covered, unless the run has stopped early.
    pub fn gaps(&self, coverage: Coverage, units: Units, tally: &mut Tally) -> Vec<Finding> {
        if self.reason_to_stop().is_some() {
            return Vec::new();
        }
        self.workers.with_readers(|readers| {
            coverage.gaps(units, readers, &self.judge, &mut tally.summary, self.progress)
        })
    }

    /// Adds what is known only once every document is checked. A run that has stopped early knows
    /// none of that, and fails with its reason instead.
    pub fn conclude(&self, tally: &mut Tally, about_the_run: Vec<Finding>) {
        let findings = self.reason_to_stop().map_or(about_the_run, |reason| vec![reason]);
        tally.add_findings(self.judge.judge(findings));
    }

    pub fn report(&self, tally: Tally) -> Report {
        tally.finish(&self.judge)
    }
}
