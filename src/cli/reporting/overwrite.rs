//! Keeps a report or an accept file from taking the place of something that matters.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use crate::output::{is_same_file, refuse_git_directory};

/// Fails if `path`, the value of `flag`, is in a Git directory or is one of `protected`. It may be
/// a file under one of those only if `is_ours` says that an earlier run wrote it.
pub fn refuse_to_replace(
    flag: &str,
    path: &Path,
    is_ours: fn(&str) -> bool,
    protected: &[PathBuf],
    what: &str,
) -> Result<()> {
    // A device or a pipe is written to, not replaced.
    if protected.is_empty() || (path.exists() && !path.is_file()) {
        return Ok(());
    }
    refuse_git_directory(path).with_context(|| format!("cannot write {flag}"))?;
    let is_precious = path.exists() && !fs::read_to_string(path).is_ok_and(|text| is_ours(&text));
    for root in protected {
        let root = if root == "-" { Path::new("/dev/stdin") } else { root };
        if is_same_file(root, path) || (is_precious && root.is_dir() && reaches(root, path)) {
            bail!("{flag} {} would overwrite {what}", path.display());
        }
    }
    Ok(())
}

/// Whether `file` is under `directory`, through any links and whatever the globs say.
fn reaches(directory: &Path, file: &Path) -> bool {
    let mut seen = HashSet::new();
    let walk = WalkDir::new(directory).follow_links(true).into_iter().filter_entry(|entry| {
        !entry.file_type().is_dir()
            || entry.path().canonicalize().is_ok_and(|real| seen.insert(real))
    });
    walk.flatten().any(|entry| is_same_file(entry.path(), file))
}

pub fn is_report(text: &str) -> bool {
    let last_line = text.lines().last().unwrap_or_default();
    let is_json = text.starts_with("{\n  \"version\": 1,\n  \"verdict\"");
    let is_junit =
        text.contains("<testsuites name=\"git-crosscheck\"") && text.starts_with("<?xml");
    let is_sarif = text.contains("\"name\": \"git-crosscheck\"") && text.contains("sarif-2.1.0");
    let ends_in_verdict = ["verified: ", "mismatch: ", "invalid: ", "unverifiable: "]
        .iter()
        .any(|verdict| last_line.starts_with(verdict));
    // Dumps to which a run's output was once appended are still dumps.
    let starts_as_dumps =
        text.trim_start_matches('\u{feff}').trim_start().starts_with([')', '{', '[']);
    is_json || is_junit || is_sarif || (ends_in_verdict && !starts_as_dumps)
}

pub fn is_accept_file(text: &str) -> bool {
    text.to_ascii_lowercase().contains("git-crosscheck accept ")
}
