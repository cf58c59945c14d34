//! Settles the differences between a package and its directory of the commit.

use gix::bstr::ByteSlice;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::contents::Contents;
use super::files::{MANIFEST, TOP, bin_paths, clean, read_manifest};
use super::json::{PackageJson, strings};
use super::manifest::Published;
use super::walk::Packer;
use super::workspace::Workspace;
use crate::finding::{Code, Finding};
use crate::repo::Mode;
use crate::source::{
    Answer, ArchiveFile, CommitFiles, Difference, DifferenceKind, Differences, SourceArchive,
    TreeListing, Unread, fingerprint_of, hazard, parents, range_under,
};
use crate::text::{printable, quoted};

/// `claimed` is the manifest in `archive`.
pub fn explain(
    archive: &SourceArchive,
    claimed: &PackageJson,
    commit: &mut CommitFiles,
    differences: &mut Differences,
) {
    // npm would drop the member or put it elsewhere, and another file could take its place.
    if let Some((name, what)) = &archive.first_indirect {
        let what = format!("{what}, so npm does not install it as it reads");
        differences.add(b"", None, hazard(Code::AmbiguousMember, name, &what));
    }
    let listing = differences.listing;
    if let Err(unread) = (Explainer { archive, commit, listing, differences }).apply_rules(claimed)
    {
        differences.postpone(unread, |difference| match difference.kind {
            DifferenceKind::Missing | DifferenceKind::ExecutableBit => true,
            DifferenceKind::Content => difference.path == MANIFEST.as_bytes(),
            _ => is_copied_licence(difference),
        });
    }
}

struct Explainer<'a, 'c, 'repo, 'd> {
    archive: &'a SourceArchive,
    commit: &'a mut CommitFiles<'c, 'repo>,
    listing: &'a TreeListing,
    differences: &'a mut Differences<'d>,
}

impl Explainer<'_, '_, '_, '_> {
    fn apply_rules(&mut self, claimed: &PackageJson) -> Result<(), Unread> {
        let directory = &self.listing.directory;
        let committed = read_manifest(self.commit, directory);
        let mut workspace = Workspace::around(self.commit, directory)?;
        let Some(committed) = committed? else { return Ok(()) };

        let mut published = Published::new(&committed, claimed);
        let contents = self.contents(&committed.value, &published.value, workspace.as_ref());
        let omissions = contents.and_then(|mut contents| {
            let omissions = self.prove_omissions(&mut contents);
            self.find_empty_submodules(&mut contents)?;
            self.find_unpublished_code(&mut contents).and(omissions)
        });
        published.resolve_ranges(self.commit, directory, workspace.as_mut())?;
        self.settle_manifest(claimed, &published);
        self.prove_executable_bits(&published.value)?;
        self.prove_renamed_ignore_files();
        if let Some(workspace) = workspace {
            self.prove_licences(&workspace)?;
        }
        omissions
    }

    /// npm 12's reading of the rules counts only if it gives the whole package, so that a package
    /// cannot take one omission from it and leave the others.
    fn contents(
        &mut self,
        committed: &Value,
        published: &Value,
        workspace: Option<&Workspace>,
    ) -> Result<Contents, Unread> {
        let Self { commit, listing, differences, .. } = self;
        let missing = differences.iter().filter(|one| matches!(one.kind, DifferenceKind::Missing));
        let missing = FxHashSet::from_iter(missing.map(|difference| &difference.path[..]));
        let files = listing.files.iter().filter(|file| file.node.mode.is_regular_file());
        let (lacked, held): (Vec<_>, Vec<_>) =
            files.map(|file| &file.path[..]).partition(|path| missing.contains(path));
        let mut old = Contents::new(commit, listing, published, workspace, Packer::Npm11)?;
        // All are asked about, so that a blobless clone learns of its ignore files in one round.
        let mut needs_any = |contents: &mut Contents| {
            let needs = Vec::from_iter(lacked.iter().map(|path| contents.must_hold(commit, path)));
            Ok(Result::<Vec<_>, _>::from_iter(needs)?.contains(&true))
        };
        if !needs_any(&mut old)? {
            return Ok(old);
        }
        let packer = Packer::Npm12 { patches: &committed["patchedDependencies"] };
        let mut new = Contents::new(commit, listing, published, workspace, packer)?;
        for path in &lacked {
            if new.must_hold(commit, path)? {
                return Ok(old);
            }
        }
        for path in held {
            if old.must_hold(commit, path)? && !new.may_hold(commit, path)? {
                return Ok(old);
            }
        }
        Ok(new)
    }

    /// Early versions of npm packed a `.gitignore` as `.npmignore`.
    fn prove_renamed_ignore_files(&mut self) {
        let listing = self.listing;
        self.differences.answer_all(|copy| {
            let directory = parents(&copy.path).next_back().unwrap_or_default();
            let is_renamed = matches!(copy.kind, DifferenceKind::Extra)
                && copy.path[directory.len()..] == *b".npmignore";
            let original = || listing.blob_at(&[directory, b".gitignore"].concat());
            let is_copy =
                |file: &ArchiveFile| original().is_some_and(|node| file.is_but_for_crlf(node.id));
            Answer::proven_if(is_renamed && copy.in_archive.is_some_and(is_copy))
        });
    }

