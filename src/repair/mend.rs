//! What a repair writes anew, and how that goes into the text around it.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read, Write};
use std::ops::Range;

use super::damage::{Damage, NewDump};
use crate::dumps::dialect::gitiles::salvage::NOTE_POINTER;
use crate::dumps::raw::FileId;
use crate::dumps::split;
use crate::finding::{Class, Code, Finding};
use crate::repo::{IdSet, ObjectId};

/// What is to be done to the files and members of the input.
#[derive(Default)]
pub(super) struct Plan {
    pub mends: BTreeMap<FileId, Mend>,
    /// Compressed files that cannot be read to their end, and the commits that they are named after.
    pub broken_downloads: BTreeMap<FileId, ObjectId>,
    /// The commits that will still need a file.
    pub to_add: Vec<NewDump>,
}

impl Plan {
    pub fn touches(&self, input: usize) -> bool {
        let files = FileId { input, number: 0 }..=FileId { input, number: usize::MAX };
        self.mends.range(files.clone()).next().is_some()
            || self.broken_downloads.range(files).next().is_some()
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

/// Sorts the damaged documents by file, and finds the gaps among `findings`.
pub(super) fn plan(mut damages: Vec<Damage>, findings: &[Finding]) -> Plan {
    damages.sort_by_key(|damage| (damage.file, damage.range.start));
    let (mut plan, mut written) = (Plan::default(), IdSet::default());
    for damage in damages {
        written.insert(damage.commit);
        if damage.is_broken_download {
            plan.broken_downloads.insert(damage.file, damage.commit);
            continue;
        }
        plan.to_add.extend(damage.displaced);
        let mend = plan.mends.entry(damage.file).or_default();
        mend.parts.push((damage.range, damage.replacement));
        mend.whole = damage.whole_file;
    }
    plan.to_add.extend(gaps(findings).map(NewDump::new));
    plan.to_add.retain(|dump| written.insert(dump.commit) || dump.has_more_than_the_clone());
    plan
}

/// The commits that are not covered, but for those whose dump only has a note that is in doubt.
fn gaps(findings: &[Finding]) -> impl Iterator<Item = ObjectId> {
    let is_about_note = |finding: &&Finding| {
        finding.class == Class::Unverifiable && finding.pointer.as_deref() == Some(NOTE_POINTER)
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
