//! Where npm would download a package.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use url::Url;

use crate::ecosystem::download::{
    Address, Configured, Registries, directory_url, offline, read_settings,
};
use crate::fetch::download::{
    Access, Client, DownloadError, Patience, Question, basic_authorization, variable,
};
use crate::lock::{Entry, LockedFile, Source};

const PROGRAMS: &[&str] = if cfg!(windows) { &["npm.cmd", "npm"] } else { &["npm"] };
/// With `--global`, npm looks for no project in the directories above.
const LIST: [&str; 6] =
    ["config", "list", "--json", "--global", "--logs-max=0", "--no-update-notifier"];

/// The items of a list have a line each.
type Settings = HashMap<String, String>;

struct Npm {
    settings: Settings,
    /// The registry of an npm that has no settings.
    default: Option<Url>,
}

pub fn configure(_: Option<&Path>, patience: Patience) -> Configured {
    let settings = user_settings(patience)?;
    let get = |key: &str| {
        settings.get(key).filter(|value| !["", "null", "false"].contains(&value.as_str()))
    };
    if get("offline").is_some() {
        return Err(offline("npm"));
    }
    let mut access = Access::default();
    access.proxy = get("https-proxy").or(get("proxy")).cloned();
    access.no_proxy = get("noproxy").map(|hosts| hosts.replace('\n', ","));
    access.certificates = get("ca").cloned().unwrap_or_default();
    let files = get("cafile").cloned().into_iter().chain(variable("NODE_EXTRA_CA_CERTS"));
    // npm goes on without a file that is not there.
    access.certificate_files.extend(files.map(PathBuf::from).filter(|path| path.exists()));
    for (key, value) in &settings {
        if (key == "registry" || key.ends_with(":registry"))
            && let Ok(url) = Url::parse(value)
        {
            access.add_registry(&url);
        }
        // Such a key is `//HOST/PATH/:NAME`, for either scheme.
        let Some((place, name)) = key.rsplit_once(':').filter(|_| key.starts_with("//")) else {
            continue;
        };
        if ["_authToken", "_auth", "_password"].contains(&name)
            && let Some(authorization) = authorization(|name| get(&format!("{place}:{name}")))
        {
            let urls = ["https:", "http:"].map(|scheme| Url::parse(&format!("{scheme}{place}")));
            for url in urls.into_iter().flatten() {
                access.add_credentials(url, authorization.clone());
            }
        }
    }
    // These two files are not there, since npm runs in an empty directory.
    let args = [&LIST[..], &["--userconfig=no-user", "--globalconfig=no-global"]].concat();
    let unconfigured = ask(&args, &[("npm_config_registry", None)], patience)?;
    let default = unconfigured.get("registry").and_then(|url| url.parse().ok());
    Ok((Box::new(Npm { settings, default }), access))
}

fn authorization<'a>(get: impl Fn(&str) -> Option<&'a String>) -> Option<String> {
    let bearer = get("_authToken").map(|token| format!("Bearer {token}"));
    bearer.or(get("_auth").map(|pair| format!("Basic {pair}"))).or_else(|| {
        let password = BASE64_STANDARD.decode(get("_password")?).ok()?;
        Some(basic_authorization(get("username")?, &String::from_utf8_lossy(&password)))
    })
}

impl Registries for Npm {
    fn addresses(&self, entry: &Entry, files: &[&LockedFile], _: &Client) -> Vec<Address> {
        let resolved = if let Source::Registry(url) = &entry.source { &**url } else { "" };
        let address = |file: &&LockedFile| match file.url.as_deref().unwrap_or(resolved).parse() {
            Ok(url) => self.mirrored(url),
            Err(_) => self.usual_address(entry),
        };
        files.iter().map(address).collect()
    }
}

impl Npm {
    fn registry(&self, key: &str) -> Address {
        let url = self.settings.get(key).or(self.settings.get("registry"));
        directory_url(url.ok_or(DownloadError::NoInstaller("npm"))?)
    }

