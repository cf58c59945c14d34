//! Counts of added and deleted lines.
//!
//! A count is proven if a patch or one of Git's algorithms gives it, and false if no diff could.

use super::{Comparison, Meant, Read};
use crate::claim::{ChangeKind, LinesClaim, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, Algorithm, LineCounts};
use crate::git::{AttributeFiles, attribute_files_above, attributes_at};
use crate::repo::{Node, ObjectId};

/// What is known of the two sides of one change.
#[derive(Clone, Copy, Default)]
pub(super) struct Measured {
    is_binary: Option<bool>,
    /// By algorithm. The inner `None` says that it takes too long.
    counts: [Option<Option<LineCounts>>; Algorithm::ALL.len()],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    File,
    Commit,
}

/// Which files a tool has counted.
#[derive(Clone, Copy)]
struct View {
    /// The tree whose attributes say which files are binary.
    attributes: Option<ObjectId>,
    skips_uncounted: bool,
    /// Whether the counts that are proven for single files stand for them.
    trusts_entries: bool,
}

impl Comparison<'_, '_, '_> {
    /// Checks the sum of the counts of `changes`, and returns it if it is proven.
    pub(super) fn lines(
        &mut self,
        claim: &LinesClaim<'_>,
        changes: &[Meant],
        scope: Scope,
    ) -> Option<LineCounts> {
        let first = claim.parts().next()?;
        self.prove_lines(claim, changes, scope).unwrap_or_else(|error| {
            let finding = self.lacking_blobs(error, changes.iter().flat_map(|it| [it.old, it.new]));
            self.report(finding.at(first.at));
            None
        })
    }

    fn prove_lines(
        &mut self,
        claim: &LinesClaim<'_>,
        changes: &[Meant],
        scope: Scope,
    ) -> Read<Option<LineCounts>> {
        let plain = View { attributes: None, skips_uncounted: false, trusts_entries: false };
        let mut views = vec![View { trusts_entries: true, ..plain }];
        if changes.iter().any(|change| change.may_be_uncounted) {
            views.push(View { trusts_entries: true, skips_uncounted: true, ..plain });
        }
        views.extend([plain, View { attributes: Some(self.new_tree), ..plain }]);

        let (mut sums, mut at) = (Vec::new(), 0);
        while let Some(&view) = views.get(at) {
            for algorithm in Algorithm::ALL {
                let Some(sum) = self.sum(changes, view, algorithm)? else { continue };
                if stated_parts(claim, sum).all(|(said, is)| said.value == is) {
                    return Ok(Some(sum));
                }
                sums.push((view.trusts_entries, algorithm, sum));
            }
            at += 1;
            // `git log` takes the attributes of the work tree, whichever commit it shows.
            if view.attributes == Some(self.new_tree)
                && let Some(head) = self.tree_of_head()
                && head != self.new_tree
            {
                views.push(View { attributes: Some(head), ..plain });
            }
        }

        let by_git =
            sums.iter().find(|&&(trusts, algorithm, _)| !trusts && algorithm == Algorithm::Myers);
        let by_git = by_git.map(|&(.., sum)| sum).unwrap_or_default();
        let is_possible = self.could_be_a_diff(claim, by_git, changes, scope)?;
        // Blame the parts that the nearest count does not explain.
        let misses = |sum| stated_parts(claim, sum).filter(|(said, is)| said.value != *is);
        let counts = [by_git].into_iter().chain(sums.iter().map(|&(.., sum)| sum));
        let nearest = counts.min_by_key(|&sum| misses(sum).count());
        for (said, is) in misses(nearest.unwrap_or(by_git)) {
            let says = format!("the {} says {}, Git counts {is}", self.rules.unit, said.value);
            let (code, why) = match is_possible {
                true => (Code::UnprovenCount, "; only another diff algorithm could give that"),
                false => (Code::WrongCount, ", and no diff could give these counts"),
            };
            let finding = Finding::new(code, says + why);
            self.report(finding.at(said.at).claimed(said.value).actual(is));
        }
        Ok(None)
    }

    fn sum(
        &mut self,
        changes: &[Meant],
        view: View,
        algorithm: Algorithm,
    ) -> Read<Option<LineCounts>> {
        let mut sum = LineCounts::default();
        let is_counted = |change: &&Meant| !(view.skips_uncounted && change.may_be_uncounted);
        for change in changes.iter().filter(is_counted) {
            let counts = match change.proven.filter(|_| view.trusts_entries) {
                Some(proven) => Some(proven),
                None => self.count(change, view.attributes, algorithm)?,
            };
            let Some(counts) = counts else { return Ok(None) };
            sum += counts;
        }
        Ok(Some(sum))
    }

    /// The counts of one change, which are 0 and 0 for a binary file.
    fn count(
        &mut self,
        change: &Meant,
        attributes: Option<ObjectId>,
        algorithm: Algorithm,
    ) -> Read<Option<LineCounts>> {
        if change.keeps_content() {
            return Ok(Some(LineCounts::default()));
        }
        let path = &self.files[change.at].path;
        let by_attribute =
            attributes.map(|tree| self.is_binary_by_attribute(tree, path)).transpose()?.flatten();
        let sides = [change.old, change.new];
        let mut measured = self.measured(sides);
        let counts = &mut measured.counts[algorithm as usize];
        if by_attribute.or(measured.is_binary) != Some(true) && counts.is_none() {
            let [old, new] = self.contents(change)?;
            measured.is_binary = Some(diff::is_binary(&old) || diff::is_binary(&new));
            if by_attribute.or(measured.is_binary) == Some(false) {
                *counts = Some(diff::count_lines(&old, &new, algorithm));
            }
            self.measured.insert(sides, measured);
        }
        Ok(match by_attribute.or(measured.is_binary) {
            Some(true) => Some(LineCounts::default()),
            _ => measured.counts[algorithm as usize].flatten(),
        })
    }

    /// What this comparison knows of a change, or else what was counted ahead of it.
    fn measured(&self, sides: [Option<Node>; 2]) -> Measured {
        if let Some(&measured) = self.measured.get(&sides) {
            return measured;
        }
        let mut measured = Measured::default();
        let counted = self.checker.reader.counted_lines();
        if let Some(&shortest) = diff::blob_pair(sides).and_then(|blobs| counted.get(&blobs)) {
            measured.is_binary = Some(shortest.is_none());
            measured.counts[Algorithm::Minimal as usize] =
                shortest.map(|[additions, deletions]| Some(LineCounts { additions, deletions }));
        }
        measured
    }

    pub(super) fn tree_of_head(&mut self) -> Option<ObjectId> {
        let head = self.checker.reader.resolve("HEAD").ok()?;
        self.checker.reader.peel_to_tree(head).ok()
    }

    pub(super) fn is_binary_by_attribute(
        &mut self,
        tree: ObjectId,
        path: &[u8],
    ) -> Read<Option<bool>> {
        let mut files = AttributeFiles::default();
        for (directory, file) in attribute_files_above(self.checker.reader, tree, path)? {
            if file.mode.is_regular_file() {
                files.insert(directory, Some(self.checker.reader.blob(file.id)?.data.into()));
            }
        }
        Ok(attributes_at(path, false, &files).and_then(|attributes| attributes.is_binary))
    }

    /// Every diff adds as many more lines than it deletes as the files grow. It adds at least as many
    /// as the shortest diff, and at most all.
    fn could_be_a_diff(
        &mut self,
        claim: &LinesClaim<'_>,
        by_git: LineCounts,
        changes: &[Meant],
        scope: Scope,
    ) -> Read<bool> {
        let has_removal =
            changes.iter().any(|it| matches!(it.kind, ChangeKind::Delete | ChangeKind::Rename));
        let (mut fewest, mut most) = (0, 0);
        for change in changes {
            let [old, new] = self.contents(change)?;
            if diff::is_binary(&old) || diff::is_binary(&new) {
                continue;
            }
            most += diff::line_count(&new);
            // Another tool may have found a better source for an added file.
            if scope == Scope::File || change.kind == ChangeKind::Modify || !has_removal {
                let shortest = self.count(change, None, Algorithm::Minimal)?;
                fewest += shortest.map_or(0, |counts| counts.additions);
            }
        }
        let growth = i128::from(by_git.additions) - i128::from(by_git.deletions);
        let twice = |part: Option<Stated<'_, u64>>, factor, plus| {
            part.map(|it| factor * i128::from(it.value) + plus)
        };
        let doubled = [
            twice(claim.additions, 2, 0),
            twice(claim.deletions, 2, 2 * growth),
            twice(claim.total, 1, growth),
        ];
        let mut doubled = doubled.into_iter().flatten();
        let additions = doubled.next().unwrap_or_default();
        Ok(additions % 2 == 0
            && doubled.all(|other| other == additions)
            && (i128::from(fewest)..=i128::from(most)).contains(&(additions / 2)))
    }
}

/// Each part of `claim` that is stated, with its value in `counts`.
fn stated_parts<'a>(
    claim: &LinesClaim<'a>,
    counts: LineCounts,
) -> impl Iterator<Item = (Stated<'a, u64>, u64)> + use<'a> {
    let LineCounts { additions, deletions } = counts;
    let said = [claim.additions, claim.deletions, claim.total].into_iter();
    said.zip([additions, deletions, additions + deletions])
        .filter_map(|(said, is)| Some((said?, is)))
}
