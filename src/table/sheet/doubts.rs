//! What keeps a row from passing, though no cell with a fact is false.

use rustc_hash::FxHashSet;

use crate::finding::{Code, Finding, remedy};
use crate::table::cells;
use crate::table::columns::{Fact, Plan, unmapped};
use crate::table::row::{Cell, Header, Row};
use crate::text::quoted;

/// Two stray quotes can join rows into one cell. Only text that is proven rules that out.
pub(super) fn hidden_rows(plan: &Plan, header: &Header, row: &Row) -> Vec<Finding> {
    let is_proven = |column| {
        plan.bindings.iter().any(|binding| binding.column == column && binding.fact.proves_lines())
    };
    let unproven = row.cells_with_rows.iter().filter(|&&column| !is_proven(column));
    Vec::from_iter(unproven.map(|&column| {
        let column = header.columns[column].name.clone();
        let message = format!(
            "the quoted cell in {} has a line that looks like a row; stray quotes may hide rows there",
            quoted(&column)
        );
        Finding::new(Code::UnprovenValue, message).hint(remedy::Column::ProveOrQuote(column))
    }))
}

/// A formula without its value is read as an empty cell, but a spreadsheet will show something.
pub(super) fn formulas(plan: &Plan, row: &Row) -> impl Iterator<Item = (usize, Finding)> {
    let bindings = plan.bindings.iter().enumerate();
    bindings.filter(|(_, binding)| row.formulas.contains(&binding.column)).map(|(at, _)| {
        let message = "the cell is a formula that was saved without its value";
        let hint = "open the workbook in a spreadsheet, and save it again";
        (at, Finding::new(Code::UnprovenValue, message).hint(hint))
    })
}

/// A column of file names goes without a flag only where it repeats the row's paths.
pub(super) fn other_names(plan: &Plan, header: &Header, row: &Row) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &column in plan.base_names.iter().filter(|_| row.fault.is_none()) {
        let bindings = [Fact::Path, Fact::OldPath, Fact::Files].map(|fact| plan.with(fact));
        let cells = bindings.into_iter().flatten().filter_map(|(_, own)| row.cell(own.column));
        let readings = |cell| [cells::names(cell, |_| false), Cell::texts(cell).to_vec()].concat();
        let paths = Vec::from_iter(cells.flat_map(readings));
        let base_names = paths.iter().map(|path| cells::base_name(path));
        let ends = FxHashSet::from_iter(base_names.chain(paths.iter().map(String::as_str)));
        let names = row.texts(column).iter();
        let column = &header.columns[column].name;
        for name in names.filter(|name| !cells::is_missing(name) && !ends.contains(name.as_str())) {
            let message =
                format!("{} in {} is the name of no path of the row", quoted(name), quoted(column));
            let remedy = unmapped::hint(Fact::Path, column, column);
            findings.push(Finding::new(Code::UnprovenValue, message).claimed(&**name).hint(remedy));
        }
    }
    findings
}
