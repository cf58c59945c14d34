//! What keeps a row from passing, though no cell with a fact is false.

use crate::finding::{Code, Finding, remedy};
use crate::table::columns::Plan;
use crate::table::columns::fact::Fact;
use crate::table::row::{Header, Row};
use crate::text::quoted;

/// Two stray quotes can join rows into one cell. Only text that is proven rules that out.
pub(super) fn hidden_rows(plan: &Plan, header: &Header, row: &Row) -> Vec<Finding> {
    let is_proven = |column| {
        let mut texts = plan.with(Fact::Message).chain(plan.with(Fact::Patch));
        texts.any(|(_, binding)| binding.column == column)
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
