//! Listings of a tree: each entry must be one of the tree's, and none of those may be left out.

mod directory;
mod jgit_tree;
mod last_change;
mod revision;
pub(super) mod symlinks;

use super::Checker;
use super::matching::Match;
use crate::claim::{Place, Side, Stated};
use crate::finding::{Code, Finding};
use crate::repo::Node;
use crate::text::quoted;

/// What a tree has. The names are in one buffer, since there can be a million.
#[derive(Default)]
struct TreeEntries {
    names: String,
    /// Each with the end of its name.
    nodes: Vec<(Node, usize)>,
}

impl TreeEntries {
    fn push(&mut self, directory: &str, name: &str, node: Node) {
        self.names.extend([directory, name]);
        self.nodes.push((node, self.names.len()));
    }

    fn sides(&self) -> Vec<Side<'_>> {
        let mut start = 0;
        let side = |&(node, end)| Side {
            path: &self.names[std::mem::replace(&mut start, end)..end],
            node,
        };
        self.nodes.iter().map(side).collect()
    }
}

impl Checker<'_, '_> {
    /// Has `compare` check an entry against the one of `files` that it means, or reports that there
    /// is none. `list` is given if a repeat is to name the entry that it repeats.
    fn listed_entry(
        &mut self,
        Stated { value: path, at }: Stated<'_, &str>,
        found: Match,
        files: &[Side<'_>],
        list: Option<Place<'_>>,
        compare: impl FnOnce(&mut Self, Side<'_>),
    ) {
        let fault = match (found, list) {
            (Match::Found(file), _) => {
                let first = self.findings.len();
                compare(self, files[file]);
                for finding in &mut self.findings[first..] {
                    finding.path = Some(files[file].path.into());
                }
                return;
            }
            (Match::Repeats(first), Some(list)) => format!("again, after {}", list.index(first)),
            (Match::Repeats(_), None) => "again".into(),
            (Match::Nothing, _) => "and the tree does not have it".into(),
        };
        let message = format!("the {} lists {} {fault}", self.rules.unit, quoted(path));
        self.report(Finding::new(Code::InventedEntry, message).at(at).on_path(path).claimed(path));
    }

    fn unlisted_entry(&mut self, Side { path, node }: Side<'_>, list: Place<'_>) {
        let (unit, name, mode) = (self.rules.unit, quoted(path), node.mode);
        let message = format!("the tree has {name} as {mode}, and the {unit} does not list it");
        self.report(Finding::new(Code::MissingEntry, message).at(list).on_path(path).actual(path));
    }
}
