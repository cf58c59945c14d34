//! Checks a response that is already in memory, as a scraper might before it saves one.
//!
//! ```text
//! cargo run --example check_dump fixtures/edge/repo.git < fixtures/edge/commits/modify.json
//! ```

use std::io::Read;
use std::process::ExitCode;

use anyhow::{Context, Result};
use git_crosscheck::{Class, DumpsOptions, Input, Repository, check_dumps};

fn main() -> Result<ExitCode> {
    let clone = std::env::args_os().nth(1).context("usage: check_dump CLONE < DUMP")?;
    let clones = [Repository::open(clone)?];
    let mut response = Vec::new();
    std::io::stdin().read_to_end(&mut response)?;

    let input = Input::Bytes { name: "response".into(), content: response.into() };
    let report = check_dumps(&clones, &[input], &DumpsOptions::default());

    for finding in &report.findings {
        let advice = match finding.class {
            Class::Mismatch | Class::Invalid => "download it again",
            Class::Unverifiable => "update the clone",
            Class::Warning => "keep it",
        };
        // `{:?}` escapes what came from the input.
        println!("{}: {:?}; {advice}", finding.code, finding.message);
    }
    println!("{}", report.verdict);
    Ok(report.verdict.exit_status().into())
}
