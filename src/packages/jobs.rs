//! From the inputs to one job for each package.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::files::walk;
use super::review::References;
use super::since::{Releases, Since, copy_of_named};
use super::tracked::{self, Tracked};
use super::{PackagesOptions, merge};
use crate::ecosystem;
use crate::finding::{Code, Finding};
use crate::input::{Filter, Input, InputError};
use crate::lock::{Entry, Identity, MAX_LOCK_SIZE, Placed, Project, Source};
use crate::report::LockFiles;
use crate::text::byte_size;

/// A package from a pipe is kept in memory, since it may be read again after a fetch.
const MAX_PIPED_SIZE: u64 = 256 << 20;
/// Tools leave these in a directory of packages, and nothing installs them.
const METADATA: [&str; 3] = [".gitignore", ".DS_Store", "CACHEDIR.TAG"];
/// How the names of packages end.
const PACKAGES: [&str; 5] = [".crate", ".tgz", ".tar.gz", ".whl", ".zip"];

#[expect(clippy::large_enum_variant, reason = "nearly every job is of the large kind")]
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
    /// What names no commit in the files that were found, not named. Most workflows have such.
    pub floating: Vec<Placed>,
    pub references: References,
    /// What a work tree has, if one was searched.
    pub lock_files: Option<LockFiles>,
    /// Findings that belong to no package.
    pub about_run: Vec<Finding>,
}

enum Content {
    Lock(Vec<Placed>),
    Archive(Input),
    Empty,
}

/// The entries of an earlier lock file.
type Old = HashMap<Identity, Entry>;

/// Makes the jobs of a run.
struct Lister<'a> {
    all: Jobs,
    filter: &'a Filter,
    /// What `--since` names: a revision, or else the one lock file that `old` is of.
    revision: Option<&'a str>,
    old: Arc<Old>,
}

impl Jobs {
    pub fn list(inputs: &[Input], options: &PackagesOptions) -> Self {
        let (all, old) = Default::default();
        let mut lister = Lister { all, filter: &options.filter, revision: None, old };
        lister.all.references.is_of_change = options.since.is_some();
        match &options.since {
            None => {}
            Some(Since::Revision(revision)) => lister.revision = Some(revision),
            Some(Since::LockFile(since)) => match read_old(since, &Project::UNKNOWN) {
                Ok(old) => lister.old = old.into(),
                Err(finding) => {
                    lister.fail(&since.name(), finding);
                    return lister.all;
                }
            },
        }
        if let Some(directory) = &options.work_tree {
            lister.add_work_tree(directory);
            if !options.policy.deny.contains(&Code::UnpinnedSource) {
                lister.all.set_floating_aside();
            }
        }
        lister.add_inputs(inputs);
        lister.all.merged()
    }

    fn set_floating_aside(&mut self) {
        let is_floating = |job: &mut Job| matches!(job, Job::Locked { entry, .. } if matches!(entry.source, Source::Floating(_)) && entry.faults.is_empty());
        for job in self.jobs.extract_if(.., is_floating) {
            if let Job::Locked { lock, line, entry } = job {
                self.floating.push(Placed { lock, line, entry });
            }
        }
    }

    /// With each package once, however many lock files have it.
    fn merged(mut self) -> Self {
        let (mut others, mut locked) = (Vec::new(), Vec::new());
        for (at, job) in std::mem::take(&mut self.jobs).into_iter().enumerate() {
            match job {
                Job::Locked { lock, line, entry } => {
                    locked.push((at, Placed { lock, line, entry }))
                }
                other => others.push((at, other)),
            }
        }
        let locked = merge::once_each(locked).into_iter();
        others.extend(
            locked
                .map(|(at, Placed { lock, line, entry })| (at, Job::Locked { lock, line, entry })),
        );
        others.sort_by_key(|(at, _)| *at);
        self.jobs.extend(others.into_iter().map(|(_, job)| job));

        let mut seen = HashSet::new();
        self.skipped
            .retain(|entry| entry.source == Source::Member || seen.insert(entry.identity()));
        self
    }
}

