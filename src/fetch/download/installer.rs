//! Asks the user's installer for its settings, where no project can answer in its place.

use std::io::{self, ErrorKind, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::Patience;
use super::error::DownloadError;

/// An installer may be slow to start, however short the wait for servers is.
const LEAST_WAIT: Duration = Duration::from_secs(30);

/// A command that only prints.
pub struct Question<'a> {
    /// The names that the program may have, the usual one first.
    pub programs: &'a [&'static str],
    pub args: &'a [&'a str],
    /// Variables to set, or to remove in any letter case.
    pub environment: &'a [(&'a str, Option<&'a str>)],
}

impl Question<'_> {
    /// What it prints in an empty directory. `None` if it is not installed.
    pub fn ask(&self, patience: Patience) -> Result<Option<String>, DownloadError> {
        for program in self.programs {
            match self.run(program, patience) {
                Ok(answer) => return Ok(Some(answer)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    let command = format!("{program} {}", self.args.join(" "));
                    return Err(DownloadError::Settings(format!("`{command}` failed: {error}")));
                }
            }
        }
        Ok(None)
    }

    /// What it says on standard error may quote a secret, and is dropped.
    fn run(&self, program: &str, patience: Patience) -> io::Result<String> {
        let empty = tempfile::tempdir().map_err(io::Error::other)?;
        let mut answer = tempfile::tempfile().map_err(io::Error::other)?;
        let mut command = Command::new(program);
        command.args(self.args).current_dir(empty.path()).env("PWD", empty.path());
        for (name, value) in self.environment {
            for (spelling, _) in
                std::env::vars_os().filter(|(set, _)| set.eq_ignore_ascii_case(name))
            {
                command.env_remove(spelling);
            }
            command.envs(value.map(|value| (name, value)));
        }
        command.stdin(Stdio::null()).stdout(answer.try_clone()?).stderr(Stdio::null());
        let (mut child, start) = (command.spawn()?, Instant::now());
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if start.elapsed() > patience.silence.max(LEAST_WAIT)
                || patience.progress.is_cancelled()
            {
                child.kill().and_then(|()| child.wait())?;
                return Err(ErrorKind::TimedOut.into());
            }
            std::thread::sleep(Duration::from_millis(10));
        };
        if !status.success() {
            return Err(io::Error::other(status.to_string()));
        }
        let mut bytes = Vec::new();
        answer.rewind().and_then(|()| answer.read_to_end(&mut bytes))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// An environment variable, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
