//! The facts that mostly come from what `git log` prints for people.

use std::borrow::Cow;

use gix::bstr::ByteSlice;

use super::Claims;
use super::commit::Cells;
use crate::check::git_log;
use crate::claim::{FactClaim, Role};
use crate::finding::{Code, Finding};
use crate::jgit::{self, Note};
use crate::repo::{Commit, ObjectId, Refs};
use crate::table::cells;
use crate::table::columns::{Fact, Plan};
use crate::table::row::{Cell, Row};
use crate::text::{grouped, quoted};
use crate::time::{Zone, human};

const MAX_REFS: usize = 100_000;

impl<'row> Cells<'_, 'row, '_, '_> {
    /// A decoration, as `%D` prints it.
    pub(super) fn refs(&mut self, at: usize, claims: &mut Claims<'row>) {
        let is_of_subject =
            whole_subject(self.examiner.plan, self.row, self.subject.commit).is_some();
        let Some(text) = self.words(at).filter(|_| !is_of_subject) else { return };
        if text.matches([',', '>']).nth(MAX_REFS).is_some() {
            let message = format!("the cell has more than {} refs, the limit", grouped(MAX_REFS));
            return self.notes.add(at, None, [Finding::new(Code::LimitExceeded, message)]);
        }
        let text = text.trim();
        let text = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
        let (repo, id) = (self.subject.readers[self.subject.home].repo(), self.subject.commit.id);
        for name in text.split(", ").flat_map(|item| item.splitn(2, " -> ")) {
            if let Some(tag) = name.strip_prefix("tag: ") {
                claims.add_fact(FactClaim::Tag(tag.into()), self.at, at, None);
            } else if matches!(name, "grafted" | "replaced") {
                let message = format!("the commit was {name} where the log was written");
                let finding = Finding::new(Code::UnprovenValue, message).claimed(name);
                let hint = "write it in a whole clone, with `git --no-replace-objects log`";
                self.notes.add(at, None, [finding.hint(hint)]);
            } else {
                let name = claims.stated(full_name(name, repo.refs().ok(), id), self.at, at);
                claims.refs.push(name);
            }
        }
    }

    /// Judges the subject `text` of a log, where that takes more than a comparison. Returns whether
    /// that leaves nothing to check.
    pub(super) fn settles_printed_subject(&mut self, at: usize, text: &str) -> bool {
        let own = own_subject(self.subject.commit);
        let whole = whole_subject(self.examiner.plan, self.row, self.subject.commit);
        let text = whole.as_ref().map_or(text.trim(), |(_, whole)| whole);
        let is_ids = |ids: &str| ids.split_whitespace().all(cells::is_printed_id);
        let option = if text == own {
            return true;
        } else if text.starts_with(&format!("({own}, ")) {
            "--format=reference"
        } else if text.strip_suffix(&own).is_some_and(|ids| ids.ends_with(' ') && is_ids(ids)) {
            "--parents"
        } else {
            return false;
        };
        let message = format!("the line is as {option} prints it, which is not checked");
        let finding = Finding::new(Code::UnprovenValue, message).claimed(text);
        self.notes.add(at, None, [finding.hint("have `git log` write it with only --oneline")]);
        true
    }

    pub(super) fn note(&mut self, at: usize, claims: &mut Claims<'row>) {
        let is_stated = self.examiner.plan.bindings[at].cell(self.row).is_some();
        let Some(text) = self.words(at).filter(|_| is_stated) else { return };
        let own = jgit::note(&mut self.subject.readers[self.subject.home], self.subject.commit.id);
        if !matches!(own, Ok(Note::Text(own)) if git_log::is_message(text, &own)) {
            let stated = claims.stated(text, self.at, at);
            claims.with_room(|claim| claim.note.is_none()).note = Some(stated);
        }
    }

    /// The headers after the committer, such as a signature.
    pub(super) fn extra_headers(&mut self, at: usize) {
        let Some(said) = self.words(at) else { return };
        let rest = self.subject.commit.rest();
        let own = git_log::decode_raw(rest.split_once_str("\n\n").map_or(rest, |(own, _)| own));
        // Git drops the encoding of a commit that it converts.
        let has_encoding = said.lines().any(|line| line.starts_with("encoding "));
        let own = own.lines().skip(2).filter(|line| has_encoding || !line.starts_with("encoding "));
        let own = Vec::from_iter(own.map(str::trim_end));
        if !said.trim_end().lines().map(str::trim_end).eq(own.join("\n").trim_end().lines()) {
            let message = "the signature or another header after the committer is not the commit's";
            let finding = Finding::new(Code::WrongSignature, message);
            self.notes.add(at, None, [finding.claimed(said).actual(own.join("\n"))]);
        }
    }

    /// Judges what only a log has as a time. Returns whether that leaves nothing to check.
    pub(super) fn settles_printed_time(&mut self, at: usize, role: Role) -> bool {
        let text = self.examiner.plan.bindings[at].text(self.row).unwrap_or_default();
        let actual = self.subject.person(role).map(|person| person.time).unwrap_or_default();
        let (said, is) = (quoted(text), actual.to_iso());
        let raw = text.split_once(' ').filter(|(epoch, _)| epoch.parse() == Ok(actual.seconds));
        let finding = if human::shows(text, actual) {
            return true;
        } else if human::is_relative(text) {
            let message = format!("{said} depends on when the log was written");
            Finding::new(Code::UnprovenValue, message).hint("write it with --date=iso")
        } else if human::lacks_year(text) {
            Finding::new(Code::WrongTime, format!("the row says {said}, the commit has \"{is}\""))
        } else if raw.is_some_and(|(_, zone)| zone.parse().map(Zone) != Ok(actual.zone)) {
            let message = format!("{said} is the instant of \"{is}\", but in another zone");
            Finding::new(Code::UnprovenValue, message).hint("write it without --date=raw-local")
        } else {
            return false;
        };
        self.notes.add(at, None, [finding.claimed(text).actual(is)]);
        true
    }
}

