//! Downloads the locked files that are not on this machine.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Url;

use super::PackagesOptions;
use super::files::{Failure, FileIndex, checksum_of};
use crate::ecosystem::{self, Ecosystem, Registries};
use crate::fetch::download::{Client, DownloadError, Patience, Store};
use crate::fetch::{FetchObserver, FetchOptions};
use crate::lock::{Entry, LockedFile, Source};
use crate::parallel::{map_on_threads, thread_count};
use crate::text::counted;

/// Downloading waits on servers more than on cores.
const AT_A_TIME: usize = 8;
/// Above the largest wheels, which hold libraries for GPUs.
const MAX_FILE_SIZE: u64 = 4 << 30;

/// One request.
struct Wanted<'a> {
    entry: &'a Entry,
    /// One file, once for each checksum that the lock file has for it.
    file: Vec<&'a LockedFile>,
    address: Result<(Url, &'a Client<'a>), DownloadError>,
}

/// Adds to the store of `files` what `entries` lack, and to its failures why it could not.
pub fn download(
    entries: &[&Entry],
    files: &mut FileIndex,
    options: &PackagesOptions,
    fetch: &FetchOptions,
    observer: &dyn FetchObserver,
) {
    let Some(store) = &files.store else { return };
    let progress = &*options.progress;
    let mut lacking = map_on_threads(thread_count(options.jobs), entries, |&entry| {
        let is_checked = matches!(entry.source, Source::Registry(_)) && !progress.is_cancelled();
        (entry, if is_checked { files.locate(entry, "").absent } else { Vec::new() })
    });
    lacking.retain(|(_, absent)| !absent.is_empty());
    let count = lacking.iter().map(|(_, absent)| absent.chunk_by(is_same_file).count()).sum();
    if count == 0 {
        return;
    }
    observer.note(&format!("downloading {}", counted(count, "file")));
    progress.add_found(count);
    store.remove_abandoned();

    let patience = Patience { silence: fetch.timeout, progress };
    let limit = options.limits.expanded_size.min(MAX_FILE_SIZE);
    let mut failures = Vec::new();
    for ecosystem in ecosystem::ALL {
        let is_own = |entry: &Entry| entry.registry.prefix == ecosystem.registry.prefix;
        let lacking = Vec::from_iter(lacking.iter().filter(|(entry, _)| is_own(entry)));
        if lacking.is_empty() {
            continue;
        }
        let installer = Installer::new(ecosystem, files, patience);
        let wanted = map_on_threads(AT_A_TIME, &lacking, |(entry, absent)| {
            requests(entry, absent, installer.as_ref())
        });
        let wanted = Vec::from_iter(wanted.into_iter().flatten());
        let results = map_on_threads(AT_A_TIME, &wanted, |wanted| {
            // Another entry or another run may have got it meanwhile.
            let mut checksums = wanted.file.iter().flat_map(|file| &file.checksum);
            let is_here = checksums.any(|checksum| files.downloaded(checksum).is_some());
            let result = if is_here { Ok(()) } else { wanted.get(store, limit) };
            progress.add_done(1);
            result
        });
        for (Wanted { entry, file, .. }, result) in wanted.iter().zip(results) {
            let Err(failure) = result else { continue };
            let keys = file.iter().map(|&file| (entry.source.clone(), file.clone()));
            failures.extend(keys.map(|key| (key, failure.clone())));
        }
    }
    files.failures.extend(failures);
}

/// Gets files as the user's own installer would.
struct Installer<'a> {
    registries: Box<dyn Registries>,
    client: Client<'a>,
}

impl<'a> Installer<'a> {
    fn new(
        ecosystem: &Ecosystem,
        files: &FileIndex,
        patience: Patience<'a>,
    ) -> Result<Self, DownloadError> {
        let (registries, access) = (ecosystem.configure)(files.cache_of(ecosystem), patience)?;
        Ok(Self { registries, client: Client::new(access, patience)? })
    }
}

fn is_same_file(a: &&LockedFile, b: &&LockedFile) -> bool {
    a.name.is_some() && (&a.name, &a.url) == (&b.name, &b.url)
}

fn requests<'a>(
    entry: &'a Entry,
    absent: &[&'a LockedFile],
    installer: Result<&'a Installer<'a>, &DownloadError>,
) -> Vec<Wanted<'a>> {
    let files = || absent.chunk_by(is_same_file);
    let addresses = match installer {
        Ok(Installer { registries, client }) => {
            let addresses =
                registries.addresses(entry, &Vec::from_iter(files().map(|file| file[0])), client);
            addresses.into_iter().map(|url| Ok((url?, client))).collect()
        }
        Err(error) => vec![Err(error.clone()); files().count()],
    };
    files()
        .zip(addresses)
        .map(|(file, address)| Wanted { entry, file: file.into(), address })
        .collect()
}

impl Wanted<'_> {
    fn get(&self, store: &Store, limit: u64) -> Result<(), Failure> {
        let (url, client) = self.address.clone().map_err(Failure::NoFile)?;
        let download = store.begin().map_err(Failure::NoFile)?;
        client.save(&url, download.as_file(), limit).map_err(Failure::NoFile)?;
        let mut failure = Failure::NoFile(DownloadError::CannotKeep("it cannot be hashed".into()));
        for LockedFile { name, checksum, .. } in &self.file {
            let Some(locked) = checksum else { continue };
            match checksum_of(download.path(), locked.algorithm) {
                Some(actual) if actual == *locked => {
                    let in_url = url.path().rsplit('/').next().unwrap_or_default();
                    let in_url = percent_decode_str(in_url).decode_utf8_lossy();
                    let checksum = (locked.algorithm.name(), &*locked.hex);
                    let kept = store.keep(download, checksum, name.as_deref().unwrap_or(&in_url));
                    return kept.map_err(Failure::NoFile);
                }
                Some(actual) => failure = Failure::OtherFile(actual),
                None => {}
            }
        }
        if is_markup(download.path()) {
            failure = Failure::NoFile(DownloadError::WebPage((&url).into()));
        }
        Err(failure)
    }
}

/// Such a body is no other package, and says nothing of the locked one.
fn is_markup(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    read.is_ok() && start.trim_ascii_start().starts_with(b"<")
}
