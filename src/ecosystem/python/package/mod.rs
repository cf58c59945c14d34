//! Python's source distributions and wheels, from setuptools, hatchling, flit, poetry, pdm, uv
//! and maturin.

mod check;
mod config;
mod declared;
mod file_name;
mod from_above;
pub(super) mod headers;
mod ini;
mod layout;
mod maturin;
mod metadata;
mod omissions;
mod placeholder;
mod poetry;
mod requirement;
mod sdist;
mod selection;
mod setup_py;
mod setuptools;
mod version_file;
mod wheel;

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;

use self::check::{Check, FilesByPath};
use self::config::{Backend, Config, PKG_INFO, PYPROJECT, SETUP_CFG, SETUP_PY};
use self::declared::Declared;
use self::headers::Headers;
use self::layout::WheelLayout;
use crate::ecosystem::cargo;
use crate::ecosystem::git_source::Stated;
use crate::ecosystem::python::names::{VERSIONING, is_same_version, normal_name};
use crate::source::{
    CommitFiles, Differences, Identity, Label, Package, Packaging, PlacedFile, SourceArchive,
    TreeListing, Unread, Versioning, only_directory,
};

pub const PACKAGING_RULES: Packaging = Packaging {
    keeps,
    // A wheel's RECORD takes the content of every file.
    keeps_all: |name| name.ends_with(".whl"),
    is_manifest: |path| path == PYPROJECT.as_bytes() || path == SETUP_CFG.as_bytes(),
    is_metadata: |path| {
        path == PKG_INFO.as_bytes()
            || path.split_str("/").next().is_some_and(|first| first.ends_with(b".dist-info"))
    },
    recognize,
};

struct Distribution<'a> {
    label: Label,
    files: FilesByPath<'a>,
    /// The name of the `.dist-info` directory, if it is a wheel.
    dist_info: Option<&'a str>,
}

fn keeps(name: &[u8]) -> bool {
    let kept = [PYPROJECT, SETUP_CFG, SETUP_PY, "MANIFEST.in", ".gitignore"];
    kept.iter().any(|kept| name.ends_with(kept.as_bytes())) || name.contains_str("-info/")
}

fn recognize(archive: &SourceArchive) -> Option<Box<dyn Package + '_>> {
    let at_depth = |slashes, ending: &str| {
        let names = archive.files.iter().filter(|file| file.name.ends_with(ending.as_bytes()));
        let mut names = names.filter(|file| file.name.find_iter("/").count() == slashes);
        names.next().and_then(|file| file.name.to_str().ok())
    };
    let dist_info = at_depth(1, ".dist-info/WHEEL").and_then(|name| name.strip_suffix("/WHEEL"));
    let (form, top, named_in) = match dist_info {
        Some(info) => ("wheel", &b""[..], format!("{info}/METADATA")),
        None => {
            at_depth(0, PKG_INFO).or_else(|| at_depth(1, PKG_INFO))?;
            ("sdist", only_directory(&archive.files), PKG_INFO.into())
        }
    };
    let files = archive.files.iter().filter(|file| !file.is_directory());
    let files = files.filter_map(|file| Some((file.name.strip_prefix(top)?.to_str().ok()?, file)));
    let files = FilesByPath::from_iter(files);
    // One that the commit has makes no package of a checkout.
    let metadata = files.get(&*named_in)?.digest().filter(|digest| !digest.is_known)?;
    let headers = Headers::parse(metadata.content.as_deref()?);
    let label = Label {
        form,
        name: headers.first("Name")?.into(),
        version: headers.first("Version")?.into(),
        // To pip, `1.2+x` is a later version than `1.2`.
        local_version: headers.first("Version")?.split_once('+').map(|(_, local)| local.into()),
        named_in: named_in.into(),
        repository: headers.repository(),
        top: top.into(),
        ..Label::default()
    };
    Some(Box::new(Distribution { label, files, dist_info }))
}

