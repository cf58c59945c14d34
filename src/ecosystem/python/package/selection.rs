//! Which of the commit's top-level packages and modules a backend takes into a wheel.
//!
//! Any other, such as a tool's `json.py`, could hide a module of another project once installed.

use super::config::{Backend, Config, anchored, joined, strings};
use super::setup_py::Setting;
use super::setuptools::Setuptools;
use crate::source::{CommitFiles, Patterns, Unread};

/// Every top-level directory, as a pattern.
const PACKAGES: &str = "/*/";

#[derive(Default)]
pub enum Selection {
    /// The configuration does not tell, or it lists the names.
    #[default]
    Any,
    ByPathInWheel(Patterns),
    ByPathInCommit(Patterns),
}

/// The package or the module that `path`, from a root, is imported through.
pub fn top_name(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap_or_default()
}

impl Selection {
    /// `own_name` is the default name of the project's package, which lies in one of `roots`.
    pub fn read(
        commit: &mut CommitFiles,
        config: &Config,
        setuptools: &Setuptools,
        roots: &[String],
        own_name: &str,
    ) -> Result<Self, Unread> {
        let has_own_package = match roots {
            [root] => config.has(commit, &joined(root, &format!("{own_name}/__init__.py")))?,
            _ => false,
        };
        let only = |line: String| Self::ByPathInWheel(Patterns::of_lines(&[line]));
        Ok(match config.backend {
            Backend::Hatchling => {
                let setting = |key| strings(config.hatch("wheel", key));
                let paths = setting("packages").chain(setting("only-include")).map(anchored);
                let mut lines = Vec::from_iter(paths.chain(setting("include").map(String::from)));
                if lines.is_empty() && has_own_package {
                    lines.push(anchored(&joined(&roots[0], own_name)));
                } else if lines.is_empty() {
                    return Ok(Self::Any);
                }
                lines.extend(setting("artifacts").map(String::from));
                Self::ByPathInCommit(Patterns::of_lines(&lines))
            }
            Backend::Pdm => match Vec::from_iter(strings(config.pdm("includes")).map(anchored)) {
                lines if !lines.is_empty() => Self::ByPathInCommit(Patterns::of_lines(&lines)),
                _ if has_own_package => only(PACKAGES.into()),
                _ => Self::Any,
            },
            Backend::Setuptools => match setuptools_lines(setuptools) {
                Some(lines) => Self::ByPathInWheel(Patterns::of_lines(&lines)),
                // Left to itself, it refuses a second package beside the project's files.
                None if has_own_package
                    && roots == [""]
                    && setuptools.discovers()
                    && setuptools.package_dir == Setting::Absent =>
                {
                    only(format!("/{own_name}*/"))
                }
                None => Self::Any,
            },
            Backend::Uv => {
                let modules = config.uv_modules(commit, own_name)?;
                let lines = modules.iter().map(|path| anchored(&format!("{path}/**")));
                Self::ByPathInCommit(Patterns::of_lines(&Vec::from_iter(lines)))
            }
            _ => Self::Any,
        })
    }

    pub fn has(&self, in_wheel: &str, in_commit: &str) -> bool {
        match self {
            Self::Any => true,
            Self::ByPathInWheel(patterns) => patterns.covers(in_wheel.as_bytes()),
            Self::ByPathInCommit(patterns) => patterns.covers(in_commit.as_bytes()),
        }
    }
}

/// `None` unless setuptools is told to find the packages, or `setup.py` computes them.
fn setuptools_lines(settings: &Setuptools) -> Option<Vec<String>> {
    if settings.listed().is_some() {
        return None;
    }
    let setting = |key| strings(&settings.find()[key]);
    let listed = strings(settings.packages.value());
    let names = setting("include").chain(listed);
    let mut lines = Vec::from_iter(names.map(|name| format!("/{}/", top_name(name))));
    if lines.is_empty() {
        lines.push(PACKAGES.into());
    }
    // Only a final wildcard excludes the subpackages too.
    let wholly_excluded =
        setting("exclude").filter(|name| name.ends_with('*') && !name.contains('.'));
    lines.extend(wholly_excluded.map(|name| format!("!/{name}/")));
    let modules = strings(settings.py_modules.value());
    lines.extend(modules.map(|name| format!("/{}.py", name.replace('.', "/"))));
    lines.extend((settings.py_modules == Setting::Computed).then(|| "/*.py".into()));
    Some(lines)
}
