//! What an archive should hold: a listing with its attributes, and with the targets of the symlinks
//! that the archive has followed.

use std::borrow::Cow;

use super::symlinks::LinkFollower;
use super::{Form, Placement, TreeListing};
use crate::finding::{Code, Finding};
use crate::git::{AttributeFiles, Attributes, attributes_of};
use crate::repo::{MAX_SYMLINKS, Mode, Node, ObjectError, Reader};

/// What followed symlinks may add beyond the archive's own paths. A few links can multiply a tree.
const MAX_ABSENT_BYTES: usize = 32 << 20;
/// Each such path counts as this much more than its length.
const BYTES_PER_PATH: usize = 512;

#[derive(Clone)]
pub struct ExpectedFile<'l> {
    /// From the listed directory.
    pub path: Cow<'l, [u8]>,
    pub node: Node,
    /// Unless a `.gitattributes` cannot be read.
    pub attributes: Option<Attributes>,
    /// The same without the attribute files above the listed directory.
    pub inner_attributes: Option<Attributes>,
    /// Whether a project around this submodule gives it `export-ignore`, if that is known.
    pub is_ignored_outside: Option<bool>,
    pub link: LinkState,
}

impl ExpectedFile<'_> {
    pub fn attributes_in(&self, form: Form) -> Option<&Attributes> {
        match form {
            Form::Tree(_) => self.inner_attributes.as_ref(),
            _ => self.attributes.as_ref(),
        }
    }
}

#[derive(Clone)]
pub enum LinkState {
    NotFollowed,
    /// The commit has a symlink here, and the node is its target's.
    Followed,
    /// The archive has no symlink here, and the clone cannot tell what the target holds.
    Undecided(Box<Finding>),
}

/// The attribute files of a project around a submodule, and the submodule's directory in it.
pub type OuterRules<'l> = (&'l AttributeFiles<'l>, Vec<u8>);

/// The `.gitattributes` of a listing, and why some cannot be read. The archive's copy stands in for
/// a blob that a blobless clone lacks.
pub fn read_attribute_files<'l>(
    reader: &mut Reader,
    listing: &'l TreeListing,
    placement: &Placement,
) -> (AttributeFiles<'l>, Vec<ObjectError>) {
    let (mut files, mut errors) = (AttributeFiles::default(), Vec::new());
    for (directory, &id) in &listing.attribute_files {
        let below = directory.strip_prefix(listing.directory.as_slice());
        let copy = below.and_then(|below| placement.find(&[below, b".gitattributes"].concat()));
        let content =
            match copy.filter(|(_, file)| file.is(id)).and_then(|(_, file)| file.content()) {
                Some(content) => Ok(content.to_vec()),
                None => reader.blob(id).map(|blob| blob.data.to_vec()),
            };
        files.insert(directory, content.map_err(|error| errors.push(error)).ok());
    }
    (files, errors)
}

/// Each directory comes just before what it holds. `follower` is called if a link is to be followed.
/// The errors say why attributes of a target cannot be read.
pub fn expected_files<'l, 'repo>(
    listing: &'l TreeListing,
    placement: &Placement,
    sources: &AttributeFiles,
    outer: &[OuterRules],
    follower: impl Fn() -> LinkFollower<'repo>,
) -> (Vec<ExpectedFile<'l>>, Vec<ObjectError>) {
    let paths = || listing.files.iter().map(|file| (&file.path[..], !file.node.mode.is_blob()));
    let directory = &listing.directory[..];
    let from_root = attributes_of(paths(), directory, b"", sources);
    let from_directory =
        (!directory.is_empty()).then(|| attributes_of(paths(), directory, directory, sources));
    let outer: Vec<_> =
        outer.iter().map(|(files, mount)| attributes_of(paths(), mount, b"", files)).collect();

    let (mut files, mut started) = (Vec::with_capacity(listing.files.len()), None);
    let mut absent_bytes = 0;
    for (at, (listed, attributes)) in listing.files.iter().zip(from_root).enumerate() {
        let mut ignores = outer.iter().map(|all| all[at].as_ref().map(|found| found.ignore));
        let file = ExpectedFile {
            path: listed.path.as_slice().into(),
            node: listed.node,
            inner_attributes: from_directory.as_ref().map_or(&attributes, |all| &all[at]).clone(),
            attributes,
            is_ignored_outside: ignores
                .find(|&ignore| ignore != Some(false))
                .unwrap_or(Some(false)),
            link: LinkState::NotFollowed,
        };
        let Some(stored) = stored_instead(&file, placement) else {
            files.push(file);
            continue;
        };
        let follower = started.get_or_insert_with(&follower);
        let path = listing.full_path(&file.path);
        if stored == Stored::LinkText
            && matches!(target_of(follower, &path, file.node, stored), Ok(None))
        {
            files.push(file);
            continue;
        }
        let link = Pending { path, file: file.clone(), hops: 0, has_ignored_target: false };
        match expand(follower, placement, link, &mut absent_bytes) {
            Ok(expanded) => files.extend(expanded),
            Err(excess) => {
                let cause =
                    Finding::new(Code::LimitExceeded, format!("{excess}, which is the limit"));
                files.push(ExpectedFile { link: LinkState::Undecided(cause.into()), ..file });
            }
        }
    }
    (files, started.map(|follower| follower.attribute_errors).unwrap_or_default())
}

