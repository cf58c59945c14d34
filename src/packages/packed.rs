//! Holds what a lock file repeats of a manifest to the commit that the package is packed from.

use std::io;
use std::sync::Arc;

use gix::bstr::ByteSlice;

use crate::ecosystem::ANY_PACKAGING;
use crate::finding::{Code, Finding};
use crate::input::Input;
use crate::lock::Claim;
use crate::pins::{CommitClaim, Pinned};
use crate::source::{CommitFiles, Scanned, SourceArchive, SourceOptions};

/// The claims of an entry, which only look at the paths of a package and at its manifests.
#[derive(Debug)]
pub struct OfPacked {
    pub claims: Vec<Arc<dyn Claim>>,
    /// The top directory of such a package.
    pub top: &'static [u8],
}

impl CommitClaim for OfPacked {
    fn prove(&self, pinned: &mut Pinned) -> Vec<Finding> {
        let content = match self.pack(pinned) {
            Ok(content) => content.into(),
            Err(findings) => return findings,
        };
        let options = SourceOptions::default();
        let input = Input::Bytes { name: "package.tar".into(), content };
        let package = Scanned::read(&input, &options, ANY_PACKAGING);
        self.claims.iter().flat_map(|claim| claim.prove(&package, &options)).collect()
    }
}

impl OfPacked {
    /// A tar of the commit in which only the manifests have content, so that no other is fetched.
    fn pack(&self, pinned: &mut Pinned) -> Result<Vec<u8>, Vec<Finding>> {
        let (root, mut paths) = (pinned.commit.tree, Vec::new());
        let walked = pinned.reader.walk(root, |path, node| {
            paths.extend(node.mode.is_regular_file().then(|| path.to_owned()));
            node.is_tree()
        });
        walked.map_err(|errors| Vec::from_iter(Finding::of_errors(&errors)))?;
        let no_archive = SourceArchive::default();
        let mut commit = CommitFiles::new(&mut pinned.reader, root, &no_archive);
        let mut tar = tar::Builder::new(Vec::new());
        let unpackable = |error: io::Error| {
            let message = format!("its commit cannot be packed: {error}");
            vec![Finding::new(Code::UnreadableEntry, message)]
        };
        for path in paths {
            let name = [self.top, b"/", &path].concat();
            let is_kept = !path.contains(&b'/') && (ANY_PACKAGING.keeps)(&name);
            let content = if is_kept { commit.read(&path).ok().flatten() } else { None };
            let (content, mut header) = (content.unwrap_or_default(), tar::Header::new_gnu());
            header.set_mode(0o644);
            header.set_size(content.len() as u64);
            tar.append_data(&mut header, name.to_path_lossy(), &*content).map_err(unpackable)?;
        }
        commit
            .finish()
            .map_or_else(|| tar.into_inner().map_err(unpackable), |unread| Err(vec![unread]))
    }
}
