//! What the `.gitattributes` files of a commit say of each path.

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::ByteSlice;
use gix::glob::pattern::Case::Sensitive;
use rustc_hash::FxHashMap;

use super::convert::Text;
use crate::repo::{Node, ObjectError, ObjectId, Reader};

const NAMES: [&str; 9] = [
    "export-ignore",
    "export-subst",
    "ident",
    "filter",
    "working-tree-encoding",
    "text",
    "crlf",
    "eol",
    "diff",
];

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The file, or a directory above it, has `export-ignore`.
    pub ignore: bool,
    pub subst: bool,
    pub ident: bool,
    pub lfs: bool,
    pub encoding: Option<Box<str>>,
    pub text: Text,
    /// Whether a diff takes the file for binary, if the attributes settle that.
    pub is_binary: Option<bool>,
}

/// The content of each `.gitattributes`, if it can be read, by the path of its directory. Here and
/// below, a directory's path is from the root, and ends in a slash unless it is empty.
pub type AttributeFiles<'a> = FxHashMap<&'a [u8], Option<Vec<u8>>>;

/// The `.gitattributes` of each directory above `path` in `tree`, the root's first.
pub fn attribute_files_above<'a>(
    reader: &mut Reader,
    mut tree: ObjectId,
    path: &'a [u8],
) -> Result<Vec<(&'a [u8], Node)>, ObjectError> {
    let (mut files, mut start) = (Vec::new(), 0);
    loop {
        let file = reader.child(tree, b".gitattributes")?.filter(|file| file.mode.is_blob());
        files.extend(file.map(|file| (&path[..start], file)));
        let Some((name, _)) = path[start..].split_once_str("/") else { return Ok(files) };
        let Some(inner) = reader.child(tree, name)?.filter(Node::is_tree) else { return Ok(files) };
        (tree, start) = (inner.id, start + name.len() + 1);
    }
}

/// The attributes of one `path`, unless a file that bears on it cannot be read.
pub fn attributes_at(
    path: &[u8],
    is_directory: bool,
    files: &AttributeFiles,
) -> Option<Attributes> {
    let (directory, name) = path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1));
    attributes_of([(name, is_directory)].into_iter(), directory, b"", files).pop().flatten()
}

/// The attributes of each of `paths`, or `None` where a file that bears on it cannot be read.
///
/// `paths` are from `directory`, in the order of a tree, each with whether it is a directory.
/// Attribute files above `root` do not count.
pub fn attributes_of<'a>(
    paths: impl Iterator<Item = (&'a [u8], bool)>,
    directory: &[u8],
    root: &[u8],
    sources: &AttributeFiles,
) -> Vec<Option<Attributes>> {
    let mut names = MetadataCollection::default();
    let mut searches = FxHashMap::default();
    let mut add = |search: &mut Search, text: &[u8], is_root| {
        // This fails only on a base directory, and we give none.
        let _ = search.add_patterns_buffer(text, "".into(), None, &mut names, is_root);
    };
    add(&mut Search::default(), b"[attr]binary -diff -merge -text", true);
    for (&directory, text) in sources.iter().filter(|(directory, _)| directory.starts_with(root)) {
        let mut search = Search::default();
        add(&mut search, &lines_that_count(text.as_deref().unwrap_or_default()), directory == root);
        searches.insert(directory, (search, text.is_none()));
    }
    let mut outcome = Outcome::default();
    outcome.initialize_with_selection(&names, NAMES);

    let above = memchr::memchr_iter(b'/', directory).filter(|&end| end > root.len());
    let above = above.map(|end| (directory[..end].to_vec(), true, false));
    let listed = paths.map(|(path, is_directory)| ([directory, path].concat(), is_directory, true));

    // The attribute files and the ignored directory that lie above the current path.
    let mut stack = Vec::from_iter(searches.get_key_value(root));
    let mut ignored: Option<Vec<u8>> = None;
    let mut all = Vec::with_capacity(listed.size_hint().0);
    for (mut path, is_directory, is_listed) in above.chain(listed) {
        while stack.pop_if(|(base, _)| !path.starts_with(base)).is_some() {}
        ignored.take_if(|base| !path.starts_with(base));
        outcome.reset();
        for (base, (search, _)) in stack.iter().rev() {
            let (relative, is_dir) = (path[base.len()..].as_bstr(), Some(is_directory));
            search.pattern_matching_relative_path(relative, Sensitive, is_dir, &mut outcome);
        }
        let mut attributes = Attributes::of(&outcome);
        attributes.ignore |= ignored.is_some();
        let is_unknown = stack.iter().any(|(_, (_, is_unread))| *is_unread);
        if is_directory {
            path.push(b'/');
            stack.extend(searches.get_key_value(path.as_slice()));
            if attributes.ignore {
                ignored.get_or_insert(path);
            }
        }
        if is_listed {
            all.push((!is_unknown).then_some(attributes));
        }
    }
    all
}

