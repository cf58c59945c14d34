//! Collects the items of an archive as they stream by.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::hashing::Hasher;
use super::hazards::{self, MAX_HAZARDS, RawData, RawMember, about, hazard};
use super::{Digest, FileData, ScanPlan, SourceArchive};
use crate::finding::{Code, Finding};
use crate::input::{InputError, Item, Kind, Member};
use crate::parallel::Progress;
use crate::repo::ObjectId;

const MAX_MEMBERS: usize = 2_000_000;
/// Each submodule that was appended with `tar -A` brings one.
const MAX_COMMENTS: usize = 4096;
const MAX_NAME_BYTES: usize = 256 << 20;

pub struct ScanSettings<'a> {
    pub progress: &'a Progress,
    /// Whether `progress` counts members. Otherwise it only cancels.
    pub counts_members: bool,
    /// Whether to keep the content of a member of this name even if the commit has it.
    pub keeps: fn(&[u8]) -> bool,
    /// Asked once, at the first file, with the commit that the archive has named by then.
    pub plan: Option<&'a mut dyn FnMut(Option<ObjectId>) -> ScanPlan>,
}

pub struct Scanner<'a> {
    settings: ScanSettings<'a>,
    /// Without its files, which are made of `members` at the end.
    archive: SourceArchive,
    /// In the order of the archive.
    members: Vec<RawMember>,
    hasher: Hasher,
    name_bytes: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(settings: ScanSettings<'a>, hasher: Hasher) -> Self {
        let archive = SourceArchive::default();
        Self { settings, archive, members: Vec::new(), hasher, name_bytes: 0 }
    }

    pub fn add(&mut self, item: Item<'_>) -> ControlFlow<()> {
        match item {
            // The reader of the archive reports content that cannot be read.
            Item::Member(member) => drop(self.add_member(member)),
            Item::Comment(text) => {
                let id = ObjectId::from_hex(text.trim_ascii()).ok();
                if self.members.is_empty() {
                    self.archive.own_comment = self.archive.own_comment.or(id);
                }
                let comments = &mut self.archive.comments;
                comments.extend(
                    id.filter(|id| comments.len() < MAX_COMMENTS && !comments.contains(id)),
                );
            }
            Item::Hazard(name, hazard) => {
                self.name_bytes += name.map_or(0, <[u8]>::len);
                self.archive.findings.push(hazards::of_container(name, &hazard));
            }
            Item::Damaged(name, error) => {
                if self.members.last().is_none_or(|last| last.name != name) {
                    self.push(name, RawData::Complete(FileData::Unknown));
                }
                self.fail(about(name, Finding::from(&error)));
            }
        }
        self.check_limits()
    }

    pub fn push(&mut self, name: &[u8], data: RawData) {
        self.name_bytes += name.len();
        self.members.push(RawMember { name: name.to_vec(), data });
    }

    pub fn add_member(&mut self, member: Member<'_>) -> io::Result<()> {
        let Member { name, kind, mode, size, is_sparse, content } = member;
        let indirection = match kind {
            Kind::Directory => None,
            Kind::HardLink(_) => Some("is a hard link"),
            _ if is_sparse => Some("is a sparse file"),
            _ => name.starts_with(b"./").then_some("has a name that starts with `./`"),
        };
        if let Some(what) = indirection {
            self.archive.first_indirect.get_or_insert_with(|| (name.to_vec(), what));
        }
        self.archive.findings.extend(hazards::of_kind_and_mode(name, kind, mode));
        if let Kind::Symlink(target) | Kind::HardLink(target) = kind {
            self.name_bytes += target.len();
        }
        let executable = mode.is_some_and(|mode| mode & 0o100 != 0);
        let mut outcome = Ok(());
        let data = match kind {
            Kind::Directory => RawData::Complete(FileData::Directory),
            Kind::Symlink(target) => RawData::Complete(FileData::Symlink(target.into())),
            Kind::HardLink(target) => RawData::HardLink { target: target.into(), executable },
            Kind::Special => RawData::Complete(FileData::Unknown),
            Kind::File => {
                let ScanSettings { progress, counts_members, keeps, plan } = &mut self.settings;
                if let Some(plan) = plan.take() {
                    self.hasher.plan = plan(self.archive.own_comment).into();
                }
                // Attributes stand in for the blobs that a blobless clone lacks.
                let is_kept = name.ends_with(b".gitattributes") || keeps(name);
                outcome = self.hasher.add(self.members.len(), content, size, is_kept, progress);
                if *counts_members {
                    progress.add_found(usize::from(progress.done() >= progress.found()));
                    progress.add_done(1);
                }
                // Whatever its reader says, a file that was not hashed must not pass.
                self.archive.is_partial |= outcome.is_err();
                match outcome {
                    Ok(()) => RawData::BeingHashed { executable },
                    Err(_) => RawData::Complete(FileData::Unknown),
                }
            }
        };
        self.push(name, data);
        outcome
    }

    pub fn check_limits(&mut self) -> ControlFlow<()> {
        let limit = if self.members.len() > MAX_MEMBERS {
            "2,000,000 members"
        } else if self.name_bytes > MAX_NAME_BYTES {
            "256 MiB of names"
        } else if self.archive.findings.len() > MAX_HAZARDS {
            "100,000 hazards"
        } else if self.settings.progress.is_cancelled() {
            return ControlFlow::Break(());
        } else {
            return ControlFlow::Continue(());
        };
        let message = format!("the archive has more than {limit}, which is the limit");
        self.fail(Finding::new(Code::LimitExceeded, message));
        ControlFlow::Break(())
    }

    pub fn finish(mut self, outcome: Result<(), InputError>) -> SourceArchive {
        for (number, digest) in std::mem::take(&mut self.hasher).finish() {
            self.record(number, digest);
        }
        if let Err(error) = outcome {
            self.fail(Finding::from(&error));
        }
        let SourceArchive { findings, twins, .. } = &mut self.archive;
        let files = hazards::settle(self.members, findings, twins);
        SourceArchive { files, ..self.archive }
    }

    /// Gives a file its digest. It has none if the hasher saw a collision attack in it.
    fn record(&mut self, number: usize, digest: Option<Digest>) {
        let member = &mut self.members[number];
        let RawData::BeingHashed { executable } = member.data else { return };
        let Some(digest) = digest.map(Arc::new) else {
            let what = "bears the marks of a SHA-1 collision attack";
            return self.archive.findings.push(hazard(Code::HashCollision, &member.name, what));
        };
        member.data = RawData::Complete(FileData::Regular { executable, digest });
    }

    fn fail(&mut self, finding: Finding) {
        self.archive.is_partial = true;
        self.archive.findings.push(finding);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Class;

    #[test]
    fn a_file_that_the_hasher_refuses_is_a_mismatch_that_cannot_be_waived() {
        let settings = ScanSettings {
            progress: &Progress::default(),
            counts_members: false,
            keeps: |_| false,
            plan: None,
        };
        let mut scanner = Scanner::new(settings, Hasher::default());
        scanner.push(b"p/twin", RawData::BeingHashed { executable: false });
        scanner.record(0, None);
        let scan = scanner.finish(Ok(()));
        let [finding] = &scan.findings[..] else { panic!("{:?}", scan.findings) };
        assert_eq!((finding.code, finding.class), (Code::HashCollision, Class::Mismatch));
        assert_eq!(finding.place.member.as_deref(), Some("p/twin"));
        assert!(finding.fingerprint.is_none() && !finding.code.can_be_allowed());
    }
}
