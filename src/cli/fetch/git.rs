//! Runs `git` so that it never prompts, never hangs, and touches only the clone that we name.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::clones::RepoUrl;
use crate::repo::ObjectId;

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
const SETTINGS: [&str; 6] = [
    "clone.defaultRemoteName=origin",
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

pub struct Git {
    /// How long `git` may be silent.
    pub patience: Duration,
}

impl Git {
    pub fn clone(&self, arguments: &[&str], url: &RepoUrl, directory: &Path) -> Result<()> {
        let mut git = self.command();
        git.args(arguments).args(["--progress", "--template=", "--"]);
        self.run(git.arg(url.to_string()).arg(directory), String::new())
    }

    pub fn fetch<'a>(
        &self,
        url: &RepoUrl,
        git_dir: &Path,
        arguments: &[&str],
        ids: impl IntoIterator<Item = &'a ObjectId>,
    ) -> Result<()> {
        let mut git = self.command();
        // The first URL counts, so this is only for a clone that has none.
        git.args(["-c", &format!("remote.origin.url={url}")]);
        git.arg("--git-dir").arg(git_dir).args(arguments);
        git.args(["--progress", "--no-write-fetch-head", "--stdin"]);
        self.run(&mut git, ids.into_iter().map(|id| format!("{id}\n")).collect())
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        git.envs(NO_PROMPTS).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // Killing `git` does not end its helper for https, so that must give up by itself.
        let seconds = self.patience.as_secs();
        git.args(["-c", "http.lowSpeedLimit=1", "-c", &format!("http.lowSpeedTime={seconds}")]);
        git
    }

    fn run(&self, git: &mut Command, input: String) -> Result<()> {
        log::debug!("running git with {:?}", git.get_args());
        git.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = git.spawn().context("cannot run git")?;
        let output = self.watch(&mut child, input);
        if output.is_err() {
            let _ = child.kill();
        }
        let status = child.wait().context("cannot wait for git")?;
        let output = String::from_utf8_lossy(&output?).into_owned();
        if status.success() {
            return Ok(());
        }
        let lines = || output.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty());
        let is_cause =
            |line: &&str| ["fatal:", "error:", "!"].iter().any(|mark| line.starts_with(mark));
        match lines().find(is_cause).or(lines().next_back()) {
            Some(cause) => bail!("git says: {cause}"),
            None => bail!("git ended with {status}"),
        }
    }

    /// The end of what `child` wrote, once it is done.
    fn watch(&self, child: &mut Child, input: String) -> Result<Vec<u8>> {
        const TICK: Duration = Duration::from_millis(100);
        let pipes = child.stdin.take().zip(child.stderr.take());
        let (mut stdin, mut stderr) = pipes.context("cannot talk to git")?;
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
        std::thread::Builder::new().spawn(talk).context("cannot start a thread")?;

        let (start, mut output) = (Instant::now(), Vec::new());
        let mut last_heard = start;
        loop {
            match chunks.recv_timeout(TICK) {
                Ok(chunk) => {
                    output.extend(chunk);
                    output.drain(..output.len().saturating_sub(KEPT_OUTPUT));
                    last_heard = Instant::now();
                }
                Err(_) if child.try_wait()?.is_some() => return Ok(output),
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(TICK / 50),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if last_heard.elapsed() > self.patience || start.elapsed() > self.patience * LONGEST_RUN
            {
                let seconds = start.elapsed().as_secs();
                bail!("git was stopped after {seconds} s; --fetch-timeout gives it longer");
            }
        }
    }
}
