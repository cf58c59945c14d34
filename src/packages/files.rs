//! Finds the files of a locked package on this machine, by their checksums.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::PackagesOptions;
use crate::ecosystem::{Ecosystem, cargo, download_command, npm};
use crate::finding::remedy::Download;
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::{Algorithm, Checksum, Entry, LockedFile, fingerprint};
use crate::parallel::map_on_threads;
use crate::text::{counted, quoted};

pub struct FileIndex {
    /// The cache of each installer that has one, by the prefix of its registry.
    caches: HashMap<&'static str, PathBuf>,
    /// The files under `--from`.
    by_checksum: HashMap<Checksum, PathBuf>,
    /// Those of them with a locked name, and none of the checksums that are locked for that name.
    impostors: HashMap<String, Vec<(PathBuf, Checksum)>>,
}

#[derive(Default)]
pub struct Located<'a> {
    pub found: Vec<(PathBuf, &'a LockedFile)>,
    /// These account for each of the other files.
    pub findings: Vec<Finding>,
}

impl FileIndex {
    /// Hashes each file under `--from`, as far as that can tell anything about `entries`.
    pub fn index(entries: &[&Entry], options: &PackagesOptions, threads: usize) -> Self {
        let mut locked: HashMap<_, HashSet<_>> = HashMap::new();
        for file in entries.iter().flat_map(|entry| &entry.files) {
            locked.entry(file.name.as_deref()).or_default().extend(&file.checksum);
        }
        let algorithms: BTreeSet<_> = locked.values().flatten().map(|one| one.algorithm).collect();
        let from = options.from.iter().filter(|_| !algorithms.is_empty());
        let files = from.flat_map(|directory| walk(directory)).flatten();
        let paths = Vec::from_iter(
            files.filter(|file| file.file_type().is_file()).map(|file| file.into_path()),
        );
        let checksums = map_on_threads(threads, &paths, |path| {
            let algorithms = algorithms.iter().filter(|_| !options.progress.is_cancelled());
            Vec::from_iter(algorithms.filter_map(|&algorithm| checksum_of(path, algorithm)))
        });

        let (mut by_checksum, mut impostors) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (path, checksums) in paths.iter().zip(checksums) {
            if let Some(name) = path.file_name().and_then(|name| name.to_str())
                && let Some(locked) = locked.get(&Some(name))
                && !checksums.iter().any(|checksum| locked.contains(checksum))
            {
                let named = checksums.iter().map(|checksum| (path.clone(), checksum.clone()));
                impostors.entry(name.to_owned()).or_default().extend(named);
            }
            for checksum in checksums {
                by_checksum.entry(checksum).or_insert_with(|| path.clone());
            }
        }
        let caches =
            [(cargo::ECOSYSTEM, &options.cargo_home), (npm::ECOSYSTEM, &options.npm_cache)];
        let caches = caches
            .into_iter()
            .filter_map(|(ecosystem, cache)| Some((ecosystem.registry.prefix, cache.clone()?)));
        Self { caches: caches.collect(), by_checksum, impostors }
    }

