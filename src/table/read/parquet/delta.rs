//! Measures text in Parquet's delta encodings, whose own counts the library trusts.

use super::thrift::Thrift;

/// The sum of the lengths that start `bytes`, which are then passed over. `None` if they are damaged
/// or more than `most`.
pub(super) fn sum_lengths(bytes: &mut Thrift<'_>, most: u64) -> Option<u64> {
    let signed = |zigzag: u64| (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32);
    let (per_block, miniblocks) = (bytes.varint()?, bytes.varint()?);
    let per_miniblock = per_block.checked_div(miniblocks).filter(|&count| count > 0)?;
    let mut left = bytes.varint().filter(|&count| count <= most)?.saturating_sub(1);
    let mut length = signed(bytes.varint()?);
    let mut sum = u64::try_from(length).ok()?;
    while left > 0 {
        let least = signed(bytes.varint()?);
        for &width in bytes.0.split_off(..miniblocks.try_into().ok()?)? {
            if left == 0 {
                break;
            }
            let (width, count) = (u64::from(width), per_miniblock.min(left));
            let bits = per_miniblock.checked_mul(width).filter(|_| width <= 32)?;
            let len = usize::try_from(bits / 8).ok()?;
            // A writer may leave out the padding after the last value.
            let packed = bytes.0.split_off(..len.min(bytes.0.len()))?;
            for start in (0..count).map(|index| index * width) {
                let word = packed.get((start / 8) as usize..)?.iter().take(5).rev();
                let word = word.fold(0_u64, |word, &byte| word << 8 | u64::from(byte));
                let delta = (word >> (start % 8)) % (1 << width);
                length = length.wrapping_add(least).wrapping_add(delta as i32);
                sum += u64::try_from(length).ok()?;
            }
            left -= count;
        }
    }
    Some(sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_summed_and_their_count_is_bounded() {
        // The example of Parquet's specification: 7, 5, 3, 1, 2, 3, 4, 5.
        let lengths = [8, 1, 8, 14, 3, 2, 0b1100_0000, 0b0011_1111, b'x'];
        let mut bytes = Thrift(&lengths);
        assert_eq!((sum_lengths(&mut bytes, 8), bytes.0), (Some(30), &b"x"[..]));
        assert_eq!(sum_lengths(&mut Thrift(&lengths), 7), None);
    }
}
