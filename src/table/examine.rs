//! Turns the cells of rows into claims, and checks those against the rows' commit.

use std::sync::{Mutex, OnceLock};

use jiff::tz::TimeZone;

use super::cell::{self, Parsed};
use super::convention::{Vote, Way};
use super::fact::Fact;
use super::files;
use super::notes::{Note, Notes, Under};
use super::plan::{Group, Plan};
use super::row::Row;
use super::time::SpelledTime;
use crate::check::git_log::Mailmap;
use crate::check::{self, Ancestry, Quota, Rigor, Rules, SeenCommit, git_log};
use crate::claim::{Claim, CommitClaim, MessageClaim, PersonClaim, Place, Prefix, Stated};
use crate::finding::{Class, Code, Finding};
use crate::jgit::{CommitText, Person};
use crate::repo::{Commit, ObjectId, Reader};
use crate::sync::lock;
use crate::text::{counted, quoted};

static RULES: Rules = Rules { server: "Git", unit: "row", read_commit: git_log::read_commit };
static RIGOR: Rigor = Rigor { deep: false, strict: None, time_zone: None };

/// What is worked out once for the clones of some rows.
#[derive(Default)]
pub(super) struct Known {
    mailmaps: OnceLock<Vec<Mailmap>>,
    ancestry: Mutex<Ancestry>,
}

#[derive(Clone, Copy)]
pub(super) struct Examiner<'a> {
    pub plan: &'a Plan,
    /// One for each group of the plan.
    pub votes: &'a [Vote],
    pub known: &'a Known,
    pub quota: &'a Quota,
    pub time_zone: Option<&'a TimeZone>,
}

/// The cell behind the place of a claim. Without a row, it is that of each.
#[derive(Clone, Copy)]
struct Spot {
    row: Option<usize>,
    binding: usize,
    under: Under,
}

/// The claims about one commit. A fact with several columns takes several of them.
struct Claims<'a> {
    id: ObjectId,
    all: Vec<CommitClaim<'a>>,
    spots: Vec<Spot>,
}