    /// `lock` is the name of the file that has `entry`.
    pub fn locate<'a>(&self, entry: &'a Entry, lock: &str) -> Located<'a> {
        let (cache, cached) =
            (self.caches.get(entry.registry.prefix), Ecosystem::of_entry(entry).cached);
        let (mut located, mut absent) = (Located::default(), Vec::new());
        for file in &entry.files {
            let Some(checksum) = &file.checksum else { continue };
            let hashed = cache
                .into_iter()
                .flat_map(|cache| cached(cache, file))
                .filter_map(|path| Some((checksum_of(&path, checksum.algorithm)?, path)));
            let (right, mut wrong): (Vec<_>, Vec<_>) =
                hashed.partition(|(actual, _)| actual == checksum);
            // Another registry may well have a crate of the same name.
            if !right.is_empty() {
                wrong.clear();
            }
            let impostors = file.name.iter().filter_map(|name| self.impostors.get(name)).flatten();
            let impostors = impostors.filter(|(_, actual)| actual.algorithm == checksum.algorithm);
            wrong.extend(impostors.map(|(path, actual)| (actual.clone(), path.clone())));
            wrong.dedup();
            located
                .findings
                .extend(wrong.iter().map(|(actual, path)| wrong_checksum(path, checksum, actual)));

            match right.first().map(|(_, path)| path).or(self.by_checksum.get(checksum)) {
                Some(path) if located.found.iter().any(|(found, _)| found == path) => {}
                Some(path) => located.found.push((path.clone(), file)),
                None if wrong.is_empty() => absent.push(file),
                None => {}
            }
        }
        // An installer may be content with any one of the checksums that a file has.
        let by_name: HashMap<_, _> = located
            .found
            .iter()
            .filter_map(|(path, file)| Some((file.name.as_ref()?, path)))
            .collect();
        absent.retain(|file| {
            let path = file.name.as_ref().and_then(|name| by_name.get(name));
            let wrong = path.zip(file.checksum.as_ref()).and_then(|(path, checksum)| {
                Some(wrong_checksum(path, checksum, &checksum_of(path, checksum.algorithm)?))
            });
            let is_absent = wrong.is_none();
            located.findings.extend(wrong);
            is_absent
        });
        if !absent.is_empty() {
            located.findings.push(not_found(entry, &absent, !located.found.is_empty(), lock));
        }
        located
    }
}

/// All under `directory`, through links too. However many lead to a directory, it is entered once.
pub fn walk(directory: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let mut entered = HashSet::new();
    WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter().filter_entry(
        move |entry| {
            !entry.file_type().is_dir()
                || entry.path().canonicalize().map_or(true, |real| entered.insert(real))
        },
    )
}

fn checksum_of(path: &Path, algorithm: Algorithm) -> Option<Checksum> {
    if !path.is_file() {
        return None;
    }
    let checksum = algorithm.of(&Input::Path(path.into()));
    checksum.inspect_err(|error| log::debug!("skipped {path:?}: {error}")).ok()
}

fn wrong_checksum(path: &Path, locked: &Checksum, actual: &Checksum) -> Finding {
    let message =
        format!("{} has another checksum than the lock file says", quoted(&path.to_string_lossy()));
    Finding::new(Code::WrongChecksum, message)
        .claimed(locked.to_string())
        .actual(actual.to_string())
}

/// A file with several checksums is named once, and one without a name by its checksum.
fn names_of<'a>(files: impl IntoIterator<Item = &'a LockedFile>) -> Vec<String> {
    let mut names = Vec::from_iter(files.into_iter().filter_map(|file| {
        file.name.clone().or_else(|| Some(file.checksum.as_ref()?.to_string()))
    }));
    names.dedup();
    names
}

fn not_found(entry: &Entry, absent: &[&LockedFile], has_others: bool, lock: &str) -> Finding {
    let names = names_of(absent.iter().copied());
    let ecosystem = Ecosystem::of_entry(entry);
    if has_others && ecosystem.has_files_by_platform {
        let all = counted(names_of(&entry.files).len(), "locked file");
        let message = format!("this machine lacks {} of its {all}", names.len());
        let hint = Download::Rest(download_command(absent).map(Into::into));
        // Of all its files, since each machine lacks others.
        let checksums = Vec::from_iter(
            entry.files.iter().flat_map(|file| &file.checksum).map(Checksum::to_string),
        );
        let finding = Finding::new(Code::FilesNotFound, message).claimed(names).hint(hint);
        return finding.fingerprinted("files", fingerprint(&checksums.join(" ")));
    }
    let finding = Finding::new(Code::PackageNotFound, "no file on this machine has its checksum");
    finding.claimed(names).hint((ecosystem.how_to_download)(entry, Path::new(lock)))
}