    fn usual_address(&self, Entry { name, version, .. }: &Entry) -> Address {
        let (scope, base) = name.split_once('/').unwrap_or(("", name));
        let registry = self.registry(&format!("{scope}:registry"))?;
        let version = version.split('+').next().unwrap_or_default();
        registry.join(&format!("./{name}/-/{base}-{version}.tgz")).map_err(|_| DownloadError::NoUrl)
    }

    /// In a lock file, the default registry stands for whichever the user has.
    fn mirrored(&self, url: Url) -> Address {
        let is_replaced = match self.settings.get("replace-registry-host").map(String::as_str) {
            None | Some("npmjs") => {
                self.default.as_ref().is_some_and(|own| own.host() == url.host())
            }
            Some("always") => true,
            Some(host) => url.host_str() == Some(host),
        };
        if !is_replaced {
            return Ok(url);
        }
        let registry = self.registry("registry")?;
        let path =
            url.path().strip_prefix(registry.path()).unwrap_or(url.path().trim_start_matches('/'));
        registry.join(&format!("./{path}")).map_err(|_| DownloadError::NoUrl)
    }
}

/// npm prints no secret, so its files and variables are read too. Without npm, they are all there is.
fn user_settings(patience: Patience) -> Result<Settings, DownloadError> {
    let mut settings = ask(&LIST, &[], patience)?;
    let variables = Settings::from_iter(std::env::vars_os().filter_map(|(name, value)| {
        let (prefix, key) = name.to_str()?.split_at_checked("npm_config_".len())?;
        let key =
            if key.starts_with("//") { key.into() } else { key.to_lowercase().replace('_', "-") };
        let is_setting = prefix.eq_ignore_ascii_case("npm_config_") && !value.is_empty();
        is_setting.then_some((key, value.into_string().ok()?))
    }));
    let path = |key| settings.get(key).or(variables.get(key)).map(PathBuf::from);
    let user = path("userconfig").or_else(|| Some(std::env::home_dir()?.join(".npmrc")));
    // npm has made this path absolute.
    let cafile = settings.remove_entry("cafile");
    for file in [settings.get("globalconfig").map(PathBuf::from), user].into_iter().flatten() {
        settings.extend(read_npmrc(&read_settings(&file)?));
    }
    settings.extend(variables.into_iter().chain(cafile));
    Ok(settings)
}

fn ask(
    args: &[&str],
    environment: &[(&str, Option<&str>)],
    patience: Patience,
) -> Result<Settings, DownloadError> {
    let Some(answer) = (Question { programs: PROGRAMS, args, environment }).ask(patience)? else {
        return Ok(Settings::new());
    };
    let all: HashMap<String, Value> = serde_json::from_str(&answer)
        .map_err(|_| DownloadError::Settings("`npm config list --json` prints no JSON".into()))?;
    Ok(all.into_iter().filter_map(|(key, value)| Some((key, value.as_str()?.into()))).collect())
}

fn read_npmrc(text: &str) -> Settings {
    let mut settings = Settings::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        let (key, value) = line.split_once('=').unwrap_or((line, "true"));
        let [key, value] = [key, value].map(|text| with_variables(&unquoted(text.trim())));
        match key.strip_suffix("[]") {
            Some(list) => *settings.entry(list.into()).or_default() += &format!("{value}\n"),
            None => drop(settings.insert(key, value)),
        }
    }
    settings
}

fn unquoted(text: &str) -> String {
    let in_single_quotes = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let before_comment = text.split(['#', ';']).next().unwrap_or_default().trim_end();
    serde_json::from_str(text).unwrap_or_else(|_| in_single_quotes.unwrap_or(before_comment).into())
}

/// Replaces each `${NAME}` and `${NAME?}`.
fn with_variables(mut text: &str) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        expanded += before;
        expanded.extend(variable(name.trim_end_matches('?')));
        text = after;
    }
    expanded + text
}
