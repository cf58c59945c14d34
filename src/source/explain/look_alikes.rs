//! Names that look the same and are not.

use rustc_hash::FxHashMap;

use crate::finding::{Code, Finding};
use crate::text::{look_alike, look_alike_key};

/// Tells apart each extra file and a missing one whose name looks the same.
pub fn point_out_look_alikes(findings: &mut [Finding]) {
    let named = |code| {
        let found = findings.iter().enumerate().filter(move |(_, finding)| finding.code == code);
        found.filter_map(|(at, finding)| Some((at, finding.path.as_deref()?)))
    };
    let extra: Vec<_> = named(Code::ExtraFile).collect();
    let missing = named(Code::MissingFile).filter(|_| !extra.is_empty());
    let missing: FxHashMap<_, _> = missing.map(|found| (look_alike_key(found.1), found)).collect();
    // Any number of extra files can look like one that is missing, which gets one note.
    let mut notes = FxHashMap::default();
    for &(extra_at, extra) in extra.iter().rev().filter(|_| !missing.is_empty()) {
        if let Some(&(missing_at, missing)) = missing.get(&look_alike_key(extra)) {
            notes.extend(look_alike(extra, missing).map(|how| (extra_at, ("commit", how))));
            notes.extend(look_alike(missing, extra).map(|how| (missing_at, ("archive", how))));
        }
    }
    for (at, (side, how)) in notes {
        findings[at].message += &format!(". The {side} has a name like it, and {how}");
    }
}
