//! Compares the files of filled submodules with their own clones.

use rustc_hash::FxHashMap;

use super::expected::{OuterRules, read_attribute_files};
use super::nearest_form::in_nearest_form;
use super::respelled_names::{Respelling, respellings, with_respellings};
use super::submodule_clones::{MAX_DEPTH, best_clone, clones_in_work_trees};
use super::{
    Comparison, DifferenceKind, PlacedFile, Placement, Settings, TreeListing, fingerprint_of,
};
use crate::finding::{Code, Finding, Remedy};
use crate::repo::{ObjectId, Reader, Repository};
use crate::source::scan::{FileData, display, sha256};
use crate::text::{quoted, shell_word};

/// Compares `placed` with `listing`, and the files in a submodule with its commit.
pub fn compare<'a>(
    settings: &Settings,
    reader: &mut Reader,
    listing: &TreeListing,
    placed: Vec<PlacedFile<'a>>,
) -> Comparison<'a> {
    compare_nested(settings, reader, listing, Placement::new(placed), &[], 0)
}

fn compare_nested<'a>(
    settings: &Settings,
    reader: &mut Reader,
    listing: &TreeListing,
    mut placement: Placement<'a>,
    outer: &[OuterRules],
    depth: usize,
) -> Comparison<'a> {
    let (sources, errors) = read_attribute_files(reader, listing, &placement);
    let mut comparison = in_nearest_form(settings, reader, listing, &placement, &sources, outer);
    let respellings = respellings(listing, &placement, &comparison.differences);
    if !respellings.is_empty() {
        placement = with_respellings(&placement, &respellings);
        comparison = in_nearest_form(settings, reader, listing, &placement, &sources, outer);
        for Respelling { file, path, cause } in respellings {
            comparison.add(&path, None, Some(file), DifferenceKind::Respelled(cause));
        }
    }
    comparison.differences.sort_by(|a, b| a.path.cmp(&b.path));
    // git-archive-all applies a project's `export-ignore` inside its submodules too.
    let reaches_in = settings.may_be_exported() && !comparison.ships_ignored;

    let filled = std::mem::take(&mut comparison.filled);
    let modules = if filled.is_empty() { None } else { read_modules(reader, listing) };
    for (directory, id) in filled {
        let inside = placement.inside(&directory);
        let path = listing.full_path(&directory);
        let mounted = [&listing.mount, &path[..]].concat();
        let in_place: Vec<_> = (settings.clones.given.iter().map(|repo| (repo, &mounted)))
            .chain((depth > 0).then_some((reader.repo(), &path)))
            .flat_map(|(repo, path)| clones_in_work_trees(repo, path))
            .collect();
        let module = modules.as_ref().and_then(|modules| modules.get(&path));
        let name = module.map_or(&path, |module| &module.name);
        // To ask every clone for every submodule would take the square of their number.
        let mut clones: Vec<_> = settings.clones.likely(name).chain(&in_place).collect();
        if best_clone(&clones, id).is_none_or(|clone| clone.origin().is_partial) {
            clones = settings.clones.all().chain(&in_place).collect();
        }
        let shown = listing.shown(&directory);
        let mut findings = Vec::new();
        let mut why = "no clone has its commit";
        if let Some(clone) = best_clone(&clones, id).filter(|_| depth < MAX_DEPTH) {
            log::debug!("submodule {} is compared with {clone:?}", quoted(&shown));
            let mut reader = clone.reader(MAX_DEPTH).backed_by(clones);
            let commit = reader.commit(id).map_err(|error| vec![Finding::from(&error)]);
            match commit.and_then(|commit| TreeListing::read(&mut reader, commit, Vec::new())) {
                Ok(mut inner) => {
                    inner.mount = [&mounted[..], b"/"].concat();
                    let own = reaches_in.then(|| (&sources, Vec::new()));
                    let rules: Vec<OuterRules> = (outer.iter().chain(&own))
                        .map(|(files, mount)| (*files, [&mount[..], &path, b"/"].concat()))
                        .collect();
                    let inner =
                        compare_nested(settings, &mut reader, &inner, inside, &rules, depth + 1);
                    comparison.absorb(&directory, inner);
                    comparison.note("submodule", &directory);
                    continue;
                }
                // A waiver of the cause alone must not pass files that nothing was compared with.
                Err(causes) => (findings, why) = (causes, "no clone can list its commit"),
            }
        }
        let url = module.and_then(|module| module.url.as_deref());
        findings.push(with_remedy(unchecked(&shown, id, &inside, why), reader.repo(), url, id));
        let is_unread = |placed: &&PlacedFile| matches!(placed.file.data, FileData::Unknown);
        comparison.unread += inside.files().iter().filter(is_unread).count();
        comparison.has_unchecked_submodule = true;
        for finding in findings {
            comparison.add(&directory, None, None, DifferenceKind::Described(finding.into()));
        }
    }
    if comparison.lacks_attributes() {
        comparison.attribute_errors.splice(..0, errors);
    }
    comparison
}

fn unchecked(path: &str, commit: ObjectId, inside: &Placement, why: &str) -> Finding {
    // The fingerprint covers every file, so that an accepted submodule cannot change unseen.
    let mut contents = Vec::new();
    for PlacedFile { path, file } in inside.files().iter().filter(|one| !one.file.is_directory()) {
        contents.extend(
            [path, &b"\0"[..], fingerprint_of(file.node(commit.kind())).as_bytes(), b"\0"].concat(),
        );
    }
    let message =
        format!("the archive has files in submodule {}, and {why}, {commit}", quoted(path));
    let finding = Finding::new(Code::SubmoduleNotChecked, message).on_path(path);
    match sha256(&contents) {
        Some(hash) => finding.fingerprinted(path, format!("160000:{commit}..{hash}")),
        None => finding,
    }
}

/// Adds the URL of a submodule of `repo`, and a way to clone it that needs no work tree.
fn with_remedy(
    finding: Finding,
    repo: &Repository,
    url: Option<&str>,
    commit: ObjectId,
) -> Finding {
    // `TRANSPORT::ADDRESS` makes Git run a program.
    let Some(url) = url.filter(|url| !url.contains("::")) else {
        return finding.hint(Remedy::AddSubmoduleClone);
    };
    let mut source = shell_word(url).into_owned();
    if url.starts_with("./") || url.starts_with("../") {
        let clone = shell_word(&repo.path().to_string_lossy()).into_owned();
        let remote = shell_word(repo.origin().remote.as_deref().unwrap_or("origin"));
        source = format!("\"$(git -C {clone} remote get-url -- {remote})\"/{source}");
    }
    let hint = Remedy::CloneSubmodule { source: source.into(), commit };
    finding.actual(serde_json::json!({ "url": url, "commit": commit.to_string() })).hint(hint)
}

struct Module {
    name: Vec<u8>,
    url: Option<String>,
}

/// What `.gitmodules` says of each path.
fn read_modules(reader: &mut Reader, listing: &TreeListing) -> Option<FxHashMap<Vec<u8>, Module>> {
    let id = reader.node_at(listing.commit.tree, b".gitmodules").ok()??.id;
    let text = reader.blob(id).ok()?;
    let file = gix::submodule::File::from_bytes(&text.data, None, &Default::default()).ok()?;
    let modules = file.config().sections_by_name("submodule")?.filter_map(|section| {
        let name = section.header().subsection_name()?.to_vec();
        let url = section.value("url").map(|url| display(&url));
        Some((section.value("path")?.to_vec(), Module { name, url }))
    });
    Some(modules.collect())
}
