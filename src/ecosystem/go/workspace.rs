//! `go.work`. In a workspace Go downloads whatever has no hash, where it otherwise refuses to build.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::REGISTRY;
use super::directives::value_of;
use super::hashes::versions_in;
use super::project::{GO_MOD, GO_WORK, Manifest, Overrides, go_work_that_uses};
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::{
    Entry, Format, LockText, Placed, Project, Refusal, fault, joined, limit_entries, normalized,
};

pub const FORMAT: Format = Format {
    name: "go.work",
    has_name: |name| name == "go.work",
    recognizes: |_| false,
    read,
    tables: &[GO_WORK],
};

/// The file that Go obeys too: for a `go.mod` its hashes, and for those their `go.work`.
pub fn obeyed_with(lock: &Path) -> Option<PathBuf> {
    let way = match lock.file_name()?.to_str()? {
        "go.mod" => "go.sum".into(),
        "go.sum" => go_work_that_uses(&Project::around(&Input::Path(lock.into())))?,
        "go.work.sum" => "go.work".into(),
        _ => return None,
    };
    Some(normalized(&lock.with_file_name(way).to_string_lossy()).into())
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let go_work = Manifest::parse(lock, "", lock.text, GO_WORK)?;
    let mut entries = go_work.directories(project);
    entries.extend(go_work.faults(project));
    entries.extend(
        Entry::of_project(REGISTRY, vec![is_open(project)]).map(|entry| go_work.place(1, entry)),
    );

    let used = BTreeSet::from_iter(go_work.all("use").flat_map(|one| one.arguments.clone()));
    let (mut texts, mut seen) = (Vec::new(), HashSet::new());
    let mut sums = Vec::from_iter(project.read("go.work.sum")?);
    for directory in used.into_iter().filter(|directory| seen.insert(project.find(directory))) {
        let Some(go_mod) = project.read(joined(directory, "go.mod"))? else { continue };
        let go_sum = project.read(joined(directory, "go.sum"))?;
        texts.push((directory, go_mod, go_sum.is_some()));
        sums.extend(go_sum);
    }
    let mut members = Vec::new();
    for (directory, text, has_go_sum) in &texts {
        let go_mod = Manifest::parse(lock, directory, text, GO_MOD)?;
        entries.extend(go_mod.directories(project));
        if !has_go_sum {
            entries.extend(go_mod.faults(project));
        }
        limit_entries(entries.len())?;
        members.push(go_mod);
    }
    let own = HashSet::from_iter(texts.iter().filter_map(|(_, text, _)| value_of(text, "module")));
    entries.extend(without_hashes(&go_work, &members, &own, &sums.join("\n"))?);
    Ok(entries)
}

/// Which modules a build needs depends on its imports, so no list of hashes is surely whole.
fn is_open(project: &Project) -> Finding {
    let message = "in a workspace, Go downloads and builds a module that has no hash".into();
    let place = project.path_in_work_tree("go.work").unwrap_or("go.work".into());
    fault(Code::UnpinnedSource, message, &place, "workspace").hint(
        "have CI build with GOWORK=off, or run `go list -deps -test all` first and fail if that changes a file; then record this with --write-accept",
    )
}

/// The requirements of `members` that `sums` does not bind. The workspace's `own` modules need none.
fn without_hashes(
    go_work: &Manifest,
    members: &[Manifest],
    own: &HashSet<&str>,
    sums: &str,
) -> Result<Vec<Placed>, Refusal> {
    let (sums, _) = versions_in(sums)?;
    let (of_work, of_members) = (Overrides::of([go_work]), Overrides::of(members));
    let all = members.iter().flat_map(|member| member.requirements().map(move |one| (member, one)));
    let all = all
        .filter(|&(_, (_, required))| !own.contains(required.0) && !of_members.excludes(required));

    // Go reads the `go.mod` of each version, but builds only the highest.
    let number = |version: &str| semver::Version::parse(version.strip_prefix('v')?).ok();
    let all = Vec::from_iter(all);
    let mut highest = HashMap::<&str, semver::Version>::new();
    for &(_, (_, (module, version))) in &all {
        let is_higher = |own: &semver::Version| highest.get(module).is_none_or(|other| own > other);
        if let Some(higher) = number(version).filter(is_higher) {
            highest.insert(module, higher);
        }
    }
    let lacking = all.into_iter().filter_map(|(member, (line, required))| {
        let overrides = if of_work.replaces(required) { &of_work } else { &of_members };
        let release = overrides.apply(required)?;
        let is_built = number(required.1).is_none_or(|own| highest.get(required.0) == Some(&own));
        match sums.get(&release) {
            None => Some(member.unlocked(line, release)),
            Some(lines) if is_built && lines.of_files.is_empty() => {
                Some(member.unhashed(line, release))
            }
            Some(_) => None,
        }
    });
    Ok(lacking.collect())
}
