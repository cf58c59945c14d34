//! Crates, as `cargo package` makes them.

use serde_json::Value;

use crate::repo::ObjectId;
use crate::source::archive::{ArchiveFile, SourceArchive};
use crate::source::package::{Ecosystem, Label, Package};

const VCS_INFO: &str = ".cargo_vcs_info.json";

pub const ECOSYSTEM: Ecosystem = Ecosystem { keeps: |_| false, recognize };

struct Crate(Label);

impl Package for Crate {
    fn label(&self) -> &Label {
        &self.0
    }
}

/// Reads Cargo's record at the top of an archive, unless it is a file of the commit.
fn recognize(archive: &SourceArchive) -> Option<Box<dyn Package + '_>> {
    let records = archive.files.iter().filter(|file| file.name.ends_with(VCS_INFO.as_bytes()));
    let record = records.min_by_key(|file| file.name.len())?;
    let top = record.name.strip_suffix(VCS_INFO.as_bytes())?;
    // A record further down belongs to a vendored crate.
    let is_inside = |other: &ArchiveFile| other.name.starts_with(top) || other.is_directory();
    let is_at_top = matches!(top, [] | [.., b'/']) && archive.files.iter().all(is_inside);
    if !is_at_top || record.digest()?.is_known {
        return None;
    }
    let info: Value = serde_json::from_slice(record.content()?).ok()?;
    let commit = ObjectId::from_hex(info["git"]["sha1"].as_str()?.as_bytes()).ok()?;
    let directory = info["path_in_vcs"].as_str().map(String::from);
    Some(Box::new(Crate(Label { commit: Some((commit, VCS_INFO)), directory, top: None })))
}
