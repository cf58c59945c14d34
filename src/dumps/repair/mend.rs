//! What a repair writes anew, and how that goes into the text around it.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read, Write};
use std::ops::Range;

use super::damage::{Damage, Subject};
use crate::document;
use crate::dumps::feed::LeafId;
use crate::finding::{Class, Code, Finding};
use crate::repo::{IdSet, ObjectId};
use crate::workers::Workers;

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
        let mut text = document::decoded(content);
        let mut done = 0;
        for (range, replacement) in &self.parts {
            let mut before = (&mut text).take(range.start.saturating_sub(done));
            if let Some(whole) = &self.whole {
                let mut envelope = Vec::new();
                before.read_to_end(&mut envelope)?;
                if !envelope.trim_ascii_end().ends_with(b"[") {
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

/// The new text of each damaged document, and the commits that will still need a file.
pub(super) fn plan(
    workers: &Workers<'_>,
    damages: Vec<Damage>,
    findings: &[Finding],
    rename_limit: usize,
) -> (BTreeMap<LeafId, Mend>, Vec<Subject>) {
    let texts = workers.map(&damages, |readers, damage| {
        let whole = damage
            .whole_file_style
            .and_then(|style| damage.subject.dump(readers, rename_limit, style));
        Some((damage.replacement(readers, rename_limit)?, whole))
    });

    let mut mends = BTreeMap::<_, Mend>::new();
    let (mut to_add, mut written) = (Vec::new(), IdSet::default());
    for (Damage { spot, subject, displaced, .. }, texts) in damages.into_iter().zip(texts) {
        let Some((part, whole)) = texts else { continue };
        written.insert(subject.commit);
        to_add.extend(displaced);
        let mend = mends.entry(spot.leaf).or_default();
        mend.parts.push((spot.range, part));
        mend.whole = whole;
    }
    to_add.extend(gaps(findings).map(Subject::new));
    to_add.retain(|subject| written.insert(subject.commit) || subject.note.is_some());
    (mends, to_add)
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
