//! Writes the mended copy file by file, and lists what of it stands for something that was checked.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::damage::{Damage, NewDump};
use super::directory::{CopyDirectory, confined};
use super::mend::{self, Plan};
use crate::dumps::DumpsOptions;
use crate::dumps::raw::FileId;
use crate::export::Style;
use crate::input::{Event, Filter, InputError, InputFile, InputFiles, without_compression_suffix};
use crate::output;
use crate::parallel::Progress;
use crate::repo::ObjectId;
use crate::run::Workers;

pub(super) struct Copier<'a, 'repo> {
    pub directory: &'a mut CopyDirectory,
    pub has_several_inputs: bool,
    pub workers: &'a Workers<'repo>,
    pub options: &'a DumpsOptions,
    pub plan: Plan,
    pub mended: Vec<PathBuf>,
    /// The copy of each file that was checked. Globs never see the names in the copy, which differ.
    pub to_check: InputFiles,
}

/// Where the content of one input file goes in the copy.
struct CopyPaths {
    /// The file itself.
    name: PathBuf,
    /// Its members, if it is unpacked.
    members: PathBuf,
}

/// Writes the files in one input file.
struct Unpacker<'c, 'a, 'repo> {
    copier: &'c mut Copier<'a, 'repo>,
    index: usize,
    paths: &'c CopyPaths,
    /// The names that lead to the last file, with its text if that broke off and may be a dump.
    last_file: Option<(Vec<String>, Option<Vec<u8>>)>,
    is_complete: bool,
    skipped: usize,
}

impl Copier<'_, '_> {
    /// Copies the file at `index` among those that were checked.
    ///
    /// It is unpacked if it needs mending, or if it is an archive that was named as an input.
    pub fn copy_checked(&mut self, index: usize, file: &InputFile) -> io::Result<()> {
        let Some(path) = readable_path(file) else {
            // What cannot be copied must still fail the run.
            log::debug!("not copying {:?}: it cannot be read", file.name());
            self.to_check.files.push(file.clone());
            return Ok(());
        };
        let paths = self.paths_of(file, path);
        let mut name = paths.name.clone();
        let files = FileId { input: index, number: 0 }..FileId { input: index + 1, number: 0 };
        let is_damaged = self.plan.range(files).next().is_some();
        if is_damaged || (file.relative().is_none() && self.is_archive(file)) {
            let written = self.to_check.files.len();
            if self.unpack(index, file, &paths)? {
                return Ok(());
            }
            if self.to_check.files.len() > written {
                name.add_extension("damaged");
            }
        }
        let copy = self.copy(path, &name)?;
        self.to_check.files.push(file.copied_to(copy));
        Ok(())
    }

    pub fn copy_excluded(&mut self, file: &InputFile) -> io::Result<()> {
        match readable_path(file) {
            Some(path) => self.copy(path, &self.paths_of(file, path).name).map(drop),
            None => Ok(()),
        }
    }

    fn copy(&mut self, path: &Path, name: &Path) -> io::Result<PathBuf> {
        let content = &mut File::open(path).map_err(output::at(path))?;
        let mut source = Watched { content, progress: &self.options.progress, has_failed: false };
        self.directory.write(name, |out| io::copy(&mut source, out).map(drop))
    }

    /// A directory or an archive that is the only input becomes the copy's top level. One of
    /// several keeps its name.
    fn paths_of(&self, file: &InputFile, path: &Path) -> CopyPaths {
        let name_of = |path: &Path| -> PathBuf {
            let real_name = || Some(path.canonicalize().ok()?.file_name()?.to_owned());
            path.file_name().map(Into::into).or_else(real_name).unwrap_or_default().into()
        };
        let top = |root| if self.has_several_inputs { name_of(root) } else { PathBuf::new() };
        let Some(relative) = file.relative() else {
            return CopyPaths { name: name_of(path), members: top(path) };
        };
        let root = path.ancestors().nth(relative.components().count()).unwrap_or(path);
        CopyPaths { name: top(root).join(relative), members: top(root).join(relative) }
    }

    fn is_archive(&self, file: &InputFile) -> bool {
        let mut has_members = false;
        file.read(&Filter::default(), self.options.limits, &mut |event| match event {
            Event::Skipped => ControlFlow::Continue(()),
            Event::File { members, .. } | Event::Failed { members, .. } => {
                has_members = !members.is_empty();
                ControlFlow::Break(())
            }
        });
        has_members
    }

