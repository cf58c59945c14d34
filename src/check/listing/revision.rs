//! Paths in a revision: single ones, a directory, or a whole tree with its directories.

use gix::bstr::ByteSlice;

use super::TreeEntries;
use crate::check::matching::{Match, assign_by_path, unclaimed};
use crate::check::refs::{is_tag, ref_not_fetched};
use crate::check::{Checker, Page};
use crate::claim::{EntryClaim, Extent, ListingClaim, Side, Stated};
use crate::finding::{Class, Code, Examined, Finding, Lack};
use crate::repo::{Mode, Node, ObjectError, ObjectId, RevisionError};
use crate::text::{grouped, quoted};

impl Checker<'_, '_> {
    pub(in crate::check) fn listing(&mut self, claim: &ListingClaim<'_>) {
        let Stated { value: revision, at } = claim.revision;
        if let Ok(id) = ObjectId::from_hex(revision.as_bytes()) {
            return self.listing_at(claim, id);
        }
        let Some(refs) = self.clone_refs(at) else { return };
        let names = refs.expand(revision);
        if names.first().is_none_or(|name| is_tag(name)) {
            return match self.reader.resolve(revision) {
                Ok(id) => self.listing_at(claim, id),
                Err(RevisionError::Object(error)) => self.report_error(&error, at),
                Err(_) => {
                    let lacks = Lack::of_branches_and_tags(self.reader.repo().origin());
                    self.report(ref_not_fetched(revision).at(at).lacking(lacks));
                }
            };
        }

        // The server's branch may be any of the clone's local and remote-tracking ones.
        let first = self.findings.len();
        let tips = names.iter().filter_map(|name| refs.id(name));
        self.first_that_holds(tips, |this, tip| this.listing_at(claim, tip));
        for finding in self.findings[first..].iter_mut().filter(|it| it.class == Class::Mismatch) {
            (finding.code, finding.class) = (Code::RefMoved, Code::RefMoved.class());
            finding.message += &format!("; but {} may have moved since", quoted(revision));
            finding.remedy = Some("fetch, or put the commit's id in the file's name".into());
        }
    }

    fn listing_at(&mut self, claim: &ListingClaim<'_>, id: ObjectId) {
        let root = match self.reader.peel_to_tree(id) {
            Ok(root) => root,
            Err(error) => return self.report_subject(&error, claim.revision.at),
        };
        match self.paths_meant(claim, root) {
            Ok(paths) => {
                self.compare_entries(claim, root, &paths.sides());
                self.last_changes(&claim.last_changes, id);
            }
            Err(errors) => self.report_unread_trees(&errors, root, claim.entries.at),
        }
    }

    /// What `root` has of all that the claim is about, in Git's order.
    fn paths_meant(
        &mut self,
        claim: &ListingClaim<'_>,
        root: ObjectId,
    ) -> Result<TreeEntries, Vec<ObjectError>> {
        let mut node_at =
            |path: &str| self.reader.node_at(root, path.as_bytes()).map_err(|error| vec![error]);
        let mut paths = TreeEntries::default();
        if claim.extent == Extent::Some {
            for path in claim.entries.value.iter().map(|entry| entry.path.value) {
                if let Some(node) = node_at(path)? {
                    paths.push("", path, node);
                }
            }
            return Ok(paths);
        }
        let (tree, prefix) = match claim.directory {
            "" => (root, String::new()),
            directory => match node_at(directory)?.filter(Node::is_tree) {
                Some(node) => (node.id, format!("{directory}/")),
                None => return Ok(paths),
            },
        };
        // A page of a recursive listing may happen to have no nested path. Its total then tells.
        for is_recursive in [claim.is_recursive, true] {
            paths = TreeEntries::default();
            self.reader.walk(tree, |path, node| {
                paths.push(&prefix, &path.to_str_lossy(), node);
                is_recursive
            })?;
            let len = paths.nodes.len();
            let is_whole = len == claim.entries.value.len() && claim.truncated.is_none();
            if is_recursive || is_whole || claim.total.is_none_or(|total| total.value == len as u64)
            {
                break;
            }
        }
        Ok(paths)
    }

