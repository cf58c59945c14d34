//! An archive, as `dumps` reads it and as `source` does.

#![no_main]

mod support;

use git_crosscheck::{SourceOptions, check_source};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let archive = with_tar_checksums(data);
    support::check_dumps(&archive, |_| {});

    let mut options = SourceOptions::default();
    (options.jobs, options.limits, options.diff) = (1.try_into().ok(), support::LIMITS, true);
    options.revision = data.len().is_multiple_of(2).then(|| "v1".into());
    support::inspect(&check_source(&*support::EDGE, &support::input(&archive), &options));
});

/// Mends each tar header, or hardly a mutation of one would get past its checksum.
fn with_tar_checksums(data: &[u8]) -> Vec<u8> {
    let mut data = data.to_vec();
    for block in data.as_chunks_mut::<512>().0.iter_mut().filter(|b| &b[257..262] == b"ustar") {
        block[148..156].fill(b' ');
        let sum: u32 = block.iter().copied().map(u32::from).sum();
        block[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    data
}
