//! Revision ranges, and the commits in them.

use super::graph::Behind;
use super::{CommitGraph, IdMap, IdSet, ObjectError, ObjectId, ObjectKind, Reader, RevisionError};

/// The commits that are reachable from some tips and not from others, as `git rev-list` has them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Range {
    pub included: Vec<ObjectId>,
    pub excluded: Vec<ObjectId>,
    /// The ends of each `A...B`, whose shared history is excluded.
    diverged: Vec<[ObjectId; 2]>,
    pub first_parent_only: bool,
}

/// The commits of a range, as far as the clone has them.
#[derive(Debug, Default)]
pub(crate) struct History {
    /// Each commit with its parents. A run of first parents stays together, newest first.
    pub commits: Vec<(ObjectId, Vec<ObjectId>)>,
    /// Where the walk could not go on, so that the range may hold more.
    pub cut_short: Vec<ObjectError>,
    /// Where the walk of excluded commits could not go on, so that the range may hold less.
    pub unexplored: Vec<ObjectError>,
    /// The commits that may lie behind an unexplored one, and so outside the range.
    pub doubtful: IdSet,
}

impl Range {
    /// Whether `word` is more than the name of one revision.
    pub fn is_range(word: &str) -> bool {
        word.contains("..")
            || word.starts_with(['^', '-'])
            || ["^!", "^@", "^-"].iter().any(|mark| word.contains(mark))
    }

    /// Reads several arguments of `git rev-list`, with white space between them.
    pub fn parse(reader: &mut Reader<'_>, text: &str) -> Result<Self, RevisionError> {
        let [mut range, mut negated] = [Self::default(), Self::default()];
        let mut is_negated = false;
        for word in text.split_whitespace() {
            match word {
                "--not" => is_negated = !is_negated,
                "--first-parent" => range.first_parent_only = true,
                _ if !is_negated => range.add(reader, word)?,
                _ if word.contains("...") => return Err(RevisionError::Unsupported(text.into())),
                _ => negated.add(reader, word)?,
            }
        }
        range.included.extend(negated.excluded);
        range.excluded.extend(negated.included);
        Ok(range)
    }

    /// Adds one argument as `git rev-list` reads it.
    pub fn add(&mut self, reader: &mut Reader<'_>, word: &str) -> Result<(), RevisionError> {
        if word.starts_with('-') {
            return self.add_refs(reader, word);
        }
        let mut tip =
            |name: &str| reader.resolve_commit(if name.is_empty() { "HEAD" } else { name });
        if let Some((left, right)) = word.split_once("...") {
            let ends = [tip(left)?, tip(right)?];
            self.included.extend(ends);
            self.diverged.push(ends);
        } else if let Some((from, to)) = word.split_once("..") {
            let (from, to) = (tip(from)?, tip(to)?);
            self.excluded.push(from);
            self.included.push(to);
        } else if let Some(name) = word.strip_prefix('^') {
            self.excluded.push(tip(name)?);
        } else if let Some((name, parent)) = word.split_once("^-") {
            let (from, to) = (tip(&format!("{name}^{parent}"))?, tip(name)?);
            self.excluded.push(from);
            self.included.push(to);
        } else if let Some(name) = word.strip_suffix("^!") {
            let id = tip(name)?;
            self.included.push(id);
            self.excluded.extend(reader.commit(id)?.parents);
        } else if let Some(name) = word.strip_suffix("^@") {
            let id = tip(name)?;
            self.included.extend(reader.commit(id)?.parents);
        } else {
            self.included.push(tip(word)?);
        }
        Ok(())
    }

