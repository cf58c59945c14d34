//! What a `go.mod` or a `go.work` makes Go build beside the modules that a `go.sum` lists.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::directives::{self, Directive};
use super::hashes::{Release, Versions};
use super::{REGISTRY, vendor};
use crate::ecosystem::local::place_in_work_tree;
use crate::fields::{NoClaim, Table, no_claim, proven};
use crate::finding::Code;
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

/// A `go.mod` or a `go.work`.
pub struct Manifest<'a> {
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

/// What the `replace` and `exclude` lines of some manifests make of a requirement.
pub struct Overrides<'a> {
    replacements: HashMap<(&'a str, Option<&'a str>), Replacement<'a>>,
    excluded: HashSet<Release<'a>>,
}

/// The entries that stand in the `go.mod` beside `lock`.
pub fn entries(
    lock: &LockText,
    project: &Project,
    sums: &Versions,
) -> Result<Vec<Placed>, Refusal> {
    let is_of_module = !lock.file_name().eq_ignore_ascii_case("go.work.sum");
    let Some(text) = project.read("go.mod")?.filter(|_| is_of_module) else {
        return Ok(Vec::new());
    };
    let go_mod = Manifest::parse(lock, "", &text, GO_MOD)?;
    let mut entries = go_mod.directories(project);
    entries.extend(go_mod.faults(project));
    // A workspace has its own rules, and its `go.work` is checked by them.
    if go_work_that_uses(project).is_none() {
        let overrides = Overrides::of([&go_mod]);
        for (line, required) in go_mod.requirements() {
            let release = overrides.apply(required).filter(|release| !sums.contains_key(release));
            entries.extend(release.map(|release| go_mod.unlocked(line, release)));
        }
    }
    Ok(entries)
}

/// The way to the `go.work` that Go obeys when it builds the module in `project`.
pub fn go_work_that_uses(project: &Project) -> Option<String> {
    let mut ways_up = [String::new()].into_iter().chain(project.above().map(|(up, _)| up));
    let up = ways_up.find(|up| project.find(joined(up, "go.work")).is_some())?;
    let go_work = joined(&up, "go.work");
    let text = project.read(&go_work).ok().flatten();
    let is_project = |path: &&str| project.find(joined(&up, path)).as_deref() == project.root();
    let uses = |one: &Directive| one.verb == "use" && one.arguments.iter().any(is_project);
    // One that cannot be read may use it.
    let directives = text.as_deref().and_then(|text| directives::parse(text).ok());
    directives.is_none_or(|all| all.iter().any(uses)).then_some(go_work)
}

impl<'a> Manifest<'a> {
    pub fn parse(
        lock: &LockText,
        directory: &'a str,
        text: &'a str,
        table: &'static Table,
    ) -> Result<Self, Refusal> {
        let path = Path::new(&*lock.path).with_file_name(joined(directory, table.name));
        let path = normalized(&path.to_string_lossy());
        let directives = directives::parse(text)
            .map_err(|line| format!("line {line} of {} cannot be read", quoted(&path)))?;
        limit_entries(directives.len())?;
        Ok(Self { path: path.into(), directory, directives, table })
    }

    pub fn place(&self, line: usize, entry: Entry) -> Placed {
        Placed { lock: self.path.clone(), line, entry }
    }

    pub fn all(&self, verb: &'static str) -> impl Iterator<Item = &Directive<'a>> {
        self.directives.iter().filter(move |directive| directive.verb == verb)
    }

    /// Each with its line.
    pub fn requirements(&self) -> impl Iterator<Item = (usize, Release<'a>)> {
        self.all("require").filter_map(|directive| Some((directive.line, release_in(directive)?)))
    }

    /// An entry for each directory that stands in for a module.
    pub fn directories(&self, project: &Project) -> Vec<Placed> {
        let directory = |directive: &Directive<'a>| {
            let (name, path) = match (directive.verb, &directive.arguments[..]) {
                ("use", &[path]) => (path, path),
                ("replace", _) => Replacement::parse(directive)
                    .filter(|replacement| replacement.new_version.is_none())
                    .map(|Replacement { old, new, .. }| (old.0, new))?,
                _ => return None,
            };
            let source = place_in_work_tree(project, &joined(self.directory, path));
            Some(self.place(directive.line, Entry::new(REGISTRY, name, "", source, Vec::new())))
        };
        self.directives.iter().filter_map(directory).collect()
    }

