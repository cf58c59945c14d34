//! Which column holds which fact. Only headers and the user decide that, never the data.

pub(super) mod empty;
pub(super) mod fact;
pub(super) mod unmapped;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) use self::fact::{Fact, folded};
use super::TableOptions;
use super::cells::stat::Forms;
use super::cells::{self, Parsed};
use super::row::{Cell, Column, Header, Row};
use crate::finding::{Code, Finding, Part, remedy};
use crate::text::{grouped, quoted};
use crate::time::{DateOrder, SpelledTime};

/// Columns with facts are held against each other, so time grows with the square of their number.
const MAX_BINDINGS: usize = 1024;

/// A column with its fact.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub fact: Fact,
    pub name: Arc<str>,
    pub column: usize,
    /// The one element of the column's list that is meant.
    pub element: Option<usize>,
    array: Option<usize>,
    is_typed: bool,
    /// Whether it is a part of a log, in which nothing stands for a missing value.
    pub is_printed: bool,
    /// For a log's `stat` and `diff`: whether the user says that it is limited to some paths.
    pub is_partial: bool,
    /// For times: the order of day and month in all cells that can have only one.
    pub order: Option<DateOrder>,
    /// For a `stat`: the kinds of line that each cell must have.
    pub forms: Forms,
}

/// Bindings that follow one convention together, by their places in the plan.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Group {
    Time(usize),
    /// Whether a long subject is whole.
    Subject(usize),
    /// A `stat`, or a `diff` with Git's headers. Without those, it is a detail of the row's file.
    Printed(usize),
    /// What a `change` calls a change of type. The rest of it is a detail of its files.
    Kinds(usize),
    /// The number of files of a whole commit, or its additions and deletions.
    Totals(Vec<usize>),
    Files {
        /// A `files` or a `path`.
        paths: usize,
        /// What is said of each of those files.
        details: Vec<usize>,
        /// The number of all `files`.
        counts: Vec<usize>,
    },
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub bindings: Vec<Binding>,
    pub groups: Vec<Group>,
    /// What is wrong with the columns as a whole.
    pub faults: Vec<Finding>,
    /// The columns without a fact, and whether each is free for one: not declared to be no claim.
    pub unchecked: Vec<(usize, bool)>,
    /// Those of them that need no flag as long as they repeat the ends of the paths.
    pub base_names: Vec<usize>,
    /// The column of a log's decorations, whether or not it is checked.
    pub printed_refs: Option<usize>,
}

impl Binding {
    pub fn new(fact: Fact, header: &Header, column: usize) -> Self {
        let &Column { ref name, array, is_typed, is_printed, .. } = &header.columns[column];
        let (name, element, is_partial, order, forms) =
            (name.clone(), None, false, None, Forms::default());
        Self { fact, name, column, element, array, is_typed, is_printed, is_partial, order, forms }
    }

    /// The count that `text` stands for in this column.
    pub fn count(&self, text: &str) -> Parsed<u64> {
        cells::count(text, self.is_typed)
    }

    /// `None` if the row lacks the key.
    pub fn cell<'a>(&self, row: &'a Row) -> Option<Cow<'a, Cell>> {
        let in_empty_array = || row.cell(self.array?).map(|_| Cow::Owned(Cell::List(Vec::new())));
        let cell = row.cell(self.column).map(Cow::Borrowed).or_else(in_empty_array)?;
        let Some(element) = self.element else { return Some(cell) };
        Some(Cow::Owned(Cell::Text(cell.texts().get(element).cloned().unwrap_or_default())))
    }

    /// The cell of a fact that has one value. It is empty if the row lacks it.
    pub fn text<'a>(&self, row: &'a Row) -> Parsed<&'a str> {
        match (row.texts(self.column), self.element) {
            (texts, Some(element)) => Ok(texts.get(element).map_or("", String::as_str)),
            ([], None) => Ok(""),
            ([text], None) => Ok(text),
            _ => Err("is a list, where one value belongs"),
        }
    }

    pub fn has_value(&self, row: &Row) -> bool {
        self.cell(row).is_some_and(|cell| cell.texts().iter().any(|text| !cells::is_missing(text)))
    }

    /// Whether the cell is a time to the second.
    pub fn has_seconds(&self, row: &Row) -> bool {
        let time = self.text(row).and_then(|text| SpelledTime::parse(text, self.order));
        time.is_ok_and(|time| time.has_seconds())
    }

    pub fn learn_order<'a>(&mut self, rows: impl Iterator<Item = &'a Row>) {
        let may_be_unclear = |text: &&str| text.bytes().take(3).any(|byte| b"/-".contains(&byte));
        let texts = rows.filter_map(|row| self.text(row).ok()).filter(may_be_unclear);
        let mut orders = texts.filter_map(|text| SpelledTime::parse(text, None).ok()?.order);
        let first = self.order.or_else(|| orders.next());
        let order = first.filter(|&first| orders.all(|order| order == first));
        drop(orders);
        self.order = order;
    }
}

