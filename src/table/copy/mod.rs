//! Copies of a table: its passing rows, or all rows with their false cells mended.
//!
//! The check fills a `draft`: the table's text, and the place of each failing row in it. A copy is
//! that text with some rows spliced out or replaced, so no other byte can change.

mod delimited;
mod draft;
mod json;
mod line;
mod splice;

use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

pub(super) use self::draft::{Draft, Tee};
use self::draft::{Failing, Table};
use super::{Checked, TableOptions, check_once};
use crate::fetch::{FetchObserver, FetchOptions, Fetcher};
use crate::input::{self, Filter, Input, InputFile};
use crate::output::{self, Existing, is_same_file, real_path, refusal};
use crate::repo::Repository;
use crate::report::{CopyKind, Report, TableCopy, Verdict};
use crate::run::{in_rounds, readable_again};

/// Which copies of a table to write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CopyOptions {
    /// Where the rows that pass go. After a repair, they are those of the mended copy.
    pub passing_to: Option<PathBuf>,
    /// Where all rows go, with their false cells mended.
    pub repair_to: Option<PathBuf>,
    /// What to do if such a file has other content.
    pub existing: Existing,
}

/// Checks the table in `inputs`, and writes `copies` of it. After a repair, the report is that of
/// checking the mended copy. A table that cannot be checked to its end fails, and gets no copy.
///
/// # Errors
///
/// If a copy would touch an input or a clone, or cannot be written. Each is whole or is not there.
pub fn copy_table(
    repos: &[Repository],
    inputs: &[Input],
    options: &TableOptions,
    copies: &CopyOptions,
) -> io::Result<Report> {
    copies.refuse_to_touch(repos, inputs, options)?;
    let check = |inputs: &[Input], options: &TableOptions, draft| {
        check_once(repos, inputs, options, None, Some(draft)).0
    };
    let first = check(inputs, options, copies.draft());
    copies.write(first, options, &check)
}

/// Like [`copy_table`], but first runs `git` as [`fetch_and_check_tables`](super::fetch_and_check_tables) does.
///
/// # Errors
///
/// As for either of those.
pub fn fetch_and_copy_table(
    repos: &[Repository],
    inputs: &[Input],
    options: &TableOptions,
    copies: &CopyOptions,
    fetch: &FetchOptions,
    observer: &dyn FetchObserver,
) -> io::Result<Report> {
    copies.refuse_to_touch(repos, inputs, options)?;
    let mut fetcher = Fetcher::new(options.clones.as_deref(), fetch, &options.progress, observer)?;
    let inputs = inputs.iter().map(readable_again).collect::<io::Result<Vec<_>>>()?;
    let first = in_rounds(&mut fetcher, |fetcher| {
        check_once(repos, &inputs, options, Some(&fetcher.failures), Some(copies.draft()))
    });
    copies.write(first, options, &|inputs, options, draft| {
        check_once(repos, inputs, options, Some(&fetcher.failures), Some(draft)).0
    })
}

type Check<'a> = &'a dyn Fn(&[Input], &TableOptions, Draft) -> Checked;

impl CopyOptions {
    fn draft(&self) -> Draft {
        Draft::new(self.repair_to.is_some())
    }

    fn files(&self) -> impl Iterator<Item = (CopyKind, &Path)> {
        let all = [(CopyKind::Repaired, &self.repair_to), (CopyKind::Passing, &self.passing_to)];
        all.into_iter().filter_map(|(kind, path)| Some((kind, path.as_deref()?)))
    }

    fn refuse_to_touch(
        &self,
        repos: &[Repository],
        inputs: &[Input],
        options: &TableOptions,
    ) -> io::Result<()> {
        // A symlink in a directory can lead anywhere.
        let listed = input::list(inputs, &Filter::default());
        let named = inputs.iter().filter_map(|input| match input {
            Input::Path(path) => Some(&**path),
            Input::Stdin => Some(Path::new("/dev/stdin")),
            _ => None,
        });
        let read = Vec::from_iter(named.chain(listed.files.iter().filter_map(InputFile::path)));
        let accept_file = options.policy.accept.as_ref().map(|list| Path::new(list.name()));
        for (kind, path) in self.files() {
            output::refuse_git_directory(path)?;
            let real = real_path(path)?;
            let overlaps = |input: &&&Path| {
                is_same_file(input, path) || real_path(input).is_ok_and(|to| real.starts_with(to))
            };
            let mut others = repos.iter().map(Repository::path).chain(accept_file);
            let reason = if let Some(input) = read.iter().find(overlaps) {
                format!("it overlaps the input {}, which is never touched", input.display())
            } else if path.is_dir() {
                "it is a directory; name a file".into()
            } else if !real.parent().is_some_and(Path::is_dir) {
                "its directory does not exist".into()
            } else if others.any(|other| is_same_file(other, path)) {
                "it is a clone or the accept file of this run".into()
            } else if self.files().any(|(other, file)| other != kind && is_same_file(file, path)) {
                "both copies would go there".into()
            } else {
                continue;
            };
            return Err(refusal(path, &reason));
        }
        Ok(())
    }

