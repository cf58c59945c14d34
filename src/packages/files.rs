//! Finds the files of a locked package on this machine, by their checksums.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use walkdir::{DirEntry, WalkDir};

use super::PackagesOptions;
use crate::ecosystem::{Ecosystem, cargo, download_command, npm};
use crate::fetch::download::{DownloadError, Store};
use crate::finding::remedy::{Download, Fetch};
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::{Algorithm, Checksum, Entry, LockedFile, Source, fingerprint};
use crate::parallel::{lock, map_on_threads};
use crate::text::{counted, quoted};

pub struct FileIndex {
    /// The cache of each installer that has one, by the prefix of its registry.
    caches: HashMap<&'static str, PathBuf>,
    /// The files under `--from`.
    by_checksum: HashMap<Checksum, Vec<PathBuf>>,
    /// Those of them with a locked name, and none of the checksums that are locked for that name.
    impostors: HashMap<String, Vec<(PathBuf, Checksum)>>,
    /// What `--fetch` has downloaded, in any run.
    pub store: Option<Store>,
    /// What it could not download in this one, by where the lock file says that is from.
    pub failures: HashMap<(Source, LockedFile), Failure>,
    /// The files that had their locked checksum. A run with `--fetch` looks for each several times.
    confirmed: Mutex<HashSet<(PathBuf, Checksum)>>,
}

#[derive(Clone)]
pub enum Failure {
    NoFile(DownloadError),
    /// The server sent a file with this checksum.
    OtherFile(Checksum),
}

#[derive(Default)]
pub struct Located<'a> {
    pub found: Vec<(PathBuf, &'a LockedFile)>,
    /// Those of which the machine has no copy, right or wrong.
    pub absent: Vec<&'a LockedFile>,
    /// These account for each file that was not found.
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

        let (mut by_checksum, mut impostors) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (path, checksums) in paths.iter().zip(checksums) {
            if let Some(name) = path.file_name().and_then(|name| name.to_str())
                && let Some(locked) = locked.get(&Some(name))
                && !checksums.iter().any(|checksum| locked.contains(checksum))
            {
                let named = checksums.iter().map(|checksum| (path.clone(), checksum.clone()));
                impostors.entry(name.to_owned()).or_default().extend(named);
            }
            for checksum in checksums {
                by_checksum.entry(checksum).or_default().push(path.clone());
            }
        }
        let caches =
            [(cargo::ECOSYSTEM, &options.cargo_home), (npm::ECOSYSTEM, &options.npm_cache)];
        let caches = caches
            .into_iter()
            .filter_map(|(ecosystem, cache)| Some((ecosystem.registry.prefix, cache.clone()?)));
        let store = options.clones.as_deref().map(Store::under);
        let (failures, confirmed) = Default::default();
        Self { caches: caches.collect(), by_checksum, impostors, store, failures, confirmed }
    }

    /// The checksum of `path` by the algorithm of `locked`. A wrong one is not remembered, since a
    /// download may replace that file.
    fn actual_checksum(&self, path: &Path, locked: &Checksum) -> Option<Checksum> {
        let key = (path.to_owned(), locked.clone());
        if lock(&self.confirmed).contains(&key) && path.is_file() {
            return Some(key.1);
        }
        let actual = checksum_of(path, locked.algorithm)?;
        if actual == *locked {
            lock(&self.confirmed).insert(key);
        }
        Some(actual)
    }

    pub fn cache_of(&self, ecosystem: &Ecosystem) -> Option<&Path> {
        self.caches.get(ecosystem.registry.prefix).map(PathBuf::as_path)
    }

    /// The files under `--from` that have `checksum`.
    pub fn copies(&self, checksum: &Checksum) -> &[PathBuf] {
        self.by_checksum.get(checksum).map_or(&[], Vec::as_slice)
    }

    /// A download that was damaged since is as good as none.
    pub fn downloaded(&self, checksum: &Checksum) -> Option<PathBuf> {
        let kept = self.store.as_ref()?.kept(checksum.algorithm.name(), &checksum.hex);
        kept.into_iter()
            .find(|path| self.actual_checksum(path, checksum).as_ref() == Some(checksum))
    }

    /// `lock` is the name of the file that has `entry`.
    pub fn locate<'a>(&self, entry: &'a Entry, lock: &str) -> Located<'a> {
        let ecosystem = Ecosystem::of_entry(entry);
        let (cache, cached) = (self.cache_of(ecosystem), ecosystem.cached);
        let (mut located, mut absent) = (Located::default(), Vec::new());
        for file in &entry.files {
            let Some(checksum) = &file.checksum else { continue };
            let hashed = cache
                .into_iter()
                .flat_map(|cache| cached(cache, file))
                .filter_map(|path| Some((self.actual_checksum(&path, checksum)?, path)));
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

            let path = right.first().map(|(_, path)| path).or(self.copies(checksum).first());
            match path.cloned().or_else(|| self.downloaded(checksum)) {
                Some(path) if located.found.iter().any(|(found, _)| *found == path) => {}
                Some(path) => located.found.push((path, file)),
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
            let Some((path, locked)) = path.zip(file.checksum.as_ref()) else { return true };
            let Some(actual) = self.actual_checksum(path, locked) else { return true };
            // A download is kept under only one of them.
            if actual != *locked {
                located.findings.push(wrong_checksum(path, locked, &actual));
            }
            false
        });
        let mut cause = None;
        for file in absent {
            match self.failures.get(&(entry.source.clone(), file.clone())) {
                Some(Failure::OtherFile(actual)) => {
                    located.findings.push(wrong_download(file, actual));
                    continue;
                }
                Some(Failure::NoFile(error)) => cause = cause.or(Some(error)),
                None => {}
            }
            located.absent.push(file);
        }
        if !located.absent.is_empty() {
            let mut finding = not_found(entry, &located.absent, !located.found.is_empty(), lock);
            if let Some(cause) = cause {
                finding.message += &format!(", and the download failed: {cause}");
                let is_unknown_there = matches!(
                    cause,
                    DownloadError::NotListed(_) | DownloadError::Status(_, 404 | 410)
                );
                finding = match finding.code {
                    Code::FilesNotFound if is_unknown_there => finding.hint(Download::Gone),
                    _ if is_unknown_there => finding.hint(
                        "if another registry has it, put that into your own settings of the \
                         installer; or name a directory with the file in --from",
                    ),
                    _ => finding.hint(Fetch::Again),
                };
            }
            located.findings.push(finding);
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

pub fn checksum_of(path: &Path, algorithm: Algorithm) -> Option<Checksum> {
    if !path.is_file() {
        return None;
    }
    log::debug!("hashing {path:?}");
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

fn wrong_download(file: &LockedFile, actual: &Checksum) -> Finding {
    let name = file.name.as_deref().map_or("a file of it".into(), quoted);
    let message = format!("the download of {name} has another checksum than the lock file says");
    Finding::new(Code::WrongChecksum, message)
        .claimed(file.checksum.as_ref().map(Checksum::to_string))
        .actual(actual.to_string())
        .hint("the server has another file than was locked; find out why before you install it")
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
