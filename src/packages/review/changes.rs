//! Lists what a package has that an earlier or a trusted one does not.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use gix::bstr::ByteSlice;

use super::built::built_files;
use super::outlined::{Outlined, node};
use super::text::{gains, have_words_of_their_own};
use super::twins::Twins;
use super::{Reviewing, Subject, key_of};
use crate::clones::RepoUrl;
use crate::ecosystem::Feature;
use crate::finding::{Code, Finding, Rank};
use crate::git::diff::{Algorithm, count_lines, is_binary, line_count};
use crate::report::{Change, ChangeKind};
use crate::source::{ArchiveFile, display, rank_of_file, unified_diff};
use crate::text::{printable, quoted};

pub fn list(
    subject: &Subject,
    twins: &Twins,
    findings: &mut [Finding],
    with_diffs: bool,
    reviewing: &mut Reviewing,
) {
    let (old, new) = (twins.old, twins.new);
    let unproven = unproven_files(new, findings);
    let old_keys = HashSet::<_>::from_iter(old.outline.features.iter().map(|one| &one.key));
    let old_features =
        HashSet::<_>::from_iter(old.outline.features.iter().map(|one| (&one.key, &one.value)));
    // An sdist declares no commands, and a wheel no tools for its build.
    let is_same_form = old.contents.label.form == new.contents.label.form;
    for feature in new.outline.features.iter().filter(|_| is_same_form) {
        if !old_features.contains(&(&feature.key, &feature.value)) {
            let is_new = !old_keys.contains(&feature.key);
            reviewing.list(of_feature(feature, is_new, subject, findings), None);
        }
    }
    let [was, is] =
        [old, new].map(|package| RepoUrl::parse(package.contents.label.repository.as_deref()?));
    if let Some((was, is)) = was.zip(is).filter(|(was, is)| was != is) {
        let value = Some(format!("{is}, was {was}"));
        reviewing
            .list(Change { value, ..Change::new(ChangeKind::Manifest, "repository", false) }, None);
    }
    reviewing.old_keys.extend(old_keys.into_iter().cloned());
    // Another file may be loaded in place of one that is gone. The commit answers for its own.
    if twins.are_for_one_platform() && (!subject.is_compared || !unproven.is_empty()) {
        let gone = twins.gone().filter(|(path, file)| kind_of(old, path, file) != ChangeKind::Data);
        let review = reviewing.review.get_or_insert_default();
        review.gone.extend(gone.map(|(path, _)| display(path)));
    }
    if !twins.are_for_one_platform() && !unproven.is_empty() {
        let review = reviewing.review.get_or_insert_default();
        review.without_predecessor.extend(subject.name.map(String::from));
    }

    let mut changed = Vec::new();
    for (&path, &file) in &new.contents.files {
        let finding = unproven.get(path);
        let is_same = twins.is_same(path);
        // Its twin was a source file, so it is new as a built one.
        let is_left_over = is_same
            && twins.are_for_one_platform()
            && finding.is_some_and(|finding| finding.code == Code::ExtraFile);
        if is_same && !is_left_over || finding.is_some_and(|finding| finding.is_vouched_for()) {
            continue;
        }
        let twin = twins.twin(path).filter(|_| !is_left_over);
        let is_proven = subject.is_compared && finding.is_none();
        let kind = match kind_of(new, path, file) {
            ChangeKind::Command if twin.is_some() && is_proven => ChangeKind::Code,
            kind => kind,
        };
        // The keys of a manifest speak for it, and the commit for its own documents.
        let is_told_by_keys = finding.is_some_and(|finding| finding.is_on_key());
        if is_told_by_keys
            || is_proven
                && (matches!(kind, ChangeKind::Manifest | ChangeKind::Data) || !is_same_form)
        {
            continue;
        }
        let old_text = twin.map_or(Some(&[][..]), |(_, twin)| twin.content());
        let texts = old_text
            .zip(file.content())
            .filter(|(old, new)| kind == ChangeKind::Code || !is_binary(old) && !is_binary(new));
        let [old_version, version] = [old, new].map(|package| &package.contents.label.version);
        if kind == ChangeKind::Manifest
            && twin.is_some()
            && texts.is_some_and(|(old, new)| new.replacen(version, old_version, 1) == old)
        {
            continue;
        }
        let mut change = Change::new(kind, display(path), twin.is_none());
        (change.is_proven, change.file) = (is_proven, subject.name.map(String::from));
        // Of many binaries, only their strings can say which to look at.
        if let Some((old, new)) = old_text.zip(file.content())
            && kind == ChangeKind::Binary
            && twin.is_some()
        {
            change.gains = gains(old, new);
        }
        // What a source file has beyond its commit says more than what it had before.
        change.diff = finding
            .filter(|finding| finding.code != Code::ExtraFile)
            .and_then(|finding| finding.diff.clone());
        changed.push((change, node(file).map(|node| node.id), twin, texts));
    }

    let unread = Vec::from_iter(changed.iter().map(|(change, .., texts)| {
        texts.filter(|_| !change.is_proven && change.kind != ChangeKind::Data)
    }));
    let all = new.contents.files.values().filter_map(|file| file.content());
    let have_own_words = have_words_of_their_own(&unread, all.filter(|text| !is_binary(text)));

    let mut diffs = HashMap::new();
    for ((mut change, id, twin, texts), has_own_words) in changed.into_iter().zip(have_own_words) {
        let is_listed = reviewing.listed.contains(&key_of(&change, id));
        if let Some((old_text, new_text)) = texts.filter(|_| !is_listed) {
            let (old_text, new_text) = (&*without_nul(old_text), &*without_nul(new_text));
            change.lines = Some(lines(old_text, new_text));
            change.has_words_of_its_own = has_own_words;
            if !change.is_proven && change.kind != ChangeKind::Data {
                change.gains = gains(old_text, new_text);
            }
            if with_diffs && !change.is_proven && change.diff.is_none() {
                let name = |package: &Outlined, path: &str| {
                    format!("{}/{path}", package.contents.label.version)
                };
                let old_name =
                    twin.map_or("/dev/null".into(), |(path, _)| name(old, &display(path)));
                change.diff =
                    unified_diff((&old_name, old_text), (&name(new, &change.name), new_text));
                diffs.insert(change.name.clone(), change.diff.clone());
            }
        }
        reviewing.list(change, id);
    }
    // A file that several wheels share has its diff once.
    for (finding, path) in built_files(new, findings) {
        finding.diff = diffs.remove(&display(path)).flatten();
        if let Some((twin, _)) = twins.twin(path).filter(|_| !twins.is_same(path)) {
            let (twin, version) = (quoted(&display(twin)), printable(&old.contents.label.version));
            finding.message += &format!(", and differs from {twin} in {version}");
        }
    }
}

