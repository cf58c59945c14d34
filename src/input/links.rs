//! The hard links and symlinks in the archives of one input, and the members that they lead to.
//!
//! A link's content has gone by, or is yet to come, when the link is read. So links are noted, and
//! followed in a second reading.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};

use super::{Fault, Kind};

const MAX_LINKS: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 128 << 20;
/// A longer chain of links, a longer target or a deeper linked directory leads nowhere.
const MAX_HOPS: usize = 8;
const MAX_TARGET: usize = 4096;
const MAX_DIRECTORY_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Links {
    /// By the names that lead to each archive.
    pub archives: BTreeMap<Vec<String>, ArchiveLinks>,
    size: LinkCount,
}

/// How many links an input has, counting again those that are reached through other links.
#[derive(Default)]
struct LinkCount {
    count: usize,
    name_bytes: usize,
}

impl LinkCount {
    fn add_link(&mut self, name_bytes: usize) -> Result<(), Fault> {
        self.count += 1;
        self.name_bytes += name_bytes;
        if self.count > MAX_LINKS || self.name_bytes > MAX_NAME_BYTES {
            return Err(Fault::limit(
                "the input has more than 1,000,000 links or 128 MiB of their names",
            ));
        }
        Ok(())
    }
}

/// The links of one archive.
#[derive(Default)]
pub(super) struct ArchiveLinks {
    /// The number of containers around the archive's members.
    pub depth: usize,
    links: Vec<Link>,
    /// What excluded links say, by their names. It is all that a copy can keep of a dangling one.
    pub excluded_targets: BTreeMap<String, Vec<u8>>,
    /// Once they are resolved, the names of the links that end at each path, and whether a member
    /// was found there.
    by_target: BTreeMap<Option<String>, (Vec<String>, Cell<bool>)>,
}

struct Link {
    /// As it is stored.
    name: String,
    /// The target's path in the archive, if it has one.
    target: Option<String>,
    /// If not, it is only a step on the way of other links.
    is_followed: bool,
}

impl Links {
    pub fn has_any_to_follow(&self) -> bool {
        self.archives.values().flat_map(|archive| &archive.links).any(|link| link.is_followed)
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
        Ok(())
    }

    pub fn note_excluded(&mut self, archive: &[String], name: &str, kind: Kind<'_>) {
        if let (Kind::Symlink(target) | Kind::HardLink(target), Some(noted)) =
            (kind, self.archives.get_mut(archive))
        {
            self.size.name_bytes += name.len() + target.len();
            noted.excluded_targets.insert(name.to_owned(), target.to_vec());
        }
    }

    /// Finds the path at which each link ends.
    pub fn resolve(&mut self) -> Result<(), Fault> {
        self.archives.values_mut().try_for_each(|archive| archive.resolve(&mut self.size))
    }
}

impl ArchiveLinks {
    fn resolve(&mut self, size: &mut LinkCount) -> Result<(), Fault> {
        let links = std::mem::take(&mut self.links);
        let named = links.iter().filter_map(|link| Some((normalized(&link.name)?, link)));
        let next = BTreeMap::from_iter(named.map(|(path, link)| (path, link.target.as_deref())));
        let end_of = |target| {
            let chain = std::iter::successors(target, |&path: &&str| *next.get(path)?);
            chain.take(MAX_HOPS).find(|&path| !next.contains_key(path))
        };
        let followed = links.iter().filter(|link| link.is_followed);
        // Each with the ends of the links to directories that lie on its way.
        let mut pending: VecDeque<_> = followed
            .map(|link| (link.name.clone(), end_of(link.target.as_deref()), Vec::new()))
            .collect();
        while let Some((name, end, mut way)) = pending.pop_front() {
            if way.len() > MAX_HOPS {
                return Err(Fault::limit(format!(
                    "a path leads through more than {MAX_HOPS} linked directories"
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
            self.by_target.entry(end.map(String::from)).or_default().0.push(name);
        }
        Ok(())
    }

    /// The other names of a member, from links to it and to the directories above it.
    pub fn aliases_of(&self, name: &str) -> impl Iterator<Item = String> + use<'_> {
        let mut found = Vec::new();
        if let Some(path) = normalized(name) {
            let directories = path.match_indices('/').map(|(slash, _)| slash);
            for end in directories.take(MAX_DIRECTORY_DEPTH).chain([path.len()]) {
                if let Some((links, is_found)) = self.by_target.get(&Some(path[..end].to_owned())) {
                    is_found.set(true);
                    found.push((links, path[end..].to_owned()));
                }
            }
        }
        found
            .into_iter()
            .flat_map(|(links, rest)| links.iter().map(move |link| format!("{link}{rest}")))
    }

    /// The links whose target [`Self::aliases_of`] has not met.
    pub fn dangling(&self) -> impl Iterator<Item = &String> {
        let missing = self.by_target.values().filter(|(_, is_found)| !is_found.get());
        missing.flat_map(|(links, _)| links)
    }
}

/// `path` without `.` and `..`, unless it leaves the archive.
fn normalized(path: &str) -> Option<String> {
    if path.len() > MAX_TARGET {
        return None;
    }
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}
