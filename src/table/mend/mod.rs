//! Which false cells may be mended, and what then stands in them.
//!
//! A mended cell is spelled as the true cells of its column are. So each of those votes for the
//! spellings that would give it, and a false cell's own spelling only breaks a tie.

mod ballot;
mod change;
mod evidence;
mod list;
mod lookalikes;
mod number;
mod text;
mod time;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde_json::Value;

use self::change::ChangeHabits;
pub(super) use self::evidence::Evidence;
use self::list::{IdHabits, ListHabits};
pub(super) use self::lookalikes::Lookalikes;
use self::number::NumberHabits;
use self::text::TextHabits;
use self::time::TimeHabits;
use super::cells;
use super::columns::{Binding, Fact, Group, Plan};
use super::conventions::{Separator, Way};
use super::row::{Cell, Row};
use super::standing::Standing;
use crate::check::git_log;
use crate::claim::Role;
use crate::finding::{Class, Code, Finding};
use crate::jgit::{CommitText, Person};
use crate::repo::Commit;

/// The new cells of a row, by their columns.
pub(super) type Edits = BTreeMap<usize, Cell>;

/// A row that was compared with its commit.
#[derive(Clone, Copy)]
pub(super) struct Compared<'a> {
    pub plan: &'a Plan,
    /// The convention of each group of the plan.
    pub ways: &'a [Way],
    pub time_zone: Option<&'a TimeZone>,
    pub row: &'a Row,
    /// One for each binding of the plan.
    pub standings: &'a [Standing],
    pub commit: &'a Commit,
    pub evidence: &'a Evidence,
}

/// How the columns of one table spell their values, by their names.
#[derive(Default)]
pub(super) struct Mender(FxHashMap<Arc<str>, Habits>);

#[derive(Default)]
struct Habits {
    change: ChangeHabits,
    id: IdHabits,
    list: ListHabits,
    number: NumberHabits,
    text: TextHabits,
    time: TimeHabits,
}

impl Mender {
    /// Counts the votes of the true cells of a row.
    pub fn learn(&mut self, compared: Compared<'_>) {
        let text = git_log::read_commit(compared.commit);
        for (at, binding) in compared.proven() {
            let Some(cell) = binding.cell(compared.row) else { continue };
            let habits = self.0.entry(binding.name.clone()).or_default();
            match binding.fact {
                Fact::Parents | Fact::FirstParent => {
                    habits.list.learn(&cell, list::BETWEEN_IDS);
                    cells::ids(&cell).iter().for_each(|id| habits.id.learn(id));
                }
                Fact::Files => {
                    habits.list.learn(&cell, list::BETWEEN_PATHS);
                    if compared.has_base_names(at) {
                        habits.list.learn_commas(&cell);
                    }
                }
                _ => {
                    let values = cell.texts().iter().filter(|value| !value.is_empty());
                    values.for_each(|value| habits.learn(value, at, compared, &text));
                }
            }
        }
    }

    /// The true value of each cell that a mismatch among `findings` refutes. `None` unless each has
    /// one, and the row is surely of its commit.
    pub fn mend(&mut self, compared: Compared<'_>, findings: &[Finding]) -> Option<Edits> {
        let Compared { plan, row, standings, .. } = compared;
        let mut refuted: BTreeMap<usize, Vec<&Finding>> = BTreeMap::new();
        for finding in findings.iter().filter(|finding| finding.class == Class::Mismatch) {
            let name = finding.place.field()?;
            let mut own = plan.bindings.iter().enumerate().filter(|(_, own)| own.name == *name);
            // A cell with two facts may have no value that is true of both.
            let (Some((at, _)), None) = (own.next(), own.next()) else { return None };
            refuted.entry(at).or_default().push(finding);
        }
        let text = git_log::read_commit(compared.commit);
        let failed = standings.iter().filter(|&&standing| standing == Standing::Failed).count();
        // Of two ids that differ, either may be the false one.
        let doubts_id = refuted.keys().any(|&at| plan.bindings[at].fact == Fact::Commit);
        if refuted.is_empty() || (failed > 1 || doubts_id) && !compared.is_tied(&text) {
            return None;
        }
        let mut edits = Edits::new();
        for (at, findings) in refuted {
            let binding = &plan.bindings[at];
            let habits = self.0.entry(binding.name.clone()).or_default();
            let cell = habits.true_cell(at, compared, &text, &findings)?;
            let Some(element) = binding.element else {
                edits.insert(binding.column, cell);
                continue;
            };
            let whole = edits.entry(binding.column).or_insert(row.cell(binding.column)?.clone());
            let Cell::Text(value) = cell else { return None };
            *texts_of(whole).get_mut(element)? = value;
        }
        Some(edits)
    }
}