/// For a package with nothing to compare it with: what it runs unasked, or puts on the path.
pub fn list_what_runs(subject: &Subject, findings: &[Finding], reviewing: &mut Reviewing) {
    let package = subject.package;
    for feature in package.outline.features.iter().filter(|one| one.kind != ChangeKind::Dependency)
    {
        reviewing.list(of_feature(feature, true, subject, findings), None);
    }
    let unproven = unproven_files(package, findings);
    for (path, &kind) in &package.outline.roles {
        if kind == ChangeKind::InstallScript {
            let is_proven = subject.is_compared && !unproven.contains_key(&**path);
            reviewing.list(Change { is_proven, ..Change::new(kind, display(path), true) }, None);
        }
    }
}

/// A finding on each file that has any.
fn unproven_files<'a>(
    package: &'a Outlined,
    findings: &'a [Finding],
) -> HashMap<&'a [u8], &'a Finding> {
    let failing = findings.iter().filter(|finding| finding.fails());
    failing.filter_map(|finding| Some((package.path_of(finding)?, finding))).collect()
}

fn of_feature(feature: &Feature, is_new: bool, subject: &Subject, findings: &[Finding]) -> Change {
    // Metadata has its findings by the field, which may hold many features.
    let is_in_doubt = findings.iter().any(|finding| {
        let key = finding.fingerprint.as_ref().map(|fingerprint| &fingerprint.subject);
        match finding.code {
            Code::ChangedManifest if finding.is_on_key() => {
                key.is_some_and(|key| feature.key.starts_with(key))
            }
            Code::ChangedManifest | Code::ChangedMetadata | Code::UnprovenMetadata => true,
            _ => subject.package.path_of(finding) == Some(&subject.package.contents.label.named_in),
        }
    });
    let mut change = Change::new(feature.kind, &feature.key, is_new);
    (change.value, change.is_proven) =
        (Some(feature.value.clone()), subject.is_compared && !is_in_doubt);
    change
}

pub fn kind_of(package: &Outlined, path: &[u8], file: &ArchiveFile) -> ChangeKind {
    let rank = if rank_of_file(path, false, 0, None) == Rank::Code {
        // Neither its size nor a NUL in a comment keeps a script from running.
        let start = file.content().and_then(|content| content.split_str("\0").next());
        rank_of_file(path, false, 0, start)
    } else {
        rank_of_file(path, false, file.digest().map_or(0, |digest| digest.size), file.content())
    };
    // Node loads a file without an ending. Documents such as `LICENSE` are in capitals.
    let name = path.rsplit_str("/").next().unwrap_or_default();
    let may_be_loaded = !name.contains(&b'.') && name.iter().any(u8::is_ascii_lowercase);
    match (package.outline.roles.get(path), rank) {
        (Some(&role), _) => role,
        (None, Rank::Binary) => ChangeKind::Binary,
        (None, Rank::Data) if !may_be_loaded => ChangeKind::Data,
        (None, _) => ChangeKind::Code,
    }
}

fn without_nul(text: &[u8]) -> Cow<'_, [u8]> {
    if text.contains(&0) { text.replace("\0", "␀").into() } else { text.into() }
}

fn lines(old: &[u8], new: &[u8]) -> [u64; 2] {
    let counts = count_lines(old, new, Algorithm::Myers);
    counts.map_or([line_count(new), line_count(old)], |counts| [counts.additions, counts.deletions])
}
