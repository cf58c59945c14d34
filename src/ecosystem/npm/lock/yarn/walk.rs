//! Follows each dependency from the project's manifests to its entry, as Yarn would.
//!
//! Even under `--frozen-lockfile`, Yarn asks the registry for a dependency of a package that has no
//! entry, or one outside its range.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::super::declared::{Object, members_of, text, texts_by_name};
use super::super::spec::{Spec, satisfies, split_name};
use super::super::wishes::{Asker, Override, Target, Wishes, names_in, unmet};
use super::super::workspaces::place;
use super::members::read_manifest;
use super::syntax::Block;
use crate::finding::{Code, Finding};
use crate::lock::{Project, Refusal, Source, fault, joined, normalized};
use crate::text::quoted;

/// Of several with one name, Yarn takes the first that asks for more than `*`.
const GROUPS: [&str; 3] = ["optionalDependencies", "dependencies", "devDependencies"];
/// Yarn drops a dependency or a resolution with this key.
const COMMENT: &str = "//";

pub struct Walk<'a> {
    project: &'a Project,
    wishes: &'a Wishes,
    blocks: &'a [Block],
    targets: &'a [Target],
    by_pattern: HashMap<&'a str, usize>,
    /// The version of each workspace, by its name.
    workspaces: HashMap<&'a str, &'a str>,
    /// The names that some entry depends on.
    needed: HashSet<&'a str>,
    pending: Vec<usize>,
    reached: HashSet<usize>,
    /// The directories that Yarn copies: those still to follow, and all of them.
    pending_copies: Vec<String>,
    copies: HashSet<String>,
    /// The patterns that some dependency has.
    pub asked_for: HashSet<String>,
    /// By the index of the entry that has them, or `None` for the project.
    pub faults: HashMap<Option<usize>, Vec<Finding>>,
}

impl<'a> Walk<'a> {
    pub fn all(
        project: &'a Project,
        wishes: &'a Wishes,
        blocks: &'a [Block],
        targets: &'a [Target],
    ) -> Result<Self, Refusal> {
        let mut by_pattern = HashMap::new();
        for (index, block) in blocks.iter().enumerate() {
            for pattern in &block.patterns {
                if by_pattern.insert(&**pattern, index).is_some_and(|other| other != index) {
                    return Err(format!("it has two entries for {}", quoted(pattern)).into());
                }
            }
        }
        let workspaces = wishes.members.iter().filter(|(directory, _)| !directory.is_empty());
        let groups = blocks.iter().flat_map(|block| GROUPS.map(|group| block.fields.get(group)));
        let mut walk = Self {
            project,
            wishes,
            blocks,
            targets,
            by_pattern,
            workspaces: workspaces
                .map(|(_, one)| (text(one, "name"), text(one, "version")))
                .collect(),
            needed: groups.flat_map(members_of).map(|(name, _)| &**name).collect(),
            pending: Vec::new(),
            reached: HashSet::new(),
            pending_copies: Vec::new(),
            copies: HashSet::new(),
            asked_for: HashSet::new(),
            faults: HashMap::new(),
        };
        walk.start();
        walk.finish()?;
        walk.find_doubles();
        Ok(walk)
    }

    fn start(&mut self) {
        let Some(root) = self.wishes.members.get("") else {
            // With no manifest, the project may ask for any entry.
            self.asked_for.extend(self.by_pattern.keys().map(|&pattern| pattern.into()));
            self.pending.extend(0..self.blocks.len());
            return self.reached.extend(0..self.blocks.len());
        };
        let is_skipped = |key: &str, spec: &str| key == COMMENT || is_tag(spec) && is_word(spec);
        let resolutions = texts_by_name(root.get("resolutions")).into_iter();
        for (key, spec) in resolutions.filter(|(key, spec)| !is_skipped(key, spec)) {
            let name = names_in(&key).pop().map_or("", |last| split_name(last).0);
            self.follow(None, Asker { name: "", directory: Some("") }, name, &spec);
        }
        for (directory, manifest) in &self.wishes.members {
            if !directory.is_empty() {
                self.follow_path(directory, "link:");
            }
            let asker = Asker { name: text(manifest, "name"), directory: Some(directory) };
            self.follow_all(None, asker, own_dependencies(manifest, &GROUPS));
        }
    }

