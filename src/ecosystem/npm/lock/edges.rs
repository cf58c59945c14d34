//! Follows each dependency from the project's root to its entry, as npm would.
//!
//! A dependency that leads to no entry is one that npm would choose itself. An alias or a link that
//! no dependency asks for puts one package in another's place.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::declared::{Edge, Need};
use super::installed::Detail;
use super::node::{Kind, Node, location_in, name_at, split};
use super::settings::{Peers, Settings};
use super::spec::{Spec, is_source_of, satisfies};
use crate::finding::{Code, Finding};
use crate::lock::{Source, fault, joined, normalized};
use crate::text::quoted;

/// By location.
pub type Tree = BTreeMap<String, Node>;

struct Walk<'a> {
    tree: &'a Tree,
    settings: &'a Settings,
    /// The locations that hold what some dependency asks for, by name or by path.
    asked_for: HashSet<&'a str>,
    /// Those that the project's own manifests ask for so, and those in which they expect another.
    asked_by_project: HashSet<&'a str>,
    doubted_by_project: HashSet<&'a str>,
    requests: HashMap<String, Requests>,
    faults: Vec<(String, Finding)>,
}

/// How dependencies come to an entry that is from no registry.
#[derive(Default)]
pub struct Requests {
    /// The specs that name its source, but for those that nothing could prove.
    pub specs: Vec<String>,
    /// The locations of those that ask so, and are from no registry either.
    pub askers_from_elsewhere: Vec<String>,
    /// Whether the project itself is among those that ask.
    pub is_of_project: bool,
    /// Whether some dependency on a registry's package gets it.
    pub is_stand_in: bool,
}

pub struct Followed {
    /// By location.
    pub requests: HashMap<String, Requests>,
    /// Each with the location that has it.
    pub faults: Vec<(String, Finding)>,
    /// The locations of the aliases that a package asks for, and the project does not.
    pub foreign_aliases: HashSet<String>,
}

pub fn follow(tree: &Tree, settings: &Settings) -> Followed {
    let (asked_for, asked_by_project, doubted_by_project, requests, faults) = Default::default();
    let mut walk =
        Walk { tree, settings, asked_for, asked_by_project, doubted_by_project, requests, faults };
    let mut seen = HashSet::from([""]);
    let mut pending = vec![""];
    while let Some(location) = pending.pop() {
        let Some(node) = tree.get(location) else { continue };
        let reached = match &node.kind {
            // npm leaves a directory outside the project as it is.
            Kind::Link(target) => {
                Vec::from_iter(Some(&**target).filter(|path| !path.starts_with("..")))
            }
            _ => walk.follow_edges(location, node),
        };
        pending.extend(reached.into_iter().filter(|location| seen.insert(location)));
    }
    for (location, node) in tree {
        walk.faults.extend(walk.misplaced(location, node).map(|fault| (location.clone(), fault)));
    }
    let foreign = walk.asked_for.difference(&walk.asked_by_project).filter(|&&location| {
        let node = &tree[location];
        matches!(node.kind, Kind::Download(..)) && name_at(location) != Some(&node.installed.name)
    });
    let foreign_aliases = foreign.map(|&location| location.into()).collect();
    Followed { requests: walk.requests, faults: walk.faults, foreign_aliases }
}

/// The entry that `require(name)` finds from `from`.
pub fn resolve<'a>(tree: &'a Tree, mut from: &str, name: &str) -> Option<(&'a str, &'a Node)> {
    loop {
        if let Some((location, node)) = tree.get_key_value(&location_in(from, name)) {
            return Some((location, node));
        } else if from.is_empty() {
            return None;
        }
        from = from.rsplit_once('/').map_or("", |(parent, _)| parent);
    }
}

