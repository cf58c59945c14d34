//! Collects the items of an archive as they stream by.

use std::io::{self, BufRead};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::digest::{Digest, Plan};
use super::entry::Body;
use super::hashing::Hasher;
use super::hazards::{self, MAX_HAZARDS, RawMember, about};
use crate::finding::{Code, Finding};
use crate::input::{InputError, Item, Kind, Member};
use crate::repo::ObjectId;

const MAX_MEMBERS: usize = 2_000_000;
const MAX_NAME_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Scan {
    /// In the order of the archive.
    pub members: Vec<RawMember>,
    pub findings: Vec<Finding>,
    pub comments: Vec<ObjectId>,
    pub is_whole: bool,
}

impl Scan {
    /// Gives a file its digest. It has none if the hasher saw a collision attack in it.
    fn record(&mut self, number: usize, digest: Option<Digest>) {
        let member = &mut self.members[number];
        match digest {
            Some(digest) => {
                member.body = Body::File { executable: member.executable, digest: Arc::new(digest) }
            }
            None => self.findings.push(hazards::collision(&member.name)),
        }
    }
}

pub struct Scanner<'a> {
    scan: Scan,
    jobs: usize,
    plan: &'a mut dyn FnMut(Option<ObjectId>) -> Plan,
    hasher: Option<Hasher>,
    /// The numbers of the files that could not be read to their end, in order.
    unread: Vec<usize>,
    name_bytes: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(jobs: usize, plan: &'a mut dyn FnMut(Option<ObjectId>) -> Plan) -> Self {
        Self {
            scan: Scan { is_whole: true, ..Scan::default() },
            jobs,
            plan,
            hasher: None,
            unread: Vec::new(),
            name_bytes: 0,
        }
    }

    pub fn add(&mut self, item: Item<'_>) -> ControlFlow<()> {
        match item {
            // The reader of the archive reports content that cannot be read.
            Item::Member(member) => drop(self.add_member(member)),
            Item::Comment(text) => {
                let comments = &mut self.scan.comments;
                // Two different ids are enough for one of them to be wrong.
                let id = ObjectId::from_hex(text.trim_ascii()).ok();
                comments.extend(id.filter(|id| comments.len() < 2 && !comments.contains(id)));
            }
            Item::Hazard(name, hazard) => {
                self.name_bytes += name.map_or(0, <[u8]>::len);
                self.scan.findings.push(hazards::of_container(name, &hazard));
            }
            Item::Damaged(name, error) => {
                if self.scan.members.last().is_none_or(|last| last.name != name) {
                    self.add_bare(name, Body::Reported);
                }
                self.scan.is_whole = false;
                self.scan.findings.push(about(name, Finding::from(&error)));
            }
        }
        self.check_limits()
    }

    /// Adds a member that has no content.
    pub fn add_bare(&mut self, name: &[u8], body: Body) {
        self.name_bytes += name.len();
        self.scan.members.push(RawMember {
            name: name.to_vec(),
            body,
            executable: false,
            linked_to: None,
        });
    }

    pub fn add_member(&mut self, member: Member<'_>) -> io::Result<()> {
        let Member { name, kind, mode, size, content } = member;
        self.scan.findings.extend(hazards::of_kind_and_mode(name, kind, mode));
        // A file's body waits for its digest.
        let (body, link) = match kind {
            Kind::Directory => (Body::Directory, None),
            Kind::Symlink(target) => (Body::Symlink(target.into()), Some(target)),
            Kind::HardLink(target) => (Body::Reported, Some(target)),
            Kind::File | Kind::Special => (Body::Reported, None),
        };
        self.name_bytes += name.len() + link.map_or(0, <[u8]>::len);
        self.scan.members.push(RawMember {
            name: name.to_vec(),
            body,
            executable: mode.is_some_and(|mode| mode & 0o100 != 0),
            linked_to: link.filter(|_| matches!(kind, Kind::HardLink(_))).map(<[u8]>::to_vec),
        });
        if kind == Kind::File { self.hash_last(name, content, size) } else { Ok(()) }
    }

    fn hash_last(
        &mut self,
        name: &[u8],
        content: &mut dyn BufRead,
        size: Option<u64>,
    ) -> io::Result<()> {
        let stated = self.scan.comments.first().copied();
        let hasher =
            self.hasher.get_or_insert_with(|| Hasher::start(self.jobs, (self.plan)(stated)));
        // Attributes stand in for the blobs that a blobless clone lacks.
        let is_wanted = name.ends_with(b".gitattributes");
        let number = self.scan.members.len() - 1;
        hasher.add(number, content, size, is_wanted).inspect_err(|_| self.unread.push(number))
    }

    pub fn check_limits(&mut self) -> ControlFlow<()> {
        let limit = match () {
            () if self.scan.members.len() > MAX_MEMBERS => "2,000,000 members",
            () if self.name_bytes > MAX_NAME_BYTES => "256 MiB of names",
            () if self.scan.findings.len() > MAX_HAZARDS => "100,000 hazards",
            () => return ControlFlow::Continue(()),
        };
        self.scan.is_whole = false;
        let message = format!("the archive has more than {limit}, which is the limit");
        self.scan.findings.push(Finding::new(Code::LimitExceeded, message));
        ControlFlow::Break(())
    }

    pub fn finish(self, outcome: Result<(), InputError>) -> Scan {
        let mut scan = self.scan;
        for (number, digest) in self.hasher.map(Hasher::finish).unwrap_or_default() {
            if self.unread.binary_search(&number).is_err() {
                scan.record(number, digest);
            }
        }
        // Whatever its reader says, a file that was not hashed must not pass.
        scan.is_whole &= self.unread.is_empty();
        if let Err(error) = outcome {
            scan.is_whole = false;
            scan.findings.push(Finding::from(&error));
        }
        scan
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Class;

    #[test]
    fn a_file_that_the_hasher_refuses_is_a_mismatch_that_cannot_be_waived() {
        let mut plan = |_| Plan::blind([gix::hash::Kind::Sha1]);
        let mut scanner = Scanner::new(1, &mut plan);
        scanner.add_bare(b"p/twin", Body::Reported);
        scanner.scan.record(0, None);
        let scan = scanner.finish(Ok(()));
        let [finding] = &scan.findings[..] else { panic!("{:?}", scan.findings) };
        assert_eq!((finding.code, finding.class), (Code::HashCollision, Class::Mismatch));
        assert_eq!(finding.member.as_deref(), Some("p/twin"));
        assert!(finding.pin.is_none() && !finding.code.can_be_allowed());
    }
}
