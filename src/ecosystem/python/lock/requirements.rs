//! A `requirements.txt` with the files that it includes, as `pip install --require-hashes` obeys it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::line::{self, editable, logical_lines, names_other_encoding};
use super::options::{self, OptionLine, Purpose};
use crate::ecosystem::python::REGISTRY;
use crate::lock::{
    Entry, Format, INDEX, LockText, Placed, Project, Refusal, Source, fingerprint, limit_entries,
};

pub const FORMAT: Format = Format {
    name: "requirements.txt",
    has_name: |name| name.ends_with(".txt") || name.ends_with(".in"),
    recognizes,
    read,
    tables: &[options::TABLE],
};

/// How many files may include one another in a chain.
const MAX_DEPTH: usize = 32;

/// Any text that no other format has a mark in. With an option it is one even if it is TOML too.
fn recognizes(lock: &LockText) -> bool {
    let starts_yaml = |line: &str| {
        ["jobs:", "runs:", "repos:"].iter().any(|key| line.trim_start().starts_with(key))
    };
    if ["lockfileVersion:", "# yarn lockfile"].iter().any(|mark| lock.starts_a_line(mark))
        || lock.text.lines().any(starts_yaml)
    {
        return false;
    }
    let mut lines = lock.text.split(['\n', '\r']).map(str::trim_start);
    match lock.toml() {
        Ok(toml) => toml.top.is_empty() || lines.any(|line| line.starts_with('-')),
        Err(_) => !lock.is_json() && !lines.any(|line| line.starts_with('[')),
    }
}

struct Reader<'a> {
    project: &'a Project,
    entries: Vec<Placed>,
    indexes: Vec<Placed>,
    /// Each option with its value, in order. They hold for all the files together.
    settings: Vec<(String, String)>,
    included: HashSet<(PathBuf, Purpose)>,
    /// Whether a `-c` leads to the file that is being read.
    is_in_constraints: bool,
    /// Whether pip or uv may pass over an `--only-binary` that we read.
    is_ambiguous: bool,
    lacks_an_include: bool,
}

fn read(lock: &LockText, project: &Project) -> Result<Vec<Placed>, Refusal> {
    let (entries, indexes, settings, included, is_in_constraints, is_ambiguous, lacks_an_include) =
        Default::default();
    let mut reader = Reader {
        project,
        entries,
        indexes,
        settings,
        included,
        is_in_constraints,
        is_ambiguous,
        lacks_an_include,
    };
    reader.read_file(lock, Purpose::Requirements, 0)?;
    // A file with an unread include fails as it is. As the earlier one under `--since`, it must not
    // vouch for an index that it never needed a line for.
    let may_build = reader.may_build() && !reader.lacks_an_include;
    let Reader { mut entries, indexes, settings, .. } = reader;

    // However many there are, each entry has to change with them.
    let sources = settings.iter().filter(|(name, value)| {
        name != "--trusted-host" && options::Setting { name, value }.is_index()
    });
    let index = fingerprint(&Vec::from_iter(sources.map(|(_, url)| &**url)).join(" "));
    let settings = fingerprint(&format!("{settings:?}"));
    for Placed { entry, .. } in &mut entries {
        if let Source::Registry(registry) = &mut entry.source {
            registry.clone_from(&index);
        }
        entry.terms = entry.terms.iter().map(|terms| format!("{terms} {settings}")).collect();
    }
    entries.extend(indexes.into_iter().filter(|_| may_build));
    Ok(entries)
}

