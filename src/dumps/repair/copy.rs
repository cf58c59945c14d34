//! Writes the mended copy file by file, and lists what of it stands for something that was checked.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::damage::Subject;
use super::directory::{Directory, confined};
use super::mend::Plan;
use crate::dumps::DumpsOptions;
use crate::dumps::feed::LeafId;
use crate::export::Style;
use crate::input::{Event, Filter, InputError, InputFile, InputFiles, without_compression_suffix};
use crate::output;
use crate::workers::Workers;

pub(super) struct Copier<'a, 'repo> {
    pub directory: &'a mut Directory,
    pub has_several_inputs: bool,
    pub workers: &'a Workers<'repo>,
    pub options: &'a DumpsOptions,
    pub plan: Plan,
    pub mended: Vec<PathBuf>,
    /// The copy of each file that was checked. Globs never see the names in the copy, which differ.
    pub to_check: InputFiles,
}

/// Where the content of one input file goes in the copy.
struct Place {
    /// The file itself.
    name: PathBuf,
    /// Its members, if it is unpacked.
    members: PathBuf,
}

/// How far the unpacking of one input file has got.
struct Unpacking<'a> {
    place: &'a Place,
    id: LeafId,
    /// The names that lead to the last leaf.
    last_leaf: Option<Vec<String>>,
    /// The text of that leaf if it broke off, and may be the start of a dump.
    broken_text: Option<Vec<u8>>,
    is_complete: bool,
    skipped: usize,
}

