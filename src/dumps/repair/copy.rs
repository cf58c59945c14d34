//! Writes the mended copy, file by file.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::directory::{Directory, confined};
use super::mend::Mend;
use crate::dumps::DumpsOptions;
use crate::dumps::feed::LeafId;
use crate::input::{Event, Filter, InputFile};
use crate::output;

pub(super) struct Copier<'a> {
    pub directory: &'a mut Directory,
    /// The inputs as they were named.
    pub roots: &'a [PathBuf],
    pub options: &'a DumpsOptions,
    pub mends: BTreeMap<LeafId, Mend>,
    pub mended: Vec<PathBuf>,
}

/// Where the content of one input file goes in the copy.
struct Place {
    /// The file itself.
    name: PathBuf,
    /// Its members, if it is unpacked.
    members: PathBuf,
}

impl Copier<'_> {
    /// Copies `file`, which is at `path`, and has this index in the listing if it was checked.
    ///
    /// A file is unpacked if it needs mending, or if it is an archive that was named as an input.
    pub fn copy(&mut self, index: Option<usize>, file: &InputFile, path: &Path) -> io::Result<()> {
        let place = self.place_of(file, path);
        let is_named_archive = || file.relative().is_none() && self.is_archive(file);
        let name = match index.filter(|&index| self.has_mends(index) || is_named_archive()) {
            None => place.name,
            Some(index) if self.unpack(index, file, &place)? => return Ok(()),
            Some(_) => place.name.with_added_extension("damaged"),
        };
        let mut source = File::open(path).map_err(output::at(path))?;
        self.directory.write(&name, |out| io::copy(&mut source, out).map(drop)).map(drop)
    }

    /// A directory or an archive that is the only input becomes the copy's top level. One of
    /// several keeps its name.
    fn place_of(&self, file: &InputFile, path: &Path) -> Place {
        let name_of = |path: &Path| -> PathBuf {
            let real_name = || Some(path.canonicalize().ok()?.file_name()?.to_owned());
            path.file_name().map(Into::into).or_else(real_name).unwrap_or_default().into()
        };
        let top = |root| if self.roots.len() > 1 { name_of(root) } else { PathBuf::new() };
        let Some(relative) = file.relative() else {
            return Place { name: name_of(path), members: top(path) };
        };
        let root = path.ancestors().nth(relative.components().count()).unwrap_or(path);
        Place { name: top(root).join(relative), members: top(root).join(relative) }
    }

    fn has_mends(&self, file: usize) -> bool {
        let next = self.mends.range(LeafId { file, event: 0 }..).next();
        next.is_some_and(|(leaf, _)| leaf.file == file)
    }

    fn is_archive(&self, file: &InputFile) -> bool {
        let mut has_members = false;
        file.read(&Filter::default(), self.options.limits, &mut |event| match event {
            Event::Skipped => ControlFlow::Continue(()),
            Event::Leaf { members, .. } | Event::Failed { members, .. } => {
                has_members = !members.is_empty();
                ControlFlow::Break(())
            }
        });
        has_members
    }

    /// Writes what is in `file`, decompressed and mended. Returns whether all of it could be read.
    fn unpack(&mut self, index: usize, file: &InputFile, place: &Place) -> io::Result<bool> {
        let mut id = LeafId { file: index, event: 0 };
        let (mut is_complete, mut has_skipped, mut checked) = (true, false, HashSet::new());
        read(file, &self.options.filter, self.options, |event| {
            id.event += usize::from(!matches!(event, Event::Skipped));
            match event {
                Event::Skipped => has_skipped = true,
                Event::Failed { .. } => is_complete = false,
                Event::Leaf { members, content, .. } => {
                    checked.insert(members.to_vec());
                    let mend = self.mends.remove(&id);
                    self.write_leaf(&place.of(members), content, mend)?;
                }
            }
            Ok(())
        })?;
        if has_skipped {
            // What the user left out of the check still belongs in the copy.
            read(file, &Filter::default(), self.options, |event| {
                is_complete &= !matches!(event, Event::Failed { .. });
                match event {
                    Event::Leaf { members, content, .. } if !checked.contains(members) => {
                        self.write_leaf(&place.of(members), content, None)
                    }
                    _ => Ok(()),
                }
            })?;
        }
        Ok(is_complete)
    }

    fn write_leaf(
        &mut self,
        name: &Path,
        content: &mut dyn Read,
        mend: Option<Mend>,
    ) -> io::Result<()> {
        let mut content = NotingFailure { content, has_failed: false };
        let written = self.directory.write(name, |out| match &mend {
            None => io::copy(&mut content, out).map(drop),
            Some(mend) => mend.apply(&mut content, out),
        });
        match written {
            // The input reports this itself, and the file is then copied as it is.
            Err(_) if content.has_failed => {}
            written => self.mended.extend(Some(written?).filter(|_| mend.is_some())),
        }
        Ok(())
    }
}

impl Place {
    /// The name of a leaf once it is decompressed.
    fn of(&self, members: &[String]) -> PathBuf {
        let path = match members {
            [] => self.name.clone(),
            _ => members.iter().fold(self.members.clone(), |path, name| path.join(confined(name))),
        };
        let is_compressed = path.extension().is_some_and(|extension| {
            let known = ["gz", "gzip", "zst", "zstd", "xz", "bz2"];
            known.iter().any(|known| extension.eq_ignore_ascii_case(known))
        });
        if is_compressed { path.with_extension("") } else { path }
    }
}

fn read(
    file: &InputFile,
    filter: &Filter,
    options: &DumpsOptions,
    mut visit: impl FnMut(Event<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut result = Ok(());
    file.read(filter, options.limits, &mut |event| {
        result = visit(event);
        if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    result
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
