//! The facts about one package, before any waiver.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::files::FileIndex;
use super::jobs::Job;
use super::review::{
    Outlined, References, Release, Reviewer, Reviewing, Subject, waived_without_code,
};
use super::scans::Scans;
use crate::clones::{CloneFinder, RepoUrl, Wanted};
use crate::ecosystem::Ecosystem;
use crate::finding::remedy::Accept;
use crate::finding::{Class, Code, Finding, Fingerprint};
use crate::input::Input;
use crate::lock::{Algorithm, Checksum, Entry, INDEX, LockedFile, Source, fingerprint};
use crate::policy::{AcceptList, PackageName, Policy, UNPROVEN, WHOLE_PACKAGE};
use crate::report::SourceInfo;
use crate::source::{Examination, Label, Scanned, SourceOptions};
use crate::text::{counted, quoted, without_password};

/// Longer than npm allows. A line that cannot be read stands in for a name, and may be any length.
const LONGEST_NAME: usize = 256;
pub const PIN_IT: &str = "name the commit by its whole id, with the version in a comment";

#[derive(Default)]
pub struct Checked {
    /// Unless the input is no package.
    pub package: Option<PackageName>,
    pub name: String,
    pub version: String,
    pub repository: Option<RepoUrl>,
    pub source: Option<SourceInfo>,
    pub findings: Vec<Finding>,
    /// How many of its files are here, and how many of those were compared to the end.
    pub files: usize,
    pub compared: usize,
    /// For each file that `source` could not pass even with waivers: why, and its checksum.
    pub shortfalls: Vec<(&'static str, String)>,
    /// What the directory of clones is known to lack.
    pub wanted: Wanted,
    /// Whether it holds only declarations and documents, and the user has not waived that.
    pub has_no_code: bool,
    /// Unless it is given as a file, and not by a lock file.
    pub release: Option<Release>,
    pub reviewing: Reviewing,
    /// Whether some of its files were left out, so that only `wanted` is of use.
    pub is_sample: bool,
}

/// Which files of a release are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Files {
    All,
    /// The first and the last. They tell what to fetch for dozens of wheels, which are too large to
    /// keep from round to round.
    Sample,
}

pub struct Checker<'a> {
    pub which: Files,
    pub files: &'a FileIndex,
    pub references: &'a References,
    pub scans: &'a Scans,
    pub finder: &'a CloneFinder<'a>,
    pub policy: &'a Policy,
    pub accept: Option<&'a AcceptList>,
    pub options: &'a SourceOptions,
}

