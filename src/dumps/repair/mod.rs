//! `dumps --repair-to`: checks, writes a mended copy, and then checks that.

mod copy;
mod damage;
mod directory;
mod mend;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use self::copy::Copier;
use self::damage::Subject;
pub(super) use self::damage::{Damage, Spot};
use self::directory::Directory;
use super::{DumpsOptions, run};
use crate::export::Style;
use crate::finding::Code;
use crate::input::{self, Event, Filter, Input, InputFile, Listing};
use crate::output::{self, Existing};
use crate::repo::Repository;
use crate::report::{RepairInfo, Report};
use crate::workers::Workers;

/// Writes a copy of `inputs` into `directory`, with bad commit dumps written anew and the gaps in
/// [`DumpsOptions::covers`] filled. The report is that of checking the copy.
///
/// # Errors
///
/// If `directory` overlaps an input, or cannot be written.
pub fn repair_dumps(
    repos: &[Repository],
    inputs: &[Input],
    directory: &Path,
    existing: Existing,
    options: &DumpsOptions,
) -> io::Result<Report> {
    let spool = tempfile::tempdir()?;
    let roots = inputs
        .iter()
        .enumerate()
        .map(|(index, input)| on_disk(input, &spool.path().join(index.to_string())))
        .collect::<io::Result<Vec<_>>>()?;
    let mut options = options.clone();
    for saved in roots.iter().filter(|root| root.starts_with(&spool)) {
        options.filter.let_through(saved.file_name().unwrap_or_default().as_ref());
    }
    let options = &options;
    let inputs: Vec<_> = roots.iter().cloned().map(Input::Path).collect();
    let everything = input::list(&inputs, &Filter::default());
    let mut copy = Directory::new(directory, existing)?;
    // A symlink in an input can lead anywhere.
    let files = everything.files.iter().filter_map(InputFile::path);
    roots
        .iter()
        .map(PathBuf::as_path)
        .chain(files)
        .try_for_each(|path| copy.refuse_overlap(path))?;

    let workers = Workers::new(repos, options.jobs);
    let listing = input::list(&inputs, &options.filter);
    let mut damages = Vec::new();
    let before = run(&workers, &listing, options, Some(&mut damages));
    let has_stopped = |code| matches!(code, Code::BadRevision | Code::TooManyFindings);
    if before.findings.iter().any(|finding| has_stopped(finding.code)) {
        return Ok(before);
    }

    let (mends, to_add) = mend::plan(&workers, damages, &before.findings, options.rename_limit);
    output::create_directory(directory)?;
    let mut copier =
        Copier { directory: &mut copy, roots: &roots, options, mends, mended: Vec::new() };
    // What cannot be copied must still fail the run.
    let mut to_check = vec![Input::Path(directory.into())];
    to_check.extend(copy_all(&mut copier, &listing, &everything)?);
    let mended = copier.mended;
    let added = add(&workers, &to_add, &mut copy, options.rename_limit)?;
    for path in added.iter().filter(|path| is_left_out(path, options)) {
        to_check.push(Input::Bytes {
            name: path.display().to_string(),
            content: fs::read(path)?.into(),
        });
    }

    let mut report = run(&workers, &input::list(&to_check, &options.filter), options, None);
    let shown = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
    report.repair = Some(RepairInfo {
        directory: directory.display().to_string(),
        mended: shown(&mended),
        added: shown(&added),
    });
    Ok(report)
}

/// The input as a path that can be read twice. A pipe is saved under `spool` first.
fn on_disk(input: &Input, spool: &Path) -> io::Result<PathBuf> {
    let save = |name: &Path, content: &mut dyn io::Read| {
        output::create_directory(spool)?;
        let path = spool.join(name.file_name().unwrap_or("input".as_ref()));
        output::write_file(&path, Existing::Keep, |out| io::copy(content, out)).map(|_| path)
    };
    match input {
        Input::Path(path) if path.exists() && !path.is_file() && !path.is_dir() => {
            save(path, &mut File::open(path)?)
        }
        Input::Path(path) => Ok(path.clone()),
        Input::Stdin => save("stdin".as_ref(), &mut io::stdin().lock()),
        Input::Bytes { name, content } => save(name.as_ref(), &mut &content[..]),
    }
}

/// Copies the files that were checked, and then the others. Returns those of the first kind that
/// cannot be opened.
fn copy_all(
    copier: &mut Copier<'_>,
    checked: &Listing,
    everything: &Listing,
) -> io::Result<Vec<Input>> {
    let paths: HashSet<_> = checked.files.iter().map(InputFile::path).collect();
    let others = everything.files.iter().filter(|file| !paths.contains(&file.path()));
    let indexed = checked.files.iter().enumerate().map(|(index, file)| (Some(index), file));
    let mut unreadable = Vec::new();
    for (index, file) in indexed.chain(others.map(|file| (None, file))) {
        let Some(path) = file.path() else { continue };
        if path.is_file() && File::open(path).is_ok() {
            copier.copy(index, file, path)?;
        } else if index.is_some() {
            unreadable.push(Input::Path(path.into()));
        }
    }
    Ok(unreadable)
}

/// Writes `<id>.json` for each of `subjects` that a clone can describe, and returns the paths.
fn add(
    workers: &Workers<'_>,
    subjects: &[Subject],
    copy: &mut Directory,
    rename_limit: usize,
) -> io::Result<Vec<PathBuf>> {
    let mut added = Vec::new();
    for subjects in subjects.chunks(4096) {
        let dumps = workers.map(subjects, |readers, subject| {
            subject
                .dump(readers, rename_limit, Style::Response)
                .or_else(|| subject.original.clone())
        });
        for (subject, dump) in subjects.iter().zip(dumps) {
            let name = PathBuf::from(format!("{}.json", subject.commit));
            if let Some(dump) = dump.filter(|dump| !copy.holds(&name, dump)) {
                added.push(copy.write(&name, |out| out.write_all(&dump))?);
            }
        }
    }
    Ok(added)
}

/// Whether the user's filter passes over a file, as `--include '*.txt'` does over one that we add.
fn is_left_out(path: &Path, options: &DumpsOptions) -> bool {
    let mut is_left_out = true;
    for file in input::list(&[Input::Path(path.into())], &options.filter).files {
        file.read(&options.filter, options.limits, &mut |event| {
            is_left_out = matches!(event, Event::Skipped);
            ControlFlow::Break(())
        });
    }
    is_left_out
}
