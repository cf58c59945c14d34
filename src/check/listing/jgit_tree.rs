//! A tree as JGit lists it: flat, or with only the files under it.

use super::TreeEntries;
use super::directory::listed_directory;
use crate::check::Checker;
use crate::check::matching::{Match, assign, differences, unclaimed};
use crate::claim::{Place, Side, Stated, TreeClaim, TreeEntryClaim, TreeKeys};
use crate::finding::{Code, Examined, Finding};
use crate::jgit::{decode_lossy, decode_path};
use crate::repo::{Mode, Node, ObjectError, ObjectId};
use crate::text::{counted, quoted};

impl TreeEntries {
    /// How many entries differ between this listing and a claimed one.
    fn distance(&self, claimed: &[Side<'_>]) -> usize {
        let files = self.sides();
        let matches = assign(claimed, &files);
        let is_true = |(claim, found): &(&Side<'_>, &Match)| matches!(found, Match::Found(file) if files[*file] == **claim);
        claimed.len() - claimed.iter().zip(&matches).filter(is_true).count()
            + unclaimed(&matches, files.len()).count()
    }
}

impl Checker<'_, '_> {
    pub(in crate::check) fn tree(&mut self, claim: &TreeClaim<'_>) {
        if let Err(error) = self.reader.tree(claim.id.value) {
            return self.report_subject(&error, claim.id.at);
        }
        self.examined = Examined::Yes;
        let entries = &claim.entries.value;
        let claimed: Vec<_> = entries.iter().map(|entry| entry.file).collect();
        let is_directory = |entry: &&TreeEntryClaim<'_>| {
            entry.file.node.is_tree()
                && entry.object_type.is_none_or(|it| it.eq_ignore_ascii_case("tree"))
        };
        match self.listing_meant(claim, &claimed, entries.iter().filter(is_directory).count()) {
            Ok(listing) => self.compare_listing(claim, &claimed, &listing.sides()),
            Err(errors) => {
                let finding =
                    Finding::of_errors(&errors).map(|finding| finding.at(claim.entries.at));
                self.report_all(
                    finding.map(|finding| finding.lacking_all_under(&[claim.id.value])),
                );
            }
        }
    }

    /// A document does not say whether it is recursive, nor of which directory.
    fn listing_meant(
        &mut self,
        claim: &TreeClaim<'_>,
        claimed: &[Side<'_>],
        directories: usize,
    ) -> Result<TreeEntries, Vec<ObjectError>> {
        let root = claim.id.value;
        let nested = claimed.iter().filter(|file| file.path.contains('/')).count();
        let flat = self.list(root, false)?;
        if directories > nested || flat.sides() == claimed {
            return Ok(flat);
        }
        let whole = self.list(root, true)?;
        if whole.sides() == claimed {
            return Ok(whole);
        }
        let of_root = std::cmp::min_by_key(whole, flat, |listing| listing.distance(claimed));
        let Some((path, tree)) = listed_directory(self.reader, root, claimed)? else {
            return Ok(of_root);
        };
        let below = self.list(tree, true)?;
        if of_root.distance(claimed) <= below.distance(claimed) {
            return Ok(of_root);
        }
        let message = format!(
            "this is read as the recursive listing of {}, below the tree that it names",
            quoted(&path)
        );
        self.report(Finding::new(Code::SubdirectoryListing, message).at(claim.id.at).on_path(path));
        Ok(below)
    }

    fn list(&mut self, tree: ObjectId, recursive: bool) -> Result<TreeEntries, Vec<ObjectError>> {
        let mut listing = TreeEntries::default();
        self.reader.walk(tree, |path, node| {
            if !(recursive && node.is_tree()) {
                listing.push("", &decode_path(path), node);
            }
            recursive
        })?;
        Ok(listing)
    }

    fn compare_listing(&mut self, claim: &TreeClaim<'_>, claimed: &[Side<'_>], files: &[Side<'_>]) {
        let (entries, list) = (&claim.entries.value, claim.entries.at);
        let matches = assign(claimed, files);
        let is_long = entries.iter().any(|entry| entry.size.is_some() || entry.target.is_some());
        for (index, (entry, &found)) in entries.iter().zip(&matches).enumerate() {
            let at = list.index(index);
            self.listed_entry(
                Stated { value: entry.file.path, at },
                found,
                files,
                Some(list),
                |this, file| {
                    this.compare_tree_entry(entry, file, is_long, at, claim.keys);
                },
            );
        }
        unclaimed(&matches, files.len()).for_each(|file| self.unlisted_entry(files[file], list));

        let found =
            || matches.iter().enumerate().filter_map(|(index, found)| Some((index, found.file()?)));
        if self.rigor.strict.is_some()
            && let Some((_, (index, file))) =
                found().zip(found().skip(1)).find(|((_, previous), (_, file))| file < previous)
        {
            let message =
                format!("the dump lists {} later than the tree has it", quoted(files[file].path));
            self.report(
                Finding::new(Code::WrongOrder, message)
                    .at(list.index(index))
                    .on_path(files[file].path),
            );
        }
    }

    fn compare_tree_entry(
        &mut self,
        claim: &TreeEntryClaim<'_>,
        file: Side<'_>,
        is_long: bool,
        at: Place<'_>,
        keys: &TreeKeys,
    ) {
        let Node { mode, id } = file.node;
        if claim.file != file {
            self.report_all(differences(claim.file, file, "the tree", keys.file, at));
        }
        let object_type = match mode {
            Mode::TREE => "tree",
            Mode::GITLINK => "commit",
            _ => "blob",
        };
        if let Some(claimed) = claim.object_type.filter(|it| !it.eq_ignore_ascii_case(object_type))
        {
            let message = format!(
                "the dump says type {}, the tree has {mode}, which is a {object_type}",
                quoted(claimed)
            );
            self.report(
                Finding::new(Code::WrongObjectType, message)
                    .at(at.key(keys.object_type))
                    .claimed(claimed)
                    .actual(object_type),
            );
        }

        let (has_size, has_target) =
            (is_long && mode.is_regular_file(), is_long && mode == Mode::SYMLINK);
        let content = if has_size || has_target || (self.rigor.deep && mode.is_blob()) {
            let target = has_target
                .then(|| self.reader.blob(id).map(|blob| decode_lossy(&blob.data)))
                .transpose();
            target.and_then(|target| Ok((has_size.then_some(self.reader.blob_size(id)?), target)))
        } else {
            Ok((None, None))
        };
        match content {
            Ok((size, target)) => {
                self.compare_size(claim.size, size, mode, at.key(keys.size));
                self.compare_target(claim.target, target.as_deref(), mode, at.key(keys.target));
            }
            Err(error) => {
                self.report(Finding::from(&error).at(at.key(keys.file[0])));
                if !has_size {
                    self.compare_size(claim.size, None, mode, at.key(keys.size));
                }
                if !has_target {
                    self.compare_target(claim.target, None, mode, at.key(keys.target));
                }
            }
        }
    }

    fn compare_size(
        &mut self,
        claimed: Option<u64>,
        actual: Option<usize>,
        mode: Mode,
        at: Place<'_>,
    ) {
        if claimed != actual.map(|size| size as u64) {
            let said = claimed
                .map_or("no size, unlike for other entries".into(), |size| format!("size {size}"));
            let is = actual.map_or(format!("{mode}, which has none"), |size| counted(size, "byte"));
            let finding =
                Finding::new(Code::WrongSize, format!("the dump says {said}, the tree has {is}"));
            self.report(finding.at(at).claimed(claimed).actual(actual));
        }
    }

    fn compare_target(
        &mut self,
        claimed: Option<&str>,
        actual: Option<&str>,
        mode: Mode,
        at: Place<'_>,
    ) {
        let finding = match (claimed, actual) {
            _ if claimed == actual => return,
            (Some(claimed), Some(actual)) => {
                self.text_differs(Code::WrongTarget, claimed, "the link points to", actual)
            }
            (Some(_), None) => Finding::new(
                Code::WrongTarget,
                format!("the dump gives a link target, the tree has {mode}"),
            ),
            (None, _) => Finding::new(
                Code::WrongTarget,
                "the dump gives no target for this symlink, though it is a long listing",
            ),
        };
        self.report(finding.at(at).claimed(claimed).actual(actual));
    }
}
