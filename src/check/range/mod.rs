//! A comparison or a push: the history between two commits, and the files that differ.

mod divergence;

use self::divergence::{Depth, Divergence, Graph, Walk};
use super::Checker;
use crate::claim::{Extent, PageSize, Place, RangeClaim, Stated};
use crate::finding::{Code, Examined, Finding, Lack};
use crate::repo::{IdMap, IdSet, ObjectId};
use crate::text::{counted, grouped, quoted};

/// The second walk is only for what the first refutes.
const DEPTHS: [Depth; 2] = [Depth::Needed, Depth::Certain];

type Commits<'a> = Stated<'a, Vec<Stated<'a, ObjectId>>>;

impl Checker<'_, '_> {
    pub(super) fn range(&mut self, claim: &RangeClaim<'_>) {
        let (head, base) = (self.end(claim.head), claim.base.map(|base| self.end(base)));
        let Some(head) = head else { return };
        self.examined = Examined::Yes;
        if let Some(said) = claim.head_commit.filter(|said| said.value != head) {
            self.wrong_range(said, &format!("is the head, which is {head}"));
        }
        let Some(base) = base else {
            return claim
                .commits
                .iter()
                .for_each(|commits| self.newest_commits(commits, claim.extent, head));
        };
        let Some(base) = base else { return };

        let mut merge_bases = None;
        self.first_that_holds(DEPTHS, |this, depth| {
            match Walk::new(this.reader, [base], head, depth).into_divergence() {
                Ok(divergence) => {
                    this.compare_divergence(claim, &divergence);
                    merge_bases = Some(divergence.merge_bases);
                }
                Err(error) => {
                    this.report(Finding::from(&error).cutting_range_short().at(claim.head.at));
                }
            }
        });
        let (Some(files), Some(mut starts)) = (&claim.files, merge_bases) else { return };
        if let Some(said) = claim.merge_base.filter(|said| starts.contains(&said.value)) {
            starts = vec![said.value];
        } else if starts.is_empty() || claim.may_be_direct && !starts.contains(&base) {
            starts.push(base);
        }
        self.first_that_holds(starts, |this, start| {
            match [start, head].map(|id| this.reader.peel_to_tree(id)) {
                [Ok(old), Ok(new)] => {
                    this.files_between(old, new, [files].into_iter(), claim.head.at);
                }
                [Err(error), _] | [_, Err(error)] => this.report_subject(&error, claim.head.at),
            }
        });
    }

    fn end(&mut self, id: Stated<'_, ObjectId>) -> Option<ObjectId> {
        self.reader.peel_to_commit(id.value).map_err(|it| self.report_subject(&it, id.at)).ok()
    }

    fn wrong_range(&mut self, Stated { value: id, at }: Stated<'_, ObjectId>, what: &str) {
        let message = format!("the {} says that {id} {what}", self.rules.unit);
        self.report(Finding::new(Code::WrongRange, message).at(at).claimed(id.to_string()));
    }

    /// Without a base, nothing says where a list should end. It must still lead there from the head.
    fn newest_commits(&mut self, commits: &Commits<'_>, extent: Extent, head: ObjectId) {
        let first = self.findings.len();
        let mut unreached = IdSet::default();
        for &id in commits.value.iter().filter(|id| !unreached.insert(id.value)) {
            self.wrong_range(id, "is in the list twice");
        }
        if matches!(extent, Extent::Paged { cap, .. } if cap == Some(commits.value.len())) {
            return self.capped_commits(commits, &unreached, head);
        }
        self.in_history(commits, head);
        if extent == Extent::Some || self.findings.len() > first {
            return;
        }
        let mut pending = vec![head];
        while let Some(id) = pending.pop() {
            if unreached.remove(&id) {
                match self.reader.commit(id) {
                    Ok(commit) => pending.extend(commit.parents),
                    Err(error) => return self.report_subject(&error, commits.at),
                }
            }
        }
        if let Some(id) = commits.value.iter().rfind(|id| unreached.contains(&id.value)) {
            let (unit, id) = (self.rules.unit, id.value);
            let message = format!("the {unit} lists {id}, but not all from there to {head}");
            self.report(Finding::new(Code::WrongRange, message).at(commits.at));
        }
    }

    /// A list at its cap may lack the newest commits or the oldest, and none between its own.
    fn capped_commits(&mut self, commits: &Commits<'_>, listed: &IdSet, head: ObjectId) {
        self.first_that_holds(DEPTHS, |this, depth| {
            let Some(history) = this.history_with(commits, head, depth) else { return };
            if let Some(hole) = holes(listed, &history).into_iter().min() {
                let unit = this.rules.unit;
                let message =
                    format!("the {unit} leaves out {hole}, which is between two that it lists");
                this.report(Finding::new(Code::WrongRange, message).at(commits.at));
            }
        });
    }

    pub(super) fn in_history(&mut self, commits: &Commits<'_>, head: ObjectId) {
        self.first_that_holds(DEPTHS, |this, depth| drop(this.history_with(commits, head, depth)));
    }

    /// The history of `head` as far back as `commits`. Reports those that it does not have.
    fn history_with(
        &mut self,
        commits: &Commits<'_>,
        head: ObjectId,
        depth: Depth,
    ) -> Option<Graph> {
        let ids = commits.value.iter().map(|id| id.value);
        let (history, gap) = Walk::new(self.reader, ids, head, depth).into_history();
        let absent =
            Vec::from_iter(commits.value.iter().filter(|id| !history.contains_key(&id.value)));
        if absent.is_empty() {
            return Some(history);
        } else if let Some(error) = gap {
            self.report(Finding::from(&error).cutting_range_short().at(commits.at));
            return None;
        }
        for &id in absent {
            self.wrong_range(id, &format!("is in the history of {head}, and it is not"));
        }
        None
    }

