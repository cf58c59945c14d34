//! Writes the mended copy, file by file.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::{ControlFlow, Range};
use std::path::{Component, Path, PathBuf};

use crate::document;
use crate::dumps::DumpsOptions;
use crate::dumps::feed::LeafId;
use crate::input::{Event, Filter, InputFile};
use crate::output::{self, Existing};

/// New text for one file or member.
pub(super) enum Mend {
    Whole(Vec<u8>),
    /// Stretches of its text, in order, each with what replaces it.
    Parts(Vec<(Range<u64>, Vec<u8>)>),
}

pub(super) struct Copier<'a> {
    pub directory: &'a Path,
    pub existing: Existing,
    pub options: &'a DumpsOptions,
    pub mends: BTreeMap<LeafId, Mend>,
    pub written: HashSet<PathBuf>,
    pub mended: Vec<String>,
}

impl Copier<'_> {
    /// Copies a file as it is, under `name`.
    pub fn copy(&mut self, source: &Path, name: &Path) -> io::Result<()> {
        let mut source = File::open(source).map_err(output::at(source))?;
        self.write(name, |out| io::copy(&mut source, out).map(drop)).map(drop)
    }

    /// Whether the file of this index has a document to replace.
    pub fn has_mends(&self, file: usize) -> bool {
        self.mends
            .range(LeafId { file, event: 0 }..)
            .next()
            .is_some_and(|(leaf, _)| leaf.file == file)
    }

    /// Writes what is in `file`, decompressed and mended: its members under `members_at`, or itself
    /// as `name`. Returns whether nothing of it was lost on the way.
    pub fn unpack(
        &mut self,
        index: usize,
        file: &InputFile,
        name: &Path,
        members_at: &Path,
    ) -> io::Result<bool> {
        let path_of = |members: &[String]| {
            let path = if members.is_empty() {
                name.to_owned()
            } else {
                members
                    .iter()
                    .fold(members_at.to_owned(), |path, member| path.join(confined(member)))
            };
            let is_compressed = path.extension().is_some_and(|extension| {
                ["gz", "zst", "xz", "bz2"].iter().any(|known| extension.eq_ignore_ascii_case(known))
            });
            if is_compressed { path.with_extension("") } else { path }
        };
        let mut id = LeafId { file: index, event: 0 };
        let (mut is_complete, mut has_skipped, mut checked) = (true, false, HashSet::new());
        read(file, &self.options.filter, self.options, |event| {
            id.event += usize::from(!matches!(event, Event::Skipped));
            match (event, self.mends.remove(&id)) {
                (Event::Skipped, _) => has_skipped = true,
                (Event::Leaf { members, content, .. }, mend) => {
                    checked.insert(members.to_vec());
                    self.write_leaf(&path_of(members), content, mend)?;
                }
                (Event::Failed { members: [], .. }, Some(mend))
                    if checked.iter().all(Vec::is_empty) =>
                {
                    self.write_leaf(&path_of(&[]), &mut io::empty(), Some(mend))?
                }
                (Event::Failed { .. }, _) => is_complete = false,
            }
            Ok(())
        })?;
        if has_skipped {
            read(file, &Filter::default(), self.options, |event| match event {
                Event::Leaf { members, content, .. } if !checked.contains(members) => {
                    self.write_leaf(&path_of(members), content, None)
                }
                _ => Ok(()),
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
        let written = self.write(name, |out| match &mend {
            None => io::copy(&mut content, out).map(drop),
            Some(Mend::Whole(text)) => out.write_all(text),
            Some(Mend::Parts(parts)) => splice(document::decoded(&mut content), parts, out),
        });
        match written {
            // The input reports this itself, and the file is then copied as it is.
            Err(_) if content.has_failed => {}
            written => self.mended.extend(Some(written?).filter(|_| mend.is_some())),
        }
        Ok(())
    }

    /// Writes a file under `name`, or beside it if this run has used that name. Returns its path.
    pub fn write(
        &mut self,
        name: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<String> {
        let mut path = self.directory.join(name);
        let (stem, extension) = (
            path.file_stem().unwrap_or_default().to_owned(),
            path.extension().map(ToOwned::to_owned),
        );
        for repeat in 2.. {
            if !self.written.contains(&path) {
                break;
            }
            let mut name = stem.clone();
            name.push(format!(" ({repeat})"));
            path = path
                .with_file_name(name)
                .with_added_extension(extension.as_deref().unwrap_or_default());
        }
        output::create_directory(path.parent().unwrap_or(self.directory))?;
        output::write_file(&path, self.existing, fill)?;
        let shown = path.display().to_string();
        self.written.insert(path);
        Ok(shown)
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

/// A member's name without whatever would lead out of the directory.
fn confined(member: &str) -> PathBuf {
    let path: PathBuf = Path::new(member)
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    if path.as_os_str().is_empty() { "unnamed".into() } else { path }
}

fn splice(
    mut text: impl Read,
    parts: &[(Range<u64>, Vec<u8>)],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut done = 0;
    for (range, replacement) in parts {
        io::copy(&mut (&mut text).take(range.start.saturating_sub(done)), out)?;
        io::copy(&mut (&mut text).take(range.end - range.start), &mut io::sink())?;
        out.write_all(replacement)?;
        done = range.end;
    }
    io::copy(&mut text, out).map(drop)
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
