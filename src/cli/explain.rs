//! `git-crosscheck explain`, and the manual's page of codes.

use std::io::{self, Write};

use anyhow::Result;
use clap::Args;
use git_crosscheck::{Class, Code, Verdict};

use super::{CodeParser, Terminal};

const CLASSES: [(Class, &str); 4] = [
    (Class::Mismatch, "the clone proves a claim false (exit status 1)"),
    (Class::Invalid, "an input or the command line cannot be read (exit status 2)"),
    (Class::Unverifiable, "this clone can neither prove nor refute a claim (exit status 3)"),
    (Class::Warning, "worth knowing; every claim still holds (exit status 0)"),
];

#[derive(Args)]
pub struct Explain {
    /// The code in a finding's brackets, such as wrong-mode
    #[arg(value_name = "CODE", value_parser = CodeParser, hide_possible_values = true)]
    code: Option<Code>,
}

impl Explain {
    pub fn run(self, terminal: &Terminal) -> Result<Verdict> {
        super::print(terminal, |out| match self.code {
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
        })
    }
}

pub fn write_manual_page(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# Codes\n")?;
    writeln!(
        out,
        "Each finding has a code, which never changes its meaning. `git-crosscheck explain CODE` prints"
    )?;
    writeln!(out, "one of these rows, and `git-crosscheck generate codes` prints this page.")?;
    for (class, meaning) in CLASSES {
        writeln!(
            out,
            "\n## `{class}`: {meaning}\n\n| code | meaning | usual causes | what to do |\n| --- | --- | --- | --- |"
        )?;
        for code in codes_of(class) {
            writeln!(
                out,
                "| `{code}` | {} | {} | {} |",
                code.meaning(),
                code.causes(),
                code.remedy()
            )?;
        }
    }
    Ok(())
}

fn codes_of(class: Class) -> impl Iterator<Item = &'static Code> {
    Code::ALL.iter().filter(move |code| code.class() == class)
}
