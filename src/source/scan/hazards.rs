//! Whatever could extract differently from how it reads. No hazard has a fingerprint, so none can be
//! accepted.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::file::{ArchiveFile, FileData, display, range_under};
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding, Rank};
use crate::input::{Hazard, Kind};
use crate::text::quoted;

/// A report lists at most this many hazards of one sort.
pub const MAX_HAZARDS: usize = 100_000;

/// A member as the archive has it.
pub struct RawMember {
    pub name: Vec<u8>,
    pub data: RawData,
}

pub enum RawData {
    Complete(FileData),
    BeingHashed {
        executable: bool,
    },
    /// Another name for an earlier member.
    HardLink {
        target: Box<[u8]>,
        executable: bool,
    },
}

pub fn about(name: &[u8], finding: Finding) -> Finding {
    finding.in_member(Some(display(name).into()))
}

pub fn hazard(code: Code, name: &[u8], what: &str) -> Finding {
    about(name, Finding::new(code, format!("{} {what}", quoted(&display(name)))))
}

/// An accident that extracts harmlessly, and so can be accepted.
pub fn leftover(name: &[u8], what: &str, content: &str) -> Finding {
    let finding = hazard(Code::PackagingLeftover, name, what).fingerprinted(display(name), content);
    Finding { rank: Some(Rank::Data), ..finding.hint(Accept::IfMeant) }
}

pub fn of_container(name: Option<&[u8]>, hazard: &Hazard) -> Finding {
    let code = match hazard {
        Hazard::AfterEnd(_) | Hazard::UnexpectedData | Hazard::Unlisted => Code::HiddenData,
        Hazard::GlobalOverride(_)
        | Hazard::Ambiguous(_)
        | Hazard::SecondName(_)
        | Hazard::Unportable(_) => Code::AmbiguousMember,
    };
    let member = name.map(|name| display(name).into());
    Finding::new(code, hazard.to_string()).in_member(member)
}

pub fn of_kind_and_mode(name: &[u8], kind: Kind, mode: Option<u32>) -> Option<Finding> {
    match kind {
        Kind::Special => {
            Some(hazard(Code::SpecialFile, name, "is a device, a FIFO or of an unknown type"))
        }
        // On a directory, setgid only hands down the group.
        Kind::File | Kind::HardLink(_) if mode? & 0o6000 != 0 => {
            Some(hazard(Code::SetuidBit, name, "has the setuid or the setgid bit"))
        }
        _ => None,
    }
}

fn list(findings: &mut Vec<Finding>, finding: Finding) {
    findings.extend((findings.len() < MAX_HAZARDS).then_some(finding));
}

pub fn repeated(file: &mut ArchiveFile, findings: &mut Vec<Finding>) {
    let what = "is in the archive more than once, so one copy would overwrite the other";
    let finding = hazard(Code::RepeatedName, &file.name, what);
    if findings.last().is_none_or(|last| last.message != finding.message) {
        list(findings, finding);
    }
    file.data = FileData::Unknown;
}

/// Turns members into sorted files with one name each, and reports what stands in the way. The name
/// of a file that is repeated with the same content and mode is added to `twins` instead.
pub fn settle(
    members: Vec<RawMember>,
    findings: &mut Vec<Finding>,
    twins: &mut BTreeSet<Vec<u8>>,
) -> Vec<ArchiveFile> {
    let mut files = resolve(members, findings);
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files.dedup_by(|again, first| {
        if again.name != first.name {
            return false;
        }
        let node = |file: &ArchiveFile| file.digest().and(file.node(Default::default()));
        if node(first).is_some() && node(first) == node(again) {
            twins.insert(first.name.clone());
        } else if !(first.is_directory() && again.is_directory()) {
            twins.remove(&first.name);
            repeated(first, findings);
        }
        true
    });
    for at in 0..files.len() {
        let parent = &files[at];
        let obstacle = match parent.data {
            FileData::Symlink(_) => "symlink",
            FileData::Regular { .. } => "file",
            _ => continue,
        };
        let beyond = range_under(&files, &parent.name, |file| &file.name);
        if beyond.is_empty() {
            continue;
        }
        let what = format!("lies beyond the {obstacle} {}", quoted(&display(&parent.name)));
        for file in &mut files[beyond] {
            if !matches!(std::mem::replace(&mut file.data, FileData::Unknown), FileData::Unknown) {
                list(findings, hazard(Code::UnsafePath, &file.name, &what));
            }
        }
    }
    files
}