    /// Reports `what` a push says at `at`, which holds only for a tag, unless the clone has that tag.
    fn require_tag(&mut self, tag: &str, what: &str, at: Place<'_>) {
        if !self.reader.repo().refs().is_ok_and(|refs| refs.id(tag).is_some()) {
            let message =
                format!("only the push of a tag may {what}, and the clone has no {}", quoted(tag));
            let lack = Lack::of_ref(self.reader.repo().origin(), tag);
            self.report(Finding::new(Code::UnprovenValue, message).at(at).lacking(lack));
        }
    }

    fn compare_divergence(&mut self, claim: &RangeClaim<'_>, divergence: &Divergence) {
        let Divergence { ahead, behind, merge_bases } = divergence;
        let unit = self.rules.unit;
        if let Some(said) = claim.merge_base.filter(|said| !merge_bases.contains(&said.value)) {
            let actual =
                merge_bases.first().map_or("there is none".into(), |id| format!("{id} is"));
            self.wrong_range(said, &format!("is the merge base, but {actual}"));
        }
        for (counts, is_so, actual, side) in [
            (&claim.ahead[..], claim.is_ahead, ahead.len(), "ahead of"),
            (claim.behind.as_slice(), claim.is_behind, *behind, "behind"),
        ] {
            let is = format!("the head is {} {side} the base", counted(actual, "commit"));
            for said in counts.iter().filter(|said| said.value != actual as u64) {
                let message = format!("the {unit} says {}, {is}", said.value);
                self.refute(Code::WrongCount, *said, actual, message);
            }
            if let Some(said) = is_so.filter(|said| said.value != (actual > 0)) {
                if let Some(tag) = claim.tag {
                    self.require_tag(tag.value, "say this", said.at);
                    continue;
                }
                let message = format!("{is}, and the {unit} says otherwise");
                self.report(Finding::new(Code::WrongRange, message).at(said.at));
            }
        }

        let Some(commits) = &claim.commits else { return };
        let mut listed = IdSet::default();
        for &id in &commits.value {
            if !ahead.contains_key(&id.value) {
                self.wrong_range(id, "is between the base and the head, and it is not");
            } else if !listed.insert(id.value) {
                self.wrong_range(id, "is between the base and the head twice");
            }
        }
        if let Some(tag) = claim.tag.filter(|_| commits.value.is_empty() && !ahead.is_empty()) {
            self.require_tag(tag.value, "list no commits", commits.at);
        } else if listed.len() < ahead.len() {
            self.unlisted_commits(claim.extent, commits.at, &listed, ahead);
        }
    }

    /// Servers do not say in which order they list commits, so a page is known only by its
    /// length, and by having no hole.
    fn unlisted_commits(&mut self, extent: Extent, list: Place<'_>, listed: &IdSet, all: &Graph) {
        let len = listed.len();
        let lists = format!("this lists {} of {} commits", grouped(len), grouped(all.len()));
        let is_page =
            |size: usize| len > 0 && (len == size || Some(len) == all.len().checked_rem(size));
        let partial = match extent {
            Extent::Some => return,
            Extent::EmptyAfter(earlier) if all.len() <= earlier => return,
            Extent::Paged { size, cap }
                if cap == Some(len) || matches!(size, PageSize::Exactly(size) if is_page(size)) =>
            {
                let message = format!("{lists}, as the server's limits allow");
                Some(Finding::new(Code::PartialList, message))
            }
            Extent::Paged { size: PageSize::Usually(_), .. } if len > 0 => {
                let message = format!("{lists}: it was cut short, or is a page");
                let hint = "store the response under its URL, whose per_page then says which";
                Some(Finding::new(Code::UnknownPageSize, message).hint(hint))
            }
            _ => None,
        };
        let mut missing = match partial {
            Some(_) => Vec::from_iter(holes(listed, all)),
            None => all.keys().filter(|id| !listed.contains(*id)).copied().collect(),
        };
        if missing.is_empty() {
            return self.report_all(partial.map(|finding| finding.at(list)));
        }
        missing.sort();
        let (unit, first) = (self.rules.unit, missing[0]);
        let message = format!("{lists}: the {unit} leaves out {first}, which it should have");
        let missing = Vec::from_iter(missing.iter().take(100).map(|id| id.to_string()));
        self.report(Finding::new(Code::WrongRange, message).at(list).actual(missing));
    }
}

/// Commits of `all` that are not listed, though a walk from the head meets one of them between two
/// that are. A walk may reach a commit through any one of its children, as Git does if times are
/// out of order.
fn holes(listed: &IdSet, all: &Graph) -> IdSet {
    let mut children: IdMap<ObjectId, Vec<ObjectId>> = IdMap::default();
    for (&id, parents) in all {
        parents.iter().for_each(|&parent| children.entry(parent).or_default().push(id));
    }
    // Find the unlisted commits that every walk meets after some listed one.
    let (mut later, mut pending) = (IdSet::default(), Vec::from_iter(listed));
    let mut children_passed: IdMap<ObjectId, usize> = IdMap::default();
    while let Some(id) = pending.pop() {
        for parent in all.get(id).into_iter().flatten().filter(|id| !listed.contains(*id)) {
            let passed = children_passed.entry(*parent).or_default();
            *passed += 1;
            if *passed == children[parent].len() {
                later.insert(*parent);
                pending.push(parent);
            }
        }
    }
    let of_listed = listed.iter().filter_map(|id| children.get(id));
    of_listed.filter(|ids| ids.iter().all(|id| later.contains(id))).flatten().copied().collect()
}
