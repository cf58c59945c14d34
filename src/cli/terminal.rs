//! Standard output and standard error: colour, quiet, progress and closed pipes.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use clap::Args;
use git_crosscheck::{Format, Progress, Report};
use indicatif::{ProgressBar, ProgressStyle};

pub const ERROR: Style = AnsiColor::Red.on_default().bold();

#[derive(Args)]
#[command(next_help_heading = "Terminal")]
pub struct Terminal {
    /// Print no report for people and no progress; the exit status has the verdict
    #[arg(short, long, global = true, overrides_with = "verbose")]
    quiet: bool,
    /// Show every finding in full, not only the first of each kind
    #[arg(short, long, global = true)]
    verbose: bool,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

impl Terminal {
    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    pub fn human_format(&self) -> Format {
        Format::Human { verbose: self.verbose }
    }

    /// Prints the report for people, unless the user wants none.
    pub fn print_human(&self, report: &Report) -> io::Result<()> {
        if self.quiet {
            return Ok(());
        }
        print_to(AutoStream::new(io::stdout().lock(), self.colour()), |mut out| {
            report.write(self.human_format(), &mut out)
        })
    }

    /// Prints what has no colour.
    pub fn print_plain(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        print_to(io::stdout().lock(), write)
    }

    pub fn stderr(&self) -> impl Write + use<> {
        AutoStream::new(io::stderr().lock(), self.colour())
    }

    /// Says something beside the report.
    pub fn note(&self, message: &str) {
        if !self.quiet {
            let _ = writeln!(self.stderr(), "{}", git_crosscheck::text::printable(message));
        }
    }

    /// Runs `work`, with a progress bar if it takes long and someone is watching.
    pub fn with_progress<T>(&self, progress: &Progress, work: impl FnOnce() -> T) -> T {
        const DELAY: Duration = Duration::from_millis(300);
        const TICK: Duration = Duration::from_millis(100);
        if self.quiet || !io::stderr().is_terminal() {
            return work();
        }
        let (running, finished) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let style =
                    ProgressStyle::with_template("{elapsed:>4} [{bar:40}] {human_pos}/{human_len}");
                let bar = ProgressBar::no_length().with_style(
                    style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "),
                );
                let mut wait = DELAY;
                while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    bar.update(|state| {
                        state.set_len(progress.found().max(1) as u64);
                        state.set_pos(progress.done() as u64);
                    });
                    wait = TICK;
                }
                if wait == TICK {
                    bar.finish_and_clear();
                }
            });
            let result = work();
            drop(running);
            result
        })
    }

    fn colour(&self) -> ColorChoice {
        match self.color {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        }
    }
}

/// A reader that has seen enough, as `head` soon has, does not change the verdict.
fn print_to(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    write(&mut out)
        .and_then(|()| out.flush())
        .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}
