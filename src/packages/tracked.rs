//! Finds the lock files among the tracked files of a work tree. Each ends up checked, failing or
//! excluded: none is passed over because it is missing or cannot be read.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;
use gix::bstr::ByteSlice;

use super::since::{Base, small_blob};
use crate::ecosystem::{LockKind, has_hashes, lock_kind, pins_versions, unread_dialect};
use crate::finding::{Code, Finding, Remedy};
use crate::input::{Filter, Input};
use crate::lock::{Algorithm, MAX_LOCK_SIZE, Project};
use crate::repo::{Node, Reader, WorkTree};
use crate::report::LockFiles;
use crate::text::{byte_size, quoted};

#[derive(Default)]
pub struct Tracked {
    /// Each lock file that we read, with its copy in the earlier revision.
    pub locks: Vec<(PathBuf, Option<Bytes>)>,
    /// Those that cannot be read here, and why.
    pub faults: Vec<(PathBuf, Finding)>,
    /// Those of a kind that we do not read.
    pub unread: Vec<(PathBuf, Finding)>,
    pub listing: LockFiles,
    /// The real path of the work tree.
    pub root: PathBuf,
}

struct Search<'a> {
    tree: &'a WorkTree,
    files: &'a BTreeMap<PathBuf, Node>,
    reader: Reader<'a>,
    base: Option<Base<'a>>,
    /// Where the search began, as the user spells it and from the root.
    start: (&'a Path, PathBuf),
    /// Whether the change removes a list with hashes, whose lines may have gone into any other.
    has_lost_hashes: bool,
    found: Tracked,
}

/// The paths of all the lock files that a check of the work tree around `directory` would open.
pub(crate) fn tracked_lock_files(directory: &Path, filter: &Filter) -> Vec<PathBuf> {
    let Tracked { locks, faults, unread, .. } = find(directory, filter, None).unwrap_or_default();
    let others = faults.into_iter().chain(unread).map(|(path, _)| path);
    locks.into_iter().map(|(path, _)| path).chain(others).collect()
}

pub fn find(
    directory: &Path,
    filter: &Filter,
    revision: Option<&str>,
) -> Result<Tracked, Box<Finding>> {
    let tree = WorkTree::around(directory).map_err(|error| {
        Finding::new(Code::Unreadable, format!("no lock file can be found: {error}"))
            .hint("run it in a work tree, or name the lock files")
    })?;
    let files = tree.tracked()?;
    let real = directory.canonicalize().unwrap_or_default();
    let mut search = Search {
        tree: &tree,
        files: &files,
        reader: tree.repo.reader(1),
        base: revision.map(|revision| Base::of(&tree, revision)).transpose()?,
        start: (directory, real.strip_prefix(&tree.root).unwrap_or(&real).into()),
        has_lost_hashes: false,
        found: Tracked { root: tree.root.clone(), ..Tracked::default() },
    };
    let mut all = search.behind_links(filter);
    all.extend(search.list_removed(filter));
    all.extend(files.clone());
    for (path, node) in &all {
        let kind = lock_kind(path).or_else(|| search.kind_of_successor(path, *node));
        if let Some(kind) = kind.filter(|_| !filter.excludes(path)) {
            search.add(path, *node, kind);
        }
    }
    let submodules = search.list_submodules(&tree, Path::new(""), filter)?;
    let urls = Path::new(".gitmodules");
    if !files.contains_key(urls) && !filter.excludes(urls) {
        submodules.iter().for_each(|path| search.fail_submodule(path));
    }
    Ok(search.found)
}

