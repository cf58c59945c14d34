//! What an accept file records of a finding in a row.

use sha2::{Digest, Sha256};

use crate::finding::{Finding, Fingerprint};
use crate::table::columns::{Binding, Plan, folded};
use crate::table::row::Row;
use crate::text::hex;

/// Fingerprints each finding by the row's checked cells. Where the row stands makes no difference, and
/// neither do the order of its columns or one that numbers the rows.
///
/// Accept files store this, so it must never change.
pub(super) fn fingerprint_findings(findings: &mut [Finding], plan: &Plan, row: &Row) {
    let checked =
        |binding: &Binding| Some((binding.fact.name(), binding.cell(row)?.texts().to_vec()));
    let mut cells: Vec<_> = match row.fault {
        Some(_) => row.cells.iter().map(|(_, cell)| ("", cell.texts().to_vec())).collect(),
        None => plan.bindings.iter().filter_map(checked).collect(),
    };
    cells.sort();
    let mut hasher = Sha256::new();
    for (fact, texts) in cells {
        hasher.update(fact);
        hasher.update((texts.len() as u64).to_be_bytes());
        for text in texts {
            let text = text.replace("\r\n", "\n");
            hasher.update((text.len() as u64).to_be_bytes());
            hasher.update(text);
        }
    }
    let digest = hex(&hasher.finalize()[..16]);
    for finding in findings {
        let mut subject =
            finding.commit.map_or("row".into(), |id| id.to_hex_with_len(12).to_string());
        let field = finding.place.field().map(|field| folded(field));
        subject.extend(field.map(|field| format!("/{}", field.trim_start_matches('/'))));
        subject.extend(finding.path.as_deref().map(|path| format!(":{path}")));
        finding.fingerprint = Some(Box::new(Fingerprint::new(subject, &digest)));
    }
}
