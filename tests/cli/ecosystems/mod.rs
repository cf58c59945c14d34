//! `source` on what the real packaging tools made of our own projects, and on edited copies.

mod backends;
mod crates;
mod file_systems;
mod npm;
mod omissions;
mod python;
mod releases;
mod versions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use git_crosscheck::{Finding, Input, Report, Repository, SourceOptions, Verdict, check_source};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;

use crate::support::{Scratch, seeded};

/// A path under `fixtures/packages`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/packages").join(path)
}

/// The files in a directory under `fixtures/packages` whose names end in `ending`, sorted.
pub fn fixtures(directory: &str, ending: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(fixture(directory)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|path| path.to_str().unwrap().ends_with(ending)));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// Checks a package against a clone or a bundle, through the library.
pub fn check(repo: &Path, input: Input, configure: impl FnOnce(&mut SourceOptions)) -> Report {
    let mut options = SourceOptions::default();
    options.jobs = 1.try_into().ok();
    configure(&mut options);
    check_source(&[Repository::open(repo).unwrap()], &input, &options)
}

/// Each finding that fails the run, as its code and its path.
pub fn failures(report: &Report) -> Vec<String> {
    let brief = |it: &Finding| format!("{} {}", it.code, it.path.as_deref().unwrap_or_default());
    report.findings.iter().filter(|it| it.fails()).map(|it| brief(it).trim_end().into()).collect()
}

/// The files of a package, to be edited and packed again. Modes are lost.
#[derive(Clone)]
pub struct Contents {
    /// The top directory, with a final slash. A zip has none.
    pub top: String,
    /// By their paths from there.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Contents {
    pub fn read(package: &Path) -> Self {
        let scratch = Scratch::new();
        let is_zip = std::fs::read(package).unwrap().starts_with(b"PK");
        let extract = if is_zip { "unzip -q" } else { "tar xf" };
        let names = scratch
            .sh(&format!("{extract} '{}'; find . -type f -printf '%P\n'", package.display()));
        let top = if is_zip { "" } else { &names[..=names.find('/').unwrap()] };
        let file =
            |name: &str| (name[top.len()..].into(), std::fs::read(scratch.path(name)).unwrap());
        Self { top: top.into(), files: names.lines().map(file).collect() }
    }

    /// The paths that `is_picked`.
    pub fn paths(&self, is_picked: impl Fn(&str) -> bool) -> Vec<String> {
        self.files.keys().filter(|path| is_picked(path)).cloned().collect()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.files[path].clone()).unwrap()
    }

    pub fn write(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), content.into());
    }

    /// Replaces the first `old` in a file. `None` if there is no such file or text.
    #[must_use]
    pub fn replace(&mut self, path: &str, old: &str, new: &str) -> Option<()> {
        let text = self.files.contains_key(path).then(|| self.text(path))?;
        text.contains(old).then(|| self.write(path, text.replacen(old, new, 1)))
    }

    pub fn pack(&self) -> Input {
        let content = if self.top.is_empty() { self.zip() } else { self.tar() };
        Input::Bytes { name: "edited".into(), content: content.into() }
    }

    pub fn tar(&self) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, content) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            tar.append_data(&mut header, format!("{}{path}", self.top), &content[..]).unwrap();
        }
        tar.into_inner().unwrap()
    }

    fn zip(&self) -> Vec<u8> {
        let scratch = Scratch::new();
        for (path, content) in &self.files {
            scratch.write(format!("p/{path}"), content);
        }
        scratch.sh("cd p; zip -qrDX ../p.zip .");
        std::fs::read(scratch.path("p.zip")).unwrap()
    }
}

/// The random choices of one case.
pub struct Choices(Vec<Index>);

impl Choices {
    /// `None` if there is nothing to pick from.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| self.0.pop().expect("at most 8 choices").get(items).clone())
    }
}

/// The failure that an edit must cause.
#[derive(Debug)]
pub struct Expected {
    pub code: &'static str,
    /// Text that its message or its path must have.
    pub naming: String,
}

pub fn expect(code: &'static str, naming: impl Into<String>) -> Option<Expected> {
    Some(Expected { code, naming: naming.into() })
}

/// Each of `packages` passes, also when it is packed again. Then `edit` does one harm to one of
/// them, `cases` times. It returns `None` where its choice does not fit the package.
pub fn assert_every_harm_is_found(
    repo: &Path,
    packages: &[PathBuf],
    cases: u32,
    edit: impl Fn(&mut Contents, &mut Choices) -> Option<Expected>,
) {
    let genuine: Vec<_> = packages.iter().map(|path| (path, Contents::read(path))).collect();
    for (path, contents) in &genuine {
        for input in [Input::Path(path.into()), contents.pack()] {
            let report = check(repo, input, |_| {});
            assert_eq!(report.verdict, Verdict::Verified, "{path:?}: {:#?}", report.findings);
        }
    }
    let strategy = (any::<Index>(), any::<[Index; 8]>());
    let outcome = TestRunner::new(seeded(cases)).run(&strategy, |(package, choices)| {
        let (path, mut contents) = package.get(&genuine).clone();
        let expected = edit(&mut contents, &mut Choices(choices.into()));
        let Expected { code, naming } = expected.ok_or(TestCaseError::reject("does not fit"))?;
        let report = check(repo, contents.pack(), |_| {});
        let points_at_it = |it: &Finding| {
            let is_named = it.message.contains(&naming)
                || it.path.as_ref().is_some_and(|path| path.contains(&naming));
            it.fails() && it.code.name() == code && is_named
        };
        let found: Vec<_> =
            report.findings.iter().map(|it| format!("{}: {}", it.code, it.message)).collect();
        prop_assert!(
            report.findings.iter().any(points_at_it),
            "{path:?}: no {code} on {naming}: {found:#?}"
        );
        prop_assert_ne!(report.verdict, Verdict::Verified);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
