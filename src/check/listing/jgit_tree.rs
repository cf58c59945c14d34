//! A tree as JGit lists it: flat, or with only the files under it.

use super::TreeEntries;
use super::directory::listed_directory;
use crate::check::Checker;
use crate::check::matching::{Match, assign, differences, unclaimed};
use crate::claim::{Place, Side, Stated, TreeClaim, TreeEntryClaim};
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
            entry.file.node.is_tree() && entry.object_type.eq_ignore_ascii_case("tree")
        };
        match self.listing_meant(claim, &claimed, entries.iter().filter(is_directory).count()) {
            Ok(listing) => self.compare_listing(claim, &claimed, &listing.sides()),
            Err(errors) => self.report_unread_trees(&errors, claim.id.value, claim.entries.at),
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
            let path = Stated { value: entry.file.path, at };
            self.listed_entry(path, found, files, Some(list), |this, file| {
                this.compare_tree_entry(entry, file, is_long, at);
            });
        }
        unclaimed(&matches, files.len()).for_each(|file| self.unlisted_entry(files[file], list));

        let found =
            || matches.iter().enumerate().filter_map(|(index, found)| Some((index, found.file()?)));
        if self.rigor.strict.is_some()
            && let Some((_, (index, file))) =
                found().zip(found().skip(1)).find(|((_, previous), (_, file))| file < previous)
        {
            let path = files[file].path;
            let message = format!("the dump lists {} later than the tree has it", quoted(path));
            self.report(
                Finding::new(Code::WrongOrder, message).at(list.index(index)).on_path(path),
            );
        }
    }

    fn compare_tree_entry(
        &mut self,
        claim: &TreeEntryClaim<'_>,
        file: Side<'_>,
        is_long: bool,
        at: Place<'_>,
    ) {
        let Node { mode, id } = file.node;
        if claim.file != file {
            self.report_all(differences(claim.file, file, "the tree", TreeEntryClaim::FILE, at));
        }
        let object_type = match mode {
            Mode::TREE => "tree",
            Mode::GITLINK => "commit",
            _ => "blob",
        };
        if !claim.object_type.eq_ignore_ascii_case(object_type) {
            let said = Stated { value: claim.object_type, at: at.key(TreeEntryClaim::TYPE) };
            let message = format!(
                "the dump says type {}, the tree has {mode}, which is a {object_type}",
                quoted(said.value)
            );
            self.refute(Code::WrongObjectType, said, object_type, message);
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
        let is_read = content.is_ok();
        let (size, target) = content.unwrap_or_else(|error| {
            self.report_error(&error, at.key(TreeEntryClaim::FILE[0]));
            (None, None)
        });
        if is_read || !has_size {
            self.compare_size(
                Stated { value: claim.size, at: at.key(TreeEntryClaim::SIZE) },
                size,
                mode,
            );
        }
        if is_read || !has_target {
            let said = Stated { value: claim.target, at: at.key(TreeEntryClaim::TARGET) };
            self.compare_target(said, target.as_deref(), mode);
        }
    }

    fn compare_size(&mut self, claim: Stated<'_, Option<u64>>, actual: Option<usize>, mode: Mode) {
        if claim.value != actual.map(|size| size as u64) {
            let said = claim.value.map(|size| format!("size {size}"));
            let said = said.as_deref().unwrap_or("no size, unlike for other entries");
            let is = actual.map_or(format!("{mode}, which has none"), |size| counted(size, "byte"));
            let message = format!("the dump says {said}, the tree has {is}");
            self.refute(Code::WrongSize, claim, actual, message);
        }
    }

    fn compare_target(
        &mut self,
        claim: Stated<'_, Option<&str>>,
        actual: Option<&str>,
        mode: Mode,
    ) {
        let message = match (claim.value, actual) {
            _ if claim.value == actual => return,
            (Some(claimed), Some(actual)) => {
                let finding =
                    self.text_differs(Code::WrongTarget, claimed, "the link points to", actual);
                return self.report(finding.at(claim.at));
            }
            (Some(_), None) => format!("the dump gives a link target, the tree has {mode}"),
            (None, _) => {
                "the dump gives no target for this symlink, though it is a long listing".into()
            }
        };
        self.refute(Code::WrongTarget, claim, actual, message);
    }
}
