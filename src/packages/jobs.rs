//! From the inputs to one job for each package.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::sync::Arc;

use walkdir::WalkDir;

use super::lock::{self, Entry, Manifests, Source};
use crate::finding::{Code, Finding};
use crate::input::{Input, InputError};
use crate::policy::Registry;
use crate::text::byte_size;

const MAX_LOCK_SIZE: u64 = 32 << 20;
/// A package from a pipe is kept in memory, since it may be read again after a fetch.
const MAX_PIPED_SIZE: u64 = 256 << 20;
/// Tools leave these in a directory of packages, and nothing installs them.
const METADATA: [&str; 3] = [".gitignore", ".DS_Store", "CACHEDIR.TAG"];

pub enum Job {
    Locked {
        lock: Arc<str>,
        line: usize,
        entry: Entry,
    },
    File(Input),
    /// An input that is neither, and why.
    Unreadable(Box<Finding>),
}

#[derive(Default)]
pub struct Jobs {
    pub jobs: Vec<Job>,
    /// Members of the project, and what `--since` has too.
    pub skipped: Vec<Entry>,
    pub registries: BTreeSet<Registry>,
}

enum Content {
    Lock(Vec<(usize, Entry)>),
    Archive(Input),
    Empty,
}

impl Jobs {
    pub fn list(inputs: &[Input], since: Option<&Input>) -> Self {
        let mut all = Self::default();
        let old: HashSet<_> = match since.map(|since| (since, read(since))) {
            None | Some((_, Ok(Content::Empty))) => HashSet::new(),
            Some((_, Ok(Content::Lock(old)))) => old.into_iter().map(|(_, entry)| entry).collect(),
            Some((since, other)) => {
                let archive =
                    || Finding::new(Code::UnknownInput, "--since takes a lock file").into();
                all.fail(&since.name(), other.err().unwrap_or_else(archive));
                return all;
            }
        };
        for input in inputs {
            match input {
                Input::Path(directory) if directory.is_dir() => {
                    let before = all.jobs.len() + all.skipped.len();
                    for found in WalkDir::new(directory).follow_links(true).sort_by_file_name() {
                        match found {
                            Ok(file) if file.file_type().is_dir() => {}
                            Ok(file) if METADATA.iter().any(|name| file.file_name() == *name) => {}
                            Ok(file) if file.file_type().is_file() => {
                                all.add(&Input::Path(file.into_path()), &old);
                            }
                            Ok(file) => {
                                let finding =
                                    Finding::new(Code::Unreadable, "it is no regular file");
                                all.fail(&file.path().to_string_lossy(), finding.into());
                            }
                            Err(error) => {
                                let finding = Finding::new(Code::Unreadable, error.to_string());
                                all.fail(&input.name(), finding.into());
                            }
                        }
                    }
                    if all.jobs.len() + all.skipped.len() == before {
                        let finding = Finding::new(Code::UnknownInput, "it holds no package");
                        all.fail(&input.name(), finding.into());
                    }
                }
                _ => all.add(input, &old),
            }
        }
        all
    }

    fn add(&mut self, input: &Input, old: &HashSet<Entry>) {
        let lock: Arc<str> = input.name().into();
        match read(input) {
            Ok(Content::Archive(input)) => self.jobs.push(Job::File(input)),
            Ok(Content::Empty) => {
                let finding = Finding::new(Code::UnknownInput, "it is empty");
                self.fail(&lock, finding.into());
            }
            Ok(Content::Lock(entries)) => {
                let manifests = manifests_beside(input, &entries);
                for (line, mut entry) in entries {
                    let is_unchanged = old.contains(&entry);
                    if entry.source == Source::Member
                        && let Some(manifests) = &manifests
                    {
                        entry.source = manifests.source_of(&entry.name);
                    }
                    self.registries.insert(entry.package.registry);
                    let is_skipped = match entry.source {
                        Source::Member => true,
                        // There is no telling whether what it stands for has changed.
                        Source::Unreadable(_) => false,
                        _ => is_unchanged,
                    };
                    if is_skipped {
                        self.skipped.push(entry);
                    } else {
                        self.jobs.push(Job::Locked { lock: lock.clone(), line, entry });
                    }
                }
            }
            Err(finding) => self.fail(&lock, finding),
        }
    }

    fn fail(&mut self, input: &str, mut finding: Box<Finding>) {
        finding.input = Some(input.into());
        self.jobs.push(Job::Unreadable(finding));
    }
}

fn manifests_beside(lock: &Input, entries: &[(usize, Entry)]) -> Option<Manifests> {
    let is_of_cargo = entries.iter().any(|(_, entry)| entry.package.registry == Registry::Cargo);
    match lock {
        Input::Path(path) if is_of_cargo => Manifests::under(&path.with_file_name(".")),
        _ => None,
    }
}

fn read(input: &Input) -> Result<Content, Box<Finding>> {
    let cannot_read = |error| Finding::from(&InputError::from_os("read the file", &error));
    let mut reader = input.raw_content().map_err(cannot_read)?;
    let mut bytes = Vec::new();
    reader.by_ref().take(512).read_to_end(&mut bytes).map_err(cannot_read)?;
    // Each kind of archive has such a byte in its header. Of texts, only UTF-16 does.
    let is_archive =
        bytes.iter().any(|&byte| byte < b'\t') && encoding_rs::Encoding::for_bom(&bytes).is_none();
    if is_archive && matches!(input, Input::Path(path) if path.is_file()) {
        return Ok(Content::Archive(input.clone()));
    }
    let (limit, what) =
        if is_archive { (MAX_PIPED_SIZE, "piped package") } else { (MAX_LOCK_SIZE, "lock file") };
    reader.take(limit).read_to_end(&mut bytes).map_err(cannot_read)?;
    if bytes.len() as u64 > limit {
        let message =
            format!("it is larger than {}, which is the limit for a {what}", byte_size(limit));
        return Err(Finding::new(Code::LimitExceeded, message).into());
    }
    if is_archive {
        return Ok(Content::Archive(Input::Bytes {
            name: input.name().into(),
            content: bytes.into(),
        }));
    }
    if bytes.trim_ascii().is_empty() {
        return Ok(Content::Empty);
    }
    Ok(Content::Lock(lock::parse(&bytes).map_err(Finding::from)?))
}
