//! How many bytes two slices start or end with alike.

/// Blocks of this size are compared with vector instructions.
const STRIDE: usize = 32;

pub(crate) fn common_prefix_len(a: &[u8], b: &[u8]) -> usize {
    let whole = STRIDE * count_equal(a.as_chunks::<STRIDE>().0, b.as_chunks::<STRIDE>().0);
    whole + count_equal(&a[whole..], &b[whole..])
}

pub(crate) fn common_suffix_len(a: &[u8], b: &[u8]) -> usize {
    let [a_strides, b_strides] = [a, b].map(|side| side.as_rchunks::<STRIDE>().1.iter().rev());
    let whole = STRIDE * count_equal(a_strides, b_strides);
    let [a, b] = [a, b].map(|side| side[..side.len() - whole].iter().rev());
    whole + count_equal(a, b)
}

fn count_equal<I: IntoIterator<Item: PartialEq>>(a: I, b: I) -> usize {
    std::iter::zip(a, b).take_while(|(a, b)| a == b).count()
}
