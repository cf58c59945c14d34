//! `git-crosscheck explain`, and the manual's page of codes.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;

use super::CodeParser;
use super::terminal::print_plain;
use crate::{Class, Code, Verdict};

const CLASSES: [(Class, &str); 4] = [
    (Class::Mismatch, "the clone proves a claim false (exit status 1)"),
    (Class::Invalid, "an input or the command line cannot be read (exit status 2)"),
    (Class::Unverifiable, "this clone can neither prove nor refute a claim (exit status 3)"),
    (Class::Warning, "worth knowing; every claim still holds (exit status 0)"),
];

const PAGE_START: &str = "# Codes

Each finding has a code, which never changes its meaning. `git-crosscheck explain CODE` prints
one of these rows, and `git-crosscheck generate codes` prints this page.
";

#[derive(Args)]
pub struct Explain {
    /// The code in a finding's brackets, such as wrong-mode
    #[arg(value_name = "CODE", value_parser = CodeParser, hide_possible_values = true)]
    code: Option<Code>,
}

impl Explain {
    pub fn run(self) -> Result<Verdict> {
        print_plain(|out| match self.code {
            Some(code) => {
                writeln!(out, "{code} ({})\n\n{}\n", code.class(), code.meaning())?;
                writeln!(out, "Usual causes: {}\n\nWhat to do: {}", code.causes(), code.remedy())
            }
            None => CLASSES.iter().try_for_each(|&(class, meaning)| {
                writeln!(out, "{class}: {meaning}")?;
                codes_of(class)
                    .try_for_each(|code| writeln!(out, "  {code:25} {}", code.meaning()))?;
                writeln!(out)
            }),
        })?;
        Ok(Verdict::Verified)
    }
}

pub fn write_manual_page(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(PAGE_START.as_bytes())?;
    for (class, meaning) in CLASSES {
        writeln!(out, "\n## `{class}`: {meaning}\n")?;
        writeln!(out, "| code | meaning | usual causes | what to do |\n| --- | --- | --- | --- |")?;
        for code in codes_of(class) {
            let (meaning, causes, remedy) = (code.meaning(), code.causes(), code.remedy());
            writeln!(out, "| `{code}` | {meaning} | {causes} | {remedy} |")?;
        }
    }
    Ok(())
}

fn codes_of(class: Class) -> impl Iterator<Item = &'static Code> {
    Code::ALL.iter().filter(move |code| code.class() == class)
}
