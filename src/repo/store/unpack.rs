//! Turns pack entries into objects.

use std::path::Path;

use gix::odb::pack::data::{self, Offset, entry::Header};

use super::{Budget, Cache, MAX_OBJECT_SIZE, Object, Pack, UnpackError, delta};

/// Keeps steps of each delta chain that it follows, since neighbours in history share them.
pub(crate) struct PackReader {
    steps: Cache<(usize, Offset)>,
    inflate: gix::zlib::Inflate,
    instructions: Vec<u8>,
}

impl PackReader {
    pub fn new(budget: Budget) -> Self {
        let steps = Cache::new(budget);
        Self { steps, inflate: Default::default(), instructions: Vec::new() }
    }

    pub fn unpack(&mut self, pack: &Pack, mut offset: Offset) -> Result<Object, UnpackError> {
        let mut deltas = Vec::new();
        let mut object = loop {
            if let Some(object) = self.steps.get((pack.number, offset)) {
                break object;
            }
            let entry = pack.data.entry(offset)?;
            if let Some(kind) = entry.header.as_kind() {
                let mut data = Vec::new();
                inflate(pack, &entry, &mut self.inflate, &mut data)?;
                break self.keep(pack, offset, Object::new(kind, data));
            }
            let base = match entry.header {
                Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance),
                Header::RefDelta { base_id } => pack.offset_of(base_id),
                _ => None,
            };
            // Git writes chains of 4,095 at most, so a far longer one is a cycle.
            let base = base.filter(|_| deltas.len() < 1 << 16);
            deltas.push((offset, entry));
            offset = base.ok_or_else(|| UnpackError::Damaged("a delta has no base".into()))?;
        };
        while let Some((offset, entry)) = deltas.pop() {
            inflate(pack, &entry, &mut self.inflate, &mut self.instructions)?;
            let data = delta::apply(&object.data, &self.instructions)?;
            object = Object::new(object.kind, data);
            // A whole chain would flush the cache. These few still lead to any step quickly.
            if deltas.is_empty() || deltas.len().is_power_of_two() {
                object = self.keep(pack, offset, object);
            }
        }
        Ok(object)
    }

    fn keep(&mut self, pack: &Pack, offset: Offset, object: Object) -> Object {
        self.steps.insert((pack.number, offset), object.clone());
        object
    }
}

/// Opens a pack that has no index, by unpacking and hashing all of it.
pub(super) fn scan_pack(path: &Path, hash_kind: gix::hash::Kind) -> Result<Pack, UnpackError> {
    const CACHE_BYTES: usize = 256 << 20;
    const HEADER_BYTES: u64 = 12;
    let mut pack = Pack::without_index(path, hash_kind)?;
    let mut reader = PackReader::new(Budget::fixed(CACHE_BYTES));

    let (mut pending, mut offset) = (Vec::new(), HEADER_BYTES);
    for _ in 0..pack.data.num_objects() {
        pending.push(offset);
        let entry = pack.data.entry(offset)?;
        let stored = inflate(&pack, &entry, &mut reader.inflate, &mut reader.instructions)?;
        offset = entry.data_offset + stored as u64;
    }
    // A delta can name a base that comes later, or one that only the receiver has.
    loop {
        let before = pending.len();
        pending.retain(|&offset| {
            let id = reader.unpack(&pack, offset).and_then(|object| object.hash(hash_kind));
            id.map(|id| pack.add_to_index(id, offset)).is_err()
        });
        if pending.len() == before {
            return Ok(pack);
        }
    }
}

/// Fills `out` with the entry's content and returns how many bytes of the pack that took.
fn inflate(
    pack: &Pack,
    entry: &data::Entry,
    inflate: &mut gix::zlib::Inflate,
    out: &mut Vec<u8>,
) -> Result<usize, UnpackError> {
    let size =
        usize::try_from(entry.decompressed_size).ok().filter(|&size| size <= MAX_OBJECT_SIZE);
    let size = size.ok_or(UnpackError::TooLarge)?;
    out.clear();
    out.try_reserve_exact(size).map_err(|_| UnpackError::TooLarge)?;
    out.resize(size, 0);
    Ok(pack.data.decompress_entry(entry, inflate, out)?)
}
