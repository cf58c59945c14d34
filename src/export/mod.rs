//! The `export` command: commits to the dumps that Gitiles would write of them.

mod archive;
mod dump;
mod select;

use std::io::{self, Write};
use std::path::Path;

use self::archive::Archive;
pub(crate) use self::dump::{Style, dump};
use crate::finding::{Examined, Finding};
use crate::jgit::DEFAULT_RENAME_LIMIT;
use crate::output::{self, Existing};
use crate::repo::{Commit, IdMap, ObjectError, ObjectId, Reader, Repository};
use crate::report::{Report, Reported, Tally, Verdict};
use crate::run::{Driver, RunOptions, Workers, deref_to_run_options};

/// Fixed, so that an archive's bytes do not depend on the number of threads.
const COMMITS_PER_PART: usize = 128;
const USUAL_PART_BYTES: usize = 1 << 20;
const PARTS_PER_THREAD: usize = 96;

/// How to export.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Also export every ancestor of each revision.
    pub history: bool,
    /// The most adds or deletes that are compared by content. 0 is no limit.
    pub rename_limit: usize,
    /// What to do about a file that exists with other content.
    pub existing: Existing,
    /// The options that every command has. An export reads no input and waives nothing, so it heeds
    /// only `jobs` and `progress`.
    pub run: RunOptions,
}

deref_to_run_options!(ExportOptions);

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            history: false,
            rename_limit: DEFAULT_RENAME_LIMIT,
            existing: Existing::Keep,
            run: RunOptions::default(),
        }
    }
}

/// Where dumps go.
#[non_exhaustive]
pub enum Destination<'a> {
    /// A `.tar`, `.tar.gz` or `.tar.zst` file, or else a directory, of files named `<id>.json`.
    Path(&'a Path),
    /// One dump on each line.
    JsonLines(&'a mut dyn Write),
}

/// What an export wrote, and what it could not.
#[derive(Debug)]
pub struct Exported(Report);

impl Exported {
    /// How many dumps were written.
    pub fn written(&self) -> usize {
        self.0.summary.verified
    }

    /// How many commits the clone could not describe exactly.
    pub fn left_out(&self) -> usize {
        self.0.summary.documents - self.written()
    }

    /// Why something was not written.
    pub fn findings(&self) -> &[Reported] {
        &self.0.findings
    }

    /// [`Verdict::Verified`] if all that was asked for was written.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// Writes the findings for people, as [`Format::Human`](crate::Format::Human) does.
    pub fn write_findings(&self, verbose: bool, out: &mut impl Write) -> io::Result<()> {
        self.0.write_findings(verbose, out)
    }
}

/// Writes the dumps of `revisions`, each one commit or a range such as `A..B`.
///
/// A commit that the clone cannot describe exactly is left out, and has a finding.
///
/// # Errors
///
/// If the run is cancelled, or the destination cannot be written, is the bundle that is read, or is
/// in a Git directory. A new file or directory then does not appear. In a directory that exists,
/// what was written before stays, and is whole.
pub fn export(
    repo: &Repository,
    revisions: &[String],
    destination: Destination<'_>,
    options: &ExportOptions,
) -> io::Result<Exported> {
    if let Destination::Path(path) = destination {
        output::refuse_git_directory(path)?;
        if path.is_file() && output::is_same_file(path, repo.path()) {
            return Err(output::refusal(path, "it is the bundle that the commits are read from"));
        }
    }
    let run = RunOptions { policy: Default::default(), ..options.run.clone() };
    let driver = Driver::new(std::slice::from_ref(repo), &run);
    let (Driver { workers, judge, .. }, mut tally) = (&driver, Tally::default());
    let selection = workers.with_readers(|readers| {
        select::select(&mut readers[0], revisions, options.history, &options.progress)
    });
    options.progress.unless_cancelled()?;
    tally.add_findings(judge.judge(selection.findings));
    if selection.commits.is_empty() {
        return Ok(Exported(driver.report(tally)));
    }

    options.progress.add_found(selection.commits.len());
    let (commits, read) = (&selection.commits, &selection.read);
    let record = &mut |findings| tally.add_document(judge.judge(findings), Examined::Yes);
    let mut exporter = Exporter { workers, commits, read, options, record };
    match destination {
        Destination::JsonLines(out) => {
            exporter.write_parts(Style::OneLine, out, |part, _, dump| part.write_all(dump), Ok)?
        }
        Destination::Path(path) => match Archive::named(path).map_err(output::at(path))? {
            Some(archive) => output::write_file(path, options.existing, |out| {
                let compress = |part| archive.compress(part);
                exporter.write_parts(Style::Response, out, Archive::append, compress)?;
                out.write_all(&archive.last_part()?)
            })?,
            None => {
                let directory = output::OutputDirectory::open(path, options.existing)?;
                let write = |_: &mut Vec<u8>, name: &str, dump: &[u8]| directory.write(name, dump);
                exporter.write_parts(Style::Response, &mut io::sink(), write, Ok)?;
                directory.finish()?;
            }
        },
    }
    Ok(Exported(driver.report(tally)))
}

struct Exporter<'a, 'repo> {
    workers: &'a Workers<'repo>,
    commits: &'a [ObjectId],
    read: &'a IdMap<ObjectId, Commit>,
    options: &'a ExportOptions,
    /// Takes the findings of each commit, which has none unless it was left out.
    record: &'a mut dyn FnMut(Vec<Finding>),
}

impl Exporter<'_, '_> {
    /// Builds parts in parallel, with `add` for each dump and then `finish`, and writes them in order.
    fn write_parts(
        &mut self,
        style: Style,
        out: &mut dyn Write,
        add: impl Fn(&mut Vec<u8>, &str, &[u8]) -> io::Result<()> + Sync,
        finish: impl Fn(Vec<u8>) -> io::Result<Vec<u8>> + Sync,
    ) -> io::Result<()> {
        let Self { workers, read, options, .. } = *self;
        let build_part = |readers: &mut [Reader<'_>], commits: &[ObjectId]| {
            let reader = &mut readers[0];
            let (mut part, mut findings) = (Vec::with_capacity(USUAL_PART_BYTES), Vec::new());
            commits
                .iter()
                .filter_map(|id| read.get(id))
                .for_each(|commit| reader.know_commit(commit));
            for &id in commits {
                options.progress.unless_cancelled()?;
                let id = match reader.commit(id) {
                    Err(ObjectError::WrongKind { .. }) => reader.peel_to_commit(id).unwrap_or(id),
                    _ => id,
                };
                let own = findings.push_mut(Vec::new());
                match dump(reader, id, None, options.rename_limit, style) {
                    Ok(dump) => add(&mut part, &format!("{id}.json"), &dump)?,
                    Err(finding) => own.push(finding.in_commit(id)),
                }
            }
            options.progress.add_done(commits.len());
            let mut part = finish(part)?;
            part.shrink_to_fit();
            io::Result::Ok((part, findings))
        };
        for wave in self.commits.chunks(COMMITS_PER_PART * PARTS_PER_THREAD * workers.threads()) {
            for built in workers.map(wave.chunks(COMMITS_PER_PART), build_part) {
                let (part, findings) = built?;
                out.write_all(&part)?;
                findings.into_iter().for_each(&mut self.record);
            }
        }
        Ok(())
    }
}