/// A file that is a symlink or lies behind one.
struct Pending<'l> {
    /// Where it is in the commit.
    path: Vec<u8>,
    file: ExpectedFile<'l>,
    /// How many symlinks were followed on the way to it.
    hops: usize,
    /// Whether the last of those led to `export-ignore`, which says nothing of the link's copy.
    has_ignored_target: bool,
}

/// All that a copy of the target of `link` holds, or the limit that this exceeds.
fn expand<'l>(
    follower: &mut LinkFollower,
    placement: &Placement,
    link: Pending<'l>,
    absent_bytes: &mut usize,
) -> Result<Vec<ExpectedFile<'l>>, &'static str> {
    let (mut files, mut pending) = (Vec::new(), vec![link]);
    while let Some(mut next) = pending.pop() {
        let path = &next.file.path;
        if placement.find(path).is_none() && placement.range_under(path).is_empty() {
            *absent_bytes += path.len() + BYTES_PER_PATH;
            if *absent_bytes > MAX_ABSENT_BYTES {
                return Err(
                    "followed symlinks add more than 32 MiB of paths that the archive lacks",
                );
            }
        }
        if let Err(error) = follow(follower, placement, &mut next, &mut pending) {
            next.file.link = LinkState::Undecided(Finding::from(&error).into());
        }
        if next.hops > MAX_SYMLINKS {
            return Err("the archive follows more than 40 symlinks in one path");
        }
        files.push(next.file);
    }
    Ok(files)
}

#[derive(Clone, Copy, PartialEq)]
enum Stored {
    File,
    /// A file with the text of the link, which is what Git writes where there are no symlinks.
    LinkText,
    Directory,
}

/// What the archive has where the commit has a symlink, if it could be the link's target.
fn stored_instead(file: &ExpectedFile, placement: &Placement) -> Option<Stored> {
    if file.node.mode != Mode::SYMLINK {
        return None;
    }
    match placement.find(&file.path).map(|(_, found)| found) {
        Some(found) if !found.is_directory() => {
            Some(if found.digest()?.is(file.node.id) { Stored::LinkText } else { Stored::File })
        }
        _ => {
            let inside = &placement.files()[placement.range_under(&file.path)];
            inside.iter().any(|placed| !placed.file.is_directory()).then_some(Stored::Directory)
        }
    }
}

/// Where the symlink at `path` leads, if what is `stored` could be a copy of that.
fn target_of(
    follower: &mut LinkFollower,
    path: &[u8],
    link: Node,
    stored: Stored,
) -> Result<Option<(Vec<u8>, Node)>, ObjectError> {
    let target = follower.resolve(path);
    Ok(match stored {
        Stored::File => target?.filter(|(_, node)| node.mode.is_blob()),
        Stored::LinkText => target.ok().flatten().filter(|(_, node)| node.id == link.id),
        Stored::Directory => target?.filter(|(_, node)| !node.mode.is_blob()),
    })
}

/// Gives a file the target of its link and the attributes there. Adds what it holds to `pending`.
fn follow<'l>(
    follower: &mut LinkFollower,
    placement: &Placement,
    Pending { path, file, hops, has_ignored_target }: &mut Pending<'l>,
    pending: &mut Vec<Pending<'l>>,
) -> Result<(), ObjectError> {
    if let Some(stored) = stored_instead(file, placement)
        && let Some((target, node)) = target_of(follower, path, file.node, stored)?
    {
        (*path, file.node, file.link) = (target, node, LinkState::Followed);
        *hops += 1;
    }
    let target = follower.attributes(path, file.node)?;
    if matches!(file.link, LinkState::Followed) {
        *has_ignored_target = target.as_ref().is_some_and(|target| target.ignore);
    }
    for own in [&mut file.attributes, &mut file.inner_attributes] {
        let both = own.take().zip(target.clone());
        *own = both.map(|(own, target)| Attributes {
            ignore: own.ignore || target.ignore && !*has_ignored_target,
            ..target
        });
    }
    if file.node.is_tree() {
        let slash = if path.is_empty() { &b""[..] } else { b"/" };
        for (name, &node) in follower.children(file.node.id)?.iter().rev() {
            let below = [&file.path, &b"/"[..], name].concat().into();
            let child =
                ExpectedFile { path: below, node, link: LinkState::NotFollowed, ..file.clone() };
            let (hops, has_ignored_target) = (*hops, *has_ignored_target);
            let path = [&path[..], slash, name].concat();
            pending.push(Pending { path, file: child, hops, has_ignored_target });
        }
    }
    Ok(())
}