    /// An entry for each thing that we cannot read, or that no hash binds.
    pub fn faults(&self, project: &Project) -> Vec<Placed> {
        let mut entries = Vec::new();
        for directive in &self.directives {
            let Directive { line, verb, arguments } = directive;
            let is_malformed = match *verb {
                "replace" => Replacement::parse(directive).is_none(),
                "require" => release_in(directive).is_none(),
                "use" => arguments.len() != 1,
                _ => false,
            };
            let entry = if self.table.names().any(|name| name == *verb) {
                let (name, why) =
                    (arguments.first().unwrap_or(verb), format!("its `{verb}` is malformed"));
                is_malformed.then(|| Entry::unreadable(REGISTRY, name, why))
            } else {
                let fault = unknown_field(self.table, verb, &arguments.join(" "));
                Entry::of_project(REGISTRY, vec![fault])
            };
            entries.extend(entry.map(|entry| self.place(*line, entry)));
        }
        let faults = Vec::from_iter(vendor::unbound(project, self.directory));
        entries.extend(Entry::of_project(REGISTRY, faults).map(|entry| self.place(1, entry)));
        entries
    }

    /// For the requirement on `line`, which leads to a `release` that has no line of its own.
    pub fn unlocked(&self, line: usize, release: Release) -> Placed {
        let what = "has no line in go.sum";
        self.lacking(line, release, Code::UnlockedDependency, what, "run `go mod tidy`")
    }

    /// Likewise, where only its `go.mod` has a hash.
    pub fn unhashed(&self, line: usize, release: Release) -> Placed {
        let what = "has no hash of its files, and in a workspace Go builds it all the same";
        let hint =
            "run `go mod download` for it, or record with --write-accept that it is not built";
        self.lacking(line, release, Code::UnpinnedSource, what, hint)
    }

    fn lacking(
        &self,
        line: usize,
        release: Release,
        code: Code,
        what: &str,
        hint: &'static str,
    ) -> Placed {
        let (module, version) = release;
        let locked = format!("{module} {version}");
        let message = format!("go.mod asks for {}, which {what}", quoted(&locked));
        let faults = vec![fault(code, message, version, &locked).hint(hint)];
        let entry = Entry::new(REGISTRY, module, version, Source::Member, Vec::new());
        self.place(line, Entry { faults, ..entry })
    }
}

fn release_in<'a>(directive: &Directive<'a>) -> Option<Release<'a>> {
    <[&str; 2]>::try_from(&directive.arguments[..]).ok().map(Release::from)
}

impl<'a> Overrides<'a> {
    pub fn of(manifests: impl IntoIterator<Item = &'a Manifest<'a>> + Clone) -> Self {
        let all = |verb| manifests.clone().into_iter().flat_map(move |one| one.all(verb));
        let replacements = all("replace").filter_map(Replacement::parse);
        Self {
            replacements: replacements.map(|replacement| (replacement.old, replacement)).collect(),
            excluded: all("exclude").filter_map(release_in).collect(),
        }
    }

    pub fn replaces(&self, required: Release<'a>) -> bool {
        self.replacement(required).is_some()
    }

    fn replacement(&self, (module, version): Release<'a>) -> Option<&Replacement<'a>> {
        [Some(version), None]
            .into_iter()
            .find_map(|version| self.replacements.get(&(module, version)))
    }

    pub fn excludes(&self, required: Release<'a>) -> bool {
        self.excluded.contains(&required)
    }

    /// What Go downloads for `required`, if anything.
    pub fn apply(&self, required: Release<'a>) -> Option<Release<'a>> {
        match self.replacement(required) {
            _ if self.excludes(required) => None,
            Some(replacement) => Some((replacement.new, replacement.new_version?)),
            None => Some(required),
        }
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
