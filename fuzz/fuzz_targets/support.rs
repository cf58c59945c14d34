//! What the targets that use the public interface share.

#![allow(dead_code, reason = "each target uses a part")]

use std::sync::LazyLock;

use git_crosscheck::{DumpsOptions, Format, Input, Limits, Report, Repository, Verdict};

pub const LIMITS: Limits = Limits { expanded_size: 1 << 20 };

pub static EDGE: LazyLock<[Repository; 1]> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/edge/repo.git");
    [Repository::open(path).expect("the fixture is a clone")]
});

pub fn input(content: &[u8]) -> Input {
    Input::Bytes { name: "input".into(), content: content.into() }
}

pub fn check_dumps(content: &[u8], configure: impl FnOnce(&mut DumpsOptions)) {
    let mut options = DumpsOptions::default();
    (options.jobs, options.limits) = (1.try_into().ok(), LIMITS);
    configure(&mut options);
    inspect(&git_crosscheck::check_dumps(&*EDGE, &[input(content)], &options));
}

/// Asserts what holds of a report.
pub fn inspect(report: &Report) {
    assert!(report.verdict != Verdict::Verified || report.summary.verified > 0);
    inspect_text(report);
}

/// A lock file of nothing but members passes with no package verified, so only this holds of it.
pub fn inspect_text(report: &Report) {
    let mut human = Vec::new();
    report.write(Format::Human { verbose: true }, &mut human).expect("memory can be written");
    let human = String::from_utf8(human).expect("a report is UTF-8");
    // Nothing from the input may steer a terminal. Our own escape sequences only set colours.
    for (at, control) in human.match_indices(|c: char| c.is_control() && !"\n\t".contains(c)) {
        let is_colour = human[at..].strip_prefix("\x1b[").is_some_and(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with('m')
        });
        assert!(is_colour, "{control:?} in {human:?}");
    }
}

/// libFuzzer aborts as soon as a panic starts, but we catch those of the libraries for Parquet and
/// Excel. One that is not caught still ends the run.
pub fn let_libraries_unwind() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let is_in = |name| panic.location().is_some_and(|place| place.file().contains(name));
        if !["/parquet-", "/bytes-", "/calamine-"].into_iter().any(is_in) {
            abort(panic);
        }
    }));
}