impl Group {
    /// Whether it takes the commit's trees to check it.
    pub fn is_of_files(&self) -> bool {
        !matches!(self, Self::Time(_) | Self::Subject(_))
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        let (first, rest, last) = match self {
            Self::Time(only) | Self::Subject(only) | Self::Printed(only) | Self::Kinds(only) => {
                (Some(*only), &[][..], &[][..])
            }
            Self::Totals(all) => (None, &all[..], &[][..]),
            Self::Files { paths, details, counts } => (Some(*paths), &details[..], &counts[..]),
        };
        first.into_iter().chain(rest.iter().chain(last).copied())
    }
}

impl Plan {
    pub fn new(header: &Header, options: &TableOptions) -> Result<Self, Box<Finding>> {
        let mut plan = Self::default();
        for mapping in &options.columns {
            match select(header, mapping.fact, &mapping.column) {
                Ok(new) if plan.with(new.fact).any(|(_, known)| known.name == new.name) => {}
                Ok(binding) => {
                    plan.bindings.push(match printed_fact(&header.columns[binding.column]) {
                        Some(fact @ (Fact::Stat | Fact::Diff)) if binding.fact == Fact::Path => {
                            Binding { fact, is_partial: true, ..binding }
                        }
                        _ => binding,
                    })
                }
                // One command may serve several tables.
                Err(_) if mapping.fact == Fact::None => {}
                Err(finding) => plan.faults.push(*finding),
            }
        }
        let declared =
            Vec::from_iter(plan.bindings.extract_if(.., |binding| binding.fact == Fact::None));
        let whole = declared.iter().filter(|none| none.element.is_none());
        let whole = Vec::from_iter(whole.map(|none| &header.columns[none.column]));
        let is_declared = |column: &Column| whole.iter().any(|none| column.is_in(none));
        plan.bind_by_header(header, options, is_declared);
        plan.printed_refs =
            header.columns.iter().position(|column| printed_fact(column) == Some(Fact::Refs));
        if plan.bindings.len() > MAX_BINDINGS {
            let message =
                format!("more than {} columns hold facts, the limit", grouped(MAX_BINDINGS));
            return Err(Box::new(Finding::new(Code::LimitExceeded, message)));
        }
        let used = plan.bindings.iter().chain(&declared).map(|binding| binding.column);
        let used = BTreeSet::from_iter(used);
        plan.refuse_objects(header);
        plan.form_groups();

        for (at, column) in header.columns.iter().enumerate() {
            if column.is_real() && !plan.checks(at) {
                plan.unchecked.push((at, !is_declared(column)));
            }
        }
        let is_free = |at: &usize| !used.contains(at) && !is_declared(&header.columns[*at]);
        let mut free = Vec::from_iter((0..header.columns.len()).filter(is_free));
        let has_paths = plan.has(Fact::Path) || plan.has(Fact::Files);
        let is_base_name = |at: &mut usize| {
            has_paths && folded(&header.columns[*at].pointer).ends_with("/filename")
        };
        plan.base_names = free.extract_if(.., is_base_name).collect();
        plan.faults.extend(unmapped::by_header(header, &free, &Vec::from_iter(used), &plan));
        plan.refuse_other_shapes(header, &free);
        Ok(plan)
    }

    /// A plan that checks only `bindings`.
    pub fn of(bindings: Vec<Binding>) -> Self {
        let mut plan = Self { bindings, ..Self::default() };
        plan.form_groups();
        plan
    }

    /// The bindings of `fact`, with their places.
    pub fn with(&self, fact: Fact) -> impl Iterator<Item = (usize, &Binding)> {
        self.bindings.iter().enumerate().filter(move |(_, binding)| binding.fact == fact)
    }

    pub fn place_of(&self, group: &Group) -> Option<usize> {
        self.groups.iter().position(|own| own == group)
    }

    pub fn has(&self, fact: Fact) -> bool {
        self.with(fact).next().is_some()
    }