    fn compare_entries(&mut self, claim: &ListingClaim<'_>, root: ObjectId, paths: &[Side<'_>]) {
        self.examined = Examined::Yes;
        let unit = self.rules.unit;
        let entries = &claim.entries.value;
        let matches =
            assign_by_path(&Vec::from_iter(entries.iter().map(|entry| entry.path.value)), paths);
        for (entry, &found) in entries.iter().zip(&matches) {
            self.listed_entry(entry.path, found, paths, None, |this, Side { mut node, .. }| {
                if claim.follows_symlinks {
                    node.mode = this.mode_served(entry, root, node);
                }
                this.compare_node(entry, node);
            });
        }

        if let Some(total) = claim.total.filter(|total| total.value != paths.len() as u64) {
            let message = format!("the {unit} says {}, the tree has {}", total.value, paths.len());
            self.refute(Code::WrongCount, total, paths.len(), message);
        }
        let unlisted = Vec::from_iter(unclaimed(&matches, paths.len()));
        if !unlisted.is_empty() {
            self.unlisted_entries(claim, paths, &matches, unlisted);
        } else if let Some(at) = claim.truncated {
            let message = format!("the {unit} says that it is truncated, but lists every entry");
            self.report(Finding::new(Code::WrongCount, message).at(at));
        }
    }

    fn compare_node(&mut self, claim: &EntryClaim<'_>, Node { id, mode }: Node) {
        let unit = self.rules.unit;
        let differs = |code, said: &dyn ToString, is: &dyn ToString| {
            let (said, is) = (said.to_string(), is.to_string());
            let message = format!("the {unit} says {said}, the tree has {is}");
            Finding::new(code, message).claimed(said).actual(is)
        };
        if claim.id.value != id {
            self.report(differs(Code::WrongId, &claim.id.value, &id).at(claim.id.at));
        }
        if let Some(said) = claim.mode.filter(|said| said.value != mode) {
            let finding = differs(Code::WrongMode, &said.value, &mode).at(said.at);
            self.report(finding.claimed(said.value.bits()).actual(mode.bits()));
        }
        if !claim.kind.value.modes.contains(&mode) {
            let finding = differs(Code::WrongObjectType, &claim.kind.value.name, &mode);
            self.report(finding.at(claim.kind.at));
        }
        let has_size = !matches!(mode, Mode::TREE | Mode::GITLINK);
        if claim.size.is_some() || self.rigor.deep {
            match (has_size.then(|| self.reader.blob_size(id)).transpose(), claim.size) {
                (Ok(actual), Some(size)) => self.size(size, actual.unwrap_or(0)),
                (Ok(_), None) => {}
                (Err(error), _) => self.report_error(&error, claim.id.at),
            }
        }
    }

    /// Reports what a listing leaves out: the rest beside one page, or else each entry.
    fn unlisted_entries(
        &mut self,
        claim: &ListingClaim<'_>,
        paths: &[Side<'_>],
        matches: &[Match],
        mut unlisted: Vec<usize>,
    ) {
        let (list, listed) = (claim.entries.at, matches.iter().filter_map(|found| found.file()));
        if let Extent::EmptyAfter(earlier) = claim.extent {
            unlisted.retain(|&index| index >= earlier);
        } else if let Extent::Paged { size, cap } = claim.extent
            && let Some((first, last)) = listed.clone().min().zip(listed.max())
            && let Some(code) =
                (Page { files: first..last + 1, total: paths.len() }).explanation(size, cap)
        {
            unlisted.retain(|index| (first..=last).contains(index));
            let [first, last, total] = [first + 1, last + 1, paths.len()].map(grouped);
            let why = match code {
                Code::PartialList => "as the server's limits allow",
                _ => "so it was cut short, or is a page of an unusual size",
            };
            let message = format!("this lists entries {first} to {last} of {total}, {why}");
            if unlisted.is_empty() {
                self.report(Finding::new(code, message).at(list));
            }
        }
        unlisted.into_iter().for_each(|index| self.unlisted_entry(paths[index], list));
    }
}
