//! Which commit changed a path last.

use std::collections::hash_map::{Entry, HashMap};

use crate::check::Checker;
use crate::claim::{LastChange, Stated};
use crate::finding::{Code, Finding};
use crate::repo::{IdSet, Node, ObjectError, ObjectId};
use crate::text::quoted;

impl Checker<'_, '_> {
    /// Checks that each commit is in the history of `revision`, and made its path what it is there.
    pub(super) fn last_changes(&mut self, claims: &[LastChange<'_>], revision: ObjectId) {
        let Some(first) = claims.first() else { return };
        let head = match self.reader.peel_to_commit(revision) {
            Ok(head) => head,
            Err(error) => return self.report_subject(&error, first.commit.at),
        };
        let (mut made, findings) = (Vec::new(), self.findings.len());
        for claim @ &LastChange { path, commit: Stated { value: id, at } } in claims {
            match self.makes(id, path, head) {
                Ok(true) => made.push(claim),
                Ok(false) => self.not_last(claim),
                // The claim about that commit itself has the finding.
                Err(_) if !self.reader.has(id) => {}
                Err(error) => self.report_subject(&error, at),
            }
        }
        let commits = Vec::from_iter(made.iter().map(|claim| claim.commit));
        self.in_history(&Stated { value: commits, at: first.commit.at }, head);
        if self.findings.len() > findings {
            return;
        }
        let mut known = HashMap::new();
        for claim in made {
            match self.stays_since(claim, head, &mut known) {
                Ok(true) => {}
                Ok(false) => self.not_last(claim),
                Err(error) => self.report_subject(&error, claim.commit.at),
            }
        }
    }

    fn not_last(
        &mut self,
        &LastChange { path, commit: Stated { value: id, at } }: &LastChange<'_>,
    ) {
        let (unit, path) = (self.rules.unit, quoted(path));
        let message = format!("the {unit} says that {id} changed {path} last, and it did not");
        self.report(Finding::new(Code::WrongCommit, message).at(at).claimed(id.to_string()));
    }

    /// Whether some line of commits from `head` back to the claimed one never changes the path.
    /// `known` has each commit's parents and its tree of the directory that a listing's paths share.
    fn stays_since(
        &mut self,
        claim: &LastChange<'_>,
        head: ObjectId,
        known: &mut HashMap<ObjectId, (Vec<ObjectId>, Option<ObjectId>)>,
    ) -> Result<bool, ObjectError> {
        let (directory, name) = claim.path.rsplit_once('/').unwrap_or(("", claim.path));
        let wanted = self.node_in(head, claim.path)?;
        let (mut pending, mut seen, mut same_trees) =
            (vec![head], IdSet::default(), IdSet::default());
        let mut gap = None;
        while let Some(id) = pending.pop() {
            if id == claim.commit.value {
                return Ok(true);
            }
            let (parents, tree) = match known.entry(id) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => match self.parents_and_tree(id, directory) {
                    Ok(found) => entry.insert(found),
                    // Another line may yet lead there.
                    Err(error) => {
                        gap = Some(error);
                        continue;
                    }
                },
            };
            if let Some(tree) = *tree
                && (same_trees.contains(&tree)
                    || self.reader.child(tree, name.as_bytes())? == wanted)
            {
                same_trees.insert(tree);
                pending.extend(parents.iter().rev().filter(|&&parent| seen.insert(parent)));
            }
        }
        gap.map_or(Ok(false), Err)
    }

    fn parents_and_tree(
        &mut self,
        id: ObjectId,
        directory: &str,
    ) -> Result<(Vec<ObjectId>, Option<ObjectId>), ObjectError> {
        let commit = self.reader.commit(id)?;
        if directory.is_empty() {
            return Ok((commit.parents, Some(commit.tree)));
        }
        let node = self.reader.node_at(commit.tree, directory.as_bytes())?;
        Ok((commit.parents, node.filter(Node::is_tree).map(|node| node.id)))
    }

    fn node_in(&mut self, commit: ObjectId, path: &str) -> Result<Option<Node>, ObjectError> {
        let tree = self.reader.commit(commit)?.tree;
        self.reader.node_at(tree, path.as_bytes())
    }

    /// Whether the commit `id` has at `path` what `head` has, and none of its parents does.
    fn makes(&mut self, id: ObjectId, path: &str, head: ObjectId) -> Result<bool, ObjectError> {
        let parents = self.reader.commit(id)?.parents;
        let wanted = self.node_in(head, path)?;
        if self.node_in(id, path)? != wanted {
            return Ok(false);
        }
        for parent in parents {
            if self.node_in(parent, path)? == wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
