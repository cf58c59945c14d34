//! Where a request may go, and which credentials go with it.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use url::Url;

/// What the user has configured for one installer. It holds secrets, and so is not `Debug`.
#[derive(Default)]
pub struct Access {
    /// In place of the one that the environment names.
    pub proxy: Option<String>,
    /// Hosts that no proxy serves, with commas between them, in place of `NO_PROXY`.
    pub no_proxy: Option<String>,
    /// PEM files, or directories of them, to trust beside the platform's certificates.
    pub certificate_files: Vec<PathBuf>,
    /// The same, as text.
    pub certificates: String,
    registries: Vec<Url>,
    /// The value of `Authorization` for all at or below a URL.
    credentials: Vec<(Url, String)>,
}

impl Access {
    /// Allows the server of `url`, whatever its scheme and host. A password in it is for that server.
    pub fn add_registry(&mut self, url: &Url) {
        if let Some(authorization) = authorization_in(url) {
            self.add_server_credentials(url, &authorization);
        }
        self.registries.push(url.clone());
    }

    /// For all of the server of `index`, whose files may lie anywhere on it. Of several registries
    /// there, a request gets the credentials of the one that shares the most of its path.
    pub fn add_server_credentials(&mut self, index: &Url, authorization: &str) {
        for (end, _) in index.path().match_indices('/') {
            let mut directory = index.clone();
            directory.set_path(&index.path()[..=end]);
            self.add_credentials(directory, authorization.into());
        }
    }

    pub fn add_credentials(&mut self, below: Url, authorization: String) {
        self.credentials.push((below, authorization));
    }

    /// Each server that may be asked on `host`. Credentials that name only a host are for these.
    pub fn servers_on(&self, host: &str) -> Vec<Url> {
        let configured = self.registries.iter().filter(|url| url.host_str() == Some(host));
        let roots = configured.filter_map(|url| url.join("/").ok());
        roots.chain(Url::parse(&format!("https://{host}/")).ok()).collect()
    }

    /// A stranger's URL must not reach this machine or its network. A name that leads there anyway
    /// gets no request, since nothing there has a certificate for it.
    pub(super) fn allows(&self, url: &Url) -> bool {
        let name = url.domain().unwrap_or_default().trim_end_matches('.');
        let is_named = name.contains('.') && !name.ends_with(".localhost");
        match url.scheme() {
            "https" if is_named => true,
            "https" | "http" => self.registries.iter().any(|own| own.origin() == url.origin()),
            _ => false,
        }
    }

    /// The credentials in `url` itself, or else those with the longest path that holds it.
    pub(super) fn authorization(&self, url: &Url) -> Option<String> {
        let holds = |below: &Url| {
            let rest = url.path().strip_prefix(below.path().trim_end_matches('/'));
            below.origin() == url.origin()
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let fitting = self.credentials.iter().rev().filter(|(below, _)| holds(below));
        let nearest = fitting.max_by_key(|(below, _)| below.path().len());
        authorization_in(url).or_else(|| nearest.map(|(_, authorization)| authorization.clone()))
    }
}

pub fn basic_authorization(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

fn authorization_in(url: &Url) -> Option<String> {
    let [user, password] = [url.username(), url.password().unwrap_or_default()]
        .map(|text| percent_decode_str(text).decode_utf8_lossy());
    (!user.is_empty() || !password.is_empty()).then(|| basic_authorization(&user, &password))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn only_https_to_a_name_is_allowed_unless_configured() {
        let mut access = Access::default();
        access.add_registry(&url("http://mirror:8080/npm/"));
        for allowed in ["https://example.org/a", "https://example.org:8443", "http://mirror:8080/a"]
        {
            assert!(access.allows(&url(allowed)), "{allowed}");
        }
        let refused = "http://example.org/ ftp://example.org/ file:///a https://192.0.2.1/ \
            https://0xc0000201/ https://[2001:db8::1]/ https://localhost/ https://localhost./ \
            https://a.localhost/ https://example.org@192.0.2.1/ http://mirror/ https://mirror:8080/";
        for refused in refused.split_whitespace() {
            assert!(!access.allows(&url(refused)), "{refused}");
        }
    }

    #[test]
    fn credentials_are_for_one_server_and_path() {
        let mut access = Access::default();
        access.add_credentials(url("https://example.org/a/"), "outer".into());
        access.add_credentials(url("https://example.org/a/b"), "inner".into());
        for (address, expected) in [
            ("https://example.org/a/bc", Some("outer")),
            ("https://example.org/a/b/c", Some("inner")),
            ("https://example.org/a/../c", None),
            ("https://example.org/ab", None),
            ("http://example.org/a/c", None),
            ("https://example.org:8443/a/c", None),
            ("https://www.example.org/a/c", None),
        ] {
            assert_eq!(access.authorization(&url(address)).as_deref(), expected, "{address}");
        }
    }
}
