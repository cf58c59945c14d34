//! What can still be checked of a commit's changes when the clone lacks the parent or some trees.

use rustc_hash::FxHashSet;

use super::resolve::{Fault, is_present};
use crate::check::Checker;
use crate::check::matching::{Match, assign, differences, look_up};
use crate::claim::{Change, ChangeKind, DiffClaim, Side};
use crate::finding::Lack;
use crate::jgit::{self, EXACT_SCORE, decode_path};
use crate::repo::{IdMap, Node, ObjectError, ObjectId, Reader};

/// As much of a tree as the clone has, in the directories that a dump mentions.
#[derive(Default)]
struct View {
    files: Vec<(String, Node)>,
    /// The directories that cannot be read, each with its final slash. The root's is empty.
    blind: FxHashSet<String>,
    lacks: Vec<Lack>,
}

impl View {
    fn of(reader: &mut Reader<'_>, tree: Option<ObjectId>, mentioned: &FxHashSet<&str>) -> Self {
        let Some(tree) = tree else { return Self::nothing() };
        let mut view = Self::default();
        let mut directories = vec![(String::new(), tree)];
        let walked = reader.walk(tree, |path, node| {
            let mut path = decode_path(path).into_owned();
            if !node.is_tree() {
                view.files.push((path, node));
                return false;
            }
            path.push('/');
            // How a name outside ASCII is decoded depends on the rest of its path.
            let is_entered = !path.is_ascii() || mentioned.contains(&*path);
            directories.extend(is_entered.then_some((path, node.id)));
            is_entered
        });
        let errors = walked.err().unwrap_or_default();
        if errors.iter().any(|error| matches!(error, ObjectError::TooLarge { .. })) {
            return Self::nothing();
        }
        let errors: IdMap<_, _> = errors.iter().map(|error| (error.id(), error)).collect();
        for (mut path, id) in directories {
            let Some(error) = errors.get(&id) else { continue };
            while !path.is_ascii() {
                path.truncate(path[..path.len() - 1].rfind('/').map_or(0, |slash| slash + 1));
            }
            view.blind.insert(path);
            view.lacks.extend(Lack::of(error));
        }
        view
    }

    fn nothing() -> Self {
        Self { blind: FxHashSet::from_iter([String::new()]), ..Self::default() }
    }

    fn sees(&self, path: &str) -> bool {
        !directories_of(path).any(|directory| self.blind.contains(directory))
    }

    fn sides(&self) -> Vec<Side<'_>> {
        self.files.iter().map(|(path, node)| Side { path, node: *node }).collect()
    }
}

