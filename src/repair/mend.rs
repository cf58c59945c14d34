//! What a repair writes anew, and how that goes into the text around it.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read, Write};

use super::damage::{Damage, NewDump};
use crate::dumps::raw::FileId;
use crate::dumps::split;
use crate::finding::{Class, Code, Topic};
use crate::repo::{IdSet, ObjectId};
use crate::report::Reported;

/// The damaged documents of each file or member, in order.
pub(super) type Plan = BTreeMap<FileId, Vec<Damage>>;

/// Also returns the dumps that need a file of their own: displaced ones, and gaps in `findings`.
pub(super) fn plan(mut damages: Vec<Damage>, findings: &[Reported]) -> (Plan, Vec<NewDump>) {
    let misfiled =
        findings.iter().filter(|finding| finding.code == Code::Misfiled && finding.fails());
    let misfiled: HashSet<_> =
        misfiled.map(|finding| (finding.input.clone(), finding.member.clone())).collect();
    damages.retain(|damage| damage.if_misfiled.as_ref().is_none_or(|file| misfiled.contains(file)));
    // Of two for one document, the one that knows of the file's name wins.
    damages.sort_by_key(|damage| (damage.file, damage.range.start, damage.if_misfiled.is_none()));
    damages.dedup_by_key(|damage| (damage.file, damage.range.clone()));
    let mut written: IdSet = damages.iter().map(|damage| damage.commit).collect();
    let (mut plan, mut to_add) = (Plan::new(), Vec::new());
    for mut damage in damages {
        to_add.extend(damage.displaced.take());
        plan.entry(damage.file).or_default().push(damage);
    }
    to_add.extend(gaps(findings).map(NewDump::new));
    to_add.retain(|dump| written.insert(dump.commit) || dump.has_more_than_the_clone());
    (plan, to_add)
}

/// Copies `content`, with the new text of each of `damages` in place of the old.
pub(super) fn apply(damages: &[Damage], content: impl Read, out: &mut dyn Write) -> io::Result<()> {
    let mut text = split::decoded(content);
    let mut done = 0;
    for Damage { range, replacement, whole_file, .. } in damages {
        let mut before = (&mut text).take(range.start.saturating_sub(done));
        if let Some(whole) = whole_file {
            let mut envelope = Vec::new();
            before.read_to_end(&mut envelope)?;
            // An array of one document stays an array.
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

/// The commits that are not covered, but for those whose dump only has a note that is in doubt.
fn gaps(findings: &[Reported]) -> impl Iterator<Item = ObjectId> {
    let is_about_note = |finding: &&Reported| {
        finding.class == Class::Unverifiable && finding.topic.as_deref() == Some(&Topic::Note)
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
