//! Whether a file's content is what a form makes of a blob.

use gix::bstr::ByteSlice;

use super::{DifferenceKind, Form};
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::git::{Attributes, Expansion, Substitution, encode, expand_ident, lfs, to_crlf};
use crate::repo::{ObjectId, Reader};
use crate::source::scan::{Digest, blob_id, display, sha256};
use crate::text::quoted;

/// `git archive` converts no file above `core.bigFileThreshold`, unless it has `export-subst`.
/// That is 512 MiB by default, and 50 MB on GitLab.
const MAY_BE_UNCONVERTED: u64 = 50_000_000;

/// Shows that a member's content is the commit's. Only the comparisons in this file can make one.
pub struct Proof(Vec<&'static str>);

impl Proof {
    /// The conversions that make the member differ from its blob.
    pub fn conversions(&self) -> &[&'static str] {
        &self.0
    }
}

/// Compares the target of a symlink with `blob`.
pub fn compare_link(
    reader: &mut Reader,
    blob: ObjectId,
    target: &[u8],
    form: Form,
) -> Result<Proof, DifferenceKind> {
    if blob_id(blob.kind(), target) == Some(blob) {
        return Ok(Proof(Vec::new()));
    }
    // Gitiles replaces the bytes of a target that are not UTF-8.
    let may_be_mangled = form == Form::Plain && target.contains_str("\u{fffd}");
    match reader.blob(blob) {
        Ok(blob) if may_be_mangled && blob.data.to_str_lossy().as_bytes() == target => {
            Ok(Proof(Vec::new()))
        }
        Err(error) if may_be_mangled => Err(undecided(Finding::from(&error), true)),
        blob => {
            let targets = (display(target), blob.ok().map(|blob| display(&blob.data)));
            Err(DifferenceKind::LinkTarget(targets.into()))
        }
    }
}

/// A blob of the tree, and the archive's file at its path.
pub struct Pair<'a> {
    pub blob: ObjectId,
    /// Unless a `.gitattributes` cannot be read.
    pub attributes: Option<&'a Attributes>,
    pub file: &'a Digest,
    pub form: Form,
}

/// A blob after every conversion but `export-subst`, in variants of which any one is genuine.
type Converted = (Vec<Vec<u8>>, Proof);

