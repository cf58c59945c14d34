//! One path at which an archive is not the tree, and the finding that says so.

use rustc_hash::FxHashMap;

use super::archive::{Body, Entry, blob_id};
use super::listing::{Listing, display};
use crate::finding::{Code, Finding};
use crate::repo::{Mode, Node, ObjectId};
use crate::text::{look_alike, look_alike_key, printable, quoted};

/// A path, and what the tree and the archive have there.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    /// From the listed directory.
    pub path: &'a [u8],
    /// Its place in the listing, unless the tree has nothing at the path.
    pub listed: Option<usize>,
    pub member: Option<&'a Entry>,
}

pub struct Difference<'a> {
    pub sides: Sides<'a>,
    pub how: How,
}

pub enum How {
    Extra,
    /// The tree has it, but the form leaves it out.
    NotIgnored,
    Missing,
    Kind,
    Content,
    Executable,
    /// With the target that the tree has, if the clone can tell.
    Target(Option<Vec<u8>>),
    Undecided(Box<Finding>),
}

impl Difference<'_> {
    pub fn into_finding(self, listing: &Listing, diff: Option<String>) -> Finding {
        let Sides { path, listed, member } = self.sides;
        let path = listing.shown(path);
        let name = quoted(&path);
        let ours = listed.map(|at| listing.files[at].node);
        let theirs = member.and_then(|entry| node_of(&entry.body, listing.commit.id.kind()));
        let [our_mode, their_mode] =
            [ours, theirs].map(|node| node.map_or(Mode::TREE, |node| node.mode));
        let ids = |finding: Finding| {
            let [claimed, actual] = [theirs, ours].map(|node| node.map(|node| node.id.to_string()));
            finding.claimed(claimed).actual(actual)
        };
        let modes = |code| {
            let message =
                format!("{name} is {their_mode} in the archive and {our_mode} in the commit");
            Finding::new(code, message).claimed(their_mode.bits()).actual(our_mode.bits())
        };
        let hint = match self.how {
            How::Undecided(_) => None,
            How::Content if diff.is_none() => Some(
                "--diff shows changed text, and --write-accept FILE records a change that is meant",
            ),
            _ => Some("if this is meant, record it with --write-accept FILE"),
        };
        let mut finding = match self.how {
            How::Extra => ids(Finding::new(
                Code::ExtraFile,
                format!("{name} is in the archive but not in the commit"),
            )),
            How::NotIgnored => ids(Finding::new(
                Code::ExtraFile,
                format!("{name} is in the archive, though it has export-ignore"),
            )),
            How::Missing => ids(Finding::new(
                Code::MissingFile,
                format!("{name} is in the commit but not in the archive"),
            )),
            How::Content => ids(Finding::new(
                Code::ChangedContent,
                format!("{name} has other content than in the commit"),
            )),
            How::Kind => modes(Code::WrongKind),
            How::Executable => modes(Code::WrongExecutableBit),
            How::Target(actual) => {
                let claimed = match member.map(|entry| &entry.body) {
                    Some(Body::Symlink(target)) => display(target),
                    _ => String::new(),
                };
                let actual = actual.as_deref().map(display);
                let other = actual
                    .as_deref()
                    .map_or("elsewhere".into(), |target| format!("to {}", quoted(target)));
                let message = format!(
                    "{name} points to {} in the archive and {other} in the commit",
                    quoted(&claimed)
                );
                Finding::new(Code::WrongLinkTarget, message).claimed(claimed).actual(actual)
            }
            How::Undecided(finding) => Finding {
                message: format!("{}: {}", printable(&path), finding.message),
                ..*finding
            },
        };
        finding.hint = finding.hint.or(hint.map(Into::into));
        finding.diff = diff;
        let pin = format!("{}..{}", pin(ours), pin(theirs));
        Finding {
            member: member.map(|entry| display(&entry.name).into()),
            ..finding.pinned(&path, pin).on_path(path)
        }
    }
}

/// Tells apart each extra file and a missing one whose name looks the same.
pub fn point_out_look_alikes(findings: &mut [Finding]) {
    let named = |code| {
        let found = findings.iter().enumerate().filter(move |(_, finding)| finding.code == code);
        found.filter_map(|(at, finding)| Some((at, finding.path.as_deref()?)))
    };
    if named(Code::ExtraFile).next().is_none() {
        return;
    }
    let missing: FxHashMap<_, _> =
        named(Code::MissingFile).map(|(at, path)| (look_alike_key(path), (at, path))).collect();
    let mut notes = Vec::new();
    for (extra_at, extra) in named(Code::ExtraFile).filter(|_| !missing.is_empty()) {
        if let Some(&(missing_at, missing)) = missing.get(&look_alike_key(extra)) {
            notes.extend(look_alike(extra, missing).map(|how| (extra_at, "commit", how)));
            notes.extend(look_alike(missing, extra).map(|how| (missing_at, "archive", how)));
        }
    }
    // Any number of extra files can look like one that is missing.
    notes.sort_by_key(|&(at, ..)| at);
    notes.dedup_by_key(|&mut (at, ..)| at);
    for (at, side, how) in notes {
        findings[at].message += &format!(". The {side} has a name like it, and {how}");
    }
}

/// What a tree would hold for `body`.
pub fn node_of(body: &Body, hash_kind: gix::hash::Kind) -> Option<Node> {
    Some(match body {
        Body::File { executable: false, digest } => {
            Node { mode: Mode::FILE, id: digest.id(hash_kind) }
        }
        Body::File { executable: true, digest } => {
            Node { mode: Mode::EXECUTABLE, id: digest.id(hash_kind) }
        }
        Body::Symlink(target) => Node { mode: Mode::SYMLINK, id: blob_id(hash_kind, target)? },
        Body::Directory => Node { mode: Mode::TREE, id: ObjectId::empty_tree(hash_kind) },
        Body::GitData | Body::Reported => return None,
    })
}

/// One side of a pin.
pub fn pin(node: Option<Node>) -> String {
    node.map_or("none".into(), |node| format!("{:06o}:{}", node.mode.bits(), node.id))
}
