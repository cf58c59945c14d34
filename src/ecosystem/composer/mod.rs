//! PHP's `composer.lock`. A package is a commit, whether Composer clones it or takes its archive.

mod dist;
mod fields;
mod manifest;

use serde_json::Value;
use serde_json::value::RawValue;

use self::dist::archive_at;
use self::fields::{DIST, PACKAGE, SOURCE, TOP};
use self::manifest::Repeated;
use super::PinKind;
use super::json_lock::{Object, offset_in};
use super::local::{if_remote, place_in_work_tree};
use crate::clones::RepoUrl;
use crate::fields::Table;
use crate::finding::{Code, Finding};
use crate::lock::{
    Entry, Format, LockText, PROJECT, Placed, Project, Refusal, Source, fault, fingerprint,
};
use crate::pins::{Pin, TagClaim, Target};
use crate::policy::Registry;
use crate::text::quoted;

pub const PACKAGES: PinKind = PinKind { registry: REGISTRY, formats: &[FORMAT] };

const REGISTRY: &Registry =
    &Registry { normal_name: str::to_lowercase, ..Registry::of_pins("composer:") };

const FORMAT: Format = Format {
    name: "composer.lock",
    has_name: |name| name == "composer.lock",
    recognizes: |lock| Object::is_file_with(lock, &["packages", "minimum-stability"]),
    read,
    tables: fields::ALL,
};

/// A package's `source` or `dist`.
struct Location {
    kind: String,
    url: String,
    reference: String,
    shasum: String,
}

/// What lies beside the lock file.
struct Around<'a> {
    project: &'a Project,
    manifest: Value,
}

impl Around<'_> {
    /// As in `dev-main#COMMIT as 1.0.0`.
    fn commit_asked_of(&self, name: &str) -> Option<&str> {
        let range = |list: &str| self.manifest[list][name].as_str()?.split_once('#');
        let asked = ["require", "require-dev"].into_iter().find_map(range)?.1.split(' ').next();
        // Composer ignores any other.
        asked.filter(|id| id.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')))
    }
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let top = Object::of_file(lock)?;
    if !top.has("packages") {
        return Err("it has no `packages`".into());
    }
    let packages = [top.list("packages")?, top.list("packages-dev")?].concat();
    let manifest = project.read("composer.json")?.and_then(|text| text.parse().ok());
    let around = Around { project, manifest: manifest.unwrap_or_default() };
    let place = |raw| lock.place(offset_in(lock, raw), entry(raw, &around));
    let mut entries = Vec::from_iter(packages.into_iter().map(place));
    let faults = top.unknown_keys(TOP);
    entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| lock.place(0, entry)));
    Ok(entries)
}

fn entry(raw: &RawValue, around: &Around) -> Entry {
    let named =
        Object::parse(raw).and_then(|package| Ok((package.require::<String>("name")?, package)));
    match named {
        Ok((name, package)) => try_entry(&name, &package, around)
            .unwrap_or_else(|why| Entry::unreadable(REGISTRY, &name, why)),
        Err(why) => Entry::unreadable(REGISTRY, PROJECT, why),
    }
}