    /// Writes what was checked in `file` decompressed and mended, and what was skipped as it is.
    /// Returns whether all of it could be read.
    fn unpack(&mut self, index: usize, file: &InputFile, paths: &CopyPaths) -> io::Result<bool> {
        let options = self.options;
        let unpacker =
            Unpacker { copier: self, index, paths, last_file: None, is_complete: true, skipped: 0 };
        let (unpacker, failure) = (RefCell::new(unpacker), RefCell::new(Ok(())));
        let go_on = |result: io::Result<()>| {
            if result.is_ok() {
                return ControlFlow::Continue(());
            }
            *failure.borrow_mut() = result;
            ControlFlow::Break(())
        };
        file.read_all(
            &options.filter,
            options.limits,
            &mut |event| go_on(unpacker.borrow_mut().take(event)),
            Some(&mut |members, content| {
                go_on(unpacker.borrow_mut().write(&paths.of(members), content, &[]).map(drop))
            }),
        );
        failure.into_inner()?;
        let Unpacker { is_complete, skipped, .. } = unpacker.into_inner();
        // Otherwise the whole file is copied and checked too, and counts them itself.
        if is_complete {
            self.to_check.skipped += skipped;
        }
        Ok(is_complete)
    }
}

impl Unpacker<'_, '_, '_> {
    fn take(&mut self, event: Event<'_>) -> io::Result<()> {
        let input = self.index;
        match event {
            Event::Skipped => self.skipped += 1,
            Event::File { number, members, content, .. } => {
                // A download that breaks off yields its start, and then a failure.
                let next = FileId { input, number: number + 1 };
                let (mut head, limit) = (Vec::new(), self.copier.options.max_document_size as u64);
                if self.broken_download(next).is_some()
                    && content.take(limit).read_to_end(&mut head).is_err()
                {
                    self.last_file = Some((members.to_vec(), Some(head)));
                    return Ok(());
                }
                self.last_file = Some((members.to_vec(), None));
                let damages =
                    self.copier.plan.remove(&FileId { input, number }).unwrap_or_default();
                let is_mended = !damages.is_empty();
                self.write_to_check(members, &mut head.chain(content), &damages, is_mended)?;
            }
            Event::Failed { number, members, error } => {
                match self.dump_for_broken_download(FileId { input, number }, members, &error) {
                    Some(dump) => self.write_to_check(members, &mut dump.as_slice(), &[], true)?,
                    None => self.is_complete = false,
                }
            }
        }
        Ok(())
    }

    /// The commit that is named by the file `id`, if that is compressed and breaks off.
    fn broken_download(&self, id: FileId) -> Option<ObjectId> {
        let damage = self.copier.plan.get(&id)?.first()?;
        damage.is_broken_download.then_some(damage.commit)
    }

    fn dump_for_broken_download(
        &mut self,
        id: FileId,
        members: &[String],
        error: &InputError,
    ) -> Option<Vec<u8>> {
        let text = match self.last_file.take() {
            Some((last, text)) if last == members => text?,
            // It is an archive, whatever its name says.
            Some((last, _)) if last.starts_with(members) => return None,
            _ => Vec::new(),
        };
        let Copier { workers, options, .. } = &self.copier;
        let commit = self.broken_download(id).filter(|_| error.is_cut_off())?;
        let dump = NewDump::of_broken_download(commit, &text)?;
        workers.with_readers(|readers| dump.text(readers, options.rename_limit, Style::Response))
    }

    fn write_to_check(
        &mut self,
        members: &[String],
        content: &mut dyn Read,
        damages: &[Damage],
        is_mended: bool,
    ) -> io::Result<()> {
        let name = self.paths.of(members);
        let name = without_compression_suffix(&name).unwrap_or(name);
        if let Some(path) = self.write(&name, content, damages)? {
            self.copier.mended.extend(is_mended.then(|| path.clone()));
            self.copier.to_check.files.push(InputFile::unfiltered(path));
        }
        Ok(())
    }

    /// Returns the path, or `None` if `content` could not be read to its end.
    fn write(
        &mut self,
        name: &Path,
        content: &mut dyn Read,
        damages: &[Damage],
    ) -> io::Result<Option<PathBuf>> {
        let progress = &self.copier.options.progress;
        let mut content = Watched { content, progress, has_failed: false };
        let written = self.copier.directory.write(name, |out| match damages {
            [] => io::copy(&mut content, out).map(drop),
            _ => mend::apply(damages, &mut content, out),
        });
        if written.is_err() && content.has_failed {
            self.is_complete = false;
            return Ok(None);
        }
        written.map(Some)
    }
}

impl CopyPaths {
    fn of(&self, members: &[String]) -> PathBuf {
        match members {
            [] => self.name.clone(),
            _ => members.iter().fold(self.members.clone(), |path, name| path.join(confined(name))),
        }
    }
}

fn readable_path(file: &InputFile) -> Option<&Path> {
    file.path().filter(|path| path.is_file() && File::open(path).is_ok())
}

/// Stops when the run is cancelled, and tells a failure to read from any other.
struct Watched<'a> {
    content: &'a mut dyn Read,
    progress: &'a Progress,
    has_failed: bool,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.unless_cancelled()?;
        self.content.read(buffer).inspect_err(|_| self.has_failed = true)
    }
}
