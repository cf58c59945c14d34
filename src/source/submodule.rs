//! Compares the files of filled submodules with their own clones.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::archive::{Body, Members, sha256};
use super::compare::{Compared, Context, compare};
use super::difference::{node_of, pin};
use super::listing::Listing;
use super::target::best_clone;
use crate::finding::{Code, Finding};
use crate::repo::{ObjectId, Reader, Repository};
use crate::text::quoted;

/// Submodules, and the directories that hold their clones, are followed this deep.
const MAX_DEPTH: usize = 16;

/// Compares `members` with `listing`, and those in a submodule with its commit.
pub fn compare_all(
    context: &Context,
    reader: &mut Reader,
    listing: &Listing,
    members: Members,
) -> Compared {
    Descent { context, own_clones: OnceCell::new() }.compare(reader, listing, members, 0)
}

struct Descent<'a> {
    context: &'a Context<'a>,
    /// The clones that `git submodule update` made, opened when the first is needed.
    own_clones: OnceCell<Vec<Repository>>,
}

impl Descent<'_> {
    fn compare(
        &self,
        reader: &mut Reader,
        listing: &Listing,
        members: Members,
        depth: usize,
    ) -> Compared {
        let mut compared = compare(self.context, reader, listing, members);
        for at in std::mem::take(&mut compared.filled) {
            let gitlink = &listing.files[at];
            let (_, inside) = members.under(&gitlink.path);
            let path = listing.full_path(&gitlink.path);
            let mounted = [&listing.mount, &path[..]].concat();
            let repos = self.context.repos;
            let in_place: Vec<_> = (repos.iter().map(|repo| (repo, &mounted)))
                .chain((depth > 0).then_some((reader.repo(), &path)))
                .flat_map(|(repo, path)| clones_in_work_trees(repo, path))
                .collect();
            let own_clones = self.own_clones.get_or_init(|| own_clones(repos));
            let clones: Vec<_> = repos.iter().chain(own_clones).chain(&in_place).collect();
            let (shown, id) = (listing.shown(&gitlink.path), gitlink.node.id);
            let Some(clone) = best_clone(&clones, id).filter(|_| depth < MAX_DEPTH) else {
                compared.add_unchecked(&shown, id, inside, "no clone has its commit");
                continue;
            };
            let mut reader = clone.reader(MAX_DEPTH).backed_by(clones);
            let commit = reader.commit(id).map_err(|error| vec![Finding::from(&error)]);
            match commit.and_then(|commit| Listing::read(&mut reader, commit, Vec::new())) {
                Ok(mut inner) => {
                    inner.mount = [&mounted[..], b"/"].concat();
                    compared.absorb(self.compare(&mut reader, &inner, inside, depth + 1));
                    compared.explained.entry("submodule".into()).or_default().push(shown);
                }
                Err(causes) => {
                    // A waiver of the cause alone must not pass files that nothing was compared with.
                    compared.findings.extend(causes);
                    compared.add_unchecked(&shown, id, inside, "no clone can list its commit");
                }
            }
        }
        compared
    }
}

impl Compared {
    fn add_unchecked(&mut self, path: &str, commit: ObjectId, inside: Members, why: &str) {
        self.findings.push(unchecked(path, commit, inside, why));
        self.unread +=
            inside.iter().filter(|(_, entry)| matches!(entry.body, Body::Reported)).count();
    }

    fn absorb(&mut self, inner: Self) {
        self.findings.extend(inner.findings);
        self.skipped += inner.skipped;
        self.proven += inner.proven;
        self.unread += inner.unread;
        for (reason, paths) in inner.explained {
            self.explained.entry(reason).or_default().extend(paths);
        }
    }
}

fn unchecked(path: &str, commit: ObjectId, inside: Members, why: &str) -> Finding {
    // The pin covers every file, so that an accepted submodule cannot change unseen.
    let mut contents = Vec::new();
    for (path, entry) in inside.iter().filter(|(_, entry)| !matches!(entry.body, Body::Directory)) {
        contents.extend(
            [path, b"\0", pin(node_of(&entry.body, commit.kind())).as_bytes(), b"\0"].concat(),
        );
    }
    let message =
        format!("the archive has files in submodule {}, and {why}, {commit}", quoted(path));
    let finding = Finding::new(Code::SubmoduleNotChecked, message)
        .hint("run `git submodule update --init --recursive`, or add its clone with --repo")
        .on_path(path);
    match sha256(&contents) {
        Some(hash) => finding.pinned(path, format!("160000:{commit}..{hash}")),
        None => finding,
    }
}

/// The Git directories of the work trees that `git worktree add` linked to `repo`.
fn linked_git_dirs(repo: &Repository) -> Vec<PathBuf> {
    let entries = repo.common_dir().and_then(|dir| dir.join("worktrees").read_dir().ok());
    let mut dirs: Vec<_> = entries.into_iter().flatten().flatten().map(|dir| dir.path()).collect();
    dirs.sort();
    dirs
}

/// A submodule that was cloned by hand keeps its Git directory in a work tree.
fn clones_in_work_trees(repo: &Repository, path: &[u8]) -> Vec<Repository> {
    let (Some(common_dir), Ok(path)) = (repo.common_dir(), str::from_utf8(path)) else {
        return Vec::new();
    };
    let linked = linked_git_dirs(repo).into_iter().filter_map(|dir| {
        let dot_git = gix::discover::path::from_plain_file(&dir.join("gitdir"))?.ok()?;
        Some(dir.join(dot_git))
    });
    let dot_gits = common_dir.canonicalize().into_iter().chain(linked);
    dot_gits
        .filter_map(|dot_git| Some(dot_git.parent()?.join(path).join(".git")))
        .filter(|git_dir| git_dir.exists())
        .filter_map(|git_dir| Repository::open(git_dir).ok())
        .collect()
}

fn own_clones(repos: &[Repository]) -> Vec<Repository> {
    let mut clones = Vec::new();
    for repo in repos {
        // Each work tree has submodules of its own.
        for git_dir in
            repo.common_dir().map(Path::to_owned).into_iter().chain(linked_git_dirs(repo))
        {
            find_clones(&git_dir.join("modules"), MAX_DEPTH, &mut clones);
        }
    }
    clones
}

/// Any clone that has a commit proves it, so the names in `.gitmodules` do not matter.
fn find_clones(directory: &Path, depth: usize, clones: &mut Vec<Repository>) {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let directories =
        entries.filter(|entry| depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut paths: Vec<_> = directories.map(|entry| entry.path()).collect();
    paths.sort();
    for mut path in paths {
        if path.join("HEAD").is_file() {
            clones.extend(Repository::open(&path));
            path.push("modules");
        }
        find_clones(&path, depth - 1, clones);
    }
}
