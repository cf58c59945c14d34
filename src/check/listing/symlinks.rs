//! Files of a server that follows symlinks.

use gix::bstr::ByteSlice;

use crate::check::Checker;
use crate::claim::{BlobClaim, EntryClaim, Stated};
use crate::finding::{Class, Code, Finding};
use crate::repo::{
    MAX_TARGET_LEN, Mode, Node, ObjectError, ObjectId, PathStep, Reader, follow_symlinks,
};

impl Checker<'_, '_> {
    /// The mode that a server which follows symlinks gives `node`, the file that `entry` means.
    pub(super) fn mode_served(
        &mut self,
        entry: &EntryClaim<'_>,
        root: ObjectId,
        node: Node,
    ) -> Mode {
        let mut served = node;
        if node.mode == Mode::SYMLINK && entry.kind.value.modes.contains(&Mode::FILE) {
            match follow(self.reader, root, entry.path.value) {
                Ok(Some((_, target))) if target.mode.is_regular_file() => {
                    let habit = "gives a symlink the type, size and content of its target";
                    self.report(self.known_false(habit, entry.kind.at));
                    served = target;
                }
                Ok(_) => {}
                Err(error) => {
                    self.report_error(&error, entry.kind.at);
                    return Mode::FILE;
                }
            }
        }
        self.link_targets.insert(entry.path.value.into(), (served != node).then_some(served.id));
        served.mode
    }

    pub(in crate::check) fn followed_blob(&mut self, path: &str, claim: &BlobClaim<'_>) {
        match self.link_targets.get(path) {
            Some(&Some(value)) => {
                return self.blob(&BlobClaim { id: Stated { value, ..claim.id }, ..claim.clone() });
            }
            Some(None) => return self.blob(claim),
            None => {}
        }
        let first = self.findings.len();
        self.blob(claim);
        let is_refuted =
            self.findings[first..].iter().any(|finding| finding.class == Class::Mismatch);
        if is_refuted
            && self.reader.blob(claim.id.value).is_ok_and(|blob| could_be_target(&blob.data))
        {
            let message = "the size or the content is not the blob's, and only the commit can show \
                           whether this is a symlink that the server followed";
            self.findings.truncate(first);
            self.report(Finding::new(Code::UnprovenValue, message).at(claim.id.at));
        }
    }
}

/// The path that `path` leads to and what is there, unless it leaves the tree, dangles or loops.
pub(crate) fn follow(
    reader: &mut Reader<'_>,
    root: ObjectId,
    path: &str,
) -> Result<Option<(Vec<u8>, Node)>, ObjectError> {
    follow_symlinks(root, path.as_bytes(), |directory, name| {
        Ok(match reader.child(directory.id, name)? {
            Some(link) if link.mode == Mode::SYMLINK => {
                let target = reader.blob(link.id)?.data;
                could_be_target(&target).then(|| PathStep::Link(target.into()))
            }
            node => node.filter(|node| !node.is_gitlink()).map(PathStep::Node),
        })
    })
}

fn could_be_target(blob: &[u8]) -> bool {
    (1..=MAX_TARGET_LEN).contains(&blob.len()) && blob.find_byteset(b"\0\n").is_none()
}
