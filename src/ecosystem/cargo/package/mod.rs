//! Crates, as `cargo package` makes them.

mod dependencies;
mod file_list;
mod lock;
mod manifest;
mod published;
mod selection;
mod table;
mod targets;
mod workspace;

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;

pub use self::file_list::FileList;
pub use self::lock::lock_differences;
use self::published::Published;
use self::selection::Selection;
pub use self::table::fill_versions;
use self::table::{MANIFEST, Table, parse, text_at, value_at};
use self::workspace::Project;
pub use self::workspace::{copied_texts, path_dependencies, workspace_root};
use crate::ecosystem::git_source::Stated;
use crate::finding::{Code, Finding};
use crate::repo::ObjectId;
use crate::source::{
    Answer, ArchiveFile, CommitFiles, Difference, DifferenceKind, Differences, Identity,
    KeyDifference, Label, Package, Packaging, PlacedFile, SourceArchive, TreeListing, Unread,
    directory_of, display, join,
};
use crate::text::quoted;

const ORIGINAL: &str = "Cargo.toml.orig";
const VCS_INFO: &str = ".cargo_vcs_info.json";

pub const PACKAGING_RULES: Packaging = Packaging {
    keeps,
    keeps_all: |_| false,
    is_manifest: |path| path == MANIFEST.as_bytes(),
    is_metadata: |_| false,
    recognize,
};

struct Crate<'a> {
    archive: &'a SourceArchive,
    label: Label,
    /// The manifest that Cargo wrote, and what it says.
    generated: &'a ArchiveFile,
    manifest: Table,
    /// Whether that is the commit's own, as it was before Cargo 1.20, and there is no other.
    is_verbatim: bool,
    vcs_info: Option<VcsInfo>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct VcsInfo {
    git: GitInfo,
    path_in_vcs: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GitInfo {
    sha1: String,
    #[serde(default)]
    dirty: bool,
}

fn keeps(name: &[u8]) -> bool {
    [MANIFEST, ORIGINAL, VCS_INFO, lock::LOCK].iter().any(|kept| name.ends_with(kept.as_bytes()))
}

fn file_in<'a>(archive: &'a SourceArchive, top: &[u8], path: &str) -> Option<&'a ArchiveFile> {
    let name = [top, path.as_bytes()].concat();
    let at = archive.files.binary_search_by(|file| file.name.cmp(&name)).ok()?;
    Some(&archive.files[at]).filter(|file| file.digest().is_some())
}

fn recognize(archive: &SourceArchive) -> Option<Box<dyn Package + '_>> {
    let shallowest = |name: &str| {
        let tops = archive.files.iter().filter_map(|file| file.name.strip_suffix(name.as_bytes()));
        tops.min_by_key(|top| top.len())
    };
    // Only its file's name tells a crate without an original from an archive of the project.
    let is_verbatim = shallowest(ORIGINAL).is_none() && archive.name.ends_with(".crate");
    let top = shallowest(if is_verbatim { MANIFEST } else { ORIGINAL })?;
    // One further down belongs to a vendored crate.
    if !top.is_empty() && top.find_byte(b'/') != Some(top.len() - 1) {
        return None;
    }
    let generated = file_in(archive, top, MANIFEST)?;
    // So does one that the commit itself has.
    let original = file_in(archive, top, ORIGINAL).and_then(ArchiveFile::content);
    if !is_verbatim && generated.digest()?.is_known && generated.content() != original {
        return None;
    }
    let manifest = parse(generated.content()?)?;
    let text = |key| text_at(&manifest, "package", key).map(String::from);
    let (name, version) = (text("name")?, text("version").unwrap_or("0.0.0".into()));
    let has_strays =
        archive.files.iter().any(|file| !file.name.starts_with(top) && !file.is_directory());
    if has_strays && top != format!("{name}-{version}/").as_bytes() {
        return None;
    }
    let vcs_info: Option<VcsInfo> = file_in(archive, top, VCS_INFO)
        .and_then(|file| serde_json::from_slice(file.content()?).ok());
    let id = vcs_info.as_ref().and_then(|info| ObjectId::from_hex(info.git.sha1.as_bytes()).ok());
    let vcs_info = vcs_info.filter(|_| id.is_some());
    let label = Label {
        form: "crate",
        name,
        version,
        local_version: None,
        named_in: MANIFEST.into(),
        repository: text("repository"),
        commit: id.map(|id| (id, VCS_INFO)),
        directory: vcs_info.as_ref().and_then(|info| info.path_in_vcs.clone()),
        top: top.to_vec(),
    };
    Some(Box::new(Crate { archive, label, generated, manifest, is_verbatim, vcs_info }))
}

/// The version of the package in `directory` of the commit, which may be its workspace's.
pub fn version_in(commit: &mut CommitFiles, directory: &[u8]) -> Result<Option<String>, Unread> {
    let manifest = table::read(commit, directory)?.unwrap_or_default();
    version_of(commit, directory, manifest)
}

