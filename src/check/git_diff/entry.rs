//! Compares one entry of a list with the change that it means.

use bytes::Bytes;
use gix::bstr::ByteSlice;

use super::excuses::Judgment;
use super::lines::Scope;
use super::{Comparison, Meant, Read};
use crate::check::abbreviates;
use crate::claim::{FileChangeClaim, NodeClaim, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, LineCounts, Patch};
use crate::repo::{Mode, Node, ObjectId};

impl Comparison<'_, '_, '_> {
    /// Returns `change` with what the entry has proven of its counts.
    pub(super) fn entry(&mut self, entry: &FileChangeClaim<'_>, mut change: Meant) -> Meant {
        let first = self.checker.findings.len();
        if let Some(kind) = entry.kind.filter(|kind| kind.value != change.kind) {
            let (unit, said) = (self.rules.unit, kind.value.name());
            let message = format!("the {unit} says {said}, the commit {}", self.describe(&change));
            let finding = Finding::new(Code::WrongType, message);
            self.report(finding.at(kind.at).claimed(said).actual(change.kind.name()));
        }
        let none = Node { id: ObjectId::null(self.new_tree.kind()), mode: Mode::verbatim(0) };
        self.node(&entry.old, change.old, "the parent", none);
        self.node(&entry.new, change.new, "the commit", none);
        let keeps_mode = change.old.map(|node| node.mode) == change.new.map(|node| node.mode);
        if let Some(at) = entry.changes_mode.filter(|_| keeps_mode) {
            let message = "this is the word for a change of mode, and the mode stays the same";
            self.report(Finding::new(Code::UnprovenValue, message).at(at));
        }
        if let Some(no_id) = entry.no_id {
            self.missing_id(no_id, &change);
        }
        if let Some(score) = entry.score {
            let judgment = self.judge_score(score.value, &change);
            self.report_judgment(judgment, score.at, &change);
        }

        // A rename without a source has its finding, and no old file to compare.
        if !change.kind.is_pair() || change.old.is_some() {
            change.proven = entry.patch.and_then(|patch| self.patch(patch, &change));
            if let Some(no_patch) = entry.no_patch {
                self.missing_patch(no_patch, &change);
            }
            change.may_be_uncounted = self.convention.may_omit_counts
                && entry.patch.is_none()
                && entry.lines.parts().all(|part| part.value == 0);
            if !change.may_be_uncounted {
                change.proven = self.lines(&entry.lines, &[change], Scope::File).or(change.proven);
            } else if let Some(count) = entry.lines.parts().next() {
                let judgment = self.judge_as_large("counts of 0", &change);
                self.report_judgment(judgment, count.at, &change);
            }
        }
        for finding in &mut self.checker.findings[first..] {
            finding.path = Some(entry.path.value.into());
        }
        change
    }

    /// `none` is what Git shows for a side that does not exist.
    fn node(&mut self, claim: &NodeClaim<'_>, actual: Option<Node>, holder: &str, none: Node) {
        let Node { id, mode } = actual.unwrap_or(none);
        let unit = self.rules.unit;
        let differs = |code, said: String, is: String| {
            let is = if actual.is_some() { is } else { "no such file".into() };
            Finding::new(code, format!("the {unit} says {said}, {holder} has {is}"))
        };
        if let Some(said) = claim.id.filter(|said| !abbreviates(said.value, id)) {
            let finding = differs(Code::WrongId, said.value.to_string(), id.to_string());
            self.report(finding.at(said.at).claimed(said.value.to_string()).actual(id.to_string()));
        } else if let Some(said) = claim.id.filter(|_| self.checker.rigor.deep && mode.is_blob())
            && let Err(error) = self.checker.reader.blob_size(id)
        {
            self.report(Finding::from(&error).at(said.at));
        }
        if let Some(said) = claim.mode.filter(|said| said.value != mode) {
            let finding = differs(Code::WrongMode, said.value.to_string(), mode.to_string());
            self.report(finding.at(said.at).claimed(said.value.bits()).actual(mode.bits()));
        }
    }

    fn judge_score(&mut self, said: u32, change: &Meant) -> Judgment {
        // What is no pair has a finding for its kind or for its source.
        let Some((old, new)) = change.old.zip(change.new).filter(|_| change.kind.is_pair()) else {
            return Ok(None);
        };
        let actual = diff::similarity(self.checker.reader, old, new)?;
        if said == actual {
            return Ok(None);
        }
        // Old versions skip an unfinished last line, and attributes decide whether a CR counts.
        let is_read_in_two_ways = |text: &[u8]| !text.ends_with(b"\n") || text.contains_str("\r\n");
        let may_differ = !change.keeps_content()
            && said < 100
            && self.contents(change)?.iter().any(|text| is_read_in_two_ways(text));
        let says = format!("the {} says {said}% alike, Git finds {actual}%", self.rules.unit);
        let finding = if may_differ {
            Finding::new(Code::UnprovenValue, says + "; another version of Git may not")
        } else {
            Finding::new(Code::WrongScore, says)
        };
        Ok(Some(finding.claimed(said).actual(actual)))
    }

    /// The patch's counts, if it turns the old file into the new one.
    fn patch(&mut self, claim: Stated<'_, &str>, change: &Meant) -> Option<LineCounts> {
        let finding = match self.prove_patch(claim.value, change) {
            Ok(Ok(counts)) => return Some(counts),
            Ok(Err(finding)) => finding,
            Err(error) => self.lacking_blobs(error, [change.old, change.new]),
        };
        self.report(finding.at(claim.at));
        None
    }

    fn prove_patch(&mut self, text: &str, change: &Meant) -> Read<Result<LineCounts, Finding>> {
        let wrong = |why: String| Finding::new(Code::WrongPatch, why);
        let patch = match Patch::parse(text.as_bytes()) {
            Ok(patch) => patch,
            Err(error) => return Ok(Err(wrong(error.to_string()))),
        };
        let old = diff::content(self.checker.reader, change.old)?;
        let result = patch.apply(&old).map(Bytes::from);
        // The hash of the result proves it, so the new file need not be read.
        if let (Ok(result), Some(new)) = (&result, change.new.filter(|node| node.mode.is_blob()))
            && self.checker.reader.is_blob(new.id, result)
        {
            return Ok(Ok(patch.counts));
        }
        let new = diff::content(self.checker.reader, change.new)?;
        // JSON holds only Unicode, so a server has had to convert any other file.
        let [old_text, new_text] = [&old, &new].map(|content| content.to_str_lossy());
        if patch.apply(old_text.as_bytes()).is_ok_and(|result| result == new_text.as_bytes()) {
            return Ok(Ok(patch.counts));
        }
        let why = match result {
            Ok(result) => {
                let same = crate::text::common_prefix_len(&result, &new);
                let line = 1 + memchr::memchr_iter(b'\n', &new[..same]).count();
                format!("the patch does not give the new file: they differ from its line {line}")
            }
            Err(error) => error.to_string(),
        };
        if old.is_utf8() && new.is_utf8() {
            return Ok(Err(wrong(why)));
        }
        let message = format!("the file is not UTF-8, and as the server converted it, {why}");
        Ok(Err(Finding::new(Code::UnprovenPatch, message)))
    }
}
