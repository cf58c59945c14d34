//! Turns the cells of rows into claims, and checks those against the rows' commit.

mod commit;
pub(super) mod files;
mod printed;
mod restate;

use jiff::tz::TimeZone;

use self::commit::Cells;
use self::files::{Reading, Sides};
pub(super) use self::printed::explicit;
use self::restate::restate;
use super::columns::{Fact, Plan};
use super::conventions::{Note, Notes, Under, Vote};
use super::row::Row;
use crate::check::{
    self, Known, MAX_FINDINGS, Quota, Rigor, SeenCommit, Subject, ambiguous, git_log,
};
use crate::claim::{Claim, CommitClaim, FactClaim, Place, Prefix, Renames, SingleRefClaim, Stated};
use crate::finding::{Class, Code, Finding, Part};
use crate::repo::{Commit, ObjectId, Reader};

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
#[derive(Clone, Copy, Default)]
struct Spot {
    row: Option<usize>,
    binding: usize,
    under: Under,
    /// For a group of files: the [`Reading`] among whose rows `row` is.
    reading: Option<usize>,
}

/// The claims about one commit. A fact with several columns takes several of them.
struct Claims<'a> {
    id: ObjectId,
    all: Vec<CommitClaim<'a>>,
    facts: Vec<Stated<'static, FactClaim<'a>>>,
    /// The full names of refs that are said to point to it.
    refs: Vec<Stated<'static, String>>,
    spots: Vec<Spot>,
}

