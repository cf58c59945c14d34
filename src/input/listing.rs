//! Turns the inputs that a user names into the files to read.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use super::budget::Limits;
use super::error::InputError;
use super::filter::Filter;
use super::opened::Input;
use super::unpack::{Event, Unpacker, VisitLeftOut};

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
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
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
    fn new(input: Input, origin: Origin) -> Self {
        Self { input, origin }
    }

    /// A file that is read whatever a filter says of its name.
    pub fn unfiltered(path: PathBuf) -> Self {
        Self::new(Input::Path(path), Origin::Saved)
    }

    /// A copy of this file at `path`, which a filter knows by the original's name.
    pub fn copied_to(&self, path: PathBuf) -> Self {
        match self.filtered_as() {
            Some(name) => Self::new(Input::Path(path), Origin::Found(name.to_owned())),
            None => Self::unfiltered(path),
        }
    }

    /// The input, if it is a pipe or a buffer.
    pub fn as_stream(&self) -> Option<&Input> {
        matches!(self.origin, Origin::Stream).then_some(&self.input)
    }

    /// The path as the user would write it, or `-` for standard input.
    pub fn name(&self) -> Cow<'_, str> {
        self.input.name()
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.input {
            Input::Path(path) => Some(path),
            _ => None,
        }
    }

    /// The path below the input directory, unless the file was named directly.
    pub fn relative(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Found(relative) => Some(relative),
            _ => None,
        }
    }

    /// Visits all that the file holds, until the visitor breaks.
    pub fn read(
        &self,
        filter: &Filter,
        limits: Limits,
        visit: &mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
    ) {
        self.read_all(filter, limits, visit, None);
    }

    /// Like [`Self::read`], and gives `left_out` the bytes of each member that the globs skip.
    pub fn read_all<'a>(
        &self,
        filter: &'a Filter,
        limits: Limits,
        visit: &'a mut dyn FnMut(Event<'_>) -> ControlFlow<()>,
        left_out: Option<VisitLeftOut<'a>>,
    ) {
        if let Origin::Unreadable(error) = &self.origin {
            let _ = visit(Event::Failed { number: 1, members: &[], error: error.clone() });
            return;
        }
        let is_pipe =
            matches!(self.as_stream(), Some(Input::Path(_) | Input::Stdin | Input::Reader { .. }));
        let unpacker = Unpacker::new(filter, visit, left_out, !is_pipe);
        unpacker.read(&self.input, self.filtered_as(), limits);
    }

    fn filtered_as(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Named => self.path().map(base_name),
            Origin::Found(relative) => Some(relative),
            Origin::Stream | Origin::Saved | Origin::Unreadable(_) => None,
        }
    }

    fn is_selected(&self, filter: &Filter) -> bool {
        !matches!(self.origin, Origin::Unreadable(_))
            && self.filtered_as().is_none_or(|name| filter.selects(name))
    }
}

/// Lists the files of `inputs`. What cannot be listed becomes a file that fails when it is read.
pub fn list(inputs: &[Input], filter: &Filter) -> InputFiles {
    let mut lister = Lister { filter, files: Vec::new(), skipped: Vec::new() };
    for input in inputs {
        lister.add(input);
    }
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
        let origin = match input {
            Input::Stdin | Input::Bytes { .. } | Input::Reader { .. } => Origin::Stream,
            Input::Path(path) => match path.metadata() {
                Ok(metadata) if metadata.is_dir() => return self.add_directory(path),
                Ok(metadata) if !metadata.is_file() => Origin::Stream,
                Ok(_) if self.filter.rejects(base_name(path)) => {
                    return self.skipped.push(path.clone());
                }
                Ok(_) => Origin::Named,
                Err(error) => Origin::Unreadable(InputError::from_os("open the file", &error)),
            },
        };
        self.files.push(InputFile::new(input.clone(), origin));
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
            match positions.entry(path) {
                Entry::Vacant(position) => {
                    position.insert(self.files.len());
                    self.files.push(file);
                }
                Entry::Occupied(position) => {
                    let earlier = &mut self.files[*position.get()];
                    if !earlier.is_selected(self.filter) && file.is_selected(self.filter) {
                        *earlier = file;
                    }
                }
            }
        }
        self.skipped = skipped.into_iter().collect();
    }

    fn add_directory(&mut self, root: &Path) {
        let filter = self.filter;
        // For each directory that links lead to, the links through which it was listed.
        let mut linked = FxHashMap::<PathBuf, Vec<PathBuf>>::default();
        // Siblings sort by name this way too, without a search for the name in each comparison.
        let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let mut walk =
            WalkDir::new(root).follow_links(true).min_depth(1).sort_by(by_name).into_iter();
        let first = self.files.len();
        while let Some(entry) = walk.next() {
            let (path, origin) = match entry {
                Ok(entry) => {
                    let is_directory = entry.file_type().is_dir();
                    // Parsing a path takes longer than listing it, and no other thread is at work yet.
                    let relative = match entry.depth() {
                        1 => Path::new(entry.file_name()),
                        _ => entry.relative_path(),
                    };
                    if filter.rejects(relative) {
                        if is_directory {
                            walk.skip_current_dir();
                        }
                        self.skipped.push(entry.into_path());
                        continue;
                    }
                    if is_directory
                        && entry.path_is_symlink()
                        && let Ok(real) = entry.path().canonicalize()
                    {
                        let links = linked.entry(real).or_default();
                        if links.iter().any(|link| filter.treats_alike(link, relative)) {
                            walk.skip_current_dir();
                        } else if links.len() < MAX_LINKS_TO_A_DIRECTORY {
                            links.push(relative.to_owned());
                        } else {
                            walk.skip_current_dir();
                            let path = Input::Path(entry.into_path());
                            self.files.push(InputFile::new(path, too_many_links()));
                        }
                        continue;
                    }
                    let origin = match entry.file_type() {
                        _ if is_directory => continue,
                        kind if kind.is_file() => Origin::Found(relative.to_owned()),
                        _ => unreadable("this is a FIFO, socket or device, not a regular file"),
                    };
                    (entry.into_path(), origin)
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    if path.strip_prefix(root).is_ok_and(|relative| filter.rejects(relative)) {
                        self.skipped.push(path.to_owned());
                        continue;
                    }
                    let origin = match error.io_error() {
                        Some(error) => {
                            Origin::Unreadable(InputError::from_os("read this path", error))
                        }
                        None => {
                            unreadable("this symlink leads back to a directory that contains it")
                        }
                    };
                    (path.to_owned(), origin)
                }
            };
            self.files.push(InputFile::new(Input::Path(path), origin));
        }
        // The walk leaves its errors in the order of the file system.
        self.files[first..].sort_by(|a, b| a.path().cmp(&b.path()));
    }
}

fn unreadable(message: &str) -> Origin {
    Origin::Unreadable(InputError::Unreadable(message.to_owned()))
}

fn too_many_links() -> Origin {
    Origin::Unreadable(InputError::Limit(format!(
        "more than {MAX_LINKS_TO_A_DIRECTORY} links lead to this directory, which is the limit \
         when a glob has a `/`"
    )))
}

fn base_name(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}
