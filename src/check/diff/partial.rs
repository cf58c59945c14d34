//! What can still be checked of a `tree_diff` when the clone lacks the parent or some trees.

use rustc_hash::FxHashSet;

use super::resolve::{Fault, is_present};
use crate::check::Checker;
use crate::check::matching::{Match, assign, look_up};
use crate::document::Pointer;
use crate::finding::Lack;
use crate::gitiles::{self, Change, EXACT_SCORE, Entry, EntryKind, Side};
use crate::repo::ObjectId;

impl Checker<'_, '_> {
    /// Holds each entry against itself, and against whichever of the two trees is whole. The last
    /// finding must be the one that says why this is all.
    pub(super) fn partial_diff(
        &mut self,
        old_tree: Option<ObjectId>,
        new_tree: ObjectId,
        claims: &[Entry<'_>],
        list: Pointer<'_>,
    ) {
        let cause = self.findings.len().saturating_sub(1);
        let [old_files, new_files] =
            [old_tree, Some(new_tree)].map(|tree| gitiles::files(self.reader, tree?).ok());
        let [old_files, new_files] =
            [&old_files, &new_files].map(|files| Some(sides(files.as_ref()?)));
        let olds = old_files
            .as_ref()
            .map(|files| look_up(&claims.iter().map(|claim| claim.old).collect::<Vec<_>>(), files));
        let news = new_files
            .as_ref()
            .map(|files| assign(&claims.iter().map(|claim| claim.new).collect::<Vec<_>>(), files));
        let kept_paths = kept_paths(claims, new_files.as_deref().unwrap_or_default());

        for (index, claim) in claims.iter().enumerate() {
            let at = list.index(index);
            let new = match news
                .as_ref()
                .zip(new_files.as_ref())
                .map(|(found, files)| (found[index], files))
            {
                _ if claim.kind == EntryKind::Delete => Ok(Side::placeholder(new_tree.kind())),
                None => Ok(claim.new),
                Some((Match::Found(file), files)) => Ok(files[file]),
                Some((Match::Repeats(first), _)) => Err(Fault::Repeats(first)),
                Some((Match::Nothing, _)) => Err(Fault::Invented),
            };
            let old = match olds.as_ref().zip(old_files.as_ref()) {
                _ if claim.kind == EntryKind::Add => Ok(Side::placeholder(new_tree.kind())),
                None => Ok(claim.old),
                Some((found, files)) => found[index].map(|file| files[file]).ok_or(Fault::Invented),
            };
            let entry = new.and_then(|new| consistent(claim.kind, old?, new, &kept_paths));
            let mut entry = match entry {
                Ok(entry) => entry,
                Err(fault) => {
                    self.report(fault.finding(claim, false, list, at));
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
            let needs_content = self.rigor.deep || (entry.kind.is_pair() && entry.score.is_none());
            let confirmed = [(entry.old, olds.is_some()), (entry.new, news.is_some())];
            for (side, _) in confirmed.into_iter().filter(|(side, is_confirmed)| {
                needs_content && *is_confirmed && side.node.mode.is_blob()
            }) {
                let lack =
                    self.reader.blob_size(side.node.id).err().and_then(|error| Lack::of(&error));
                self.findings[cause].lacks.extend(lack);
            }
        }
    }
}

fn sides(files: &[Change]) -> Vec<Side<'_>> {
    files.iter().map(|file| file.entry().new).collect()
}

/// The paths that the commit has and that no entry says it put there. Only an ASCII path is sure
/// to stand for one file.
fn kept_paths<'a>(claims: &[Entry<'a>], new_files: &[Side<'a>]) -> FxHashSet<&'a str> {
    let mut paths: FxHashSet<_> =
        new_files.iter().map(|file| file.path).filter(|path| path.is_ascii()).collect();
    for claim in claims.iter().filter(|claim| claim.kind != EntryKind::Modify) {
        paths.remove(claim.new.path);
    }
    paths
}

/// The entry of `kind` with these sides, unless no commit could have made it.
fn consistent<'a>(
    kind: EntryKind,
    old: Side<'a>,
    new: Side<'a>,
    kept_paths: &FxHashSet<&str>,
) -> Result<Entry<'a>, Fault> {
    let has_its_sides = (kind == EntryKind::Add || is_present(old))
        && (kind == EntryKind::Delete || is_present(new));
    match kind {
        _ if !has_its_sides => Err(Fault::Invented),
        EntryKind::Modify if old.node == new.node => Err(Fault::Invented),
        EntryKind::Modify => {
            Ok(Entry { kind, old: Side { path: new.path, ..old }, new, score: None })
        }
        EntryKind::Delete if kept_paths.contains(old.path) => Err(Fault::Invented),
        EntryKind::Rename | EntryKind::Copy if kept_paths.contains(old.path) => {
            Err(Fault::SourceNotRemoved)
        }
        _ => Ok(Entry { kind, old, new, score: None }),
    }
}