impl<'a> Claims<'a> {
    fn place(&mut self, row: Option<usize>, binding: usize, under: Under) -> Place<'static> {
        self.place_of(Spot { row, binding, under, reading: None })
    }

    fn place_of(&mut self, spot: Spot) -> Place<'static> {
        self.spots.push(spot);
        Place::Cell(self.spots.len() - 1)
    }

    fn stated<T>(&mut self, value: T, row: usize, binding: usize) -> Stated<'static, T> {
        Stated { value, at: self.place(Some(row), binding, None) }
    }

    fn add_fact(&mut self, value: FactClaim<'a>, row: usize, binding: usize, under: Under) {
        let at = self.place(Some(row), binding, under);
        self.facts.push(Stated { value, at });
    }

    /// Starts the claims of a row, whose commit is in the column of `binding`.
    fn start(&mut self, row: Option<usize>, binding: usize) {
        let at = self.place(row, binding, None);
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
        let is_home = |reader: &Reader<'_>| readers.len() == 1 || reader.holds(commit.id);
        let home = readers.iter().position(is_home).unwrap_or(0);
        readers[home].know_commit(commit);
        let text = git_log::read_commit(commit);
        let mut notes = Vec::from_iter(rows.iter().map(|_| Notes::default()));

        let mut sides = Sides::of(&mut readers[home], commit);
        let mut readings = Vec::new();
        for (group, vote) in self.votes.iter().enumerate() {
            readings.extend(Reading::all(self.plan, group, vote.running, rows, &mut sides));
        }
        let mut conventions = Vec::new();
        for (at, reading) in readings.iter_mut().enumerate() {
            if reading.listings.is_empty() {
                continue;
            }
            reading.note_separators();
            for (ways, convention) in Vote::conventions(reading.ways, commit.parents.len() > 1) {
                if convention.renames == Renames::NotDetected {
                    reading.note_renames(ways);
                }
                conventions.push((at, ways, convention));
            }
        }

        let (all, facts, refs, spots) = Default::default();
        let mut claims = Claims { id: commit.id, all, facts, refs, spots };
        let id_binding = self.plan.with(Fact::Commit).next().map_or(0, |(at, _)| at);
        let Self { known, quota, .. } = *self;
        let mut subject = Subject { readers, home, known, quota, commit, text: &text };
        for (at, (&row, notes)) in rows.iter().zip(&mut notes).enumerate() {
            claims.start(Some(at), id_binding);
            let mut cells = Cells { examiner: self, subject: &mut subject, row, at, notes };
            (0..self.plan.bindings.len()).for_each(|binding| cells.read(binding, &mut claims));
        }
        if !conventions.is_empty() {
            claims.start(None, id_binding);
        }
        for (at, ways, convention) in conventions {
            let (under, reading) = (Some((readings[at].group, ways)), Some(at));
            for listing in &readings[at].listings {
                let mut place =
                    |row, binding| claims.place_of(Spot { row, binding, under, reading });
                let claim = listing.claim(convention, &mut place);
                claims.with_room(|_| true).files.push(claim);
            }
        }

        let Claims { all, facts, refs, spots, .. } = claims;
        let of_facts = subject.check(&facts);
        let mut all = Vec::from_iter(all.into_iter().map(|claim| Claim::Commit(Box::new(claim))));
        all.extend(refs.iter().map(|&Stated { ref value, at }| {
            let (name, id) = (Stated { value: &**value, at }, Stated { value: commit.id, at });
            Claim::Ref(SingleRefClaim::new(name, id))
        }));
        let checked =
            check::check(subject.readers, &Rigor::default(), quota, &git_log::RULES, &all);
        drop(all);
        for mut finding in of_facts.into_iter().chain(checked.findings) {
            let spot = match std::mem::take(&mut finding.place.part) {
                Part::Cell(number) => spots.get(number),
                _ => None,
            };
            let Spot { row, under, reading, .. } = spot.copied().unwrap_or_default();
            let binding = spot.map(|spot| spot.binding);
            let notes = reading.map_or(&mut notes, |at| &mut readings[at].notes);
            let rows = row.map_or(0..notes.len(), |row| row..row + 1);
            for notes in &mut notes[rows] {
                notes.0.push(Note { finding: finding.clone(), binding, under });
            }
        }
        self.hand_out(readings, &mut notes);
        for (Notes(notes), row) in notes.iter_mut().zip(rows) {
            if notes.iter().any(|note| note.finding.code == Code::WrongCommit) {
                notes.retain(|note| note.finding.code == Code::WrongCommit);
            }
            for Note { finding, binding, .. } in notes {
                if let Some(at) = *binding {
                    restate(finding, &self.plan.bindings[at], row, &subject);
                }
            }
        }
        (notes, checked.commits.into_iter().next())
    }

    /// Gives each row what was found in the rows that stood for it.
    fn hand_out(&self, readings: Vec<Reading>, notes: &mut [Notes]) {
        for Reading { notes: found, places, .. } in readings {
            // Many rows may repeat one long and false list.
            let count: usize = places.iter().map(|&place| found[place].0.len()).sum();
            if count > MAX_FINDINGS {
                self.quota.take(count);
                return;
            }
            for (Notes(notes), place) in notes.iter_mut().zip(places) {
                notes.extend_from_slice(&found[place].0);
            }
        }
    }

    /// How many findings would stand against `row`, if its id were that of `commit`.
    pub fn refutations(&self, readers: &mut [Reader<'_>], commit: &Commit, row: &Row) -> usize {
        let notes = self.examine(readers, commit, &[row]).0.remove(0);
        if notes.0.iter().any(|note| note.finding.code == Code::WrongCommit) {
            return usize::MAX;
        }
        notes.certain(self.votes, |finding| finding.class == Class::Mismatch)
    }

    /// The one of several `commits` that the row's other cells leave.
    pub fn settle(
        &self,
        readers: &mut [Reader<'_>],
        mut commits: Vec<Commit>,
        row: &Row,
        prefix: Prefix,
    ) -> Result<Commit, Vec<Finding>> {
        if commits.len() == 1 {
            return Ok(commits.remove(0));
        }
        let counts = commits.iter().map(|commit| self.refutations(readers, commit, row));
        let counts = Vec::from_iter(counts);
        let unrefuted = counts.iter().filter(|&&count| count == 0).count();
        let best = (0..commits.len()).min_by_key(|&at| counts[at]).filter(|_| unrefuted <= 1);
        best.map(|at| commits.swap_remove(at)).ok_or_else(|| vec![ambiguous(prefix, &commits)])
    }
}
