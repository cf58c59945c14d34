//! Downloads files over HTTP. An ecosystem says from where, and `packages` says which.
//!
//! Nothing here trusts a server: a file is kept only once its caller has checked it.

mod access;
mod client;
mod error;
mod installer;
mod route;
mod store;

use std::time::Duration;

pub use self::access::{Access, basic_authorization};
pub use self::client::Client;
pub use self::error::DownloadError;
pub use self::installer::{Question, variable};
pub use self::store::Store;
use crate::parallel::Progress;

/// What ends the wait for a server, or for an installer.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    /// How long it may be silent.
    pub silence: Duration,
    pub progress: &'a Progress,
}

impl Patience<'_> {
    /// How long a server that keeps talking may take over one answer.
    fn in_all(self) -> Duration {
        self.silence.saturating_mul(30)
    }

    fn unless_cancelled(self) -> Result<(), DownloadError> {
        if self.progress.is_cancelled() { Err(DownloadError::Cancelled) } else { Ok(()) }
    }
}
