//! A package may lack a file of the commit only if the commit's rules leave that file out.

mod compiled;
mod globs;
mod imports;
mod inputs;
mod manifest_in;
mod setuptools;

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;

use self::imports::{Imports, has_any_under};
use self::inputs::{build_inputs, build_modules};
use super::check::Check;
use super::config::{Backend, Config, PYPROJECT, SETUP_PY, below};
use super::layout::WheelLayout;
use crate::finding::remedy::Accept;
use crate::finding::{Code, Finding};
use crate::repo::{Mode, Node};
use crate::source::{Answer, CommitFiles, TreeListing, Unread};
use crate::text::quoted;

/// What the commit's rules do with a file. Of two rules, the later in this list prevails.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    LeftOut,
    /// Only running the build would tell.
    Unknown,
    Shipped,
}

impl Fate {
    fn shipped_if(is_shipped: bool) -> Self {
        if is_shipped { Self::Shipped } else { Self::LeftOut }
    }

    fn unknown_if(is_unknown: bool) -> Self {
        if is_unknown { Self::Unknown } else { Self::LeftOut }
    }
}

enum BackendRules<'a> {
    Setuptools(setuptools::Rules<'a>),
    Globs(globs::Rules<'a>),
    Unknown,
}

/// What the rules of every backend go by.
#[derive(Clone, Copy)]
struct Project<'a> {
    config: &'a Config,
    layout: &'a WheelLayout,
    imports: &'a Imports<'a>,
    listing: &'a TreeListing,
    shipped: &'a BTreeSet<&'a str>,
    is_sdist: bool,
}

struct Rules<'a> {
    project: Project<'a>,
    backend: BackendRules<'a>,
    /// The files, and the modules and packages, that building an sdist takes.
    inputs: BTreeSet<String>,
    build_modules: Vec<String>,
}

/// `shipped` has the paths in the commit of the package's files.
pub fn explain(check: &mut Check, shipped: &BTreeSet<&str>) -> Result<(), Unread> {
    let Check { config, layout, listing, .. } = *check;
    let (imports, is_sdist) = (&Imports::new(check, shipped), check.is_sdist());
    let project = Project { config, layout, imports, listing, shipped, is_sdist };
    let backend = match config.backend {
        Backend::Setuptools => BackendRules::Setuptools(setuptools::Rules::new(project)),
        Backend::Unknown => BackendRules::Unknown,
        _ => BackendRules::Globs(globs::Rules::new(project, check)?),
    };
    let mut rules = Rules { project, backend, inputs: BTreeSet::new(), build_modules: Vec::new() };
    if is_sdist {
        rules.inputs.extend(build_inputs(config));
        rules.build_modules = build_modules(config);
    } else {
        compiled::report_absent(check);
    }
    let Check { commit, differences, .. } = check;
    for path in shipped.iter().filter(|path| !is_sdist && layout.needs_selecting(path)) {
        if let Some(node) = listing.blob_at(path.as_bytes())
            && rules.fate(commit, path)? != Fate::Shipped
        {
            let message = |name: &str| {
                format!("{name} is in the wheel, though the commit's configuration leaves it out")
            };
            let finding =
                listing.finding_on(path.as_bytes(), (Some(node), None), Code::ExtraFile, message);
            differences.add(path.as_bytes(), None, finding);
        }
    }
    // In other archives an empty submodule is no claim. Here it is an omission like any other.
    for submodule in listing.files.iter().filter(|file| file.node.is_gitlink()) {
        if !has_any_under(shipped, &submodule.path.to_str_lossy()) {
            differences.add_omission(&submodule.path, submodule.node);
        }
    }
    differences.answer_omissions(|path, node| {
        Ok(match rules.fate_of_node(commit, &path.to_str_lossy(), node)? {
            Fate::LeftOut => Answer::LeftOut,
            Fate::Unknown => unproven(config, listing, path, node).into(),
            Fate::Shipped => Answer::Stands,
        })
    })
}

impl Rules<'_> {
    fn fate_of_node(
        &mut self,
        commit: &mut CommitFiles,
        path: &str,
        node: Node,
    ) -> Result<Fate, Unread> {
        if node.mode.is_regular_file() {
            return self.fate(commit, path);
        }
        let Project { config, imports, is_sdist, .. } = self.project;
        // A link or a submodule may stand for a package, or for other files that are shipped.
        let init = format!("{path}/__init__.py");
        let as_file = self.fate(commit, path)?;
        let as_package = self.fate(commit, &init)?;
        let as_directory = self.fate(commit, &format!("{path}/any"))?;
        if as_file.max(as_package).max(as_directory) == Fate::LeftOut {
            return Ok(Fate::LeftOut);
        }
        Ok(match commit.node(&config.full_path(path))? {
            None if node.mode == Mode::SYMLINK => Fate::LeftOut,
            None if as_directory == Fate::LeftOut || imports.holds(&init) => as_package,
            None => Fate::Unknown,
            // Poetry ships a link's target under the target's own path.
            Some(target) if !target.is_tree() && config.backend == Backend::Poetry => {
                as_file.min(Fate::Unknown)
            }
            Some(target) if !target.is_tree() => as_file,
            Some(_) if config.has(commit, &init)? => as_package,
            // hatchling enters each directory once, by whichever name it meets first.
            Some(_)
                if node.mode == Mode::SYMLINK
                    && config.backend == Backend::Hatchling
                    && is_sdist
                    && !imports.holds(path) =>
            {
                Fate::LeftOut
            }
            Some(_) => as_directory.min(Fate::Unknown),
        })
    }

    fn fate(&mut self, commit: &mut CommitFiles, path: &str) -> Result<Fate, Unread> {
        let Project { imports, is_sdist, .. } = self.project;
        let is_imported = |module: &String| {
            let stem = path.strip_suffix(".py");
            !module.is_empty() && stem.is_some_and(|stem| below(stem, module).is_some())
        };
        if self.inputs.contains(path)
            || !imports::is_test(path) && self.build_modules.iter().any(is_imported)
        {
            return Ok(Fate::Shipped);
        }
        match &mut self.backend {
            BackendRules::Setuptools(rules) => rules.fate(commit, path),
            BackendRules::Globs(rules) => rules.ships(commit, path).map(Fate::shipped_if),
            // No wheel may have these.
            BackendRules::Unknown if !is_sdist && [PYPROJECT, SETUP_PY].contains(&path) => {
                Ok(Fate::LeftOut)
            }
            BackendRules::Unknown if imports.needs(path) => Ok(Fate::Shipped),
            BackendRules::Unknown => Ok(Fate::Unknown),
        }
    }
}

fn unproven(config: &Config, listing: &TreeListing, path: &[u8], node: Node) -> Finding {
    let backend = config.pyproject["build-system"]["build-backend"].as_str().unwrap_or_default();
    let cause = match config.backend {
        Backend::Unknown => format!("the rules of the backend {} are not known", quoted(backend)),
        _ if node.mode.is_regular_file() => "only running setup.py would tell if it ships".into(),
        _ => "the commit's rules may ship files from it".into(),
    };
    let message = |name: &str| format!("the package lacks {name}, and {cause}");
    let finding = listing.finding_on(path, (Some(node), None), Code::UnprovenOmission, message);
    finding.hint(Accept::Omission)
}