impl Checker<'_> {
    pub fn check(&self, job: &Job) -> Checked {
        let mut checked = Checked::default();
        let (input, line): (Option<Arc<str>>, _) = match job {
            Job::Locked { lock, line, entry } => {
                self.check_entry(entry, lock, &mut checked);
                (Some(lock.clone()), Some(*line))
            }
            Job::File(input) => {
                checked.name = input.name().into();
                self.check_file(input, None, &mut checked);
                (Some(input.name().into()), None)
            }
            Job::Unreadable(finding) => {
                checked.name = finding.place.input.as_deref().unwrap_or_default().into();
                checked.findings.push((**finding).clone().needing_fingerprint());
                (finding.place.input.clone(), None)
            }
        };
        // Its findings are about the lock file, and may know a better line of it.
        let is_pin =
            matches!(job, Job::Locked { entry, .. } if Ecosystem::with_packages(entry).is_none());
        let scope: Option<Arc<str>> = checked.package.as_ref().map(|name| name.as_str().into());
        for finding in &mut checked.findings {
            let place = &mut finding.place;
            // One that names its package already is at that package's entry in another lock file.
            if place.package.is_none() {
                place.input = input.clone();
                place.line = place.line.filter(|_| is_pin).or(line).or(place.line);
            }
            if line.is_some() {
                (place.member, place.excerpt, place.column) = (None, None, None);
            }
            // No line that names no package may pass it.
            finding.fingerprint = finding.fingerprint.take().filter(|_| scope.is_some());
            if let Some(fingerprint) = &mut finding.fingerprint {
                fingerprint.package = scope.clone();
            }
        }
        checked
    }

    /// What an accept line for `entry` must cover, if no file proves its claims.
    pub(super) fn unproven(&self, entry: &Entry) -> BTreeSet<String> {
        entry.claims.iter().filter_map(|claim| claim.unproven(self.options)).collect()
    }

    fn reviewer(&self) -> Reviewer<'_> {
        Reviewer { files: self.files, references: self.references, options: self.options }
    }

    fn check_entry(&self, entry: &Entry, lock: &str, checked: &mut Checked) {
        checked.package = Some(entry.package.clone());
        [checked.name, checked.version] = [&entry.name, &entry.version].map(|text| {
            let mut text = without_password(text);
            text.truncate(text.floor_char_boundary(LONGEST_NAME));
            text
        });
        checked.findings.extend_from_slice(&entry.faults);
        match &entry.source {
            Source::Registry(registry) => {
                checked.findings.extend(no_checksum(entry, registry, self.unproven(entry)));
            }
            Source::Elsewhere(source) => {
                let unpinned = unpinned_source(entry, source, self.unproven(entry));
                return self.check_elsewhere(entry, unpinned, checked);
            }
            Source::Floating(source) => return checked.findings.push(floating(source)),
            Source::Unreadable(why) => {
                let message = format!("the entry cannot be read: {why}");
                return checked.findings.push(Finding::new(Code::UnreadableEntry, message));
            }
            Source::Member => return,
        }
        let mut located = self.files.locate(entry, lock);
        if !located.found.is_empty() {
            self.reviewer().begin(entry, &mut checked.reviewing);
            checked.release = Some(Release::of_entry(entry, &located.absent, self.accept));
        }
        checked.findings.extend(located.findings);
        if self.which == Files::Sample && located.found.len() > 2 {
            located.found.drain(1..located.found.len() - 1);
            checked.is_sample = true;
        }
        for (path, file) in &located.found {
            let start = checked.findings.len();
            self.check_file(&Input::Path(path.clone()), Some((entry, file)), checked);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            for finding in checked.findings[start..].iter_mut().filter(|_| entry.files.len() > 1) {
                finding.message += &format!(", in {name}");
            }
        }
    }

    fn check_file(
        &self,
        input: &Input,
        locked: Option<(&Entry, &LockedFile)>,
        checked: &mut Checked,
    ) {
        log::debug!("checking {:?} for {:?}", input.name(), checked.name);
        checked.files += 1;
        let scanned = self.scans.read(input, locked, self.options);
        let label = scanned.label();
        let ecosystem = label.as_ref().and_then(Ecosystem::of_label);
        let (Some(label), Some(ecosystem)) = (&label, ecosystem) else {
            checked.findings.extend_from_slice(scanned.findings());
            let (code, what) = match locked {
                Some(_) => (Code::NotTheLockedPackage, "the file with its checksum"),
                None => (Code::UnknownInput, "it"),
            };
            let message = format!("{what} is no crate, sdist, wheel or npm package");
            return checked.findings.push(Finding::new(code, message));
        };
        let package = PackageName::new(ecosystem.registry, &label.name);
        match locked {
            Some((entry, _)) if entry.package != package || !entry.has_version(&label.version) => {
                return checked.findings.push(not_the_locked_package(entry, &package, label));
            }
            // An installer goes by the name, and would build a wheel's content or unpack an sdist's.
            Some((_, LockedFile { name: Some(name), .. }))
                if name.ends_with(".whl") != (label.form == "wheel") =>
            {
                let message =
                    format!("the file with the checksum of {} is no such file", quoted(name));
                let finding = Finding::new(Code::NotTheLockedPackage, message);
                return checked.findings.push(finding.actual(label.form));
            }
            Some((entry, _)) => {
                let claims = entry.claims.iter();
                let mut wrong =
                    Vec::from_iter(claims.flat_map(|claim| claim.prove(&scanned, self.options)));
                // One package may stand in many places, and in both of npm's lists.
                let mut messages = HashSet::new();
                wrong.retain(|finding| {
                    messages.insert((finding.message.clone(), finding.place.input.clone()))
                });
                checked.findings.extend(wrong);
            }
            None => (checked.name, checked.version) = (label.name.clone(), label.version.clone()),
        }

        checked.package = Some(package.clone());
        let mut package = Outlined::of(&scanned, label, ecosystem);
        // An installer goes by the name, whatever the file says inside.
        let name = locked.and_then(|(_, file)| file.name.clone());
        let name = name.unwrap_or_else(|| input.name().into());
        if let Some(platform) = (ecosystem.outlining.platform_in_name)(&name) {
            package.outline.platform = platform;
        }
        if package.outline.has_no_code {
            match waived_without_code(&package.name, self.policy) {
                Some(finding) => return checked.findings.push(finding),
                None => checked.has_no_code = true,
            }
        }
        self.prove_file(input, locked, (&scanned, &package), checked);
    }

    /// Compares a file that is the package it should be with its commit, and reviews what differs.
    fn prove_file(
        &self,
        input: &Input,
        locked: Option<(&Entry, &LockedFile)>,
        (scanned, package): (&Scanned, &Outlined),
        checked: &mut Checked,
    ) {
        let (start, label) = (checked.findings.len(), package.contents.label);
        let url = self.choose_repository(&package.name, label.repository.as_deref(), checked);
        let examination =
            url.as_ref().and_then(|url| self.compare_recorded(scanned, package, url, checked));
        let shortfall = examination.as_ref().and_then(|examination| examination.shortfall);
        let is_compared = examination.is_some() && shortfall.is_none();
        match examination {
            Some(Examination { findings, source, .. }) => {
                checked.findings.extend(findings);
                checked.source = checked.source.take().or(source);
                checked.compared += usize::from(is_compared);
            }
            None => checked.findings.extend_from_slice(scanned.findings()),
        }

        let findings = &mut checked.findings[start..];
        let of_file = || Some(Release::of_file(&label.version, &Algorithm::Sha256.of(input).ok()?));
        package.mark_release(findings, || checked.release.clone().or_else(of_file));
        let subject = Subject::new(package, input, locked, is_compared, findings);
        let built_in = &mut |scanned: &Scanned, old: &Outlined| {
            self.built_in(scanned, old, url.as_ref()?, &mut checked.wanted)
        };
        self.reviewer().review(&subject, findings, built_in, &mut checked.reviewing);
        if let Some(url) = url.filter(|_| !checked.has_no_code) {
            self.compare_with_nearest((scanned, &subject), &url, start, checked);
        }

        // What has no content of its own to fingerprint can be accepted for this very file, by hand.
        let lacks_fingerprint = |finding: &&mut Finding| {
            let is_undecided = matches!(finding.class, Class::Invalid | Class::Unverifiable);
            is_undecided && finding.fingerprint.is_none() && finding.code.can_be_allowed()
        };
        let undecided =
            Vec::from_iter(checked.findings[start..].iter_mut().filter(lacks_fingerprint));
        if undecided.is_empty() && shortfall.is_none() {
            return;
        }
        let checksum = locked.and_then(|(_, file)| file.checksum.clone());
        let checksum =
            checksum.or_else(|| Algorithm::Sha256.of(input).ok()).map(|one| one.to_string());
        // One line passes a release that has no proof, unless this file has a line of its own.
        let has_line = |own| self.accept.is_some_and(|list| list.has_line_with(&package.name, own));
        let is_on_release = undecided.iter().all(|finding| UNPROVEN.contains(&finding.code))
            && !checksum.as_deref().is_some_and(has_line);
        let of_release = checked.release.as_ref().filter(|_| is_on_release);
        let checksum = of_release.map(|release| release.checksum.clone()).or(checksum);
        for finding in undecided {
            finding.fingerprint =
                checksum.as_ref().map(|checksum| manual_fingerprint(WHOLE_PACKAGE, checksum));
        }
        checked.shortfalls.extend(shortfall.map(|why| (why, checksum.unwrap_or_default())));
    }
}

