//! What the `go.mod` and `go.work` around a `go.sum` make Go build beside the modules that it lists.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::REGISTRY;
use super::directives::{self, Directive, value_of};
use crate::ecosystem::local::place_in_work_tree;
use crate::fields::{NoClaim, Table, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::lock::{
    Entry, LockText, Placed, Project, Refusal, Source, fault, joined, limit_entries, normalized,
    unknown_field,
};
use crate::text::quoted;

const TOOLCHAIN: NoClaim =
    no_claim(&["go", "toolchain", "godebug"], "it chooses a release of Go and its settings");

pub const GO_MOD: &Table = &Table {
    name: "go.mod",
    proven: [proven("require"), proven("replace")],
    no_claim: &[
        TOOLCHAIN,
        no_claim(
            &["module", "exclude", "retract", "tool", "ignore"],
            "Go still builds no module that go.sum lacks",
        ),
    ],
};

pub const GO_WORK: &Table =
    &Table { name: "go.work", proven: [proven("use"), proven("replace")], no_claim: &[TOOLCHAIN] };

/// Whether the lock file has a module's version.
type IsLocked<'a> = &'a dyn Fn(&str, &str) -> bool;

/// A `go.mod` or a `go.work`.
struct Manifest<'a> {
    /// As reports show it.
    path: Arc<str>,
    /// From the lock file's.
    directory: &'a str,
    directives: Vec<Directive<'a>>,
    table: &'static Table,
}

/// `replace MODULE [VERSION] => NEW [NEW_VERSION]`.
struct Replacement<'a> {
    old: (&'a str, Option<&'a str>),
    new: &'a str,
    /// A directory has none.
    new_version: Option<&'a str>,
}

/// The entries that stand in those files, and not in `lock`.
pub fn entries(
    lock: &LockText,
    project: &Project,
    is_locked: IsLocked,
) -> Result<Vec<Placed>, Refusal> {
    let is_workspace = lock.file_name().eq_ignore_ascii_case("go.work.sum");
    let go_mod = if is_workspace { None } else { project.read("go.mod")? };
    let go_mod = go_mod.as_ref().map(|text| Manifest::parse(lock, "", text, GO_MOD)).transpose()?;
    let ways_up = [String::new()].into_iter().chain(project.above().map(|(up, _)| up));
    let mut ways_up = ways_up.filter(|up| project.find(joined(up, "go.work")).is_some());
    let up = ways_up.next().unwrap_or_default();
    let go_work = project.read(joined(&up, "go.work"))?;
    let go_work =
        go_work.as_ref().map(|text| Manifest::parse(lock, &up, text, GO_WORK)).transpose()?;
    // Go builds nothing of a module that the workspace above it does not use.
    let go_work = go_work.filter(|go_work| is_workspace || go_work.uses(project));

    let mut entries = Vec::new();
    for manifest in go_mod.iter().chain(&go_work) {
        entries.extend(manifest.directories_and_faults(project));
    }
    if let Some(go_mod) = &go_mod {
        let provided = go_work.map(|go_work| go_work.provided(project)).unwrap_or_default();
        entries.extend(go_mod.unlocked(&provided, is_locked));
    }
    Ok(entries)
}

impl<'a> Manifest<'a> {
    fn parse(
        lock: &LockText,
        directory: &'a str,
        text: &'a str,
        table: &'static Table,
    ) -> Result<Self, Refusal> {
        let directives = directives::parse(text).map_err(|line| {
            format!("line {line} of the {} in its project cannot be read", table.name)
        })?;
        limit_entries(directives.len())?;
        let path = Path::new(&*lock.path).with_file_name(joined(directory, table.name));
        Ok(Self { path: normalized(&path.to_string_lossy()).into(), directory, directives, table })
    }

    fn place(&self, line: usize, entry: Entry) -> Placed {
        Placed { lock: self.path.clone(), line, entry }
    }

