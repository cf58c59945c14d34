//! Which files of one directory `npm pack` takes, by `files`, ignore files and its own lists.
//!
//! This is not how Git reads ignore files: case does not matter, and `!` can reach into a directory
//! that is left out.

use std::rc::Rc;

use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::files::{bin_paths, clean};
use super::glob::{Glob, Names};
use super::json::strings;
use crate::repo::Mode;
use crate::source::{CommitFiles, Unread, join};

/// Left out in each directory, unless a later rule takes it back.
const DEFAULTS: &str = "\
    .npmignore .gitignore .npmrc npm-debug.log *.orig .*.swp ._* **/._*/** .DS_Store \
    **/.DS_Store/** {.git,.svn,.hg,CVS} **/{.git,.svn,.hg,CVS}/** /.lock-wscript /.wafpickle-* \
    /build/config.gypi /archived-packages/**";
/// These come after the package's own rules, at its top.
const FIXED: &str = "\
    !/package.json !/{readme,copying,license,licence}{,.*[^~$]} \
    /.git /node_modules .npmrc /package-lock.json /yarn.lock /pnpm-lock.yaml /bun.lockb";

const FIXED_SINCE_12: &str = "/bun.lock /.npm-extension.mjs /.npm-extension.cjs";
const SHRINKWRAP: &str = "npm-shrinkwrap.json";

/// Whose reading of the rules counts.
#[derive(Clone, Copy)]
pub enum Packer<'a> {
    /// Yarn, pnpm and Bun choose much as it does.
    Npm11,
    /// It also leaves out these patches, which the manifest names.
    Npm12 { patches: &'a Value },
}

pub struct Walk {
    /// The package's directory in the commit.
    base: Vec<u8>,
    /// The files that `files` names outright.
    required: Vec<String>,
    top: Rc<Directory>,
    /// By path from `base`. `None` for one that npm does not enter.
    directories: FxHashMap<Vec<u8>, Option<Rc<Directory>>>,
}

struct Directory {
    name: String,
    parent: Option<Rc<Directory>>,
    /// The last that matches decides, and a negated one takes the file.
    rules: Vec<Glob>,
    /// Whether it is taken itself, and not only entered for the sake of something in it. Only then
    /// can its rules take what those above it leave out.
    is_taken: bool,
}

impl Walk {
    /// `inherited` are the ignore files above a member of a workspace. A bundled dependency has
    /// `None`: neither the defaults nor its own ignore file hold at its top.
    pub fn new(
        commit: &mut CommitFiles,
        base: &[u8],
        manifest: &Value,
        inherited: Option<&str>,
        packer: Packer,
    ) -> Result<Self, Unread> {
        let mut rules = Vec::new();
        if let Some(inherited) = inherited {
            rules.extend(DEFAULTS.split(' ').map(Glob::new).chain(parse(inherited)));
        }
        let (mut required, mut last_rules) = (Vec::new(), Vec::new());
        if manifest["files"].is_array() && matches!(packer, Packer::Npm12 { .. }) {
            rules.push(Glob::new("*"));
            rules.extend(strings(&manifest["files"]).into_iter().flat_map(from_the_top));
        } else if manifest["files"].is_array() {
            rules.push(Glob::new("*"));
            for entry in strings(&manifest["files"]) {
                let entry = if entry.starts_with("./") { &entry[1..] } else { entry };
                let entry = format!("{entry}{}", if entry.ends_with("/*") { "*" } else { "" });
                let path = [base, entry.trim_start_matches('!').as_bytes()].concat();
                match is_directory(commit, &path)? {
                    Some(true) => rules.extend(parse(&format!("!{entry}\n!{entry}/**"))),
                    Some(false) => {
                        last_rules.extend(parse(&format!("!{entry}")));
                        required.push(entry.trim_start_matches('/').to_owned());
                    }
                    None => rules.extend(parse(&format!("!{entry}"))),
                }
            }
        } else if inherited.is_some() {
            rules.extend(parse(&ignore_file(commit, base)?));
            // That tool writes an `.npmignore` of the `.gitignore` and these lines.
            let prepack = manifest["scripts"]["prepack"].as_str().unwrap_or_default();
            if prepack.split("&&").any(|command| command.trim().starts_with("npmignore --auto")) {
                rules.extend(parse(&strings(&manifest["publishConfig"]["ignore"]).join("\n")));
            }
        }
        rules.extend(last_rules.into_iter().rev().chain(FIXED.split(' ').map(Glob::new)));
        if let Packer::Npm12 { .. } = packer {
            rules.extend(FIXED_SINCE_12.split(' ').map(Glob::new));
            // Older installers obey it, so a project that asks to ship it is held to that.
            if !strings(&manifest["files"])
                .into_iter()
                .filter_map(clean)
                .any(|path| path == SHRINKWRAP)
            {
                rules.push(Glob::new(&format!("/{SHRINKWRAP}")));
            }
        }
        let entry_points = ["browser", "main"].map(|key| manifest[key].as_str().map(String::from));
        for path in entry_points.into_iter().flatten().chain(bin_paths(commit, base, manifest)?) {
            rules.extend(parse(&format!("!/{path}")));
        }
        if let Packer::Npm12 { patches } = packer {
            let paths = strings(patches).into_iter().filter_map(clean);
            rules.extend(paths.map(|path| Glob::new(&format!("/{path}"))));
        }
        let top = Rc::new(Directory { name: String::new(), parent: None, rules, is_taken: true });
        Ok(Self { base: base.into(), required, top, directories: FxHashMap::default() })
    }

