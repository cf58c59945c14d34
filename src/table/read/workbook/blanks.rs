//! The cells of a sheet that are blank in the file, and not on the screen.

use std::collections::BTreeMap;

use calamine::{DataRef, Xlsx, XlsxFormulaMetadata};
use rustc_hash::FxHashMap;

use super::measure::Metered;
use super::value::{Kind, Value};
use crate::finding::Code;
use crate::table::read::Failure;
use crate::text::grouped;

const MAX_BLANKS: usize = 1_000_000;

/// Places are a row and a column, from 0.
#[derive(Default)]
pub struct Blanks {
    /// Those that were saved without a value, as libraries save all.
    formulas: FxHashMap<(u32, u32), String>,
    /// The last row of each range of merged cells, by its first cell.
    merged: FxHashMap<(u32, u32), u32>,
    /// By their columns, the merged values that reach further down, with their last rows.
    open: BTreeMap<usize, (u32, Value)>,
}

impl Blanks {
    pub fn of(book: &mut Xlsx<Metered>, sheet: &str) -> Result<Self, Failure> {
        let too_many = || {
            let what = "ranges of merged cells and formulas without a value";
            let message =
                format!("the sheet has more than {} {what}, the limit", grouped(MAX_BLANKS));
            Err(Failure::new(Code::LimitExceeded, message))
        };
        let mut this = Self::default();
        let ranges = book.merge_cells_by_sheet_name(sheet)?;
        if ranges.len() > MAX_BLANKS {
            return too_many();
        }
        this.merged.extend(ranges.iter().map(|range| (range.start, range.end.0)));
        let mut cells = book.worksheet_cells_reader(sheet)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            let Some(formula) = cell.formula.filter(|_| cell.value == DataRef::Empty) else {
                continue;
            };
            if ranges.len() + this.formulas.len() == MAX_BLANKS {
                return too_many();
            }
            this.formulas.insert(
                cell.pos,
                match formula {
                    XlsxFormulaMetadata::Normal { formula }
                    | XlsxFormulaMetadata::Shared { formula, .. } => formula,
                    _ => String::new(),
                },
            );
        }
        Ok(this)
    }

    pub fn formula_at(&mut self, place: (u32, u32)) -> Option<Value> {
        let text = format!("={}", self.formulas.remove(&place)?);
        Some(Value { column: place.1 as usize, text, kind: Kind::Formula })
    }

    /// The values that reach down into `row`, which itself has `values`. Call it for each row in turn.
    pub fn merged_into(&mut self, row: u32, values: &[Value]) -> impl Iterator<Item = &Value> {
        for value in values {
            self.open.remove(&value.column);
            if let Some(&last) = self.merged.get(&(row, value.column as u32)) {
                self.open.insert(value.column, (last, value.clone()));
            }
        }
        self.open.retain(|_, (last, _)| *last >= row);
        let is_own =
            move |column| values.binary_search_by_key(&column, |value| value.column).is_ok();
        self.open.values().map(|(_, value)| value).filter(move |value| !is_own(value.column))
    }
}