impl Search<'_> {
    fn add(&mut self, path: &Path, node: Node, kind: LockKind) {
        let shown = self.shown(path);
        let is_lock = |content: &[u8]| match kind {
            LockKind::IfHashed { .. } => {
                let project = Project::around(&Input::Path(shown.clone()));
                has_hashes(&shown, content, kind, &project)
            }
            LockKind::Read | LockKind::Unread(_) => true,
        };
        let is_likely = kind != LockKind::IfHashed { is_likely: false };
        let old = self.base.as_mut().map_or(Ok(None), |base| base.copy_of(path));
        // To strip the hashes from a file must not take it out of the check.
        let was_lock = || old.as_ref().is_ok_and(|old| old.as_deref().is_some_and(is_lock));
        let content = match self.content(path) {
            Ok(content) => content,
            Err(fault) => {
                let staged = small_blob(&mut self.reader, node.id).unwrap_or_default();
                let staged = staged.filter(|_| node.mode.is_regular_file());
                if staged.map_or(is_likely, |staged| is_lock(&staged)) || was_lock() {
                    self.found.faults.push((shown, *fault));
                }
                return;
            }
        };
        let tool = match kind {
            LockKind::Unread(tool) => Some(tool),
            LockKind::Read => unread_dialect(&content),
            LockKind::IfHashed { .. } => None,
        };
        let name = shown.to_string_lossy().into_owned();
        let is_changed = || !old.as_ref().is_ok_and(|old| old.as_deref() == Some(&content));
        let may_replace_one = self.has_lost_hashes
            && is_changed()
            && (is_likely || (pins_versions(&content) && !self.is_compiled(path)));
        if let Some(tool) = tool {
            let finding = unsupported(path, tool, &content).in_file(Some(name.into()), None);
            self.found.unread.push((shown, finding));
        } else if is_lock(&content) || was_lock() || may_replace_one {
            self.found.listing.checked.push(name);
            // What was no lock file then was not checked then.
            let old = old.unwrap_or_default().filter(|old| is_lock(old));
            self.found.locks.push((shown, old));
        } else if is_likely && let Err(error) = &old {
            let mut finding = Finding::from(error);
            finding.message.insert_str(0, "it has no hashes, and may have had some: ");
            self.found.faults.push((shown, finding));
        } else if is_likely {
            self.found.listing.without_hashes.push(name);
        }
    }

    /// A list that lost its hashes may have taken any name, so each changed file may be one.
    fn kind_of_successor(&self, path: &Path, node: Node) -> Option<LockKind> {
        let base = self.base.as_ref().filter(|_| self.has_lost_hashes)?;
        let is_changed = base.files.get(path).is_none_or(|old| old.id != node.id);
        is_changed.then_some(LockKind::IfHashed { is_likely: false })
    }

    /// Whether `path` is an `.in` file, beside the list with hashes that was made from it.
    fn is_compiled(&self, path: &Path) -> bool {
        let list = path.with_extension("txt");
        let kind = LockKind::IfHashed { is_likely: false };
        path.extension().is_some_and(|extension| extension == "in")
            && self.files.contains_key(&list)
            && self
                .content(&list)
                .is_ok_and(|text| has_hashes(&list, &text, kind, &Project::UNKNOWN))
    }

    fn fail_submodule(&mut self, path: &Path) {
        let message = "it is a submodule, and no .gitmodules gives its URL";
        let remedy = Remedy::OrExclude("add it with `git submodule add`".into());
        let finding = Finding::new(Code::NoRepository, message).hint(remedy);
        self.found.faults.push((self.shown(path), finding));
    }

    /// Most lock files of a submodule are for those who develop it, and CI may not check it out.
    /// So they are named, and do not count. `tree` lies at `directory`. Returns its own submodules.
    fn list_submodules(
        &mut self,
        tree: &WorkTree,
        directory: &Path,
        filter: &Filter,
    ) -> Result<Vec<PathBuf>, Box<Finding>> {
        let mut paths = Vec::new();
        for name in tree.submodules(None)?.into_keys() {
            let (root, path) = (tree.root.join(&name), directory.join(&name));
            if filter.excludes(&path) {
                continue;
            }
            paths.push(path.clone());
            let inner = WorkTree::around(&root).ok().filter(|inner| inner.root == root);
            let Some((files, inner)) = inner.and_then(|inner| Some((inner.tracked().ok()?, inner)))
            else {
                let name = self.shown(&path).to_string_lossy().into();
                self.found.listing.absent_submodules.push(name);
                continue;
            };
            for file in files.keys().map(|file| path.join(file)) {
                let name = self.shown(&file).to_string_lossy().into_owned();
                let is_lock = lock_kind(&file)
                    .is_some_and(|kind| kind != LockKind::IfHashed { is_likely: false });
                if is_lock && !filter.excludes(&file) && !self.found.listing.checked.contains(&name)
                {
                    self.found.listing.in_submodules.push(name);
                }
            }
            self.list_submodules(&inner, &path, filter)?;
        }
        Ok(paths)
    }

    /// What an installer would read at `path`. A link must lead to another tracked file, since any
    /// other may be a secret, or differ where the project is installed.
    fn content(&self, path: &Path) -> Result<Vec<u8>, Box<Finding>> {
        let fault = |why: &str, remedy: &str| {
            Box::new(Finding::new(Code::Unreadable, why).hint(Remedy::OrExclude(remedy.into())))
        };
        let full = self.tree.root.join(path);
        if full.symlink_metadata().is_err() {
            let remedy = "restore it, or add its directory to the sparse checkout";
            return Err(fault("it is tracked, but is not in the work tree", remedy));
        }
        let is_tracked = |real: &PathBuf| {
            real.strip_prefix(&self.tree.root).is_ok_and(|path| self.files.contains_key(path))
        };
        let is_link = path.ancestors().any(|part| self.tree.root.join(part).is_symlink());
        let real = full.canonicalize().ok().filter(|real| !is_link || is_tracked(real));
        let Some(file) = real.and_then(|real| real.metadata().ok()).filter(|file| file.is_file())
        else {
            let why = "it is neither a regular file nor a symlink to a tracked one";
            return Err(fault(why, "put the file itself there"));
        };
        if file.len() > MAX_LOCK_SIZE {
            let limit = byte_size(MAX_LOCK_SIZE);
            let why = format!("it is larger than {limit}, which is the limit for a lock file");
            return Err(Finding::new(Code::LimitExceeded, why).hint(Remedy::Exclude).into());
        }
        std::fs::read(full).map_err(|error| {
            fault(&format!("cannot read the file: {error}"), "check its permissions")
        })
    }

    /// The excluded files to which a link to their directory gives another path.
    fn behind_links(&self, filter: &Filter) -> BTreeMap<PathBuf, Node> {
        let (root, mut found) = (&self.tree.root, BTreeMap::new());
        for (link, _) in self.files.iter().filter(|(_, node)| !node.mode.is_regular_file()) {
            let Ok(real) = root.join(link).canonicalize() else { continue };
            let Ok(target) = real.strip_prefix(root) else { continue };
            if !real.is_dir() || link.starts_with(target) || filter.excludes(link) {
                continue;
            }
            for (path, node) in self.files.range(target.to_owned()..) {
                let Ok(rest) = path.strip_prefix(target) else { break };
                found.extend(filter.excludes(path).then(|| (link.join(rest), *node)));
            }
        }
        found
    }

    /// A reviewer should learn of a lock file that the change takes away. Returns those that an
    /// installer still finds, as in a directory that has become a link or a submodule.
    fn list_removed(&mut self, filter: &Filter) -> Vec<(PathBuf, Node)> {
        let mut still_here = Vec::new();
        let Some(mut base) = self.base.take() else { return still_here };
        self.found.listing.since = Some(base.commit);
        let is_gone = |path: &&PathBuf| !self.files.contains_key(*path) && !filter.excludes(path);
        for path in Vec::from_iter(base.files.keys().filter(is_gone).cloned()) {
            match lock_kind(&path) {
                Some(_) if self.tree.root.join(&path).is_file() => {
                    still_here.extend(base.files.get(&path).map(|node| (path, *node)));
                    continue;
                }
                Some(kind @ LockKind::IfHashed { .. }) => {
                    let old = base.copy_of(&path).unwrap_or_default().unwrap_or_default();
                    if !has_hashes(&path, &old, kind, &Project::UNKNOWN) {
                        continue;
                    }
                    self.has_lost_hashes = true;
                }
                Some(LockKind::Read | LockKind::Unread(_)) => {}
                None => continue,
            }
            let name = self.shown(&path).to_string_lossy().into();
            self.found.listing.removed.push(name);
        }
        self.base = Some(base);
        still_here
    }

    /// The way to `path` from where the search began, as `git status` would show it.
    fn shown(&self, path: &Path) -> PathBuf {
        let (given, from_root) = &self.start;
        let shared = from_root.iter().zip(path).take_while(|(left, right)| left == right).count();
        let up = from_root.iter().skip(shared).map(|_| Component::ParentDir);
        let given = given.components().filter(|part| *part != Component::CurDir);
        given.chain(up).chain(path.components().skip(shared)).collect()
    }
}

/// Its accept line has the path from the root, and fits every checkout's line ends.
fn unsupported(path: &Path, tool: &str, content: &[u8]) -> Finding {
    let path = Vec::from_iter(path.iter().map(|name| name.to_string_lossy())).join("/");
    let message =
        format!("{} is a lock file of {tool}, which this version does not read", quoted(&path));
    let finding = Finding::new(Code::UnsupportedLockFile, message).hint(Remedy::ExcludeOrAccept);
    let content = if content.contains(&0) { content.into() } else { content.replace("\r\n", "\n") };
    match Algorithm::Sha256.of(&Input::Bytes { name: path.clone(), content: content.into() }) {
        Ok(checksum) => finding.on_path(&path).fingerprinted(path, checksum.to_string()),
        Err(_) => finding,
    }
}