/// The lines that Git reads of an attribute file in a tree, which are not quite those that it reads
/// of one in a work tree.
fn lines_that_count(file: &[u8]) -> Vec<u8> {
    const TOO_LARGE_FILE: usize = 100 << 20;
    const TOO_LONG_LINE: usize = 2048;
    if file.len() >= TOO_LARGE_FILE {
        return Vec::new();
    }
    let text = file.split_once_str("\0").map_or(file, |(text, _)| text);
    let mut kept = Vec::new();
    for line in text.split_str("\n").filter(|line| line.len() < TOO_LONG_LINE) {
        // A byte order mark is part of the first pattern. gix would drop one at the very start.
        kept.push(b'\n');
        kept.extend_from_slice(respelled(line).as_deref().unwrap_or(line));
    }
    kept
}

/// `line` in a spelling that gix reads as Git reads the original, if it needs one.
fn respelled(line: &[u8]) -> Option<Vec<u8>> {
    const BLANKS: &[u8] = b" \t\r\n";
    let line = &line[line.find_not_byteset(BLANKS)?..];
    let unquoted = line.starts_with(b"\"").then(|| gix::quote::ansi_c::undo(line.as_bstr()).ok());
    let (written, len) = unquoted.flatten().or_else(|| {
        let len = line.find_byteset(BLANKS)?;
        Some((line[..len].as_bstr().into(), len))
    })?;
    // Git's patterns end at a NUL, and a macro's name at a blank.
    let mut pattern = written.split_str("\0").next()?.to_vec();
    if let Some(name) = pattern.strip_prefix(b"[attr]") {
        let name = name.split(|byte| BLANKS.contains(byte)).find(|word| !word.is_empty())?;
        pattern = [b"[attr]", name].concat();
    } else if !pattern.is_empty() && pattern.iter().all(u8::is_ascii_whitespace) {
        // gix drops a pattern of white space alone.
        pattern.insert(0, b'\\');
    }
    if pattern == written.as_bytes() {
        return None;
    }
    let octal: String = pattern.iter().map(|byte| format!("\\{byte:03o}")).collect();
    Some([b"\"", octal.as_bytes(), b"\"", &line[len..]].concat())
}

impl Attributes {
    fn of(outcome: &Outcome) -> Self {
        let mut states = outcome.iter_selected().map(|found| found.assignment.state);
        let [ignore, subst, ident, filter, encoding, text, crlf, eol, diff] =
            NAMES.map(|_| states.next().unwrap_or(StateRef::Unspecified));
        let is_utf8 =
            |name: &[u8]| name.eq_ignore_ascii_case(b"UTF-8") || name.eq_ignore_ascii_case(b"UTF8");
        let encoding = encoding.as_bstr().filter(|name| !name.is_empty() && !is_utf8(name));
        Self {
            ignore: ignore == StateRef::Set,
            subst: subst == StateRef::Set,
            ident: ident == StateRef::Set,
            lfs: filter.as_bstr().is_some_and(|name| name == "lfs"),
            encoding: encoding.map(|name| name.to_str_lossy().into()),
            text: Text::of(text, crlf, eol),
            is_binary: matches!(diff, StateRef::Set | StateRef::Unset)
                .then_some(diff == StateRef::Unset),
        }
    }
}
