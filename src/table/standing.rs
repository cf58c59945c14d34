//! How each checked cell of a row has fared.

use super::cells;
use super::columns::{Binding, Fact, Group, Plan};
use super::conventions::Note;
use super::row::Row;
use crate::finding::{Class, Code};

/// A cell with several facts has the last of their standings in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Empty,
    Proven,
    /// A fault elsewhere in its row kept it from being compared.
    NotCompared,
    Failed,
}

/// One for each binding of `plan`. `notes` are those under the conventions that were chosen.
pub(super) fn of_cells(plan: &Plan, row: &Row, notes: &[Note], is_compared: bool) -> Vec<Standing> {
    if row.fault.is_some() {
        return vec![Standing::NotCompared; plan.bindings.len()];
    }
    let failures = || notes.iter().filter(|note| note.finding.fails());
    // A tree that cannot be read, or a row of another commit, is reported at the id.
    let is_about_row = |note: &Note| {
        note.binding.is_none_or(|at| plan.bindings[at].fact == Fact::Commit)
            && note.finding.code != Code::WrongId
    };
    let is_compared = is_compared && !failures().any(is_about_row);
    let standing = |binding| match claims_something(binding, row) {
        false => Standing::Empty,
        true if is_compared => Standing::Proven,
        true => Standing::NotCompared,
    };
    let mut standings = Vec::from_iter(plan.bindings.iter().map(standing));
    for note in failures() {
        let Some(at) = note.binding else { continue };
        for other in left_unchecked_by(note, at, plan) {
            if standings[other] == Standing::Proven {
                standings[other] = Standing::NotCompared;
            }
        }
        standings[at] = Standing::Failed;
    }
    standings
}

/// The bindings that a failure in the cell of `at` may keep from being checked: the details of a file
/// that is not found, and all that needs an object which the clone lacks.
fn left_unchecked_by(note: &Note, at: usize, plan: &Plan) -> Vec<usize> {
    let is_undecided =
        note.finding.class == Class::Unverifiable && note.finding.code != Code::UnprovenCount;
    let mut others = Vec::new();
    for group in plan.groups.iter().filter(|group| group.members().any(|member| member == at)) {
        match group {
            _ if is_undecided => others.extend(group.members()),
            Group::Files { paths, details, .. } if *paths == at => others.extend(details),
            _ => {}
        }
    }
    others
}

fn claims_something(binding: &Binding, row: &Row) -> bool {
    use Fact::{AuthorEmail, AuthorName, CommitterEmail, CommitterName, Message, Subject};
    // Where a log has none of these, it says that there are none.
    if binding.is_printed
        && matches!(binding.fact, Fact::Parents | Fact::Stat | Fact::Diff | Fact::ExtraHeaders)
    {
        return true;
    }
    let Some(cell) = binding.cell(row) else { return false };
    let mut texts = cell.texts().iter();
    match binding.fact {
        // An empty cell says that there are none.
        Fact::Parents | Fact::FirstParent | Fact::Files => true,
        Fact::Contains | Fact::Lacks => !cells::ids(&cell).is_empty(),
        Fact::Tag => !cells::tags(&cell).is_empty(),
        // `None` may well be a name or a message.
        AuthorName | AuthorEmail | CommitterName | CommitterEmail | Message | Subject => {
            texts.any(|text| !text.trim().is_empty())
        }
        _ => texts.any(|text| !cells::is_missing(text)),
    }
}