impl<'a> Walk<'a> {
    /// Returns the locations that they lead to.
    fn follow_edges(&mut self, from: &'a str, node: &'a Node) -> Vec<&'a str> {
        let declared = &node.installed.declared;
        let is_own = matches!(node.kind, Kind::Directory);
        // Under `install-links`, npm copies a directory, whose paths stay those of the original.
        let base = match &node.kind {
            Kind::Download(Source::Elsewhere(source), _) => {
                source.strip_prefix("file:").unwrap_or(from)
            }
            _ => from,
        };
        let mut reached = Vec::new();
        for (name, edge) in &declared.edges {
            let found = resolve(self.tree, from, name);
            reached.extend(found.map(|(location, _)| location));
            let mut specs =
                self.settings.specs(name_at(from).unwrap_or_default(), name, &edge.spec);
            specs.extend(declared.accepted.get(name).map(String::as_str));
            if let Some((location, _)) = found {
                self.note_requests(from, name, &specs, location);
            }
            let fits = found.is_some_and(|(location, target)| {
                let specs = specs.iter().map(|spec| Spec::parse(spec));
                specs.filter(|&spec| self.fits(base, is_own, spec, location, target)).count() > 0
            });
            let is_bundled = !is_own && declared.bundled.contains(name);
            if !fits && !is_bundled && self.must_lead_somewhere(node, edge, found.is_some()) {
                self.faults.push((from.into(), unlocked(name, edge, found.map(|(_, node)| node))));
            }
        }
        reached
    }

    /// `asker` has a dependency on `name`, for which `specs` may stand, and gets `location`.
    fn note_requests(&mut self, asker: &str, name: &str, specs: &[&str], location: &str) {
        let (from, target) = (&self.tree[asker], &self.tree[location]);
        let Kind::Download(Source::Elsewhere(source), _) = &target.kind else { return };
        // Version 1 has what an override made of a dependency, so nothing proves that.
        let is_rewritten =
            from.installed.detail == Detail::Requires && self.settings.overrides(name);
        let is_provable = match &from.kind {
            Kind::Download(Source::Registry(_), files) => {
                files.iter().any(|file| file.checksum.is_some()) && !is_rewritten
            }
            Kind::Download(Source::Elsewhere(_), _) => !is_rewritten,
            _ => from.has_manifest,
        };
        let names_it = |spec: &&&str| matches!(Spec::parse(spec), Spec::Elsewhere(spec) if is_source_of(spec, "", source));
        let named = Vec::from_iter(specs.iter().filter(names_it).map(|&spec| spec.to_owned()));
        let requests = self.requests.entry(location.into()).or_default();
        requests.is_stand_in |= named.is_empty();
        requests.is_of_project |=
            (from.has_manifest || self.settings.overrides(name)) && !named.is_empty();
        if is_provable && !named.is_empty() {
            requests.specs.extend(named);
            if matches!(from.kind, Kind::Download(Source::Elsewhere(_), _)) {
                requests.askers_from_elsewhere.push(asker.into());
            }
        }
    }

    fn must_lead_somewhere(&self, from: &Node, edge: &Edge, has_entry: bool) -> bool {
        match edge.need {
            Need::OptionalPeer => false,
            // npm 6, which wrote version 1, installs no peers.
            Need::Peer if from.installed.detail == Detail::Requires => false,
            Need::Peer => match self.settings.peers {
                Peers::Installed => true,
                Peers::Forced => !has_entry || !Spec::parse(&edge.spec).is_range(),
                Peers::Ignored => false,
            },
            Need::Always | Need::Optional | Need::Development => true,
        }
    }

    /// Whether npm is content with `target`. Notes what `spec` says of what may stand there.
    fn fits(
        &mut self,
        from: &str,
        is_own: bool,
        spec: Spec,
        location: &'a str,
        target: &Node,
    ) -> bool {
        let linked = if let Kind::Link(path) = &target.kind { self.tree.get(path) } else { None };
        let installed = &linked.unwrap_or(target).installed;
        let has_version = |range| match satisfies(&installed.version, range) {
            Some(matches) => matches || installed.version.is_empty(),
            // Without a URL, npm asks the registry what the tag is now, and ignores the checksum.
            None => {
                matches!(&target.kind, Kind::Download(Source::Registry(url), _) if !url.is_empty())
            }
        };
        let (is_asked_for, fits) = match (spec, &target.kind) {
            (_, Kind::Unreadable(_)) => return true,
            (Spec::Range(range), _) => {
                if is_own {
                    self.doubted_by_project.insert(location);
                }
                return has_version(range);
            }
            (Spec::Alias { name, range }, Kind::Download(..)) => {
                (installed.name == name, has_version(range))
            }
            (Spec::Directory(path), Kind::Link(linked)) => {
                // An override's path is from the root.
                ([from, ""].iter().any(|base| normalized(&joined(base, path)) == *linked), true)
            }
            (Spec::Elsewhere(url), Kind::Download(Source::Registry(resolved), _)) => {
                (url == resolved, true)
            }
            // That source needs an accept line, unless its `Requests` make it a pin.
            (
                Spec::Directory(spec) | Spec::Elsewhere(spec),
                Kind::Download(Source::Elsewhere(source), _),
            ) => (is_source_of(spec, from, source), true),
            _ => return false,
        };
        if is_asked_for {
            self.asked_for.insert(location);
            if is_own || name_at(location).is_some_and(|name| self.settings.overrides(name)) {
                self.asked_by_project.insert(location);
            }
        }
        is_asked_for && fits
    }

    fn misplaced(&self, location: &str, node: &Node) -> Option<Finding> {
        let (parent, name) = split(location).unwrap_or(("", location));
        let is_asked_for = self.asked_by_project.contains(location)
            || (self.asked_for.contains(location) && !self.doubted_by_project.contains(location));
        let what = match &node.kind {
            Kind::Unreadable(_) | Kind::Directory => return None,
            _ if !self.tree.contains_key(parent) => {
                format!("lies in {}, which has no entry", quoted(parent))
            }
            _ if is_asked_for => return None,
            Kind::Link(target) if self.tree.contains_key(target) => {
                format!("is a link to {}", quoted(target))
            }
            // Outside `node_modules` it has no name to hold, and needs an accept line.
            Kind::Download(Source::Elsewhere(_), _) if name_at(location).is_none() => return None,
            Kind::Download(..) if name_at(location) != Some(&node.installed.name) => {
                format!("holds {}", quoted(&node.installed.name))
            }
            _ => return None,
        };
        let message =
            format!("the place of {} {what}, and no manifest asks for that", quoted(name));
        Some(fault(Code::WrongEntry, message, location, &what))
    }
}

