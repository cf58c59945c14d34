//! Asks a module's own host for its repository, which that names in a `go-import` tag.

use std::collections::{BTreeMap, BTreeSet};

use quick_xml::events::Event;
use url::Url;

use super::REGISTRY;
use crate::clones::RepoUrl;
use crate::fetch::download::{Access, Client, DownloadError, Patience, variable};
use crate::lock::Entry;
use crate::parallel::map_on_threads;

/// Asking waits on servers more than on cores.
const AT_A_TIME: usize = 8;

/// The content of one tag.
#[derive(PartialEq)]
struct Import {
    /// The path that the repository's top stands for.
    root: String,
    repository: String,
}

/// Gives each of `entries` that is a Go module without a repository the one that its host names.
pub fn ask_for_repositories(entries: &mut [&mut Entry], patience: Patience) {
    let lacks_one = |entry: &Entry| {
        entry.registry.prefix == REGISTRY.prefix
            && entry.pin.as_ref().is_some_and(|pin| pin.repository.is_none())
    };
    let modules = entries.iter().filter(|entry| lacks_one(entry)).map(|entry| entry.name.clone());
    let modules = Vec::from_iter(BTreeSet::from_iter(modules));
    if modules.is_empty() {
        return;
    }
    let client = match variable("GOPROXY").as_deref() {
        Some("off") => Err(crate::ecosystem::download::offline("Go")),
        _ => Client::new(Access::default(), patience),
    };
    let answers = map_on_threads(AT_A_TIME, &modules, |module| {
        repository_of(module, client.as_ref().map_err(DownloadError::to_string)?)
    });
    let answers = BTreeMap::from_iter(modules.into_iter().zip(answers));
    for entry in entries.iter_mut().filter(|entry| lacks_one(entry)) {
        let (Some(pin), Some(answer)) = (&mut entry.pin, answers.get(&entry.name)) else {
            continue;
        };
        pin.repository = answer.as_ref().ok().map(RepoUrl::to_string);
        let why = answer.as_ref().err();
        pin.why_no_repository =
            why.map(|why| format!("its host has not named its repository: {why}"));
    }
}

fn repository_of(module: &str, client: &Client) -> Result<RepoUrl, String> {
    let import = ask(module, module, client)?;
    // Whoever has one page of a host must not speak for all of it.
    if import.root != module && ask(&import.root, module, client)? != import {
        return Err("the `go-import` tags of its page and of its root disagree".into());
    }
    let url = import.repository.contains("://").then(|| RepoUrl::parse(&import.repository));
    url.flatten().ok_or("its `go-import` tag names no repository on a named host".into())
}

/// What the page of `path` says of `module`.
fn ask(path: &str, module: &str, client: &Client) -> Result<Import, String> {
    let url = Url::parse(&format!("https://{path}?go-get=1")).map_err(|_| DownloadError::NoUrl);
    let (page, _) =
        url.and_then(|url| client.page(&url, "text/html")).map_err(|error| error.to_string())?;
    let holds_module = |import: &Import| {
        module
            .strip_prefix(&import.root)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mut imports = imports_in(&page).into_iter().filter(holds_module);
    match (imports.next(), imports.next()) {
        (Some(import), None) => Ok(import),
        (None, _) => Err("its page has no `go-import` tag with a Git repository".into()),
        (Some(_), Some(_)) => Err("its page has several `go-import` tags for it".into()),
    }
}

/// Like Go, this reads the page as lenient XML, and only its head.
fn imports_in(page: &str) -> Vec<Import> {
    let mut reader = quick_xml::Reader::from_str(page);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) =
        (false, true, true);
    let mut imports = Vec::new();
    loop {
        let tag = match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => tag,
            Ok(Event::End(tag)) if tag.name().0.eq_ignore_ascii_case("head") => return imports,
            Ok(Event::Eof) | Err(_) => return imports,
            Ok(_) => continue,
        };
        let value = |name: &str| {
            let mut attributes = tag.html_attributes().flatten();
            attributes.find(|one| one.key.0.eq_ignore_ascii_case(name)).map(|one| one.value)
        };
        if tag.name().0.eq_ignore_ascii_case("body") {
            return imports;
        } else if tag.name().0.eq_ignore_ascii_case("meta")
            && value("name").as_deref() == Some("go-import")
            && let Some(content) = value("content")
            && let [root, "git", repository, ..] = Vec::from_iter(content.split_whitespace())[..]
        {
            imports.push(Import { root: root.into(), repository: repository.into() });
        }
    }
}
