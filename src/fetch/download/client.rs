//! One GET, with its redirects, its limits and its further attempts.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ureq::Body;
use ureq::http::Response;
use url::Url;

use super::Patience;
use super::access::Access;
use super::error::{DownloadError, Server};
use super::route::Routes;
use crate::parallel::lock;

const MAX_PAGE_SIZE: u64 = 64 << 20;
const MAX_REDIRECTS: usize = 10;
/// It doubles with each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that is down must not cost the whole timeout for each of a thousand files.
const MAX_FAILURES_IN_A_ROW: usize = 16;

/// Makes the requests for one installer, from any thread.
pub struct Client<'a> {
    access: Access,
    routes: Routes,
    patience: Patience<'a>,
    failures_in_a_row: Mutex<HashMap<Server, usize>>,
}

/// Why one attempt failed, and how long its server asks to be left alone.
struct Setback(DownloadError, Duration);

impl From<DownloadError> for Setback {
    fn from(error: DownloadError) -> Self {
        Self(error, Duration::ZERO)
    }
}

impl<'a> Client<'a> {
    pub fn new(access: Access, patience: Patience<'a>) -> Result<Self, DownloadError> {
        let routes = Routes::new(&access, patience)?;
        Ok(Self { access, routes, patience, failures_in_a_row: Mutex::default() })
    }

    /// A page of an index in the media type `accept`, and the URL that its links start from.
    pub fn page(&self, url: &Url, accept: &str) -> Result<(String, Url), DownloadError> {
        self.with_attempts(url, || {
            let (mut page, (body, url)) = (Vec::new(), self.open(url, accept)?);
            self.copy(body, &url, &mut page, MAX_PAGE_SIZE)?;
            Ok((String::from_utf8_lossy(&page).into_owned(), url))
        })
    }

    /// Replaces the content of `file`.
    pub fn save(&self, url: &Url, mut file: &File, limit: u64) -> Result<(), DownloadError> {
        self.with_attempts(url, || {
            let (body, url) = self.open(url, "*/*")?;
            file.set_len(0).and_then(|()| file.rewind()).map_err(cannot_write)?;
            Ok(self.copy(body, &url, &mut file, limit)?)
        })
    }

    fn with_attempts<T>(
        &self,
        url: &Url,
        mut attempt: impl FnMut() -> Result<T, Setback>,
    ) -> Result<T, DownloadError> {
        let server = Server::from(url);
        let failures = lock(&self.failures_in_a_row).get(&server).copied().unwrap_or_default();
        if failures >= MAX_FAILURES_IN_A_ROW {
            return Err(DownloadError::GivenUp(server));
        }
        let mut result = attempt();
        for retries in 0.. {
            match &result {
                Err(Setback(error, asked))
                    if retries < error.retries() && *asked <= self.patience.silence =>
                {
                    log::debug!("trying again, since {error}");
                    self.pause((FIRST_PAUSE * 2u32.pow(retries)).max(*asked))?;
                    result = attempt();
                }
                _ => break,
            }
        }
        let result = result.map_err(|Setback(error, _)| error);
        let is_down = result.as_ref().is_err_and(|error| error.retries() > 0);
        let mut all = lock(&self.failures_in_a_row);
        let failures = all.entry(server).or_default();
        *failures = if is_down { *failures + 1 } else { 0 };
        result
    }

    fn pause(&self, length: Duration) -> Result<(), DownloadError> {
        let start = Instant::now();
        while start.elapsed() < length {
            self.patience.unless_cancelled()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// Follows redirects. Each is a stranger's URL again, and gets only its own credentials.
    fn open(&self, first: &Url, accept: &str) -> Result<(Body, Url), Setback> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.request(&url, accept)?;
            let header = |name| response.headers().get(name)?.to_str().ok();
            match (response.status().as_u16(), header("location")) {
                (200, _) => return Ok((response.into_body(), url)),
                (301..=303 | 307 | 308, Some(location)) => {
                    url = url.join(location).map_err(|_| DownloadError::NoUrl)?;
                }
                (status, _) => {
                    let seconds = header("retry-after").and_then(|text| text.parse().ok());
                    let asked = Duration::from_secs(seconds.unwrap_or_default());
                    return Err(Setback(DownloadError::Status((&url).into(), status), asked));
                }
            }
        }
        Err(DownloadError::EndlessRedirects(first.into()).into())
    }

    fn request(&self, url: &Url, accept: &str) -> Result<Response<Body>, DownloadError> {
        self.patience.unless_cancelled()?;
        if !self.access.allows(url) {
            return Err(DownloadError::Refused(url.into()));
        }
        let mut bare = url.clone();
        let _ = (bare.set_username(""), bare.set_password(None), bare.set_fragment(None));
        let mut request = self.routes.to(url).get(bare.as_str()).header("accept", accept);
        if let Some(authorization) = self.access.authorization(url) {
            request = request.header("authorization", authorization);
        }
        request.call().map_err(|error| cause(url, error))
    }

    fn copy(
        &self,
        body: Body,
        url: &Url,
        out: &mut impl Write,
        limit: u64,
    ) -> Result<(), DownloadError> {
        let too_large = || DownloadError::TooLarge(url.into(), limit);
        if body.content_length().is_some_and(|announced| announced > limit) {
            return Err(too_large());
        }
        let (mut reader, mut buffer, mut left) = (body.into_reader(), vec![0; 64 << 10], limit);
        loop {
            self.patience.unless_cancelled()?;
            let len = reader.read(&mut buffer).map_err(|error| cause(url, error.into()))?;
            if len == 0 {
                return Ok(());
            }
            left = left.checked_sub(len as u64).ok_or_else(too_large)?;
            out.write_all(&buffer[..len]).map_err(cannot_write)?;
        }
    }
}

fn cannot_write(error: io::Error) -> DownloadError {
    DownloadError::CannotKeep(format!("cannot write it under --clones: {error}"))
}

fn cause(url: &Url, error: ureq::Error) -> DownloadError {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
    let server = url.into();
    match error {
        ureq::Error::Timeout(_) => DownloadError::TimedOut(server),
        ureq::Error::Io(error) => match error.kind() {
            TimedOut => DownloadError::TimedOut(server),
            BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => {
                DownloadError::Cut(server)
            }
            _ => DownloadError::Unreachable(server, error.to_string()),
        },
        // Its text has the whole URL.
        ureq::Error::BadUri(_) => DownloadError::NoUrl,
        other => DownloadError::Unreachable(server, other.to_string()),
    }
}