impl<'a> Claims<'a> {
    fn place(spots: &mut Vec<Spot>, spot: Spot) -> Place<'static> {
        spots.push(spot);
        Place::Index(&Place::Root, spots.len() - 1)
    }

    fn stated<T>(&mut self, value: T, row: usize, binding: usize) -> Stated<'static, T> {
        Stated {
            value,
            at: Self::place(&mut self.spots, Spot { row: Some(row), binding, under: None }),
        }
    }

    /// Starts the claims of a row, whose commit is in the column of `binding`.
    fn start(&mut self, row: Option<usize>, binding: usize) {
        let at = Self::place(&mut self.spots, Spot { row, binding, under: None });
        self.all.push(CommitClaim::of_id(Stated { value: self.id, at }));
    }

    /// The last claim, or another if that is not `free`.
    fn with_room(&mut self, is_free: impl Fn(&CommitClaim<'a>) -> bool) -> &mut CommitClaim<'a> {
        let last = &self.all[self.all.len() - 1];
        if !is_free(last) {
            self.all.push(CommitClaim::of_id(last.id));
        }
        let last = self.all.len() - 1;
        &mut self.all[last]
    }
}

impl Examiner<'_> {
    /// Checks `rows`, which are all of `commit`, so that its trees are compared once.
    pub fn examine(
        &self,
        readers: &mut [Reader<'_>],
        commit: &Commit,
        rows: &[&Row],
    ) -> (Vec<Notes>, Option<SeenCommit>) {
        let home = readers
            .iter()
            .position(|reader| readers.len() == 1 || reader.holds(commit.id))
            .unwrap_or(0);
        readers[home].know_commit(commit);
        let text = git_log::read_commit(commit);
        let mut notes = Vec::from_iter(rows.iter().map(|_| Notes::default()));

        let mut exists = |path: &str| has_path(&mut readers[home], commit, path);
        let groups = self.plan.groups.iter();
        let listings = Vec::from_iter(
            groups.map(|group| files::read(self.plan, group, rows, &mut notes, &mut exists)),
        );

        let mut claims = Claims { id: commit.id, all: Vec::new(), spots: Vec::new() };
        let id_binding = self.plan.with(Fact::Commit).next().map_or(0, |(at, _)| at);
        for (at, (&row, notes)) in rows.iter().zip(&mut notes).enumerate() {
            claims.start(Some(at), id_binding);
            let mut cells =
                Cells { examiner: self, readers, home, commit, text: &text, row, at, notes };
            (0..self.plan.bindings.len()).for_each(|binding| cells.read(binding, &mut claims));
        }
        if listings.iter().any(|listings| !listings.is_empty()) {
            claims.start(None, id_binding);
        }
        for (group, listings) in listings.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            for (set, convention) in self.votes[group].conventions(commit.parents.len() > 1) {
                for listing in listings {
                    let under = Some((group, set));
                    let mut place = |row, binding| {
                        Claims::place(&mut claims.spots, Spot { row, binding, under })
                    };
                    let claim = listing.claim(convention, &mut place);
                    claims.with_room(|_| true).files.push(claim);
                }
            }
        }

        let all =
            Vec::from_iter(claims.all.into_iter().map(|claim| Claim::Commit(Box::new(claim))));
        let checked = check::check(readers, &RIGOR, self.quota, &RULES, &all);
        for mut finding in checked.findings {
            let spot = finding.pointer.take().and_then(|pointer| {
                claims.spots.get(pointer.split('/').nth(1)?.parse::<usize>().ok()?)
            });
            let rows = spot.and_then(|spot| spot.row).map_or(0..rows.len(), |row| row..row + 1);
            for notes in &mut notes[rows] {
                let (binding, under) = (spot.map(|it| it.binding), spot.and_then(|it| it.under));
                notes.0.push(Note { finding: finding.clone(), binding, under });
            }
        }
        for Notes(notes) in &mut notes {
            if notes.iter().any(|note| note.finding.code == Code::WrongCommit) {
                notes.retain(|note| note.finding.code == Code::WrongCommit);
            }
        }
        (notes, checked.commits.into_iter().next())
    }

    /// The one of several `commits` that the row's other cells leave.
    pub fn settle(
        &self,
        readers: &mut [Reader<'_>],
        mut commits: Vec<Commit>,
        row: &Row,
        prefix: Prefix,
    ) -> Result<Commit, Box<Finding>> {
        let mut refutations = |commit: &Commit| {
            let (notes, _) = self.examine(readers, commit, &[row]);
            let count = notes[0]
                .certain(|group| self.votes[group].running, |it| it.class == Class::Mismatch);
            if notes[0].0.iter().any(|it| it.finding.code == Code::WrongCommit) {
                usize::MAX
            } else {
                count
            }
        };
        let counts = Vec::from_iter(commits.iter().map(&mut refutations));
        let best = (0..commits.len()).min_by_key(|&at| counts[at]);
        if let Some(best) = best.filter(|_| counts.iter().filter(|&&count| count == 0).count() <= 1)
        {
            return Ok(commits.swap_remove(best));
        }
        Err(Box::new(ambiguous(prefix, &commits)))
    }
}

/// The commits of any clone that `prefix` stands for. There is at least one.
pub(super) fn find_commits(
    readers: &mut [Reader<'_>],
    quota: &Quota,
    prefix: Prefix,
) -> Result<Vec<Commit>, Vec<Finding>> {
    let id = prefix.as_oid().to_owned();
    if prefix.hex_len() == id.kind().len_in_hex() {
        if let Some(commit) = readers.first_mut().and_then(|reader| reader.commit(id).ok()) {
            return Ok(vec![commit]);
        }
        let claim =
            Claim::Commit(Box::new(CommitClaim::of_id(Stated { value: id, at: Place::Root })));
        let findings = check::check(readers, &RIGOR, quota, &RULES, &[claim]).findings;
        return Err(findings.into_iter().map(|it| Finding { pointer: None, ..it }).collect());
    }
    let (digits, mut commits) = (prefix.to_string(), Vec::new());
    for reader in readers.iter_mut() {
        let ids = reader.commits_starting_with(&digits);
        commits.extend(ids.into_iter().filter_map(|id| reader.commit(id).ok()));
    }
    commits.sort_by_key(|commit| commit.id);
    commits.dedup_by_key(|commit| commit.id);
    if !commits.is_empty() {
        return Ok(commits);
    }
    let mut message = format!("the clone has no commit that starts with {digits}");
    if digits.parse::<f64>().is_ok() {
        message += "; a spreadsheet may have turned the id into a number";
    }
    let lacks = readers
        .iter()
        .flat_map(|it| crate::finding::Lack::of_branches_and_tags(it.repo().origin()));
    Err(vec![Finding::new(Code::MissingCommit, message).claimed(digits).lacking(lacks)])
}

fn ambiguous(prefix: Prefix, commits: &[Commit]) -> Finding {
    let message = format!("{prefix} abbreviates {}", counted(commits.len(), "commit"));
    let ids = Vec::from_iter(commits.iter().map(|commit| commit.id.to_string()));
    Finding::new(Code::AmbiguousId, message).claimed(prefix.to_string()).actual(ids)
}

fn has_path(reader: &mut Reader<'_>, commit: &Commit, path: &str) -> bool {
    let parent = commit.parents.first().and_then(|&id| reader.commit(id).ok());
    let mut trees = [commit.tree].into_iter().chain(parent.map(|parent| parent.tree));
    trees.any(|tree| reader.node_at(tree, path.as_bytes()).is_ok_and(|node| node.is_some()))
}

/// The cells of one row.
struct Cells<'a, 'row, 'repo> {
    examiner: &'a Examiner<'a>,
    readers: &'a mut [Reader<'repo>],
    /// The reader of the clone that has the commit.
    home: usize,
    commit: &'a Commit,
    text: &'a CommitText<'a>,
    row: &'row Row,
    /// Among the rows of its commit.
    at: usize,
    notes: &'a mut Notes,
}

