//! Whether one commit is in the history of another.

use crate::finding::{Code, Finding};
use crate::repo::{IdMap, IdSet, ObjectError, ObjectId, Reader};

/// The history of the commits asked about so far, so that each commit is read once.
#[derive(Default)]
pub(crate) struct Ancestry(IdMap<ObjectId, Ancestor>);

struct Ancestor {
    parents: Vec<ObjectId>,
    /// Greater than that of each parent.
    generation: usize,
    /// Why some of its history cannot be read.
    gap: Option<Box<ObjectError>>,
}

impl Ancestry {
    /// Checks that the history of `commit` has `other`, or that it does not. It has itself.
    pub fn check(
        &mut self,
        reader: &mut Reader<'_>,
        commit: ObjectId,
        other: ObjectId,
        is_said_to_contain: bool,
    ) -> Option<Finding> {
        self.read(reader, commit);
        let contains = self.contains(commit, other);
        if let Some(gap) = self.0[&commit].gap.as_deref().filter(|_| !contains) {
            let mut finding = Finding::from(gap);
            finding.message =
                format!("the history cannot be searched for {other}: {}", finding.message);
            return Some(finding);
        }
        let (verb, actual) =
            if contains { ("already has", "contains") } else { ("lacks", "lacks") };
        (contains != is_said_to_contain).then(|| {
            Finding::new(Code::WrongAncestry, format!("the commit's history {verb} {other}"))
                .claimed(other.to_string())
                .actual(actual)
        })
    }

    fn read(&mut self, reader: &mut Reader<'_>, tip: ObjectId) {
        // A commit comes up a second time, with its parents, once those are read.
        let mut pending: Vec<(ObjectId, Option<Vec<ObjectId>>)> = vec![(tip, None)];
        while let Some((id, parents)) = pending.pop() {
            if let Some(parents) = parents {
                let known = || parents.iter().map(|parent| &self.0[parent]);
                let generation = 1 + known().map(|it| it.generation).max().unwrap_or(0);
                let gap = known().find_map(|it| it.gap.clone());
                self.0.insert(id, Ancestor { parents, generation, gap });
            } else if !self.0.contains_key(&id) {
                match reader.commit(id) {
                    Ok(commit) => {
                        pending.push((id, Some(commit.parents.clone())));
                        pending.extend(commit.parents.into_iter().map(|parent| (parent, None)));
                    }
                    Err(error) => {
                        let gap = Some(Box::new(error));
                        self.0.insert(id, Ancestor { parents: Vec::new(), generation: 0, gap });
                    }
                }
            }
        }
    }

    fn contains(&self, tip: ObjectId, sought: ObjectId) -> bool {
        let Some(floor) = self.0.get(&sought).map(|it| it.generation) else { return false };
        let (mut seen, mut pending) = (IdSet::default(), vec![tip]);
        while let Some(id) = pending.pop() {
            let commit = &self.0[&id];
            if id == sought {
                return true;
            } else if commit.generation > floor && seen.insert(id) {
                pending.extend(&commit.parents);
            }
        }
        false
    }
}
