//! Runs `git` so that it never prompts, never hangs, and touches only the clone that we name.

use std::io::{ErrorKind, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::error::FetchError;
use crate::parallel::Progress;

/// In a hook, these are about the user's own repository.
const REPOSITORY_VARIABLES: [&str; 11] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
    "GIT_PREFIX",
];
const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    // `insteadOf` may lead to ssh, which would otherwise ask on the terminal.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];
const SETTINGS: [&str; 7] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "credential.interactive=false",
    "fetch.recurseSubmodules=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // Only `index-pack` reports its progress while a small pack arrives.
    "fetch.unpackLimit=1",
];
/// A server that keeps talking gets this many times the patience for a silent one.
const LONGEST_RUN: u32 = 30;
const KEPT_OUTPUT: usize = 16 << 10;

pub const TICK: Duration = Duration::from_millis(100);

/// Runs `git` for one repository. All its commands share one time limit.
pub struct Git<'a> {
    /// How long `git` may be silent.
    patience: Duration,
    start: Instant,
    progress: &'a Progress,
}

impl<'a> Git<'a> {
    pub fn new(patience: Duration, progress: &'a Progress) -> Self {
        Self { patience, start: Instant::now(), progress }
    }

    /// Whether to keep waiting for something that last showed life at `last_heard`.
    pub fn may_go_on(&self, last_heard: Instant) -> Result<(), FetchError> {
        let spent = self.start.elapsed();
        if self.progress.is_cancelled() {
            Err(FetchError::Cancelled)
        } else if last_heard.elapsed() > self.patience || spent / LONGEST_RUN > self.patience {
            Err(FetchError::TimedOut { seconds: spent.as_secs() })
        } else {
            Ok(())
        }
    }

    pub fn command(&self) -> Command {
        let mut git = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        git.stdout(Stdio::null());
        git.envs(NO_PROMPTS).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // Killing `git` does not end its helper for https, so that must give up by itself.
        let seconds = self.patience.as_secs().clamp(1, i32::MAX as u64);
        git.args(["-c", "http.lowSpeedLimit=1", "-c", &format!("http.lowSpeedTime={seconds}")]);
        git
    }

    /// Calls `meanwhile` several times a second.
    pub fn run(
        &self,
        git: &mut Command,
        input: String,
        meanwhile: impl Fn(),
    ) -> Result<(), FetchError> {
        self.may_go_on(Instant::now())?;
        log::debug!("running git with {:?}", git.get_args());
        git.stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.spawn().map_err(FetchError::CannotRun)?;
        let output = self.watch(&mut child, input, meanwhile);
        if output.is_err() {
            let _ = child.kill();
        }
        let status = child.wait().map_err(FetchError::CannotRun)?;
        let output = String::from_utf8_lossy(&output?).into_owned();
        if status.success() {
            return Ok(());
        }
        let lines = || output.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        let is_cause =
            |line: &&str| ["fatal:", "error:", "!"].iter().any(|mark| line.starts_with(mark));
        let cause = lines().find(is_cause).or(lines().next_back());
        Err(FetchError::Git(
            cause.map_or_else(|| format!("nothing, and ends with {status}"), String::from),
        ))
    }

    /// The end of what `child` wrote, once it is done.
    fn watch(
        &self,
        child: &mut Child,
        input: String,
        meanwhile: impl Fn(),
    ) -> Result<Vec<u8>, FetchError> {
        let pipes = child.stdin.take().zip(child.stderr.take());
        let (mut stdin, mut stderr) =
            pipes.ok_or(FetchError::CannotRun(ErrorKind::BrokenPipe.into()))?;
        let (sender, chunks) = channel();
        // Never joined, since a helper that outlives `git` may hold the pipe open.
        let talk = move || {
            let _ = stdin.write_all(input.as_bytes());
            drop(stdin);
            let mut buffer = [0; 4096];
            while let Ok(len @ 1..) = stderr.read(&mut buffer)
                && sender.send(buffer[..len].to_vec()).is_ok()
            {}
        };
        std::thread::Builder::new().spawn(talk).map_err(FetchError::CannotRun)?;

        let (mut last_heard, mut output) = (Instant::now(), Vec::new());
        loop {
            match chunks.recv_timeout(TICK) {
                Ok(chunk) => {
                    output.extend(chunk);
                    output.drain(..output.len().saturating_sub(KEPT_OUTPUT));
                    last_heard = Instant::now();
                }
                Err(_) if child.try_wait().map_err(FetchError::CannotRun)?.is_some() => {
                    return Ok(output);
                }
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(TICK / 50),
                Err(RecvTimeoutError::Timeout) => {}
            }
            meanwhile();
            self.may_go_on(last_heard)?;
        }
    }
}
