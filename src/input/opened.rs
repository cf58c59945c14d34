//! The inputs that a caller can name, and how each is opened.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::{Allowance, Budget, Fault, InputError, Raw, Stream};
use crate::parallel::lock;

/// Something to check.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    /// What [`Input::from_reader`] makes.
    #[non_exhaustive]
    Reader {
        /// What findings call it.
        name: String,
        /// Clones of the input share it.
        reader: SharedReader,
    },
}

/// A reader that belongs to whoever takes it first.
#[derive(Clone)]
pub struct SharedReader(Arc<Mutex<Option<Box<dyn Read + Send>>>>);

impl fmt::Debug for SharedReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SharedReader")
    }
}

impl Input {
    /// Any stream, such as the body of an HTTP response, which findings call `name`.
    /// Like a pipe it is read once: a second check of this input, or of a clone, is `unreadable`.
    pub fn from_reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        let reader = SharedReader(Arc::new(Mutex::new(Some(Box::new(reader)))));
        Self::Reader { name: name.into(), reader }
    }

    /// The path as the user would write it, or `-` for standard input.
    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Path(path) => path.to_string_lossy(),
            Self::Stdin => "-".into(),
            Self::Bytes { name, .. } | Self::Reader { name, .. } => name.into(),
        }
    }

    /// The bytes of the input, with nothing decompressed.
    pub(crate) fn raw_content(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Path(path) => Box::new(File::open(path)?),
            Self::Stdin => Box::new(io::stdin().lock()),
            Self::Bytes { content, .. } => Box::new(&content[..]),
            Self::Reader { reader, .. } => {
                lock(&reader.0).take().ok_or_else(|| io::Error::other("it was read before"))?
            }
        })
    }

    /// Calls `read` with the content, its size if that is known, and its budget.
    pub(super) fn open(
        &self,
        allowance: Allowance,
        read: impl FnOnce(&mut dyn BufRead, Option<u64>, &Budget) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let cannot_open = |error| InputError::from_os("open the file", &error);
        let file;
        let (reader, seekable): (Box<dyn Read>, _) = if let Self::Path(path) = self {
            file = File::open(path).map_err(cannot_open)?;
            (Box::new(&file), Some(&file))
        } else {
            (self.raw_content().map_err(cannot_open)?, None)
        };
        let budget = Budget::new(allowance, seekable);
        let mut stream = Stream::new(Raw { reader, taken: &budget.taken });
        let size = match self {
            Self::Bytes { content, .. } => Some(content.len() as u64),
            _ => stream.short_len().or_else(|| Some(budget.regular_file()?.1)),
        };
        log::debug!("opened {:?}", self.name());
        read(&mut stream, size, &budget)?;
        stream.check()
    }
}
