//! The columns in which no cell may be empty.

use std::sync::Arc;

use crate::finding::{Code, Finding};
use crate::table::columns::{Binding, Fact, Plan, select};
use crate::table::row::{Header, Row};
use crate::table::standing::Standing;
use crate::text::quoted;

#[derive(Default)]
pub(super) struct Required(Vec<(Arc<str>, Cells)>);

/// Where the value of a required column is.
enum Cells {
    /// In those of these bindings of the plan.
    Checked(Vec<usize>),
    /// In any of these: the column, and those that are nested in it.
    Unchecked(Vec<Binding>),
}

impl Required {
    /// Adds a fault to `plan` for each of `names` that is no column. If the table `goes_on`, a later
    /// row of JSON may still bring that key, and then these rows lack it.
    pub fn new(names: &[String], header: &Header, plan: &mut Plan, goes_on: bool) -> Self {
        let mut columns = Vec::new();
        for name in names {
            match select(header, Fact::None, name) {
                Ok(column) if columns.iter().any(|(known, _)| *known == column.name) => {}
                Ok(column) => columns.push((column.name.clone(), Cells::of(column, header, plan))),
                Err(fault) => {
                    plan.faults.push(*fault);
                    if goes_on && header.columns.iter().any(|column| column.is_typed) {
                        columns.push((name.as_str().into(), Cells::Unchecked(Vec::new())));
                    }
                }
            }
        }
        Self(columns)
    }

    /// A finding for each empty cell, with its column. Such a cell now stands as failed.
    pub fn check(&self, row: &Row, standings: &mut [Standing]) -> Vec<(Arc<str>, Finding)> {
        let mut findings = Vec::new();
        for (name, cells) in self.0.iter().filter(|_| row.fault.is_none()) {
            match cells {
                Cells::Checked(all) if all.iter().all(|&at| standings[at] == Standing::Empty) => {
                    all.iter().for_each(|&at| standings[at] = Standing::Failed);
                }
                Cells::Unchecked(all) if !all.iter().any(|column| column.has_value(row)) => {}
                _ => continue,
            }
            let message = format!("the row has no value in {}, which is required", quoted(name));
            let finding = Finding::new(Code::EmptyColumn, message);
            findings.push((name.clone(), finding.hint("fill the cell, or leave the row out")));
        }
        findings
    }
}

impl Cells {
    fn of(column: Binding, header: &Header, plan: &Plan) -> Self {
        let all = plan.bindings.iter().enumerate();
        let own = all.filter(|(_, binding)| binding.name == column.name).map(|(at, _)| at);
        let own = Vec::from_iter(own);
        if !own.is_empty() {
            return Self::Checked(own);
        }
        let outer = &header.columns[column.column];
        let is_inner = |at: &usize| *at != column.column && header.columns[*at].is_in(outer);
        let inner = (0..header.columns.len()).filter(is_inner);
        let mut all = Vec::from_iter(inner.map(|at| Binding::new(Fact::None, header, at)));
        all.push(column);
        Self::Unchecked(all)
    }
}
