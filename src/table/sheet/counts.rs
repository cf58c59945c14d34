//! Counts the cells of each checked column by their standings.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::report::CellCounts;
use crate::table::columns::Plan;
use crate::table::standing::Standing;

/// Those of one window: each column as its bindings in the plan, of which it has one for each fact.
pub(super) struct Counts(Vec<(Vec<usize>, CellCounts)>);

impl Counts {
    pub fn new(plan: &Plan) -> Self {
        let mut columns: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, binding) in plan.bindings.iter().enumerate() {
            columns.entry(&binding.name).or_default().push(at);
        }
        Self(columns.into_values().map(|own| (own, CellCounts::default())).collect())
    }

    pub fn add_row(&mut self, standings: &[Standing]) {
        for (bindings, counts) in &mut self.0 {
            match bindings.iter().map(|&at| standings[at]).max() {
                Some(Standing::Proven) => counts.proven += 1,
                Some(Standing::Failed) => counts.failed += 1,
                Some(Standing::Empty) => counts.empty += 1,
                Some(Standing::NotCompared) | None => {}
            }
        }
    }

    pub fn add_to(self, all: &mut BTreeMap<String, CellCounts>, plan: &Plan) {
        for (bindings, counts) in self.0 {
            let sum = all.entry(plan.bindings[bindings[0]].name.to_string()).or_default();
            sum.proven += counts.proven;
            sum.failed += counts.failed;
            sum.empty += counts.empty;
        }
    }
}