    /// Whether a regular file at `path`, from the package's directory, is packed.
    pub fn takes(&mut self, commit: &mut CommitFiles, path: &[u8]) -> Result<bool, Unread> {
        // Windows could not unpack it.
        if path.contains(&b'*') {
            return Ok(false);
        }
        let (mut directory, mut start) = (self.top.clone(), 0);
        for slash in memchr::memchr_iter(b'/', path) {
            let (own_path, name) = (&path[..=slash], path[start..slash].to_str_lossy());
            if !self.directories.contains_key(own_path) {
                let inner = self.enter(commit, &directory, own_path, &name)?;
                self.directories.insert(own_path.into(), inner.map(Rc::new));
            }
            let Some(inner) = &self.directories[own_path] else { return Ok(false) };
            (directory, start) = (inner.clone(), slash + 1);
        }
        Ok(directory.takes(&path[start..].to_str_lossy(), false, None))
    }

    fn enter(
        &self,
        commit: &mut CommitFiles,
        parent: &Rc<Directory>,
        path: &[u8],
        name: &str,
    ) -> Result<Option<Directory>, Unread> {
        if !parent.takes(name, true, None) {
            return Ok(None);
        }
        let mut rules = Vec::from_iter(DEFAULTS.split(' ').map(Glob::new));
        rules.extend(parse(&ignore_file(commit, &[&self.base, path].concat())?));
        // npm hands these down one level only.
        for file in self.required.iter().filter(|_| parent.parent.is_none()) {
            let file = join(b"", file.as_bytes()).unwrap_or_default();
            if let Some(inside) = file.strip_prefix(path).filter(|inside| !inside.contains(&b'/')) {
                rules.extend(parse(&format!("!{}", inside.as_bstr())));
            }
        }
        let is_taken =
            parent.takes(name, false, None) || parent.takes(&format!("{name}/"), false, None);
        Ok(Some(Directory { name: name.into(), parent: Some(parent.clone()), rules, is_taken }))
    }
}

impl Directory {
    /// `path` is from this directory. `last_name` is given if it is further down.
    fn takes(&self, path: &str, is_directory: bool, last_name: Option<&str>) -> bool {
        let mut is_taken = true;
        if let Some(parent) = &self.parent {
            let from_parent = format!("{}/{path}", self.name);
            is_taken = parent.takes(&from_parent, is_directory, last_name.or(Some(path)));
            if !is_taken && !self.is_taken {
                return false;
            }
        }
        let [rooted, relative] = [&format!("/{path}"), path].map(Names::of);
        let matches = |rule: &&Glob| {
            let name = last_name.filter(|_| is_directory && rule.is_relative());
            rule.matches_anywhere(&rooted, false)
                || rule.matches_anywhere(&relative, false)
                || is_directory && matches_directory(rule, path)
                || name.is_some_and(|name| matches_directory(rule, name))
        };
        self.rules.iter().rfind(matches).map_or(is_taken, |rule| rule.is_negated)
    }
}

/// The rules for an entry of `files`, which to npm 12 is a glob from the top of the package.
fn from_the_top(entry: &str) -> Vec<Glob> {
    let (sign, glob) =
        if entry.starts_with('!') { ("", entry.trim_start_matches('!')) } else { ("!", entry) };
    let glob = glob.strip_prefix("./").or(glob.strip_prefix('/')).unwrap_or(glob);
    let glob = glob.trim_end_matches('/');
    // A final `**` also matches what stands before it.
    let own = glob.strip_suffix("/**").unwrap_or(glob);
    let rules = [format!("{sign}/{own}"), format!("{sign}/{glob}/**")];
    rules.iter().filter(|_| !glob.is_empty()).map(|rule| Glob::new(rule)).collect()
}

/// `None` if nothing is at `path`. A submodule is a directory even if no clone has it.
fn is_directory(commit: &mut CommitFiles, path: &[u8]) -> Result<Option<bool>, Unread> {
    if let Some(node) = commit.node(path)? {
        return Ok(Some(node.is_tree()));
    }
    let path = path.trim_end_with(|c| c == '/');
    let (parent, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
    let entries = commit.entries(parent)?;
    Ok(entries.iter().any(|entry| entry.0 == name && entry.1.mode == Mode::GITLINK).then_some(true))
}

/// A rule that takes files also matches each directory on the way to them.
fn matches_directory(rule: &Glob, path: &str) -> bool {
    [format!("/{path}"), path.into()].iter().any(|path| {
        rule.matches_anywhere(&Names::of(&format!("{path}/")), false)
            || rule.is_negated && rule.matches_anywhere(&Names::of(path), true)
    })
}

fn parse(text: &str) -> Vec<Glob> {
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Glob::new).collect()
}

/// A directory's `.npmignore`, or else its `.gitignore`.
pub fn ignore_file(commit: &mut CommitFiles, directory: &[u8]) -> Result<String, Unread> {
    for name in [".npmignore", ".gitignore"] {
        if let Some(text) = commit.read(&[directory, name.as_bytes()].concat())? {
            return Ok(text.to_str_lossy().into());
        }
    }
    Ok(String::new())
}
