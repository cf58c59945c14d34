//! The directory of the copy, in which every file gets a name of its own.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::output::{self, Existing, real_path, refusal};

/// File systems allow 255 bytes, and a repeated name needs some for its number.
const LONGEST_NAME: usize = 240;

#[derive(Default)]
pub(super) struct CopyDirectory {
    path: PathBuf,
    real_path: PathBuf,
    existing: Existing,
    /// Files that the run reads besides its inputs, which even `--force` must not replace.
    protected: Vec<PathBuf>,
    /// What this run has written, relative to `path`.
    files: HashSet<PathBuf>,
    directories: HashSet<PathBuf>,
    /// The last number that each repeated name of a file got.
    repeats: HashMap<PathBuf, usize>,
    /// Whether each real directory was a Git directory before this run wrote under it.
    was_git_directory: HashMap<PathBuf, bool>,
}

impl CopyDirectory {
    pub fn new(path: &Path, existing: Existing, protected: Vec<PathBuf>) -> io::Result<Self> {
        output::refuse_git_directory(path)?;
        let (path, real_path) = (path.to_owned(), real_path(path)?);
        Ok(Self { path, real_path, existing, protected, ..Self::default() })
    }

    /// Fails if writing here could change `input`, or add to it.
    pub fn refuse_overlap(&self, input: &Path) -> io::Result<()> {
        // A loop of symlinks leads nowhere, and the check reports it.
        let Ok(real_input) = real_path(input) else { return Ok(()) };
        if self.real_path.starts_with(&real_input) || real_input.starts_with(&self.real_path) {
            let reason =
                format!("it overlaps the input {}, which a repair never touches", input.display());
            return Err(refusal(&self.path, &reason));
        }
        Ok(())
    }

    /// Whether this run has written the file `name`.
    pub fn has_written(&self, name: &Path) -> bool {
        self.files.contains(name)
    }

    /// Whether this run has written exactly `content` under `name`.
    pub fn holds(&self, name: &Path, content: &[u8]) -> bool {
        self.files.contains(name)
            && std::fs::read(self.path.join(name)).is_ok_and(|file| file == content)
    }

    /// Writes a file under `name`, or beside it if this run has used that name. Returns its path.
    pub fn write(
        &mut self,
        name: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let name = self.free_name(name);
        let path = self.path.join(&name);
        let real = real_path(&path)?;
        if !real.starts_with(&self.real_path) {
            return Err(refusal(&path, "a symlink leads from there out of the copy"));
        }
        if self.protected.iter().any(|protected| output::is_same_file(protected, &path)) {
            return Err(refusal(&path, "it is a clone or the accept file of this run"));
        }
        let mut existing =
            if output::is_object_storage(&real) { Existing::Keep } else { self.existing };
        if self.is_in_git_directory(&real) {
            // An earlier copy of a bare repository in the input may be there, and needs no change.
            if !real.exists() {
                output::refuse_git_directory(&real)?;
            }
            existing = Existing::Keep;
        }
        output::create_directory(path.parent().unwrap_or(&self.path))?;
        output::write_file(&path, existing, fill)?;
        self.directories.extend(name.ancestors().skip(1).map(Path::to_owned));
        self.files.insert(name);
        Ok(path)
    }

    fn is_in_git_directory(&mut self, real: &Path) -> bool {
        let mut above = real.ancestors().skip(1).take_while(|path| *path != self.real_path);
        above.any(|path| {
            let known = self.was_git_directory.entry(path.to_owned());
            *known.or_insert_with(|| output::is_git_directory(path))
        })
    }

    /// An archive can repeat a name, or use one for both a file and a directory.
    fn free_name(&mut self, name: &Path) -> PathBuf {
        let mut path = PathBuf::new();
        for part in name.parent().into_iter().flatten() {
            let wanted = path.join(part);
            let mut choices = (1..).map(|number| numbered(&wanted, number));
            path = choices.find(|choice| !self.files.contains(choice)).unwrap_or_default();
        }
        let wanted = path.join(name.file_name().unwrap_or_default());
        let mut number = self.repeats.get(&wanted).copied().unwrap_or(1);
        loop {
            let choice = numbered(&wanted, number);
            if !self.files.contains(&choice) && !self.directories.contains(&choice) {
                return choice;
            }
            number += 1;
            self.repeats.insert(wanted.clone(), number);
        }
    }
}

/// `a.json`, then `a (2).json`, and so on.
fn numbered(path: &Path, number: usize) -> PathBuf {
    if number == 1 {
        return path.to_owned();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!(" ({number})"));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}

/// A member's name without whatever would lead out of the directory, or is too long for it.
pub(super) fn confined(member: &str) -> PathBuf {
    let shortened = |part| {
        let Component::Normal(name) = part else { return None };
        // The end has the extension, and in a name made from a URL also the id.
        let name = name.to_str()?;
        Some(&name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..])
    };
    let path: PathBuf = Path::new(member).components().filter_map(shortened).collect();
    if path.as_os_str().is_empty() { "unnamed".into() } else { path }
}
