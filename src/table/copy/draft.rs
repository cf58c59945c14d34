//! What a check gathers for a copy: the table's text, and its failing rows.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::sync::Arc;

use super::delimited::Encoding;
use super::json::Escapes;
use super::splice::{Action, Change, Span, Text};
use super::{delimited, json, line};
use crate::finding::{Class, Finding};
use crate::input::Filter;
use crate::table::columns::{Binding, Plan, select};
use crate::table::mend::Edits;
use crate::table::row::{Cell, Header, Row};
use crate::table::written::{Form, Written};
use crate::table::{Mapping, TableOptions};

const SEVERAL_TABLES: &str = "the input holds several tables, and a copy that keeps their bytes \
    can be of only one; run once for each file";

#[derive(Default)]
pub(crate) struct Draft {
    pub wants_edits: bool,
    /// Whether the input is several files, whose rows of JSON then become lines of one.
    pub has_several_files: bool,
    /// Whether some rows were not checked, or not as the user has asked.
    pub is_incomplete: bool,
    /// The content of the first file.
    original: Option<File>,
    /// The rows that are copied as JSON Lines, and their length.
    lines: Option<(BufWriter<File>, u64)>,
    columns: Columns,
    /// If the input is itself a copy: the columns that came from a log.
    from_log: Vec<Arc<str>>,
    /// Whether some rows are copied from `original`, and whether those are JSON.
    is_json: Option<bool>,
    tables: usize,
    rows: usize,
    failing: Vec<(Failing, Option<Unwritten>)>,
    /// How many bytes come before the first row.
    header_len: u64,
    encoding: Encoding,
    escapes: Escapes,
    error: Option<io::Error>,
}

/// What JSON Lines cannot say of their columns.
#[derive(Default)]
struct Columns {
    /// By name, since neither a number nor a repeated header means the same there.
    mappings: Vec<Mapping>,
    /// Those of a log, in which even an empty or absent cell is a claim.
    printed: Vec<Arc<str>>,
}

pub(super) struct Failing {
    /// Among the rows of the copy, from 0.
    pub index: usize,
    pub number: usize,
    /// How many findings it fails by.
    pub failures: usize,
    pub mend: Option<Mend>,
    span: Span,
}

pub(super) struct Mend {
    /// The whole row.
    pub text: Vec<u8>,
    pub cells: usize,
    pub failures_left: usize,
}

/// A mend that waits for the end of the table, which may be the first to show its encoding.
struct Unwritten {
    row: Written,
    changes: Vec<Change>,
    failures_left: usize,
}

/// A finished draft.
pub(super) struct Table {
    text: Text,
    pub is_lines: bool,
    is_json: bool,
    columns: Columns,
    /// How many tables it is made of.
    pub parts: usize,
    pub rows: usize,
    /// In the order of the text.
    pub failing: Vec<Failing>,
}

/// Saves what is read, so that a copy is made of the very bytes that were checked, even from a pipe.
pub(crate) struct Tee<'a> {
    content: &'a mut dyn Read,
    saved: Option<io::Result<File>>,
}

impl<'a> Tee<'a> {
    /// It saves nothing unless `draft` may need that.
    pub fn new(content: &'a mut dyn Read, draft: Option<&Draft>) -> Self {
        let is_needed = draft.is_some_and(|draft| draft.tables == 0);
        Self { content, saved: is_needed.then(tempfile::tempfile) }
    }

    pub fn give_to(self, draft: Option<&mut Draft>) {
        match (self.saved, draft) {
            (Some(Ok(file)), Some(draft)) => draft.original = Some(file),
            (Some(Err(error)), Some(draft)) => draft.error = Some(error),
            _ => {}
        }
    }
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.content.read(buffer)?;
        if let Some(Ok(file)) = &mut self.saved
            && let Err(error) = file.write_all(&buffer[..len])
        {
            self.saved = Some(Err(error));
        }
        Ok(len)
    }
}

impl Draft {
    pub fn new(wants_edits: bool) -> Self {
        Self { wants_edits, ..Self::default() }
    }

    pub fn start_table(&mut self) {
        self.tables += 1;
    }

    /// Gives a copy of a log the columns of that, so that the same rules hold for its cells.
    pub fn restore_columns(&self, header: &mut Header) {
        self.from_log.iter().for_each(|name| _ = header.printed(name));
    }

    /// Notes the columns of a table that has been read with these `flags`.
    pub fn end_table(&mut self, header: &Header, plan: &Plan, flags: &[Mapping]) {
        fn add_new<T: PartialEq>(all: &mut Vec<T>, one: T) {
            if !all.contains(&one) {
                all.push(one);
            }
        }
        let named = flags.iter().filter_map(|flag| select(header, flag.fact, &flag.column).ok());
        let is_renamed = |binding: &&Binding| {
            header.columns[binding.column].header.as_ref().is_some_and(|own| **own != *binding.name)
        };
        let renamed = plan.bindings.iter().filter(is_renamed).cloned();
        for Binding { fact, name, .. } in named.chain(renamed) {
            add_new(&mut self.columns.mappings, Mapping { fact, column: name.to_string() });
        }
        for column in header.columns.iter().filter(|column| column.is_printed) {
            add_new(&mut self.columns.printed, column.name.clone());
        }
    }

