//! Data flows one way, and no two modules import each other. This reads the sources to see that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The top-level modules. Each may import only those of later rows.
const FLOW: &[&[&str]] = &[
    &["cli", "fuzzing"],
    &["repair", "packages"],
    &["ecosystem"],
    &["lock"],
    &["pins"],
    &["dumps", "table", "source", "export"],
    &["run"],
    &["coverage"],
    &["check", "report"],
    &["fetch"],
    &["git", "jgit", "policy"],
    &["claim", "clones"],
    &["repo", "input", "output"],
    &["finding"],
    &["fields", "json", "time"],
    &["text", "parallel"],
];

/// A module's path from the crate's root.
type Module = Vec<String>;

/// The code of each module.
type Sources = BTreeMap<Module, String>;

fn sources<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Sources {
    let module = |file: &str| {
        let names = file.trim_end_matches(".rs").split(['/', '\\']);
        names.filter(|name| !["mod", "lib", "main"].contains(name)).map(String::from).collect()
    };
    let files = files.into_iter().filter(|(file, _)| *file != "main.rs");
    files.map(|(file, code)| (module(file), code.to_owned())).collect()
}

/// Words, `::` and single marks, without comments.
fn tokens(code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = code.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let len = if rest.starts_with("// ") || rest.starts_with("///") || rest.starts_with("//!") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("::") {
            2
        } else {
            word.max(first.len_utf8())
        };
        if !rest.starts_with("//") || len == 1 {
            tokens.push(&rest[..len]);
        }
        rest = rest[len..].trim_start();
    }
    tokens
}

/// Adds each path of the tree that starts `tokens`, such as `a::{b, c::d}`. Returns what follows.
fn read_paths<'a>(
    mut tokens: &'a [&'a str],
    mut path: Module,
    all: &mut Vec<Module>,
) -> &'a [&'a str] {
    while let [name, "::", rest @ ..] = tokens {
        path.push(name.to_string());
        tokens = rest;
    }
    let Some((&last, mut rest)) = tokens.split_first() else { return tokens };
    if last != "{" {
        path.push(last.into());
        all.push(path);
        return rest;
    }
    loop {
        rest = match rest {
            [] => return rest,
            ["}", after @ ..] => return after,
            [",", after @ ..] | ["as", _, after @ ..] => after,
            _ => read_paths(rest, path.clone(), all),
        };
    }
}

/// The paths that `module` names, in `use` lines and inline, from the crate's root.
fn paths_in(module: &Module, sources: &Sources) -> Vec<Module> {
    let is_child = |name: &str| sources.contains_key(&[&module[..], &[name.into()]].concat());
    // In a file's own `mod tests`, the first `super` is the file.
    let (code, tests) = sources[module].split_once("mod tests {").unwrap_or((&sources[module], ""));
    let mut all = Vec::new();
    for (code, scope) in
        [(code, module.clone()), (tests, [&module[..], &["tests".into()]].concat())]
    {
        let (tokens, mut paths) = (tokens(code), Vec::new());
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            rest = match rest {
                ["pub", "(", "in", ..] => &rest[4..],
                [_, "::", ..] => read_paths(rest, Vec::new(), &mut paths),
                _ => &rest[1..],
            };
        }
        paths.retain(|path| ["crate", "super", "self"].contains(&&*path[0]) || is_child(&path[0]));
        for path in paths {
            let mut absolute = scope.clone();
            for name in path {
                match &*name {
                    "crate" => absolute.clear(),
                    "super" => drop(absolute.pop()),
                    "self" => {}
                    _ => absolute.push(name),
                }
            }
            all.push(absolute);
        }
    }
    all
}

/// The module that defines what `path` names, through any re-exports.
fn definer(path: &Module, sources: &Sources) -> Module {
    let len = (0..=path.len()).rfind(|&len| sources.contains_key(&path[..len])).unwrap_or(0);
    let module = path[..len].to_vec();
    let Some(item) = path.get(len).filter(|_| sources.contains_key(&module)) else { return module };
    let is_below = |other: &&Module| {
        other.len() > len + 1 && other.starts_with(&module) && sources.contains_key(&other[..=len])
    };
    match paths_in(&module, sources)
        .iter()
        .filter(is_below)
        .find(|other| other.last() == Some(item))
    {
        Some(original) => definer(original, sources),
        None => module,
    }
}

/// Each import from one sibling, or anything in it, to another. A child may use its parent.
fn imports(sources: &Sources) -> BTreeSet<(Module, Module)> {
    let mut imports = BTreeSet::new();
    let mut definers = BTreeMap::new();
    for from in sources.keys() {
        for path in paths_in(from, sources) {
            let to = definers.entry(path).or_insert_with_key(|path| definer(path, sources));
            if let Some(fork) = from.iter().zip(&*to).position(|(a, b)| a != b) {
                imports.insert((from[..=fork].to_vec(), to[..=fork].to_vec()));
            }
        }
    }
    imports
}

/// Whether `start` imports `goal`, directly or through others.
fn leads_to(imports: &BTreeSet<(Module, Module)>, start: &Module, goal: &Module) -> bool {
    let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(module) = next.pop() {
        if seen.insert(module) {
            next.extend(imports.iter().filter(|(from, _)| from == module).map(|(_, to)| to));
        }
    }
    seen.contains(goal)
}

fn faults(sources: &Sources) -> BTreeSet<String> {
    let row = |name: &str| FLOW.iter().position(|row| row.contains(&name));
    let mut faults = BTreeSet::new();
    for name in sources.keys().filter_map(|module| module.first()) {
        if row(name).is_none() {
            faults.insert(format!("{name} is not in the flow"));
        }
    }
    let imports = imports(sources);
    for (from, to) in &imports {
        let (a, b) = (from.join("::"), to.join("::"));
        if row(&a).zip(row(&b)).is_some_and(|(a, b)| a >= b) {
            faults.insert(format!("{a} imports {b}, against the flow"));
        }
        if from < to && leads_to(&imports, to, from) {
            faults.insert(format!("{a} and {b} import each other"));
        }
    }
    faults
}

#[test]
fn imports_follow_the_flow() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            files.push((name, std::fs::read_to_string(path).unwrap()));
        }
    }
    let sources = sources(files.iter().map(|(name, code)| (&**name, &**code)));
    assert!(imports(&sources).contains(&(vec!["check".into()], vec!["repo".into()])));
    let faults = faults(&sources);
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn each_kind_of_fault_is_found() {
    let sources = sources([
        ("lib.rs", "pub use report::Report;"),
        ("report.rs", "// Not crate::check::run."),
        ("check.rs", "fn run() -> crate::Report {}"),
        ("text.rs", "use crate::{sync::lock, repo::{self as r, Reader}};"),
        ("repo/mod.rs", "pub use self::store::Object; pub struct Reader;"),
        ("repo/tree.rs", "use super::{Object, Reader};"),
        ("repo/store/mod.rs", "use super::Reader;"),
        ("repo/store/pack.rs", "fn read() { super::super::tree::parse() }"),
        ("stray.rs", ""),
    ]);
    let expected = [
        "check imports report, against the flow",
        "repo::store and repo::tree import each other",
        "stray is not in the flow",
        "text imports repo, against the flow",
    ];
    assert_eq!(Vec::from_iter(faults(&sources)), expected);
}
