//! `dumps --repair-to`: checks, writes a mended copy, and then checks that.

mod copy;
mod damage;
mod directory;
mod download;
mod mend;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use self::copy::Copier;
use self::damage::{Damage, NewDump};
use self::directory::CopyDirectory;
use crate::dumps::{self, DumpsOptions};
use crate::export::Style;
use crate::finding::{Code, Finding};
use crate::input::{self, Filter, Input, InputFile, InputFiles};
use crate::output::{self, Existing};
use crate::parallel::lock;
use crate::repo::Repository;
use crate::report::{RepairInfo, Report, Verdict};
use crate::run::{Driver, Workers};

/// Writes a copy of `inputs` into `directory`, with bad commit dumps written anew and the gaps in
/// [`DumpsOptions::covers`] filled. The report is that of checking the copy.
///
/// # Errors
///
/// If the run is cancelled, or `directory` overlaps an input, is in a Git directory, or cannot be
/// written. The files that were written before stay, and are whole.
pub fn repair_dumps(
    repos: &[Repository],
    inputs: &[Input],
    directory: &Path,
    existing: Existing,
    options: &DumpsOptions,
) -> io::Result<Report> {
    let accept_file = options.policy.accept.as_ref().map(|list| Path::new(list.name()));
    let protected =
        repos.iter().map(Repository::path).chain(accept_file).filter(|path| path.is_file());
    let mut copy =
        CopyDirectory::new(directory, existing, protected.map(Path::to_owned).collect())?;
    let everything = input::list(inputs, &Filter::default());
    // A symlink in an input can lead anywhere.
    for path in everything.files.iter().filter_map(InputFile::path) {
        copy.refuse_overlap(path)?;
    }
    for input in inputs {
        if let Input::Path(path) = input {
            copy.refuse_overlap(path)?;
        }
    }

    let mut selected = input::list(inputs, &options.filter);
    let listed: HashSet<_> = selected.files.iter().map(InputFile::path).collect();
    let excluded: Vec<_> =
        everything.files.iter().filter(|file| !listed.contains(&file.path())).collect();
    let spool = tempfile::tempdir()?;
    for (index, file) in selected.files.iter_mut().enumerate() {
        if let Some(stream) = file.as_stream() {
            *file = InputFile::unfiltered(save(stream, &spool.path().join(index.to_string()))?);
        }
    }

    let mut driver = Driver::new(repos, options);
    let damages = Mutex::new(Vec::new());
    let before = dumps::run(&driver, &selected, options, |readers, document, judged| {
        let (path, line) = (document.path(), document.start.line);
        let mut assess = |if_misfiled: &[Finding]| match Damage::assess(
            readers,
            document,
            &judged.findings.standing,
            if_misfiled,
            options,
        ) {
            Ok(damage) => lock(&damages).push(damage),
            Err(reason) => log::debug!("leaving line {line} of {path:?} alone: {reason}"),
        };
        // Only the end of the run tells which of the two is wanted.
        assess(&[]);
        if !judged.misfiled.is_empty() {
            assess(&judged.misfiled);
        }
    });
    options.progress.unless_cancelled()?;
    let has_stopped = |code| matches!(code, Code::BadRevision | Code::TooManyFindings);
    if before.findings.iter().any(|finding| has_stopped(finding.code)) {
        return Ok(before);
    }

    let (plan, to_add) = if options.takes_gitiles() {
        mend::plan(std::mem::take(&mut lock(&damages)), &before.findings)
    } else {
        Default::default()
    };
    output::create_directory(directory)?;
    let mut copier = Copier {
        directory: &mut copy,
        has_several_inputs: inputs.len() > 1,
        workers: &driver.workers,
        options,
        plan,
        mended: Vec::new(),
        to_check: InputFiles { files: Vec::new(), skipped: selected.skipped },
    };
    for (index, file) in selected.files.iter().enumerate() {
        copier.copy_checked(index, file)?;
    }
    for file in excluded {
        copier.copy_excluded(file)?;
    }
    let Copier { mended, mut to_check, .. } = copier;
    let added = add(&driver.workers, &to_add, &mut copy, options)?;
    to_check.files.extend(added.iter().cloned().map(InputFile::unfiltered));

    let earlier = earlier_files(directory, &copy, &options.filter);
    driver.restart();
    let mut report = dumps::run(&driver, &to_check, options, |_, _, _| ());
    // What was in the directory before can fail the run, but never make it pass.
    if report.verdict == Verdict::Verified && !earlier.is_empty() {
        to_check.files.extend(earlier);
        driver.restart();
        let of_all = dumps::run(&driver, &to_check, options, |_, _, _| ());
        if of_all.verdict != Verdict::Verified {
            report = of_all;
        }
    }
    options.progress.unless_cancelled()?;
    let shown = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
    report.repair = Some(RepairInfo {
        directory: directory.display().to_string(),
        mended: shown(&mended),
        added: shown(&added),
    });
    Ok(report)
}

/// Saves a pipe or a buffer under `spool`, so that it can be read twice.
fn save(stream: &Input, spool: &Path) -> io::Result<PathBuf> {
    let name = match stream {
        Input::Path(path) => path.clone(),
        Input::Stdin => "stdin".into(),
        _ => PathBuf::from(&*stream.name()),
    };
    let mut content = stream.raw_content().map_err(output::at(&name))?;
    output::create_directory(spool)?;
    let path = spool.join(name.file_name().unwrap_or("input".as_ref()));
    output::write_file(&path, Existing::Keep, |out| io::copy(&mut content, out)).map(|_| path)
}

/// The files in `directory` that this run did not write. Those that a killed run left unfinished
/// are removed instead.
fn earlier_files(directory: &Path, copy: &CopyDirectory, filter: &Filter) -> Vec<InputFile> {
    let mut files = input::list(&[Input::Path(directory.into())], filter).files;
    files.retain(|file| !file.relative().is_some_and(|name| copy.has_written(name)));
    let drafts = files.extract_if(.., |file| file.path().is_some_and(output::is_draft));
    drafts.for_each(|draft| draft.path().into_iter().for_each(output::remove_if_abandoned));
    files
}

/// Writes `<id>.json` for each of `dumps` that a clone can describe, and returns the paths.
fn add(
    workers: &Workers<'_>,
    dumps: &[NewDump],
    copy: &mut CopyDirectory,
    options: &DumpsOptions,
) -> io::Result<Vec<PathBuf>> {
    let mut added = Vec::new();
    for dumps in dumps.chunks(4096) {
        let texts = workers.map(dumps, |readers, dump| {
            options.progress.unless_cancelled()?;
            let text = dump.text(readers, options.rename_limit, Style::Response);
            io::Result::Ok(text.or_else(|| dump.original.clone()))
        });
        for (dump, text) in dumps.iter().zip(texts) {
            let name = PathBuf::from(format!("{}.json", dump.commit));
            if let Some(text) = text?.filter(|text| !copy.holds(&name, text)) {
                added.push(copy.write(&name, |out| out.write_all(&text))?);
            }
        }
    }
    Ok(added)
}
