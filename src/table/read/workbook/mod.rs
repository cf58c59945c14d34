//! Excel workbooks, with a table for each sheet.
//!
//! The library holds all shared texts and styles, and inflates whatever a file asks for. So we
//! `measure` the zip before it sees that. A `sheet` is read cell by cell, since a few cells far apart
//! would make a vast grid.

mod blanks;
mod measure;
mod sheet;
mod value;

use std::io::{self, Read};
use std::path::Path;

use calamine::{Reader, SheetType, Xlsx, XlsxError};

use self::blanks::Blanks;
use self::measure::{Metered, measure};
use self::sheet::{Expansion, Sheet};
use super::guard::guarded;
use super::{Failure, Visit};
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::table::TableOptions;
use crate::text::grouped;

const MAX_SHEETS: usize = 4096;

pub(super) fn each_sheet(content: impl Read, options: &TableOptions, visit: Visit<'_>) {
    let (mut book, stored_bytes) = match open(content, options) {
        Ok(opened) => opened,
        Err(failure) => return visit(None, Err(failure)),
    };
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ != SheetType::ChartSheet);
    let names = Vec::from_iter(sheets.map(|sheet| sheet.name.clone()));
    let (mut has_table, mut expansion) = (false, Expansion::of(stored_bytes));
    for name in names.iter().filter(|name| !options.filter.names_as_excluded(Path::new(name))) {
        let opened = guarded(damaged, || {
            let blanks = Blanks::of(&mut book, name)?;
            let cells = book.worksheet_cells_reader(name)?;
            Sheet::open(cells, blanks, options, &mut expansion, names.len() > 1)
        });
        if let Some(opened) = opened.transpose() {
            has_table = true;
            visit(Some(name.clone()), opened);
        }
    }
    if !has_table {
        visit(None, Err(Failure::at_end(Code::EmptyFile, "no sheet of the workbook has a cell")));
    }
}

/// Also gives the size of the file.
fn open(mut content: impl Read, options: &TableOptions) -> Result<(Xlsx<Metered>, u64), Failure> {
    let unreadable =
        |error| Failure::new(Code::Unreadable, format!("cannot copy the workbook: {error}"));
    let mut copy = tempfile::NamedTempFile::new().map_err(unreadable)?;
    let stored_bytes = io::copy(&mut content, &mut copy).map_err(unreadable)?;
    measure(&Input::Path(copy.path().into()), options)?;
    let book = guarded(damaged, || Ok(Xlsx::new(Metered::new(copy.into_file(), stored_bytes))?))?;
    let mut names = Vec::from_iter(book.sheets_metadata().iter().map(|sheet| &sheet.name));
    names.sort_unstable();
    if names.len() > MAX_SHEETS {
        let message = format!("the workbook has more than {} sheets", grouped(MAX_SHEETS));
        return Err(Failure::new(Code::LimitExceeded, message));
    } else if names.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(corrupt("two sheets have one name"));
    }
    Ok((book, stored_bytes))
}

impl From<XlsxError> for Failure {
    fn from(error: XlsxError) -> Self {
        corrupt(&error.to_string())
    }
}

fn damaged() -> Failure {
    corrupt("it is damaged")
}

fn corrupt(why: &str) -> Failure {
    let finding = Finding::new(Code::CorruptArchive, format!("the workbook cannot be read: {why}"));
    finding.hint("if a spreadsheet program opens it, save it anew there, or as CSV").into()
}