impl Habits {
    /// `value` is true, and is in the cell of the binding `at`.
    fn learn(&mut self, value: &str, at: usize, compared: Compared<'_>, text: &CommitText<'_>) {
        use Fact::{
            Additions, AuthorTime, Blob, Change, Commit, CommitterTime, Deletions, FileCount,
            Message, Mode, OldBlob, OldMode, Subject, Tree,
        };
        let binding = &compared.plan.bindings[at];
        let message = text.message.as_deref().unwrap_or_default();
        let (person, alias) = compared.person(binding.fact, text);
        match (binding.fact, person) {
            (Commit | Tree | Blob | OldBlob, _) => self.id.learn(value),
            (Message, _) => self.text.learn_message(value, message),
            (Subject, _) => self.text.learn_subject(value, message),
            (FileCount | Additions | Deletions, _) => self.number.learn_count(value, binding),
            (Mode | OldMode, _) => self.number.learn_mode(value),
            (Change, _) => self.change.learn(value),
            (AuthorTime | CommitterTime, Some(person)) => {
                self.time.learn(value, binding.order, person.time, compared.zone_of(at));
            }
            (fact, Some(person)) => self.text.learn_person(value, fact, person, alias),
            _ => {}
        }
    }

    /// What belongs in the cell of the binding `at`, which `findings` refute.
    fn true_cell(
        &self,
        at: usize,
        compared: Compared<'_>,
        text: &CommitText<'_>,
        findings: &[&Finding],
    ) -> Option<Cell> {
        let binding = &compared.plan.bindings[at];
        let mut cell = binding.cell(compared.row)?.into_owned();
        let parents = &compared.commit.parents[..];
        let count = match binding.fact {
            Fact::Files => {
                let has_details = binding.name.contains("/*");
                if compared.has_base_names(at) {
                    let changed = compared.evidence.base_names.as_ref()?;
                    return self.list.base_names(&cell, findings, changed, has_details);
                }
                return self.list.paths(&cell, findings, compared.way_of(at)?, has_details);
            }
            Fact::Parents => parents.len(),
            Fact::FirstParent => parents.len().min(1),
            _ => {
                for finding in findings {
                    if compared.is_of_namesake(at, finding) {
                        return None;
                    }
                    let index = match cell.texts() {
                        [_] => 0,
                        _ => compared.place_of_file(at, finding.path.as_deref()?)?,
                    };
                    let value = texts_of(&mut cell).get_mut(index)?;
                    *value = self.true_value(value, at, compared, text, finding)?;
                }
                return Some(cell);
            }
        };
        let said = cells::ids(&cell);
        let spelled = parents[..count].iter().enumerate().map(|(index, id)| {
            self.id.spell(&id.to_string(), said.get(index).or(said.last()).map(String::as_str))
        });
        Some(self.list.in_form_of(&cell, spelled.collect(), list::BETWEEN_IDS))
    }

    /// What belongs in place of the one value `said`.
    fn true_value(
        &self,
        said: &str,
        at: usize,
        compared: Compared<'_>,
        text: &CommitText<'_>,
        finding: &Finding,
    ) -> Option<String> {
        use Fact::{
            Additions, AuthorTime, Blob, Change, Commit, CommitterTime, Deletions, FileCount,
            Message, Mode, OldBlob, OldMode, Subject, Tree,
        };
        let binding = &compared.plan.bindings[at];
        let actual = finding.actual.as_ref();
        let actual_text = actual.and_then(Value::as_str);
        let (person, alias) = compared.person(binding.fact, text);
        match (binding.fact, finding.code) {
            (Commit | Tree | Blob | OldBlob, Code::WrongId | Code::WrongTree) => {
                self.id.replace_in(said, actual_text?)
            }
            (Message, _) => Some(self.text.message(said, text.message.as_deref().ok()?)),
            (Subject, _) => {
                let is_cut = compared.way_of(at) == Some(Way::CutSubject);
                Some(self.text.subject(text.message.as_deref().ok()?, is_cut))
            }
            (Fact::Note | Fact::ExtraHeaders, _) => {
                let end = &said[said.trim_end().len()..];
                Some(format!("{}{end}", actual_text?.trim_end()))
            }
            (FileCount | Additions | Deletions, _) => {
                Some(self.number.count(said, actual?.as_u64()?, binding))
            }
            (Mode | OldMode, _) => self.number.mode(said, actual_text?),
            (Change, _) => self.change.spell(said, actual?),
            (AuthorTime | CommitterTime, _) => {
                self.time.spell(said, binding.order, person?.time, compared.zone_of(at))
            }
            (Fact::Path | Fact::OldPath, Code::WrongPath) => {
                Some(list::parted_as(compared.way_of(at)?, said))
            }
            // Without another tag, the cell would be emptied.
            (Fact::Tag, Code::WrongTag) => {
                let (old, new) = (finding.claimed.as_ref()?.as_str()?, actual_text?);
                let is_alone = cells::tags(&Cell::Text(said.into())).len() == 1;
                let (before, after) = said.rsplit_once(old)?;
                (is_alone && !new.is_empty()).then(|| format!("{before}{new}{after}"))
            }
            (fact, _) => self.text.person(fact, person?, alias),
        }
    }
}

