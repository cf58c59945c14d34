//! The `git-crosscheck` program: flags to validated settings, and results to an exit status.

mod dumps;
mod explain;
mod export;
mod fetch;
mod generate;
mod packages;
mod reporting;
mod source;
mod table;
mod terminal;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use jiff::tz::{TimeZone, TimeZoneDatabase};

use self::terminal::Terminal;
use crate::text::printable;
use crate::{Code, Filter, Input, Limits, Policy, Repository, RunOptions, Verdict};

const EXAMPLES: &str = "\
Examples:
  git-crosscheck dumps --repo ../clone dumps/        Check every dump in a directory
  git-crosscheck table --repo ../clone commits.csv   Check every row of a table
  git-crosscheck source --rev v1.2 app-1.2.tar.gz    Check a source archive
  git-crosscheck packages --fetch Cargo.lock         Check every dependency
  git-crosscheck export --output dumps/ v1.1..v1.2   Write dumps as Gitiles would
  git-crosscheck explain wrong-mode                  Say what a finding means

Exit status:
  0  verified      Something was checked, and every claim is proven or waived
  1  mismatch      The clone proves a claim false
  2  invalid       An input or the command line cannot be read
  3  unverifiable  This clone can neither prove nor refute a claim";

/// Prove exported Git metadata, source archives and packages true or false against a local clone
#[derive(Parser)]
#[command(name = "git-crosscheck", bin_name = "git-crosscheck", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    terminal: Terminal,
}

#[derive(Subcommand)]
enum Command {
    /// Check saved responses of Gitiles, GitHub, GitLab or Gitea against a clone
    Dumps(Box<dumps::Dumps>),
    /// Check a table of commits, such as a mined data set, cell by cell
    Table(Box<table::Table>),
    /// Check a source archive against a commit, path by path
    Source(Box<source::Source>),
    /// Check every package of a lock file against its repository
    Packages(Box<packages::Packages>),
    /// Write commit dumps byte for byte as Gitiles would
    Export(export::Export),
    /// List the codes of findings, or say what one means
    Explain(explain::Explain),
    /// Print shell completions, the man page, or the JSON report's schema
    Generate(generate::Generate),
}

/// Runs the program on the arguments of this process. It prints, and may end the process.
pub fn main() -> ExitCode {
    let Cli { command, terminal } = Cli::parse();
    terminal.start_logging();
    let result = match command {
        Command::Dumps(dumps) => dumps.run(&terminal),
        Command::Table(table) => table.run(&terminal),
        Command::Source(source) => source.run(&terminal),
        Command::Packages(packages) => packages.run(&terminal),
        Command::Export(export) => export.run(&terminal),
        Command::Explain(explain) => explain.run(),
        Command::Generate(generate) => generate.run(),
    };
    match result {
        Ok(verdict) => verdict.exit_status().into(),
        // What a shell reports for a program that SIGPIPE has ended.
        Err(error) if error.downcast_ref().is_some_and(terminal::is_closed_pipe) => 141.into(),
        Err(error) => {
            let _ = terminal.print_error(&error);
            Verdict::Invalid.exit_status().into()
        }
    }
}

/// For runs that write files. It takes a thread, which a short check would notice.
fn clean_up_on_interrupt() {
    // Without the handler an interrupt still ends the run; it only leaves a temporary file.
    let _ = ctrlc::set_handler(|| {
        crate::output::abandon_unfinished();
        std::process::exit(130);
    });
}

/// The flags of every command that checks inputs against clones.
#[derive(Args)]
struct Clones {
    /// The clone to check against: a work tree, a Git directory or a bundle. Repeat it for several
    /// [default: the repository around the current directory]
    #[arg(long = "repo", value_name = "DIR")]
    repos: Vec<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How far one input may expand, if that is also more than 200 times its size
    #[arg(long, value_name = "SIZE", default_value = "8GiB", value_parser = parse_size)]
    max_expanded_size: u64,
}

impl Clones {
    fn open(&self) -> Result<Vec<Repository>> {
        let repos = if self.repos.is_empty() {
            vec![Repository::discover()?]
        } else {
            self.repos.iter().map(Repository::open).collect::<Result<_, _>>()?
        };
        let why = if self.repos.is_empty() { "no --repo was given" } else { "--repo names it" };
        for repo in &repos {
            log::debug!("using the clone {}: {why}", repo.path().display());
        }
        Ok(repos)
    }

    fn run_options(&self, policy: Policy) -> RunOptions {
        let limits = Limits { expanded_size: self.max_expanded_size };
        RunOptions { limits, policy, jobs: self.jobs, ..RunOptions::default() }
    }
}

/// The flags that choose among the files of a directory and the members of an archive.
#[derive(Args)]
struct Globs {
    /// Check only files and members that match GLOB
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Skip files and members that match GLOB
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

impl Globs {
    fn filter(&self) -> Result<Filter> {
        Ok(Filter::new(&self.include, &self.exclude)?)
    }
}

fn input_at(path: &std::path::Path) -> Input {
    if path.as_os_str() == "-" { Input::Stdin } else { Input::Path(path.into()) }
}

fn parse_zone(name: &str) -> Result<TimeZone, &'static str> {
    // The data of the machine would make the verdict differ from one to the next.
    TimeZoneDatabase::bundled()
        .get(name)
        .map_err(|_| "expected the name of a zone, such as UTC or America/Los_Angeles")
}

/// `512MiB`, `2G` or `1000`. Every unit is a power of 1,024.
fn parse_size(text: &str) -> Result<u64, String> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = unit.trim().to_ascii_lowercase();
    let prefix = unit.trim_end_matches('b').trim_end_matches('i');
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix);
    let size = power.and_then(|power| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power)));
    size.filter(|&size| size > 0).ok_or_else(|| "expected a size such as 900MiB or 2GiB".into())
}

/// Reads a code, and offers the codes to completions and to clap's "did you mean".
#[derive(Clone)]
struct CodeParser;

impl TypedValueParser for CodeParser {
    type Value = Code;

    fn parse_ref(
        &self,
        command: &clap::Command,
        _: Option<&clap::Arg>,
        name: &std::ffi::OsStr,
    ) -> Result<Code, clap::Error> {
        let name = name.to_string_lossy();
        Code::from_name(&name).ok_or_else(|| {
            let names: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
            let mut message = format!("`{}` is no code; ", printable(&name));
            if let [similar] = similar::get_close_matches(&*name, &names, 1, 0.7)[..] {
                message += &format!("did you mean `{similar}`? ");
            }
            message += "`git-crosscheck explain` lists them\n";
            clap::Error::raw(clap::error::ErrorKind::InvalidValue, message).with_cmd(command)
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Code::ALL.iter().map(|code| code.name().into())))
    }
}
