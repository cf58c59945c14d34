//! Turns the inputs that a user names into the files to read.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::budget::Limits;
use super::error::InputError;
use super::filter::Filter;
use super::leaves::{self, Event};
use super::opened::Input;

/// The files of some inputs, in the order of the inputs and sorted within a directory.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<InputFile>,
    /// Files and whole directories that were left out by name.
    pub skipped: usize,
}

/// One file or pipe to read.
#[derive(Debug)]
pub struct InputFile {
    input: Input,
    origin: Origin,
}

#[derive(Debug)]
enum Origin {
    /// A regular file that the user named.
    Named,
    /// A pipe or a buffer, whose name means nothing to a filter.
    Stream,
    /// A file at this path below an input directory.
    Found(PathBuf),
    Unreadable(InputError),
}

impl InputFile {
    fn new(input: Input, origin: Origin) -> Self {
        Self { input, origin }
    }

    /// The path as the user would write it, or `-` for standard input.
    pub fn name(&self) -> Cow<'_, str> {
        self.input.name()
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.input {
            Input::Path(path) => Some(path),
            Input::Stdin | Input::Bytes { .. } => None,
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
        let filtered_as = match &self.origin {
            Origin::Named => self.path().map(base_name),
            Origin::Stream => None,
            Origin::Found(relative) => Some(relative.as_path()),
            Origin::Unreadable(error) => {
                let (members, error) = (&[], error.clone());
                let _ = visit(Event::Failed { members, error });
                return;
            }
        };
        leaves::read(&self.input, filtered_as, filter, limits, visit);
    }
}

/// Lists the files of `inputs`. What cannot be listed becomes a file that fails when it is read.
pub fn list(inputs: &[Input], filter: &Filter) -> Listing {
    let mut listing = Listing::default();
    for input in inputs {
        let origin = match input {
            Input::Stdin | Input::Bytes { .. } => Origin::Stream,
            Input::Path(path) => match path.metadata() {
                Ok(metadata) if metadata.is_dir() => {
                    listing.add_directory(path, filter);
                    continue;
                }
                Ok(metadata) if !metadata.is_file() => Origin::Stream,
                Ok(_) if filter.rejects(base_name(path)) => {
                    listing.skipped += 1;
                    continue;
                }
                Ok(_) => Origin::Named,
                Err(error) => Origin::Unreadable(InputError::from_os("open the file", &error)),
            },
        };
        listing.files.push(InputFile::new(input.clone(), origin));
    }
    if inputs.len() > 1 {
        let mut seen = FxHashSet::default();
        listing.files.retain(|file| match &file.input {
            Input::Path(path) => {
                seen.insert(Some(path.strip_prefix(".").unwrap_or(path).to_owned()))
            }
            Input::Stdin => seen.insert(None),
            Input::Bytes { .. } => true,
        });
    }
    listing
}

impl Listing {
    fn add_directory(&mut self, root: &Path, filter: &Filter) {
        // Links to links to one directory would multiply its files without bound.
        let mut linked = FxHashSet::default();
        // Siblings sort by name this way too, without a search for the name in each comparison.
        let by_name = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
        let mut walk =
            WalkDir::new(root).follow_links(true).min_depth(1).sort_by(by_name).into_iter();
        let first = self.files.len();
        while let Some(entry) = walk.next() {
            let (path, origin) = match entry {
                Ok(entry) => {
                    let is_directory = entry.file_type().is_dir();
                    let is_repeated = is_directory
                        && entry.path_is_symlink()
                        && entry.path().canonicalize().is_ok_and(|real| !linked.insert(real));
                    // Parsing a path takes longer than listing it, and no other thread is at work yet.
                    let relative = match entry.depth() {
                        1 => Path::new(entry.file_name()),
                        _ => entry.relative_path(),
                    };
                    if is_repeated || filter.rejects(relative) {
                        self.skipped += 1;
                        if is_directory {
                            walk.skip_current_dir();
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
                        self.skipped += 1;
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

fn base_name(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}