impl<'a> Compared<'a> {
    fn proven(self) -> impl Iterator<Item = (usize, &'a Binding)> {
        let all = self.plan.bindings.iter().enumerate();
        all.filter(move |&(at, _)| self.standings[at] == Standing::Proven)
    }

    /// Whether a true cell would hardly be true of another commit.
    fn is_tied(self, text: &CommitText<'_>) -> bool {
        !self.evidence.has_rival
            && self.proven().any(|(_, binding)| match binding.fact {
                Fact::Tree => true,
                // An empty message is proven by `None`, and a root by an empty cell.
                Fact::Subject | Fact::Message => {
                    text.message.as_ref().is_ok_and(|is| is.trim() != "")
                }
                Fact::Parents => !self.commit.parents.is_empty(),
                Fact::AuthorTime | Fact::CommitterTime => binding.has_seconds(self.row),
                _ => false,
            })
    }

    /// Whom `fact` is about, and what the mailmap calls them.
    fn person<'t>(
        self,
        fact: Fact,
        text: &'t CommitText<'t>,
    ) -> (Option<&'t Person<'t>>, Option<&'a [String; 2]>) {
        let [author, committer] = &self.evidence.aliases;
        match fact.role() {
            Some(Role::Author) => (text.author.as_ref(), author.as_ref()),
            Some(Role::Committer) => (text.committer.as_ref(), committer.as_ref()),
            None => (None, None),
        }
    }

    /// The convention of the first group that has the binding `at`.
    fn way_of(self, at: usize) -> Option<Way> {
        let has_it = |group: &Group| group.members().any(|member| member == at);
        self.ways.get(self.plan.groups.iter().position(has_it)?).copied()
    }

    fn has_base_names(self, at: usize) -> bool {
        self.way_of(at).is_some_and(|way| way.has_separator(Separator::None))
    }

    /// Whether `finding` is about a file whose base name may as well stand for another.
    fn is_of_namesake(self, at: usize, finding: &Finding) -> bool {
        let known = self.evidence.base_names.as_ref().zip(finding.path.as_deref());
        self.has_base_names(at)
            && known.is_some_and(|(changed, path)| changed.places(cells::base_name(path)).len() > 1)
    }

    /// The zone of the times in the binding `at` that have none, unless it is each person's own.
    fn zone_of(self, at: usize) -> Option<&'a TimeZone> {
        static UTC: TimeZone = TimeZone::UTC;
        (self.way_of(at) == Some(Way::FixedZone)).then(|| self.time_zone.unwrap_or(&UTC))
    }

    /// Where `path` is in the list of which the binding `at` has a detail.
    fn place_of_file(self, at: usize, path: &str) -> Option<usize> {
        let group = self.plan.groups.iter().find(|group| group.members().any(|own| own == at))?;
        let members = group.members().map(|member| &self.plan.bindings[member]);
        let mut lists =
            members.filter(|own| matches!(own.fact, Fact::Files | Fact::Path | Fact::OldPath));
        let path = if self.has_base_names(at) { cells::base_name(path) } else { path };
        lists.find_map(|paths| {
            self.row.texts(paths.column).iter().position(|said| list::spells(said, path))
        })
    }
}

fn texts_of(cell: &mut Cell) -> &mut [String] {
    match cell {
        Cell::Text(text) => std::slice::from_mut(text),
        Cell::List(texts) => texts,
    }
}
