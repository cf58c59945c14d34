//! One pack and the index that finds objects in it.

use std::collections::BTreeMap;
use std::path::Path;

use gix::hash::Prefix;
use gix::odb::pack::{data, index};

use super::UnpackError;
use crate::repo::ObjectId;

pub(crate) struct Pack {
    /// Tells this pack from the others of its store.
    pub number: usize,
    pub data: data::File,
    index: Index,
}

enum Index {
    File(Box<index::File>),
    Scanned(BTreeMap<ObjectId, data::Offset>),
}

impl Pack {
    pub fn open(
        index: &Path,
        hash_kind: gix::hash::Kind,
        number: usize,
    ) -> Result<Self, UnpackError> {
        let file = Box::new(index::File::at(index, hash_kind)?);
        let data = data::File::at(index.with_extension("pack"), hash_kind)?;
        Ok(Self { number, data, index: Index::File(file) })
    }

    /// A pack that lists no object until [`Self::add_to_index`] is told of one.
    pub fn without_index(path: &Path, hash_kind: gix::hash::Kind) -> Result<Self, UnpackError> {
        let data = data::File::at(path, hash_kind)?;
        Ok(Self { number: 0, data, index: Index::Scanned(BTreeMap::new()) })
    }

    pub fn add_to_index(&mut self, id: ObjectId, offset: data::Offset) {
        if let Index::Scanned(offsets) = &mut self.index {
            offsets.insert(id, offset);
        }
    }

    pub fn offset_of(&self, id: ObjectId) -> Option<data::Offset> {
        match &self.index {
            Index::File(file) => file.lookup(id).map(|at| file.pack_offset_at_index(at)),
            Index::Scanned(offsets) => offsets.get(&id).copied(),
        }
    }

    pub fn ids_starting_with(&self, prefix: Prefix) -> Vec<ObjectId> {
        match &self.index {
            Index::File(file) => {
                let mut candidates = 0..0;
                file.lookup_prefix(prefix, Some(&mut candidates));
                candidates.map(|at| file.oid_at_index(at).to_owned()).collect()
            }
            Index::Scanned(offsets) => {
                let ids = offsets.range(prefix.as_oid().to_owned()..).map(|(&id, _)| id);
                ids.take_while(|id| prefix.cmp_oid(id).is_eq()).collect()
            }
        }
    }

    pub fn ids(&self) -> Vec<ObjectId> {
        match &self.index {
            Index::File(file) => {
                (0..file.num_objects()).map(|at| file.oid_at_index(at).into()).collect()
            }
            Index::Scanned(offsets) => offsets.keys().copied().collect(),
        }
    }

    /// A flipped byte in an index makes an object look missing; only the checksum shows it.
    pub fn index_damage(&self) -> Option<String> {
        let Index::File(file) = &self.index else { return None };
        let verified = file.verify_checksum(&mut gix::progress::Discard, &false.into());
        verified.is_err().then(|| format!("{} fails its checksum", file.path().display()))
    }
}
