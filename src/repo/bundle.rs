//! Opens a bundle file: a list of refs, then a pack without an index.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use gix::bstr::ByteSlice;

use super::{ObjectId, Origin, RefStorage, RefTarget, Refs, Repository, Store};

pub(super) fn open(path: &Path) -> io::Result<Repository> {
    let mut file = BufReader::new(File::open(path)?);
    if !matches!(read_line(&mut file)?.as_slice(), b"# v2 git bundle" | b"# v3 git bundle") {
        return Err(io::Error::other("it is a file, but no Git bundle"));
    }
    log::debug!("opening the bundle {path:?}");
    let mut hash_kind = gix::hash::Kind::Sha1;
    let mut origin = Origin {
        path: path.into(),
        is_from_environment: false,
        remote: None,
        may_lack_subtrees: true,
        is_shallow: false,
        is_partial: false,
    };
    let mut refs = Refs::default();
    loop {
        match read_line(&mut file)?.as_slice() {
            b"" => break,
            b"@object-format=sha256" => hash_kind = gix::hash::Kind::Sha256,
            [b'@', capability @ ..] => origin.is_partial |= capability.starts_with(b"filter="),
            [b'-', ..] => origin.is_shallow = true,
            line => {
                let parsed = line
                    .split_once_str(" ")
                    .and_then(|(id, name)| Some((ObjectId::from_hex(id).ok()?, name)));
                let (id, name) =
                    parsed.ok_or_else(|| io::Error::other("the bundle's header is damaged"))?;
                refs.insert(name, RefTarget::Object(id));
            }
        }
    }
    // gitoxide maps a pack only from the start of a file.
    let mut pack = tempfile::NamedTempFile::new()?;
    io::copy(&mut file, &mut pack)?;
    let store = Store::of_unindexed_pack(pack.path(), hash_kind).map_err(io::Error::other)?;
    Ok(Repository::new(origin, store, RefStorage::Bundle(refs)))
}

fn read_line(file: &mut impl BufRead) -> io::Result<Vec<u8>> {
    const LONGEST_LINE: u64 = 1 << 16;
    let mut line = Vec::new();
    file.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    line.pop();
    Ok(line)
}
