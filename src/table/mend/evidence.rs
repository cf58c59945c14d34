//! What a repair must know of a row beyond its commit, which takes the clone.

use super::lookalikes::Lookalikes;
use crate::check::{Subject, git_log};
use crate::claim::Role;
use crate::repo::{Commit, Reader};
use crate::table::claims::Examiner;
use crate::table::claims::files::{BaseNames, Sides};
use crate::table::columns::{Binding, Fact};
use crate::table::conventions::{Notes, Separator};
use crate::table::row::{Cell, Row};

/// What more commits than this have in common ties a row to none of them.
const MAX_RIVALS: usize = 1024;

pub(in crate::table) struct Evidence {
    /// The name and the email that the mailmap gives the author, and then the committer.
    pub(super) aliases: [Option<[String; 2]>; 2],
    /// The changed files, if the row may be false and have base names.
    pub(super) base_names: Option<BaseNames>,
    /// Whether several cells are false, and all but the id may be true of another commit.
    pub(super) has_rival: bool,
}

impl Evidence {
    /// `notes` are those of comparing `row` with its `commit`.
    pub fn of(
        readers: &mut [Reader<'_>],
        examiner: Examiner<'_>,
        lookalikes: &mut Lookalikes,
        commit: &Commit,
        row: &Row,
        notes: &Notes,
    ) -> Self {
        let Examiner { plan, votes, known, quota, .. } = examiner;
        let home = readers.iter().position(|reader| reader.holds(commit.id)).unwrap_or(0);
        let text = &git_log::read_commit(commit);
        let mut subject = Subject { readers, home, known, quota, commit, text };
        let aliases = [Role::Author, Role::Committer].map(|role| subject.aliases(role).pop());

        let mut ways = votes.iter().flat_map(|vote| vote.running.iter());
        let is_needed = !notes.0.is_empty() && ways.any(|way| way.has_separator(Separator::None));
        let base_names =
            is_needed.then(|| BaseNames::of(&mut Sides::of(&mut readers[home], commit)));

        let has_failed = |at: &usize| notes.fails_in(*at, votes);
        let has_rival =
            notes.0.len() > 1 && (0..plan.bindings.len()).filter(has_failed).count() > 1 && {
                let sound = (0..plan.bindings.len()).filter(|at| !has_failed(at));
                let ties = sound.map(|at| &plan.bindings[at]).filter(|own| may_tie(own, row));
                let rivals = lookalikes.of(&mut readers[home], commit, ties.map(|own| own.fact));
                rivals.len() > MAX_RIVALS
                    || rivals.iter().filter(|&&id| id != commit.id).any(|&id| {
                        let mut row = row.clone();
                        for (_, own) in plan.with(Fact::Commit) {
                            row.set(own.column, Cell::Text(String::new()));
                        }
                        let rival = readers[home].commit(id);
                        rival.is_ok_and(|rival| examiner.refutations(readers, &rival, &row) == 0)
                    })
            };
        Self { aliases, base_names, has_rival }
    }
}

/// A day or a minute may be true of a commit that shares no time with this one.
fn may_tie(binding: &Binding, row: &Row) -> bool {
    match binding.fact {
        Fact::AuthorTime | Fact::CommitterTime => binding.has_seconds(row),
        _ => binding.has_value(row),
    }
}