impl<'row> Cells<'_, 'row, '_> {
    /// Adds the claim of one cell, or checks it if `claims` has no part for it.
    fn read(&mut self, at: usize, claims: &mut Claims<'row>) {
        let binding = &self.examiner.plan.bindings[at];
        match binding.fact {
            Fact::Parents | Fact::FirstParent => self.parents(at, claims),
            Fact::Contains | Fact::Lacks => self.ancestors(at),
            Fact::Tag => {
                let names = binding.cell(self.row).map(|cell| cell::names(&cell, |_| false));
                for name in names.iter().flatten().filter(|name| !cell::is_missing(name)) {
                    self.notes.add(at, None, check::check_tag(self.readers, self.commit.id, name));
                }
            }
            // `files` reads these, and the repository has led to the clone.
            Fact::Files
            | Fact::FileCount
            | Fact::Additions
            | Fact::Deletions
            | Fact::Path
            | Fact::OldPath
            | Fact::Blob
            | Fact::OldBlob
            | Fact::Mode
            | Fact::OldMode
            | Fact::Change
            | Fact::Repository
            | Fact::None => {}
            Fact::Commit => self.other_id(at),
            Fact::Tree => {
                if let Some(id) = self.value(at, cell::id) {
                    let stated = claims.stated(id, self.at, at);
                    claims.with_room(|it| it.tree.is_none()).tree = Some(stated);
                }
            }
            Fact::Author | Fact::Committer => {
                let parts = self.value(at, cell::person);
                parts
                    .into_iter()
                    .flatten()
                    .enumerate()
                    .for_each(|(part, text)| self.person(at, part, text, claims));
            }
            Fact::AuthorName | Fact::CommitterName | Fact::AuthorEmail | Fact::CommitterEmail => {
                let part =
                    usize::from(matches!(binding.fact, Fact::AuthorEmail | Fact::CommitterEmail));
                self.words(at)
                    .into_iter()
                    .for_each(|text| self.person(at, part, text.trim(), claims));
            }
            Fact::AuthorTime | Fact::CommitterTime => self.time(at),
            Fact::Message | Fact::Subject => {
                if let Some(text) = self.words(at) {
                    let is_made_of = if binding.fact == Fact::Message {
                        git_log::is_message
                    } else {
                        git_log::is_subject
                    };
                    let stated = claims.stated(MessageClaim { text, is_made_of }, self.at, at);
                    claims.with_room(|_| true).messages.push(stated);
                }
            }
            Fact::Patch => {
                if let Some(text) = self.words(at) {
                    self.notes.add(
                        at,
                        None,
                        check::check_applies(&mut self.readers[self.home], self.commit.tree, text),
                    );
                }
            }
        }
    }