    fn all(&self, verb: &'static str) -> impl Iterator<Item = &Directive<'a>> {
        self.directives.iter().filter(move |directive| directive.verb == verb)
    }

    /// The directory of each `use`, from the lock file's.
    fn used(&self) -> impl Iterator<Item = String> {
        self.all("use")
            .flat_map(|directive| &directive.arguments)
            .map(|path| joined(self.directory, path))
    }

    fn uses(&self, project: &Project) -> bool {
        self.used().any(|path| project.find(path).as_deref() == project.root())
    }

    /// The modules that a workspace takes from a directory, or as its own `replace` says.
    fn provided(&self, project: &Project) -> HashSet<String> {
        let module_in = |directory: PathBuf| {
            let text = project.read(directory.join("go.mod")).ok()??;
            value_of(&text, "module").map(String::from)
        };
        let replaced =
            self.all("replace").filter_map(Replacement::parse).map(|one| one.old.0.into());
        let directories: HashSet<_> = self.used().filter_map(|path| project.find(path)).collect();
        directories.into_iter().filter_map(module_in).chain(replaced).collect()
    }

    /// An entry for each directory that stands in for a module, and for each thing that we cannot read.
    fn directories_and_faults(&self, project: &Project) -> Vec<Placed> {
        let directory = |name: &str, path: &str| {
            let source = place_in_work_tree(project, &joined(self.directory, path));
            Entry::new(REGISTRY, name, "", source, Vec::new())
        };
        let mut entries = Vec::new();
        for directive in &self.directives {
            let Directive { line, verb, arguments } = directive;
            let entry = match (*verb, &arguments[..]) {
                _ if !self.table.names().any(|name| name == *verb) => {
                    let fault = unknown_field(self.table, verb, &arguments.join(" "));
                    Entry::of_project(REGISTRY, vec![fault])
                }
                ("replace", _)
                    if let Some(Replacement { old, new, new_version }) =
                        Replacement::parse(directive) =>
                {
                    new_version.is_none().then(|| directory(old.0, new))
                }
                ("use", [path]) => Some(directory(path, path)),
                ("require", [_, _]) => None,
                ("replace" | "use" | "require", _) => {
                    let name = arguments.first().unwrap_or(verb);
                    Some(Entry::unreadable(REGISTRY, name, format!("its `{verb}` is malformed")))
                }
                _ => None,
            };
            entries.extend(entry.map(|entry| self.place(*line, entry)));
        }
        let faults = Vec::from_iter(self.vendor_fault(project));
        entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| self.place(1, entry)));
        entries
    }

    /// Go builds what is in `vendor`, and holds it against no hash.
    fn vendor_fault(&self, project: &Project) -> Option<Finding> {
        project.find(joined(self.directory, "vendor/modules.txt")).map(|_| {
            let message = "Go builds the copies in `vendor`, which go.sum does not bind".into();
            fault(Code::UnpinnedSource, message, "vendor", "vendor").hint(
                "have CI run `go mod vendor` and fail if that changes a file, then record this with --write-accept",
            )
        })
    }

    /// The requirements that lead to no line of the lock file. `provided` need none.
    fn unlocked(&self, provided: &HashSet<String>, is_locked: IsLocked) -> Vec<Placed> {
        let replacements = self.all("replace").filter_map(Replacement::parse);
        let replacements: HashMap<_, _> = replacements.map(|one| (one.old, one)).collect();
        let excluded: HashSet<_> = self.all("exclude").map(|one| &one.arguments[..]).collect();
        let unlocked = |Directive { line, arguments, .. }: &Directive| {
            let [required, version] = arguments[..] else { return None };
            let replacement = [Some(version), None]
                .into_iter()
                .find_map(|version| replacements.get(&(required, version)));
            let (module, version) = match replacement {
                Some(replacement) => (replacement.new, replacement.new_version?),
                None => (required, version),
            };
            if is_locked(module, version)
                || provided.contains(required)
                || excluded.contains(&arguments[..])
            {
                return None;
            }
            let locked = format!("{module} {version}");
            let message =
                format!("go.mod asks for {}, which has no line in go.sum", quoted(&locked));
            let fault = fault(Code::UnlockedDependency, message, version, &locked)
                .hint("run `go mod tidy`");
            let entry = Entry::new(REGISTRY, module, version, Source::Member, Vec::new());
            Some(self.place(*line, Entry { faults: vec![fault], ..entry }))
        };
        self.all("require").filter_map(unlocked).collect()
    }
}

impl<'a> Replacement<'a> {
    fn parse(directive: &Directive<'a>) -> Option<Self> {
        let (old, new) = match directive.arguments[..] {
            [module, "=>", ref new @ ..] => ((module, None), new),
            [module, version, "=>", ref new @ ..] => ((module, Some(version)), new),
            _ => return None,
        };
        match *new {
            [new] => Some(Self { old, new, new_version: None }),
            [new, version] => Some(Self { old, new, new_version: Some(version) }),
            _ => None,
        }
    }
}
