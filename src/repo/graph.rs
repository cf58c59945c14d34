//! Lists many small ranges without walking all history behind each.

use std::collections::BinaryHeap;

use super::{IdMap, ObjectError, ObjectId};

/// Commits with their parents and their generation, which is higher than any ancestor's.
#[derive(Default)]
pub(crate) struct CommitGraph {
    commits: IdMap<ObjectId, (usize, Vec<ObjectId>)>,
}

impl CommitGraph {
    /// Reads all history behind `tip` that is not yet known.
    pub(super) fn add(
        &mut self,
        tip: ObjectId,
        mut parents_of: impl FnMut(ObjectId) -> Result<Vec<ObjectId>, ObjectError>,
    ) -> Result<(), ObjectError> {
        let mut pending = vec![(tip, None)];
        while let Some((id, parents)) = pending.pop() {
            match parents {
                _ if self.commits.contains_key(&id) => {}
                None => {
                    let parents = parents_of(id)?;
                    pending.push((id, Some(parents.clone())));
                    pending.extend(parents.into_iter().map(|parent| (parent, None)));
                }
                Some(parents) => {
                    let behind = parents.iter().map(|parent| self.commits[parent].0 + 1).max();
                    self.commits.insert(id, (behind.unwrap_or(0), parents));
                }
            }
        }
        Ok(())
    }

    /// The commits behind `tips`, which were all added, newest first. Each has the union of the marks
    /// of the tips that lead to it. The walk leaves out, and ends at, those that are `is_excluded`.
    pub(super) fn walk(
        &self,
        tips: &[(ObjectId, u8)],
        is_excluded: fn(u8) -> bool,
    ) -> Vec<(ObjectId, Vec<ObjectId>)> {
        let (mut marks, mut queue) = (IdMap::<ObjectId, u8>::default(), BinaryHeap::new());
        let (mut wanted_in_queue, mut found, mut reached) = (0, Vec::new(), tips.to_vec());
        loop {
            for (id, mark) in reached.drain(..) {
                let marks = marks.entry(id).or_default();
                match *marks {
                    0 => queue.push((self.commits[&id].0, id)),
                    before => wanted_in_queue -= usize::from(!is_excluded(before)),
                }
                *marks |= mark;
                wanted_in_queue += usize::from(!is_excluded(*marks));
            }
            let Some((_, id)) = queue.pop().filter(|_| wanted_in_queue > 0) else { return found };
            let (mark, parents) = (marks[&id], &self.commits[&id].1);
            reached.extend(parents.iter().map(|&parent| (parent, mark)));
            if !is_excluded(mark) {
                wanted_in_queue -= 1;
                found.push((id, parents.clone()));
            }
        }
    }
}