    /// The text of a cell, unless it is empty.
    fn words(&mut self, at: usize) -> Option<&'row str> {
        let binding = &self.examiner.plan.bindings[at];
        self.notes
            .parsed(at, &binding.name, binding.text(self.row))
            .filter(|text| !text.trim().is_empty())
    }

    fn value<T>(&mut self, at: usize, parse: impl FnOnce(&'row str) -> Parsed<T>) -> Option<T> {
        let text = self.words(at).filter(|text| !cell::is_missing(text))?;
        self.notes.parsed(at, text, parse(text))
    }

    fn ids(&mut self, at: usize) -> Option<Vec<Prefix>> {
        let cell = self.examiner.plan.bindings[at].cell(self.row)?;
        cell::ids(&cell).iter().map(|word| self.notes.parsed(at, word, cell::id(word))).collect()
    }

    /// Each column with the commit must agree with the one that led to it.
    fn other_id(&mut self, at: usize) {
        let id = self.commit.id;
        if let Some(said) = self.value(at, cell::id).filter(|&said| !check::abbreviates(said, id)) {
            let finding =
                Finding::new(Code::WrongId, format!("the row says {said}, and is of commit {id}"));
            self.notes.add(at, None, [finding.claimed(said.to_string()).actual(id.to_string())]);
        }
    }

    fn parents(&mut self, at: usize, claims: &mut Claims<'row>) {
        let Some(mut ids) = self.ids(at) else { return };
        if self.examiner.plan.bindings[at].fact == Fact::FirstParent {
            let first = self.commit.parents.first();
            let is_true = match (&ids[..], first) {
                ([said], Some(&first)) => check::abbreviates(*said, first),
                (said, first) => said.is_empty() && first.is_none(),
            };
            if !is_true {
                let said = Vec::from_iter(ids.drain(..).map(|id| id.to_string())).join(" ");
                let is = first.map(ObjectId::to_string).unwrap_or_default();
                let message = format!(
                    "the row says {}, the commit's first parent is {}",
                    quoted(&said),
                    quoted(&is)
                );
                self.notes.add(
                    at,
                    None,
                    [Finding::new(Code::WrongParents, message).claimed(said).actual(is)],
                );
            }
            return;
        }
        let stated = claims.stated(ids, self.at, at);
        claims.with_room(|it| it.parents.is_none()).parents = Some(stated);
    }

    fn ancestors(&mut self, at: usize) {
        let is_said_to_contain = self.examiner.plan.bindings[at].fact == Fact::Contains;
        for prefix in self.ids(at).unwrap_or_default() {
            let findings = match find_commits(self.readers, self.examiner.quota, prefix).as_deref()
            {
                Ok([other]) => {
                    let mut ancestry = lock(&self.examiner.known.ancestry);
                    Vec::from_iter(ancestry.check(
                        &mut self.readers[self.home],
                        self.commit.id,
                        other.id,
                        is_said_to_contain,
                    ))
                }
                Ok(several) => vec![ambiguous(prefix, several)],
                Err(findings) => findings.clone(),
            };
            self.notes.add(at, None, findings);
        }
    }

    /// The person whom a binding is about, and whether that is the author.
    fn role(&self, at: usize) -> (Option<&Person<'_>>, bool) {
        use Fact::{Author, AuthorEmail, AuthorName, AuthorTime};
        let is_author = matches!(
            self.examiner.plan.bindings[at].fact,
            Author | AuthorName | AuthorEmail | AuthorTime
        );
        (if is_author { &self.text.author } else { &self.text.committer }.as_ref(), is_author)
    }

    /// `part` is 0 for the name and 1 for the email.
    fn person(&mut self, at: usize, part: usize, said: &'row str, claims: &mut Claims<'row>) {
        let is_stored = |it: &Person<'_>| {
            [&it.name, &it.email][part].as_deref().is_ok_and(|is| is.trim() == said)
        };
        if self.role(at).0.is_some_and(is_stored) {
            return;
        }
        let mailmaps = self
            .examiner
            .known
            .mailmaps
            .get_or_init(|| self.readers.iter_mut().filter_map(Mailmap::of).collect());
        let (person, is_author) = self.role(at);
        if person.is_some_and(|person| mailmaps.iter().any(|map| map.apply(person)[part] == said)) {
            return;
        }
        let stated = claims.stated(said, self.at, at);
        let [name, email] = [0, 1].map(|other| (other == part).then_some(stated));
        let person =
            Some(Stated { value: Some(PersonClaim { name, email, time: None }), at: stated.at });
        match is_author {
            true => claims.with_room(|it| it.author.is_none()).author = person,
            false => claims.with_room(|it| it.committer.is_none()).committer = person,
        }
    }

    fn time(&mut self, at: usize) {
        let Examiner { plan, votes, time_zone, .. } = *self.examiner;
        let parse =
            |text| SpelledTime::parse(text, plan.bindings[at].order).map(|time| (text, time));
        let Some((text, time)) = self.value(at, parse) else { return };
        let actual = self.role(at).0.map(|person| person.time).unwrap_or_default();
        let group = plan.groups.iter().position(|it| matches!(it, Group::Time(own) if *own == at));
        let Some(group) = group.filter(|_| !time.has_zone()) else {
            return self.notes.add(at, None, time.check(text, actual, None, true));
        };
        let utc = TimeZone::UTC;
        for (set, way) in votes[group].ways() {
            let zone = (way == Way::FixedZone).then(|| time_zone.unwrap_or(&utc));
            self.notes.add(
                at,
                Some((group, set)),
                time.check(text, actual, zone, time_zone.is_some()),
            );
        }
    }
}
