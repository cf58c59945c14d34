//! The hard links and symlinks in the archives of one input, and the members that they lead to.
//!
//! A link's content has gone by, or is yet to come, when the link is read. So links are noted, and
//! followed in a second reading.

use std::collections::BTreeMap;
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
    count: usize,
    name_bytes: usize,
}

#[derive(Default)]
struct Noted {
    depth: usize,
    /// The name as it is stored, and the target's path in the archive if it has one.
    links: Vec<(String, Option<String>)>,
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
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn note(
        &mut self,
        archive: &[String],
        depth: usize,
        name: &str,
        kind: Kind<'_>,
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
        self.count += 1;
        self.name_bytes += name.len() + target.as_ref().map_or(0, String::len);
        if !self.archives.contains_key(archive) {
            self.name_bytes += archive.iter().map(String::len).sum::<usize>();
        }
        if self.count > MAX_LINKS || self.name_bytes > MAX_NAME_BYTES {
            return Err(Fault::limit(
                "the input has more than 1,000,000 links or 128 MiB of their names, \
                 which is the limit",
            ));
        }
        let noted = self.archives.entry(archive.to_vec()).or_default();
        noted.depth = depth;
        noted.links.push((name.to_owned(), target));
        Ok(())
    }

    pub fn resolve(self) -> BTreeMap<Vec<String>, Targets> {
        self.archives.into_iter().map(|(archive, noted)| (archive, noted.resolve())).collect()
    }
}

impl Noted {
    fn resolve(self) -> Targets {
        let next: BTreeMap<_, _> = (self.links.iter())
            .filter_map(|(name, target)| Some((normalized(name)?, target.as_deref())))
            .collect();
        let mut by_path: BTreeMap<_, Target> = BTreeMap::new();
        for (name, target) in &self.links {
            let chain = std::iter::successors(target.as_deref(), |&path| *next.get(path)?);
            let end = chain.take(MAX_HOPS).find(|&path| !next.contains_key(path));
            Rc::make_mut(&mut by_path.entry(end.map(String::from)).or_default().links)
                .push(name.clone());
        }
        Targets { depth: self.depth, by_path }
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
