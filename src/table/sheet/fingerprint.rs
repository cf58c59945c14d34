//! What an accept file records of a finding in a row.

use sha2::{Digest, Sha256};

use crate::finding::{Finding, Fingerprint};
use crate::table::columns::Plan;
use crate::table::columns::fact::folded;
use crate::table::row::Row;

/// Fingerprints each finding by the row's checked cells. Where the row stands makes no difference, and
/// neither do the order of its columns or one that numbers the rows.
///
/// Accept files store this, so it must never change.
pub(super) fn fingerprint_findings(findings: &mut [Finding], plan: &Plan, row: &Row) {
    let mut cells = match row.fault {
        Some(_) => Vec::from_iter(row.cells.iter().map(|(_, cell)| ("", cell.texts().to_vec()))),
        None => Vec::from_iter(
            plan.bindings
                .iter()
                .filter_map(|it| Some((it.fact.name(), it.cell(row)?.texts().to_vec()))),
        ),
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
    let digest: String = hasher.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    for finding in findings {
        let mut subject =
            finding.commit.map_or("row".into(), |id| id.to_hex_with_len(12).to_string());
        subject.extend(
            finding
                .place
                .field()
                .map(|field| format!("/{}", folded(field).trim_start_matches('/'))),
        );
        subject.extend(finding.path.as_deref().map(|path| format!(":{path}")));
        finding.fingerprint = Some(Box::new(Fingerprint::new(subject, &digest)));
    }
}