pub fn manual_fingerprint(subject: &str, content: &str) -> Box<Fingerprint> {
    Box::new(Fingerprint { is_manual: true, ..Fingerprint::new(subject, content) })
}

fn not_the_locked_package(entry: &Entry, package: &PackageName, label: &Label) -> Finding {
    let actual = format!("{package}@{}", label.version);
    let message = format!("the file with its checksum is {}", quoted(&actual));
    let finding = Finding::new(Code::NotTheLockedPackage, message);
    finding.claimed(format!("{}@{}", entry.package, entry.version)).actual(actual)
}

/// `unproven` is what else its accept line must cover.
fn no_checksum(entry: &Entry, registry: &str, unproven: BTreeSet<String>) -> Option<Finding> {
    let without = entry.files.iter().filter(|file| file.checksum.is_none()).count();
    let message = if without == entry.files.len() {
        "the lock file has no checksum for it".into()
    } else if without > 0 {
        format!("the lock file has no checksum for {} of it", counted(without, "file"))
    } else {
        return None;
    };
    // With no checksum, whoever serves the file chooses its content.
    let urls = entry.files.iter().filter_map(|file| file.url.as_deref());
    let places = [registry].into_iter().chain(urls).map(String::from).chain(unproven);
    let places = Vec::from_iter(places).join("\n");
    let mut content = entry.version.to_ascii_lowercase();
    if !places.is_empty() {
        content += &format!("@{}", fingerprint(&places));
    }
    let fingerprint = Some(manual_fingerprint("version", &content));
    Some(Finding { fingerprint, ..Finding::new(Code::NoChecksum, message) })
}

/// `unproven` is what else its accept line must cover.
pub(super) fn unpinned_source(entry: &Entry, source: &str, unproven: BTreeSet<String>) -> Finding {
    let source = without_password(source);
    // The files count too, since an installer takes them from wherever they say.
    let files = entry.files.iter().filter(|file| file.checksum.is_some() || file.url.is_some());
    let mut files = Vec::from_iter(files.map(|LockedFile { url, checksum, .. }| {
        let checksum = checksum.as_ref().map(Checksum::to_string);
        format!("{} {}", url.as_deref().unwrap_or_default(), checksum.unwrap_or_default())
    }));
    files.extend(unproven);
    let content = if files.is_empty() { "none".into() } else { fingerprint(&files.join("\n")) };
    let message = match &*entry.name {
        INDEX => format!("a build could take code from {}, which no hash binds", quoted(&source)),
        _ => format!("it comes from {}, not from a registry", quoted(&source)),
    };
    Finding::new(Code::UnpinnedSource, message)
        .hint(Accept::Source)
        .claimed(source.clone())
        .fingerprinted(source, content)
}

fn floating(source: &str) -> Finding {
    let source = without_password(source);
    let message = format!("{} names no commit, so it can come to mean other code", quoted(&source));
    let finding = Finding::new(Code::UnpinnedSource, message);
    finding.hint(PIN_IT).claimed(source.clone()).fingerprinted(source, "none")
}
