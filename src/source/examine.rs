//! Takes an archive through the steps: scans it once, and gathers all findings on it.

use super::compare::{Clones, Required, SourceForm, only_directory};
use super::explain::{Context, Examination, Trusted};
use super::find_commit::{CandidateCommit, Candidates, ReleaseNames, find_commit, named_by_user};
use super::options::SourceOptions;
use super::package::{Label, Packaging};
use super::scan::{ScanPlan, ScanSettings, SourceArchive};
use crate::finding::{Class, Code, Finding, Rank};
use crate::input::{Input, InputError};
use crate::parallel::thread_count;
use crate::repo::Repository;

/// An archive that has been read, and can be compared any number of times.
pub struct Scanned {
    archive: SourceArchive,
    names: ReleaseNames,
    trusted: Trusted,
    packaging: Packaging,
}

/// Reads `input` with a plan for the commit, which saves memory, and compares it.
pub fn examine(
    repos: &[Repository],
    input: &Input,
    options: &SourceOptions,
    packaging: Packaging,
) -> Examination {
    // A mistyped revision or path should not wait for the archive.
    let prepared = named_by_user(repos, options).and_then(|candidates| {
        let scan = |trusted: &Input| scan(repos, trusted, options, packaging, None);
        Ok((candidates, Trusted::read(&options.trust, input, scan)?))
    });
    let (mut candidates, trusted) = match prepared {
        Ok(prepared) => prepared,
        Err(causes) => return Examination::stopped(&SourceArchive::default(), &causes),
    };
    let archive = scan(repos, input, options, packaging, Some(&mut candidates));
    let scanned = Scanned { names: ReleaseNames::of(input, &archive), archive, trusted, packaging };
    scanned.in_order(examine_scanned(&scanned, repos, &[], options, candidates))
}

impl Scanned {
    /// For clones that are not known yet, and use `options.hash_kind`. With `options.jobs` of 1 it
    /// starts no thread, so that many can run on a pool. It counts nothing in `options.progress`.
    pub fn read(input: &Input, options: &SourceOptions, packaging: Packaging) -> Self {
        let archive = scan(&[], input, options, packaging, None);
        let names = ReleaseNames::of(input, &archive);
        Self { archive, names, trusted: Trusted::default(), packaging }
    }

