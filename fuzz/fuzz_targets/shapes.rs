//! Saved logs, workbooks and nested rows, from the reader to the report for people.
//!
//! The first byte says which of them follows.

#![no_main]

mod support;

use git_crosscheck::{TableOptions, check_tables};

libfuzzer_sys::fuzz_target!(init: support::let_libraries_unwind(), |data: &[u8]| {
    match data {
        [b'l', log @ ..] => check(log, None),
        [b'w', parts @ ..] => check(&zipped(parts), None),
        [b'n', text @ ..] => {
            let (pointer, rows) = text.split_at(text.iter().take_while(|&&b| b != b'\n').count());
            check(rows, Some(String::from_utf8_lossy(pointer).into()));
        }
        _ => {}
    }
});

fn check(content: &[u8], at: Option<String>) {
    let mut options = TableOptions::default();
    (options.jobs, options.limits, options.at) = (1.try_into().ok(), support::LIMITS, at);
    support::inspect(&check_tables(&*support::EDGE, &[support::input(content)], &options));
}

/// A sound zip of `parts`, which are names and contents in turn, each ended by a NUL. Checksums
/// would keep any mutation of a finished zip from its XML.
fn zipped(parts: &[u8]) -> Vec<u8> {
    let (mut zip, mut directory, mut count) = (Vec::new(), Vec::new(), 0_u16);
    let mut parts = parts.split(|&byte| byte == 0).take(64);
    while let Some((name, content)) = parts.next().zip(parts.next()) {
        let size = (content.len() as u32).to_le_bytes();
        // From the version that is needed to the length of the extra field.
        let shared = [
            &[20, 0, 0, 0, 0, 0, 0, 0, 0x21, 0][..],
            &crc32fast::hash(content).to_le_bytes(),
            &size,
            &size,
            &(name.len() as u16).to_le_bytes(),
            &[0; 2],
        ];
        let (shared, offset) = (shared.concat(), (zip.len() as u32).to_le_bytes());
        directory.extend([&b"PK\x01\x02\x14\0"[..], &shared, &[0; 10], &offset, name].concat());
        zip.extend([&b"PK\x03\x04"[..], &shared, name, content].concat());
        count += 1;
    }
    let [size, offset] = [directory.len(), zip.len()].map(|len| (len as u32).to_le_bytes());
    let count = count.to_le_bytes();
    [&zip[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &size, &offset, &[0; 2]].concat()
}
