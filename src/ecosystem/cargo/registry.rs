//! Where Cargo would download a crate: the `config.json` of its index says.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use crates_index::IndexConfig;
use toml::{Table, Value};
use url::Url;

use crate::ecosystem::download::{
    Address, Configured, Registries, directory_url, offline, read_settings,
};
use crate::fetch::download::{Access, Client, DownloadError, Patience, variable};
use crate::lock::{Entry, LockedFile, Source};
use crate::parallel::lock;

/// What Cargo's settings call the default registry.
const DEFAULT_SOURCE: &str = "crates-io";

struct Cargo {
    settings: Settings,
    /// For each source of a lock file, once it was asked.
    indexes: Mutex<HashMap<String, Result<IndexConfig, DownloadError>>>,
}

/// A file in Cargo's home, and the variables that override it.
struct Settings(Table);

pub fn configure(home: Option<&Path>, _: Patience) -> Configured {
    let (settings, credentials) =
        (Settings::read(home, "config")?, Settings::read(home, "credentials")?);
    if settings.get(&["net", "offline"]).is_some_and(|value| value == "true") {
        return Err(offline("Cargo"));
    }
    let mut access = Access::default();
    access.proxy = settings.get(&["http", "proxy"]).filter(|proxy| !proxy.is_empty());
    // A relative path starts beside the directory that has the file.
    let base = home.and_then(Path::parent).unwrap_or(Path::new(""));
    access.certificate_files.extend(settings.get(&["http", "cainfo"]).map(|path| base.join(path)));
    for name in settings.names() {
        let Some(index) = settings.index_of(&name).and_then(|index| sparse_url(&index).ok()) else {
            continue;
        };
        access.add_registry(&index);
        let key = ["registries", &name, "token"];
        if let Some(token) = credentials.get(&key).or_else(|| settings.get(&key)) {
            access.add_server_credentials(&index, &token);
        }
    }
    Ok((Box::new(Cargo { settings, indexes: Mutex::default() }), access))
}

impl Registries for Cargo {
    fn addresses(&self, entry: &Entry, files: &[&LockedFile], client: &Client) -> Vec<Address> {
        let source = if let Source::Registry(source) = &entry.source { &**source } else { "" };
        let index = lock(&self.indexes)
            .entry(source.into())
            .or_insert_with(|| self.ask_index(source, client))
            .clone();
        let address = |file: &&LockedFile| {
            let hex = file.checksum.as_ref().map_or("", |checksum| &checksum.hex);
            let checksum = gix::ObjectId::from_hex(hex.as_bytes()).ok();
            let checksum = checksum.and_then(|id| <[u8; 32]>::try_from(id.as_bytes()).ok());
            let index = index.as_ref().map_err(Clone::clone)?;
            let url = checksum.and_then(|checksum| {
                index.download_url_with_checksum(&entry.name, &entry.version, &checksum)
            });
            url.and_then(|url| url.parse().ok()).ok_or(DownloadError::NoUrl)
        };
        files.iter().map(address).collect()
    }
}

impl Cargo {
    fn ask_index(&self, source: &str, client: &Client) -> Result<IndexConfig, DownloadError> {
        let index =
            self.settings.replacement(source.strip_prefix("registry+").unwrap_or(source))?;
        let url = sparse_url(&index)?.join("config.json").map_err(|_| DownloadError::NoUrl)?;
        let (page, _) = client.page(&url, "*/*")?;
        serde_json::from_str(&page).map_err(|_| DownloadError::NotListed((&url).into()))
    }
}

impl Settings {
    /// Cargo prefers the name without `.toml`.
    fn read(home: Option<&Path>, name: &str) -> Result<Self, DownloadError> {
        let paths =
            home.into_iter().flat_map(|home| [home.join(name), home.join(format!("{name}.toml"))]);
        let Some(path) = paths.into_iter().find(|path| path.is_file()) else {
            return Ok(Self(Table::new()));
        };
        // The parser's message quotes the line, which may have a token.
        let invalid = |_| DownloadError::Settings(format!("{} is not TOML", path.display()));
        read_settings(&path)?.parse().map(Self).map_err(invalid)
    }

    fn get(&self, key: &[&str]) -> Option<String> {
        let name = format!("CARGO_{}", key.join("_").replace('-', "_").to_ascii_uppercase());
        variable(&name).or_else(|| {
            let (first, rest) = key.split_first()?;
            match rest.iter().try_fold(self.0.get(*first)?, |value, key| value.get(key))? {
                Value::String(text) => Some(text.clone()),
                other => other.as_bool().map(|flag| flag.to_string()),
            }
        })
    }

    /// Of all sources and registries.
    fn names(&self) -> Vec<String> {
        let tables = ["source", "registries"].map(|key| self.0.get(key)?.as_table());
        let in_variables = std::env::vars_os().filter_map(|(name, _)| {
            let name = name.to_str()?.strip_prefix("CARGO_REGISTRIES_")?.strip_suffix("_INDEX")?;
            Some(name.to_ascii_lowercase())
        });
        tables.into_iter().flatten().flat_map(Table::keys).cloned().chain(in_variables).collect()
    }

    fn index_of(&self, name: &str) -> Option<String> {
        if name == DEFAULT_SOURCE {
            return Some(crates_index::git::URL.into());
        }
        self.get(&["source", name, "registry"]).or_else(|| self.get(&["registries", name, "index"]))
    }

    /// The index at the end of the chain of `replace-with` that starts at `index`.
    fn replacement(&self, index: &str) -> Result<String, DownloadError> {
        let names = [vec![DEFAULT_SOURCE.into()], self.names()].concat();
        let next = |name: &String| self.get(&["source", name, "replace-with"]);
        let is_index = |name: &&String| {
            self.index_of(name)
                .is_some_and(|own| own.trim_end_matches('/') == index.trim_end_matches('/'))
        };
        let Some(first) = names.iter().filter(is_index).find_map(next) else {
            return Ok(index.into());
        };
        let mut chain = std::iter::successors(Some(first), next).take(names.len());
        chain.find(|name| next(name).is_none()).and_then(|last| self.index_of(&last)).ok_or_else(
            || {
                DownloadError::Settings(
                    "Cargo is configured to replace its registry with what is none".into(),
                )
            },
        )
    }
}

fn sparse_url(index: &str) -> Result<Url, DownloadError> {
    // A lock file names the default registry by its old index in Git.
    let index = if index == crates_index::git::URL { crates_index::sparse::URL } else { index };
    let in_git =
        || DownloadError::Settings("its registry's index is in Git; run `cargo fetch`".into());
    directory_url(index.strip_prefix("sparse+").ok_or_else(in_git)?)
}