/// The name and the version of the crate in `directory`.
pub fn stated_in(commit: &mut CommitFiles, directory: &[u8]) -> Result<Stated, Unread> {
    let manifest = table::read(commit, directory)?.unwrap_or_default();
    let name = text_at(&manifest, "package", "name").map(String::from);
    let version = version_of(commit, directory, manifest)?.unwrap_or("0.0.0".into());
    Ok((name, Some(version.trim().into())))
}

fn version_of(
    commit: &mut CommitFiles,
    directory: &[u8],
    mut manifest: Table,
) -> Result<Option<String>, Unread> {
    if value_at(&manifest, "package", "version").is_some_and(|version| version.is_object()) {
        manifest = Project::new(commit, directory, manifest)?.manifest;
    }
    Ok(text_at(&manifest, "package", "version").map(String::from))
}

impl Package for Crate<'_> {
    fn label(&self) -> &Label {
        &self.label
    }

    fn manifests(&self) -> &'static [&'static str] {
        &[MANIFEST]
    }

    fn identify(&self, commit: &mut CommitFiles, directory: &[u8]) -> Result<Identity, Unread> {
        let Some(manifest) = table::read(commit, directory)? else { return Ok(Identity::Nothing) };
        match text_at(&manifest, "package", "name") {
            None => return Ok(Identity::Nothing),
            Some(name) if name != self.label.name => return Ok(Identity::OtherName(name.into())),
            Some(_) => {}
        }
        let version = version_of(commit, directory, manifest)?.unwrap_or("0.0.0".into());
        let is_same = version.trim() == self.label.version.trim();
        Ok(if is_same { Identity::Same } else { Identity::of_other_version(&version) })
    }

    fn generated(&self) -> &'static [&'static str] {
        &[lock::LOCK]
    }

    /// The two manifests change places, so that the original is compared as any other file is.
    fn trace(&self, _: &mut CommitFiles, _: &TreeListing, files: &mut [PlacedFile]) {
        for placed in files.iter_mut().filter(|_| !self.is_verbatim) {
            if *placed.path == *ORIGINAL.as_bytes() {
                placed.path = MANIFEST.as_bytes().into();
            } else if std::ptr::eq(placed.file, self.generated) {
                placed.path = ORIGINAL.as_bytes().into();
            }
        }
    }

    fn explain(&self, commit: &mut CommitFiles, differences: &mut Differences) {
        self.explain_vcs_info(differences);
        let directory = &differences.listing.directory;
        let manifest = table::read(commit, directory).map(Option::unwrap_or_default);
        self.explain_original(manifest.as_ref().ok(), differences);
        match manifest.and_then(|manifest| Project::new(commit, directory, manifest)) {
            Ok(mut project) => {
                project.manifest = self.with_version(project.manifest, &self.manifest).0;
                self.explain_by_rules(commit, &project, differences);
            }
            // Any file in the top directory could be a copy of the readme.
            Err(unread) => differences.postpone(unread, |difference| match difference.kind {
                DifferenceKind::Missing => true,
                DifferenceKind::Extra => !difference.path.contains(&b'/'),
                _ => difference.path == lock::LOCK.as_bytes(),
            }),
        }
    }
}

