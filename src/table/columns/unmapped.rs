//! Columns that plainly hold a fact and are not checked. No table is verified beside one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fact::{Fact, folded};
use super::{Binding, Plan};
use crate::finding::{Code, Finding, Part, Remedy, remedy};
use crate::table::row::{Column, Header};
use crate::text::quoted;

/// The pointers of the objects and arrays around some columns.
#[derive(Default)]
pub struct Holders<'a>(FxHashSet<&'a str>);

impl<'a> Holders<'a> {
    pub fn add_those_of(&mut self, column: &'a Column) {
        let pointer = &column.pointer;
        self.0.extend(pointer.match_indices('/').map(|(end, _)| &pointer[..end]));
    }

    /// Whether `column` is one of them, and has no value of its own.
    pub fn has(&self, column: &Column) -> bool {
        !column.has_value && self.0.contains(&*column.pointer)
    }
}

/// A finding for each of the `free` columns that has a known header. `used` are those that have a
/// fact, or are said to have none.
pub fn by_header(header: &Header, free: &[usize], used: &[usize], plan: &Plan) -> Vec<Finding> {
    let mut holders = Holders::default();
    used.iter().for_each(|&at| holders.add_those_of(&header.columns[at]));
    let name_of = |column: &Column| folded(without_suffix(&column.pointer));
    let bound = plan.bindings.iter().filter(|binding| binding.fact != Fact::Repository);
    let named = |binding: &Binding| (name_of(&header.columns[binding.column]), binding.fact);
    let namesakes = FxHashMap::from_iter(bound.map(named));
    let namesake = |column: &Column| {
        let is_named = column.has_value && column.header.as_deref() != Some("");
        namesakes.get(&name_of(column)).copied().filter(|_| is_named)
    };
    let mut findings = Vec::new();
    // The keys of an object come after it, and speak for it.
    for &at in free.iter().rev() {
        let column = &header.columns[at];
        let fact = likely_fact(column).or_else(|| namesake(column));
        let Some(fact) = fact.filter(|_| !holders.has(column)) else { continue };
        holders.add_those_of(column);
        let mut inner = header.columns[at..].iter();
        let holder = inner.find(|inner| inner.is_real() && inner.is_in(column)).unwrap_or(column);
        findings.push(finding(&column.name, hint(fact, &holder.name, &column.name)));
    }
    findings.reverse();
    findings
}

/// What the last keys of a column's name stand for, be they nested or joined by points.
fn likely_fact(column: &Column) -> Option<Fact> {
    let is_nested = column.header.is_none();
    let is_blank = !column.has_value && !column.holds_records();
    if is_nested && (is_blank || !column.is_real() && column.pointer.ends_with("/*")) {
        return None;
    }
    let mut keys =
        without_suffix(&column.pointer).rsplit(['/', '.']).filter(|&key| key != "*").map(folded);
    let (last, outer) = (keys.next()?, keys.next().unwrap_or_default());
    let fact = Fact::hinted_by(&format!("{outer}{last}")).or_else(|| Fact::hinted_by(&last))?;
    match (Fact::hinted_by(&outer), fact) {
        // It says where to look, and `--repo` says that as well.
        (_, Fact::Repository) => None,
        (Some(Fact::Parents), Fact::Commit) => Some(Fact::Parents),
        (Some(Fact::Files), Fact::Commit) => Some(Fact::Blob),
        (_, Fact::Path) if column.array.is_some() => Some(Fact::Files),
        _ => Some(fact),
    }
}

/// A name without what pandas, DuckDB, R or Polars add to a repeated one.
fn without_suffix(name: &str) -> &str {
    let numbered = name.rsplit_once(['.', '_']).filter(|(_, number)| number.parse::<u32>().is_ok());
    let merged =
        ["_x", "_y", ".x", ".y", "_right"].iter().find_map(|suffix| name.strip_suffix(suffix));
    numbered.map(|(name, _)| name.trim_end_matches('.')).or(merged).unwrap_or(name)
}

pub fn finding(column: &str, hint: Remedy) -> Finding {
    let message = format!("the column {} claims something, and is not checked", quoted(column));
    let finding = Finding::new(Code::UnmappedColumn, message).hint(hint);
    finding.fingerprinted(column, "column").at(Part::Column(column.into()))
}

/// Offers to check `fact` in `holder`, which is `column` or one of its keys.
pub fn hint(fact: Fact, holder: &str, column: &str) -> Remedy {
    let (holder, column) = (holder.into(), column.into());
    Remedy::Column(remedy::Column::MapOrLeaveOut { fact: fact.name(), holder, column })
}
