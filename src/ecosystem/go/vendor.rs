//! Go builds what is in `vendor`, and holds it against no hash. For that it needs no `go.sum`.

use super::REGISTRY;
use crate::finding::{Code, Finding};
use crate::lock::{Entry, Format, LockText, Placed, Project, Refusal, fault, joined};
use crate::text::quoted;

/// A `go.mod` by itself. Beside a `go.sum`, it is read with that.
pub const FORMAT: Format = Format {
    name: "go.mod",
    has_name: |name| name == "go.mod",
    recognizes: |_| false,
    read,
    tables: &[],
};

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let has_sums = project.read("go.sum")?.is_some();
    let faults = Vec::from_iter(unbound(project, "").filter(|_| !has_sums));
    Ok(lock
        .place_by_line(Vec::from_iter(Entry::of_project(REGISTRY, faults).map(|entry| (1, entry)))))
}

/// The finding for a `vendor` in `directory`, if there is one.
pub fn unbound(project: &Project, directory: &str) -> Option<Finding> {
    let vendor = joined(directory, "vendor");
    project.find(&vendor).filter(|path| path.is_dir())?;
    // An accept line is for one such directory.
    let place = project.path_in_work_tree(&vendor).unwrap_or(vendor);
    let message = format!("Go builds the copies in {}, which go.sum does not bind", quoted(&place));
    Some(fault(Code::UnpinnedSource, message, &place, "vendor").hint(
        "have CI run `go mod vendor` and fail if that changes a file, then record this with --write-accept",
    ))
}
