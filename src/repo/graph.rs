//! Walks the history of commits: nearest first, parents first, or by generation.

use std::collections::{BinaryHeap, VecDeque};

use super::{Commit, IdMap, IdSet, ObjectError, ObjectId, Reader};

impl Reader<'_> {
    /// `tips` and the commits behind them, nearest first. It skips what is `seen`, and adds the rest.
    pub fn ancestors(
        &mut self,
        tips: Vec<ObjectId>,
        seen: &mut IdSet,
    ) -> impl Iterator<Item = Result<Commit, ObjectError>> {
        let mut pending = VecDeque::from(tips);
        std::iter::from_fn(move || {
            let id = std::iter::from_fn(|| pending.pop_front()).find(|&id| seen.insert(id))?;
            Some(self.commit(id).inspect(|commit| pending.extend(&commit.parents)))
        })
    }
}

type Parents = Result<Vec<ObjectId>, ObjectError>;

/// Adds `tip` and the commits behind it to `known`, each after its parents, so that `describe` can
/// number it from theirs. A commit that cannot be read ends the walk if `describe` fails on it.
pub(crate) fn add_parents_first<T, E>(
    known: &mut IdMap<ObjectId, T>,
    tip: ObjectId,
    mut parents_of: impl FnMut(ObjectId) -> Parents,
    mut describe: impl FnMut(&IdMap<ObjectId, T>, Parents) -> Result<T, E>,
) -> Result<(), E> {
    // A commit comes up a second time, with its parents, once those are known.
    let mut pending = vec![(tip, None)];
    while let Some((id, parents)) = pending.pop() {
        if let Some(parents) = parents {
            known.insert(id, describe(known, parents)?);
        } else if !known.contains_key(&id) {
            let parents = parents_of(id);
            pending.push((id, Some(parents.clone())));
            pending.extend(parents.into_iter().flatten().rev().map(|parent| (parent, None)));
        }
    }
    Ok(())
}

/// Commits with their generation, which is higher than any ancestor's, and their parents. It lists
/// many small ranges without walking all history behind each.
#[derive(Default)]
pub(crate) struct CommitGraph {
    commits: IdMap<ObjectId, (usize, Vec<ObjectId>)>,
}

/// Which ends of `A...B` lead to a commit. Behind both, it is outside the range.
#[derive(Clone, Copy, Default)]
pub(super) struct Behind {
    pub left: bool,
    pub right: bool,
}

impl Behind {
    pub const EXCLUDED: Self = Self { left: true, right: true };

    fn is_in_range(self) -> bool {
        !(self.left && self.right)
    }
}

impl CommitGraph {
    /// Reads all history behind `tip` that is not yet known.
    pub(super) fn add(
        &mut self,
        tip: ObjectId,
        parents_of: impl FnMut(ObjectId) -> Parents,
    ) -> Result<(), ObjectError> {
        add_parents_first(&mut self.commits, tip, parents_of, |known, parents| {
            let parents = parents?;
            Ok((parents.iter().map(|parent| known[parent].0 + 1).max().unwrap_or(0), parents))
        })
    }

    /// The commits of the range with these `tips`, which were all added, newest first.
    pub(super) fn walk(&self, mut tips: Vec<(ObjectId, Behind)>) -> Vec<(ObjectId, Vec<ObjectId>)> {
        let (mut marks, mut queue) = (IdMap::<ObjectId, Behind>::default(), BinaryHeap::new());
        let (mut wanted_in_queue, mut found) = (0, Vec::new());
        loop {
            for (id, Behind { left, right }) in tips.drain(..) {
                let mark = marks.entry(id).or_insert_with(|| {
                    queue.push((self.commits[&id].0, id));
                    wanted_in_queue += 1;
                    Behind::default()
                });
                let was_in_range = mark.is_in_range();
                *mark = Behind { left: mark.left || left, right: mark.right || right };
                wanted_in_queue -= usize::from(was_in_range && !mark.is_in_range());
            }
            let Some((_, id)) = queue.pop().filter(|_| wanted_in_queue > 0) else { return found };
            let (mark, parents) = (marks[&id], &self.commits[&id].1);
            tips.extend(parents.iter().map(|&parent| (parent, mark)));
            if mark.is_in_range() {
                wanted_in_queue -= 1;
                found.push((id, parents.clone()));
            }
        }
    }
}
