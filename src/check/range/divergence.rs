//! Where the histories of two commits part.

use std::collections::BinaryHeap;

use crate::jgit::CommitText;
use crate::repo::{IdMap, ObjectError, ObjectId, Reader};

const FROM_BASE: u8 = 1;
const FROM_HEAD: u8 = 2;
const FROM_BOTH: u8 = FROM_BASE | FROM_HEAD;
/// An ancestor of a commit that both have.
const BELOW_COMMON: u8 = 4;

pub(super) struct Divergence {
    /// The commits that only the head has, with their parents.
    pub ahead: IdMap<ObjectId, Vec<ObjectId>>,
    pub behind: usize,
    /// The newest first.
    pub merge_bases: Vec<ObjectId>,
}

/// How far to walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// As Git does, until only shared history is left. That trusts the order of the commits' times.
    Needed,
    All,
}

struct Visit {
    marks: u8,
    time: i64,
    parents: Vec<ObjectId>,
}

impl Divergence {
    pub fn of(
        reader: &mut Reader<'_>,
        base: ObjectId,
        head: ObjectId,
        depth: Depth,
    ) -> Result<Self, ObjectError> {
        let mut visits: IdMap<ObjectId, Visit> = IdMap::default();
        // Each with whether it was above the shared history when it was queued, and their number.
        let (mut queue, mut unshared) = (BinaryHeap::new(), 0usize);
        let mut reached = vec![(base, FROM_BASE), (head, FROM_HEAD)];
        loop {
            for (id, marks) in reached.drain(..) {
                if !visits.contains_key(&id) {
                    let commit = match reader.commit(id) {
                        // A shallow clone may end anywhere in the shared history.
                        Err(_) if marks & BELOW_COMMON != 0 => continue,
                        commit => commit?,
                    };
                    let time = CommitText::of(&commit).committer.map_or(0, |it| it.time.seconds);
                    visits.insert(id, Visit { marks: 0, time, parents: commit.parents });
                }
                if let Some(visit) = visits.get_mut(&id).filter(|it| it.marks & marks != marks) {
                    // What is learnt of a commit that was passed must reach its ancestors too.
                    let matters = visit.marks != 0 || marks & BELOW_COMMON == 0;
                    visit.marks |= marks;
                    unshared += usize::from(matters);
                    queue.push((visit.time, id, matters));
                }
            }
            let goes_on = unshared > 0 || depth == Depth::All;
            let Some((_, id, matters)) = queue.pop().filter(|_| goes_on) else { break };
            unshared -= usize::from(matters);
            let Visit { marks, parents, .. } = &visits[&id];
            let marks = if *marks == FROM_BOTH { FROM_BOTH | BELOW_COMMON } else { *marks };
            reached.extend(parents.iter().map(|&parent| (parent, marks)));
        }

        let marked = |marks| visits.iter().filter(move |(_, visit)| visit.marks == marks);
        let mut merge_bases: Vec<_> = marked(FROM_BOTH).map(|(&id, _)| id).collect();
        merge_bases.sort_by_key(|id| std::cmp::Reverse((visits[id].time, *id)));
        Ok(Self {
            ahead: marked(FROM_HEAD).map(|(&id, visit)| (id, visit.parents.clone())).collect(),
            behind: marked(FROM_BASE).count(),
            merge_bases,
        })
    }
}
