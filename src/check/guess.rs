//! What the clone's objects are if a dump is true. The reader takes these as hints, and hashes them.

use gix::bstr::ByteVec;

use crate::document::CommitClaim;
use crate::gitiles::{Entry, EntryKind, Side, Time};
use crate::repo::Edit;

/// Writes the commit as Git would have, without a signature or any other extra header.
pub(super) fn commit(claim: &CommitClaim<'_>, out: &mut Vec<u8>) -> Option<()> {
    let mut write = |parts: &[&str]| parts.iter().for_each(|part| out.push_str(part));
    let parents = claim.parents.iter().map(|parent| ("parent ", parent));
    for (label, id) in [("tree ", &claim.tree)].into_iter().chain(parents) {
        write(&[label, id.hex_to_buf(&mut gix::hash::Kind::hex_buf()), "\n"]);
    }
    for (role, person) in [("author ", &claim.author), ("committer ", &claim.committer)] {
        let person = person.as_ref()?;
        let Time { seconds, zone } = person.time.guess()?;
        let time = format!("{seconds} {:+05}", zone.0);
        write(&[role, person.name, " <", person.email, "> ", &time, "\n"]);
    }
    write(&["\n", claim.message]);
    Some(())
}

pub(super) fn edits<'a>(claim: &Entry<'a>) -> impl Iterator<Item = Edit<'a>> + use<'a> {
    let edit =
        |side: Side<'a>, is_in_new| Edit { path: side.path.as_bytes(), node: side.node, is_in_new };
    let old =
        (!matches!(claim.kind, EntryKind::Add | EntryKind::Copy)).then(|| edit(claim.old, false));
    old.into_iter().chain((claim.kind != EntryKind::Delete).then(|| edit(claim.new, true)))
}
