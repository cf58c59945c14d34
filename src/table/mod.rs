//! The `table` command: inputs to rows, rows to findings, findings to a report.
//!
//! | module | job |
//! | --- | --- |
//! | `read` | bytes to rows, one file for each format |
//! | `row` | rows and their columns, whichever format they came in |
//! | `columns` | which column holds which fact |
//! | `cells` | the text of a cell as an id, a list, a count or a mode |
//! | `conventions` | which tool's habits a column follows |
//! | `claims` | the cells of one commit's rows as claims, which `check` proves |
//! | `advice` | what the data suggests to the user |
//! | `standing` | how each cell of a row has fared |
//! | `mend` | the true value of a false cell, in its column's spelling |
//! | `written`, `copy` | how a row is written, and copies of a table that keep all else |
//! | `sheet` | runs them on one table, window by window |

mod advice;
mod cells;
mod claims;
mod columns;
mod conventions;
mod copy;
mod mend;
mod read;
mod row;
mod sheet;
mod standing;
mod written;

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;

use self::advice::Advice;
use self::columns::empty::EmptyColumns;
pub use self::columns::fact::{Fact, Mapping};
pub use self::copy::{CopyOptions, copy_table, fetch_and_copy_table};
use self::copy::{Draft, Tee};
use self::mend::Lookalikes;
#[cfg(feature = "cli")]
pub(crate) use self::read::is_panic_expected;
use self::read::{foreign, partition};
use self::sheet::Sheet;
use crate::check::Known;
use crate::clones::{CloneFinder, RepoUrl, Wanted};
use crate::coverage::{Coverage, Units};
use crate::fetch::{FetchObserver, FetchOptions, Fetcher};
use crate::finding::{Code, Finding};
use crate::input::{self, Event, Filter, Input, InputFile};
use crate::repo::Repository;
use crate::report::{Columns, Report, Tally};
use crate::run::{Driver, RunOptions, deref_to_run_options, in_rounds, readable_again};

/// How to check tables. The default is what the program does without flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableOptions {
    /// The facts of the columns whose headers do not say.
    pub columns: Vec<Mapping>,
    /// The columns in which an empty cell fails its row.
    pub required: Vec<String>,
    /// Whether CSV and its relatives have a row of headers.
    pub has_header: bool,
    /// A JSON Pointer to the rows inside each JSON document, in which `*` is each element.
    pub at: Option<String>,
    /// A directory with a clone at `HOST/OWNER/NAME` for each repository that rows name.
    pub clones: Option<PathBuf>,
    /// The zone of times that have none. Without it, a column is in UTC or in each person's own.
    pub time_zone: Option<TimeZone>,
    /// Revision ranges, as `git rev-list` takes them, whose every commit needs a verified row.
    pub covers: Vec<String>,
    /// Which files and members to read.
    pub filter: Filter,
    /// The options that every command has.
    pub run: RunOptions,
}

deref_to_run_options!(TableOptions);

impl Default for TableOptions {
    fn default() -> Self {
        Self {
            columns: Vec::new(),
            required: Vec::new(),
            has_header: true,
            at: None,
            clones: None,
            time_zone: None,
            covers: Vec::new(),
            filter: Filter::default(),
            run: RunOptions::default(),
        }
    }
}

/// Checks every row of the tables in `inputs`: against the clone of the repository that it names,
/// or else against whichever of `repos` has its commit.
///
/// A false or unreadable row is a finding in the report, not an error.
pub fn check_tables(repos: &[Repository], inputs: &[Input], options: &TableOptions) -> Report {
    check_once(repos, inputs, options, None, None).0.report
}

/// Like [`check_tables`], but runs `git` to make and update the clones under `options.clones`, as
/// far as the rows need. A repository that cannot be fetched is a finding in the report.
///
/// # Errors
///
/// If `options.clones` is not set, or an input is a stream that cannot be read into memory.
pub fn fetch_and_check_tables(
    repos: &[Repository],
    inputs: &[Input],
    options: &TableOptions,
    fetch: &FetchOptions,
    observer: &dyn FetchObserver,
) -> io::Result<Report> {
    let mut fetcher = Fetcher::new(options.clones.as_deref(), fetch, &options.progress, observer)?;
    let inputs = inputs.iter().map(readable_again).collect::<io::Result<Vec<_>>>()?;
    let checked = in_rounds(&mut fetcher, |fetcher| {
        check_once(repos, &inputs, options, Some(&fetcher.failures), None)
    });
    Ok(checked.report)
}

struct Checked {
    report: Report,
    /// The one that the check was given, filled.
    draft: Option<Draft>,
}

