//! Finds the columns that are mapped to a fact and have no value in any row.
//!
//! An empty cell claims nothing, so such a column would pass for checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fact::{Fact, Mapping};
use super::{Binding, Plan};
use crate::claim::ChangeKind;
use crate::finding::{Code, Finding, Part, remedy};
use crate::table::cells;
use crate::table::row::Row;
use crate::text::quoted;

/// Each mapped column, by the data set that it is in and by its name.
///
/// A data set is a file, an archive or a directory, since one part of a table may well lack values
/// that the others have.
#[derive(Default)]
pub(crate) struct EmptyColumns(BTreeMap<(Arc<str>, Arc<str>), Seen>);

#[derive(Default)]
struct Seen {
    rows: usize,
    has_value: bool,
    /// Whether the user has asked for its fact. If not, one empty cell shows nothing to be amiss.
    is_asked_for: bool,
}

impl EmptyColumns {
    pub fn note(&mut self, data_set: &Arc<str>, plan: &Plan, flags: &[Mapping], rows: &[Row]) {
        // An unreadable row, one without a commit and a column of objects have findings of their own.
        let bad = plan.faults.iter().filter(|fault| fault.code == Code::BadColumn);
        let is_at_fault = |name| bad.clone().any(|fault| fault.place.field() == Some(name));
        let rows = || rows.iter().filter(|row| row.fault.is_none());
        let bindings = plan.bindings.iter().filter(|binding| binding.fact != Fact::Commit);
        // A log has only the columns that it says something in.
        let bindings = bindings.filter(|binding| !binding.is_printed);
        for binding in bindings.filter(|binding| !is_at_fault(&binding.name)) {
            let seen = self.0.entry((data_set.clone(), binding.name.clone())).or_default();
            seen.rows += rows().filter(|row| !is_of_absent_file(binding, plan, row)).count();
            seen.has_value = seen.has_value || rows().any(|row| claims_something(binding, row));
            seen.is_asked_for |= flags.iter().any(|flag| flag.fact == binding.fact);
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        let empty = self.0.iter().filter(|(_, seen)| {
            !seen.has_value && seen.rows >= if seen.is_asked_for { 1 } else { 2 }
        });
        Vec::from_iter(empty.map(|((data_set, name), _)| {
            let message = format!("the column {} has no value in any row", quoted(name));
            let finding = Finding::new(Code::EmptyColumn, message)
                .hint(remedy::Column::Empty(name.clone()))
                .fingerprinted(&**name, "column");
            finding.in_file(Some(data_set.clone()), None).at(Part::Column(name.clone()))
        }))
    }
}

/// Whether the cell is about the old side of a file that the row adds, or the new side of one that
/// it deletes.
fn is_of_absent_file(binding: &Binding, plan: &Plan, row: &Row) -> bool {
    let kind = match binding.fact {
        Fact::OldPath | Fact::OldBlob | Fact::OldMode => ChangeKind::Add,
        Fact::Path | Fact::Blob | Fact::Mode => ChangeKind::Delete,
        _ => return false,
    };
    let mut changes = plan.with(Fact::Change).map(|(_, change)| change.text(row));
    changes.any(|text| text.and_then(cells::change).is_ok_and(|status| status.kind == kind))
}

fn claims_something(binding: &Binding, row: &Row) -> bool {
    binding.cell(row).is_some_and(|cell| match binding.fact {
        // An empty cell says that there are none.
        Fact::Parents | Fact::FirstParent | Fact::Files => true,
        Fact::Contains | Fact::Lacks => !cells::ids(&cell).is_empty(),
        _ => binding.has_value(row),
    })
}