    /// Adds a row whose `findings` stand. `edits` mend each mismatch among those.
    pub fn add_row(
        &mut self,
        row: &Row,
        header: &Header,
        findings: &[Finding],
        edits: Option<Edits>,
    ) {
        let own = row.written.as_deref().and_then(|written| match written.form {
            Form::Delimited { start, .. } => Some((written, start, false)),
            Form::Json { start } if !self.has_several_files => Some((written, start, true)),
            Form::Json { .. } | Form::Converted => None,
        });
        let converted;
        let (written, start) = match own {
            Some((written, start, is_json)) => {
                self.is_json = Some(is_json);
                (written, start)
            }
            None => {
                converted = Written { text: line::of(row, header), form: Form::Converted };
                let start = self.add_line(&converted.text);
                (&converted, start.map_err(|error| self.error = Some(error)).unwrap_or(0))
            }
        };
        if self.rows == 0 {
            self.header_len = start;
        }
        match written.form {
            _ if !self.wants_edits => {}
            Form::Delimited { .. } => self.encoding.learn(&written.text),
            Form::Json { .. } | Form::Converted => self.escapes.learn(&written.text),
        }
        let failures = findings.iter().filter(|finding| finding.fails()).count();
        if failures > 0 {
            let change = |(column, new): (usize, Cell)| {
                let old = row.cell(column).cloned().unwrap_or(Cell::List(Vec::new()));
                Change { column, pointer: line::pointer(&header.columns[column]), old, new }
            };
            let mended = findings.iter().filter(|finding| finding.class == Class::Mismatch).count();
            let unwritten = edits.map(|edits| Unwritten {
                row: written.clone(),
                changes: edits.into_iter().map(change).collect(),
                failures_left: failures - mended,
            });
            let (index, number, span) = (self.rows, row.number, Span::of(start, &written.text));
            self.failing.push((Failing { index, number, failures, mend: None, span }, unwritten));
        }
        self.rows += 1;
    }

    /// Returns where it starts.
    fn add_line(&mut self, line: &[u8]) -> io::Result<u64> {
        let (file, len) = match &mut self.lines {
            Some(lines) => lines,
            None => self.lines.insert((BufWriter::new(tempfile::tempfile()?), 0)),
        };
        file.write_all(line)?;
        file.write_all(b"\n")?;
        Ok(std::mem::replace(len, *len + line.len() as u64 + 1))
    }

    /// `None` if there is no whole table to copy.
    pub(super) fn finish(self) -> io::Result<Option<Table>> {
        let Self { mut encoding, escapes, columns, tables: parts, rows, .. } = self;
        if let Some(error) = self.error {
            return Err(io::Error::new(error.kind(), format!("in a temporary file: {error}")));
        } else if self.is_json.is_some() && self.tables > 1 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, SEVERAL_TABLES));
        }
        let is_lines = self.lines.is_some();
        let text = match (self.lines, self.original) {
            _ if self.is_incomplete || rows == 0 => return Ok(None),
            (Some((lines, _)), _) => Text::of(lines.into_inner()?)?,
            (None, Some(original)) => Text::of(original)?,
            (None, None) => return Ok(None),
        };
        encoding.learn(&text.first_bytes(self.header_len.min(1 << 20))?);
        let mend = |Unwritten { row, changes, failures_left }| {
            let mut splices = match &row.form {
                Form::Delimited { cells, marks, .. } => {
                    delimited::splices(&row.text, cells, *marks, &changes, encoding)?
                }
                Form::Json { .. } | Form::Converted => json::splices(&row.text, &changes, escapes)?,
            };
            splices.sort_by_key(|(place, _)| place.start);
            let (mut text, mut at) = (Vec::new(), 0);
            for (place, new) in splices {
                text.extend(row.text.get(at..place.start)?.iter().chain(&new));
                at = place.end;
            }
            text.extend(&row.text[at..]);
            Some(Mend { text, cells: changes.len(), failures_left })
        };
        let failing = self.failing.into_iter();
        let failing = failing.map(|(row, waiting)| Failing { mend: waiting.and_then(mend), ..row });
        let is_json = self.is_json != Some(false);
        Ok(Some(Table {
            text,
            is_lines,
            is_json,
            columns,
            parts,
            rows,
            failing: failing.collect(),
        }))
    }
}

impl Table {
    /// Writes the table, with what `action` says for each failing row.
    pub fn write<'a>(
        &'a self,
        out: &mut dyn Write,
        action: impl Fn(&'a Failing) -> Option<Action<'a>>,
    ) -> io::Result<()> {
        let actions = self.failing.iter().filter_map(|row| Some((row.span, action(row)?)));
        self.text.write(out, self.is_json, actions)
    }

    /// What a copy must be checked with to have the rows and facts that this table had under `options`.
    pub fn check_of_copy(&self, options: &TableOptions) -> (TableOptions, Draft) {
        let mut options = TableOptions { filter: Filter::default(), ..options.clone() };
        if self.is_lines {
            (options.at, options.columns) = (None, self.columns.mappings.clone());
        }
        (options, Draft { from_log: self.columns.printed.clone(), ..Draft::default() })
    }
}