    fn finish(&mut self) -> Result<(), Refusal> {
        loop {
            if let Some(directory) = self.pending_copies.pop() {
                let manifest = read_manifest(self.project, &directory)?.unwrap_or_default();
                let asker = Asker { name: text(&manifest, "name"), directory: Some(&directory) };
                self.follow_all(None, asker, own_dependencies(&manifest, &GROUPS[..2]));
            } else if let Some(index) = self.pending.pop() {
                let Block { patterns, fields, .. } = &self.blocks[index];
                // An alias goes by another name in the paths of resolutions.
                let mut names = patterns.iter().map(|pattern| split_name(pattern).0);
                let name = names.next().filter(|first| names.all(|name| name == *first));
                let asker = Asker { name: name.unwrap_or_default(), directory: None };
                let groups = GROUPS[..2].iter().flat_map(|group| texts_by_name(fields.get(*group)));
                self.follow_all(Some(index), asker, groups);
            } else {
                return Ok(());
            }
        }
    }

    /// Of the entries with one name and version, Yarn installs the first that it meets for all,
    /// even if that is an alias of another package.
    fn find_doubles(&mut self) {
        let mut places = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (index, (block, target)) in self.blocks.iter().zip(self.targets).enumerate() {
            let Target::Package { name, version, .. } = target else { continue };
            for pattern in block.patterns.iter().filter(|one| self.asked_for.contains(*one)) {
                places.entry((split_name(pattern).0, version)).or_default().insert(&**name, index);
            }
        }
        for ((place, version), rivals) in places.into_iter().filter(|(_, all)| all.len() > 1) {
            let release = quoted(&format!("{place}@{version}"));
            for (_, index) in rivals.into_iter().filter(|&(name, _)| name != place) {
                let message = format!(
                    "it is one of several packages locked as {release}, and Yarn installs one for all"
                );
                let finding = fault(Code::WrongEntry, message, place, version);
                self.faults.entry(Some(index)).or_default().push(finding);
            }
        }
    }

    fn follow_all(
        &mut self,
        from: Option<usize>,
        asker: Asker,
        dependencies: impl IntoIterator<Item = (String, String)>,
    ) {
        for (name, spec) in dependencies {
            // Each resolution was followed at the start. None holds for the root's own dependencies.
            let is_resolved = asker.directory != Some("")
                && self.wishes.overrides(&name).iter().any(|one| self.surely_holds(one, asker));
            if !is_resolved {
                let spec = asker.directory.and_then(|base| from_root(base, &spec)).unwrap_or(spec);
                self.follow(from, asker, &name, &spec);
            }
        }
    }

    /// Whether it holds on each way to a dependency of `asker`.
    fn surely_holds(&self, resolution: &Override, asker: Asker) -> bool {
        let is_only_at_top = self.workspaces.is_empty()
            && asker.directory.is_none()
            && !self.needed.contains(asker.name);
        !resolution.is_conditional
            && match Vec::from_iter(resolution.parents.iter().map(String::as_str))[..] {
                [] | ["**"] => true,
                ["**", parent] | ["**", parent, "**"] => parent == asker.name,
                [parent] | [parent, "**"] => parent == asker.name && is_only_at_top,
                _ => false,
            }
    }

