//! `git-crosscheck generate`: the files that are derived from the program itself.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::{Generator, Shell};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use schemars::generate::SchemaSettings;

use super::Cli;
use super::terminal::print_plain;
use crate::{Report, Verdict};

const EXAMPLES: &str = "\
Examples:
  mkdir -p ~/.cargo/share/man/man1
  git-crosscheck generate man > ~/.cargo/share/man/man1/git-crosscheck.1
  source <(git-crosscheck generate bash)";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// What to print
    what: Generated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generated {
    /// The man page, which `git crosscheck --help` opens
    Man,
    /// Completions for Bash
    Bash,
    /// Completions for Zsh
    Zsh,
    /// Completions for fish
    Fish,
    /// Completions for PowerShell
    Powershell,
    /// The JSON Schema of --format json
    Schema,
    /// The manual's page of codes
    Codes,
    /// The manual's page of fields
    Fields,
}

impl Generate {
    pub fn run(self) -> Result<Verdict> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        print_plain(|out| match self.what {
            Generated::Man => write_man_page(&command, out),
            Generated::Bash => write_bash_completions(&command, out),
            Generated::Zsh => Shell::Zsh.try_generate(&command, out),
            Generated::Fish => Shell::Fish.try_generate(&command, out),
            Generated::Powershell => Shell::PowerShell.try_generate(&command, out),
            Generated::Schema => {
                let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
                writeln!(out, "{:#}", generator.into_root_schema_for::<Report>().as_value())
            }
            Generated::Codes => super::explain::write_manual_page(out),
            Generated::Fields => {
                crate::dumps::dialect::write_fields_page(out)?;
                crate::packages::write_fields(out)
            }
        })?;
        Ok(Verdict::Verified)
    }
}

fn write_bash_completions(command: &clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let mut script = Vec::new();
    Shell::Bash.try_generate(command, &mut script)?;
    // clap spells the hyphen in the program's name in two ways, and then finds no subcommand.
    let script =
        String::from_utf8_lossy(&script).replace("git__subcmd__crosscheck", "git__crosscheck");
    // Git's own completion calls the second function for `git crosscheck`.
    writeln!(
        out,
        "{script}\n_git_crosscheck() {{ _git__crosscheck crosscheck \"$cur\" \"$prev\"; }}"
    )
}

/// One page for all commands, so that there is one file to install.
fn write_man_page(command: &clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let man = Man::new(command.clone());
    man.render_title(out)?;
    man.render_name_section(out)?;
    man.render_synopsis_section(out)?;
    for command in [command].into_iter().chain(command.get_subcommands()) {
        let heading = if command.has_subcommands() { "description" } else { command.get_name() };
        // Examples are not wrapped, so that they can be copied.
        let flags = command.clone().term_width(72).after_help(None).render_long_help();
        let help = format!("{flags}\n{}", command.get_after_help().cloned().unwrap_or_default());
        let mut section = Roff::new();
        section.control("SH", [heading.to_uppercase().as_str()]);
        section.control("nf", []).text([roman(help.trim_end())]).control("fi", []);
        section.to_writer(out)?;
    }
    Ok(())
}
