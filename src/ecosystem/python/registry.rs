//! Where pip would download a file: the project's page on an index links to it (PEP 503).

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Url;

use super::names::normal_name;
use crate::ecosystem::download::{
    Address, Configured, Registries, directory_url, offline, read_settings,
};
use crate::fetch::download::{
    Access, Client, DownloadError, Patience, Question, basic_authorization, variable,
};
use crate::lock::{Checksum, Entry, LockedFile, Source};

const PROGRAMS: &[&str] = &["pip", "pip3"];

struct Pip {
    /// The index of a pip that has no settings.
    default: Option<Url>,
    /// The user's `index-url`, if that is another.
    mirror: Option<Url>,
    extra: Vec<Url>,
}

/// The files that one index has of a project.
struct Page {
    url: Url,
    by_checksum: HashMap<Checksum, Url>,
    by_name: HashMap<String, Url>,
}

pub fn configure(_: Option<&Path>, patience: Patience) -> Configured {
    let list = Question { programs: PROGRAMS, args: &["config", "list"], environment: &[] };
    let list = list.ask(patience)?.unwrap_or_default();
    let get = |key: &str| setting(&list, key);
    let is_on = |value: String| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
    if get("no-index").is_some_and(is_on) {
        return Err(offline("pip"));
    }
    let default = default_index(patience)?;
    let mirror = get("index-url").map(|url| directory_url(&url)).transpose()?;
    let mirror = mirror.filter(|mirror| Some(mirror) != default.as_ref());
    let extra = get("extra-index-url").unwrap_or_default();
    let extra = extra.split_whitespace().map(directory_url).collect::<Result<Vec<_>, _>>()?;

    let mut access = Access::default();
    access.proxy = get("proxy");
    let bundle = get("cert").or(variable("REQUESTS_CA_BUNDLE")).or(variable("CURL_CA_BUNDLE"));
    access.certificate_files.extend(bundle.map(PathBuf::from));
    mirror.iter().chain(&extra).for_each(|index| access.add_registry(index));
    let netrc =
        variable("NETRC").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".netrc")));
    add_netrc(&netrc.and_then(|path| read_settings(&path).ok()).unwrap_or_default(), &mut access);
    Ok((Box::new(Pip { default, mirror, extra }), access))
}