fn unlocked(name: &str, edge: &Edge, found: Option<&Node>) -> Finding {
    let wanted = format!("{name}@{}", edge.spec);
    let has = match found {
        Some(Node { kind: Kind::Download(Source::Elsewhere(_), _), .. }) => {
            "another source for it".into()
        }
        Some(Node { kind: Kind::Link(target), .. }) => format!("a link to {}", quoted(target)),
        Some(node) => quoted(&format!("{}@{}", node.installed.name, node.installed.version)),
        None => "no entry for it".into(),
    };
    let as_peer = if edge.need == Need::Peer { " as a peer" } else { "" };
    let message = format!("it needs {}{as_peer}, and the lock file has {has}", quoted(&wanted));
    let finding =
        fault(Code::UnlockedDependency, message, name, &format!("{wanted} {has}")).claimed(wanted);
    match edge.need {
        _ if satisfies("", &edge.spec).is_none() && matches!(found, Some(Node { kind: Kind::Download(Source::Registry(url), _), .. }) if url.is_empty()) => {
            finding.hint("a tag needs an entry with `resolved`; ask for a range, or keep that key")
        }
        Need::Peer => finding.hint("make the lock file anew, or put legacy-peer-deps=true in the project's .npmrc if you install so"),
        _ => finding,
    }
}
