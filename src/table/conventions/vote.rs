//! Counts how well the rows fit each convention, and chooses one.

use super::{ALL_WAYS, Separator, Way, Ways};
use crate::claim::{Convention, Merges, Renames};
use crate::table::columns::{Fact, Group, Plan};

/// Once the best fits this much better, another is no longer worth checking.
const LEAD: u64 = 16;

#[derive(Clone, Debug)]
pub(crate) struct Vote {
    /// Each way that the columns could follow, with how badly the rows so far fit it.
    costs: Vec<(Way, u64)>,
    /// Never empty.
    pub running: Ways,
    /// How much better the best must fit before another is dropped.
    lead: u64,
}

impl Vote {
    /// One for each group of `plan`.
    pub fn all(plan: &Plan, is_zone_known: bool) -> Vec<Self> {
        plan.groups.iter().map(|group| Self::new(plan, group, is_zone_known)).collect()
    }

    fn new(plan: &Plan, group: &Group, is_zone_known: bool) -> Self {
        let is_open_to = |way: &Way| match (group, *way) {
            (Group::Time(_), Way::FixedZone) => true,
            (Group::Time(_), Way::OwnZone) => !is_zone_known,
            (Group::Kinds(_), Way::TypeApart | Way::TypeAsEdit) => true,
            (Group::Subject(_), Way::WholeSubject | Way::CutSubject) => true,
            // A patch states its renames, and so do all lines of a `stat` but bare paths.
            (Group::Printed(at), Way::Diff { renames, separator: Separator::Slash, .. }) => {
                match plan.bindings[*at].fact {
                    Fact::Diff => renames == Renames::AsStated,
                    _ => matches!(renames, Renames::UnderNewPath | Renames::NotDetected),
                }
            }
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
        Self { costs: running.iter().map(|way| (way, 0)).collect(), running, lead: LEAD }
    }

    /// Whether dropping a way would spare work. Most tables never show how they call a change of
    /// type, and a cut subject takes no work.
    pub fn is_open(&self) -> bool {
        self.running.iter().filter(|&way| !matches!(way, Way::TypeAsEdit | Way::CutSubject)).count()
            > 1
    }

    /// The conventions for diffs that differ on this commit, each with all of `ways` that it stands for.
    pub fn conventions(ways: Ways, is_merge: bool) -> Vec<(Ways, Convention)> {
        let mut distinct: Vec<(Ways, Convention)> = Vec::new();
        for way in ways.iter() {
            let convention = match way {
                Way::Diff { merges: merges @ Merges::HaveNoFiles, .. } if is_merge => {
                    Convention { merges, ..Convention::default() }
                }
                Way::Diff { renames, .. } => Convention { renames, ..Convention::default() },
                _ => continue,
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
        self.keep_within(self.lead);
    }

    /// Keeps any way from being dropped that might beat the best of `trial`, which is this vote
    /// after some rows. Returns whether `trial` has dropped such a one.
    pub fn learn_from(&mut self, trial: &Self) -> bool {
        self.lead = self.lead.max(trial.best());
        let mut dropped = trial.costs.iter().filter(|&&(way, _)| !trial.running.contains(way));
        dropped.any(|&(way, cost)| self.running.contains(way) && cost <= trial.best())
    }

    fn best(&self) -> u64 {
        let running = self.costs.iter().filter(|(way, _)| self.running.contains(*way));
        running.map(|&(_, cost)| cost).min().unwrap_or(0)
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
        let (running, best) = (self.running, self.best());
        let costs = self.costs.iter().filter(|(way, _)| running.contains(*way));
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
