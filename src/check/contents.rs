//! What a listing says beyond its tree: where symlinks lead, and which commit changed a path last.

use gix::bstr::ByteSlice;

use super::Checker;
use crate::claim::{BlobClaim, EntryClaim, LastChange, Stated};
use crate::finding::{Class, Code, Finding};
use crate::repo::{MAX_TARGET_LEN, Mode, Node, ObjectError, ObjectId, PathStep, follow_symlinks};
use crate::text::quoted;

impl Checker<'_, '_> {
    /// The mode that a server which follows symlinks gives `node`, the file that `entry` means.
    pub(super) fn mode_served(
        &mut self,
        entry: &EntryClaim<'_>,
        root: ObjectId,
        node: Node,
    ) -> Mode {
        let mut served = node;
        if node.mode == Mode::SYMLINK && entry.kind.value.modes.contains(&Mode::FILE) {
            match self.follow(root, entry.path.value) {
                Ok(Some(target)) if target.mode.is_regular_file() => {
                    let habit = "gives a symlink the type, size and content of its target";
                    self.report(self.known_false(habit, entry.kind.at));
                    served = target;
                }
                Ok(_) => {}
                Err(error) => {
                    self.report(Finding::from(&error).at(entry.kind.at));
                    return Mode::FILE;
                }
            }
        }
        self.link_targets.insert(entry.path.value.into(), (served != node).then_some(served.id));
        served.mode
    }

    /// What `path` leads to, unless it leaves the tree, dangles or loops.
    fn follow(&mut self, root: ObjectId, path: &str) -> Result<Option<Node>, ObjectError> {
        let found = follow_symlinks(root, path.as_bytes(), |directory, name| {
            Ok(match self.reader.child(directory.id, name)? {
                Some(link) if link.mode == Mode::SYMLINK => {
                    let target = self.reader.blob(link.id)?.data;
                    could_be_target(&target).then(|| PathStep::Link(target.into()))
                }
                node => node.filter(|node| !node.is_gitlink()).map(PathStep::Node),
            })
        });
        found.map(|found| found.map(|(_, node)| node))
    }

    pub(super) fn followed_blob(&mut self, path: &str, claim: &BlobClaim<'_>) {
        match self.link_targets.get(path) {
            Some(&Some(value)) => {
                return self.blob(&BlobClaim { id: Stated { value, ..claim.id }, ..claim.clone() });
            }
            Some(None) => return self.blob(claim),
            None => {}
        }
        let first = self.findings.len();
        self.blob(claim);
        let is_refuted =
            self.findings[first..].iter().any(|finding| finding.class == Class::Mismatch);
        if is_refuted
            && self.reader.blob(claim.id.value).is_ok_and(|blob| could_be_target(&blob.data))
        {
            let message = "the size or the content is not the blob's, and only the commit can show \
                           whether this is a symlink that the server followed";
            self.findings.truncate(first);
            self.report(Finding::new(Code::UnprovenValue, message).at(claim.id.at));
        }
    }

    /// Checks that each commit is in the history of `revision`, and made its path what it is there.
    pub(super) fn last_changes(&mut self, claims: &[LastChange<'_>], revision: ObjectId) {
        let Some(first) = claims.first() else { return };
        let head = match self.reader.peel_to_commit(revision) {
            Ok(head) => head,
            Err(error) => return self.report_subject(&error, first.commit.at),
        };
        let mut commits = Vec::new();
        for &LastChange { path, commit: Stated { value: id, at } } in claims {
            match self.makes(id, path, head) {
                Ok(true) => commits.push(Stated { value: id, at }),
                Ok(false) => {
                    let (unit, path) = (self.rules.unit, quoted(path));
                    let message =
                        format!("the {unit} says that {id} changed {path} last, and it did not");
                    self.report(
                        Finding::new(Code::WrongCommit, message).at(at).claimed(id.to_string()),
                    );
                }
                // The claim about that commit itself has the finding.
                Err(_) if !self.reader.has(id) => {}
                Err(error) => self.report_subject(&error, at),
            }
        }
        self.in_history(&Stated { value: commits, at: first.commit.at }, head);
    }

    /// Whether the commit `id` has at `path` what `head` has, and none of its parents does.
    fn makes(&mut self, id: ObjectId, path: &str, head: ObjectId) -> Result<bool, ObjectError> {
        let parents = self.reader.commit(id)?.parents;
        let mut node_in = |commit| {
            let tree = self.reader.commit(commit)?.tree;
            self.reader.node_at(tree, path.as_bytes())
        };
        let wanted = node_in(head)?;
        if node_in(id)? != wanted {
            return Ok(false);
        }
        for parent in parents {
            if node_in(parent)? == wanted {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn could_be_target(blob: &[u8]) -> bool {
    (1..=MAX_TARGET_LEN).contains(&blob.len()) && blob.find_byteset(b"\0\n").is_none()
}
