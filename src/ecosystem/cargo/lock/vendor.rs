//! Cargo builds a vendored crate as it finds it: the checksums in it are that directory's own word.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::ecosystem::ANY_PACKAGING;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::{Claim, fault};
use crate::repo::Node;
use crate::source::{Scanned, SourceOptions};
use crate::text::quoted;

/// What each file holds, by its path.
type Contents = BTreeMap<String, String>;

/// The directory that Cargo builds in place of a crate.
#[derive(Debug)]
pub struct Vendored(pub PathBuf);

impl Claim for Vendored {
    fn prove(&self, package: &Scanned, options: &SourceOptions) -> Vec<Finding> {
        let Self(directory) = self;
        let (vendored, mut findings) = scan(directory, options);
        let locked = Contents::from_iter(
            files(package)
                .into_iter()
                .filter_map(|(path, content)| Some((path.split_once('/')?.1.into(), content))),
        );
        for path in BTreeSet::from_iter(locked.keys().chain(vendored.keys())) {
            let (code, what) = match (locked.get(path), vendored.get(path)) {
                (Some(locked), Some(vendored)) if locked == vendored => continue,
                (Some(_), None) if is_left_out(path) => continue,
                (Some(_), Some(_)) => (Code::ChangedContent, "differs from the locked crate's"),
                (Some(_), None) => {
                    (Code::MissingFile, "is missing, though the locked crate has it")
                }
                (None, _) => (Code::ExtraFile, "is not in the locked crate"),
            };
            let message =
                format!("the vendored {} {what}", quoted(&directory.join(path).to_string_lossy()));
            let content = format!("{:?} {:?}", locked.get(path), vendored.get(path));
            let finding = fault(code, message, &format!("vendored:{path}"), &content);
            findings.push(finding.hint(Accept::Vendored));
        }
        findings
    }

    fn unproven(&self, options: &SourceOptions) -> Option<String> {
        Some(
            scan(&self.0, options)
                .0
                .iter()
                .map(|(path, content)| format!("{content} {path}\0"))
                .collect(),
        )
    }

    fn is_outside_the_lock(&self) -> bool {
        true
    }
}

fn scan(directory: &Path, options: &SourceOptions) -> (Contents, Vec<Finding>) {
    let scanned = Scanned::read(&Input::Path(directory.into()), options, ANY_PACKAGING);
    let mut files = files(&scanned);
    files.remove(".cargo-checksum.json");
    (files, scanned.findings().to_vec())
}

fn files(scanned: &Scanned) -> Contents {
    let content = |node: Option<Node>| match node {
        Some(node) if node.mode.is_regular_file() => node.id.to_string(),
        Some(node) => format!("link:{}", node.id),
        None => "unknown".into(),
    };
    scanned
        .members()
        .map(|(path, node)| (String::from_utf8_lossy(path).into(), content(node)))
        .collect()
}

/// Some version of `cargo vendor` leaves each of these out, and no build of a dependency reads them.
fn is_left_out(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
        || path.ends_with(".orig")
        || path.ends_with(".rej")
        || path.ends_with("Cargo.lock")
}