    /// Whether all of `column` has a fact, and not just one element.
    fn checks(&self, column: usize) -> bool {
        self.bindings.iter().any(|binding| binding.column == column && binding.element.is_none())
    }

    /// Whether rows need no tree, and all share their clones.
    pub fn reads_only_commits(&self) -> bool {
        !self.groups.iter().any(Group::is_of_files)
            && !self.has(Fact::Patch)
            && !self.has(Fact::Repository)
    }

    fn bind_by_header(
        &mut self,
        header: &Header,
        options: &TableOptions,
        is_declared: impl Fn(&Column) -> bool,
    ) {
        let columns = header.columns.iter().enumerate();
        let free = columns.filter(|&(at, column)| !self.checks(at) && !is_declared(column));
        let free = free.filter_map(|(at, column)| Some((at, folded(&column.flat_header()?))));
        let free = Vec::from_iter(free);
        let has_path = self.has(Fact::Path)
            || free.iter().any(|(_, name)| Fact::of_header(name) == Some(Fact::Path));
        let may_have_path = free.iter().any(|(_, name)| Fact::hinted_by(name) == Some(Fact::Path));

        for (at, name) in free {
            let column = &header.columns[at];
            match printed_fact(column).or(Fact::of_header(&name)).filter(|_| column.is_real()) {
                Some(fact) if fact.needs_path() && !has_path => {}
                // They may be those of the row's file.
                Some(Fact::Additions | Fact::Deletions) if may_have_path && !has_path => {}
                // A table of one project often names it in a way that no remote does.
                Some(Fact::Repository) if options.clones.is_none() => {}
                Some(fact) => self.bindings.push(Binding::new(fact, header, at)),
                None => {}
            }
        }
    }

    /// Adds a fault for each column with a fact that holds objects. Its other cells are still checked.
    fn refuse_objects(&mut self, header: &Header) {
        self.bindings.retain(|binding| {
            let column = &header.columns[binding.column];
            if !column.holds_records() {
                return true;
            }
            let mut later = header.columns[binding.column + 1..].iter();
            let inner = later.find(|inner| inner.is_real() && inner.is_in(column));
            let key = inner.map_or("", |inner| &inner.pointer).into();
            let fault = bad_column(&column.name, "holds objects, where values belong");
            self.faults.push(fault.hint(remedy::Column::MapKey { fact: binding.fact.name(), key }));
            column.has_value || binding.fact == Fact::Commit
        });
    }

    /// A row with text or a list where the others have an object would claim nothing.
    fn refuse_other_shapes(&mut self, header: &Header, free: &[usize]) {
        let shape = |column: &Column| column.pointer.replace("/*", "");
        let mut checked = BTreeSet::new();
        for binding in &self.bindings {
            let column = &header.columns[binding.column];
            let whole = Some(shape(column)).filter(|_| column.header.is_none()).unwrap_or_default();
            checked.extend(whole.match_indices('/').map(|(at, _)| whole[..at].to_owned()));
            checked.insert(whole);
        }
        let faulty = BTreeSet::from_iter(
            self.faults.iter().filter_map(|fault| fault.place.field().cloned()),
        );
        for column in free
            .iter()
            .map(|&at| &header.columns[at])
            .filter(|column| !faulty.contains(&column.name))
        {
            if column.has_value && column.is_typed && checked.contains(&shape(column)) {
                self.faults.push(bad_column(
                    &column.name,
                    "has another shape than the one that is checked",
                ));
            }
        }
    }

