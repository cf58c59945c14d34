//! Packages as `npm pack`, Yarn, pnpm and Bun make them.

mod contents;
mod explain;
mod files;
mod glob;
pub(super) mod json;
mod manifest;
mod walk;
mod workspace;
pub(super) mod yaml;

use serde_json::Value;

use self::files::{MANIFEST, TOP, read_manifest};
use self::json::PackageJson;
use crate::repo::ObjectId;
use crate::source::{
    CommitFiles, Differences, Identity, Label, Package, Packaging, SourceArchive, Unread,
};

pub const PACKAGING_RULES: Packaging = Packaging {
    keeps: |name| name.ends_with(b"/package.json"),
    keeps_all: |_| false,
    is_manifest: |path| path == MANIFEST.as_bytes(),
    is_metadata: |_| false,
    recognize,
};

struct NpmPackage<'a> {
    archive: &'a SourceArchive,
    label: Label,
    manifest: PackageJson,
}

fn recognize(archive: &SourceArchive) -> Option<Box<dyn Package + '_>> {
    let file = archive.files.iter().find(|file| file.name == b"package/package.json")?;
    // Otherwise it is a whole project that has a directory of that name.
    let outside =
        archive.files.iter().filter(|file| !file.is_directory() && !file.name.starts_with(TOP));
    if outside.count() * 2 > archive.files.len() {
        return None;
    }
    let manifest = PackageJson::parse(file.content()?)?;
    let text = |value: &Value| value.as_str().map(String::from);
    let (fields, repository) = (&manifest.value, &manifest.value["repository"]);
    let commit = fields["gitHead"].as_str().and_then(|id| ObjectId::from_hex(id.as_bytes()).ok());
    let label = Label {
        form: "npm",
        name: text(&fields["name"])?,
        version: text(&fields["version"])?,
        local_version: None,
        named_in: MANIFEST.into(),
        repository: text(repository).or(text(&repository["url"])),
        commit: commit.map(|id| (id, MANIFEST)),
        directory: text(&repository["directory"]),
        top: TOP.into(),
    };
    Some(Box::new(NpmPackage { archive, label, manifest }))
}

impl Package for NpmPackage<'_> {
    fn label(&self) -> &Label {
        &self.label
    }

    fn manifests(&self) -> &'static [&'static str] {
        &[MANIFEST]
    }

    /// npm itself packs a file twice where a manifest spells its path with `./`.
    fn may_have_twins(&self) -> bool {
        true
    }

    fn identify(&self, commit: &mut CommitFiles, directory: &[u8]) -> Result<Identity, Unread> {
        let manifest = read_manifest(commit, directory)?.map(|json| json.value).unwrap_or_default();
        Ok(match (manifest["name"].as_str(), manifest["version"].as_str()) {
            (None, _) => Identity::Nothing,
            (Some(name), _) if name != self.label.name => Identity::OtherName(name.into()),
            (_, None) => Identity::Unversioned,
            (_, Some(version)) if version == self.label.version => Identity::Same,
            (_, Some(version)) => Identity::of_other_version(version),
        })
    }

    /// Lerna writes `gitHead` into the manifest, and leaves it there if it fails.
    fn inherits_commit(&self, commit: &mut CommitFiles, directory: &[u8]) -> Result<bool, Unread> {
        let manifest = read_manifest(commit, directory)?.map(|json| json.value).unwrap_or_default();
        Ok(manifest["gitHead"].is_string() && manifest["gitHead"] == self.manifest.value["gitHead"])
    }

    fn explain(&self, commit: &mut CommitFiles, differences: &mut Differences) {
        explain::explain(self.archive, &self.manifest, commit, differences);
    }
}
