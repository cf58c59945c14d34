//! What a server leaves out of an entry passes only where the clone shows a reason for it.

use super::list::Unlisted;
use super::{Comparison, Meant, Read};
use crate::check::known_false;
use crate::claim::{DiffSize, NoId, NoPatch, Place, Stated};
use crate::finding::{Code, Finding};
use crate::git::diff::{self, PatchSize};

/// The finding, if there is one, unless it takes a blob that cannot be read to tell.
pub(super) type Judgment = Read<Option<Finding>>;

impl Comparison<'_, '_, '_> {
    pub(super) fn missing_id(&mut self, claim: Stated<'_, NoId>, change: &Meant) {
        let (server, unit) = (self.rules.server, self.rules.unit);
        let finding = match claim.value {
            NoId::Null if change.keeps_content() => return,
            NoId::Null => Finding::new(
                Code::UnprovenValue,
                format!("the {unit} has no id for the file, as if only its mode changed"),
            ),
            NoId::OfCommit => {
                known_false(server, "gave each file its commit's id in old responses")
            }
        };
        let Some(file) = change.new.or(change.old) else { return };
        self.report(finding.at(claim.at).actual(file.id.to_string()));
    }

    pub(super) fn missing_patch(&mut self, claim: Stated<'_, NoPatch>, change: &Meant) {
        let (server, unit) = (self.rules.server, self.rules.unit);
        let mut if_text_changes = |finding| Ok(self.has_hunks(change)?.then_some(finding));
        let judgment = match claim.value {
            NoPatch::Absent => self.judge_as_withheld(change),
            NoPatch::Empty => if_text_changes(Finding::new(
                Code::WrongPatch,
                format!("the {unit} says that the whole diff is empty, and the text changes"),
            )),
            NoPatch::EmptyThroughout => if_text_changes(
                known_false(server, "has only empty diffs in a list of changed text")
                    .hint("the patches were left out or removed, so they are not proven"),
            ),
            NoPatch::EmptyOrLarge => self.judge_as_large("an empty diff", change),
            NoPatch::Binary => Ok(change.keeps_content().then(|| {
                let message =
                    format!("the {unit} says that the files differ, and they are the same");
                Finding::new(Code::WrongPatch, message)
            })),
            NoPatch::NotText => self.judge_as_binary(change),
        };
        self.report_judgment(judgment, claim.at, change);
    }

    pub(super) fn report_judgment(&mut self, judgment: Judgment, at: Place<'_>, change: &Meant) {
        let sides = [change.old, change.new];
        let finding = judgment.unwrap_or_else(|error| Some(self.lacking_blobs(error, sides)));
        self.checker.report_all(finding.map(|finding| finding.at(at)));
    }

    /// `what` is true of a change without hunks, and is what the server gives for a large one.
    pub(super) fn judge_as_large(&mut self, what: &str, change: &Meant) -> Judgment {
        if !self.has_hunks(change)? {
            return Ok(None);
        }
        let (server, unit) = (self.rules.server, self.rules.unit);
        let is_large = self.patch_size(change)?.bytes >= self.convention.limits.one_patch
            || self.is_large()?;
        Ok(Some(if is_large {
            known_false(server, &format!("gives {what} for a file of a large change"))
                .hint("take that file's change from the clone")
        } else {
            let message = format!(
                "the {unit} has {what}, but the text changes, by less than {server} leaves out"
            );
            Finding::new(Code::UnprovenValue, message)
        }))
    }

    /// An absent patch says nothing false, so the lowest limit that GitHub documents excuses it.
    fn judge_as_withheld(&mut self, change: &Meant) -> Judgment {
        const BYTES_ALWAYS_SHOWN: usize = 20_000;
        let may_be_binary =
            |text: &bytes::Bytes| text.contains(&0) || str::from_utf8(text).is_err();
        let is_excused = !self.has_hunks(change)?
            || self.contents(change)?.iter().any(may_be_binary)
            || self.patch_size(change)?.bytes >= BYTES_ALWAYS_SHOWN
            || self.is_large()?;
        let (server, unit) = (self.rules.server, self.rules.unit);
        let message = format!(
            "the {unit} has no patch, but the text changes, by less than {server} leaves out"
        );
        Ok((!is_excused).then(|| Finding::new(Code::UnprovenValue, message)))
    }

    /// Git looks for a NUL at the start of a file only. A server may look further, or guess.
    fn judge_as_binary(&mut self, change: &Meant) -> Judgment {
        let has_nul = self.contents(change)?.iter().any(|content| content.contains(&0));
        let message = format!("the {} calls the diff binary, and it has no NUL", self.rules.unit);
        let is_borne_out = has_nul && !change.keeps_content();
        Ok((!is_borne_out).then(|| Finding::new(Code::UnprovenValue, message)))
    }

    /// Whether Git's patch has any lines.
    fn has_hunks(&mut self, change: &Meant) -> Read<bool> {
        if self.changed_text(change)?.is_none_or(|[old, new]| old == new) {
            return Ok(false);
        }
        let path = &self.files[change.at].path;
        for tree in [Some(self.new_tree), self.tree_of_head()].into_iter().flatten() {
            if self.is_binary_by_attribute(tree, path)? == Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the whole change is past the size from which its server leaves out patches.
    pub(super) fn is_large(&mut self) -> Read<bool> {
        let limit = self.convention.limits.all_patches;
        if let Some((_, is_large)) = self.is_large.filter(|(known, _)| *known == limit) {
            return Ok(is_large);
        }
        let changes = self.pair_up(&Unlisted::all(self.files))?;
        let is_large = changes.len() >= limit.files || self.patches_reach(&changes, limit)?;
        self.is_large = Some((limit, is_large));
        Ok(is_large)
    }

    /// Whether the patches of `changes` together have the lines or the bytes of `limit`.
    pub(super) fn patches_reach(&mut self, changes: &[Meant], limit: DiffSize) -> Read<bool> {
        let (mut lines, mut bytes) = (0, 0);
        for change in changes {
            let size = self.patch_size(change)?;
            (lines, bytes) = (lines + size.lines, bytes + size.bytes);
            if lines >= limit.lines || bytes >= limit.bytes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn patch_size(&mut self, change: &Meant) -> Read<PatchSize> {
        let text = self.changed_text(change)?;
        Ok(text.map(|[old, new]| PatchSize::estimate(&old, &new)).unwrap_or_default())
    }

    /// Both sides, unless they are one blob or either is binary.
    fn changed_text(&mut self, change: &Meant) -> Read<Option<[bytes::Bytes; 2]>> {
        let sides = (!change.keeps_content()).then(|| self.contents(change)).transpose()?;
        Ok(sides.filter(|sides| !sides.iter().any(|side| diff::is_binary(side))))
    }
}
