//! Standard output and standard error: colour, quiet, progress and closed pipes.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use crate::text::printable;
use crate::{FetchObserver, Format, OpenError, Progress, Report};

#[derive(Args)]
#[command(next_help_heading = "Terminal")]
pub struct Terminal {
    /// Print no report for people and no progress; the exit status has the verdict
    #[arg(short, long, global = true, overrides_with = "verbose")]
    pub quiet: bool,
    /// Show every finding in full, not only the first of each kind
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Say on standard error what was opened, skipped and chosen, and why
    #[arg(long, global = true)]
    debug: bool,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

impl Terminal {
    pub fn start_logging(&self) {
        if self.debug && log::set_logger(&DebugLog).is_ok() {
            log::set_max_level(log::LevelFilter::Debug);
        }
    }

    pub fn print_error(&self, error: &anyhow::Error) -> io::Result<()> {
        let red = AnsiColor::Red.on_default().bold();
        let mut out = self.stderr();
        writeln!(out, "{red}error{red:#}: {}", printable(&format!("{error:#}")))?;
        if let Some(OpenError::NotARepository { .. }) = error.downcast_ref() {
            writeln!(out, "help: run this inside the clone, or name the clone with --repo DIR")?;
        }
        Ok(())
    }

    /// Prints the report for people, unless the user wants none.
    pub fn print_human(&self, report: &Report) -> io::Result<()> {
        if self.quiet {
            return Ok(());
        }
        let out = AutoStream::new(io::stdout().lock(), self.colour());
        print_to(out, |mut out| report.write(Format::Human { verbose: self.verbose }, &mut out))
    }

    pub fn stderr(&self) -> impl Write + use<> {
        AutoStream::new(io::stderr().lock(), self.colour())
    }

    /// Says something beside the report.
    pub fn note(&self, message: &str) {
        if !self.quiet {
            let _ = writeln!(self.stderr(), "{}", printable(message));
        }
    }

    /// Runs `work`, with a progress bar if it takes long and someone is watching. `work` gets a way
    /// to print notes above the bar.
    pub fn with_progress<T>(
        &self,
        progress: &Progress,
        work: impl FnOnce(&dyn FetchObserver) -> T,
    ) -> T {
        const DELAY: Duration = Duration::from_millis(300);
        const TICK: Duration = Duration::from_millis(100);
        let bar = &OnceLock::<ProgressBar>::new();
        let note = |line: &str| match bar.get() {
            Some(bar) => bar.suspend(|| self.note(line)),
            None => self.note(line),
        };
        if self.quiet || self.debug || !io::stderr().is_terminal() {
            return work(&note);
        }
        let (running, finished) = channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut wait = DELAY;
                while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    bar.get_or_init(progress_bar).update(|state| {
                        state.set_len(progress.found().max(1) as u64);
                        state.set_pos(progress.done() as u64);
                    });
                    wait = TICK;
                }
                if let Some(bar) = bar.get() {
                    bar.finish_and_clear();
                }
            });
            let result = work(&note);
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

fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:40}] {human_pos}/{human_len}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style.progress_chars("=> "))
}

/// Prints this crate's log. Whatever a message quotes from an input, it stays one line of text.
struct DebugLog;

impl log::Log for DebugLog {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let _ = writeln!(io::stderr(), "debug: {}", printable(&record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

/// Prints what has no colour.
pub fn print_plain(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    print_to(io::stdout().lock(), write)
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
