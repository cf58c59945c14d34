//! Whether `git apply` would take a diff of any number of files at a commit.

use bytes::Bytes;
use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::{Code, Finding};
use crate::git::diff::{self, Patch, PatchError};
use crate::repo::{Node, ObjectError, ObjectId, Reader};
use crate::text::quoted;

/// Each directory of a new file is looked up, and no file system takes a longer path.
const LONGEST_PATH: usize = 32_767;

/// What a diff does to one file. A side without a path does not exist.
#[derive(Default)]
struct FilePatch {
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
    is_copy: bool,
    is_binary: bool,
    /// Whether a header says that the file's name, mode or existence changes.
    has_effect: bool,
    /// Whether it starts with `---`, so that no header says if the file is new.
    is_plain: bool,
    hunks: Option<Patch>,
    /// Whether the text ends with it.
    is_last: bool,
}

/// A finding for each file of the diff `text` that does not apply to `tree`.
pub(super) fn check_applies(reader: &mut Reader<'_>, tree: ObjectId, text: &str) -> Vec<Finding> {
    let mut findings = apply_all(reader, tree, text);
    let has_converted_line_ends =
        || text.split('\n').any(|line| line.starts_with("+++ ") && line.ends_with('\r'));
    let cause = if findings.is_empty() {
        None
    } else if !text.ends_with('\n') {
        Some("the text has no line end after its last line; it may have been stripped")
    } else {
        has_converted_line_ends().then_some("its line ends were converted to CRLF")
    };
    for finding in findings.iter_mut().filter(|finding| finding.code == Code::WrongPatch) {
        finding.remedy = cause.map(Into::into);
    }
    findings
}

fn apply_all(reader: &mut Reader<'_>, tree: ObjectId, text: &str) -> Vec<Finding> {
    let wrong = |message: String| vec![Finding::new(Code::WrongPatch, message)];
    let files = match parse(text.as_bytes()) {
        Ok(files) if files.is_empty() => return wrong("the text holds no diff".into()),
        Ok(files) => files,
        Err(error) => return wrong(error.to_string()),
    };
    // Git reads no line that lacks its end, and can do without only these.
    let unended = text.rsplit('\n').next().unwrap_or_default();
    let is_spare =
        unended.is_empty() || unended.starts_with("\\ ") || unended.starts_with("index ");
    if !is_spare && files.iter().any(|file| file.is_last && !file.is_binary) {
        return wrong("the patch stops within its last line, so `git apply` refuses it".into());
    }
    let mut patched = Patched { reader, tree, files: FxHashMap::default() };
    // A file may take a name that a later part of the diff frees.
    let freed = files.iter().filter(|file| file.old != file.new && !file.is_copy);
    let freed = FxHashSet::from_iter(freed.filter_map(|file| file.old.as_deref()));
    let apply = |file: &FilePatch| {
        let path = file.old.as_ref().or(file.new.as_ref()).map(|path| path.to_str_lossy());
        let finding = patched.apply(file, &freed).err()?;
        Some(finding.on_path(path.unwrap_or_default()))
    };
    let findings = Vec::from_iter(files.iter().filter_map(apply));
    if !findings.is_empty() {
        return findings;
    }
    let added = files.iter().filter(|file| file.old != file.new || file.may_add());
    let lacks_room =
        |path: &Vec<u8>| Some(patched.check_room(path).err()?.on_path(path.to_str_lossy()));
    added.filter_map(|file| file.new.as_ref()).filter_map(lacks_room).collect()
}

/// A tree, and the files that the diff has written or removed so far.
struct Patched<'a, 'repo> {
    reader: &'a mut Reader<'repo>,
    tree: ObjectId,
    files: FxHashMap<Vec<u8>, Option<Bytes>>,
}

impl Patched<'_, '_> {
    fn apply(&mut self, file: &FilePatch, freed: &FxHashSet<&[u8]>) -> Result<(), Box<Finding>> {
        let wrong = |why: &str| Box::new(Finding::new(Code::WrongPatch, why));
        let name = |path: &[u8]| quoted(&path.to_str_lossy());
        let old = match &file.old {
            Some(path) => {
                // A rename or a copy starts from the file as the commit has it.
                let is_pair = file.new.as_ref().is_some_and(|new| new != path);
                let content = if is_pair { self.original(path)? } else { self.current(path)? };
                let content = content.or_else(|| file.may_add().then(Bytes::new));
                content.ok_or_else(|| wrong(&format!("the commit has no file {}", name(path))))?
            }
            None => Bytes::new(),
        };
        if let Some(path) = file.new.as_ref().filter(|_| file.old != file.new)
            && !freed.contains(&path[..])
            && self.current(path)?.is_some()
        {
            return Err(wrong(&format!("the patch adds {}, which the commit has", name(path))));
        }
        let new = match &file.hunks {
            _ if file.is_binary => {
                return unproven("the patch changes a binary file, which is not applied here");
            }
            Some(hunks) => match hunks.apply_with_offsets(&old) {
                Ok(new) => new.into(),
                Err(error @ PatchError::SearchTooLong(_)) => return unproven(&error.to_string()),
                Err(error) => return Err(wrong(&error.to_string())),
            },
            None if file.has_effect => old,
            None => return Err(wrong("the patch names a file, and has no hunk for it")),
        };
        if file.new.is_none() && !new.is_empty() {
            return Err(wrong("the patch removes the file, but not all of its lines"));
        }
        if let Some(path) = file.old.clone().filter(|_| !file.is_copy) {
            self.files.insert(path, None);
        }
        self.files.extend(file.new.clone().map(|path| (path, Some(new))));
        Ok(())
    }

