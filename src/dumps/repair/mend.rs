//! What a repair writes anew, and how that goes into the text around it.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read, Write};
use std::ops::Range;

use super::damage::{Damage, Subject};
use crate::dumps::feed::LeafId;
use crate::dumps::split;
use crate::finding::{Class, Code, Finding};
use crate::repo::{IdSet, ObjectId};
use crate::workers::Workers;

/// What is to be done to the files and members of the input.
#[derive(Default)]
pub(super) struct Plan {
    pub mends: BTreeMap<LeafId, Mend>,
    /// Compressed files that cannot be read to their end, and the commits that they are named after.
    pub broken_downloads: BTreeMap<LeafId, ObjectId>,
    /// The commits that will still need a file.
    pub to_add: Vec<Subject>,
}

impl Plan {
    pub fn touches(&self, file: usize) -> bool {
        let leaves = LeafId { file, event: 0 }..LeafId { file: file + 1, event: 0 };
        self.mends.range(leaves.clone()).next().is_some()
            || self.broken_downloads.range(leaves).next().is_some()
    }
}

/// New text for one file or member.
#[derive(Default)]
pub(super) struct Mend {
    /// Stretches of its text, in order, each with what replaces it.
    parts: Vec<(Range<u64>, Vec<u8>)>,
    /// All of the new file, if it holds one document and that does not stand in an array.
    whole: Option<Vec<u8>>,
}

impl Mend {
    pub fn apply(&self, content: impl Read, out: &mut dyn Write) -> io::Result<()> {
        let mut text = split::decoded(content);
        let mut done = 0;
        for (range, replacement) in &self.parts {
            let mut before = (&mut text).take(range.start.saturating_sub(done));
            if let Some(whole) = &self.whole {
                let mut envelope = Vec::new();
                before.read_to_end(&mut envelope)?;
                if !envelope.trim_ascii_end().ends_with(b"[") {
                    // Reading on brings any damage to the container to light.
                    io::copy(&mut text, &mut io::sink())?;
                    return out.write_all(whole);
                }
                out.write_all(&envelope)?;
            }
            io::copy(&mut before, out)?;
            io::copy(&mut (&mut text).take(range.end - range.start), &mut io::sink())?;
            out.write_all(replacement)?;
            done = range.end;
        }
        io::copy(&mut text, out).map(drop)
    }
}

/// Writes the new text of each damaged document, and finds the gaps.
pub(super) fn plan(
    workers: &Workers<'_>,
    damages: Vec<Damage>,
    findings: &[Finding],
    rename_limit: usize,
) -> Plan {
    let texts = workers.map(&damages, |readers, damage| {
        let whole = damage
            .whole_file_style
            .and_then(|style| damage.subject.dump(readers, rename_limit, style));
        Some((damage.replacement(readers, rename_limit)?, whole))
    });

    let mut mends = BTreeMap::<_, Mend>::new();
    let mut broken_downloads = BTreeMap::new();
    let (mut to_add, mut written) = (Vec::new(), IdSet::default());
    for (damage, texts) in damages.into_iter().zip(texts) {
        let Damage { spot, subject, displaced, is_broken_download, .. } = damage;
        let Some((part, whole)) = texts else { continue };
        written.insert(subject.commit);
        if is_broken_download {
            broken_downloads.insert(spot.leaf, subject.commit);
            continue;
        }
        to_add.extend(displaced);
        let mend = mends.entry(spot.leaf).or_default();
        mend.parts.push((spot.range, part));
        mend.whole = whole;
    }
    to_add.extend(gaps(findings).map(Subject::new));
    to_add.retain(|subject| written.insert(subject.commit) || subject.has_more_than_the_clone());
    Plan { mends, broken_downloads, to_add }
}

/// The commits that are not covered, but for those whose dump only has a note that is in doubt.
fn gaps(findings: &[Finding]) -> impl Iterator<Item = ObjectId> {
    let is_about_note = |finding: &&Finding| {
        finding.class == Class::Unverifiable && finding.pointer.as_deref() == Some("/notes")
    };
    let in_doubt: HashSet<_> =
        findings.iter().filter(is_about_note).map(|note| &note.commit).collect();
    findings
        .iter()
        .filter(|finding| {
            finding.fails() && matches!(finding.code, Code::NotCovered | Code::OnlyInLog)
        })
        .filter(move |gap| !in_doubt.contains(&gap.commit))
        .filter_map(|gap| ObjectId::from_hex(gap.commit.as_ref()?.as_bytes()).ok())
}
