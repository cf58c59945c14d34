//! Compares the files of filled submodules with their own clones.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::archive::{FileData, sha256};
use super::candidate::best_clone;
use super::compare::{Context, compare};
use super::comparison::Comparison;
use super::difference::{DifferenceKind, pin};
use super::listing::TreeListing;
use super::placement::{PlacedFile, Placement};
use crate::finding::{Code, Finding};
use crate::repo::{ObjectId, Reader, Repository};
use crate::text::quoted;

/// Submodules, and the directories that hold their clones, are followed this deep.
const MAX_DEPTH: usize = 16;

/// Compares `placement` with `listing`, and the files in a submodule with its commit.
pub fn compare_all<'a>(
    context: &Context,
    reader: &mut Reader,
    listing: &TreeListing,
    placement: &Placement<'a>,
    depth: usize,
) -> Comparison<'a> {
    let mut comparison = compare(context, reader, listing, placement);
    for (directory, id) in std::mem::take(&mut comparison.filled) {
        let inside = placement.inside(&directory);
        let path = listing.full_path(&directory);
        let mounted = [&listing.mount, &path[..]].concat();
        let repos = context.repos;
        let in_place: Vec<_> = (repos.iter().map(|repo| (repo, &mounted)))
            .chain((depth > 0).then_some((reader.repo(), &path)))
            .flat_map(|(repo, path)| clones_in_work_trees(repo, path))
            .collect();
        let own_clones = context.submodule_clones.get_or_init(|| own_clones(repos));
        let clones: Vec<_> = repos.iter().chain(own_clones).chain(&in_place).collect();
        let shown = listing.shown(&directory);
        let mut findings = Vec::new();
        let mut why = "no clone has its commit";
        if let Some(clone) = best_clone(&clones, id).filter(|_| depth < MAX_DEPTH) {
            log::debug!("submodule {} is compared with {clone:?}", quoted(&shown));
            let mut reader = clone.reader(MAX_DEPTH).backed_by(clones);
            let commit = reader.commit(id).map_err(|error| vec![Finding::from(&error)]);
            match commit.and_then(|commit| TreeListing::read(&mut reader, commit, Vec::new())) {
                Ok(mut inner) => {
                    inner.mount = [&mounted[..], b"/"].concat();
                    let inner = compare_all(context, &mut reader, &inner, &inside, depth + 1);
                    comparison.absorb(&directory, inner);
                    comparison.note("submodule", &directory);
                    continue;
                }
                // A waiver of the cause alone must not pass files that nothing was compared with.
                Err(causes) => (findings, why) = (causes, "no clone can list its commit"),
            }
        }
        findings.push(unchecked(&shown, id, &inside, why));
        let is_unread = |placed: &&PlacedFile| matches!(placed.file.data, FileData::Unknown);
        comparison.unread += inside.files().iter().filter(is_unread).count();
        for finding in findings {
            comparison.add(&directory, None, None, DifferenceKind::Described(finding.into()));
        }
    }
    comparison
}

fn unchecked(path: &str, commit: ObjectId, inside: &Placement, why: &str) -> Finding {
    // The pin covers every file, so that an accepted submodule cannot change unseen.
    let mut contents = Vec::new();
    for PlacedFile { path, file } in inside.files().iter().filter(|one| !one.file.is_directory()) {
        contents
            .extend([path, &b"\0"[..], pin(file.node(commit.kind())).as_bytes(), b"\0"].concat());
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
fn linked_git_dirs(repo: &Repository) -> BTreeSet<PathBuf> {
    repo.common_dir().map(|dir| subdirectories(&dir.join("worktrees"))).unwrap_or_default()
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
    // Each work tree has submodules of its own.
    let common = |repo: &Repository| repo.common_dir().map(Path::to_owned).into_iter();
    let git_dirs = repos.iter().flat_map(|repo| common(repo).chain(linked_git_dirs(repo)));
    git_dirs.flat_map(|git_dir| find_clones(&git_dir.join("modules"), MAX_DEPTH)).collect()
}

/// Any clone that has a commit proves it, so the names in `.gitmodules` do not matter.
fn find_clones(directory: &Path, depth: usize) -> Vec<Repository> {
    let mut clones = Vec::new();
    for mut path in subdirectories(directory).into_iter().filter(|_| depth > 0) {
        if path.join("HEAD").is_file() {
            clones.extend(Repository::open(&path));
            path.push("modules");
        }
        clones.extend(find_clones(&path, depth - 1));
    }
    clones
}

fn subdirectories(directory: &Path) -> BTreeSet<PathBuf> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|one| one.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|one| one.path())
        .collect()
}
