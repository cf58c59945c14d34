//! Commits, trees and deltas. The work is in `src/fuzzing.rs`, since it needs private types.

#![no_main]

libfuzzer_sys::fuzz_target!(|_data: &[u8]| {
    #[cfg(fuzzing)]
    git_crosscheck::fuzzing::objects(_data);
});
