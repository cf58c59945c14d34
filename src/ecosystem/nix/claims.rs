//! What a locked input says of its commit.

use super::input::Switches;
use super::nar::{self, Form};
use crate::finding::{Code, Finding};
use crate::lock::{Algorithm, Checksum};
use crate::pins::{CommitClaim, Pinned};
use crate::time::Time;

const LOCK_IT_ANEW: &str = "remove its node, run `nix flake lock`, and review what changes";

#[derive(Debug)]
pub struct NarHash {
    claimed: String,
    /// Any of them is honest, since the lock file does not say which Nix wrote it.
    forms: &'static [Form],
    switches: Switches,
}

/// In seconds.
#[derive(Debug)]
pub struct LastModified(pub i64);

#[derive(Debug)]
pub struct RevCount(pub usize);

impl NarHash {
    pub fn new(claimed: &str, is_archive: bool, switches: Switches) -> Result<Self, String> {
        let is_sha256 = |hash: Checksum| hash.algorithm == Algorithm::Sha256;
        if claimed.contains('?') || !Checksum::from_integrity(claimed).is_some_and(is_sha256) {
            return Err("its `narHash` is not `sha256-` and 32 bytes in Base64".into());
        }
        let forms: &[_] = if is_archive {
            &[Form::Archive]
        } else {
            &[Form::Blobs, Form::Archive, Form::Checkout]
        };
        Ok(Self { claimed: claimed.into(), forms, switches })
    }
}

impl CommitClaim for NarHash {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let mut others = Vec::new();
        for &form in self.forms {
            match nar::hash(pinned, form, self.switches) {
                Ok(computed) if computed.hash == self.claimed => return Vec::new(),
                Ok(computed) => others.push(computed),
                Err(findings) => return findings,
            }
        }
        // One form in doubt is enough to leave it open.
        let nearest = others.into_iter().min_by_key(|computed| computed.doubt.is_none());
        Vec::from_iter(
            nearest.map(|hash| hash.refute(&self.claimed, "the commit's files", LOCK_IT_ANEW)),
        )
    }
}

impl CommitClaim for LastModified {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let (_, committed) = pinned.times();
        if committed == Some(self.0) {
            return Vec::new();
        }
        let actual = committed.map_or("unreadable".into(), |seconds| {
            format!("{seconds}, which is {}", Time { seconds, ..Time::default() }.to_iso())
        });
        let message =
            format!("its `lastModified` is {}, but the commit's time is {actual}", self.0);
        vec![
            Finding::new(Code::WrongTime, message)
                .claimed(self.0)
                .actual(committed)
                .hint(LOCK_IT_ANEW),
        ]
    }
}

impl CommitClaim for RevCount {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        match pinned.count_history() {
            Ok(count) if count == self.0 => Vec::new(),
            Ok(count) => {
                let message =
                    format!("its `revCount` is {}, but the commit's history has {count}", self.0);
                let finding = Finding::new(Code::WrongCount, message).hint(LOCK_IT_ANEW);
                vec![finding.claimed(self.0).actual(count)]
            }
            Err(finding) => vec![*finding],
        }
    }
}