/// `list` has lines such as `global.index-url='URL'`.
fn setting(list: &str, key: &str) -> Option<String> {
    let listed = |section| {
        let start = format!("{section}.{key}=");
        let value = list.lines().find_map(|line| line.strip_prefix(&start))?;
        let parts =
            value.trim_matches(['\'', '"']).split(r"\\").map(|part| part.replace(r"\n", " "));
        Some(Vec::from_iter(parts).join(r"\").trim().to_owned()).filter(|value| !value.is_empty())
    };
    variable(&format!("PIP_{}", key.replace('-', "_").to_ascii_uppercase()))
        .or_else(|| ["install", "download", "global"].into_iter().find_map(listed))
}

/// pip names it only in its help.
fn default_index(patience: Patience) -> Result<Option<Url>, DownloadError> {
    let no_file = if cfg!(windows) { "nul" } else { "/dev/null" };
    let environment = &[
        ("PIP_CONFIG_FILE", Some(no_file)),
        ("PIP_INDEX_URL", None),
        ("PIP_PYPI_URL", None),
        // Or it may break the line within the URL.
        ("COLUMNS", Some("1000")),
    ];
    let help = Question { programs: PROGRAMS, args: &["download", "--help"], environment };
    Ok(help.ask(patience)?.and_then(|help| {
        let (_, rest) = help.split_once("--index-url <")?.1.split_once("(default")?;
        directory_url(rest.split_once(')')?.0.trim_start_matches(':').trim()).ok()
    }))
}

/// A `default` entry would go to any host that a lock file names, and is left out.
fn add_netrc(text: &str, access: &mut Access) {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words =
        Vec::from_iter(lines.flat_map(str::split_whitespace).take_while(|word| *word != "default"));
    for machine in words.split(|word| *word == "machine") {
        let Some((host, pairs)) = machine.split_first() else { continue };
        let get =
            |key| Some(pairs.chunks_exact(2).find(|pair| pair[0] == key)?[1].trim_matches('"'));
        let Some(password) = get("password") else { continue };
        for server in access.servers_on(host) {
            access.add_credentials(
                server,
                basic_authorization(get("login").unwrap_or_default(), password),
            );
        }
    }
}

impl Registries for Pip {
    fn addresses(&self, entry: &Entry, files: &[&LockedFile], client: &Client) -> Vec<Address> {
        let named = match &entry.source {
            Source::Registry(index) => directory_url(index).ok(),
            _ => None,
        };
        let own = named.as_ref().filter(|index| Some(*index) != self.default.as_ref());
        let indexes = match own {
            Some(index) => vec![index],
            None => self
                .mirror
                .as_ref()
                .or(self.default.as_ref())
                .into_iter()
                .chain(&self.extra)
                .collect(),
        };
        let pages = Vec::from_iter(indexes.into_iter().map(|index| (index, OnceCell::new())));
        let look_up = |file: &LockedFile| {
            let mut first_error = None;
            for (index, page) in &pages {
                let page = page.get_or_init(|| Page::get(index, &entry.name, client));
                match page.as_ref().map_err(Clone::clone).and_then(|page| page.link_to(file)) {
                    Ok(url) => return Ok(url),
                    Err(error) => first_error = first_error.or(Some(error)),
                }
            }
            Err(first_error.unwrap_or(DownloadError::NoInstaller("pip")))
        };
        let address = |file: &&LockedFile| {
            let Some(url) = &file.url else { return look_up(file) };
            let locked = url.parse().map_err(|_| DownloadError::NoUrl);
            match (&self.mirror, &named) {
                // With no index named, only the mirror can tell whether the file is one of its own.
                (Some(_), None) => look_up(file).or(locked),
                (Some(_), Some(_)) if own.is_none() => look_up(file),
                _ => locked,
            }
        };
        files.iter().map(address).collect()
    }
}

impl Page {
    fn get(index: &Url, project: &str, client: &Client) -> Result<Self, DownloadError> {
        let url = index.join(&format!("./{}/", normal_name(project)));
        let (html, url) = client.page(&url.map_err(|_| DownloadError::NoUrl)?, "text/html")?;
        let (mut by_checksum, mut by_name) = (HashMap::new(), HashMap::new());
        let base = html.split_once("<base ").and_then(|(_, rest)| links(rest).next());
        let base = base.and_then(|base| url.join(&base).ok()).unwrap_or(url.clone());
        for link in links(&html).filter_map(|link| base.join(&link).ok()) {
            let hash = link.fragment().and_then(|fragment| fragment.split_once('='));
            let checksum = hash.and_then(|(algorithm, hex)| Checksum::from_hex(algorithm, hex));
            by_checksum.extend(checksum.map(|checksum| (checksum, link.clone())));
            let name = link.path().rsplit('/').next().unwrap_or_default();
            by_name.insert(percent_decode_str(name).decode_utf8_lossy().into_owned(), link);
        }
        Ok(Self { url, by_checksum, by_name })
    }

    fn link_to(&self, file: &LockedFile) -> Address {
        let by_checksum =
            file.checksum.as_ref().and_then(|checksum| self.by_checksum.get(checksum));
        let link = by_checksum.or_else(|| self.by_name.get(file.name.as_ref()?));
        link.cloned().ok_or_else(|| match &file.checksum {
            Some(checksum) if file.name.is_none() && !self.has_hashes_like(checksum) => {
                DownloadError::NoHashes((&self.url).into(), checksum.algorithm.name())
            }
            _ => DownloadError::NotListed((&self.url).into()),
        })
    }

    fn has_hashes_like(&self, checksum: &Checksum) -> bool {
        self.by_checksum.keys().any(|listed| listed.algorithm == checksum.algorithm)
    }
}

/// A link that this misreads only leads to no file, or to one with another checksum.
fn links(html: &str) -> impl Iterator<Item = String> {
    html.split("href=").skip(1).filter_map(|rest| {
        let link = match rest.strip_prefix(['"', '\'']) {
            Some(quoted) => quoted.split(&rest[..1]).next()?,
            None => rest.split(['>', ' ', '\n']).next()?,
        };
        Some(quick_xml::escape::unescape(link).unwrap_or(link.into()).into_owned())
    })
}
