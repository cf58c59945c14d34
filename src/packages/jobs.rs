//! From the inputs to one job for each package.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::files::walk;
use crate::ecosystem;
use crate::finding::{Code, Finding};
use crate::input::{Input, InputError};
use crate::lock::{Entry, Identity, MAX_LOCK_SIZE, Placed, Project, Source};
use crate::text::byte_size;

/// A package from a pipe is kept in memory, since it may be read again after a fetch.
const MAX_PIPED_SIZE: u64 = 256 << 20;
/// Tools leave these in a directory of packages, and nothing installs them.
const METADATA: [&str; 3] = [".gitignore", ".DS_Store", "CACHEDIR.TAG"];
/// How the names of packages end.
const PACKAGES: [&str; 5] = [".crate", ".tgz", ".tar.gz", ".whl", ".zip"];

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
}

enum Content {
    Lock(Vec<Placed>),
    Archive(Input),
    Empty,
}

/// What `--since` has.
type Old = HashMap<Identity, Entry>;

impl Jobs {
    pub fn list(inputs: &[Input], since: Option<&Input>) -> Self {
        let mut all = Self::default();
        let old: Old = match since.map(|since| (since, read(since, &Project::UNKNOWN))) {
            None | Some((_, Ok(Content::Empty))) => Old::new(),
            Some((_, Ok(Content::Lock(old)))) => {
                old.into_iter().map(|placed| (placed.entry.identity(), placed.entry)).collect()
            }
            Some((since, other)) => {
                let archive =
                    || Finding::new(Code::UnknownInput, "--since takes a lock file").into();
                all.fail(&since.name(), other.err().unwrap_or_else(archive));
                return all;
            }
        };
        let paths = HashSet::<_>::from_iter(
            inputs.iter().filter_map(|input| path_of(input)?.canonicalize().ok()),
        );
        for input in inputs {
            match path_of(input) {
                Some(directory) if directory.is_dir() => {
                    let name = directory.file_name().unwrap_or_default().to_string_lossy();
                    if ecosystem::is_named_as_lock(&name) {
                        let why = "it has the name of a lock file, and is a directory";
                        all.fail(&input.name(), Finding::new(Code::UnknownInput, why).into());
                    } else {
                        all.add_directory(directory, &old);
                    }
                }
                path => {
                    all.add(input, &old);
                    let other = path.and_then(|path| {
                        ecosystem::ALL
                            .iter()
                            .find_map(|ecosystem| (ecosystem.other_lock_beside)(path))
                    });
                    if let Some(other) = other.filter(|other| {
                        other.canonicalize().is_ok_and(|real| !paths.contains(&real))
                    }) {
                        all.add(&Input::Path(other), &old);
                    }
                }
            }
        }
        all
    }

    fn add_directory(&mut self, directory: &Path, old: &Old) {
        let count = |jobs: &Self| jobs.jobs.len() + jobs.skipped.len();
        let before = count(self);
        for found in walk(directory) {
            let (path, code, why) = match found {
                Ok(file) if file.file_type().is_dir() => continue,
                Ok(file) if METADATA.iter().any(|name| file.file_name() == *name) => continue,
                Ok(file) if file.file_type().is_file() => {
                    let before = count(self);
                    self.add(&Input::Path(file.path().into()), old);
                    if count(self) > before {
                        continue;
                    }
                    (
                        file.into_path(),
                        Code::UnknownInput,
                        "it is no package, and locks none".into(),
                    )
                }
                Ok(file) => (file.into_path(), Code::Unreadable, "it is no regular file".into()),
                Err(error) => (directory.into(), Code::Unreadable, error.to_string()),
            };
            self.fail(&path.to_string_lossy(), Finding::new(code, why).into());
        }
        if count(self) == before {
            let finding = Finding::new(Code::UnknownInput, "it holds no package");
            self.fail(&directory.to_string_lossy(), finding.into());
        }
    }

    fn add(&mut self, input: &Input, old: &Old) {
        match read(input, &Project::around(input)) {
            Ok(Content::Archive(input)) => self.jobs.push(Job::File(input)),
            Ok(Content::Empty) => {
                let finding = Finding::new(Code::UnknownInput, "it is empty");
                self.fail(&input.name(), finding.into());
            }
            Ok(Content::Lock(entries)) => {
                for Placed { lock, line, entry } in entries {
                    let needs_no_check = match entry.source {
                        Source::Member => true,
                        // There is no telling whether what it stands for has changed.
                        Source::Unreadable(_) => false,
                        _ => {
                            old.get(&entry.identity()).is_some_and(|old| entry.adds_nothing_to(old))
                        }
                    };
                    if needs_no_check && entry.faults.is_empty() {
                        self.skipped.push(entry);
                    } else {
                        self.jobs.push(Job::Locked { lock, line, entry });
                    }
                }
            }
            Err(finding) => self.fail(&input.name(), finding),
        }
    }

    fn fail(&mut self, input: &str, mut finding: Box<Finding>) {
        finding.place.input = Some(input.into());
        self.jobs.push(Job::Unreadable(finding));
    }
}

fn path_of(input: &Input) -> Option<&Path> {
    if let Input::Path(path) = input { Some(path) } else { None }
}

fn read(input: &Input, project: &Project) -> Result<Content, Box<Finding>> {
    let cannot_read = |error| Finding::from(&InputError::from_os("read the file", &error));
    let mut reader = input.raw_content().map_err(cannot_read)?;
    let mut bytes = Vec::new();
    reader.by_ref().take(512).read_to_end(&mut bytes).map_err(cannot_read)?;
    // Each kind of archive has such a byte in its header. Of texts, only UTF-16 does.
    let looks_like_archive =
        bytes.iter().any(|&byte| byte < b'\t') && encoding_rs::Encoding::for_bom(&bytes).is_none();
    // An installer goes by the name.
    let name = input.name();
    let file_name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_archive = PACKAGES.iter().any(|suffix| file_name.to_lowercase().ends_with(suffix))
        || (looks_like_archive && !ecosystem::is_named_as_lock(file_name));
    if is_archive && path_of(input).is_some_and(Path::is_file) {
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
    Ok(Content::Lock(ecosystem::read_lock(&name, &bytes, project).map_err(Finding::from)?))
}
