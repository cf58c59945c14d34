//! What npm, Yarn, pnpm and Bun make of the commit's `package.json` when they publish it.

use serde_json::{Value, json};

use super::json::{Keys, PackageJson};
use super::workspace::Workspace;
use crate::repo::ObjectId;
use crate::source::{CommitFiles, KeyDifference, Unread, differing_keys};

/// npm takes none of these from `publishConfig`, and Yarn and pnpm take them all. A mixture could
/// pair files that no release has paired.
const ENTRY_POINTS: &[&str] = &["bin", "browser", "exports", "imports", "main", "module", "type"];
/// Which of these it replaces depends on the tool and its version.
const OTHER_OVERRIDES: &str =
    "cpu engines es2015 esnext libc os types typesVersions typings umd:main unpkg";
/// pnpm or npm 12 drops these. Installing a package file reads and runs none of them.
const DROPPED_KEYS: &[&str] = &["packageManager", "patchedDependencies", "pnpm"];
const DROPPED_SCRIPTS: &[&str] =
    &["postpack", "postpublish", "prepack", "prepare", "prepublishOnly", "publish"];
const DEPENDENCIES: &[&str] =
    &["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// The commit's manifest as it is published. Where the tools differ, the package's own manifest
/// picks one of their results, but supplies no value that could change what is installed.
pub struct Published<'a> {
    pub value: Value,
    committed: &'a PackageJson,
    claimed: &'a PackageJson,
    has_overrides: bool,
}

impl<'a> Published<'a> {
    pub fn new(committed: &'a PackageJson, claimed: &'a PackageJson) -> Self {
        let [plain, overridden] =
            [false, true].map(|has_overrides| Self::with(committed, claimed, has_overrides));
        std::cmp::min_by_key(plain, overridden, |published| published.differences().len())
    }

    fn with(committed: &'a PackageJson, claimed: &'a PackageJson, has_overrides: bool) -> Self {
        let (mut value, theirs) = (committed.value.clone(), &claimed.value);
        if has_overrides {
            for key in ENTRY_POINTS.iter().copied().chain(OTHER_OVERRIDES.split(' ')) {
                let Some(new) = committed.value["publishConfig"].get(key) else { continue };
                if ENTRY_POINTS.contains(&key) || theirs.get(key) == Some(new) {
                    value[key] = new.clone();
                    drop_if_absent(&mut value["publishConfig"], &theirs["publishConfig"], &[key]);
                }
            }
            if value["publishConfig"] == json!({}) {
                drop_if_absent(&mut value, theirs, &["publishConfig"]);
            }
        }
        drop_if_absent(&mut value, theirs, DROPPED_KEYS);
        if let Some(scripts) = value.get_mut("scripts") {
            drop_if_absent(scripts, &theirs["scripts"], DROPPED_SCRIPTS);
        }
        if let (Some(name), Some(file)) = (value["name"].as_str(), value["bin"].as_str())
            && theirs["bin"].is_object()
        {
            value["bin"] = json!({ name.rsplit('/').next().unwrap_or(name): file });
        }
        if let (Some(short), Some(url)) =
            (value["repository"].as_str(), theirs["repository"]["url"].as_str())
            && location(short) == location(url)
        {
            value["repository"] = json!({ "type": "git", "url": url });
        }
        // These are part of the label, which is checked for all ecosystems alike.
        let is_id = |text: &str| ObjectId::from_hex(text.as_bytes()).is_ok();
        let git_head = theirs["gitHead"].as_str().is_some_and(is_id).then_some("gitHead");
        for key in ["name", "version"].into_iter().chain(git_head) {
            value[key] = theirs[key].clone();
        }
        Self { value, committed, claimed, has_overrides }
    }

    /// Replaces `catalog:`, `workspace:` and `jsr:` ranges, as far as the package has.
    pub fn resolve_ranges(
        &mut self,
        commit: &mut CommitFiles,
        directory: &[u8],
        mut workspace: Option<&mut Workspace>,
    ) -> Result<(), Unread> {
        for &section in DEPENDENCIES {
            let Some(Value::Object(ranges)) = self.value.get_mut(section) else { continue };
            for (name, range) in ranges {
                for protocol in ["catalog:", "workspace:", "jsr:"] {
                    let rest = range.as_str().and_then(|range| range.strip_prefix(protocol));
                    let is_kept = self.claimed.value[section][name] == *range;
                    let Some(rest) = rest.filter(|_| !is_kept) else { continue };
                    let resolved = match (protocol, workspace.as_deref_mut()) {
                        ("jsr:", _) => jsr_range(name, rest),
                        (_, None) => None,
                        ("catalog:", Some(it)) => it.catalog_range(commit, name, rest)?,
                        (_, Some(it)) => it.member_range(commit, directory, name, rest)?,
                    };
                    if let Some(resolved) = resolved {
                        *range = resolved.into();
                    }
                }
            }
        }
        Ok(())
    }

    pub fn differences(&self) -> Vec<KeyDifference> {
        let mut found = differing_keys(&self.claimed.value, &self.value);
        // Node takes the first condition that holds.
        for key in ["exports", "imports"] {
            let overrides = self.committed.keys.get("publishConfig").filter(|_| self.has_overrides);
            let ours = overrides.and_then(|keys| keys.get(key)).or(self.committed.keys.get(key));
            if let (Some(theirs), Some(ours)) = (self.claimed.keys.get(key), ours) {
                compare_order(key, theirs, ours, &mut found);
            }
        }
        found
    }
}

fn drop_if_absent(ours: &mut Value, theirs: &Value, keys: &[&str]) {
    if let Some(ours) = ours.as_object_mut() {
        ours.retain(|key, _| !keys.contains(&key.as_str()) || theirs.get(key).is_some());
    }
}

/// Compares the order of the keys that both have. An added key is a difference of its own, but
/// where it stands matters too, so it counts here unless it comes last.
fn compare_order(key: &str, theirs: &Keys, ours: &Keys, found: &mut Vec<KeyDifference>) {
    let (our_inner, their_inner) = (ours.by_name(), theirs.by_name());
    let (claimed, mut actual) = (theirs.names(), ours.names());
    actual.retain(|name| their_inner.contains_key(name));
    if !claimed.starts_with(&actual) {
        found.push(KeyDifference::new(&format!("{key} (order)"), claimed, ours.names()));
    }
    for name in actual {
        compare_order(&format!("{key}.{name}"), their_inner[name], our_inner[name], found);
    }
}

/// JSR serves `@scope/name` to npm's clients as `@jsr/scope__name`.
fn jsr_range(dependency: &str, range: &str) -> Option<String> {
    let (name, range) = match range.strip_prefix('@') {
        Some(named) => named.split_once('@').unwrap_or((named, "")),
        None => (dependency.strip_prefix('@')?, range),
    };
    let at = if range.is_empty() { "" } else { "@" };
    Some(format!("npm:@jsr/{}{at}{range}", name.replace('/', "__")))
}

/// The host and path of a repository, however npm lets that be spelled.
fn location(url: &str) -> String {
    let url = url.trim_end_matches(".git");
    let full = match url.split_once(':') {
        None => format!("github.com/{url}"),
        Some((host @ ("github" | "gitlab"), path)) => format!("{host}.com/{path}"),
        Some(("bitbucket", path)) => format!("bitbucket.org/{path}"),
        Some((host, path)) => path.strip_prefix("//").map_or(format!("{host}/{path}"), Into::into),
    };
    full.trim_start_matches("git@").into()
}
