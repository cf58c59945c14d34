//! Files that are no tables that we read, known well enough to say what they are.

use std::io::Read;
use std::path::Path;

use gix::bstr::ByteSlice;

use crate::finding::remedy::Column;
use crate::finding::{Code, Finding, Remedy};
use crate::input::without_compression_suffix;
use crate::table::cells;
use crate::table::columns::{Fact, folded};
use crate::table::row::Header;
use crate::text::shell_word;

const EXPORT: &str = "export its rows as CSV, JSON Lines or Parquet";
const SAVE: &str = "save the sheet as .xlsx, or as CSV with the ids as text";

/// How much of a file tells its kind.
pub(super) const HEAD_BYTES: usize = 1024;

/// What Hadoop, Spark and Dask leave beside the parts of a table.
pub(in crate::table) fn is_marker(path: &str) -> bool {
    let name = cells::base_name(path);
    let is_numbered = |prefix: &&str| {
        name.strip_prefix(prefix).is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_digit()))
    };
    matches!(name, "_SUCCESS" | "_metadata" | "_common_metadata")
        || ["_started_", "_committed_"].iter().any(is_numbered)
        || name.starts_with('.') && name.ends_with(".crc")
}

/// The finding for the archive that has the member `name`, if that makes it a workbook.
pub(in crate::table) fn workbook_with(name: &str, content: &[u8]) -> Option<Finding> {
    let is_office = matches!(name, "[Content_Types].xml" | "_rels/.rels")
        || ["xl/", "docProps/"].iter().any(|folder| name.starts_with(folder))
            && [".xml", ".rels"].iter().any(|suffix| name.ends_with(suffix));
    if is_office {
        return Some(refusal("an archive with the parts of an Excel workbook or the like", SAVE));
    }
    (name == "mimetype" && content.starts_with(b"application/vnd.oasis.opendocument"))
        .then(|| refusal("an OpenDocument spreadsheet or text", SAVE))
}

/// The finding for an Office document that holds no workbook in XML.
#[cfg(feature = "excel")]
pub(super) fn other_document() -> Finding {
    refusal("a binary Excel workbook, or another Office document", SAVE)
}

/// The finding for the file at `path`, if its `head` is of a binary format. Only then is more of it
/// read from `rest`.
pub(super) fn binary(head: &[u8], rest: &mut dyn Read, path: Option<&Path>) -> Option<Finding> {
    let is = |magic: &[u8]| head.starts_with(magic);
    if is(b"SQLite format 3\0") {
        let query =
            format!("select * from {}", sqlite_table(head, rest).as_deref().unwrap_or("TABLE"));
        let program = format!("sqlite3 -readonly -json {} '{query}'", argument(path));
        return Some(refusal("a SQLite database", piped_from(&program)));
    } else if is(b"ARROW1\0") || is(b"FEA1\0") || is(b"\xff\xff\xff\xff") {
        let read = match head[0] {
            0xff => "pyarrow.ipc.open_stream(sys.argv[1]).read_all()",
            _ => "pyarrow.feather.read_table(sys.argv[1])",
        };
        let program = format!(
            "python3 -c 'import sys, pyarrow.feather, pyarrow.parquet; \
             pyarrow.parquet.write_table({read}, sys.stdout.buffer)' {}",
            argument(path)
        );
        return Some(refusal("Arrow or Feather", piped_from(&program)));
    }
    let has_controls = head.iter().any(|byte| (1..8).contains(byte));
    let is_duckdb = head.get(8..12) == Some(b"DUCK") && head.get(14..16) == Some(&[0, 0]);
    let (kind, hint) = match head {
        _ if is(b"\xd0\xcf\x11\xe0") => ("an Excel 97 workbook, or an encrypted one", SAVE),
        _ if is_duckdb => ("a DuckDB database", EXPORT),
        _ if is(super::ZIP_MAGIC) && !cfg!(feature = "excel") => {
            ("an Excel workbook", "build git-crosscheck with its `excel` feature")
        }
        _ if is(b"Obj\x01") => ("Avro", EXPORT),
        _ if is(b"ORC") && has_controls => ("ORC", EXPORT),
        _ if is(b"PAR1") && !cfg!(feature = "parquet") => {
            ("Parquet", "build git-crosscheck with its `parquet` feature")
        }
        _ if is(b"PARE") && has_controls => ("encrypted Parquet", EXPORT),
        _ if is(b"\x89HDF") => ("HDF5", EXPORT),
        _ if is(b"X\n\0\0\0") || is(b"RDX2\n") || is(b"RDX3\n") => ("R's own data", EXPORT),
        [0x80, 2..=5, ..] => ("a Python pickle", EXPORT),
        _ if is(b"%PDF-") => ("a PDF", EXPORT),
        _ if is(b"\xff\xfe\0\0") || is(b"\0\0\xfe\xff") => ("text in UTF-32", "save it as UTF-8"),
        _ if is_bare_utf16(head) => {
            ("text in UTF-16 without a byte order mark", "save it as UTF-8")
        }
        _ => return None,
    };
    Some(refusal(kind, hint))
}

