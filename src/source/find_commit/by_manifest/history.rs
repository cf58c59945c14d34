//! Searches trees and history for a package's manifest.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::parallel::lock;
use crate::repo::{IdMap, IdSet, Node, ObjectError, ObjectId, Reader};
use crate::source::package::{CommitFiles, Identity, Package, parents};

/// As little of a commit as the search needs, since it holds all of history.
pub struct Snapshot {
    id: ObjectId,
    pub tree: ObjectId,
}

/// A commit's tree, and a directory in it that has a manifest.
type Place = (ObjectId, Vec<u8>);

/// Each version of each manifest in a clone's history, by the names that manifests have. A project
/// may publish dozens of packages that no commit has, and each is sought there.
#[derive(Default)]
struct AllManifests(Mutex<FxHashMap<&'static [&'static str], Arc<[Place]>>>);

/// The directories under `tree` that have a manifest of the package's kind, the shallowest first.
pub fn directories_with_manifest(
    files: &mut CommitFiles,
    package: &dyn Package,
    tree: ObjectId,
) -> Vec<Vec<u8>> {
    let (mut directories, _) =
        new_manifests(files, package, tree, ObjectId::empty_tree(tree.kind()));
    directories.sort_by_cached_key(|directory| (parents(directory).count(), directory.clone()));
    directories.dedup();
    directories
}

/// The directory of each manifest that `tree` has, and `other` does not, and whether all of
/// both could be read.
fn new_manifests(
    files: &mut CommitFiles,
    package: &dyn Package,
    tree: ObjectId,
    other: ObjectId,
) -> (Vec<Vec<u8>>, bool) {
    let mut directories = Vec::new();
    let walk = files.reader.walk_differences(other, tree, |found| {
        let directory = parents(found.path).next_back().unwrap_or_default();
        let name = &found.path[directory.len()..];
        let is_manifest = package.manifests().iter().any(|manifest| manifest.as_bytes() == name);
        if is_manifest && found.new.is_some_and(|node| node.mode.is_blob()) {
            directories.push(directory.to_vec());
        }
        found.new.is_some() && name != b"node_modules"
    });
    let is_whole = walk.is_ok();
    for error in walk.err().into_iter().flatten() {
        files.fail(error);
    }
    (directories, is_whole)
}

/// What the branches and tags of a clone lead to, as far as it has that. `HEAD`'s line comes first,
/// and each line has its newest commit first.
pub fn commits_of(reader: &mut Reader, errors: &mut Vec<ObjectError>) -> Vec<Snapshot> {
    let Ok(refs) = reader.repo().refs() else { return Vec::new() };
    let mut tips = Vec::from_iter(refs.tips());
    tips.sort_by_key(|&id| Some(id) != refs.id("HEAD"));
    let (mut commits, mut seen) = (Vec::new(), IdSet::default());
    for tip in tips {
        let tip = Vec::from_iter(reader.peel_to_commit(tip).map_err(|error| errors.push(error)));
        let line = reader
            .ancestors(tip, &mut seen)
            .flat_map(|commit| commit.map_err(|error| errors.push(error)));
        commits.extend(line.map(|commit| Snapshot { id: commit.id, tree: commit.tree }));
    }
    commits
}

/// The nearest descendants of `commit` that a branch or a tag leads to, its children first.
pub fn commits_just_after(reader: &mut Reader, commit: ObjectId) -> Vec<ObjectId> {
    const MAX_COMMITS: usize = 4;
    let Ok(refs) = reader.repo().refs() else { return Vec::new() };
    let tips = refs.tips().filter_map(|id| reader.peel_to_commit(id).ok()).collect();
    let mut children = IdMap::<_, BTreeSet<_>>::default();
    for child in reader.ancestors(tips, &mut IdSet::default()).flatten() {
        for &parent in &child.parents {
            children.entry(parent).or_default().insert(child.id);
        }
    }
    let mut found = vec![commit];
    for at in 0..MAX_COMMITS {
        let Some(parent) = found.get(at) else { break };
        found.extend(children.remove(parent).into_iter().flatten());
    }
    found.into_iter().skip(1).take(MAX_COMMITS).collect()
}

