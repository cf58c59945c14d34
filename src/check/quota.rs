//! The limit on the findings of a run, which are all held until the report is written.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use serde_json::Value;

use crate::finding::{Code, Finding};
use crate::parallel::Progress;
use crate::text::grouped;

/// Just short of the length at which a list of them would double once more.
pub(crate) const MAX_FINDINGS: usize = 1_040_000;
/// A finding counts once more for each stretch of this much text that it holds.
const BYTES_PER_FINDING: usize = 1024;

/// Shared by all threads, since one short document can have a million findings.
#[derive(Debug, Default)]
pub(crate) struct Quota {
    taken: AtomicUsize,
    is_spent: AtomicBool,
}

impl Quota {
    /// Whether there is room for `count` more findings. Once there was not, the run must fail.
    pub fn take(&self, count: usize) -> bool {
        let has_room = self.taken.fetch_add(count, Relaxed) + count <= MAX_FINDINGS;
        if !has_room {
            self.is_spent.store(true, Relaxed);
        }
        has_room
    }

    /// Accounts for the findings of one document, which share its member's name and its key.
    pub fn hold<'a>(&self, findings: impl Iterator<Item = &'a Finding>) {
        let weights = findings.enumerate().map(|(at, finding)| {
            let Finding { place, path, .. } = finding;
            let shared = [&place.member, &place.key].into_iter().flatten().filter(|_| at == 0);
            let own = [path.as_deref(), place.pointer()].into_iter().flatten().map(str::len);
            let values = [&finding.claimed, &finding.actual].into_iter().flatten().map(bytes_in);
            // A fingerprint repeats a name or a path.
            let names: usize = shared.map(|name| name.len()).chain(own).sum();
            1 + (2 * names + values.sum::<usize>()) / BYTES_PER_FINDING
        });
        self.take(weights.sum());
    }

    pub(super) fn give_back(&self, count: usize) {
        if count > 0 {
            self.taken.fetch_sub(count, Relaxed);
        }
    }

    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Relaxed)
    }

    /// Why the run must end early, if it must.
    pub fn reason_to_stop(&self, progress: &Progress) -> Option<Finding> {
        if progress.is_cancelled() {
            return Some(Finding::cancelled());
        }
        self.is_spent().then(Self::exceeded)
    }

    pub fn exceeded() -> Finding {
        let message = format!("the run stopped at the limit of {} findings", grouped(MAX_FINDINGS));
        Finding::new(Code::TooManyFindings, message)
    }
}

fn bytes_in(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(values) => {
            values.iter().map(|value| size_of::<Value>() + bytes_in(value)).sum()
        }
        Value::Object(members) => members.values().map(bytes_in).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_value_counts_as_several_findings() {
        let spends_the_last_ten = |claimed| {
            let quota = Quota::default();
            quota.take(MAX_FINDINGS - 10);
            quota.hold([Finding { claimed: Some(claimed), ..Quota::exceeded() }].iter());
            quota.is_spent()
        };
        assert!(!spends_the_last_ten(json!({ "lines": ["short"] })));
        assert!(spends_the_last_ten(json!({ "lines": ["x".repeat(10 * BYTES_PER_FINDING)] })));
    }
}
