//! The packages that others are reviewed against: earlier releases, and those that the user trusts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::ecosystem::{ANY_PACKAGING, Contents, Ecosystem, Platform};
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::{Entry, Identity};
use crate::packages::files::{FileIndex, walk};
use crate::policy::PackageName;
use crate::run::RunOptions;
use crate::source::{Label, Scanned, SourceOptions};

/// What one run may review against.
#[derive(Default)]
pub struct References {
    /// Whether the run is of a change to the lock files.
    pub is_of_change: bool,
    /// The entry that each changed one replaces.
    pub earlier: HashMap<Identity, Entry>,
    trusted: HashMap<PackageName, Vec<Reference>>,
    /// The real paths of the files that the run checks, as far as a trusted one could be among them.
    checked: HashSet<PathBuf>,
}

/// One file of a package.
#[derive(Clone)]
pub struct Reference {
    pub path: PathBuf,
    pub version: String,
    pub platform: Platform,
}

impl References {
    pub fn replaces(&mut self, entry: &Entry, earlier: Option<&Entry>) {
        if let Some(earlier) = earlier {
            self.earlier.entry(entry.identity()).or_insert_with(|| earlier.clone());
        }
    }

    /// Trusts the packages at `paths`, and in the directories among them. Returns why some cannot be.
    pub fn trust(&mut self, paths: &[PathBuf], run: &RunOptions) -> Vec<Finding> {
        let options = &SourceOptions { run: run.clone(), ..SourceOptions::default() };
        let mut faults = Vec::new();
        for path in paths {
            let files = walk(path).flatten().filter(|file| file.file_type().is_file());
            let packages =
                Vec::from_iter(files.filter_map(|file| Reference::at(file.into_path(), options)));
            if packages.is_empty() {
                let why = "--trust takes a sound crate, sdist, wheel or npm package, or a directory with some";
                let name = path.to_string_lossy().into();
                faults.push(Finding::new(Code::UnknownInput, why).in_file(Some(name), None));
            }
            for (package, reference) in packages {
                self.trusted.entry(package).or_default().push(reference);
            }
        }
        faults
    }

    /// Keeps the files of `entry` from vouching for themselves, or for any other.
    pub fn distrust_entry(&mut self, entry: &Entry, files: &FileIndex) {
        if self.trusted.contains_key(&entry.package) {
            files.locate(entry, "").found.iter().for_each(|(path, _)| self.distrust(path));
            let checksums = entry.files.iter().flat_map(|file| &file.checksum);
            checksums.flat_map(|one| files.copies(one)).for_each(|path| self.distrust(path));
        }
    }

    pub fn distrust(&mut self, path: &Path) {
        self.checked.extend(path.canonicalize());
    }

    pub fn is_checked(&self, reference: &Reference) -> bool {
        reference.path.canonicalize().is_ok_and(|path| self.checked.contains(&path))
    }

    pub fn trusted(&self, package: &PackageName) -> &[Reference] {
        self.trusted.get(package).map_or(&[], Vec::as_slice)
    }
}

impl Reference {
    pub fn at(path: PathBuf, options: &SourceOptions) -> Option<(PackageName, Self)> {
        let (scanned, label, ecosystem) = read_sound(&path, options)?;
        let outline = (ecosystem.outlining.outline)(&Contents::of(scanned.archive(), &label));
        let package = PackageName::new(ecosystem.registry, &label.name);
        Some((package, Self { path, version: label.version, platform: outline.platform }))
    }
}

/// The package at `path`, unless it has a hazard or cannot be read to its end.
pub fn read_sound(
    path: &Path,
    options: &SourceOptions,
) -> Option<(Scanned, Label, &'static Ecosystem)> {
    let mut scanned = Scanned::read(&Input::Path(path.into()), options, ANY_PACKAGING);
    for top in crate::ecosystem::ALL.iter().filter_map(|ecosystem| ecosystem.usual_top) {
        if scanned.label().is_none() {
            scanned.rename_top(top);
        }
    }
    let label = scanned.label().filter(|_| scanned.findings().is_empty())?;
    let ecosystem = Ecosystem::of_label(&label)?;
    Some((scanned, label, ecosystem))
}
