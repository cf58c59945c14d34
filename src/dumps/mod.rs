//! The `dumps` command: inputs to documents, documents to findings, findings to a report.

mod deep;
pub(crate) mod dialect;
mod examine;
mod feed;
mod fingerprint;
pub(crate) mod json;
mod junk;
mod label;
mod order;
pub(crate) mod raw;
mod request;
pub(crate) mod split;
mod throttle;

use std::ops::ControlFlow;
use std::sync::Mutex;

use jiff::tz::TimeZone;

pub use self::dialect::Dialect;
use self::examine::Examiner;
pub(crate) use self::examine::JudgedDocument;
use self::feed::Feed;
use self::order::{by_name, by_time};
use self::raw::{Content, DumpFile, RawDocument};
use crate::check::Pages;
use crate::coverage::{Coverage, Units};
use crate::finding::{Class, Code, Finding};
use crate::input::{self, Filter, Input, InputFiles};
use crate::jgit::DEFAULT_RENAME_LIMIT;
use crate::parallel::{into_inner, lock};
use crate::repo::{Reader, Repository};
use crate::report::{Report, Tally};
use crate::run::{Driver, RunOptions, deref_to_run_options};

/// How to check dumps. The default is what the program does without flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DumpsOptions {
    /// The server that every document must be of. Without it, each one's content decides.
    pub dialect: Option<Dialect>,
    /// The JSON Pointer to the response inside each wrapper, if responses are wrapped.
    pub at: Option<String>,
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
    /// The options that every command has.
    pub run: RunOptions,
}

deref_to_run_options!(DumpsOptions);

impl Default for DumpsOptions {
    fn default() -> Self {
        Self {
            dialect: None,
            at: None,
            deep: false,
            strict: false,
            rename_limit: DEFAULT_RENAME_LIMIT,
            time_zone: None,
            covers: Vec::new(),
            filter: Filter::default(),
            max_document_size: 512 << 20,
            run: RunOptions::default(),
        }
    }
}

impl DumpsOptions {
    /// Whether a Gitiles dump, such as a repair writes, can pass.
    pub(crate) fn takes_gitiles(&self) -> bool {
        self.dialect.is_none_or(|dialect| dialect == Dialect::Gitiles)
    }

    /// Whether a hint may point to `--repair-to`.
    fn can_repair(&self) -> bool {
        self.takes_gitiles() && self.at.is_none()
    }
}

/// Checks every document in `inputs` against whichever of `repos` has its objects.
///
/// A false or unreadable document is a finding in the report, not an error.
pub fn check_dumps(repos: &[Repository], inputs: &[Input], options: &DumpsOptions) -> Report {
    run(&Driver::new(repos, options), &input::list(inputs, &options.filter), options, |_, _, _| ())
}

