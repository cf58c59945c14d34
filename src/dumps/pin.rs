//! What an accept file records of a finding in a document.

use super::json;
use super::raw::RawDocument;
use crate::check::{Checked, Filing};
use crate::finding::Examined;
use crate::finding::{Code, Finding, Pin};
use crate::repo::{ObjectId, Reader};

/// Pins each finding to the document's content, so that an accept file passes no other content.
pub(super) fn pin_findings(
    readers: &mut [Reader<'_>],
    checked: &mut Checked,
    dump_of: Option<ObjectId>,
    document: &RawDocument<'_>,
) {
    // A file that was not read has no content to pin, but an empty one does.
    if document.text.is_empty() && checked.findings[0].code != Code::EmptyFile {
        return;
    }
    let path = document.path();
    let filing = document.key.map_or(Filing::Name(path), Filing::Key);
    let filed_under = match checked.examined {
        Examined::Yes if document.filing().is_none() => None,
        Examined::Yes => filing.other_commit(readers, dump_of).map(|(id, _)| id.to_string()),
        Examined::No | Examined::Empty => filing.any_other_id(readers, dump_of),
    };
    let name = document.key.or(path.rsplit(std::path::is_separator).next()).unwrap_or(path);
    let digest = json::digest(document.json.as_ref().ok(), document.text);
    Identity { digest, name, filed_under }.pin_all(&mut checked.findings);
}

/// What the findings of one document are pinned to.
struct Identity<'a> {
    digest: String,
    /// The file's last name, or the URL key.
    name: &'a str,
    /// The id of the commit that the document is filed under, unless it is that commit's dump.
    filed_under: Option<String>,
}

impl Identity<'_> {
    fn pin_all(&self, findings: &mut [Finding]) {
        for run in findings.chunk_by_mut(Finding::is_omitted_with) {
            // The digest already fixes which entries a list lacks.
            let is_cut_short = run.len() > 1;
            for finding in run {
                finding.pin = Some(Box::new(self.pin(finding, is_cut_short)));
            }
        }
    }

    fn pin(&self, finding: &Finding, without_path: bool) -> Pin {
        let commit = finding.commit.as_deref().map(|id| format!("{id:.12}"));
        let place = commit.unwrap_or_default() + finding.pointer.as_deref().unwrap_or_default();
        let plain = match &finding.path {
            _ if place.is_empty() && is_alike_everywhere(finding.code) => self.name.into(),
            _ if place.is_empty() => "document".into(),
            Some(path) => format!("{place}:{path}"),
            None => place.clone(),
        };
        let mut subject = if without_path { place } else { plain.clone() };
        if let Some(commit) = &self.filed_under
            && !(subject == self.name && self.name.to_ascii_lowercase().contains(&commit[..7]))
        {
            subject = format!("{subject}@{commit:.12}");
        }
        let other_subject = (subject != plain).then_some(plain);
        Pin { other_subject, ..Pin::new(subject, &self.digest) }
    }
}

/// Whether tomorrow's failed download could have the very content of today's. Only its name
/// then keeps an accept file from passing both.
fn is_alike_everywhere(code: Code) -> bool {
    use Code::{CutOff, EmptyAnswer, EmptyFile, HtmlPage, ServerError, UnknownDocument};
    matches!(code, EmptyFile | CutOff | HtmlPage | ServerError | UnknownDocument | EmptyAnswer)
}