    fn settle_manifest(&mut self, claimed: &PackageJson, published: &Published) {
        let is_changed = |difference: &&Difference| {
            difference.path == MANIFEST.as_bytes() && difference.changed_file().is_some()
        };
        let changed = self.differences.iter().find(is_changed);
        let Some(file) = changed.and_then(|difference| difference.in_archive) else { return };
        let path = self.listing.shown(MANIFEST.as_bytes());
        let repeated = claimed.keys.repeated().map(|key| {
            let (file_name, name) = (quoted(&path), printable(&key));
            let message = format!(
                "{file_name} has {name} more than once, and programs differ in which they read"
            );
            let content = fingerprint_of(file.node(self.listing.commit.id.kind()));
            Finding::new(Code::ChangedManifest, message).on_path(&path).fingerprinted(key, content)
        });
        let keys = published.differences().into_iter();
        let keys = keys.map(|key| key.into_finding(Code::ChangedManifest, &path));
        let answer = Answer::proven_unless(repeated.into_iter().chain(keys));
        if let Answer::Proven = answer {
            self.differences.count_as_shared();
        }
        self.differences.answer_file(MANIFEST.as_bytes(), Some(file), answer);
    }

    fn prove_omissions(&mut self, contents: &mut Contents) -> Result<(), Unread> {
        self.differences.answer_omissions(|path, node| {
            // npm packs no symlink, and installs none.
            let is_symlink = node.mode == Mode::SYMLINK;
            Ok(Answer::left_out_if(is_symlink || !contents.must_hold(self.commit, path)?))
        })
    }

    /// In other archives an empty submodule is no claim. Here it is an omission like any other, if
    /// the rules would pack a module in it.
    fn find_empty_submodules(&mut self, contents: &mut Contents) -> Result<(), Unread> {
        for submodule in self.listing.files.iter().filter(|file| file.node.is_gitlink()) {
            let (files, name) = (&self.archive.files, [TOP, &submodule.path].concat());
            let inside = &files[range_under(files, &name, |file| &file.name)];
            let module = [&submodule.path[..], b"/index.js"].concat();
            if !self.archive.is_partial
                && inside.iter().all(|file| file.is_directory())
                && contents.must_hold(self.commit, &module)?
            {
                self.differences.add_omission(&submodule.path, submodule.node);
            }
        }
        Ok(())
    }

    /// A file that the rules leave out passes if it is the commit's, since tools differ. But not
    /// one that starts a build on install, or stands in for a dependency, merely by being there.
    fn find_unpublished_code(&mut self, contents: &mut Contents) -> Result<(), Unread> {
        // Accepting another difference of the file would not be accepting that it is there.
        let extra = self.differences.iter().filter(|one| matches!(one.kind, DifferenceKind::Extra));
        let extra = FxHashSet::from_iter(extra.map(|difference| difference.path.clone()));
        for file in self.archive.files.iter().filter(|file| !file.is_directory()) {
            let Some(path) = file.name.strip_prefix(TOP) else { continue };
            let lower = path.to_ascii_lowercase();
            let effect = if lower.ends_with(b".gyp") && !path.contains(&b'/') {
                "npm would build it on install"
            } else if lower.starts_with(b"node_modules/") || lower.contains_str("/node_modules/") {
                "it would stand in for a dependency"
            } else {
                continue;
            };
            if extra.contains(path) || contents.may_hold(self.commit, path)? {
                continue;
            }
            let what = "is in the package, though the commit's rules leave it out";
            let message = |name: &str| format!("{name} {what}, and {effect}");
            let finding =
                self.listing.finding_on(path, (None, Some(file)), Code::ExtraFile, message);
            self.differences.add(path, None, finding);
        }
        Ok(())
    }

    fn prove_executable_bits(&mut self, manifest: &Value) -> Result<(), Unread> {
        let commands = bin_paths(self.commit, &self.listing.directory, manifest)?;
        let others = strings(&manifest["publishConfig"]["executableFiles"]);
        let paths = commands.into_iter().chain(others.into_iter().filter_map(clean));
        let paths = FxHashSet::from_iter(paths.map(String::into_bytes));
        self.differences.answer_all(|Difference { path, kind, .. }| {
            Answer::proven_if(matches!(kind, DifferenceKind::ExecutableBit) && paths.contains(path))
        });
        Ok(())
    }

    /// pnpm and Lerna give a member that has no licence those of the workspace.
    fn prove_licences(&mut self, workspace: &Workspace) -> Result<(), Unread> {
        if self.listing.files.iter().any(|file| is_licence(&file.path)) {
            return Ok(());
        }
        let originals = self.commit.entries(&workspace.root)?;
        self.differences.answer_all(|copy| {
            let is_copy_of = |id| copy.in_archive.is_some_and(|file| file.is(id));
            let has_original =
                || originals.iter().any(|(name, node)| *name == copy.path && is_copy_of(node.id));
            Answer::proven_if(is_copied_licence(copy) && has_original())
        });
        Ok(())
    }
}

fn is_licence(path: &[u8]) -> bool {
    let stem = path.split_str(".").next().unwrap_or_default().to_ascii_lowercase();
    matches!(&stem[..], b"license" | b"licence") && !path.contains(&b'/')
}

fn is_copied_licence(difference: &Difference) -> bool {
    matches!(difference.kind, DifferenceKind::Extra) && is_licence(&difference.path)
}
