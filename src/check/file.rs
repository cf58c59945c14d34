//! A file document: the id at a path in a revision.

use super::Checker;
use super::refs::{is_tag, ref_not_fetched};
use crate::claim::FileClaim;
use crate::finding::{Code, Examined, Finding, Lack, Remedy};
use crate::repo::{Node, ObjectError, ObjectId, Revision, RevisionError};
use crate::text::quoted;

impl Checker<'_, '_> {
    pub(super) fn file(&mut self, claim: &FileClaim<'_>) {
        let revision = Revision::new(claim.revision.value);
        let is_full_id = ObjectId::from_hex(revision.name.as_bytes()).is_ok();
        let refs = match (!is_full_id).then(|| self.reader.repo().refs()).transpose() {
            Ok(refs) => refs,
            Err(error) => return self.report_error(&error, claim.revision.at),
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
            None => vec![self.reader.resolve(claim.revision.value)],
        };
        let faults: Option<Vec<_>> =
            attempts.into_iter().map(|resolved| self.fault_in_file(claim, resolved)).collect();
        // A copy that cannot be read may be the one that has the file.
        let first =
            |faults: Vec<Finding>| faults.into_iter().min_by_key(|fault| fault.lacks.is_empty());
        let Some(mut fault) = faults.and_then(first) else {
            self.examined = Examined::Yes;
            if self.rigor.deep
                && let Err(error) = self.reader.blob_size(claim.id.value)
            {
                self.report(Finding::from(&error).at(claim.id.at).on_path(claim.path.value));
            }
            return;
        };
        if fault.class == crate::Class::Mismatch
            && (is_full_id || self.reader.holds(claim.id.value))
        {
            self.examined = Examined::Yes;
        }
        if can_move && fault.class == crate::Class::Mismatch {
            let code = Code::RefMoved;
            let message =
                format!("{}; but {} may have moved since", fault.message, quoted(revision.name));
            fault = Finding { code, class: code.class(), message, ..fault }
                .hint(Remedy::FetchOrAllow(Code::RefMoved));
            if !self.reader.has(claim.id.value) {
                fault = fault.lacking(self.lacks_for(revision.name));
            }
        }
        self.report(fault.on_path(claim.path.value));
    }

    /// What to fetch for a name in a revision. A short one may be a branch, a tag or an id.
    fn lacks_for(&self, name: &str) -> Vec<Lack> {
        let origin = self.reader.repo().origin();
        Lack::of_ref(origin, name)
            .map_or_else(|| Lack::of_branches_and_tags(origin).collect(), |lack| vec![lack])
    }

    fn fault_in_file(
        &mut self,
        claim: &FileClaim<'_>,
        resolved: Result<ObjectId, RevisionError>,
    ) -> Option<Finding> {
        let node = resolved.and_then(|id| {
            let tree = self.reader.peel_to_tree(id)?;
            Ok(self.reader.node_at(tree, claim.path.value.as_bytes())?)
        });
        let (revision, path) = (quoted(claim.revision.value), quoted(claim.path.value));
        let (said, not_a_file) =
            (claim.id.value, format!("the dump says {path} is a file, {revision} has"));
        Some(match node {
            Ok(Some(node)) if node.mode.is_regular_file() && node.id == said => return None,
            Ok(Some(Node { id, mode })) if mode.is_regular_file() => {
                let finding = Finding::new(
                    Code::WrongId,
                    format!("the dump says {said}, {revision} has {id}"),
                );
                finding.at(claim.id.at).claimed(said.to_string()).actual(id.to_string())
            }
            Ok(Some(Node { mode, .. })) => {
                let finding = Finding::new(Code::WrongMode, format!("{not_a_file} {mode}"));
                finding.at(claim.path.at).actual(mode.bits())
            }
            Ok(None) => {
                let finding = Finding::new(Code::WrongPath, format!("{not_a_file} no such path"));
                finding.at(claim.path.at).claimed(claim.path.value)
            }
            Err(RevisionError::Object(wrong @ ObjectError::WrongKind { .. })) => {
                Finding::new(Code::WrongObjectType, wrong.to_string()).at(claim.revision.at)
            }
            Err(RevisionError::Unknown(name)) => {
                let lacks = self.lacks_for(Revision::new(&name).name);
                ref_not_fetched(&name).at(claim.revision.at).lacking(lacks)
            }
            Err(error @ (RevisionError::Ambiguous(_) | RevisionError::Unsupported(_))) => {
                Finding::new(Code::RefNotFetched, error.to_string()).at(claim.revision.at)
            }
            Err(error) => Finding::from(&error).at(claim.revision.at),
        })
    }
}
