//! Compares the files of filled submodules with their own clones.

use std::cell::OnceCell;
use std::path::Path;

use super::archive::{Body, Members, sha256};
use super::compare::{Compared, Context, compare};
use super::difference::{node_of, pin};
use super::listing::Listing;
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
            let in_place = clone_in_work_tree(reader.repo(), &path);
            let own_clones = self.own_clones.get_or_init(|| own_clones(self.context.repos));
            let clones = self.context.repos.iter().chain(own_clones).chain(&in_place);
            let mut readers =
                clones.filter(|_| depth < MAX_DEPTH).map(|repo| repo.reader(MAX_DEPTH));
            let Some(mut reader) =
                readers.find_map(|mut reader| reader.has(gitlink.node.id).then_some(reader))
            else {
                compared.findings.push(unchecked(
                    &listing.shown(&gitlink.path),
                    gitlink.node.id,
                    inside,
                ));
                continue;
            };
            let commit =
                reader.commit(gitlink.node.id).map_err(|error| vec![Finding::from(&error)]);
            match commit.and_then(|commit| Listing::read(&mut reader, commit, Vec::new())) {
                Ok(mut inner) => {
                    inner.mount = [&listing.mount, &path[..], b"/"].concat();
                    compared.absorb(self.compare(&mut reader, &inner, inside, depth + 1));
                }
                Err(findings) => compared.findings.extend(findings),
            }
            compared
                .explained
                .entry("submodule".into())
                .or_default()
                .push(listing.shown(&gitlink.path));
        }
        compared
    }
}

impl Compared {
    fn absorb(&mut self, inner: Self) {
        self.findings.extend(inner.findings);
        self.skipped += inner.skipped;
        for (reason, paths) in inner.explained {
            self.explained.entry(reason).or_default().extend(paths);
        }
    }
}

fn unchecked(path: &str, commit: ObjectId, inside: Members) -> Finding {
    // The pin covers every file, so that an accepted submodule cannot change unseen.
    let mut contents = Vec::new();
    for (path, entry) in inside.iter().filter(|(_, entry)| !matches!(entry.body, Body::Directory)) {
        contents.extend(
            [path, b"\0", pin(node_of(&entry.body, commit.kind())).as_bytes(), b"\0"].concat(),
        );
    }
    let message = format!(
        "the archive has files in submodule {}, and no clone has its commit, {commit}",
        quoted(path)
    );
    let finding = Finding::new(Code::SubmoduleNotChecked, message)
        .hint("run `git submodule update --init --recursive`, or add its clone with --repo")
        .on_path(path);
    match sha256(&contents) {
        Some(hash) => finding.pinned(path, format!("160000:{commit}..{hash}")),
        None => finding,
    }
}

/// A submodule that was cloned by hand keeps its Git directory in the work tree.
fn clone_in_work_tree(repo: &Repository, path: &[u8]) -> Option<Repository> {
    let git_dir = repo.common_dir()?.parent()?.join(str::from_utf8(path).ok()?).join(".git");
    git_dir.exists().then(|| Repository::open(git_dir).ok())?
}

fn own_clones(repos: &[Repository]) -> Vec<Repository> {
    let mut clones = Vec::new();
    for common_dir in repos.iter().filter_map(Repository::common_dir) {
        find_clones(&common_dir.join("modules"), MAX_DEPTH, &mut clones);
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
