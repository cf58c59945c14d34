//! The content of a commit's files as Git writes them, for the hashes of Go and Nix.

use bytes::Bytes;

use crate::finding::{Code, Finding};
use crate::git::{
    AttributeFiles, Attributes, LineEnds, attributes_of, encode, expand_ident, to_crlf,
};
use crate::repo::{Commit, Node, ObjectError, ObjectId, Reader};
use crate::source::{TreeListing, display};
use crate::text::quoted;

/// A few small trees can name one large blob a million times.
const MAX_BYTES: u64 = 8 << 30;

/// A file, a directory or a submodule.
pub struct Item {
    /// From the listed directory.
    pub path: Vec<u8>,
    pub node: Node,
    pub attributes: Attributes,
}

/// Reads the blobs for one hash. It goes on past one that is lacking, so that one fetch gets all.
#[derive(Default)]
pub struct Blobs {
    errors: Vec<ObjectError>,
    /// Why there is no hash, apart from `errors`.
    obstacles: Vec<Finding>,
    /// Why the tool may have come to another hash than ours.
    doubt: Option<Finding>,
    bytes: u64,
}

/// The hash of a commit's content, as the lock file would spell it.
#[derive(Clone)]
pub struct Computed {
    pub hash: String,
    pub doubt: Option<Finding>,
}

impl Blobs {
    /// Everything under `directory`, in the order of a tree.
    pub fn list(&mut self, reader: &mut Reader, commit: &Commit, directory: &str) -> Vec<Item> {
        let listing = match TreeListing::read(reader, commit.clone(), directory.into()) {
            Ok(listing) => listing,
            Err(findings) => {
                self.obstacles.extend(findings);
                return Vec::new();
            }
        };
        let mut sources = AttributeFiles::default();
        for (directory, &id) in &listing.attribute_files {
            sources.insert(directory, self.raw(reader, id).map(Vec::from));
        }
        let paths = listing.files.iter().map(|file| (&file.path[..], !file.node.mode.is_blob()));
        let attributes = attributes_of(paths, &listing.directory, b"", &sources);
        let items = listing.files.into_iter().zip(attributes).map(|(file, attributes)| Item {
            path: file.path,
            node: file.node,
            // They are unknown only after an error, which voids the hash.
            attributes: attributes.unwrap_or_default(),
        });
        items.collect()
    }

    pub fn raw(&mut self, reader: &mut Reader, id: ObjectId) -> Option<Bytes> {
        if self.bytes > MAX_BYTES {
            return None;
        }
        let blob = reader.blob(id).map_err(|error| self.errors.push(error)).ok()?;
        self.bytes += blob.data.len() as u64;
        Some(blob.data)
    }

    /// The regular file `item` after `ident`, `eol` and `working-tree-encoding`, as on Linux.
    pub fn converted(&mut self, reader: &mut Reader, item: &Item) -> Option<Bytes> {
        let Attributes { ident, text, encoding, .. } = &item.attributes;
        let mut content = self.raw(reader, item.node.id)?;
        if *ident && let Some(expanded) = expand_ident(&content, item.node.id) {
            content = expanded.into();
        }
        if text.may_get_crlf(LineEnds::Lf)
            && let Some(converted) = to_crlf(&content, *text, LineEnds::Lf)
        {
            content = converted.into();
        }
        if let Some(name) = encoding {
            match encode(&content, name).and_then(|variants| variants.into_iter().next()) {
                Some(encoded) => content = encoded.into(),
                None => self.doubt(item, &format!("is written in {}", quoted(name))),
            }
        }
        Some(content)
    }

    /// Notes that the tool may have read other content for `item`, which `does` something.
    pub fn doubt(&mut self, item: &Item, does: &str) {
        self.doubt.get_or_insert_with(|| {
            let path = display(&item.path);
            let message = format!(
                "its hash is not that of the commit's files, but {} {does}, which cannot be \
                 reproduced from a clone",
                quoted(&path)
            );
            Finding::new(Code::UnprovenExpansion, message).on_path(path)
        });
    }

    pub fn give_up(&mut self, cause: Finding) {
        self.obstacles.push(cause);
    }

    pub fn note_error(&mut self, error: ObjectError) {
        self.errors.push(error);
    }

    /// `hash` counts only if all that it covers could be read.
    pub fn finish(mut self, hash: String) -> Result<Computed, Vec<Finding>> {
        self.obstacles.extend(Finding::of_errors(&self.errors));
        if self.bytes > MAX_BYTES {
            let message = "the commit's files have more than 8 GiB, which is the limit";
            self.obstacles.push(Finding::new(Code::ObjectTooLarge, message));
        }
        if self.obstacles.is_empty() {
            Ok(Computed { hash, doubt: self.doubt })
        } else {
            Err(self.obstacles)
        }
    }
}

impl Computed {
    /// The finding on a `claimed` hash that is not this one. `what` is what was hashed.
    pub fn refute(self, claimed: &str, what: &str, hint: &'static str) -> Finding {
        let finding = self.doubt.unwrap_or_else(|| {
            let message = format!("its hash is {claimed}, but that of {what} is {}", self.hash);
            Finding::new(Code::WrongChecksum, message).hint(hint)
        });
        finding.claimed(claimed).actual(self.hash)
    }
}
