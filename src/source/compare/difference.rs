//! One path at which an archive is not the tree, and the finding that says so.

use super::listing::TreeListing;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::repo::{Mode, Node};
use crate::source::scan::{ArchiveFile, Digest, display};
use crate::text::{printable, quoted};

pub struct Difference<'a> {
    /// From the listed directory.
    pub path: Vec<u8>,
    pub in_commit: Option<Node>,
    pub in_archive: Option<&'a ArchiveFile>,
    pub kind: DifferenceKind,
    pub diff: Option<String>,
}

pub enum DifferenceKind {
    Extra,
    /// The tree has it, but the form leaves it out.
    NotIgnored,
    Missing,
    /// A file, a symlink or a directory where the tree has another of these.
    Kind,
    Content,
    ExecutableBit,
    /// The archive spells the name differently, for this cause. The content is compared as well.
    Respelled(&'static str),
    /// The archive's target, and the tree's if the clone can tell.
    LinkTarget(Box<(String, Option<String>)>),
    /// Missing or not its blob, and a `.gitattributes` that could explain it cannot be read.
    Unexplained,
    /// The content cannot be compared, for this cause.
    Undecided(Box<Finding>),
    /// A finding that is reported as it is.
    Described(Box<Finding>),
}

impl<'a> Difference<'a> {
    /// The archive's file, if its content is not, or may not be, the commit's.
    pub fn changed_file(&self) -> Option<&'a Digest> {
        let is_changed =
            matches!(self.kind, DifferenceKind::Content | DifferenceKind::Undecided(_));
        self.in_archive?.digest().filter(|_| is_changed)
    }

    /// Unexplained differences have none, since one finding stands for them all.
    pub fn into_finding(self, listing: &TreeListing) -> Option<Finding> {
        use DifferenceKind::*;

        let path = listing.shown(&self.path);
        let name = quoted(&path);
        let ours = self.in_commit;
        let theirs = self.in_archive.and_then(|file| file.node(listing.commit.id.kind()));
        let ids = |code, what: &str| {
            let [theirs, ours] = [theirs, ours].map(|node| node.map(|node| node.id.to_string()));
            Finding::new(code, format!("{name} {what}")).claimed(theirs).actual(ours)
        };
        let modes = |code| {
            let [theirs, ours] =
                [theirs, ours].map(|node| node.map_or(Mode::TREE, |node| node.mode));
            let message = format!("{name} is {theirs} in the archive and {ours} in the commit");
            Finding::new(code, message).claimed(theirs.bits()).actual(ours.bits())
        };
        let hint = match self.kind {
            Undecided(_) => None,
            Content if self.diff.is_none() => Some(Accept::ChangedText),
            _ => Some(Accept::IfMeant),
        };
        let mut finding = match self.kind {
            Extra => ids(Code::ExtraFile, "is in the archive but not in the commit"),
            NotIgnored => ids(Code::ExtraFile, "is in the archive, though it has export-ignore"),
            Missing => ids(Code::MissingFile, "is in the commit but not in the archive"),
            Content => ids(Code::ChangedContent, "has other content than in the commit"),
            Respelled(cause) => {
                let stored = self.in_archive.map(|file| display(&file.name)).unwrap_or_default();
                let shown = quoted(&spelled_out(&stored));
                let message = format!("{name} is stored as {shown}, which differs only by {cause}");
                Finding::new(Code::RespelledName, message).claimed(stored).actual(path.as_str())
            }
            Kind => modes(Code::WrongKind),
            ExecutableBit => modes(Code::WrongExecutableBit),
            LinkTarget(targets) => wrong_link_target(&name, *targets),
            Unexplained => return None,
            Undecided(cause) => {
                Finding { message: format!("{}: {}", printable(&path), cause.message), ..*cause }
            }
            Described(finding) => return Some(*finding),
        };
        finding.remedy = finding.remedy.or(hint.map(Into::into));
        finding.diff = self.diff;
        finding.place.member = self.in_archive.map(|file| display(&file.name).into());
        Some(
            finding
                .fingerprinted(
                    &path,
                    format!("{}..{}", fingerprint_of(ours), fingerprint_of(theirs)),
                )
                .on_path(path),
        )
    }
}

/// With escapes for what is not ASCII, since the two spellings would look the same.
fn spelled_out(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_ascii() { c.to_string() } else { c.escape_unicode().to_string() })
        .collect()
}

fn wrong_link_target(name: &str, (theirs, ours): (String, Option<String>)) -> Finding {
    let other = ours.as_deref().map_or("elsewhere".into(), |ours| format!("to {}", quoted(ours)));
    let message =
        format!("{name} points to {} in the archive and {other} in the commit", quoted(&theirs));
    Finding::new(Code::WrongLinkTarget, message).claimed(theirs).actual(ours)
}

/// One side of a fingerprint.
pub fn fingerprint_of(node: Option<Node>) -> String {
    node.map_or("none".into(), |node| format!("{:06o}:{}", node.mode.bits(), node.id))
}