/// Also returns what there is to fetch into the directory of clones.
fn check_once(
    repos: &[Repository],
    inputs: &[Input],
    options: &TableOptions,
    failures: Option<&BTreeMap<RepoUrl, String>>,
    mut draft: Option<Draft>,
) -> (Checked, Wanted) {
    let (driver, mut tally) = (&Driver::new(repos, options), Tally::default());
    let coverage = match driver.coverage(&options.covers) {
        Ok(coverage) => coverage,
        Err(report) => return (Checked { report: *report, draft }, Wanted::new()),
    };
    let files = input::list(inputs, &options.filter);
    tally.summary.skipped = files.skipped;
    if let Some(draft) = &mut draft {
        draft.has_several_files = files.files.len() > 1;
    }
    let (known, finder) = (&Known::default(), &CloneFinder::new(repos, options.clones.as_deref()));
    let (advice, columns, empty_columns, wanted, compared, lookalikes) = Default::default();
    let mut run = Run {
        options,
        failures,
        repos,
        driver,
        known,
        finder,
        tally,
        coverage,
        advice,
        columns,
        empty_columns,
        wanted,
        compared,
        lookalikes,
        draft,
    };
    files.files.iter().for_each(|file| run.read(file));
    run.finish()
}

/// What the tables of a run share.
struct Run<'a> {
    options: &'a TableOptions,
    /// Why each repository could not be fetched.
    failures: Option<&'a BTreeMap<RepoUrl, String>>,
    /// For the rows that name no repository.
    repos: &'a [Repository],
    driver: &'a Driver<'a>,
    known: &'a Known,
    finder: &'a CloneFinder<'a>,
    tally: Tally,
    coverage: Coverage,
    advice: Advice,
    columns: Columns,
    empty_columns: EmptyColumns,
    wanted: Wanted,
    /// How many rows were compared with their commit.
    compared: usize,
    lookalikes: Lookalikes,
    /// If the table is to be copied.
    draft: Option<Draft>,
}

impl Run<'_> {
    fn read(&mut self, file: &InputFile) {
        let (name, options): (Arc<str>, _) = (file.name().into(), self.options);
        let member = |members: &[String]| (!members.is_empty()).then(|| members.join("!/").into());
        let directory = file.path().and_then(Path::parent).filter(|_| file.relative().is_some());
        let data_set = directory.map_or(name.clone(), |path| path.to_string_lossy().into());
        let is_marker = |members: &[String]| match members.last() {
            Some(member) => foreign::is_marker(member),
            None => directory.is_some() && foreign::is_marker(&name),
        };
        // The members that lead to the last workbook, whose other parts need no findings.
        let mut workbook: Option<Vec<String>> = None;
        let mut is_empty = true;
        file.read(&read::filter(options), options.limits, &mut |event| {
            is_empty = false;
            match event {
                _ if self.driver.reason_to_stop().is_some() => return ControlFlow::Break(()),
                Event::Skipped => self.tally.summary.skipped += 1,
                Event::File { members, .. } if is_marker(members) => {
                    self.tally.summary.skipped += 1;
                }
                Event::File { members, .. }
                    if workbook.as_ref().is_some_and(|outer| members.starts_with(outer)) => {}
                Event::File { members, mut content, .. } => {
                    if let Some((part, outer)) = members.split_last()
                        && let Some(finding) =
                            foreign::workbook_with(part, content.fill_buf().unwrap_or_default())
                    {
                        Sheet::new(self, name.clone(), member(outer)).give_up(finding);
                        workbook = Some(outer.to_vec());
                    } else {
                        let path = file.path().filter(|_| members.is_empty());
                        let mut content = Tee::new(&mut content, self.draft.as_ref());
                        read::each_table(&mut content, path, options, &mut |sheet, opened| {
                            let below = file.relative().map(Path::to_string_lossy);
                            let paths = below.as_deref().into_iter();
                            let paths = paths.chain(members.iter().map(String::as_str));
                            let opened = opened.map(|table| partition::add_columns(table, paths));
                            let members = [members, sheet.as_slice()].concat();
                            let sheet = Sheet::new(self, name.clone(), member(&members));
                            sheet.check(opened, &data_set);
                        });
                        content.give_to(self.draft.as_mut());
                    }
                }
                Event::Failed { members, error, .. } => {
                    Sheet::new(self, name.clone(), member(members)).give_up((&error).into());
                }
            }
            ControlFlow::Continue(())
        });
        if is_empty {
            Sheet::new(self, name, None)
                .report(vec![Finding::new(Code::EmptyFile, "the archive holds no file")]);
        }
    }

    fn finish(mut self) -> (Checked, Wanted) {
        if let Some(draft) = &mut self.draft {
            draft.is_incomplete |= self.driver.reason_to_stop().is_some();
        }
        let mut about_the_run = self.driver.gaps(self.coverage, Units::Rows, &mut self.tally);
        about_the_run.extend(self.empty_columns.findings());
        self.driver.conclude(&mut self.tally, about_the_run);
        self.advice.give(&mut self.columns, self.tally.standing(), self.compared);
        let mut report = self.driver.report(self.tally);
        report.columns = Some(self.columns);
        (Checked { report, draft: self.draft }, self.wanted)
    }
}