impl Reader<'_> {
    fn read_file(
        &mut self,
        file: &LockText,
        purpose: Purpose,
        depth: usize,
    ) -> Result<(), Refusal> {
        let lines = logical_lines(file.text)?;
        self.is_ambiguous |= line::is_ambiguous(file.text);
        let is_of_pip = |line: &str| {
            line.starts_with('-')
                || ["==", ">=", "://", "./"].iter().any(|mark| line.contains(mark))
                || line == "."
        };
        if depth == 0 && !lines.is_empty() && !lines.iter().any(|(_, line)| is_of_pip(line)) {
            return Err("it is no lock file of Cargo, uv, Poetry, pip or npm".into());
        }
        for (offset, line) in &lines {
            limit_entries(self.entries.len() + self.settings.len())?;
            let entry = if line.starts_with('-') && editable(line).is_none() {
                self.read_options(file, *offset, line, depth)?
            } else {
                Some(line::entry(line, self.project).on_terms(line))
                    .filter(|_| purpose == Purpose::Requirements || !only_limits(line))
            };
            let Some(mut entry) = entry else { continue };
            // An include can name any file on the machine, whose text must not reach a log.
            if let (Source::Unreadable(why), 1..) = (&entry.source, depth) {
                entry = Entry::unreadable(
                    REGISTRY,
                    &format!("{}:{}", file.file_name(), file.line_at(*offset)),
                    why,
                );
            }
            self.entries.push(file.place(*offset, entry));
        }
        if let Some(line) = file.text.lines().take(2).find(|line| names_other_encoding(line)) {
            self.entries
                .push(file.place(0, Entry::unreadable(REGISTRY, line, "it is not in UTF-8")));
        }
        Ok(())
    }

    /// Returns an entry if the line has a fault.
    fn read_options(
        &mut self,
        file: &LockText,
        offset: usize,
        line: &str,
        depth: usize,
    ) -> Result<Option<Entry>, Refusal> {
        let why = match options::read(line) {
            OptionLine::Settings(settings) => {
                self.is_ambiguous |= (settings.len() > 1 || self.is_in_constraints)
                    && settings.iter().any(|setting| setting.name == "--only-binary");
                for setting in settings {
                    self.settings.push((setting.name.into(), setting.value.into()));
                    let index = Entry::new(
                        REGISTRY,
                        INDEX,
                        "",
                        Source::Elsewhere(setting.value.into()),
                        Vec::new(),
                    );
                    self.indexes.extend(setting.is_index().then(|| file.place(offset, index)));
                }
                return Ok(None);
            }
            OptionLine::Include(name, purpose) => match self.include(file, name, purpose, depth)? {
                Some(why) => {
                    self.lacks_an_include = true;
                    why
                }
                None => return Ok(None),
            },
            OptionLine::Unknown(finding) => {
                return Ok(Entry::of_project(REGISTRY, vec![*finding]));
            }
            OptionLine::Unreadable(why) => why,
        };
        Ok(Some(Entry::unreadable(REGISTRY, line, why)))
    }

    /// Returns why the file is not read, if it is not.
    fn include(
        &mut self,
        from: &LockText,
        name: &str,
        purpose: Purpose,
        depth: usize,
    ) -> Result<Option<&'static str>, Refusal> {
        if name.contains([':', '$']) {
            return Ok(Some("it includes a URL, or a file that the environment names"));
        } else if depth == MAX_DEPTH {
            return Err(Refusal::Limit("32 files that include one another"));
        }
        let path = Path::new(&*from.path).with_file_name(name);
        // pip drops `..` before it follows links, and uv after.
        let [real, lexical] =
            [path.clone(), crate::lock::normalized(&path.to_string_lossy()).into()]
                .map(|path: PathBuf| path.canonicalize().ok());
        let found = real.filter(|real| {
            lexical.as_ref() == Some(real) && real.is_file() && !real.starts_with("/proc")
        });
        let Some((text, real)) = found
            .map(|real| Ok::<_, Refusal>(self.project.read(&real)?.zip(Some(real))))
            .transpose()?
            .flatten()
        else {
            return Ok(Some("it includes a file that is not beside it"));
        };
        if self.included.insert((real, purpose)) {
            let outer = self.is_in_constraints;
            self.is_in_constraints |= purpose == Purpose::Constraints;
            self.read_file(&LockText::new(&path.to_string_lossy(), &text), purpose, depth + 1)?;
            self.is_in_constraints = outer;
        }
        Ok(None)
    }

    /// Only `--only-binary :all:` rules a build out, since an index may give any file any name.
    fn may_build(&self) -> bool {
        let formats = Vec::from_iter(
            self.settings
                .iter()
                .filter(|(name, _)| name.ends_with("-binary") && name != "--prefer-binary"),
        );
        let takes_only_wheels = !formats.is_empty()
            && formats.iter().all(|(name, value)| name == "--only-binary" && value == ":all:");
        !takes_only_wheels
            || self.is_ambiguous
            || self.entries.iter().any(|placed| !matches!(placed.entry.source, Source::Registry(_)))
    }
}

/// Whether a constraint only limits the versions of a package: it has no hash, URL or path.
fn only_limits(line: &str) -> bool {
    let requirement = line.split(';').next().unwrap_or_default();
    line.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !line.contains(" -")
        && !requirement.contains(['@', '/', '\\', ':', '$'])
        && !line::is_archive(requirement)
}