/// Each directory of `commits` whose manifest has the package's name and version. Of those with
/// the same content only the oldest is there, and older ones come first.
pub fn places_in_history(
    files: &mut CommitFiles,
    package: &dyn Package,
    commits: &[Snapshot],
    given: Option<BTreeSet<Vec<u8>>>,
) -> Vec<(ObjectId, Vec<u8>)> {
    if let Some(directories) = given {
        return places_at(files, package, commits, &directories);
    }
    // Most packages never move, which spares reading every tree.
    let (newest, _) = manifests_of(files, package, &commits[..commits.len().min(1)]);
    let today = directories_of_name(files, package, &newest);
    let places = places_at(files, package, commits, &today);
    if !places.is_empty() {
        return places;
    }
    let all = all_manifests(files, package, commits);
    let ever = directories_of_name(files, package, &all);
    places_at(files, package, commits, &(&ever - &today))
}

/// `commits` are all that the clone has.
fn all_manifests(
    files: &mut CommitFiles,
    package: &dyn Package,
    commits: &[Snapshot],
) -> Arc<[Place]> {
    let memo = files.reader.repo().memo::<AllManifests>();
    let mut known = lock(&memo.0);
    if let Some(places) = known.get(package.manifests()) {
        return places.clone();
    }
    let (places, is_whole) = manifests_of(files, package, commits);
    // Each package must learn of the trees that are lacking.
    if is_whole {
        known.insert(package.manifests(), places.clone());
    }
    places
}

/// Each version of each manifest in `commits`, and whether all their trees could be read.
fn manifests_of(
    files: &mut CommitFiles,
    package: &dyn Package,
    commits: &[Snapshot],
) -> (Arc<[Place]>, bool) {
    let (mut places, mut seen, mut is_whole) = (Vec::new(), FxHashSet::default(), true);
    let mut previous = None;
    for commit in commits {
        files.move_to(commit.tree);
        let other =
            previous.replace(commit.tree).unwrap_or(ObjectId::empty_tree(commit.tree.kind()));
        let (directories, was_read) = new_manifests(files, package, commit.tree, other);
        is_whole &= was_read;
        for directory in directories {
            if seen.insert((manifests_in(files, package, &directory), directory.clone())) {
                places.push((commit.tree, directory));
            }
        }
    }
    (places.into(), is_whole)
}

/// The directories of those `places` whose manifest has the package's name.
fn directories_of_name(
    files: &mut CommitFiles,
    package: &dyn Package,
    places: &[Place],
) -> BTreeSet<Vec<u8>> {
    let mut found = BTreeSet::new();
    for (tree, directory) in places {
        files.move_to(*tree);
        if !found.contains(directory)
            && let Ok(Identity::Same | Identity::OtherVersion(_)) =
                package.identify(files, directory)
        {
            found.insert(directory.clone());
        }
    }
    found
}

fn places_at(
    files: &mut CommitFiles,
    package: &dyn Package,
    commits: &[Snapshot],
    directories: &BTreeSet<Vec<u8>>,
) -> Vec<(ObjectId, Vec<u8>)> {
    let mut places = Vec::new();
    for directory in directories {
        let (mut verdicts, mut seen) = (FxHashMap::default(), FxHashSet::default());
        for commit in commits.iter().rev() {
            files.move_to(commit.tree);
            let Ok(Some(tree)) = files.node(directory) else { continue };
            // A version may be inherited from a manifest further up.
            let manifests: Vec<_> =
                parents(directory).map(|above| manifests_in(files, package, above)).collect();
            let is_same = *verdicts.entry(manifests.clone()).or_insert_with(|| {
                package.identify(files, directory).is_ok_and(|found| found == Identity::Same)
            });
            if is_same && seen.insert((tree, manifests)) {
                places.push((commit.id, directory.clone()));
            }
        }
    }
    places
}

fn manifests_in(
    files: &mut CommitFiles,
    package: &dyn Package,
    directory: &[u8],
) -> Vec<Option<Node>> {
    let node = |name: &&str| files.node(&[directory, name.as_bytes()].concat()).ok().flatten();
    package.manifests().iter().map(node).collect()
}
