//! Why an input could not be read.

use std::io;
use std::ops::ControlFlow;

use crate::finding::{Code, Finding};

/// Why an input, or a member of one, could not be read. Each text is a whole message for users.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InputError {
    /// The operating system refused, or the path is nothing that can be read.
    #[error("{0}")]
    Unreadable(String),
    /// A container ends early, with nothing wrong in what there is of it.
    #[error("{0}")]
    CutOff(String),
    /// A container is damaged.
    #[error("{0}")]
    Corrupt(String),
    /// Reading on would pass a limit, which the text names.
    #[error("{0}")]
    Limit(String),
}

/// What ends the reading of a container early. It crosses `BufRead` inside an `io::Error`.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Input(#[from] InputError),
    /// The named container is whole, but something follows it.
    #[error("data follows the end of the {0}")]
    Trailing(&'static str),
    /// The visitor asked to stop.
    #[error("reading was stopped")]
    Stopped,
}

impl Fault {
    pub fn corrupt(message: impl Into<String>) -> Self {
        InputError::Corrupt(message.into()).into()
    }

    /// `excess` says what there is more of than a limit allows.
    pub fn limit(excess: impl std::fmt::Display) -> Self {
        InputError::Limit(format!("{excess}, which is the limit")).into()
    }

    pub fn unreadable(message: impl Into<String>) -> Self {
        InputError::Unreadable(message.into()).into()
    }

    pub fn cut_off(container: &str) -> Self {
        InputError::CutOff(format!("the {container} is cut off")).into()
    }

    pub fn damaged(container: &str, cause: impl std::fmt::Display) -> Self {
        Self::corrupt(format!("the {container} is damaged: {cause}"))
    }

    /// Whether the bytes of a container are at fault, as opposed to a limit or the system.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Input(InputError::Corrupt(_) | InputError::CutOff(_)))
    }
}

/// A visitor's answer, in a form that `?` passes on.
pub(super) fn proceed(answer: ControlFlow<()>) -> Result<(), Fault> {
    answer.continue_value().ok_or(Fault::Stopped)
}

impl InputError {
    pub fn is_cut_off(&self) -> bool {
        matches!(self, Self::CutOff(_))
    }

    /// For a sound file of a format that we do not read, of which `command` makes one that we do.
    pub fn other_format(what: &str, command: &str) -> Self {
        Self::Unreadable(format!(
            "this is {what}, a format that is not read; pipe it in with `{command} | git-crosscheck source -`"
        ))
    }

    /// The failure of an `action` on the file system, such as "open the file".
    pub fn from_os(action: &str, error: &io::Error) -> Self {
        let text = error.to_string().to_lowercase();
        // The number of the error tells a user nothing more.
        let cause = text.split(" (os error").next().unwrap_or_default();
        Self::Unreadable(format!("cannot {action}: {cause}"))
    }

    pub fn from_walk(root: &std::path::Path, error: walkdir::Error) -> Self {
        Self::from_os(&format!("read {}", error.path().unwrap_or(root).display()), &error.into())
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| InputError::from_os("read the file", &error).into())
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        io::Error::other(fault)
    }
}

impl From<Fault> for InputError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Input(error) => error,
            other => Self::Corrupt(other.to_string()),
        }
    }
}

impl From<&InputError> for Finding {
    fn from(error: &InputError) -> Self {
        match error {
            InputError::Unreadable(message) => Self::new(Code::Unreadable, message),
            InputError::CutOff(message) | InputError::Corrupt(message) => {
                Self::new(Code::CorruptArchive, message)
            }
            InputError::Limit(message) => Self::new(Code::LimitExceeded, message),
        }
    }
}