impl Pair<'_> {
    pub fn compare(
        &self,
        reader: &mut Reader,
        substitution: &mut Substitution,
    ) -> Result<Proof, DifferenceKind> {
        let is_blob = self.file.is(self.blob);
        let Some(attributes) = self.attributes else {
            // In any form, it could be a file of Git LFS.
            return if is_blob { Ok(Proof(Vec::new())) } else { Err(DifferenceKind::Unexplained) };
        };
        if attributes.lfs && !is_blob && self.is_lfs_content(reader)? {
            return Ok(Proof(vec!["lfs"]));
        }
        let is_substituted = attributes.subst && matches!(self.form, Form::Commit(_));
        let is_streamed = self.file.size >= MAY_BE_UNCONVERTED && !attributes.subst;
        if is_blob && is_streamed || !is_substituted && !self.may_be_converted(attributes) {
            return if is_blob { Ok(Proof(Vec::new())) } else { Err(DifferenceKind::Content) };
        }
        let (variants, mut proof) = self.convert(reader)?;
        for variant in variants {
            if !(is_substituted && Substitution::has_placeholders(&variant)) {
                if blob_id(self.blob.kind(), &variant).is_some_and(|id| self.file.is(id)) {
                    return Ok(proof);
                }
                continue;
            }
            let actual = self.actual(reader)?;
            match substitution.check(reader, &variant, &actual) {
                Expansion::Genuine => {
                    proof.0.push("export-subst");
                    return Ok(proof);
                }
                // A file that was never expanded is no doubtful expansion.
                Expansion::Unproven(placeholder) if !is_blob => {
                    let placeholder = quoted(&placeholder);
                    let message =
                        format!("the expansion of {placeholder} cannot be proven from this clone");
                    let finding = Finding::new(Code::UnprovenExpansion, message);
                    return Err(undecided(finding.hint(Accept::Expansion), false));
                }
                Expansion::Unproven(_) | Expansion::Changed => {}
            }
        }
        Err(DifferenceKind::Content)
    }

    /// Whether the ids alone leave it open.
    fn may_be_converted(&self, Attributes { ident, encoding, text, .. }: &Attributes) -> bool {
        let Some(settings) = self.form.line_ends() else { return false };
        let could_have_crlf = self.file.is(self.blob)
            || self.file.content.as_ref().is_none_or(|content| content.contains(&b'\r'));
        *ident || encoding.is_some() || text.may_get_crlf(settings) && could_have_crlf
    }

    fn convert(&self, reader: &mut Reader) -> Result<Converted, DifferenceKind> {
        let (mut content, mut by) = (self.original(reader)?, Vec::new());
        let (Some(settings), Some(attributes)) = (self.form.line_ends(), self.attributes) else {
            return Ok((vec![content], Proof(by)));
        };
        if attributes.ident
            && let Some(expanded) = expand_ident(&content, self.blob)
        {
            content = expanded;
            by.push("ident");
        }
        if let Some(converted) = to_crlf(&content, attributes.text, settings) {
            content = converted;
            by.push("eol");
        }
        let Some(name) = &attributes.encoding else { return Ok((vec![content], Proof(by))) };
        let Some(variants) = encode(&content, name) else {
            let name = quoted(name);
            let message =
                format!("its working-tree-encoding, {name}, cannot be reproduced exactly");
            return Err(self.undecided(Finding::new(Code::UnprovenExpansion, message)));
        };
        by.extend((variants != [content]).then_some("working-tree-encoding"));
        Ok((variants, Proof(by)))
    }

    fn undecided(&self, cause: Finding) -> DifferenceKind {
        undecided(cause, !self.file.is(self.blob))
    }

    fn read(&self, reader: &mut Reader, id: ObjectId) -> Result<Vec<u8>, DifferenceKind> {
        let blob = reader.blob(id).map_err(|error| self.undecided((&error).into()))?;
        Ok(blob.data.to_vec())
    }

    /// The blob, from the clone or else by undoing the archive's line ends, as its id confirms.
    fn original(&self, reader: &mut Reader) -> Result<Vec<u8>, DifferenceKind> {
        self.read(reader, self.blob).or_else(|cause| self.file.blob_by_lf(self.blob).ok_or(cause))
    }

    /// The file's own bytes: those that were kept, or the clone's copy.
    fn actual(&self, reader: &mut Reader) -> Result<Vec<u8>, DifferenceKind> {
        if let Some(content) = &self.file.content {
            return Ok(content.clone());
        }
        if self.file.is_known {
            return self.read(reader, self.file.id(self.blob.kind()));
        }
        let message = "its expansion cannot be checked: the limits are 8 MiB for one file, and 256 MiB for all that differ from their blobs";
        Err(self.undecided(Finding::new(Code::UnprovenExpansion, message)))
    }

    fn is_lfs_content(&self, reader: &mut Reader) -> Result<bool, DifferenceKind> {
        let hash = match self.file.sha256 {
            None => sha256(&self.actual(reader)?),
            known => known,
        };
        let Some(hash) = hash else { return Ok(false) };
        let (blob, size) = (self.blob, self.file.size);
        Ok(blob_id(blob.kind(), &lfs::pointer(hash, size)) == Some(blob)
            || lfs::points_to(&self.read(reader, blob)?, hash, size))
    }

    /// A unified diff from what the form makes of the blob, if both sides are text at hand.
    pub fn diff(&self, reader: &mut Reader, path: &str) -> Option<String> {
        let actual = self.actual(reader).ok()?;
        let expected = self.convert(reader).ok()?.0.swap_remove(0);
        unified_diff((&format!("a/{path}"), &expected), (&format!("b/{path}"), &actual))
    }
}

/// The diff between two named files, if both are text.
pub fn unified_diff(
    (old_name, old): (&str, &[u8]),
    (new_name, new): (&str, &[u8]),
) -> Option<String> {
    let [old, new] = [old, new].map(|bytes| (!bytes.contains(&0)).then(|| bytes.to_str_lossy()));
    let (old, new) = (old?, new?);
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&*old, &*new);
    Some(diff.unified_diff().header(old_name, new_name).to_string())
}

/// No waiver of a whole code may pass a member that could hold anything.
fn undecided(cause: Finding, could_hold_anything: bool) -> DifferenceKind {
    DifferenceKind::Undecided(Finding { needs_fingerprint: could_hold_anything, ..cause }.into())
}
