//! A file document: the id at a path in a revision.

use super::Checker;
use super::refs::{is_tag, ref_not_fetched};
use crate::document::{FileClaim, Pointer};
use crate::finding::{Code, Finding, Lack};
use crate::repo::{ObjectError, ObjectId, Revision, RevisionError};
use crate::report::Examined;
use crate::text::quoted;

const REVISION: Pointer<'static> = Pointer::Key(&Pointer::Root, "revision");

impl Checker<'_, '_> {
    pub(super) fn file(&mut self, claim: &FileClaim<'_>) {
        let revision = Revision::new(claim.revision);
        let is_full_id = ObjectId::from_hex(revision.name.as_bytes()).is_ok();
        let refs = match (!is_full_id).then(|| self.reader.repo().refs()).transpose() {
            Ok(refs) => refs,
            Err(error) => return self.report(Finding::from(&error).at(REVISION)),
        };
        let names = refs.map(|refs| refs.expand(revision.name)).unwrap_or_default();
        let can_move = names.first().is_some_and(|name| !is_tag(name));

        // The server's branch may be any of the clone's local and remote-tracking ones.
        let attempts: Vec<_> = match refs.filter(|_| can_move) {
            Some(refs) => names
                .iter()
                .filter_map(|name| refs.id(name))
                .map(|id| self.reader.follow_steps(id, &revision))
                .collect(),
            None => vec![self.reader.resolve(claim.revision)],
        };
        let faults: Option<Vec<_>> =
            attempts.into_iter().map(|resolved| self.fault_in_file(claim, resolved)).collect();
        // A copy that cannot be read may be the one that has the file.
        let first =
            |faults: Vec<Finding>| faults.into_iter().min_by_key(|fault| fault.lacks.is_empty());
        let Some(mut fault) = faults.and_then(first) else {
            self.examined = Examined::Yes;
            if self.rigor.deep
                && let Err(error) = self.reader.blob_size(claim.id)
            {
                self.report(Finding::from(&error).at(Pointer::Root.key("id")).on_path(claim.path));
            }
            return;
        };
        if fault.class == crate::Class::Mismatch && (is_full_id || self.reader.holds(claim.id)) {
            self.examined = Examined::Yes;
        }
        if can_move && fault.class == crate::Class::Mismatch {
            let code = Code::RefMoved;
            let message =
                format!("{}; but {} may have moved since", fault.message, quoted(revision.name));
            fault = Finding { code, class: code.class(), message, ..fault }
                .hint("fetch, or pass --allow ref-moved");
            if !self.reader.has(claim.id) {
                fault = fault.lacking(self.lacks_for(revision.name));
            }
        }
        self.report(fault.on_path(claim.path));
    }

    /// What to fetch for a name in a revision. A short one may be a branch, a tag or an id.
    fn lacks_for(&self, name: &str) -> Vec<Lack> {
        let origin = self.reader.repo().origin();
        match Lack::of_ref(origin, name) {
            Some(lack) => vec![lack],
            None => Lack::of_branches_and_tags(origin).collect(),
        }
    }

    fn fault_in_file(
        &mut self,
        claim: &FileClaim<'_>,
        resolved: Result<ObjectId, RevisionError>,
    ) -> Option<Finding> {
        let node = resolved.and_then(|id| {
            let tree = self.reader.peel_to_tree(id)?;
            Ok(self.reader.node_at(tree, claim.path.as_bytes())?)
        });
        let (revision, path) = (quoted(claim.revision), quoted(claim.path));
        let root = Pointer::Root;
        Some(match node {
            Ok(Some(node)) if node.mode.is_regular_file() && node.id == claim.id => return None,
            Ok(Some(node)) if node.mode.is_regular_file() => Finding::new(
                Code::WrongId,
                format!("the dump says {}, {revision} has {}", claim.id, node.id),
            )
            .at(root.key("id"))
            .claimed(claim.id.to_string())
            .actual(node.id.to_string()),
            Ok(Some(node)) => Finding::new(
                Code::WrongMode,
                format!("the dump says {path} is a file, {revision} has {}", node.mode),
            )
            .at(root.key("path"))
            .actual(node.mode.bits()),
            Ok(None) => Finding::new(
                Code::WrongPath,
                format!("the dump says {path} is a file, {revision} has no such path"),
            )
            .at(root.key("path"))
            .claimed(claim.path),
            Err(RevisionError::Object(wrong @ ObjectError::WrongKind { .. })) => {
                Finding::new(Code::WrongObjectType, wrong.to_string()).at(REVISION)
            }
            Err(RevisionError::Unknown(name)) => {
                let lacks = self.lacks_for(Revision::new(&name).name);
                ref_not_fetched(&name).at(REVISION).lacking(lacks)
            }
            Err(error @ (RevisionError::Ambiguous(_) | RevisionError::Unsupported(_))) => {
                Finding::new(Code::RefNotFetched, error.to_string()).at(REVISION)
            }
            Err(error) => Finding::from(&error).at(REVISION),
        })
    }
}
