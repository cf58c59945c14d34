//! The hard links and symlinks in the archives of one input, and the members that they lead to.
//!
//! A link's content has gone by, or is yet to come, when the link is read. So links are noted, and
//! followed in a second reading.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::error::Fault;
use super::member::Kind;

const MAX_LINKS: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 128 << 20;
/// A longer chain of links, a longer target or a deeper linked directory leads nowhere.
const MAX_HOPS: usize = 8;
const MAX_TARGET: usize = 4096;
const MAX_DIRECTORY_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Links {
    /// By the names that lead to each archive.
    archives: BTreeMap<Vec<String>, Noted>,
    size: Size,
    has_any_to_follow: bool,
}

/// How many links an input has, counting again those that are reached through other links.
#[derive(Default)]
struct Size {
    count: usize,
    name_bytes: usize,
}

impl Size {
    fn add_link(&mut self, name_bytes: usize) -> Result<(), Fault> {
        self.count += 1;
        self.name_bytes += name_bytes;
        if self.count > MAX_LINKS || self.name_bytes > MAX_NAME_BYTES {
            return Err(Fault::limit(
                "the input has more than 1,000,000 links or 128 MiB of their names, \
                 which is the limit",
            ));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Noted {
    depth: usize,
    links: Vec<Link>,
}

struct Link {
    /// As it is stored.
    name: String,
    /// The target's path in the archive, if it has one.
    target: Option<String>,
    /// If not, it is only a step on the way of other links.
    is_followed: bool,
}

/// The links of one archive, by the path at which they end.
pub(super) struct Targets {
    /// The number of containers around the archive's members.
    pub depth: usize,
    by_path: BTreeMap<Option<String>, Target>,
}

#[derive(Default)]
struct Target {
    links: Rc<Vec<String>>,
    is_found: bool,
}

/// The names that the links to one path give to a member at or under that path.
pub(super) struct Aliases {
    links: Rc<Vec<String>>,
    rest: String,
}

impl Aliases {
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.links.iter().map(|link| format!("{link}{}", self.rest))
    }
}

impl Links {
    pub fn has_any_to_follow(&self) -> bool {
        self.has_any_to_follow
    }

    pub fn note(
        &mut self,
        archive: &[String],
        depth: usize,
        name: &str,
        kind: Kind<'_>,
        is_followed: bool,
    ) -> Result<(), Fault> {
        let target = match kind {
            Kind::HardLink(target) => normalized(&String::from_utf8_lossy(target)),
            Kind::Symlink(target) if !target.starts_with(b"/") => {
                normalized(&format!("{name}/../{}", String::from_utf8_lossy(target)))
            }
            _ => None,
        };
        // This is how tar stores a file that it was given twice.
        if matches!(kind, Kind::HardLink(_)) && target.is_some() && target == normalized(name) {
            return Ok(());
        }
        let mut name_bytes = name.len() + target.as_ref().map_or(0, String::len);
        if !self.archives.contains_key(archive) {
            name_bytes += archive.iter().map(String::len).sum::<usize>();
        }
        self.size.add_link(name_bytes)?;
        let noted = self.archives.entry(archive.to_vec()).or_default();
        noted.depth = depth;
        noted.links.push(Link { name: name.to_owned(), target, is_followed });
        self.has_any_to_follow |= is_followed;
        Ok(())
    }

    pub fn resolve(mut self) -> Result<BTreeMap<Vec<String>, Targets>, Fault> {
        let archives = self.archives.into_iter();
        archives.map(|(archive, noted)| Ok((archive, noted.resolve(&mut self.size)?))).collect()
    }
}

impl Noted {
    fn resolve(self, size: &mut Size) -> Result<Targets, Fault> {
        let next: BTreeMap<_, _> = (self.links.iter())
            .filter_map(|link| Some((normalized(&link.name)?, link.target.as_deref())))
            .collect();
        let end_of = |target| {
            let chain = std::iter::successors(target, |&path: &&str| *next.get(path)?);
            chain.take(MAX_HOPS).find(|&path| !next.contains_key(path))
        };
        let followed = self.links.iter().filter(|link| link.is_followed);
        // Each with the ends of the links to directories that lie on its way.
        let mut pending: VecDeque<_> = followed
            .map(|link| (link.name.clone(), end_of(link.target.as_deref()), Vec::new()))
            .collect();
        let mut by_path: BTreeMap<_, Target> = BTreeMap::new();
        while let Some((name, end, mut way)) = pending.pop_front() {
            if way.len() > MAX_HOPS {
                return Err(Fault::limit(format!(
                    "a path leads through more than {MAX_HOPS} linked directories, which is the limit"
                )));
            }
            // The links in a linked directory have a name under the link too, unless it is a loop.
            if let Some(directory) = end.filter(|end| !way.contains(end)) {
                way.push(directory);
                for (inner, &target) in next.range(format!("{directory}/")..format!("{directory}0"))
                {
                    let name = format!("{name}{}", &inner[directory.len()..]);
                    size.add_link(name.len())?;
                    pending.push_back((name, end_of(target), way.clone()));
                }
            }
            Rc::make_mut(&mut by_path.entry(end.map(String::from)).or_default().links).push(name);
        }
        Ok(Targets { depth: self.depth, by_path })
    }
}

impl Targets {
    /// The other names of a member, from links to it and to the directories above it.
    pub fn aliases_of(&mut self, name: &str) -> Vec<Aliases> {
        let Some(path) = normalized(name) else { return Vec::new() };
        let directories = path.match_indices('/').map(|(slash, _)| slash);
        let ends = directories.take(MAX_DIRECTORY_DEPTH).chain([path.len()]);
        let aliases = ends.filter_map(|end| {
            let target = self.by_path.get_mut(&Some(path[..end].to_owned()))?;
            target.is_found = true;
            Some(Aliases { links: target.links.clone(), rest: path[end..].to_owned() })
        });
        aliases.collect()
    }

    /// The links whose target [`Self::aliases_of`] has not met.
    pub fn dangling(self) -> impl Iterator<Item = String> {
        self.by_path
            .into_values()
            .filter(|target| !target.is_found)
            .flat_map(|target| Rc::unwrap_or_clone(target.links))
    }
}

/// `path` without `.` and `..`, unless it leaves the archive.
fn normalized(path: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in Some(path).filter(|path| path.len() <= MAX_TARGET)?.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}
