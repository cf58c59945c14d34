//! Which commit changed a path last.

use crate::check::Checker;
use crate::claim::{LastChange, Stated};
use crate::finding::{Code, Finding};
use crate::repo::{ObjectError, ObjectId};
use crate::text::quoted;

impl Checker<'_, '_> {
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
