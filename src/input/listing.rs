//! Turns the inputs that a user names into the files to read.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use super::unpack::{Event, Unpacker, VisitLeftOut};
use super::{Allowance, Filter, Input, InputError};

/// Links to links to one directory would multiply its files without bound.
const MAX_LINKS_TO_A_DIRECTORY: usize = 100;

/// The files of some inputs, in the order of the inputs and sorted within a directory.
#[derive(Debug, Default)]
pub struct InputFiles {
    pub files: Vec<InputFile>,
    /// Files and whole directories that were left out by name.
    pub skipped: usize,
}

/// One file or pipe to read.
#[derive(Clone, Debug)]
pub struct InputFile {
    input: Input,
    kind: FileKind,
}

#[derive(Clone, Debug)]
enum FileKind {
    /// A regular file that the user named.
    Named,
    /// A pipe or a buffer, whose name means nothing to a filter.
    Stream,
    /// A regular file that we wrote, whose name means nothing to a filter either.
    Saved,
    /// A file at this path below an input directory.
    Found(PathBuf),
    Unreadable(InputError),
}

impl InputFile {
    /// A file that is read whatever a filter says of its name.
    pub fn unfiltered(path: PathBuf) -> Self {
        Self { input: Input::Path(path), kind: FileKind::Saved }
    }

    /// A copy of this file at `path`, which a filter knows by the original's name.
    pub fn copied_to(&self, path: PathBuf) -> Self {
        let kind = self.filtered_as().map_or(FileKind::Saved, |name| FileKind::Found(name.into()));
        Self { input: Input::Path(path), kind }
    }

    /// The input, if it is a pipe or a buffer.
    pub fn as_stream(&self) -> Option<&Input> {
        matches!(self.kind, FileKind::Stream).then_some(&self.input)
    }

    /// The path as the user would write it, or `-` for standard input.
    pub fn name(&self) -> Cow<'_, str> {
        self.input.name()
    }

    pub fn path(&self) -> Option<&Path> {
        if let Input::Path(path) = &self.input { Some(path) } else { None }
    }

    /// The path below the input directory, unless the file was named directly.
    pub fn relative(&self) -> Option<&Path> {
        if let FileKind::Found(relative) = &self.kind { Some(relative) } else { None }
    }

    /// Visits all that the file holds, until the visitor breaks.
    pub fn read(
        &self,
        filter: &Filter,
        allowance: impl Into<Allowance>,
        visit: &mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
    ) {
        self.read_all(filter, allowance, visit, None);
    }

    /// Like [`Self::read`], and gives `left_out` the bytes of each member that the globs skip.
    pub fn read_all<'a>(
        &'a self,
        filter: &'a Filter,
        allowance: impl Into<Allowance>,
        visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
        left_out: Option<VisitLeftOut<'a>>,
    ) {
        if let FileKind::Unreadable(error) = &self.kind {
            let _ = visit(Event::Failed { number: 1, members: &[], error: error.clone() });
            return;
        }
        let is_pipe =
            matches!(self.as_stream(), Some(Input::Path(_) | Input::Stdin | Input::Reader { .. }));
        let unpacker = Unpacker::new(&self.input, filter, visit, left_out, !is_pipe);
        // It fails only if the visitor has stopped it.
        let _ = unpacker.read(self.filtered_as(), allowance.into());
    }

    fn filtered_as(&self) -> Option<&Path> {
        match &self.kind {
            FileKind::Named => self.path().map(base_name),
            FileKind::Found(relative) => Some(relative),
            FileKind::Stream | FileKind::Saved | FileKind::Unreadable(_) => None,
        }
    }

    fn is_selected(&self, filter: &Filter) -> bool {
        !matches!(self.kind, FileKind::Unreadable(_))
            && self.filtered_as().is_none_or(|name| filter.selects(name))
    }
}

/// Lists the files of `inputs`. What cannot be listed becomes a file that fails when it is read.
pub fn list(inputs: &[Input], filter: &Filter) -> InputFiles {
    let mut lister = Lister { filter, files: Vec::new(), skipped: Vec::new() };
    inputs.iter().for_each(|input| lister.add(input));
    if inputs.len() > 1 {
        lister.merge_overlaps();
    }
    InputFiles { files: lister.files, skipped: lister.skipped.len() }
}

struct Lister<'a> {
    filter: &'a Filter,
    files: Vec<InputFile>,
    skipped: Vec<PathBuf>,
}