fn piped_from(program: &str) -> String {
    format!("pipe its rows in: {program} | git-crosscheck table -")
}

/// `path` as an argument that no program takes for an option or a URI.
fn argument(path: Option<&Path>) -> String {
    let path = path.filter(|path| without_compression_suffix(path).is_none());
    path.map_or("FILE".into(), |path| {
        shell_word(&Path::new(".").join(path).to_string_lossy()).into()
    })
}

/// The table with a column of commits, or else the only one, as far as the first page of a database
/// shows its schema. A name that would need quotes is passed over.
fn sqlite_table(head: &[u8], rest: &mut dyn Read) -> Option<String> {
    const LARGEST_PAGE: u64 = 64 << 10;
    let mut page = Vec::new();
    head.chain(rest).take(LARGEST_PAGE).read_to_end(&mut page).ok()?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let tables = page.split_str("CREATE TABLE ").skip(1).filter_map(|definition| {
        let (name, columns) = definition.split_once_str("(")?;
        let name = name.to_str().ok()?.trim().trim_matches(['"', '`', '[', ']']);
        let columns = columns.split_str(")").next()?.to_str_lossy();
        let mut names = columns.split(',').filter_map(|column| column.split_whitespace().next());
        let has_commit = names.any(|name| Fact::of_header(&folded(name)) == Some(Fact::Commit));
        name.chars().all(is_plain).then(|| (has_commit, format!("\"{name}\"")))
    });
    let mut tables = Vec::from_iter(tables);
    let at = tables.iter().rposition(|&(has_commit, _)| has_commit);
    Some(tables.swap_remove(at.or((tables.len() == 1).then_some(0))?).1)
}

/// Whether every other byte at the start is zero, as in a header of Latin letters.
fn is_bare_utf16(head: &[u8]) -> bool {
    let Some(start) = head.first_chunk::<16>() else { return false };
    let pairs = || start.as_chunks::<2>().0.iter();
    pairs().all(|pair| matches!(pair, [1..=255, 0]))
        || pairs().all(|pair| matches!(pair, [0, 1..=255]))
}

/// The finding for a file that starts with the decoded `text`, if that is of another format.
pub(super) fn textual(text: &[u8]) -> Option<Finding> {
    let head = text[..text.len().min(HEAD_BYTES)].trim_ascii_start().to_str_lossy();
    let first = head.lines().next()?;
    let id = first.strip_prefix("From ").and_then(|rest| rest.split(' ').next());
    let is_mail = id.is_some_and(|id| cells::id(id).is_ok()) && first.ends_with(" 2001");
    let is_markup = |start: &&str| first.to_ascii_lowercase().starts_with(start);
    if is_mail || first.starts_with(cells::diff::START) {
        Some(refusal("a patch", Column::WriteTable))
    } else if has_files_under_an_id(&head) {
        Some(refusal("a log with its own --format", "save it without --format, and with the files"))
    } else if first.starts_with("version https://git-lfs.") {
        Some(refusal("a Git LFS pointer", "get the table itself with `git lfs pull`"))
    } else if ["<?xml", "<!doctype", "<html", "<table"].iter().any(is_markup) {
        Some(refusal("HTML or XML", EXPORT))
    } else {
        None
    }
}

/// As `git log --format=%H` writes with `--numstat` or `--name-only`.
fn has_files_under_an_id(head: &str) -> bool {
    let is_file = |line: &str| line.contains(['\t', '/', '.']) && !line.starts_with('#');
    let lines = Vec::from_iter(head.lines().take(3));
    matches!(lines[..], [id, "", file] if id.len() >= 40 && cells::id(id).is_ok() && is_file(file))
}

/// The finding for a file whose `header` shows that it is no text.
pub(in crate::table) fn unknown_binary(header: &Header) -> Option<Finding> {
    let mut headers = header.columns.iter().filter_map(|column| column.header.as_deref());
    let has_controls = headers.any(|header| header.bytes().any(|byte| byte < b'\t'));
    has_controls.then(|| refusal("binary data", EXPORT))
}

fn refusal(kind: &str, hint: impl Into<Remedy>) -> Finding {
    let message = format!("the file is {kind}, which is not read as a table");
    Finding::new(Code::Unreadable, message).hint(hint)
}