    fn form_groups(&mut self) {
        let mut groups = Vec::new();
        // A count of files must agree with their list. A row with one path may lack the others.
        let mut file_counts = self.with(Fact::FileCount).map(|(at, _)| at);
        for (at, binding) in self.bindings.iter().enumerate() {
            let files = |counts| Group::Files { paths: at, details: Vec::new(), counts };
            match binding.fact {
                Fact::AuthorTime | Fact::CommitterTime => groups.push(Group::Time(at)),
                Fact::Files => groups.push(files(Vec::from_iter(file_counts.next()))),
                Fact::Path => groups.push(files(Vec::new())),
                Fact::Subject if !binding.is_printed => groups.push(Group::Subject(at)),
                Fact::Stat | Fact::Diff => groups.push(Group::Printed(at)),
                _ => {}
            }
        }
        let file_counts = Vec::from_iter(file_counts.map(|at| Group::Totals(vec![at])));
        let is_count = |fact| matches!(fact, Fact::Additions | Fact::Deletions);
        let is_detail = |fact: Fact| fact.needs_path() || is_count(fact) || fact == Fact::Diff;
        for (at, detail) in self.bindings.iter().enumerate().filter(|(_, own)| is_detail(own.fact))
        {
            // A detail goes with the paths in its own array, or else with the row's one path.
            let owner = self.bindings.iter().position(|paths| match paths.fact {
                Fact::Path => paths.array == detail.array,
                Fact::Files => paths.array.is_some() && paths.array == detail.array,
                _ => false,
            });
            let has_room = |members: &[usize]| {
                members.iter().all(|&member| self.bindings[member].fact != detail.fact)
            };
            let is_total = owner.is_none() && is_count(detail.fact);
            let mut lists = groups.iter_mut().filter_map(|group| match group {
                Group::Files { paths, details, .. } if Some(*paths) == owner => Some(details),
                Group::Totals(members) if is_total => Some(members),
                _ => None,
            });
            match (lists.find(|members| has_room(members)), owner) {
                (Some(members), _) => members.push(at),
                (None, Some(paths)) => {
                    groups.push(Group::Files { paths, details: vec![at], counts: Vec::new() })
                }
                (None, None) if is_total => groups.push(Group::Totals(vec![at])),
                (None, None) if detail.fact == Fact::Diff => {}
                (None, None) => self.faults.push(
                    bad_column(&detail.name, "is about one file, and no column says which")
                        .hint(remedy::Column::Map { fact: "path", column: "COLUMN".into() }),
                ),
            }
        }
        groups.extend(file_counts);
        groups.extend(self.with(Fact::Change).map(|(at, _)| Group::Kinds(at)));
        self.groups = groups;
    }
}

/// The fact of a part of a log.
fn printed_fact(column: &Column) -> Option<Fact> {
    let facts = Fact::ALL.iter().filter(|_| column.is_printed);
    facts.copied().find(|fact| fact.name() == &*column.name)
}

/// Whether `header` is that of a column of commits.
pub(super) fn names_commit(header: &str, options: &TableOptions) -> bool {
    let header = folded(header);
    let mut mapped = options.columns.iter().filter(|mapping| mapping.fact == Fact::Commit);
    Fact::of_header(&header) == Some(Fact::Commit)
        || mapped.any(|mapping| folded(mapping.column.trim_start_matches('/')) == header)
}

fn bad_column(name: &str, why: &str) -> Finding {
    let finding = Finding::new(Code::BadColumn, format!("the column {} {why}", quoted(name)));
    finding.at(Part::Column(name.into()))
}

/// The column that the user means by `text`. An exact name wins over a number, and that over a name
/// in another letter case or spacing.
pub(super) fn select(header: &Header, fact: Fact, text: &str) -> Result<Binding, Box<Finding>> {
    let columns = || header.columns.iter().enumerate();
    let named = |text: &str, spell: fn(&str) -> String| {
        let text = spell(text.strip_suffix("/*").unwrap_or(text));
        let is_named = |column: &Column| {
            let own = column.header.as_deref().unwrap_or(&column.name);
            [own, &column.name, &column.pointer].iter().any(|name| spell(name) == text)
        };
        let found = columns().filter(|(_, column)| !text.is_empty() && is_named(column));
        Vec::from_iter(found.map(|(at, _)| at))
    };
    let index = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let mut top_level = columns().filter(|(_, column)| column.header.is_some()).map(|(at, _)| at);
    let numbered = Vec::from_iter(index.and_then(|index| top_level.nth(index)));
    let ways = [named(text, str::to_owned), numbered, named(text, folded)];
    let refuse = |why, hint: &str| Err(Box::new(bad_column(text, why).hint(hint.to_owned())));
    match ways.iter().find(|found| !found.is_empty()).map(Vec::as_slice) {
        Some(&[column]) => return Ok(Binding::new(fact, header, column)),
        Some(_) => return refuse("is there more than once", "name it by its number"),
        None => {}
    }
    let mut steps = Vec::from_iter(text.split('/'));
    if let Some((at, index)) =
        steps.iter().enumerate().skip(2).find_map(|(at, step)| Some((at, step.parse().ok()?)))
    {
        steps[at] = "*";
        if let Ok(list) = select(header, fact, &steps.join("/")) {
            return Ok(Binding { name: text.into(), element: Some(index), ..list });
        }
    }
    let real = header.columns.iter().filter(|column| column.is_real());
    let names = Vec::from_iter(real.take(40).map(|column| &*column.name));
    refuse("is not in the table", &format!("it has {}", names.join(", ")))
}
