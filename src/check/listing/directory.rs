//! Finds the directory that a recursive listing is of.

use gix::bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::claim::Side;
use crate::jgit::decode_path;
use crate::repo::{ObjectError, ObjectId, Reader};

/// How well a directory's files fit the listing.
struct Candidate {
    /// With its last slash; empty for the root.
    path: Vec<u8>,
    tree: ObjectId,
    files: usize,
    same_names: usize,
    same_files: usize,
}

impl Candidate {
    /// The share of agreement among all that either side has. Only a full match is 1.
    fn fit(&self, claimed: usize) -> f64 {
        (self.same_names + self.same_files + 1) as f64
            / (2 * (self.files + claimed - self.same_names.min(claimed)) + 1) as f64
    }
}

/// The path and the tree of the directory under `root` whose files are nearest to `claimed`,
/// unless that is `root` itself.
pub(super) fn listed_directory(
    reader: &mut Reader<'_>,
    root: ObjectId,
    claimed: &[Side<'_>],
) -> Result<Option<(String, ObjectId)>, Vec<ObjectError>> {
    let names: FxHashSet<_> = claimed.iter().map(|file| file.path).collect();
    let files: FxHashSet<_> = claimed.iter().copied().collect();
    let longest_name = claimed.iter().map(|file| file.path.len()).max().unwrap_or(0);
    let candidate = |path, tree| Candidate { path, tree, files: 0, same_names: 0, same_files: 0 };

    // The directories around the current path, outermost first.
    let mut open = vec![candidate(Vec::new(), root)];
    let mut best: Option<Candidate> = None;
    let mut close = |open: &mut Vec<Candidate>| {
        let Some(closed) = open.pop() else { return };
        let is_root = open.last_mut().map(|parent| parent.files += closed.files).is_none();
        let [fit, best_fit] = [Some(&closed), best.as_ref()]
            .map(|candidate| candidate.map(|candidate| candidate.fit(claimed.len())));
        let is_related = closed.same_names > 0 || fit == Some(1.0);
        if (is_related && fit > best_fit) || (is_root && fit >= best_fit) {
            best = Some(closed);
        }
    };
    reader.walk(root, |path, node| {
        while open.last().is_some_and(|directory| !path.starts_with(&directory.path)) {
            close(&mut open);
        }
        if node.is_tree() {
            open.push(candidate([path, b"/"].concat(), node.id));
            return true;
        }
        for (height, directory) in open.iter_mut().rev().enumerate() {
            directory.files += usize::from(height == 0);
            let name = &path[directory.path.len()..];
            if name.len() > longest_name {
                break;
            }
            let name = decode_path(name);
            if names.contains(&*name) {
                directory.same_names += 1;
                directory.same_files += usize::from(files.contains(&Side { path: &name, node }));
            }
        }
        false
    })?;
    while !open.is_empty() {
        close(&mut open);
    }
    Ok(best
        .filter(|best| !best.path.is_empty())
        .map(|best| (decode_path(best.path.trim_end_with(|c| c == '/')).into_owned(), best.tree)))
}