    fn write(
        &self,
        first: Checked,
        options: &TableOptions,
        check: Check<'_>,
    ) -> io::Result<Report> {
        let Checked { mut report, draft } = first;
        options.progress.unless_cancelled()?;
        let Some(mut table) = draft.map(Draft::finish).transpose()?.flatten() else {
            if report.verdict == Verdict::Verified {
                return Err(io::Error::other(
                    "a waiver passes a table that was not read to its end",
                ));
            }
            report.copies = self.files().map(|(kind, path)| TableCopy::new(kind, path)).collect();
            return Ok(report);
        };
        let (is_json_lines, mut copies) = (table.is_lines, Vec::new());
        let written = |kind, path, rows| TableCopy {
            is_written: true,
            is_json_lines,
            rows,
            ..TableCopy::new(kind, path)
        };
        if let Some(path) = &self.repair_to {
            let mended;
            (report, mended) = repair(&mut table, path, options, check)?;
            self.publish(path, |out| mended.write(out, |_| None))?;
            let rows =
                table.failing.iter().filter_map(|row| Some((row.number, row.mend.as_ref()?)));
            copies.push(TableCopy {
                mended_rows: rows.clone().map(|(number, _)| number).collect(),
                mended_cells: rows.map(|(_, mend)| mend.cells).sum(),
                ..written(CopyKind::Repaired, path, mended.rows)
            });
            table = mended;
        }
        if let Some(path) = &self.passing_to {
            self.publish(path, |out| table.write(out, |_| Some(splice::Action::Remove)))?;
            copies.push(written(CopyKind::Passing, path, table.rows - table.failing.len()));
        }
        report.copies = copies;
        Ok(report)
    }

    fn publish(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        // As `mktemp` leaves it.
        let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
        output::write_file(path, if is_empty { Existing::Replace } else { self.existing }, fill)
    }
}

/// The mended copy of `table`, and the report on it under the name `path`.
///
/// A mended row must then have lost the findings of its mended cells, and have gained none. Any
/// other is put back as it was, and the copy is checked anew.
fn repair(
    table: &mut Table,
    path: &Path,
    options: &TableOptions,
    check: Check<'_>,
) -> io::Result<(Report, Table)> {
    loop {
        let mut file = tempfile::tempfile()?;
        let mut out = BufWriter::new(&file);
        table.write(&mut out, |row| Some(splice::Action::Replace(&row.mend.as_ref()?.text)))?;
        out.into_inner()?;
        file.rewind()?;
        let input = Input::from_reader(path.to_string_lossy(), file);
        let (options, draft) = table.check_of_copy(options);
        let Checked { report, draft } = check(&[input], &options, draft);
        options.progress.unless_cancelled()?;
        let copy = draft.map(Draft::finish).transpose()?.flatten();
        let Some(copy) = copy.filter(|copy| copy.rows == table.rows) else {
            return Err(refusal(path, "the mended table would not read as the same rows"));
        };
        let failures_in_copy = |row: &Failing| {
            let at = copy.failing.binary_search_by_key(&row.index, |own| own.index);
            at.map_or(0, |at| copy.failing[at].failures)
        };
        let mut is_sound = true;
        for row in &mut table.failing {
            let failures = failures_in_copy(row);
            is_sound &= row.mend.take_if(|mend| failures > mend.failures_left).is_none();
        }
        if !is_sound {
            continue;
        }
        let is_unmended =
            |row: &&Failing| row.mend.as_ref().is_none_or(|mend| mend.failures_left > 0);
        let due = table.failing.iter().filter(is_unmended).map(|row| row.index);
        if table.parts > 1 && !due.eq(copy.failing.iter().map(|row| row.index)) {
            let reason = "the tables differ in their form or their conventions, so some rows would \
                get another verdict in one copy of all; run once for each";
            return Err(refusal(path, reason));
        }
        return Ok((report, copy));
    }
}