/// Cleans names, drops members with unsafe ones, and gives hard links their content.
fn resolve(members: Vec<RawMember>, findings: &mut Vec<Finding>) -> Vec<ArchiveFile> {
    let has_hard_links = members.iter().any(|one| matches!(one.data, RawData::HardLink { .. }));
    let mut earlier = FxHashMap::default();
    let mut files = Vec::with_capacity(members.len());
    for RawMember { name: raw_name, data } in members {
        let is_directory = matches!(data, RawData::Complete(FileData::Directory));
        let name = match clean(&raw_name) {
            Ok(name) if name.is_empty() && is_directory => continue,
            Ok(name) if is_directory || !names_directory(&raw_name) => name,
            outcome => {
                let what = outcome.err().unwrap_or("is named like a directory, and is none");
                list(findings, hazard(Code::UnsafePath, &raw_name, what));
                continue;
            }
        };
        let data = match data {
            RawData::Complete(data) => data,
            RawData::BeingHashed { .. } => FileData::Unknown,
            RawData::HardLink { target, executable } => {
                match follow_hard_link(&target, executable, &earlier) {
                    // GNU tar writes this for a file that it is given twice.
                    Ok(FileData::Regular { .. }) if clean(&target).as_ref() == Ok(&name) => {
                        let what = "is followed by a hard link to itself";
                        list(findings, leftover(&name, what, "link-to-itself"));
                        continue;
                    }
                    Ok(data) => data,
                    Err((code, what)) => {
                        list(findings, hazard(code, &name, &what));
                        FileData::Unknown
                    }
                }
            }
        };
        if has_hard_links {
            earlier.insert(name.clone(), data.clone());
        }
        files.push(ArchiveFile { name, data });
    }
    files
}

fn follow_hard_link(
    target: &[u8],
    executable: bool,
    earlier: &FxHashMap<Vec<u8>, FileData>,
) -> Result<FileData, (Code, String)> {
    let file = clean(target).ok().filter(|_| !names_directory(target));
    let (code, what) = match file.and_then(|file| earlier.get(&file)) {
        // Python sets the link's mode on whatever the symlink leads to.
        Some(FileData::Symlink(_)) => {
            (Code::AmbiguousMember, "to a symlink, which only some extractors follow".into())
        }
        Some(FileData::Regular { executable: other, .. }) if *other != executable => {
            (Code::AmbiguousMember, "with another mode than its target".into())
        }
        Some(found @ (FileData::Regular { .. } | FileData::Unknown)) => return Ok(found.clone()),
        _ => {
            (Code::UnsafePath, format!("to {}, which is no earlier file", quoted(&display(target))))
        }
    };
    Err((code, format!("is a hard link {what}")))
}

fn names_directory(name: &[u8]) -> bool {
    matches!(name, [] | [b'.'] | [.., b'/'] | [.., b'/', b'.'])
}

/// Drops `.` and empty components, or says why `name` could lead out of the archive on some system.
fn clean(name: &[u8]) -> Result<Vec<u8>, &'static str> {
    if matches!(name, [b'/' | b'\\', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..]) {
        return Err("is an absolute path");
    }
    if name.split(|byte| b"/\\".contains(byte)).any(|part| part == b"..") {
        return Err("has a `..` component");
    }
    if name.contains(&0) {
        return Err("has a NUL in its name");
    }
    let parts = name.split(|&byte| byte == b'/').filter(|part| !matches!(part, [] | [b'.']));
    Ok(parts.collect::<Vec<_>>().join(&b'/'))
}
