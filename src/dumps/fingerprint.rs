//! What an accept file records of a finding in a document.

use super::json;
use super::raw::RawDocument;
use crate::check::Checked;
use crate::finding::{Code, Examined, Finding, Fingerprint, OldLine};
use crate::repo::{ObjectId, Reader};

/// Fingerprints each finding by the document's content, so that an accept file passes no other content.
pub(super) fn fingerprint_findings(
    readers: &mut [Reader<'_>],
    checked: &mut Checked,
    dump_of: Option<ObjectId>,
    document: &RawDocument<'_>,
) {
    // A file that was not read has no content to fingerprint, but an empty one does.
    if document.text.is_empty() && checked.findings[0].code != Code::EmptyFile {
        return;
    }
    let path = document.path();
    let filing = document.label();
    let is_about_name =
        matches!(checked.findings[0].code, Code::Misfiled | Code::FiledUnderAbbreviation);
    // The commit that the document is filed under, unless it is that commit's dump.
    let filed_under = match checked.examined {
        Examined::Yes if document.filing().is_none() && !is_about_name => None,
        Examined::Yes => filing.other_commit(readers, dump_of).map(|(id, _)| id.to_string()),
        Examined::No | Examined::Empty => filing.any_other_id(readers, dump_of),
    };
    let name = document.key.or(path.rsplit(std::path::is_separator).next()).unwrap_or(path);
    let digest = json::digest(document.json.as_ref().ok(), document.text);
    for run in checked.findings.chunk_by_mut(Finding::is_omitted_with) {
        // The digest already fixes which entries a list lacks.
        let is_cut_short = run.len() > 1;
        for finding in run {
            let plain = subject_of(finding, name, true);
            let mut subject = subject_of(finding, name, !is_cut_short);
            if let Some(asked) = asked_for(finding) {
                subject = format!("{subject}@{asked}");
                // A commit's id is the whole request, but a path or a page is only a part of its
                // URL. That is hashed, since it may hold a token.
                let urls = document.key.into_iter().chain(document.noted.map(|noted| noted.url));
                for url in urls.filter(|_| finding.commit.is_none()) {
                    subject = format!("{subject}@{:.8}", json::digest(None, url.as_bytes()));
                }
            } else if let Some(commit) = &filed_under
                && !(subject == name && name.to_ascii_lowercase().contains(&commit[..7]))
            {
                subject = format!("{subject}@{commit:.12}");
            }
            let old_line = (subject != plain).then_some(OldLine::OtherSubject(plain));
            finding.fingerprint =
                Some(Box::new(Fingerprint { old_line, ..Fingerprint::new(subject, &digest) }));
        }
    }
}

/// What the label of a misfiled document asks for, so that its line passes it under no other.
fn asked_for(finding: &Finding) -> Option<&str> {
    let asked = finding.claimed.as_ref()?.as_str().filter(|_| finding.code == Code::Misfiled)?;
    Some(if ObjectId::from_hex(asked.as_bytes()).is_ok() { &asked[..12] } else { asked })
}

/// What an accept file says that `finding` is about. `name` is the file's last name, or the URL key.
fn subject_of(finding: &Finding, name: &str, with_path: bool) -> String {
    let commit = finding.commit.map(|id| id.to_hex_with_len(12).to_string());
    let field = commit.unwrap_or_default() + finding.place.pointer().unwrap_or_default();
    match &finding.path {
        _ if !with_path => field,
        _ if field.is_empty() && is_alike_everywhere(finding.code) => name.into(),
        _ if field.is_empty() => "document".into(),
        Some(path) => format!("{field}:{path}"),
        None => field,
    }
}

/// Whether tomorrow's failed download could have the very content of today's. Only its name
/// then keeps an accept file from passing both.
fn is_alike_everywhere(code: Code) -> bool {
    use Code::{CutOff, EmptyAnswer, EmptyFile, HtmlPage, ServerError, UnknownDocument};
    matches!(code, EmptyFile | CutOff | HtmlPage | ServerError | UnknownDocument | EmptyAnswer)
}