impl Checker<'_, '_> {
    /// Holds each entry against itself, and against whatever can be read of the two trees. The last
    /// finding must be the one that says why this is all.
    pub(super) fn partial_diff(
        &mut self,
        old_tree: Option<ObjectId>,
        new_tree: ObjectId,
        diff: &DiffClaim<'_>,
    ) {
        let (claims, list) = (&diff.value[..], diff.at);
        let cause = self.findings.len().saturating_sub(1);
        let paths: FxHashSet<_> = claims
            .iter()
            .flat_map(|claim| [claim.old, claim.new])
            .filter_map(|side| is_present(side).then_some(side.path))
            .collect();
        let mentioned = paths.iter().flat_map(|path| directories_of(path)).collect();
        let [old_view, new_view] =
            [old_tree, Some(new_tree)].map(|tree| View::of(self.reader, tree, &mentioned));
        let (old_files, new_files) = (old_view.sides(), new_view.sides());

        let absent = Side::placeholder(new_tree.kind());
        let olds = look_up(&claims.iter().map(|claim| claim.old).collect::<Vec<_>>(), &old_files);
        // A claim that cannot be seen must not take the file of one that can.
        let seen = |claim: &Change<'_>| new_view.sees(claim.new.path);
        let news: Vec<_> =
            claims.iter().map(|claim| if seen(claim) { claim.new } else { absent }).collect();
        let news = assign(&news, &new_files);
        let kept_paths = kept_paths(claims, &new_files);
        let mut lacks = [&old_view.lacks[..], &new_view.lacks].concat();

        for (index, claim) in claims.iter().enumerate() {
            let at = list.index(index);
            let (sees_old, sees_new) = (old_view.sees(claim.old.path), seen(claim));
            let new = match news[index] {
                _ if claim.kind == ChangeKind::Delete => Ok(absent),
                _ if !sees_new => Ok(claim.new),
                Match::Found(file) => Ok(new_files[file]),
                Match::Repeats(first) => Err(Fault::Repeats(first)),
                Match::Nothing => Err(Fault::Invented),
            };
            let old = match olds[index] {
                _ if claim.kind == ChangeKind::Add => Ok(absent),
                _ if !sees_old => Ok(claim.old),
                found => found.map(|file| old_files[file]).ok_or(Fault::Invented),
            };
            let entry = new.and_then(|new| consistent(claim.kind, old?, new, &kept_paths));
            let mut entry = match entry {
                Ok(entry) => entry,
                Err(fault) => {
                    self.report(fault.finding(claim, false, list, at));
                    if let (Fault::SourceNotRemoved, Ok(new)) = (fault, new) {
                        self.report_all(differences(claim.new, new, "the commit", Change::NEW, at));
                    }
                    continue;
                }
            };
            if entry.kind.is_pair() && entry.old.node.id == entry.new.node.id {
                entry.score = Some(EXACT_SCORE);
            } else if entry.kind.is_pair() {
                self.check_score_range(&entry, claim.score, at);
            }
            self.compare_entry(claim, &entry, at);

            // The fetch that brings the rest leaves out blobs under trees that the clone has.
            let needs_content = match entry.kind {
                _ if self.rigor.deep => true,
                ChangeKind::Modify => false,
                kind => self.rigor.strict.is_some() || (kind.is_pair() && entry.score.is_none()),
            };
            for (side, is_seen) in [(entry.old, sees_old), (entry.new, sees_new)] {
                if needs_content && is_seen && side.node.mode.is_blob() {
                    let error = self.reader.blob_size(side.node.id).err();
                    lacks.extend(error.as_ref().and_then(Lack::of));
                }
            }
        }
        if let Some(old_tree) = old_tree {
            // A wrong path has its finding already.
            let meant: Vec<_> =
                self.findings[cause..].iter().filter_map(|it| it.path.clone()).collect();
            let mentioned: FxHashSet<_> =
                paths.into_iter().chain(meant.iter().map(String::as_str)).collect();
            let (changes, _) = jgit::readable_changes(self.reader, old_tree, new_tree);
            let changes = changes.iter().map(|change| change.borrowed());
            let missing = changes.filter(|change| !mentioned.contains(change.path()));
            self.report_missing(missing.collect(), list);
        }
        if let Some(cause) = self.findings.get_mut(cause) {
            cause.lacks.extend(lacks);
        }
    }
}

/// The directories above `path`, each with its final slash, from the root's empty name down.
fn directories_of(path: &str) -> impl Iterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..=slash]))
}

/// The paths that the commit has and that no entry says it put there. Only an ASCII path is sure
/// to stand for one file.
fn kept_paths<'a>(claims: &[Change<'a>], new_files: &[Side<'a>]) -> FxHashSet<&'a str> {
    let mut paths: FxHashSet<_> =
        new_files.iter().map(|file| file.path).filter(|path| path.is_ascii()).collect();
    for claim in claims.iter().filter(|claim| claim.kind != ChangeKind::Modify) {
        paths.remove(claim.new.path);
    }
    paths
}

/// The entry of `kind` with these sides, unless no commit could have made it.
fn consistent<'a>(
    kind: ChangeKind,
    old: Side<'a>,
    new: Side<'a>,
    kept_paths: &FxHashSet<&str>,
) -> Result<Change<'a>, Fault> {
    let has_its_sides = (kind == ChangeKind::Add || is_present(old))
        && (kind == ChangeKind::Delete || is_present(new));
    match kind {
        _ if !has_its_sides => Err(Fault::Invented),
        ChangeKind::Modify if old.node == new.node => Err(Fault::Invented),
        ChangeKind::Modify => {
            Ok(Change { kind, old: Side { path: new.path, ..old }, new, score: None })
        }
        ChangeKind::Delete if kept_paths.contains(old.path) => Err(Fault::Invented),
        ChangeKind::Rename | ChangeKind::Copy if kept_paths.contains(old.path) => {
            Err(Fault::SourceNotRemoved)
        }
        _ => Ok(Change { kind, old, new, score: None }),
    }
}