    /// For an installer that drops the top directory under any name. Only `packages` can take such
    /// a file for no archive of a project.
    pub fn rename_top(&mut self, name: &[u8]) {
        let top = only_directory(&self.archive.files).to_vec();
        let Some(top) = top.strip_suffix(b"/") else { return };
        for file in &mut self.archive.files {
            if let Some(rest @ ([] | [b'/', ..])) = file.name.strip_prefix(top) {
                file.name = [name, rest].concat();
            }
        }
        self.archive.files.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// For a file that was found by its checksum. Its name here says nothing, and an installer goes
    /// by the one in the lock file, if that has any.
    pub fn name_as_locked(&mut self, name: Option<&str>) {
        self.names.file = name.unwrap_or_default().into();
        self.archive.name.clone_from(&self.names.file);
    }

    /// What it says of itself, if it is a package.
    pub fn label(&self) -> Option<Label> {
        self.packaging.package(&self.archive).map(|package| package.label().clone())
    }

    /// The regular files below its one top directory, sorted by their paths from there. Each comes
    /// with its bytes if the scan kept them, as it does for manifests up to a limit.
    pub fn files(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        let top = only_directory(&self.archive.files);
        let regular = self.archive.files.iter().filter(|file| file.digest().is_some());
        regular.filter_map(move |file| Some((file.name.strip_prefix(top)?, file.content())))
    }

    /// The bytes of the file at `path` in [`Self::files`], if the scan kept them.
    pub fn kept(&self, path: &str) -> Option<&[u8]> {
        self.files().find(|(found, _)| *found == path.as_bytes())?.1
    }

    /// Each member that is no directory, by its whole name, with what a tree would hold for it.
    pub fn members(&self) -> impl Iterator<Item = (&[u8], Option<crate::repo::Node>)> {
        let files = self.archive.files.iter().filter(|file| !file.is_directory());
        files.map(|file| (&*file.name, file.node(gix::hash::Kind::Sha1)))
    }

    pub fn archive(&self) -> &SourceArchive {
        &self.archive
    }

    /// Hazards, and what could not be read.
    pub fn findings(&self) -> &[Finding] {
        &self.archive.findings
    }

    /// `submodule_clones` serve only for submodules, never to find the commit or to vouch for it.
    pub fn examine(
        &self,
        repos: &[Repository],
        submodule_clones: &[Repository],
        options: &SourceOptions,
    ) -> Examination {
        let named = named_by_user(repos, options);
        self.in_order(
            named.and_then(|named| examine_scanned(self, repos, submodule_clones, options, named)),
        )
    }

    fn in_order(&self, outcome: Result<Examination, Vec<Finding>>) -> Examination {
        let mut examination =
            outcome.unwrap_or_else(|causes| Examination::stopped(&self.archive, &causes));
        // What is no difference comes before the differences if it is as bad, and else after.
        examination.findings.sort_by_key(|finding| match finding.rank {
            Some(Rank::UnlikeTrusted) => (0, None),
            None if finding.class <= Class::Invalid => (1, None),
            Some(rank) => (2, Some(rank)),
            None => (3, None),
        });
        examination
    }
}

/// An error has the findings, beside the scan's, that kept the archive from being compared.
fn examine_scanned<'repo>(
    Scanned { archive, names, trusted, packaging }: &Scanned,
    repos: &'repo [Repository],
    submodule_clones: &[Repository],
    options: &SourceOptions,
    candidates: Candidates<'repo>,
) -> Result<Examination, Vec<Finding>> {
    if options.progress.is_cancelled() {
        return Err(vec![Finding::cancelled()]);
    } else if archive.files.is_empty() && archive.is_partial {
        return Err(Vec::new());
    } else if is_gem(archive) {
        let error = InputError::other_format("a Ruby gem", "tar -xOf FILE data.tar.gz");
        return Err(vec![Finding::from(&error)]);
    }
    let package = packaging.package(archive);
    let form = match options.form {
        Some(SourceForm(Required::Git(form))) => Some(form),
        _ => None,
    };
    let context = Context {
        repos,
        archive,
        packaging: *packaging,
        // A form of Git's knows no packaging tool.
        package: package.as_deref().filter(|_| form.is_none()),
        form,
        trusted,
        diff: options.diff,
        clones: Clones::new(repos, submodule_clones),
    };
    let (mut examination, mut findings) =
        find_commit(&context, names, package.as_deref(), options, candidates)?;
    if let (Some(SourceForm(Required::Package(form))), Some(source)) =
        (options.form, &examination.source)
        && source.form != form
    {
        let message = format!("the archive has the form {}, not {form}", source.form);
        let finding = Finding::new(Code::WrongForm, message);
        findings.push(finding.claimed(source.form.as_str()).actual(form));
    }
    examination.findings.splice(archive.findings.len()..archive.findings.len(), findings);
    Ok(examination)
}

/// A gem is a tar of its compressed files, its metadata, and perhaps their checksums and signatures.
fn is_gem(archive: &SourceArchive) -> bool {
    const OWN: [&[u8]; 3] = [b"data.tar.gz", b"metadata.gz", b"checksums.yaml.gz"];
    let is_own = |name: &[u8]| OWN.contains(&name.strip_suffix(b".sig").unwrap_or(name));
    archive.files.len() > 1 && archive.files.iter().all(|file| is_own(&file.name))
}

/// With `candidates`, it shows progress and keeps no content that they have. If there are none yet
/// and the archive begins by naming a commit, that becomes one.
fn scan<'repo>(
    repos: &'repo [Repository],
    input: &Input,
    options: &SourceOptions,
    packaging: Packaging,
    mut candidates: Option<&mut Candidates<'repo>>,
) -> SourceArchive {
    let counts_members = candidates.is_some();
    let plan = &mut |stated: Option<_>| {
        let mut kinds = repos.iter().map(Repository::hash_kind);
        let hash_kind = kinds.next().unwrap_or(options.hash_kind);
        let other_hash_kind = kinds.find(|&kind| kind != hash_kind);
        let mut plan = ScanPlan { hash_kind, other_hash_kind, ..ScanPlan::default() };
        let Some(candidates) = candidates.take() else { return plan };
        if candidates.is_none() {
            *candidates = stated.and_then(|id| CandidateCommit::stated(repos, id).ok());
        }
        plan.may_use_lfs = candidates.is_none();
        for candidate in candidates.iter_mut().flatten() {
            candidate.add_to_plan(options.path.as_deref(), &mut plan);
        }
        options.progress.add_found(plan.known.len());
        if (packaging.keeps_all)(&input.name()) {
            plan.known.clear();
        }
        plan
    };
    let keeps = packaging.keeps;
    let settings =
        ScanSettings { progress: &options.progress, counts_members, keeps, plan: Some(plan) };
    let mut archive =
        SourceArchive::read(input, options.limits, thread_count(options.jobs), settings);
    if !archive.twins.is_empty()
        && !packaging.package(&archive).is_some_and(|package| package.may_have_twins())
    {
        archive.refuse_twins();
    }
    archive
}