fn try_entry(name: &str, package: &Object, around: &Around) -> Result<Entry, String> {
    let version: String = package.require("version")?;
    let mut faults = package.unknown_keys(PACKAGE);
    let source = Location::read(package, "source", SOURCE, &mut faults)?;
    let dist = Location::read(package, "dist", DIST, &mut faults)?;
    faults.extend(transport_fault(package)?);
    let terms = package.terms(PACKAGE);
    let entry = |source, faults| {
        let entry = Entry::new(REGISTRY, name, &version, source, Vec::new());
        Entry { faults, ..entry.on_terms(&terms) }
    };
    // An accept line must cover how it is loaded, too.
    let unproven = |url: &str| Source::Elsewhere(format!("{url}#{}", fingerprint(&terms)));

    let (url, reference) = match (&source, &dist) {
        (Some(source), _) if source.kind == "git" => (source.url.clone(), &source.reference),
        (None, Some(dist)) if dist.kind == "path" => {
            return Ok(entry(place_in_work_tree(around.project, &dist.url), faults));
        }
        (None, Some(dist)) if let Some((repository, _)) = archive_at(&dist.url) => {
            (repository.to_string(), &dist.reference)
        }
        // It installs no file, and only requires other packages.
        (None, None) if package.value("type")? == "metapackage" && !package.has("autoload") => {
            return Ok(entry(Source::Member, faults));
        }
        (None, None) => return Err("it has neither `source` nor `dist`".into()),
        (source, dist) => {
            let url = dist.iter().chain(source).next().map_or("", |location| &location.url);
            return Ok(entry(unproven(url), faults));
        }
    };
    faults.extend(dist.as_ref().and_then(|dist| dist.fault_beside(&url, reference)));
    let address = format!("{url}#{reference}");
    let Some(target) = Target::id(reference) else {
        return Ok(entry(unproven(&address), faults));
    };
    let is_branch = version.starts_with("dev-") || version.ends_with("-dev");
    let mut repeated = Repeated::read(name, package)?;
    let asked = around.commit_asked_of(name).filter(|_| is_branch);
    repeated.is_of_tip = asked.is_some();
    let mut pin = Pin::new(if_remote(&url), target).claiming(repeated);
    pin.tags.extend((!is_branch).then(|| TagClaim::Version(version.clone())));
    pin.tags.extend(asked.map(|commit| TagClaim::TagOrBranch(commit.into())));
    let entry = entry(Source::Elsewhere(address), faults);
    Ok(asked.into_iter().fold(entry, Entry::on_terms).pinned(pin))
}

/// The switches for a directory are harmless. Any other can send a download through a proxy.
fn transport_fault(package: &Object) -> Result<Option<Finding>, String> {
    let options = package.value("transport-options")?;
    let is_harmless = |key: &String| ["symlink", "relative"].contains(&key.as_str());
    let has_others = options.as_object().is_some_and(|all| !all.keys().all(is_harmless));
    Ok(has_others.then(|| {
        let message = "its `transport-options` can change where its archive comes from".into();
        fault(Code::UnpinnedSource, message, "transport-options", &options.to_string())
    }))
}

impl Location {
    fn read(
        package: &Object,
        key: &str,
        table: &Table,
        faults: &mut Vec<Finding>,
    ) -> Result<Option<Self>, String> {
        let Some(object) = package.get::<Object>(key)? else { return Ok(None) };
        faults.extend(object.unknown_keys(table));
        Ok(Some(Self {
            kind: object.require("type")?,
            url: object.require("url")?,
            reference: object.get("reference")?.unwrap_or_default(),
            shasum: object.get("shasum")?.unwrap_or_default(),
        }))
    }

    /// Composer prefers the archive, so this `dist` must be that of the commit which is proven.
    fn fault_beside(&self, url: &str, reference: &str) -> Option<Finding> {
        let said = format!("{} {} {} {}", self.kind, self.url, self.reference, self.shasum);
        let Some((repository, revision)) = archive_at(&self.url).filter(|_| self.kind == "zip")
        else {
            let host =
                url::Url::parse(&self.url).ok().and_then(|url| url.host_str().map(String::from));
            let message = format!(
                "its `dist`, from {}, is no forge's zip of a commit, so it could hold anything",
                quoted(host.as_deref().unwrap_or("this machine"))
            );
            return Some(fault(Code::UnpinnedSource, message, "dist", &said));
        };
        let (claimed, actual) = if RepoUrl::parse(url).as_ref() != Some(&repository) {
            let own =
                RepoUrl::parse(url).map_or("another repository".into(), |url| url.to_string());
            (repository.to_string(), own)
        } else {
            let other = [revision, &self.reference].into_iter().find(|own| *own != reference)?;
            (other.into(), reference.into())
        };
        let message = format!(
            "its `dist` is of {}, but the package is locked to {}",
            quoted(&claimed),
            quoted(&actual)
        );
        Some(fault(Code::WrongEntry, message, "dist", &said).claimed(claimed).actual(actual))
    }
}