impl Package for Distribution<'_> {
    fn label(&self) -> &Label {
        &self.label
    }

    fn manifests(&self) -> &'static [&'static str] {
        &[PYPROJECT, SETUP_CFG, SETUP_PY]
    }

    fn identify(&self, commit: &mut CommitFiles, directory: &[u8]) -> Result<Identity, Unread> {
        let config = Config::read(commit, directory)?;
        let mut version = config.version().map(String::from);
        if version.is_none() && config.backend == Backend::Maturin {
            let inner = format!("{}/", maturin::crate_directory(&config));
            version = cargo::version_in(commit, &config.full_path(inner.trim_start_matches('/')))?;
        }
        Ok(match (config.name(), version) {
            (None, _) if config.setup_py.is_none() => Identity::Nothing,
            (Some(name), _) if normal_name(name) != normal_name(&self.label.name) => {
                Identity::OtherName(name.into())
            }
            (_, Some(version)) if !is_same_version(&version, &self.label.version) => {
                match config.name() {
                    Some(_) => Identity::of_other_version(&version),
                    None => Identity::OtherVersion(version),
                }
            }
            // Examples and tests have a `setup.py` too, and the tag says nothing of those.
            (None, _) if !directory.is_empty() && !self.is_named_in(commit, &config)? => {
                Identity::Nothing
            }
            (None, _) => Identity::Unnamed,
            (_, Some(_)) => Identity::Same,
            (_, None) => Identity::SameName,
        })
    }

    fn versioning(&self) -> Versioning {
        VERSIONING
    }

    fn packed_directory(
        &self,
        commit: &mut CommitFiles,
        directory: &[u8],
    ) -> Result<Vec<u8>, Unread> {
        if self.dist_info.is_some() || directory.is_empty() {
            return Ok(directory.into());
        }
        let config = Config::read(commit, directory)?;
        maturin::packed_directory(commit, &config)
    }

    fn identify_file(&self, stem: &str) -> Option<Identity> {
        Some(file_name::identify(stem, &self.label))
    }

    fn trace(&self, commit: &mut CommitFiles, listing: &TreeListing, files: &mut [PlacedFile]) {
        if self.dist_info.is_none() && listing.project.is_empty() {
            return;
        }
        // What cannot be read here is asked for again, and dealt with, in `explain`.
        let Ok(config) = Config::of_listing(commit, listing) else { return };
        let paths = self.files.keys().copied();
        let sources = match self.dist_info {
            Some(info) => WheelLayout::read(commit, &config, &self.label.name)
                .and_then(|layout| wheel::sources(commit, &config, &layout, info, paths)),
            None => maturin::moved_files(commit, &config, paths),
        };
        let sources = sources.unwrap_or_default();
        for placed in files {
            if let Some(source) = placed.path.to_str().ok().and_then(|path| sources.get(path)) {
                placed.path = source.clone().into_bytes().into();
            }
        }
    }

    fn explain(&self, commit: &mut CommitFiles, differences: &mut Differences) {
        if let Err(unread) = self.try_explain(commit, differences) {
            // Without the rules, any path may be one that they add or leave out.
            differences.postpone(unread, |one| one.in_archive.is_none() || one.in_commit.is_none());
        }
    }
}

impl Distribution<'_> {
    /// Whether `setup.py` has a line such as `name="NAME"`, or an import package of that name.
    fn is_named_in(&self, commit: &mut CommitFiles, config: &Config) -> Result<bool, Unread> {
        let name = normal_name(&self.label.name);
        let script = config.setup_py.as_deref().unwrap_or_default().to_ascii_lowercase();
        let is_assigned = script.split("name").skip(1).any(|after| {
            let value = after.trim_start_matches([' ', '=', ':', '"', '\'']);
            value.split_once(['"', '\'']).is_some_and(|split| normal_name(split.0) == name)
        });
        Ok(is_assigned || layout::usual_root(commit, config, &name.replace('-', "_"))?.is_some())
    }

    fn try_explain(
        &self,
        commit: &mut CommitFiles,
        differences: &mut Differences,
    ) -> Result<(), Unread> {
        let (Self { label, files, dist_info }, listing) = (self, differences.listing);
        let config = &Config::of_listing(commit, listing)?;
        let (layout, declared) =
            (WheelLayout::read(commit, config, &label.name), Declared::read(commit, config));
        let (layout, declared, reported) = (&layout?, &declared?, BTreeSet::new());
        let mut check = Check {
            commit,
            listing,
            differences,
            label,
            files,
            config,
            layout,
            declared,
            reported,
        };
        let Some(info) = dist_info else {
            let moved = maturin::moved_files(check.commit, config, files.keys().copied())?;
            let shipped = maturin::shipped(&mut check, &moved)?;
            let omissions = omissions::explain(&mut check, &shipped);
            return sdist::explain(&mut check).and(omissions);
        };
        let sources = wheel::sources(check.commit, config, layout, info, files.keys().copied())?;
        let shipped = wheel::importable(&mut check, info, &sources);
        omissions::explain(&mut check, &shipped)?;
        wheel::explain(&mut check, info, &sources)
    }
}

/// The name and the version of the project in `directory`.
pub fn stated_in(commit: &mut CommitFiles, directory: &[u8]) -> Result<Stated, Unread> {
    let config = Config::read(commit, directory)?;
    Ok((config.name().map(String::from), config.version().map(String::from)))
}
