//! Dependencies on this machine, for tools whose projects often lie side by side in one repository.

use crate::lock::{Project, Source};

/// A member if the directory at `path` lies in the project, or in the work tree around it.
pub fn place_in_work_tree(project: &Project, path: &str) -> Source {
    let work_tree =
        project.root().and_then(|root| root.ancestors().find(|dir| dir.join(".git").exists()));
    let is_beside = path.starts_with("..")
        && work_tree.zip(project.find(path)).is_some_and(|(top, real)| real.starts_with(top));
    if is_beside { Source::Member } else { project.place(path) }
}

/// `url`, unless Git would take it for a directory, as it does `OWNER/NAME`.
pub fn if_remote(url: &str) -> Option<&str> {
    url.contains(':').then_some(url)
}
