//! What an accept file records of a finding in a document.

use crate::finding::{Code, Finding, Pin};

/// What the findings of one document are pinned to.
pub(super) struct Identity<'a> {
    pub digest: String,
    /// The file's last name, or the URL key.
    pub name: &'a str,
    /// The id of the commit that the document is filed under, unless it is that commit's dump.
    pub filed_under: Option<String>,
}

impl Identity<'_> {
    pub fn pin_all(&self, findings: &mut [Finding]) {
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
