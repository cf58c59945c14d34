//! Saved logs, workbooks and nested rows, from the reader to the report for people, and copies of
//! those and of any other table.
//!
//! The first byte says which of them follows. A capital letter also asks for copies.

#![no_main]

mod support;

use git_crosscheck::{CopyOptions, Existing, TableOptions, check_tables, copy_table};

libfuzzer_sys::fuzz_target!(init: support::let_libraries_unwind(), |data: &[u8]| {
    let [kind, content @ ..] = data else { return };
    let check: fn(&[u8], &TableOptions) = if kind.is_ascii_uppercase() { copy } else { check };
    let mut options = TableOptions::default();
    (options.jobs, options.limits) = (1.try_into().ok(), support::LIMITS);
    let (line, rows) = content.split_at(content.iter().take_while(|&&byte| byte != b'\n').count());
    let line = String::from_utf8_lossy(line);
    match kind.to_ascii_lowercase() {
        b'l' => check(content, &options),
        b'w' => check(&zipped(content), &options),
        b'n' => {
            options.at = Some(line.into());
            check(rows, &options);
        }
        b't' => {
            options.columns.extend(line.split(' ').flat_map(str::parse));
            check(rows.get(1..).unwrap_or_default(), &options);
        }
        _ => {}
    }
});

fn check(content: &[u8], options: &TableOptions) {
    support::inspect(&check_tables(&*support::EDGE, &[support::input(content)], options));
}

/// A repair may refuse a table, but must keep each of its rows.
fn copy(content: &[u8], options: &TableOptions) {
    let path = |kind| std::env::temp_dir().join(format!("fuzz-{kind}-{}", std::process::id()));
    let mut copies = CopyOptions::default();
    (copies.repair_to, copies.passing_to) = (Some(path("mended")), Some(path("passing")));
    copies.existing = Existing::Replace;
    let inputs = [support::input(content)];
    match copy_table(&*support::EDGE, &inputs, options, &copies) {
        Ok(report) => {
            support::inspect(&report);
            let before = check_tables(&*support::EDGE, &inputs, options).summary;
            assert_eq!(report.summary.documents, before.documents);
        }
        Err(error) => assert!(!error.to_string().contains("not where it was read"), "{error}"),
    }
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