    fn follow(&mut self, from: Option<usize>, asker: Asker, name: &str, spec: &str) {
        if let (Some(path), Some(base)) = (path_in(spec), asker.directory) {
            return self.follow_path(&normalized(&joined(base, path)), spec);
        }
        if self.workspaces.get(name).is_some_and(|version| is_in_range(version, spec) == Some(true))
        {
            return;
        }
        let pattern = format!("{name}@{spec}");
        let index = self.by_pattern.get(&*pattern).copied();
        let target = index.map(|index| &self.targets[index]);
        self.pending.extend(index.filter(|&index| self.reached.insert(index)));
        self.asked_for.insert(pattern);
        // Yarn takes a tag for a directory, if one of that name is where it runs.
        let is_shadowed = || {
            let mut places = self.wishes.members.keys().map(|base| joined(base, spec));
            is_tag(spec)
                && places.any(|path| self.project.find(joined(&path, "package.json")).is_some())
        };
        let fits = target.is_some_and(|target| {
            let is_current = match (Spec::parse(spec), target) {
                (Spec::Range(_), Target::Package { version, .. }) => {
                    is_in_range(version, spec).unwrap_or(is_tag(spec) && !is_shadowed())
                }
                (_, Target::Package { .. }) => true,
                // Such an entry has no `resolved`.
                (_, Target::Directory(_)) => false,
            };
            is_current && self.wishes.meets(None, name, spec, target)
        });
        if !fits {
            let mut finding = unmet(asker, name, spec, target);
            if is_shadowed() {
                finding = finding.hint("Yarn takes that for a directory; ask for a range");
            } else if asker.directory != Some("") && !self.wishes.overrides(name).is_empty() {
                finding = finding
                    .hint("if a resolution stands for it, write its key as NAME or **/PARENT/NAME");
            }
            self.faults.entry(from).or_default().push(finding);
        }
    }

    /// Yarn takes a directory as it is, whatever the lock file says of it.
    fn follow_path(&mut self, path: &str, spec: &str) {
        if place(self.project, path) != Source::Member {
            let message = format!("it needs {}, a directory outside the project", quoted(path));
            self.faults.entry(None).or_default().push(fault(
                Code::UnpinnedSource,
                message,
                path,
                spec,
            ));
        } else if !spec.starts_with("link:") && self.copies.insert(path.into()) {
            self.pending_copies.push(path.into());
        }
    }
}

/// The directory that `spec` names.
pub fn path_in(spec: &str) -> Option<&str> {
    let is_marked = ["file:", "./", "../", "/"].iter().any(|mark| spec.starts_with(mark));
    spec.strip_prefix("link:").or(match Spec::parse(spec) {
        Spec::Directory(path) if is_marked => Some(path),
        _ => None,
    })
}

/// How the lock file spells a dependency of the directory `base` on an archive.
fn from_root(base: &str, spec: &str) -> Option<String> {
    let path = spec.strip_prefix("file:").filter(|_| path_in(spec).is_none())?;
    let whole = normalized(&joined(base, path));
    let dot = if path.starts_with("./") && !whole.starts_with("../") { "./" } else { "" };
    Some(format!("file:{dot}{whole}"))
}

fn own_dependencies(manifest: &Object, groups: &[&str]) -> BTreeMap<String, String> {
    let mut all = BTreeMap::<_, String>::new();
    let is_any = |spec: &str| ["", "*"].contains(&spec);
    let listed = groups.iter().flat_map(|group| members_of(manifest.get(*group)));
    for (name, spec) in listed.filter(|(name, _)| *name != COMMENT) {
        // Yarn installs any version for `null` or `false`.
        let spec = spec.as_str().unwrap_or_default();
        if all.get(name).is_none_or(|first| is_any(first) && !is_any(spec)) {
            all.insert(name.clone(), spec.into());
        }
    }
    all
}

/// Unlike npm, Yarn takes no prerelease for `*`.
fn is_in_range(version: &str, range: &str) -> Option<bool> {
    satisfies(version, if ["", "*"].contains(&range.trim()) { ">=0.0.0" } else { range })
}

fn is_word(spec: &str) -> bool {
    spec.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

/// Whether no parser takes it for a range.
fn is_tag(spec: &str) -> bool {
    spec.trim_start_matches(['v', 'x', 'X']).starts_with(|first: char| first.is_ascii_alphabetic())
        && !spec.contains([' ', '|'])
}