/// Checks `inputs`, and shows each document that fails to `on_failure`, with its findings. That
/// happens on any thread and in any order, while the document's text is at hand.
pub(crate) fn run(
    driver: &Driver<'_>,
    inputs: &InputFiles,
    options: &DumpsOptions,
    on_failure: impl Fn(&mut [Reader<'_>], &RawDocument<'_>, &JudgedDocument) + Sync,
) -> Report {
    const ITEMS_PER_TASK: usize = 16;
    let (workers, progress) = (&driver.workers, &options.progress);
    let coverage = match driver.coverage(&options.covers) {
        Ok(coverage) => coverage,
        Err(report) => return *report,
    };
    let (tally, pages, with_findings) = Default::default();
    let results = Mutex::new(Results { tally, coverage, pages, with_findings });
    let (feed, examiner) = (Feed::new(&inputs.files, options), Examiner::new(options, driver));
    let go_on =
        || driver.reason_to_stop().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()));
    let examine = |readers: &mut [Reader<'_>], file: &DumpFile, content: &Content| {
        go_on()?;
        content.for_each_document(file, options, |document| {
            let judged = examiner.examine(readers, document);
            if let Some(judged) = judged.as_ref().filter(|judged| judged.may_fail()) {
                on_failure(readers, document, judged);
            }
            lock(&results).add(judged);
            go_on()
        })
    };

    // `--deep` gains more by a look at all documents before they are checked.
    let named = by_name::oldest_first(if options.deep { &[] } else { feed.files }, workers);
    progress.add_found(named.len());
    workers.map(named.chunks(ITEMS_PER_TASK), |readers, indices| {
        let _ = indices.iter().try_for_each(|&index| {
            go_on()?;
            feed.read(index, &mut |file, content| examine(readers, &file, &content))
        });
        progress.add_done(indices.len());
    });
    let mut is_named = vec![false; feed.files.len()];
    named.iter().for_each(|&index| is_named[index] = true);
    let others = Vec::from_iter((0..feed.files.len()).filter(|&index| !is_named[index]));
    by_time::windows(&feed, &others, |items| {
        if options.deep {
            deep::hash_blobs_ahead(workers, items, progress);
        }
        workers.map(items.chunks(ITEMS_PER_TASK), |readers, items| {
            let _ = items.iter().try_for_each(|item| examine(readers, &item.file, &item.content));
            progress.add_done(items.len());
        });
        go_on()
    });

    let Results { mut tally, mut coverage, pages, mut with_findings } = into_inner(results);
    with_findings.sort_by_key(|judged| judged.order);
    let pages = pages.complete();
    for judged in with_findings.iter_mut().filter(|judged| !judged.commits.is_empty()) {
        if pages.has(&judged.commits) {
            judged.findings.standing.retain(|finding| !is_unknown_page(finding));
        }
        coverage.record(std::mem::take(&mut judged.commits), &judged.findings.standing);
    }
    tally.expect(with_findings.iter().map(|judged| &judged.findings));
    for judged in with_findings {
        let examined = judged.examined;
        tally.add_document(examiner.finish(judged), examined);
    }
    tally.summary.skipped = inputs.skipped + feed.skipped() + tally.summary.skipped_events;
    let units = if options.can_repair() { Units::Repairable } else { Units::Responses };
    let gaps = driver.gaps(coverage, units, &mut tally);
    driver.conclude(&mut tally, gaps);
    driver.report(tally)
}

/// What the documents that were checked so far add up to.
struct Results {
    tally: Tally,
    coverage: Coverage,
    pages: Pages,
    /// Only these are kept, to be put back in the order of the input.
    with_findings: Vec<JudgedDocument>,
}

impl Results {
    /// `None` is an event that says nothing of Git's objects.
    fn add(&mut self, judged: Option<JudgedDocument>) {
        let Some(mut judged) = judged else {
            self.tally.summary.skipped_events += 1;
            return;
        };
        self.pages.add(&judged.commits);
        // The other pages may yet explain this one.
        if !judged.findings.standing.iter().any(is_unknown_page) {
            self.coverage.record(std::mem::take(&mut judged.commits), &judged.findings.standing);
        }
        if judged.findings.is_empty() && judged.misfiled.is_empty() {
            self.tally.add_document(judged.findings, judged.examined);
        } else {
            self.with_findings.push(judged);
        }
    }
}

fn is_unknown_page(finding: &Finding) -> bool {
    finding.code == Code::UnknownPageSize
}

/// Whether `document` is a response, of any dialect, with no key but those that its server writes,
/// and under its own name.
pub(crate) fn has_only_known_keys(readers: &mut [Reader<'_>], document: &RawDocument<'_>) -> bool {
    let options = DumpsOptions::default();
    let driver = Driver::new(&[], &options);
    let may_be_own = |finding: &Finding| {
        finding.class == Class::Invalid
            || matches!(finding.code, Code::UnknownKey | Code::UnreadRemainder | Code::Misfiled)
    };
    let judged = Examiner::new(&options, &driver).examine(readers, document);
    judged.is_some_and(|judged| !judged.findings.standing.iter().any(may_be_own))
}
