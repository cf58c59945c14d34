//! Whether a file's content is what a form makes of a blob.

use gix::bstr::ByteSlice;

use super::archive::{Digest, blob_id, sha256};
use super::difference::How;
use super::export::{Attributes, Expansion, Substitution, encode, expand_ident, lfs, to_crlf};
use super::form::Form;
use crate::finding::{Code, Finding};
use crate::repo::{Object, ObjectError, ObjectId, ObjectKind, Reader};
use crate::text::quoted;

/// `git archive` converts no file above `core.bigFileThreshold`, unless it has `export-subst`.
/// That is 512 MiB by default, and 50 MB on GitLab.
const MAY_BE_UNCONVERTED: u64 = 50_000_000;

pub enum Content {
    Same(Proof),
    Differs(How),
    /// It is not the blob, and the attributes that could say why cannot be read.
    Unexplained,
}

/// Shows that a member's content is the commit's. Only the comparisons in this file can make one.
pub struct Proof(Vec<&'static str>);

impl Proof {
    /// The conversions that make the member differ from its blob.
    pub fn conversions(&self) -> &[&'static str] {
        &self.0
    }
}

/// Compares the target of a symlink with `blob`.
pub fn compare_link(reader: &mut Reader, blob: ObjectId, target: &[u8], form: Form) -> Content {
    if blob_id(blob.kind(), target) == Some(blob) {
        return Content::Same(Proof(Vec::new()));
    }
    // Gitiles replaces the bytes of a target that are not UTF-8.
    let may_be_mangled = form == Form::Plain && target.contains_str("\u{fffd}");
    match reader.blob(blob) {
        Ok(blob) if may_be_mangled && blob.data.to_str_lossy().as_bytes() == target => {
            Content::Same(Proof(Vec::new()))
        }
        Err(error) if may_be_mangled => unexplained(Finding::from(&error)),
        blob => Content::Differs(How::Target(blob.ok().map(|blob| blob.data.to_vec()))),
    }
}

/// For a member that is not its blob and could hold anything, so that no waiver of a whole code
/// may pass it.
fn unexplained(cause: Finding) -> Content {
    Content::Differs(How::Undecided(cause.needing_pin().into()))
}

/// A blob of the tree, and the archive's file at its path.
pub struct Pair<'a> {
    pub blob: ObjectId,
    pub attributes: &'a Attributes,
    pub file: &'a Digest,
    pub form: Form,
}

/// A blob after every conversion but `export-subst`.
struct Converted {
    /// Any one of these is genuine.
    variants: Vec<Vec<u8>>,
    by: Vec<&'static str>,
}

type Undecided = Box<Finding>;

