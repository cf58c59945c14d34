//! How a request gets to its server: through which proxy, and trusting which certificates.

use std::path::PathBuf;
use std::sync::Arc;

use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};
use url::Url;

use super::Patience;
use super::access::Access;
use super::error::DownloadError;
use super::installer::variable;

/// An agent has one proxy, and keeps its connections open for the next request.
pub struct Routes {
    direct: Agent,
    http: Agent,
    https: Agent,
    no_proxy: String,
}

impl Routes {
    pub fn new(access: &Access, patience: Patience) -> Result<Self, DownloadError> {
        #[allow(
            deprecated,
            reason = "the other provider is slow to build, and files have checksums"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider)
            .root_certs(roots(access)?)
            .build();
        let agent = |proxy| {
            let silence = Some(patience.silence);
            let config = Agent::config_builder()
                .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
                .tls_config(tls.clone())
                .proxy(proxy)
                // The client looks at each status, and at where each redirect leads.
                .http_status_as_error(false)
                .max_redirects(0)
                .max_idle_connections(32)
                .max_idle_connections_per_host(8)
                .timeout_resolve(silence)
                .timeout_connect(silence)
                .timeout_per_read(silence)
                .timeout_per_write(silence)
                .timeout_global(Some(patience.in_all()));
            config.build().new_agent()
        };
        let proxy = |name| {
            let address = access.proxy.clone().or(in_any_case(name)).or(in_any_case("all_proxy"));
            let invalid = |_| DownloadError::Settings("the address of your proxy is no URL".into());
            address.map(|address| Proxy::new(&address).map_err(invalid)).transpose()
        };
        Ok(Self {
            direct: agent(None),
            http: agent(proxy("http_proxy")?),
            https: agent(proxy("https_proxy")?),
            no_proxy: access.no_proxy.clone().or(in_any_case("no_proxy")).unwrap_or_default(),
        })
    }

    pub fn to(&self, url: &Url) -> &Agent {
        let host = format!(".{}", url.host_str().unwrap_or_default());
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let is_exempt = self.no_proxy.split([',', ' ']).any(|name| {
            let suffix = format!(".{}", name.trim_start_matches(['*', '.']).to_ascii_lowercase());
            name == "*" || host.ends_with(&suffix) || with_port.ends_with(&suffix)
        });
        match url.scheme() {
            _ if is_exempt => &self.direct,
            "http" => &self.http,
            _ => &self.https,
        }
    }
}

fn in_any_case(name: &str) -> Option<String> {
    variable(name).or_else(|| variable(&name.to_ascii_uppercase()))
}

fn roots(access: &Access) -> Result<RootCerts, DownloadError> {
    if access.certificate_files.is_empty() && access.certificates.is_empty() {
        return Ok(RootCerts::PlatformVerifier);
    }
    let mut found = rustls_native_certs::load_native_certs().certs;
    for path in access.certificate_files.iter().map(PathBuf::as_path) {
        let (file, directory) = if path.is_dir() { (None, Some(path)) } else { (Some(path), None) };
        let own = rustls_native_certs::load_certs_from_paths(file, directory).certs;
        if own.is_empty() {
            return Err(DownloadError::Settings(format!("{} has no certificate", path.display())));
        }
        found.extend(own);
    }
    let inline = parse_pem(access.certificates.as_bytes()).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    let found = found.iter().map(|der| Certificate::from_der(der).to_owned());
    Ok(RootCerts::new_with_certs(&Vec::from_iter(found.chain(inline))))
}