impl Crate<'_> {
    fn file(&self, path: &str) -> Option<&ArchiveFile> {
        file_in(self.archive, &self.label.top, path)
    }

    fn explain_vcs_info(&self, differences: &mut Differences) {
        let (Some(info), Some(file)) = (&self.vcs_info, self.file(VCS_INFO)) else { return };
        let (listing, mut findings) = (differences.listing, Vec::new());
        let path = listing.shown(VCS_INFO.as_bytes());
        if let Some(stated) = info.path_in_vcs.as_deref()
            && directory_of(Some(stated)) != listing.directory
        {
            let actual = display(&listing.directory);
            let key = KeyDifference::new("path_in_vcs", stated, actual.trim_end_matches('/'));
            findings.push(key.into_finding(Code::ChangedMetadata, &path));
        }
        if info.git.dirty {
            let message = "the crate says that it was packaged with uncommitted changes";
            findings.push(Finding::new(Code::DirtyWorkTree, message).on_path(path));
        }
        differences.answer_file(VCS_INFO.as_bytes(), Some(file), Answer::proven_unless(findings));
    }

    /// The `committed` manifest with the version of `published` in place of a placeholder, and
    /// whether it had one.
    fn with_version(&self, committed: Table, published: &Table) -> (Table, bool) {
        let (mut filled, published) = (Value::Object(committed), Value::Object(published.clone()));
        let is_filled =
            fill_versions(&mut filled, &published, |version| version == self.label.version);
        (filled.as_object_mut().map(std::mem::take).unwrap_or_default(), is_filled)
    }

    fn explain_original(&self, committed: Option<&Table>, differences: &mut Differences) {
        let is_changed = |one: &&Difference| {
            one.path == MANIFEST.as_bytes() && matches!(one.kind, DifferenceKind::Content)
        };
        let Some(changed) = differences.iter().find(is_changed) else { return };
        let (file, listing, code) =
            (changed.in_archive, differences.listing, Code::ChangedManifest);
        if let Some(original) = file.and_then(ArchiveFile::content).and_then(parse)
            && let Some(committed) = committed.filter(|_| !self.is_verbatim)
            && let (filled, true) = self.with_version(committed.clone(), &original)
            && filled == original
        {
            differences.count_as_shared();
            return differences.answer_file(MANIFEST.as_bytes(), file, Answer::Proven);
        }
        let (path, kind, diff) = (MANIFEST.into(), DifferenceKind::Content, changed.diff.clone());
        let plain = Difference { path, kind, diff, ..*changed };
        let Some(finding) = plain.into_finding(listing) else { return };
        let path = quoted(&listing.shown(MANIFEST.as_bytes()));
        let name = if self.is_verbatim { MANIFEST } else { ORIGINAL };
        let message = format!("\"{name}\" has other content than {path} in the commit");
        let finding = Finding { code, class: code.class(), message, ..finding };
        differences.answer_file(MANIFEST.as_bytes(), file, finding.into());
    }

    fn explain_by_rules(
        &self,
        commit: &mut CommitFiles,
        project: &Project,
        differences: &mut Differences,
    ) {
        let files = self.archive.files.iter().filter(|file| !file.is_directory());
        let files: BTreeSet<_> =
            files.filter_map(|file| file.name.strip_prefix(&self.label.top[..])).collect();
        let text = self.generated.content().unwrap_or_default();
        let mut published = Published::new(self.manifest.clone(), text, files);
        published.may_use_globs |= self.is_verbatim;
        for key in ["readme", "license-file"] {
            if let Some(path) = text_at(&project.manifest, "package", key) {
                Self::explain_copy(commit, project, &published, path, differences);
            }
        }
        let mut selection = Selection::new(project, &published, differences);
        let keys = manifest::compare(commit, &mut selection);
        selection.find_empty_submodules(commit, differences);
        selection.explain_omissions(commit, differences);
        let (path, file) = (lock::LOCK.as_bytes(), self.file(lock::LOCK));
        match lock::check(commit, &selection, file, differences.listing) {
            Ok(answer) => {
                let is_absent = |one: &Difference| one.path == path && one.in_archive.is_none();
                differences.answer_all(|one| Answer::left_out_if(file.is_none() && is_absent(one)));
                differences.answer_file(path, file, answer);
            }
            Err(unread) => differences.postpone(unread, |one| one.path == path),
        }
        let mut keys = match keys {
            Ok(keys) => keys,
            Err(unread) => {
                return differences.postpone(unread, |one| one.path == ORIGINAL.as_bytes());
            }
        };
        // Its bytes were compared, but which targets Cargo discovers hangs on the shipped files.
        if self.is_verbatim {
            keys.retain(|KeyDifference { key, .. }| {
                key == "package.build" || matches!(key.split('.').next(), Some("lib" | "bin"))
            });
        }
        let path = differences.listing.shown(MANIFEST.as_bytes());
        let findings = keys.into_iter().map(|key| key.into_finding(Code::ChangedManifest, &path));
        let answer = Answer::proven_unless(findings.chain(self.wrong_top_directory(&path)));
        let file = (!self.is_verbatim).then_some(self.generated);
        differences.answer_file(MANIFEST.as_bytes(), file, answer);
    }

    /// Cargo unpacks a crate only as the release that its top directory names. A directory that
    /// someone has unpacked may have any name.
    fn wrong_top_directory(&self, path: &str) -> Option<Finding> {
        let Label { name, version, top, .. } = &self.label;
        let top = display(top.strip_suffix(b"/")?);
        let actual = format!("{name}-{version}");
        let message =
            format!("the top directory is {}, but the crate is {}", quoted(&top), quoted(&actual));
        let finding = Finding::new(Code::WrongVersion, message).on_path(path);
        (top != actual).then(|| finding.claimed(&*top).actual(&*actual).fingerprinted(actual, top))
    }

    /// Cargo copies a readme or a licence from outside the directory into its top, unless it
    /// ships a file of that name.
    fn explain_copy(
        commit: &mut CommitFiles,
        project: &Project,
        published: &Published,
        path: &str,
        differences: &mut Differences,
    ) {
        let Some(source) = join(&project.directory, path.as_bytes()) else { return };
        let name = source.rsplit_str("/").next().unwrap_or_default();
        let is_copy = |difference: &Difference| {
            difference.path == name
                && difference.in_archive.is_some_and(|file| file.digest().is_some())
                && matches!(difference.kind, DifferenceKind::Extra | DifferenceKind::Content)
        };
        if source.starts_with(&project.directory) || !differences.iter().any(is_copy) {
            return;
        }
        let ships = Selection::new(project, published, differences).ships(commit, name);
        let node = match ships.and_then(|ships| if ships { Ok(None) } else { commit.node(&source) })
        {
            Ok(Some(node)) if node.mode.is_regular_file() => node,
            Ok(_) => return,
            Err(unread) => return differences.postpone(unread, is_copy),
        };
        differences.answer_all(|difference| match difference.in_archive {
            _ if !is_copy(difference) => Answer::Stands,
            Some(file) if file.is_but_for_crlf(node.id) => Answer::Proven,
            _ => Answer::ChangedCopyOf(node),
        });
    }
}