impl Pair<'_> {
    pub fn compare(&self, reader: &mut Reader, substitution: &mut Substitution) -> Content {
        match self.decide(reader, substitution) {
            Ok(content) => content,
            Err(cause) if self.file.is(self.blob) => Content::Differs(How::Undecided(cause)),
            Err(cause) => unexplained(*cause),
        }
    }

    fn decide(
        &self,
        reader: &mut Reader,
        substitution: &mut Substitution,
    ) -> Result<Content, Undecided> {
        let is_blob = self.file.is(self.blob);
        if self.attributes.are_unknown {
            // In any form, it could be a file of Git LFS.
            return Ok(if is_blob {
                Content::Same(Proof(Vec::new()))
            } else {
                Content::Unexplained
            });
        }
        if self.attributes.lfs && !is_blob && self.is_lfs_content(reader)? {
            return Ok(Content::Same(Proof(vec!["lfs"])));
        }
        let is_streamed = self.file.size >= MAY_BE_UNCONVERTED && !self.attributes.subst;
        if is_blob && (is_streamed || !self.may_be_converted()) {
            return Ok(Content::Same(Proof(Vec::new())));
        }
        if !self.may_be_converted() {
            return Ok(Content::Differs(How::Content));
        }
        let Converted { variants, mut by } = self.convert(reader)?;
        for variant in variants {
            if !(self.is_substituted() && Substitution::has_placeholders(&variant)) {
                if blob_id(self.blob.kind(), &variant).is_some_and(|id| self.file.is(id)) {
                    return Ok(Content::Same(Proof(by)));
                }
                continue;
            }
            let actual = self.actual(reader)?;
            match substitution.check(reader, &variant, &actual.data) {
                Expansion::Genuine => {
                    by.push("export-subst");
                    return Ok(Content::Same(Proof(by)));
                }
                // A file that was never expanded is no doubtful expansion.
                Expansion::Unproven(_) if is_blob => {}
                Expansion::Unproven(placeholder) => {
                    let message = format!(
                        "the expansion of {} cannot be proven from this clone",
                        quoted(&placeholder)
                    );
                    let hint = "fetch the tags, or read the text with --diff and accept it";
                    let finding = Finding::new(Code::UnprovenExpansion, message).hint(hint);
                    return Ok(Content::Differs(How::Undecided(finding.into())));
                }
                Expansion::Changed => {}
            }
        }
        Ok(Content::Differs(How::Content))
    }

    fn is_substituted(&self) -> bool {
        self.attributes.subst && matches!(self.form, Form::Commit(_))
    }

    /// Whether the ids alone leave it open.
    fn may_be_converted(&self) -> bool {
        let Some(settings) = self.form.line_ends() else { return false };
        let Attributes { ident, encoding, text, .. } = self.attributes;
        let could_have_crlf = self.file.is(self.blob)
            || self.file.content.as_ref().is_none_or(|content| content.contains(&b'\r'));
        *ident
            || encoding.is_some()
            || self.is_substituted()
            || text.may_get_crlf(settings) && could_have_crlf
    }

    fn convert(&self, reader: &mut Reader) -> Result<Converted, Undecided> {
        let mut content = self.original(reader)?;
        let mut by = Vec::new();
        let Some(settings) = self.form.line_ends() else {
            return Ok(Converted { variants: vec![content], by });
        };
        if let Some(expanded) =
            self.attributes.ident.then(|| expand_ident(&content, self.blob)).flatten()
        {
            content = expanded;
            by.push("ident");
        }
        if let Some(converted) = to_crlf(&content, self.attributes.text, settings) {
            content = converted;
            by.push("eol");
        }
        let Some(name) = &self.attributes.encoding else {
            return Ok(Converted { variants: vec![content], by });
        };
        let variants = encode(&content, name).ok_or_else(|| {
            let message = format!(
                "its working-tree-encoding, {}, cannot be reproduced exactly",
                quoted(name)
            );
            Finding::new(Code::UnprovenExpansion, message)
        })?;
        by.extend((variants != [content]).then_some("working-tree-encoding"));
        Ok(Converted { variants, by })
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
    fn actual(&self, reader: &mut Reader) -> Result<Object, Undecided> {
        if let Some(content) = &self.file.content {
            return Ok(Object::new(ObjectKind::Blob, content.clone()));
        }
        if self.file.is_known {
            return reader.blob(self.file.id(self.blob.kind())).map_err(unavailable);
        }
        let message = "its expansion cannot be checked: the limits are 8 MiB for one file, and 256 MiB for all that differ from their blobs";
        Err(Finding::new(Code::UnprovenExpansion, message).into())
    }

    fn is_lfs_content(&self, reader: &mut Reader) -> Result<bool, Undecided> {
        let hash = match self.file.sha256 {
            Some(hash) => Some(hash),
            None => sha256(&self.actual(reader)?.data),
        };
        let Some(hash) = hash else { return Ok(false) };
        Ok(blob_id(self.blob.kind(), &lfs::pointer(hash, self.file.size)) == Some(self.blob)
            || lfs::points_to(
                &reader.blob(self.blob).map_err(unavailable)?.data,
                hash,
                self.file.size,
            ))
    }

    /// A unified diff from what the form makes of the blob, if both sides are text at hand.
    pub fn diff(&self, reader: &mut Reader, path: &str) -> Option<String> {
        let actual = self.actual(reader).ok()?;
        let expected = self.convert(reader).ok()?.variants.swap_remove(0);
        let [old, new] = [&expected[..], &actual.data]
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
