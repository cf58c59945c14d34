//! What an archive should hold: a listing with its attributes, and with the targets of the symlinks
//! that the archive has followed.

use std::borrow::Cow;

use super::form::Form;
use super::links::LinkFollower;
use super::listing::TreeListing;
use super::placement::Placement;
use crate::finding::{Code, Finding};
use crate::git::{AttributeFiles, Attributes, attributes_of};
use crate::repo::{Mode, Node, ObjectError, Reader};

/// What followed symlinks may add, since a link to a directory above it can be followed for ever.
const MAX_FOLLOWED_BYTES: usize = 256 << 20;
/// Each added path counts as this much more than its length.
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

    pub fn is_gitlink(&self) -> bool {
        !self.node.is_tree() && !self.node.mode.is_blob()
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

/// The `.gitattributes` of a listing, and why some cannot be read.
pub struct AttributeSources<'l> {
    pub files: AttributeFiles<'l>,
    pub errors: Vec<ObjectError>,
}

/// The attribute files of a project around a submodule, and the submodule's directory in it.
pub type OuterRules<'l> = (&'l AttributeFiles<'l>, Vec<u8>);

impl<'l> AttributeSources<'l> {
    /// The archive's copy stands in for a blob that a blobless clone lacks.
    pub fn read(reader: &mut Reader, listing: &'l TreeListing, placement: &Placement) -> Self {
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
        Self { files, errors }
    }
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
    let mut followed_bytes = 0;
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
        if stored_instead(&file, placement).is_none() {
            files.push(file);
            continue;
        }
        let mut pending = vec![(listing.full_path(&file.path), file)];
        while let Some((path, mut file)) = pending.pop() {
            followed_bytes += file.path.len() + BYTES_PER_PATH;
            let outcome = if followed_bytes > MAX_FOLLOWED_BYTES {
                let message =
                    "followed symlinks add more than 256 MiB of paths, which is the limit";
                pending.clear();
                Err(Finding::new(Code::LimitExceeded, message).into())
            } else {
                let follower = started.get_or_insert_with(&follower);
                follow(follower, placement, path, &mut file, &mut pending)
                    .map_err(|error| Finding::from(&error).into())
            };
            if let Err(cause) = outcome {
                file.link = LinkState::Undecided(cause);
            }
            files.push(file);
        }
    }
    (files, started.map(|follower| follower.attribute_errors).unwrap_or_default())
}

#[derive(PartialEq)]
enum Stored {
    File,
    Directory,
}

/// What the archive has where the commit has a symlink, if it could be the link's target.
fn stored_instead(file: &ExpectedFile, placement: &Placement) -> Option<Stored> {
    if file.node.mode != Mode::SYMLINK {
        return None;
    }
    match placement.find(&file.path).map(|(_, found)| found) {
        // A file with the text of the link is what Git writes where there are no symlinks.
        Some(found) if !found.is_directory() => {
            (!found.digest()?.is(file.node.id)).then_some(Stored::File)
        }
        _ => (!placement.range_under(&file.path).is_empty()).then_some(Stored::Directory),
    }
}

/// Gives `file`, which is at `path` in the commit, the target of its link and the attributes there.
/// Adds what it holds to `pending`.
fn follow<'l>(
    follower: &mut LinkFollower,
    placement: &Placement,
    mut path: Vec<u8>,
    file: &mut ExpectedFile<'l>,
    pending: &mut Vec<(Vec<u8>, ExpectedFile<'l>)>,
) -> Result<(), ObjectError> {
    if let Some(stored) = stored_instead(file, placement)
        && let Some((target, node)) = follower.resolve(&path)?
        && node.mode.is_blob() == (stored == Stored::File)
    {
        (path, file.node, file.link) = (target, node, LinkState::Followed);
    }
    let target = follower.attributes(&path, file.node)?;
    for own in [&mut file.attributes, &mut file.inner_attributes] {
        let both = own.take().zip(target.clone());
        *own =
            both.map(|(own, target)| Attributes { ignore: own.ignore || target.ignore, ..target });
    }
    if file.node.is_tree() {
        let slash = if path.is_empty() { &b""[..] } else { b"/" };
        for (name, &node) in follower.children(file.node)?.iter().rev() {
            let below = [&file.path, &b"/"[..], name].concat().into();
            let child =
                ExpectedFile { path: below, node, link: LinkState::NotFollowed, ..file.clone() };
            pending.push(([&path, slash, name].concat(), child));
        }
    }
    Ok(())
}
