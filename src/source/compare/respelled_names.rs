//! Pairs the names that an archiver or a file system has respelled with those of the commit.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::{Difference, DifferenceKind, PlacedFile, Placement, TreeListing};
use crate::git::decode;
use crate::source::scan::ArchiveFile;

/// What DOS and Windows write the names of a zip in, by region.
const CODE_PAGES: [&str; 8] =
    ["CP437", "CP850", "CP852", "CP866", "CP1252", "CP932", "GBK", "BIG5"];

pub struct Respelling<'a> {
    pub file: &'a ArchiveFile,
    /// The commit's spelling.
    pub path: Vec<u8>,
    pub cause: &'static str,
}

/// The extra files among `differences` that are paths of `listing` in another spelling.
pub fn respellings<'a>(
    listing: &TreeListing,
    placement: &Placement,
    differences: &[Difference<'a>],
) -> Vec<Respelling<'a>> {
    let is_odd = |one: &&Difference| {
        matches!(one.kind, DifferenceKind::Extra)
            && (!one.path.is_ascii() || one.path.contains(&b'\\'))
    };
    let odd: Vec<_> = differences.iter().filter(is_odd).collect();
    if odd.is_empty() {
        return Vec::new();
    }
    let composed = |path: &[u8]| Some(path.to_str().ok()?.nfc().collect::<String>());
    let files = || listing.files.iter();
    let absent =
        files().filter(|file| file.node.mode.is_blob() && placement.find(&file.path).is_none());
    let mut absent: FxHashMap<_, _> =
        absent.filter_map(|file| Some((composed(&file.path)?, &file.path))).collect();
    let submodules: FxHashSet<_> =
        files().filter(|file| file.node.is_gitlink()).map(|file| &file.path[..]).collect();

    let mut in_submodules = FxHashSet::default();
    let mut pair = |path: &[u8]| {
        let mut take = |path: &[u8]| absent.remove(&composed(path)?).cloned();
        if !path.is_utf8() {
            let mut decoded = CODE_PAGES.iter().filter_map(|page| decode(path, page.as_bytes()));
            return Some((decoded.find_map(|path| take(&path.replace("\\", "/")))?, "a code page"));
        } else if let Some(own) = take(path) {
            return Some((own, "Unicode normalization"));
        }
        let slashed = path.replace("\\", "/");
        let is_in_submodule =
            slashed.find_iter("/").any(|end| submodules.contains(&slashed[..end]));
        // Beside another file of that path it is an extra one.
        let is_first = is_in_submodule
            && placement.find(&slashed).is_none()
            && in_submodules.insert(slashed.clone());
        let own = take(&slashed).or_else(|| is_first.then_some(slashed))?;
        (own != path).then_some((own, "backslashes"))
    };
    let respelling = |extra: &Difference<'a>| {
        let (path, cause) = pair(&extra.path)?;
        Some(Respelling { file: extra.in_archive?, path, cause })
    };
    odd.into_iter().filter_map(respelling).collect()
}

/// `placement`, with each respelled file at the commit's path.
pub fn with_respellings<'a>(
    placement: &Placement<'a>,
    respellings: &[Respelling],
) -> Placement<'a> {
    let paths: FxHashMap<_, _> =
        respellings.iter().map(|one| (&one.file.name, &one.path)).collect();
    let place = |&PlacedFile { ref path, file }: &PlacedFile<'a>| {
        let path = paths.get(&file.name).map_or_else(|| path.clone(), |own| own.to_vec().into());
        PlacedFile { path, file }
    };
    Placement::new(placement.files().iter().map(place).collect())
}