    /// Checks that the patched tree can have a file at `path`.
    fn check_room(&mut self, path: &[u8]) -> Result<(), Box<Finding>> {
        let wrong = |why: &str| {
            let message = format!("the patch adds {}, {why}", quoted(&path.to_str_lossy()));
            Err(Box::new(Finding::new(Code::WrongPatch, message)))
        };
        let is_refused =
            |name: &[u8]| matches!(name, b"." | b"..") || name.eq_ignore_ascii_case(b".git");
        if path.split_str("/").any(is_refused) {
            return wrong("a path that Git refuses");
        }
        if path.len() > LONGEST_PATH {
            return unproven("the patch adds a file whose path is too long for any file system");
        }
        for slash in path.find_iter("/") {
            if self.current(&path[..slash])?.is_some() {
                return wrong("whose directory is a file");
            }
        }
        let unreadable = |error: ObjectError| Box::new(Finding::from(&error));
        let node = self.reader.node_at(self.tree, path).map_err(unreadable)?;
        let mut pending =
            Vec::from_iter(node.filter(Node::is_tree).map(|node| (path.to_vec(), node.id)));
        while let Some((directory, id)) = pending.pop() {
            for entry in self.reader.tree(id).map_err(unreadable)?.entries() {
                let entry = entry.map_err(unreadable)?;
                let inner = [&directory[..], entry.name].join(&b'/');
                if entry.node.is_tree() {
                    pending.push((inner, entry.node.id));
                } else if self.files.get(&inner) != Some(&None) {
                    return wrong("which is a directory");
                }
            }
        }
        Ok(())
    }

    fn current(&mut self, path: &[u8]) -> Result<Option<Bytes>, Box<Finding>> {
        self.files.get(path).cloned().map_or_else(|| self.original(path), Ok)
    }

    fn original(&mut self, path: &[u8]) -> Result<Option<Bytes>, Box<Finding>> {
        let content = self.reader.node_at(self.tree, path).and_then(|node| {
            let file = node.filter(|node| !node.is_tree());
            file.map(|file| diff::content(self.reader, Some(file))).transpose()
        });
        content.map_err(|error| Box::new(Finding::from(&error)))
    }
}

fn unproven(why: &str) -> Result<(), Box<Finding>> {
    Err(Box::new(Finding::new(Code::UnprovenPatch, why)))
}

/// Text around the diffs, such as a commit message, is passed over, as Git does.
fn parse(text: &[u8]) -> Result<Vec<FilePatch>, PatchError> {
    let mut lines = Patch::lines(text);
    let mut files = Vec::new();
    while let Some((line, number)) = lines.next() {
        let mut file = FilePatch::default();
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            // Unless other headers name them, both paths are the same.
            let names = names.trim_ascii_end();
            let path = path_in_header(&names[..names.len() / 2]);
            (file.old, file.new) = (path.clone(), path);
            while lines.next_if(|(line, _)| file.read_header(line)).is_some() {}
        } else if line.starts_with(b"--- ")
            && let Some((next, _)) = lines.next_if(|(next, _)| next.starts_with(b"+++ "))
        {
            file.is_plain = true;
            file.read_header(line);
            file.read_header(next);
            // `diff -u` compares a backup with the file, and renames nothing.
            file.old = file.old.map(|old| file.new.clone().unwrap_or(old));
        } else if line.starts_with(b"@@ -") {
            return Err(PatchError::WrongLength(number));
        } else {
            continue;
        }
        file.hunks = Some(Patch::take_hunks(&mut lines)?).filter(|hunks| !hunks.is_empty());
        file.is_last = lines.peek().is_none();
        files.push(file);
    }
    Ok(files)
}

impl FilePatch {
    /// `diff -N` shows a new file as one that was empty.
    fn may_add(&self) -> bool {
        self.is_plain
            && self.new.is_some()
            && self.hunks.as_ref().is_some_and(|hunks| hunks.apply_with_offsets(b"").is_ok())
    }

    /// Returns whether `line` is a header.
    fn read_header(&mut self, line: &[u8]) -> bool {
        let after = |labels: &[&str]| {
            labels.iter().find_map(|label| line.trim_ascii_end().strip_prefix(label.as_bytes()))
        };
        if let Some(path) = after(&["--- "]) {
            self.old = path_in_header(path);
        } else if let Some(path) = after(&["+++ "]) {
            self.new = path_in_header(path);
        } else if let Some(path) = after(&["rename from ", "copy from "]) {
            (self.old, self.is_copy) = (Some(unquoted(path)), line.starts_with(b"copy"));
        } else if let Some(path) = after(&["rename to ", "copy to "]) {
            (self.new, self.has_effect) = (Some(unquoted(path)), true);
        } else if after(&["new file mode "]).is_some() {
            (self.old, self.has_effect) = (None, true);
        } else if after(&["deleted file mode "]).is_some() {
            (self.new, self.has_effect) = (None, true);
        } else if after(&["old mode ", "new mode "]).is_some() {
            self.has_effect = true;
        } else if after(&["GIT binary patch", "Binary files "]).is_some() {
            self.is_binary = true;
        } else {
            return after(&["index ", "similarity index ", "dissimilarity index "]).is_some();
        }
        true
    }
}

/// The path in `a/src/main.c`, which a tab and a time may follow.
fn path_in_header(text: &[u8]) -> Option<Vec<u8>> {
    let path = unquoted(text.split_str("\t").next()?);
    let start = path.find_byte(b'/').map_or(0, |slash| slash + 1);
    (path != b"/dev/null").then(|| path[start..].to_vec())
}

fn unquoted(path: &[u8]) -> Vec<u8> {
    gix::quote::ansi_c::undo(path.as_bstr()).map_or(path.to_vec(), |(path, _)| path.to_vec())
}
