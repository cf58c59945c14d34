//! Reads the refs of a reftable stack, which gitoxide does not. Logs and indices are not needed.

use std::path::Path;

use gix::bstr::ByteSlice;

use super::{ObjectId, RefTarget, Refs, RefsError};

/// Applies the tables of `git_dir` to `refs`, oldest first.
pub(super) fn read_stack(
    git_dir: &Path,
    hash_kind: gix::hash::Kind,
    refs: &mut Refs,
) -> Result<(), RefsError> {
    let dir = git_dir.join("reftable");
    let fault = |name: &str, reason: &dyn std::fmt::Display| {
        RefsError(format!("{}: {reason}", dir.join(name).display()))
    };
    let read = |name: &str| std::fs::read(dir.join(name)).map_err(|error| fault(name, &error));
    for name in read("tables.list")?.to_str_lossy().lines() {
        read_table(&read(name)?, hash_kind, refs).ok_or_else(|| fault(name, &"it is damaged"))?;
    }
    Ok(())
}

fn read_table(table: &[u8], hash_kind: gix::hash::Kind, refs: &mut Refs) -> Option<()> {
    const FOOTER_BEYOND_HEADER: usize = 44;
    let header_len = match table.strip_prefix(b"REFT")?.first()? {
        1 => 24,
        2 => 28,
        _ => return None,
    };
    let (blocks, footer) =
        table.split_at(table.len().checked_sub(header_len + FOOTER_BEYOND_HEADER)?);
    if !footer.starts_with(blocks.get(..header_len)?) {
        return None;
    }
    // The first block's length counts the file's header too.
    let (mut start, mut at) = (0, header_len);
    while let Some(&[b'r', high, middle, low]) = blocks.get(at..at + 4) {
        let end = start + u32::from_be_bytes([0, high, middle, low]) as usize;
        let (body, restart_count) = blocks.get(at + 4..end)?.split_last_chunk()?;
        let records_len =
            body.len().checked_sub(3 * usize::from(u16::from_be_bytes(*restart_count)))?;
        read_records(&body[..records_len], hash_kind, refs)?;
        let padding = blocks[end..].iter().take_while(|&&byte| byte == 0).count();
        start = end + padding;
        at = start;
    }
    Some(())
}

fn read_records(mut records: &[u8], hash_kind: gix::hash::Kind, refs: &mut Refs) -> Option<()> {
    let read_id = |records: &mut &[u8]| {
        ObjectId::try_from(records.split_off(..hash_kind.len_in_bytes())?).ok()
    };
    let mut name = Vec::new();
    while !records.is_empty() {
        name.truncate(read_varint(&mut records)?);
        let suffix_len_and_type = read_varint(&mut records)?;
        name.extend_from_slice(records.split_off(..suffix_len_and_type >> 3)?);
        let _update_index = read_varint(&mut records)?;
        match suffix_len_and_type & 7 {
            0 => refs.remove(&name),
            1 => refs.insert(&name, RefTarget::Object(read_id(&mut records)?)),
            2 => {
                refs.insert(&name, RefTarget::Object(read_id(&mut records)?));
                let _peeled = read_id(&mut records)?;
            }
            3 => {
                let len = read_varint(&mut records)?;
                let target = records.split_off(..len)?.to_str_lossy().into_owned();
                refs.insert(&name, RefTarget::Symbolic(target));
            }
            _ => return None,
        }
    }
    Some(())
}

fn read_varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = bytes.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