    fn add_refs(&mut self, reader: &mut Reader<'_>, option: &str) -> Result<(), RevisionError> {
        let glob = glob_of(option).ok_or_else(|| RevisionError::Unsupported(option.into()))?;
        let refs = reader.repo().refs()?;
        let mut names: Vec<_> = refs.matching(&glob).collect();
        if option == "--all" {
            // Stashes and replacements are private to a clone, and no part of its history.
            names.retain(|name| *name != "refs/stash" && !name.starts_with("refs/replace/"));
            names.insert(0, "HEAD");
        }
        for name in names {
            let Some(id) = refs.try_id(name)? else { continue };
            match reader.peel_to_commit(id) {
                Ok(id) => self.included.push(id),
                // A tag may name a tree or a blob.
                Err(ObjectError::WrongKind { expected: ObjectKind::Commit, .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Like [`Self::history`] for one of many ranges, which share `graph`, though in another order.
    pub fn history_in(
        &self,
        graph: &mut CommitGraph,
        mut parents_of: impl FnMut(ObjectId) -> Result<Vec<ObjectId>, ObjectError>,
    ) -> History {
        let included = self.included.iter().map(|&id| (id, Behind::default()));
        let excluded = self.excluded.iter().map(|&id| (id, Behind::EXCLUDED));
        let sides = [true, false].map(|left| Behind { left, right: !left });
        let ends = self.diverged.iter().flat_map(|ends| ends.iter().copied().zip(sides));
        let tips: Vec<_> = included.chain(excluded).chain(ends).collect();
        let is_simple = !self.first_parent_only && self.diverged.len() <= 1;
        if !is_simple || tips.iter().any(|&(id, _)| graph.add(id, &mut parents_of).is_err()) {
            return self.history(parents_of);
        }
        History { commits: graph.walk(tips), ..History::default() }
    }

    /// Lists the range. `parents_of` lets a caller answer from commits that it has read already.
    pub fn history(
        &self,
        mut parents_of: impl FnMut(ObjectId) -> Result<Vec<ObjectId>, ObjectError>,
    ) -> History {
        let mut ancestry = |tips: &[ObjectId], most_parents: usize, seen: &mut IdSet| {
            let mut history = History::default();
            let mut pending: Vec<_> = tips.iter().rev().copied().collect();
            while let Some(id) = pending.pop() {
                if !seen.insert(id) {
                    continue;
                }
                match parents_of(id) {
                    Ok(parents) => {
                        pending.extend(parents.iter().take(most_parents).rev());
                        history.commits.push((id, parents));
                    }
                    Err(error) => history.cut_short.push(error),
                }
            }
            history
        };

        let mut seen = IdSet::default();
        let mut excluded = vec![ancestry(&self.excluded, usize::MAX, &mut seen)];
        for ends in &self.diverged {
            let [left, right] = ends.map(|end| {
                let mut reachable = IdSet::default();
                excluded.push(ancestry(&[end], usize::MAX, &mut reachable));
                reachable
            });
            seen.extend(left.intersection(&right));
        }
        let most_parents = if self.first_parent_only { 1 } else { usize::MAX };
        let mut history = ancestry(&self.included, most_parents, &mut seen);
        history.unexplored = excluded.iter().flat_map(|walk| walk.cut_short.clone()).collect();
        if !history.unexplored.is_empty() {
            history.doubtful = history.doubtful_given(&excluded);
        }
        history
    }
}

/// The glob for the full names of the refs that an option of `git rev-list` selects.
fn glob_of(option: &str) -> Option<String> {
    let (name, pattern) = option.split_once('=').unwrap_or((option, "*"));
    let prefix = match name {
        "--all" if option == name => "refs/",
        "--branches" => "refs/heads/",
        "--remotes" => "refs/remotes/",
        "--tags" => "refs/tags/",
        "--glob" if pattern.starts_with("refs/") => "",
        "--glob" if option != name => "refs/",
        _ => return None,
    };
    let glob = format!("{prefix}{pattern}");
    if pattern.contains(['*', '?', '[']) {
        return Some(glob);
    }
    // A pattern without a wildcard names a directory.
    Some(format!("{}/*", glob.strip_suffix('/').unwrap_or(&glob)))
}

impl History {
    /// Only a commit that descends from an unexplored one is sure not to be its ancestor.
    fn doubtful_given(&self, excluded: &[Self]) -> IdSet {
        let mut children: IdMap<ObjectId, Vec<ObjectId>> = IdMap::default();
        for (id, parents) in excluded.iter().chain([self]).flat_map(|walk| &walk.commits) {
            parents.iter().for_each(|&parent| children.entry(parent).or_default().push(*id));
        }
        let ids = || self.commits.iter().map(|(id, _)| *id);
        let mut doubtful = IdSet::default();
        for error in &self.unexplored {
            let (mut descendants, mut pending) = (IdSet::default(), vec![error.id()]);
            while let Some(id) = pending.pop() {
                let children = children.get(&id).into_iter().flatten();
                pending.extend(children.filter(|&&child| descendants.insert(child)));
            }
            doubtful.extend(ids().filter(|id| !descendants.contains(id)));
            if doubtful.len() == self.commits.len() {
                break;
            }
        }
        doubtful
    }
}