impl Lister<'_> {
    fn add_work_tree(&mut self, directory: &Path) {
        let Tracked { locks, faults, unread, mut listing, root } =
            match tracked::find(directory, self.filter, self.revision) {
                Ok(found) => found,
                Err(finding) => return self.all.about_run.push(finding.needing_fingerprint()),
            };
        let paths = real_paths(locks.iter().map(|(path, _)| path.as_path()));
        for (path, copy) in locks {
            if !self.add_since(&Input::Path(path.clone()), copy) {
                listing.checked.retain(|name| path != Path::new(name));
            }
            // If it is not tracked, an installer obeys it all the same.
            let is_excluded = |other: &PathBuf| {
                let directory = other.with_file_name(".").canonicalize().unwrap_or_default();
                let real = directory.join(other.file_name().unwrap_or_default());
                real.strip_prefix(&root).is_ok_and(|path| self.filter.excludes(path))
            };
            for other in locks_beside(&path, &paths).take_while(|other| !is_excluded(other)) {
                self.add_since(&Input::Path(other), None);
            }
        }
        for (path, fault) in faults {
            self.fail(&path.to_string_lossy(), fault.into());
        }
        self.all.about_run.extend(unread.into_iter().map(|(_, finding)| finding));
        self.all.lock_files = Some(listing);
    }

    fn add_inputs(&mut self, inputs: &[Input]) {
        let paths = real_paths(inputs.iter().filter_map(path_of));
        for input in inputs {
            match path_of(input) {
                Some(directory) if directory.is_dir() => {
                    let name = directory.file_name().unwrap_or_default().to_string_lossy();
                    if ecosystem::is_named_as_lock(&name) {
                        let why = "it has the name of a lock file, and is a directory";
                        self.fail(&input.name(), Finding::new(Code::UnknownInput, why).into());
                    } else {
                        self.add_directory(directory);
                    }
                }
                path => {
                    self.add(input);
                    for other in path.into_iter().flat_map(|path| locks_beside(path, &paths)) {
                        self.add(&Input::Path(other));
                    }
                }
            }
        }
    }

    fn add_directory(&mut self, directory: &Path) {
        let count = |Self { all, .. }: &Self| all.jobs.len() + all.skipped.len();
        let filter = self.filter;
        let is_excluded =
            |path: &Path| path.strip_prefix(directory).is_ok_and(|path| filter.excludes(path));
        let before = count(self);
        for found in walk(directory) {
            let (path, code, why) = match found {
                Ok(file) if file.file_type().is_dir() => continue,
                Ok(file) if is_excluded(file.path()) => continue,
                Ok(file) if METADATA.iter().any(|name| file.file_name() == *name) => continue,
                Ok(file) if file.file_type().is_file() => {
                    let before = count(self);
                    self.add(&Input::Path(file.path().into()));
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

    fn add(&mut self, input: &Input) {
        let in_revision = path_of(input).filter(|path| path.is_file()).zip(self.revision);
        match in_revision.map_or(Ok(None), |(path, revision)| copy_of_named(path, revision)) {
            Ok(copy) => drop(self.add_since(input, copy)),
            Err(finding) => self.fail(&input.name(), finding),
        }
    }

    /// `copy` is what a revision has in the place of `input`. If it cannot be read, it skips nothing.
    /// Returns false for a file such as a workflow, if it locks nothing.
    fn add_since(&mut self, input: &Input, copy: Option<Bytes>) -> bool {
        let project = Project::around(input);
        let old = copy.map_or(self.old.clone(), |copy| {
            let copy = Input::Bytes { name: input.name().into(), content: (*copy).into() };
            read_old(&copy, &project.as_of(self.revision)).unwrap_or_default().into()
        });
        match read(input, &project) {
            Ok(Content::Archive(input)) => self.all.jobs.push(Job::File(input)),
            Ok(Content::Empty) if ecosystem::may_lock_nothing(&input.name()) => return false,
            Ok(Content::Empty) => {
                let finding = Finding::new(Code::UnknownInput, "it is empty");
                self.fail(&input.name(), finding.into());
            }
            Ok(Content::Lock(entries)) => {
                let locks = |placed: &Placed| {
                    !matches!(placed.entry.source, Source::Member | Source::Floating(_))
                };
                let is_lock =
                    !ecosystem::may_lock_nothing(&input.name()) || entries.iter().any(locks);
                let releases = Releases::of(old.values());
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
                        self.all.skipped.push(entry);
                    } else {
                        self.all.references.replaces(&entry, releases.before(&entry));
                        self.all.jobs.push(Job::Locked { lock, line, entry });
                    }
                }
                return is_lock;
            }
            Err(finding) => self.fail(&input.name(), finding),
        }
        true
    }

    fn fail(&mut self, input: &str, mut finding: Box<Finding>) {
        finding.place.input = Some(input.into());
        self.all.jobs.push(Job::Unreadable(finding));
    }
}

fn path_of(input: &Input) -> Option<&Path> {
    if let Input::Path(path) = input { Some(path) } else { None }
}

fn real_paths<'a>(paths: impl Iterator<Item = &'a Path>) -> HashSet<PathBuf> {
    paths.filter_map(|path| path.canonicalize().ok()).collect()
}

/// The lock files that an installer may obey with `lock` or in its place, up to one of `listed`.
fn locks_beside(lock: &Path, listed: &HashSet<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let next = |lock: &Path| {
        let other = ecosystem::ALL.iter().find_map(|ecosystem| (ecosystem.other_lock_beside)(lock));
        let other = other.or_else(|| ecosystem::obeyed_with(lock));
        other.filter(|other| other.canonicalize().is_ok_and(|real| !listed.contains(&real)))
    };
    // The longest way is from a `go.mod` to its `go.work`.
    std::iter::successors(next(lock), move |lock| next(lock)).take(2)
}

fn read_old(since: &Input, project: &Project) -> Result<Old, Box<Finding>> {
    match read(since, project)? {
        Content::Empty => Ok(Old::new()),
        Content::Lock(old) => {
            Ok(old.into_iter().map(|placed| (placed.entry.identity(), placed.entry)).collect())
        }
        Content::Archive(_) => {
            Err(Finding::new(Code::UnknownInput, "--since takes a lock file").into())
        }
    }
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
    if bytes.trim_ascii().is_empty() && !ecosystem::speaks_when_empty(file_name) {
        return Ok(Content::Empty);
    }
    Ok(Content::Lock(ecosystem::read_lock(&name, &bytes, project).map_err(Finding::from)?))
}
