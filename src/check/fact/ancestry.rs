//! Whether one commit is in the history of another.
//!
//! A table may ask that of each commit, so no answer walks the history. Commits are numbered as
//! they are read, and each keeps the set of the numbers in its own history.

use std::convert::Infallible;

use rustc_hash::FxHashMap;

use crate::finding::{Code, Finding};
use crate::repo::{IdMap, ObjectError, ObjectId, Reader, add_parents_first};

/// The history of the commits asked about so far, so that each commit is read once.
#[derive(Default)]
pub(super) struct Ancestry {
    commits: IdMap<ObjectId, Ancestor>,
    sets: Sets,
}

struct Ancestor {
    /// Greater than that of each parent.
    number: usize,
    /// It has the commit itself.
    history: Set,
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
        let Ancestor { history, gap, .. } = &self.commits[&commit];
        let sought = self.commits.get(&other);
        let contains = sought.is_some_and(|sought| self.sets.contains(*history, sought.number));
        if let Some(gap) = gap.as_deref().filter(|_| !contains) {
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
        let parents_of = |id| reader.commit(id).map(|commit| commit.parents);
        let Ok(()) = add_parents_first(&mut self.commits, tip, parents_of, |known, parents| {
            let inherited = parents.iter().flatten().map(|parent| known[parent].history);
            let inherited = inherited.reduce(|a, b| self.sets.union(a, b)).unwrap_or(EMPTY);
            let gap = match parents {
                Ok(parents) => parents.iter().find_map(|parent| known[parent].gap.clone()),
                Err(error) => Some(Box::new(error)),
            };
            let number = known.len();
            let history = self.sets.with(inherited, number);
            Ok::<_, Infallible>(Ancestor { number, history, gap })
        });
    }
}

/// Some of the numbers below `span`, which is a power of two.
#[derive(Clone, Copy)]
struct Set {
    part: Part,
    span: usize,
}

const EMPTY: Set = Set { part: Part::Empty, span: 1 };

/// Which numbers of a range are in a set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Empty,
    Full,
    /// The place of its two halves.
    Mixed(u32),
}

/// Sets that share their parts, so that one more number costs only the logarithm of their size.
#[derive(Default)]
struct Sets {
    halves: Vec<[Part; 2]>,
    /// A branch that is merged again and again has mostly the same parts each time.
    unions: FxHashMap<[Part; 2], Part>,
}

impl Sets {
    fn contains(&self, Set { mut part, mut span }: Set, mut number: usize) -> bool {
        if number >= span {
            return false;
        }
        while let Part::Mixed(_) = part {
            span /= 2;
            (part, number) = (self.split(part)[number / span], number % span);
        }
        part == Part::Full
    }

    fn with(&mut self, set: Set, number: usize) -> Set {
        let Set { part, span } = self.widened(set, number + 1);
        Set { part: self.insert(part, span, number), span }
    }

    fn union(&mut self, a: Set, b: Set) -> Set {
        let (a, b) = (self.widened(a, b.span), self.widened(b, a.span));
        Set { part: self.unite(a.part, b.part), span: a.span }
    }

    fn widened(&mut self, mut set: Set, least_span: usize) -> Set {
        while set.span < least_span {
            set = Set { part: self.join([set.part, Part::Empty]), span: 2 * set.span };
        }
        set
    }

    fn insert(&mut self, part: Part, span: usize, number: usize) -> Part {
        if span == 1 {
            return Part::Full;
        }
        let (mut halves, half) = (self.split(part), span / 2);
        halves[number / half] = self.insert(halves[number / half], half, number % half);
        self.join(halves)
    }

    fn unite(&mut self, a: Part, b: Part) -> Part {
        if a == b || a == Part::Full || b == Part::Empty {
            return a;
        } else if b == Part::Full || a == Part::Empty {
            return b;
        } else if let Some(&known) = self.unions.get(&[a, b]) {
            return known;
        }
        let (of_a, of_b) = (self.split(a), self.split(b));
        let halves = [0, 1].map(|side| self.unite(of_a[side], of_b[side]));
        let same = [a, b].into_iter().find(|&part| self.split(part) == halves);
        let union = same.unwrap_or_else(|| self.join(halves));
        self.unions.insert([a, b], union);
        union
    }

    fn split(&self, part: Part) -> [Part; 2] {
        match part {
            Part::Mixed(at) => self.halves[at as usize],
            Part::Empty | Part::Full => [part; 2],
        }
    }

    fn join(&mut self, halves: [Part; 2]) -> Part {
        match halves {
            [Part::Empty, Part::Empty] | [Part::Full, Part::Full] => halves[0],
            _ => {
                self.halves.push(halves);
                Part::Mixed(self.halves.len() as u32 - 1)
            }
        }
    }
}
