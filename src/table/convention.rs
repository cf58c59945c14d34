//! Where tools differ, a column may follow any one of them, but the same in every row.
//!
//! Rows are checked under each convention that is still in the running. The one that fits best is
//! chosen before any of them is judged. One that fits every row is never dropped.

use super::fact::Fact;
use super::plan::{Group, Plan};
use crate::claim::{Convention, Merges, Renames};

/// Some of a group's conventions, with a bit for each.
pub(super) type Set = u8;

/// Once the best fits this much better, another is no longer worth checking.
const LEAD: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// Times without a zone are in UTC, or in the one that the user has named.
    FixedZone,
    OwnZone,
    Diff(Merges, Renames),
}

#[derive(Clone, Debug)]
pub(super) struct Vote {
    /// The more usual ones first.
    ways: Vec<Way>,
    pub running: Set,
    costs: [u64; Set::BITS as usize],
}

impl Vote {
    pub fn new(plan: &Plan, group: &Group, is_zone_known: bool) -> Self {
        use Renames::{AsStated, NotDetected, UnderNewPath, UnderOldPath};
        let both = [Merges::AgainstFirstParent, Merges::HaveNoFiles];
        let diffs = |merges: &[Merges], renames: &[Renames]| {
            merges
                .iter()
                .flat_map(|&it| renames.iter().map(move |&other| Way::Diff(it, other)))
                .collect()
        };
        let ways: Vec<_> = match *group {
            Group::Time(_) if is_zone_known => vec![Way::FixedZone],
            Group::Time(_) => vec![Way::FixedZone, Way::OwnZone],
            Group::FileCount(_) | Group::Lines(_) => diffs(&both, &[AsStated, NotDetected]),
            Group::Files(paths, _) => {
                // If merges have no files, they have no rows either.
                let merges =
                    if plan.bindings[paths].fact == Fact::Path { &both[..1] } else { &both };
                diffs(merges, &[UnderNewPath, NotDetected, UnderOldPath])
            }
        };
        Self { running: (1 << ways.len()) - 1, ways, costs: Default::default() }
    }

    pub fn ways(&self) -> impl Iterator<Item = (Set, Way)> {
        let all = self.ways.iter().enumerate().map(|(at, &way)| (1 << at, way));
        all.filter(|(bit, _)| self.running & bit != 0)
    }

    pub fn is_open(&self) -> bool {
        self.running.count_ones() > 1
    }

    /// The conventions for diffs that differ on this commit, each with all those that it stands for.
    pub fn conventions(&self, is_merge: bool) -> Vec<(Set, Convention)> {
        let mut distinct: Vec<(Set, Convention)> = Vec::new();
        for (bit, way) in self.ways() {
            let convention = match way {
                Way::Diff(merges @ Merges::HaveNoFiles, _) if is_merge => {
                    Convention { merges, ..Convention::default() }
                }
                Way::Diff(_, renames) => Convention { renames, ..Convention::default() },
                Way::FixedZone | Way::OwnZone => continue,
            };
            match distinct.iter_mut().find(|(_, other)| *other == convention) {
                Some((set, _)) => *set |= bit,
                None => distinct.push((bit, convention)),
            }
        }
        distinct
    }

    /// Adds what one row costs each convention.
    pub fn count(&mut self, cost_under: impl Fn(Set) -> u64) {
        for (at, cost) in self.costs.iter_mut().enumerate().take(self.ways.len()) {
            *cost += cost_under(1 << at);
        }
    }

    pub fn drop_the_hopeless(&mut self) {
        self.keep_within(LEAD);
    }

    /// The convention to judge rows by. Those that fit as well stay in the running.
    pub fn choose(&mut self) -> Set {
        self.keep_within(0);
        1 << self.running.trailing_zeros()
    }

    /// Drops those under which a row would have ended otherwise than it did under `chosen`.
    pub fn keep_agreeing(&mut self, chosen: Set, failing: Set) {
        self.running &= if failing & chosen == 0 { !failing } else { failing };
    }

    fn keep_within(&mut self, margin: u64) {
        let cost = |bit: Set| self.costs[bit.trailing_zeros() as usize];
        let best = self.ways().map(|(bit, _)| cost(bit)).min().unwrap_or(0);
        self.running =
            self.ways().map(|(bit, _)| bit).filter(|&bit| cost(bit) <= best + margin).sum();
    }

    /// What the rows have settled.
    pub fn in_words(&self) -> Option<String> {
        let settled = [0, 1].into_iter().filter_map(|part| {
            let first = self.ways().next()?.1.words()[part];
            let had_choice = self.ways.iter().any(|way| way.words()[part] != first);
            (had_choice && self.ways().all(|(_, way)| way.words()[part] == first)).then_some(first)
        });
        Some(Vec::from_iter(settled).join(", and ")).filter(|words| !words.is_empty())
    }
}

impl Way {
    fn words(self) -> [&'static str; 2] {
        let (merges, renames) = match self {
            Self::FixedZone => return ["times without a zone are in UTC", ""],
            Self::OwnZone => return ["times without a zone are in each person's own", ""],
            Self::Diff(merges, renames) => (merges, renames),
        };
        let merges = match merges {
            Merges::AgainstFirstParent => "merges are compared with their first parent",
            Merges::HaveNoFiles => "merges have no files",
        };
        let renames = match renames {
            Renames::NotDetected => "renames are not detected",
            Renames::UnderNewPath => "renames are listed under the new path",
            Renames::UnderOldPath => "renames are listed under the old path",
            _ => "renames are detected",
        };
        [merges, renames]
    }
}