/// A row of a log with what only its `commit` can tell, if there is any such thing: that the refs
/// are the start of the subject, or that a merge is said to have no parents.
pub(in crate::table) fn explicit(plan: &Plan, row: &Row, commit: &Commit) -> Option<Row> {
    let mut row = Cow::Borrowed(row);
    if let Some((column, subject)) = whole_subject(plan, &row, commit) {
        row.to_mut().cells.retain(|&(own, _)| Some(own) != plan.printed_refs);
        row.to_mut().set(column, Cell::Text(subject));
    }
    for (_, parents) in plan.with(Fact::Parents) {
        if parents.is_printed && commit.parents.len() > 1 && row.cell(parents.column).is_none() {
            row.to_mut().set(parents.column, Cell::Text(String::new()));
        }
    }
    if let Cow::Owned(row) = row { Some(row) } else { None }
}

/// The column of the subject and all of its text, if the reader of `--oneline` took its start for refs.
fn whole_subject(plan: &Plan, row: &Row, commit: &Commit) -> Option<(usize, String)> {
    let refs = format!("({})", row.texts(plan.printed_refs?).first()?);
    let (_, subject) = plan.with(Fact::Subject).find(|(_, subject)| subject.is_printed)?;
    let (rest, own) = (subject.text(row).ok()?.trim(), own_subject(commit));
    let whole = || format!("{refs} {rest}").trim_end().into();
    let is_reference = refs.starts_with(&format!("({own}, "));
    (rest != own && (own.starts_with(&refs) || is_reference)).then(|| (subject.column, whole()))
}

fn own_subject(commit: &Commit) -> String {
    git_log::subject(git_log::read_commit(commit).message.as_deref().unwrap_or_default())
}

/// The ref that a decoration of the commit `id` calls `name`, in the terms of a clone with `refs`.
fn full_name(name: &str, refs: Option<&Refs>, id: ObjectId) -> String {
    let short = name.strip_prefix("refs/remotes/").unwrap_or(name);
    if short == "HEAD" || short.starts_with("refs/") {
        return name.into();
    }
    let mut names = vec![format!("refs/heads/{short}"), format!("refs/remotes/{short}")];
    let value = |name: &str| refs?.id(name);
    if let Some(own) = names.iter().position(|name| value(name) == Some(id)) {
        return names.swap_remove(own);
    }
    // What the log's clone had from its origin is a branch of a bare one.
    match short.strip_prefix("origin/") {
        Some("HEAD") => "HEAD".into(),
        Some(branch) => format!("refs/heads/{branch}"),
        None => names.swap_remove(usize::from(value(&names[1]).is_some())),
    }
}