impl Lister<'_> {
    fn add(&mut self, input: &Input) {
        let kind = match input {
            Input::Stdin | Input::Bytes { .. } | Input::Reader { .. } => FileKind::Stream,
            Input::Path(path) => match path.metadata() {
                Ok(metadata) if metadata.is_dir() => return self.add_directory(path),
                Ok(metadata) if !metadata.is_file() => FileKind::Stream,
                Ok(_) if self.skips(path, base_name(path)) => return,
                Ok(_) => FileKind::Named,
                Err(error) => FileKind::Unreadable(InputError::from_os("open the file", &error)),
            },
        };
        self.files.push(InputFile { input: input.clone(), kind });
    }

    /// Records `path` as skipped if the filter, which knows it as `name`, rejects it.
    fn skips(&mut self, path: &Path, name: &Path) -> bool {
        let Some(reason) = self.filter.rejection(name) else { return false };
        log::debug!("skipped {path:?}: {reason}");
        self.skipped.push(path.to_owned());
        true
    }

    /// Counts once what several inputs hold. It is read if the filter selects it in any of them.
    fn merge_overlaps(&mut self) {
        let plain = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_owned();
        let mut skipped: FxHashSet<_> = self.skipped.iter().map(|path| plain(path)).collect();
        let mut positions = FxHashMap::default();
        for file in std::mem::take(&mut self.files) {
            if matches!(file.input, Input::Bytes { .. } | Input::Reader { .. }) {
                self.files.push(file);
                continue;
            }
            let path = file.path().map(plain);
            if let Some(path) = path.as_ref().filter(|_| !skipped.is_empty()) {
                skipped.remove(path);
            }
            let position = *positions.entry(path).or_insert(self.files.len());
            let Some(earlier) = self.files.get_mut(position) else {
                self.files.push(file);
                continue;
            };
            log::debug!("{:?} is in several inputs, and is read once", file.name());
            if !earlier.is_selected(self.filter) && file.is_selected(self.filter) {
                *earlier = file;
            }
        }
        self.skipped = skipped.into_iter().collect();
    }

    fn add_directory(&mut self, root: &Path) {
        // For each directory that links lead to, the links through which it was listed.
        let mut linked = FxHashMap::<PathBuf, Vec<PathBuf>>::default();
        // Siblings sort by name this way too, without a search for the name in each comparison.
        let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let mut walk =
            WalkDir::new(root).follow_links(true).min_depth(1).sort_by(by_name).into_iter();
        let first = self.files.len();
        while let Some(entry) = walk.next() {
            let entry = entry.inspect_err(|error| self.add_unlistable(root, error));
            let Ok(entry) = entry else { continue };
            // Parsing a path takes longer than listing it, and no other thread is at work yet.
            let relative = if entry.depth() == 1 {
                Path::new(entry.file_name())
            } else {
                entry.relative_path()
            };
            let is_directory = entry.file_type().is_dir();
            if self.skips(entry.path(), relative) {
                if is_directory {
                    walk.skip_current_dir();
                }
            } else if entry.file_type().is_file() {
                let kind = FileKind::Found(relative.to_owned());
                self.files.push(InputFile { input: Input::Path(entry.into_path()), kind });
            } else if !is_directory {
                let message = "this is a FIFO, socket or device, not a regular file";
                self.fail(entry.path(), InputError::Unreadable(message.into()));
            } else if entry.path_is_symlink()
                && let Ok(real) = entry.path().canonicalize()
            {
                let links = linked.entry(real).or_default();
                if links.iter().any(|link| self.filter.treats_alike(link, relative)) {
                    log::debug!("skipped {:?}: an earlier link leads there too", entry.path());
                    walk.skip_current_dir();
                } else if links.len() < MAX_LINKS_TO_A_DIRECTORY {
                    links.push(relative.to_owned());
                } else {
                    walk.skip_current_dir();
                    let message = format!(
                        "more than {MAX_LINKS_TO_A_DIRECTORY} links lead to this directory, \
                         which is the limit when a glob has a `/`"
                    );
                    self.fail(entry.path(), InputError::Limit(message));
                }
            }
        }
        // The walk leaves its errors in the order of the file system.
        self.files[first..].sort_by(|a, b| a.path().cmp(&b.path()));
    }

    fn add_unlistable(&mut self, root: &Path, error: &walkdir::Error) {
        let path = error.path().unwrap_or(root);
        if path.strip_prefix(root).is_ok_and(|relative| self.skips(path, relative)) {
            return;
        }
        let in_a_loop = "this symlink leads back to a directory that contains it";
        match error.io_error() {
            Some(error) => self.fail(path, InputError::from_os("read this path", error)),
            None => self.fail(path, InputError::Unreadable(in_a_loop.into())),
        }
    }

    fn fail(&mut self, path: &Path, error: InputError) {
        let kind = FileKind::Unreadable(error);
        self.files.push(InputFile { input: Input::Path(path.to_owned()), kind });
    }
}

fn base_name(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}
