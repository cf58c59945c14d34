//! Why a file could not be downloaded.
//!
//! These go into reports. Any other part of a URL may hold a token, so they name only its host.

use url::Url;

use crate::text::byte_size;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DownloadError {
    #[error("its address is no URL")]
    NoUrl,
    #[error("{0} is not https to a named host, and your installer is not configured for it")]
    Refused(Server),
    #[error("{0} answers with status {1}")]
    Status(Server, u16),
    #[error("{0} redirects without end")]
    EndlessRedirects(Server),
    #[error("cannot reach {0}: {1}")]
    Unreachable(Server, String),
    #[error("{0} broke off")]
    Cut(Server),
    #[error("{0} took too long; --fetch-timeout gives it longer")]
    TimedOut(Server),
    #[error("{0} sends more than {limit}, which is the limit", limit = byte_size(*.1))]
    TooLarge(Server, u64),
    #[error("{0} has failed too often in this run")]
    GivenUp(Server),
    #[error("the index at {0} does not list it")]
    NotListed(Server),
    #[error("the index at {0} gives no {1} of its files, and the lock file has no name for it")]
    NoHashes(Server, &'static str),
    #[error("{0} sends a web page in its place, as for a sign-in")]
    WebPage(Server),
    #[error("{0} is not installed, and only that knows the registry")]
    NoInstaller(&'static str),
    /// What is wrong with the user's configuration. It quotes no value.
    #[error("{0}")]
    Settings(String),
    #[error("{0}")]
    CannotKeep(String),
    #[error("the run was cancelled")]
    Cancelled,
}

impl DownloadError {
    /// How often a request that fails like this is worth repeating.
    pub(super) fn retries(&self) -> u32 {
        match self {
            Self::Cut(_) | Self::Status(_, 408 | 429 | 500..=599) => 3,
            // Among hundreds of requests one may well hang, but each costs the whole timeout.
            Self::TimedOut(_) | Self::Unreachable(..) => 1,
            _ => 0,
        }
    }
}

/// The scheme, host and port of a URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Server(String);

impl From<&Url> for Server {
    fn from(url: &Url) -> Self {
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        Self(format!("{}://{}{port}", url.scheme(), url.host_str().unwrap_or_default()))
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
