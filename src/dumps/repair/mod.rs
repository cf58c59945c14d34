//! `dumps --repair-to`: checks, writes a mended copy, and then checks that.

mod copy;
mod damage;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::copy::{Copier, Mend};
use self::damage::Subject;
pub(super) use self::damage::{Damage, Spot};
use super::feed::LeafId;
use super::{DumpsOptions, run};
use crate::export::Style;
use crate::finding::Code;
use crate::input::{self, Filter, Input, InputFile};
use crate::output::{self, Existing};
use crate::repo::{IdSet, ObjectId, Repository};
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
    refuse_overlap(&roots, directory)?;
    let inputs: Vec<_> = roots.iter().cloned().map(Input::Path).collect();
    let workers = Workers::new(repos, options.jobs)?;
    let listing = input::list(&inputs, &options.filter);
    let mut damages = Vec::new();
    let before = run(&workers, &listing, options, Some(&mut damages));
    if before
        .findings
        .iter()
        .any(|finding| matches!(finding.code, Code::BadRevision | Code::TooManyFindings))
    {
        return Ok(before);
    }

    let (mends, to_add) = plan(&workers, damages, &before, options.rename_limit);
    output::create_directory(directory)?;
    let mut copier =
        Copier { directory, existing, options, mends, written: HashSet::new(), mended: Vec::new() };
    let mut to_check = vec![Input::Path(directory.into())];
    let checked: HashSet<_> = listing.files.iter().map(InputFile::name).collect();
    let everything = input::list(&inputs, &Filter::default());
    let left_out = everything.files.iter().filter(|file| !checked.contains(file.name()));
    for (index, file) in listing.files.iter().chain(left_out).enumerate() {
        let is_checked = index < listing.files.len();
        match file.path().filter(|path| path.is_file() && File::open(path).is_ok()) {
            Some(path) => copy_file(&mut copier, is_checked.then_some(index), file, path, &roots)?,
            // It cannot be copied, and must still fail the run.
            None if is_checked => to_check
                .push(Input::Path(file.path().map_or_else(|| file.name().into(), Path::to_owned))),
            None => {}
        }
    }

    let mut added = Vec::new();
    for subjects in to_add.chunks(4096) {
        let dumps = workers.map(subjects.par_iter(), |readers, subject| {
            subject.dump(readers, options.rename_limit, Style::Response)
        });
        for (subject, dump) in subjects.iter().zip(dumps) {
            let name = PathBuf::from(format!("{}.json", subject.commit));
            added.extend(
                dump.map(|dump| copier.write(&name, |out| out.write_all(&dump))).transpose()?,
            );
        }
    }

    let mut report = run(&workers, &input::list(&to_check, &options.filter), options, None);
    report.repair = Some(RepairInfo {
        directory: directory.display().to_string(),
        mended: copier.mended,
        added,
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

fn refuse_overlap(inputs: &[PathBuf], directory: &Path) -> io::Result<()> {
    let real = |path: &Path| gix::path::realpath(path).map_err(io::Error::other);
    let output = real(directory)?;
    for input in inputs {
        let real_input = real(input)?;
        if output.starts_with(&real_input) || real_input.starts_with(&output) {
            let reason =
                format!("it overlaps the input {}, which a repair never touches", input.display());
            return Err(output::at(directory)(io::Error::new(io::ErrorKind::InvalidInput, reason)));
        }
    }
    Ok(())
}

/// The new text of each damaged document, and the commits that will still need a file.
fn plan(
    workers: &Workers<'_>,
    damages: Vec<Damage>,
    before: &Report,
    rename_limit: usize,
) -> (BTreeMap<LeafId, Mend>, Vec<Subject>) {
    let texts = workers.map(damages.par_iter(), |readers, Damage { spot, subject, .. }| {
        let style = match spot {
            Spot { is_whole_file: true, .. } | Spot { is_wrapped: true, .. } => Style::Response,
            Spot { is_indented: true, .. } => Style::Indented,
            _ => Style::OneLine,
        };
        let dump = subject.dump(readers, rename_limit, style)?;
        match spot {
            Spot { is_whole_file: true, .. } => Some(dump),
            Spot { is_wrapped: true, .. } => serde_json::to_vec(str::from_utf8(&dump).ok()?).ok(),
            _ => Some(dump.trim_ascii_end().to_vec()),
        }
    });

    let (mut mends, mut to_add, mut written) = (BTreeMap::new(), Vec::new(), IdSet::default());
    for (Damage { spot, subject, displaced }, text) in
        damages.into_iter().zip(texts).filter_map(|(damage, text)| Some((damage, text?)))
    {
        written.insert(subject.commit);
        to_add.extend(displaced);
        if spot.is_whole_file {
            mends.insert(spot.leaf, Mend::Whole(text));
        } else if let Mend::Parts(parts) = mends.entry(spot.leaf).or_insert(Mend::Parts(Vec::new()))
        {
            parts.push((spot.range, text));
        }
    }
    let gaps = before.findings.iter().filter(|finding| {
        finding.fails() && matches!(finding.code, Code::NotCovered | Code::OnlyInLog)
    });
    let gaps = gaps.filter_map(|gap| ObjectId::from_hex(gap.commit.as_ref()?.as_bytes()).ok());
    to_add.extend(gaps.map(|commit| Subject { commit, note: None }));
    to_add.retain(|subject| written.insert(subject.commit) || subject.note.is_some());
    (mends, to_add)
}

/// Copies one file. A directory or an archive that was named as the only input becomes the copy's
/// top level; one of several keeps its name.
fn copy_file(
    copier: &mut Copier<'_>,
    index: Option<usize>,
    file: &InputFile,
    path: &Path,
    roots: &[PathBuf],
) -> io::Result<()> {
    let name_of = |path: &Path| {
        path.canonicalize()
            .ok()
            .and_then(|real| path.file_name().or(real.file_name()).map(PathBuf::from))
            .unwrap_or_default()
    };
    let (name, members_at) = match file.relative() {
        Some(relative) => {
            let root =
                path.ancestors().nth(relative.components().count()).filter(|_| roots.len() > 1);
            let name = root.map(name_of).unwrap_or_default().join(relative);
            (name.clone(), name)
        }
        None => (name_of(path), if roots.len() > 1 { name_of(path) } else { PathBuf::new() }),
    };
    let Some(index) = index.filter(|&index| {
        copier.has_mends(index) || (file.relative().is_none() && is_archive(file, copier.options))
    }) else {
        return copier.copy(path, &name);
    };
    if !copier.unpack(index, file, &name, &members_at)? {
        copier.copy(path, &name.with_added_extension("damaged"))?;
    }
    Ok(())
}

fn is_archive(file: &InputFile, options: &DumpsOptions) -> bool {
    let mut has_members = false;
    file.read(&Filter::default(), options.limits, &mut |event| match event {
        input::Event::Skipped => std::ops::ControlFlow::Continue(()),
        input::Event::Leaf { members, .. } | input::Event::Failed { members, .. } => {
            has_members = !members.is_empty();
            std::ops::ControlFlow::Break(())
        }
    });
    has_members
}
