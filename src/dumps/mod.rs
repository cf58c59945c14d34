//! The `dumps` command: inputs to documents, documents to findings, findings to a report.

mod coverage;
mod deep;
pub(crate) mod dialect;
mod examine;
mod feed;
pub(crate) mod json;
mod junk;
mod pin;
mod repair;
pub(crate) mod split;
mod turn;

use std::num::NonZeroUsize;
use std::sync::Arc;

use jiff::tz::TimeZone;

use self::coverage::Coverage;
use self::examine::{Examiner, Outcome};
pub use self::repair::repair_dumps;
use crate::input::{self, Filter, Input, InputFiles, Limits};
use crate::jgit::DEFAULT_RENAME_LIMIT;
use crate::policy::{Judge, Policy};
use crate::repo::Repository;
use crate::report::{Report, Tally};
use crate::workers::{Progress, Workers};

/// How to check dumps. The default is what the program does without flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DumpsOptions {
    /// Also read and hash every blob that a document names.
    pub deep: bool,
    /// Also require the order and the pairing of a current Gitiles.
    pub strict: bool,
    /// The server's rename limit, for `strict` and for repairs. 0 is none.
    pub rename_limit: usize,
    /// The zone of times that have none. Without it, they are read as UTC.
    pub time_zone: Option<TimeZone>,
    /// Revision ranges, as `git rev-list` takes them, whose every commit needs a verified dump.
    pub covers: Vec<String>,
    /// Which files and members to read.
    pub filter: Filter,
    /// The most bytes in one document, after decompression.
    pub max_document_size: usize,
    /// How far an input may expand.
    pub limits: Limits,
    /// What to waive, and what to make fail.
    pub policy: Policy,
    /// How many threads to use. The default is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Where the run says how far it has got.
    pub progress: Arc<Progress>,
}

impl Default for DumpsOptions {
    fn default() -> Self {
        Self {
            deep: false,
            strict: false,
            rename_limit: DEFAULT_RENAME_LIMIT,
            time_zone: None,
            covers: Vec::new(),
            filter: Filter::default(),
            max_document_size: 512 << 20,
            limits: Limits::default(),
            policy: Policy::default(),
            jobs: None,
            progress: Arc::default(),
        }
    }
}

/// Checks every Gitiles document in `inputs` against whichever of `repos` has its objects.
///
/// A false or unreadable document is a finding in the report, not an error.
pub fn check_dumps(repos: &[Repository], inputs: &[Input], options: &DumpsOptions) -> Report {
    let workers = Workers::new(repos, options.jobs);
    run(&workers, &input::list(inputs, &options.filter), options, None)
}

/// With `to_mend`, also collects what a repair would write anew.
fn run(
    workers: &Workers<'_>,
    listing: &InputFiles,
    options: &DumpsOptions,
    mut to_mend: Option<&mut Vec<repair::Damage>>,
) -> Report {
    const PIECES_PER_TASK: usize = 16;
    let judge = Judge::new(&options.policy);
    let mut tally = Tally::default();
    let mut coverage = match workers.with_readers(|readers| Coverage::new(readers, &options.covers))
    {
        Ok(coverage) => coverage,
        Err(finding) => {
            tally.add_findings(judge.judge(vec![*finding]));
            return tally.finish(&judge);
        }
    };
    let examiner = Examiner::new(options, &judge, to_mend.is_some());

    // Only documents with findings are kept, to be put back in the order of the input.
    let mut with_findings: Vec<Outcome> = Vec::new();
    let skipped = feed::windows(&listing.files, options, workers.threads(), |window| {
        let pieces = window.in_order_of_history();
        if options.deep {
            deep::hash_blobs_ahead(workers, &pieces);
        }
        let outcomes = workers.map(pieces.chunks(PIECES_PER_TASK), |readers, pieces| {
            let mut outcomes = Vec::with_capacity(pieces.len());
            for piece in pieces {
                examiner.examine(readers, piece, &mut outcomes);
            }
            options.progress.add_done(pieces.len());
            outcomes
        });
        window.free(workers);
        for mut outcome in outcomes.into_iter().flatten() {
            coverage.record(std::mem::take(&mut outcome.commits));
            if outcome.findings.is_empty() {
                tally.add_document(outcome.findings, outcome.examined);
            } else {
                with_findings.push(outcome);
            }
        }
        examiner.may_go_on()
    });

    with_findings.sort_by_key(|outcome| outcome.order);
    tally.reserve(with_findings.iter().map(|outcome| &outcome.findings));
    for mut outcome in with_findings {
        let order = outcome.order;
        outcome.findings.standing.retain(|finding| !examiner.is_repeated_warning(finding, order));
        tally.add_document(outcome.findings, outcome.examined);
        if let Some(to_mend) = &mut to_mend {
            to_mend.extend(outcome.damage.map(|damage| *damage));
        }
    }
    tally.summary.skipped = listing.skipped + skipped;
    let about_the_run = if examiner.may_go_on().is_break() {
        vec![examine::too_many_findings()]
    } else {
        workers.with_readers(|readers| coverage.gaps(readers, &judge, &mut tally.summary))
    };
    tally.add_findings(judge.judge(about_the_run));
    tally.finish(&judge)
}
