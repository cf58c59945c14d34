//! The entries that npm takes from inside another package, and so never downloads.

use std::collections::{BTreeMap, HashSet};

use super::edges::{Tree, resolve};
use super::installed::Detail;
use super::node::{Kind, location_in, split};

/// For each such location, that of the package which brings it.
pub fn bundlers(tree: &Tree) -> BTreeMap<String, String> {
    let mut bundlers = BTreeMap::new();
    let downloaded = bundled_by_root(tree);
    // A package comes before all that lies in it.
    for (location, node) in tree {
        if bundlers.contains_key(location)
            || downloaded.contains(&**location)
            || !matches!(node.kind, Kind::Download(..))
        {
            continue;
        }
        let declared = &node.installed.declared;
        let names = match node.installed.detail {
            Detail::All => Vec::from_iter(&declared.bundled),
            Detail::Requires => declared.edges.keys().collect(),
        };
        let mut pending = Vec::from_iter(names.into_iter().map(|name| location_in(location, name)));
        while let Some(inner) = pending.pop() {
            let Some(bundled) = tree.get(&inner).filter(|node| node.says_bundled) else { continue };
            let is_inside = split(&inner)
                .is_some_and(|(parent, _)| parent == location || bundlers.contains_key(parent));
            if !is_inside || bundlers.insert(inner.clone(), location.clone()).is_some() {
                continue;
            }
            let needed = bundled
                .installed
                .declared
                .edges
                .keys()
                .filter_map(|name| resolve(tree, &inner, name));
            let prefix = format!("{location}/");
            pending.extend(
                needed
                    .map(|(needed, _)| needed)
                    .filter(|needed| needed.starts_with(&prefix))
                    .map(String::from),
            );
            pending.extend(
                below(tree, &inner)
                    .filter(|child| split(child).is_some_and(|(parent, _)| parent == inner))
                    .cloned(),
            );
        }
    }
    bundlers
}

/// npm goes by the outermost bundle, and downloads all that the project itself bundles.
fn bundled_by_root(tree: &Tree) -> HashSet<&str> {
    let names = tree.get("").into_iter().flat_map(|root| &root.installed.declared.bundled);
    let mut pending = Vec::from_iter(names.filter_map(|name| resolve(tree, "", name)));
    let mut found = HashSet::new();
    while let Some((location, node)) = pending.pop() {
        if found.insert(location) {
            pending.extend(
                node.installed
                    .declared
                    .edges
                    .keys()
                    .filter_map(|name| resolve(tree, location, name)),
            );
            pending.extend(below(tree, location).map(|inner| (&**inner, &tree[inner])));
        }
    }
    found
}

/// The locations in the `node_modules` of `location`, at any depth.
pub fn below<'a>(tree: &'a Tree, location: &str) -> impl Iterator<Item = &'a String> {
    let prefix = location_in(location, "");
    tree.range(prefix.clone()..)
        .map(|(inner, _)| inner)
        .take_while(move |inner| inner.starts_with(&prefix))
}
