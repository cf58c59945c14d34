//! Where tools differ, a column may follow any one of them, but the same in every row.
//!
//! Rows are checked under each convention that is still in the running. The one that fits best is
//! chosen before any of them is judged. One that fits every row is never dropped.

use std::sync::LazyLock;

use super::fact::Fact;
use super::plan::{Group, Plan};
use crate::claim::{Convention, Merges, Renames};

/// Once the best fits this much better, another is no longer worth checking.
const LEAD: u64 = 16;

const MERGES: [Merges; 2] = [Merges::AgainstFirstParent, Merges::HaveNoFiles];
const RENAMES: [Renames; 4] =
    [Renames::AsStated, Renames::UnderNewPath, Renames::NotDetected, Renames::UnderOldPath];
const SEPARATORS: [Separator; 2] = [Separator::Slash, Separator::Backslash];
const WAY_COUNT: usize = 2 + SEPARATORS.len() * MERGES.len() * RENAMES.len();

/// Every way, the more usual ones first.
static ALL_WAYS: LazyLock<Vec<Way>> = LazyLock::new(|| {
    let mut ways = vec![Way::FixedZone, Way::OwnZone];
    for separator in SEPARATORS {
        for merges in MERGES {
            ways.extend(RENAMES.map(|renames| Way::Diff { merges, renames, separator }));
        }
    }
    ways
});

/// One convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// Times without a zone are in UTC, or in the one that the user has named.
    FixedZone,
    OwnZone,
    Diff {
        merges: Merges,
        renames: Renames,
        separator: Separator,
    },
}

/// What follows a directory in a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Slash,
    /// As PyDriller and other tools write paths on Windows.
    Backslash,
}

/// A set of ways. Each finding may carry one, so it does not allocate.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ways([bool; WAY_COUNT]);

impl Ways {
    /// The more usual ones first.
    pub fn iter(self) -> impl Iterator<Item = Way> {
        ALL_WAYS.iter().zip(self.0).filter_map(|(&way, is_member)| is_member.then_some(way))
    }

    pub fn contains(self, way: Way) -> bool {
        self.iter().any(|member| member == way)
    }

    pub fn is_subset(self, other: Self) -> bool {
        self.iter().all(|way| other.contains(way))
    }

    pub fn filter(self, keeps: impl Fn(Way) -> bool) -> Self {
        self.iter().filter(|&way| keeps(way)).collect()
    }

    fn insert(&mut self, way: Way) {
        if let Some(at) = ALL_WAYS.iter().position(|&known| known == way) {
            self.0[at] = true;
        }
    }
}

impl FromIterator<Way> for Ways {
    fn from_iter<I: IntoIterator<Item = Way>>(ways: I) -> Self {
        let mut set = Self::default();
        ways.into_iter().for_each(|way| set.insert(way));
        set
    }
}

#[derive(Clone, Debug)]
pub(super) struct Vote {
    /// Each way that the columns could follow, with how badly the rows so far fit it.
    costs: Vec<(Way, u64)>,
    /// Never empty.
    pub running: Ways,
}

impl Vote {
    pub fn new(plan: &Plan, group: &Group, is_zone_known: bool) -> Self {
        let is_open_to = |way: &Way| match (group, *way) {
            (Group::Time(_), Way::FixedZone) => true,
            (Group::Time(_), Way::OwnZone) => !is_zone_known,
            (Group::Totals(_), Way::Diff { renames, separator: Separator::Slash, .. }) => {
                matches!(renames, Renames::AsStated | Renames::NotDetected)
            }
            (Group::Files { details, .. }, Way::Diff { renames, .. }) => match renames {
                // Beside a column of old paths, the other has the new ones.
                Renames::UnderOldPath => {
                    details.iter().all(|&at| plan.bindings[at].fact != Fact::OldPath)
                }
                _ => renames != Renames::AsStated,
            },
            _ => false,
        };
        let running = Ways::from_iter(ALL_WAYS.iter().copied().filter(is_open_to));
        Self { costs: running.iter().map(|way| (way, 0)).collect(), running }
    }

    pub fn is_open(&self) -> bool {
        self.running.iter().count() > 1
    }

    /// The conventions for diffs that differ on this commit, each with all ways that it stands for.
    pub fn conventions(&self, is_merge: bool) -> Vec<(Ways, Convention)> {
        let mut distinct: Vec<(Ways, Convention)> = Vec::new();
        for way in self.running.iter() {
            let convention = match way {
                Way::Diff { merges: merges @ Merges::HaveNoFiles, .. } if is_merge => {
                    Convention { merges, ..Convention::default() }
                }
                Way::Diff { renames, .. } => Convention { renames, ..Convention::default() },
                Way::FixedZone | Way::OwnZone => continue,
            };
            match distinct.iter_mut().find(|(_, other)| *other == convention) {
                Some((ways, _)) => ways.insert(way),
                None => distinct.push((Ways::from_iter([way]), convention)),
            }
        }
        distinct
    }

    /// Adds what one row costs each way.
    pub fn count(&mut self, cost_under: impl Fn(Way) -> u64) {
        self.costs.iter_mut().for_each(|(way, cost)| *cost += cost_under(*way));
    }

    pub fn drop_the_hopeless(&mut self) {
        self.keep_within(LEAD);
    }

    /// The way to judge rows by. Those that fit as well stay in the running.
    pub fn choose(&mut self) -> Way {
        self.keep_within(0);
        self.running.iter().next().expect("the best way stays in the running")
    }

    /// Drops those under which a row would have ended otherwise than it did under `chosen`.
    pub fn keep_agreeing(&mut self, chosen: Way, failing: Ways) {
        if failing.iter().next().is_some() {
            let has_failed = failing.contains(chosen);
            self.running = self.running.filter(|way| failing.contains(way) == has_failed);
        }
    }

    fn keep_within(&mut self, margin: u64) {
        let running = self.running;
        let costs = self.costs.iter().filter(|(way, _)| running.contains(*way));
        let best = costs.clone().map(|&(_, cost)| cost).min().unwrap_or(0);
        self.running =
            costs.filter(|(_, cost)| *cost <= best + margin).map(|&(way, _)| way).collect();
    }

    /// What the rows have settled.
    pub fn in_words(&self) -> Option<String> {
        let words = self.running.iter().next()?.words().into_iter().enumerate();
        let settled = words.filter_map(|(part, words)| {
            let agrees = |way: Way| way.words()[part] == words;
            let had_choice = !self.costs.iter().all(|&(way, _)| agrees(way));
            words.filter(|_| had_choice && self.running.iter().all(agrees))
        });
        Some(Vec::from_iter(settled).join(", and ")).filter(|words| !words.is_empty())
    }
}

impl Way {
    /// Whether paths have another separator than `used`.
    pub fn rules_out(self, used: Separator) -> bool {
        matches!(self, Self::Diff { separator, .. } if separator != used)
    }

    /// Each of its choices, unless that goes without saying.
    fn words(self) -> [Option<&'static str>; 3] {
        let (merges, renames, separator) = match self {
            Self::FixedZone => return [Some("times without a zone are in UTC"), None, None],
            Self::OwnZone => {
                return [Some("times without a zone are in each person's own"), None, None];
            }
            Self::Diff { merges, renames, separator } => (merges, renames, separator),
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
        let is_windows = separator == Separator::Backslash;
        [Some(merges), Some(renames), is_windows.then_some("paths have backslashes")]
    }
}
