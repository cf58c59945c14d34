//! Git's delta format. gitoxide applies only whole chains, and we want every step of one.

use super::{MAX_OBJECT_SIZE, UnpackError};

pub(super) fn apply(base: &[u8], mut delta: &[u8]) -> Result<Vec<u8>, UnpackError> {
    let damaged = || UnpackError::Damaged("a delta does not fit its base".into());
    let _base_size = read_size(&mut delta).ok_or_else(damaged)?;
    let size = read_size(&mut delta).ok_or_else(damaged)?;
    if size > MAX_OBJECT_SIZE as u64 {
        return Err(UnpackError::TooLarge);
    }
    follow_instructions(base, delta, size as usize).ok_or_else(damaged)
}

fn read_size(delta: &mut &[u8]) -> Option<u64> {
    let mut size = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = delta.split_off_first()?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(size);
        }
    }
    None
}

fn follow_instructions(base: &[u8], mut delta: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut result = Vec::new();
    result.try_reserve_exact(size).ok()?;
    while let Some(&opcode) = delta.split_off_first() {
        let run = if opcode & 0x80 == 0 {
            delta.split_off(..usize::from(opcode))?
        } else {
            let offset = read_sparse(&mut delta, opcode & 0x0f)?;
            let length = match read_sparse(&mut delta, (opcode >> 4) & 0x07)? {
                0 => 0x10000,
                length => length,
            };
            base.get(offset..)?.get(..length)?
        };
        if run.len() > size - result.len() {
            return None;
        }
        result.extend_from_slice(run);
    }
    (result.len() == size).then_some(result)
}

/// Reads a little-endian number of which only the bytes marked in `present` are stored.
fn read_sparse(delta: &mut &[u8], present: u8) -> Option<usize> {
    let mut number = 0;
    for byte in (0..4).filter(|byte| present >> byte & 1 == 1) {
        number |= usize::from(*delta.split_off_first()?) << (8 * byte);
    }
    Some(number)
}
