//! Whether a file's content is what a form makes of a blob.

use gix::bstr::ByteSlice;

use super::archive::{Digest, blob_id, sha256};
use super::difference::DifferenceKind;
use super::form::Form;
use super::listing::display;
use crate::finding::{Code, Finding};
use crate::git::{Attributes, Expansion, Substitution, encode, expand_ident, lfs, to_crlf};
use crate::repo::{ObjectError, ObjectId, Reader};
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
        Err(error) if may_be_mangled => Err(could_be_anything(Finding::from(&error))),
        blob => {
            let targets = (display(target), blob.ok().map(|blob| display(&blob.data)));
            Err(DifferenceKind::LinkTarget(targets.into()))
        }
    }
}

/// For a member that is not its blob and could hold anything, so that no waiver of a whole code
/// may pass it.
fn could_be_anything(cause: Finding) -> DifferenceKind {
    DifferenceKind::Undecided(cause.needing_pin().into())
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
type Undecided = Box<Finding>;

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
        match self.decide(attributes, reader, substitution) {
            Ok(verdict) => verdict,
            Err(cause) if is_blob => Err(DifferenceKind::Undecided(cause)),
            Err(cause) => Err(could_be_anything(*cause)),
        }
    }

    fn decide(
        &self,
        attributes: &Attributes,
        reader: &mut Reader,
        substitution: &mut Substitution,
    ) -> Result<Result<Proof, DifferenceKind>, Undecided> {
        let is_blob = self.file.is(self.blob);
        if attributes.lfs && !is_blob && self.is_lfs_content(reader)? {
            return Ok(Ok(Proof(vec!["lfs"])));
        }
        let is_substituted = attributes.subst && matches!(self.form, Form::Commit(_));
        let is_streamed = self.file.size >= MAY_BE_UNCONVERTED && !attributes.subst;
        if is_blob && is_streamed || !is_substituted && !self.may_be_converted(attributes) {
            return Ok(if is_blob { Ok(Proof(Vec::new())) } else { Err(DifferenceKind::Content) });
        }
        let (variants, mut proof) = self.convert(reader)?;
        for variant in variants {
            if !(is_substituted && Substitution::has_placeholders(&variant)) {
                if blob_id(self.blob.kind(), &variant).is_some_and(|id| self.file.is(id)) {
                    return Ok(Ok(proof));
                }
                continue;
            }
            let actual = self.actual(reader)?;
            match substitution.check(reader, &variant, &actual) {
                Expansion::Genuine => {
                    proof.0.push("export-subst");
                    return Ok(Ok(proof));
                }
                // A file that was never expanded is no doubtful expansion.
                Expansion::Unproven(placeholder) if !is_blob => {
                    let placeholder = quoted(&placeholder);
                    let message =
                        format!("the expansion of {placeholder} cannot be proven from this clone");
                    let hint = "fetch the tags, or read the text with --diff and accept it";
                    let finding = Finding::new(Code::UnprovenExpansion, message).hint(hint);
                    return Ok(Err(DifferenceKind::Undecided(finding.into())));
                }
                Expansion::Unproven(_) | Expansion::Changed => {}
            }
        }
        Ok(Err(DifferenceKind::Content))
    }

    /// Whether the ids alone leave it open.
    fn may_be_converted(&self, Attributes { ident, encoding, text, .. }: &Attributes) -> bool {
        let Some(settings) = self.form.line_ends() else { return false };
        let could_have_crlf = self.file.is(self.blob)
            || self.file.content.as_ref().is_none_or(|content| content.contains(&b'\r'));
        *ident || encoding.is_some() || text.may_get_crlf(settings) && could_have_crlf
    }

    fn convert(&self, reader: &mut Reader) -> Result<Converted, Undecided> {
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
            return Err(Finding::new(Code::UnprovenExpansion, message).into());
        };
        by.extend((variants != [content]).then_some("working-tree-encoding"));
        Ok((variants, Proof(by)))
    }

    /// The blob, from the clone or else by undoing the archive's line ends, as its id confirms.
    fn original(&self, reader: &mut Reader) -> Result<Vec<u8>, Undecided> {
        reader.blob(self.blob).map(|blob| blob.data.to_vec()).or_else(|error| {
            let undone = self.file.content.as_ref().map(|content| content.replace("\r\n", "\n"));
            let is_blob = |content: &Vec<u8>| blob_id(self.blob.kind(), content) == Some(self.blob);
            undone.filter(is_blob).ok_or_else(|| unavailable(error))
        })
    }

    /// The file's own bytes: those that were kept, or the clone's copy.
    fn actual(&self, reader: &mut Reader) -> Result<Vec<u8>, Undecided> {
        if let Some(content) = &self.file.content {
            return Ok(content.clone());
        }
        if self.file.is_known {
            return Ok(reader
                .blob(self.file.id(self.blob.kind()))
                .map_err(unavailable)?
                .data
                .to_vec());
        }
        let message = "its expansion cannot be checked: the limits are 8 MiB for one file, and 256 MiB for all that differ from their blobs";
        Err(Finding::new(Code::UnprovenExpansion, message).into())
    }

    fn is_lfs_content(&self, reader: &mut Reader) -> Result<bool, Undecided> {
        let hash = match self.file.sha256 {
            Some(hash) => Some(hash),
            None => sha256(&self.actual(reader)?),
        };
        let Some(hash) = hash else { return Ok(false) };
        let (blob, size) = (self.blob, self.file.size);
        Ok(blob_id(blob.kind(), &lfs::pointer(hash, size)) == Some(blob)
            || lfs::points_to(&reader.blob(blob).map_err(unavailable)?.data, hash, size))
    }

    /// A unified diff from what the form makes of the blob, if both sides are text at hand.
    pub fn diff(&self, reader: &mut Reader, path: &str) -> Option<String> {
        let actual = self.actual(reader).ok()?;
        let expected = self.convert(reader).ok()?.0.swap_remove(0);
        let [old, new] = [&expected[..], &actual]
            .map(|bytes| (!bytes.contains(&0)).then(|| bytes.to_str_lossy()));
        let (old, new) = (old?, new?);
        let diff = similar::TextDiff::configure()
            .timeout(std::time::Duration::from_secs(1))
            .diff_lines(&*old, &*new);
        Some(diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string())
    }
}

fn unavailable(error: ObjectError) -> Undecided {
    Finding::from(&error).into()
}
