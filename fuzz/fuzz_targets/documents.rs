//! Dumps, tables, lock files, accept files and URLs, from the reader to the report for people.
//!
//! The first byte says which of them follows. The length chooses the options.

#![no_main]

mod support;

use git_crosscheck::{
    AcceptList, Input, PackagesOptions, TableOptions, check_packages, check_tables,
};

const LOCK: &[u8] = include_bytes!("../../fixtures/locks/cargo/git.lock");

libfuzzer_sys::fuzz_target!(init: support::let_libraries_unwind(), |data: &[u8]| {
    match data {
        [b'd', content @ ..] => dumps(content),
        [b't', content @ ..] => table(content),
        [b'l', content @ ..] => lock_file(support::input(content), None),
        [b'n', content @ ..] => named_lock_file(content),
        [b'a', content @ ..] => accept_file(&String::from_utf8_lossy(content)),
        _ => {}
    }
});

fn dumps(content: &[u8]) {
    let is_on = |bit: u32| content.len() >> bit & 1 == 1;
    support::check_dumps(content, |options| {
        (options.strict, options.deep) = (is_on(0), is_on(1));
        if is_on(2) {
            // A file past the limit is split as a stream, as a large one is.
            options.max_document_size = content.len() - 1;
        }
    });
}

/// A line of values for `--column`, and then the table.
fn table(content: &[u8]) {
    let mut parts = content.splitn(2, |&byte| byte == b'\n');
    let columns = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let mut options = TableOptions::default();
    (options.jobs, options.limits) = (1.try_into().ok(), support::LIMITS);
    options.columns = columns.split(' ').filter_map(|column| column.parse().ok()).collect();
    options.has_header = !columns.starts_with("commit=1");
    let input = support::input(parts.next().unwrap_or_default());
    support::inspect(&check_tables(&*support::EDGE, &[input], &options));
}

/// A line with its name, which chooses the reader, and then the file.
fn named_lock_file(content: &[u8]) {
    let mut parts = content.splitn(2, |&byte| byte == b'\n');
    let name = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
    lock_file(Input::Bytes { name, content: parts.next().unwrap_or_default().into() }, None);
}

fn lock_file(input: Input, accept: Option<AcceptList>) {
    let mut options = PackagesOptions::default();
    (options.jobs, options.limits) = (1.try_into().ok(), support::LIMITS);
    options.policy.accept = accept;
    support::inspect_text(&check_packages(&[], &[input], &options));
}

/// Its `repository` lines lead to the parser of URLs.
fn accept_file(text: &str) {
    if let Ok(accept) = AcceptList::parse("accept", text) {
        lock_file(support::input(LOCK), Some(accept));
    }
}
