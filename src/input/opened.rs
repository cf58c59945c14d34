//! The inputs that a caller can name, and how each is opened.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::budget::{Budget, Limits};
use super::error::{Fault, InputError};
use super::stream::{Raw, Stream};

/// Something to check.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file, a directory, or a pipe such as `/dev/fd/63`.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// Content in memory.
    Bytes {
        /// What findings call it.
        name: String,
        /// What a file would hold.
        content: Arc<[u8]>,
    },
}

impl Input {
    /// The path as the user would write it, or `-` for standard input.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Path(path) => path.to_string_lossy(),
            Self::Stdin => "-".into(),
            Self::Bytes { name, .. } => name.into(),
        }
    }

    /// Calls `read` with the content, its size if that is known, and its budget.
    pub(super) fn open(
        &self,
        limits: Limits,
        read: impl FnOnce(&mut dyn BufRead, Option<u64>, &Budget) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let file;
        let (reader, seekable): (&mut dyn Read, _) = match self {
            Self::Path(path) => {
                file = File::open(path).map_err(|e| InputError::from_os("open the file", &e))?;
                (&mut &file, Some(&file))
            }
            Self::Stdin => (&mut io::stdin().lock(), None),
            Self::Bytes { content, .. } => (&mut &content[..], None),
        };
        let budget = Budget::new(limits, seekable);
        let taken = &budget.taken;
        let mut stream = Stream::new(Raw { reader, taken });
        let size = match self {
            Self::Bytes { content, .. } => Some(content.len() as u64),
            _ => stream.short_len().or_else(|| Some(budget.regular_file()?.1)),
        };
        read(&mut stream, size, &budget)?;
        stream.check()
    }
}
