//! A file of documents, through the reader and the checks to the report for people.

#![no_main]

mod support;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The length chooses the options, so that a seed is a plain file.
    let is_on = |bit: u32| data.len() >> bit & 1 == 1;
    support::check_dumps(data, |options| {
        (options.strict, options.deep) = (is_on(0), is_on(1));
        if is_on(2) {
            // A file past the limit is split as a stream, as a large one is.
            options.max_document_size = data.len() - 1;
        }
    });
});