impl Copier<'_, '_> {
    /// Copies the file at `index` of the listing that was checked.
    ///
    /// It is unpacked if it needs mending, or if it is an archive that was named as an input.
    pub fn copy_checked(&mut self, index: usize, file: &InputFile) -> io::Result<()> {
        let Some(path) = readable_path(file) else {
            // What cannot be copied must still fail the run.
            self.to_check.files.push(file.clone());
            return Ok(());
        };
        let place = self.place_of(file, path);
        let mut name = place.name.clone();
        if self.plan.touches(index) || (file.relative().is_none() && self.is_archive(file)) {
            let written = self.to_check.files.len();
            if self.unpack(index, file, &place)? {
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
            Some(path) => self.copy(path, &self.place_of(file, path).name).map(drop),
            None => Ok(()),
        }
    }

    fn copy(&mut self, path: &Path, name: &Path) -> io::Result<PathBuf> {
        let mut source = File::open(path).map_err(output::at(path))?;
        self.directory.write(name, |out| io::copy(&mut source, out).map(drop))
    }

    /// A directory or an archive that is the only input becomes the copy's top level. One of
    /// several keeps its name.
    fn place_of(&self, file: &InputFile, path: &Path) -> Place {
        let name_of = |path: &Path| -> PathBuf {
            let real_name = || Some(path.canonicalize().ok()?.file_name()?.to_owned());
            path.file_name().map(Into::into).or_else(real_name).unwrap_or_default().into()
        };
        let top = |root| if self.has_several_inputs { name_of(root) } else { PathBuf::new() };
        let Some(relative) = file.relative() else {
            return Place { name: name_of(path), members: top(path) };
        };
        let root = path.ancestors().nth(relative.components().count()).unwrap_or(path);
        Place { name: top(root).join(relative), members: top(root).join(relative) }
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
    fn unpack(&mut self, index: usize, file: &InputFile, place: &Place) -> io::Result<bool> {
        let mut state = Unpacking {
            place,
            id: LeafId { file: index, event: 0 },
            last_leaf: None,
            broken_text: None,
            is_complete: true,
            skipped: 0,
        };
        let (options, failure, this) = (self.options, RefCell::new(None), RefCell::new(&mut *self));
        let go_on = |result: io::Result<()>| match result {
            Ok(()) => ControlFlow::Continue(()),
            Err(error) => {
                failure.replace(Some(error));
                ControlFlow::Break(())
            }
        };
        let mut has_all_skipped = true;
        file.read_all(
            &options.filter,
            options.limits,
            &mut |event| go_on(this.borrow_mut().take(event, &mut state)),
            Some(&mut |members, content| {
                let written = this.borrow_mut().write(&place.of(members), content, copy_all);
                go_on(written.map(|path| has_all_skipped &= path.is_some()))
            }),
        );
        if let Some(error) = failure.into_inner() {
            return Err(error);
        }
        let is_complete = state.is_complete && has_all_skipped;
        // Otherwise the whole file is copied and checked too, and counts them itself.
        if is_complete {
            self.to_check.skipped += state.skipped;
        }
        Ok(is_complete)
    }

    fn take(&mut self, event: Event<'_>, state: &mut Unpacking<'_>) -> io::Result<()> {
        match event {
            Event::Skipped => state.skipped += 1,
            Event::File { number, members, content, .. } => {
                state.id.event = number;
                (state.last_leaf, state.broken_text) = (Some(members.to_vec()), None);
                let next = LeafId { event: state.id.event + 1, ..state.id };
                if self.plan.broken_downloads.contains_key(&next) {
                    return self.take_broken_leaf(members, content, state);
                }
                self.write_leaf(members, content, state)?;
            }
            Event::Failed { number, members, error } => {
                state.id.event = number;
                match self.dump_for_broken_download(members, &error, state) {
                    Some(dump) => {
                        let name = state.place.of_decompressed(members);
                        let path = self.directory.write(&name, |out| out.write_all(&dump))?;
                        self.mended.push(path.clone());
                        self.to_check.files.push(InputFile::unfiltered(path));
                    }
                    None => state.is_complete = false,
                }
            }
        }
        Ok(())
    }

    /// Keeps the text of a leaf that comes before the failure of a download, if it is that download.
    fn take_broken_leaf(
        &mut self,
        members: &[String],
        content: &mut dyn BufRead,
        state: &mut Unpacking<'_>,
    ) -> io::Result<()> {
        let mut text = Vec::new();
        if content.take(self.options.max_document_size as u64).read_to_end(&mut text).is_err() {
            state.broken_text = Some(text);
            return Ok(());
        }
        self.write_leaf(members, &mut text.chain(content), state)
    }

    fn dump_for_broken_download(
        &self,
        members: &[String],
        error: &InputError,
        state: &mut Unpacking<'_>,
    ) -> Option<Vec<u8>> {
        let text = match (state.last_leaf.take(), state.broken_text.take()) {
            (Some(leaf), text) if leaf == members => text?,
            // It is an archive, whatever its name says.
            (Some(leaf), _) if leaf.starts_with(members) => return None,
            _ => Vec::new(),
        };
        let commit = self.plan.broken_downloads.get(&state.id).filter(|_| error.is_cut_off())?;
        let subject = Subject::of_broken_download(*commit, &text)?;
        let rename_limit = self.options.rename_limit;
        self.workers.with_readers(|readers| subject.dump(readers, rename_limit, Style::Response))
    }

    fn write_leaf(
        &mut self,
        members: &[String],
        content: &mut dyn Read,
        state: &mut Unpacking<'_>,
    ) -> io::Result<()> {
        let mend = self.plan.mends.remove(&state.id);
        let name = state.place.of_decompressed(members);
        let written = self.write(&name, content, |content, out| match &mend {
            Some(mend) => mend.apply(content, out),
            None => copy_all(content, out),
        })?;
        match written {
            Some(path) => {
                self.mended.extend(mend.map(|_| path.clone()));
                self.to_check.files.push(InputFile::unfiltered(path));
            }
            None => state.is_complete = false,
        }
        Ok(())
    }

    /// Writes what `convert` makes of `content`. `None` if that could not be read to its end.
    fn write(
        &mut self,
        name: &Path,
        content: &mut dyn Read,
        convert: impl FnOnce(&mut dyn Read, &mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Option<PathBuf>> {
        let mut content = NotingFailure { content, has_failed: false };
        match self.directory.write(name, |out| convert(&mut content, out)) {
            Err(_) if content.has_failed => Ok(None),
            written => written.map(Some),
        }
    }
}

impl Place {
    fn of(&self, members: &[String]) -> PathBuf {
        match members {
            [] => self.name.clone(),
            _ => members.iter().fold(self.members.clone(), |path, name| path.join(confined(name))),
        }
    }

    fn of_decompressed(&self, members: &[String]) -> PathBuf {
        let path = self.of(members);
        without_compression_suffix(&path).unwrap_or(path)
    }
}

fn readable_path(file: &InputFile) -> Option<&Path> {
    file.path().filter(|path| path.is_file() && File::open(path).is_ok())
}

fn copy_all(content: &mut dyn Read, out: &mut dyn Write) -> io::Result<()> {
    io::copy(content, out).map(drop)
}

/// Tells a failure to read from a failure to write.
struct NotingFailure<'a> {
    content: &'a mut dyn Read,
    has_failed: bool,
}

impl Read for NotingFailure<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer).inspect_err(|_| self.has_failed = true)
    }
}
