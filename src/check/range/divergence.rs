//! Where the histories of commits part.

use std::collections::BinaryHeap;

use crate::jgit::CommitText;
use crate::repo::{IdMap, ObjectError, ObjectId, Reader};

/// Commits with their parents.
pub(super) type Graph = IdMap<ObjectId, Vec<ObjectId>>;

pub(super) struct Divergence {
    /// The commits that only the head has.
    pub ahead: Graph,
    pub behind: usize,
    /// The newest first.
    pub merge_bases: Vec<ObjectId>,
}

/// How far to walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// As Git does, until only shared history is left. That trusts the order of the commits' times.
    Needed,
    /// On to a commit through which all older history passes. Each commit above it descends from
    /// it, so none of them can turn up again below it, whatever the times say.
    Certain,
}

/// What a commit is known to be an ancestor of.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Marks {
    base: bool,
    head: bool,
    /// Of another commit that both have.
    common: bool,
}

impl Marks {
    const BASE: Self = Self { base: true, head: false, common: false };
    const HEAD: Self = Self { base: false, head: true, common: false };
    const BOTH: Self = Self { base: true, head: true, common: false };

    fn with(self, other: Self) -> Self {
        Self {
            base: self.base || other.base,
            head: self.head || other.head,
            common: self.common || other.common,
        }
    }

    fn of_parents(self) -> Self {
        Self { common: self.base && self.head, ..self }
    }
}

struct Visit {
    marks: Marks,
    time: i64,
    parents: Vec<ObjectId>,
}

/// The history of a head and of some bases, down to where they share it.
pub(super) struct Walk {
    visits: IdMap<ObjectId, Visit>,
    /// The commits that could not be read.
    gaps: Vec<(Marks, ObjectError)>,
}

impl Walk {
    pub fn new(
        reader: &mut Reader<'_>,
        bases: impl IntoIterator<Item = ObjectId>,
        head: ObjectId,
        depth: Depth,
    ) -> Self {
        let mut walk = Self { visits: IdMap::default(), gaps: Vec::new() };
        // Each with whether it was above the shared history when it was queued, and their number.
        let (mut queue, mut unshared) = (BinaryHeap::new(), 0usize);
        let mut reached = Vec::from_iter(bases.into_iter().map(|id| (id, Marks::BASE)));
        reached.push((head, Marks::HEAD));
        let mut has_passed_root = false;
        loop {
            for (id, marks) in reached.drain(..) {
                let Some(visit) = walk.visit(reader, id, marks) else { continue };
                if visit.marks.with(marks) != visit.marks {
                    // What is learnt of a commit that was passed must reach its ancestors too.
                    let matters = visit.marks != Marks::default() || !marks.common;
                    visit.marks = visit.marks.with(marks);
                    unshared += usize::from(matters);
                    queue.push((visit.time, id, matters));
                }
            }
            let is_narrow = queue.len() <= 1 && !has_passed_root && walk.gaps.is_empty();
            let goes_on = unshared > 0 || depth == Depth::Certain && !is_narrow;
            let Some((_, id, matters)) = queue.pop().filter(|_| goes_on) else { return walk };
            unshared -= usize::from(matters);
            let Visit { marks, parents, .. } = &walk.visits[&id];
            has_passed_root |= parents.is_empty();
            reached.extend(parents.iter().map(|&parent| (parent, marks.of_parents())));
        }
    }

    fn visit(&mut self, reader: &mut Reader<'_>, id: ObjectId, marks: Marks) -> Option<&mut Visit> {
        if !self.visits.contains_key(&id) {
            let commit = reader.commit(id).map_err(|error| self.gaps.push((marks, error))).ok()?;
            let time = CommitText::of(&commit).committer.map_or(0, |person| person.time.seconds);
            self.visits
                .insert(id, Visit { marks: Marks::default(), time, parents: commit.parents });
        }
        self.visits.get_mut(&id)
    }

    /// What it met of the head's history, and why there may be more.
    pub fn into_history(self) -> (Graph, Option<ObjectError>) {
        let visits = self.visits.into_iter().filter(|(_, visit)| visit.marks.head);
        let gap = self.gaps.into_iter().find(|(marks, _)| marks.head);
        (visits.map(|(id, visit)| (id, visit.parents)).collect(), gap.map(|(_, error)| error))
    }

    pub fn into_divergence(self) -> Result<Divergence, ObjectError> {
        let Self { visits, gaps } = self;
        // A shallow clone may end anywhere in the shared history.
        if let Some((_, error)) = gaps.into_iter().find(|(marks, _)| !marks.common) {
            return Err(error);
        }
        let marked = |marks| visits.iter().filter(move |(_, visit)| visit.marks == marks);
        let mut merge_bases: Vec<_> = marked(Marks::BOTH).map(|(&id, _)| id).collect();
        merge_bases.sort_by_key(|id| std::cmp::Reverse((visits[id].time, *id)));
        Ok(Divergence {
            ahead: marked(Marks::HEAD).map(|(&id, visit)| (id, visit.parents.clone())).collect(),
            behind: marked(Marks::BASE).count(),
            merge_bases,
        })
    }
}
