//! One commit as Gitiles writes it.

use std::io;

use serde::Serialize;
use serde_json::ser::{CompactFormatter, PrettyFormatter};

use crate::claim::Change;
use crate::finding::{Code, Finding};
use crate::jgit::{self, CommitText, Note, OwnedChange, Person, TextField};
use crate::json::style::{self, RESPONSE_PREFIX};
use crate::repo::{ObjectId, Reader};
use crate::text::is_unprintable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Byte for byte what a server sends.
    Response,
    /// The same without its first line.
    Indented,
    OneLine,
}

#[derive(Serialize)]
struct Dump<'a> {
    commit: String,
    tree: String,
    parents: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<PersonDump<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    committer: Option<PersonDump<'a>>,
    message: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    notes: &'a str,
    tree_diff: Vec<Change<'a>>,
}

#[derive(Serialize)]
struct PersonDump<'a> {
    name: &'a str,
    email: &'a str,
    time: String,
}

/// The dump of commit `id`, or why this clone cannot describe it exactly. `note` stands in for
/// the clone's.
pub(crate) fn dump(
    reader: &mut Reader<'_>,
    id: ObjectId,
    note: Option<&str>,
    rename_limit: usize,
    style: Style,
) -> Result<Vec<u8>, Box<Finding>> {
    let first_of = |errors: Vec<_>| {
        Finding::of_errors(&errors)
            .unwrap_or_else(|| Finding::new(Code::MalformedObject, "a tree cannot be read"))
    };
    let commit = reader.commit(id).map_err(|error| Finding::from(&error))?;
    let base = jgit::diff_base(reader, &commit)
        .map_err(|error| Finding::of_parent(&error, id).lacking_all_under(&[commit.tree]))?;
    let changes = jgit::changes(reader, base, commit.tree)
        .map_err(|errors| first_of(errors).lacking_all_under(&[base, commit.tree]))?;
    let changes: Vec<_> = changes.iter().map(OwnedChange::borrowed).collect();
    let notes = match note {
        Some(note) => note.into(),
        None => match jgit::note(reader, id).map_err(|error| Finding::from(&error))? {
            Note::Text(note) => note,
            Note::NotFetched => String::new(),
        },
    };
    let text = CommitText::of(&commit);
    let dump = Dump {
        commit: id.to_string(),
        tree: commit.tree.to_string(),
        parents: commit.parents.iter().map(ObjectId::to_string).collect(),
        author: text.author.as_ref().map(person).transpose()?,
        committer: text.committer.as_ref().map(person).transpose()?,
        message: exactly(&text.message)?,
        notes: &notes,
        tree_diff: jgit::pair(reader, &changes, rename_limit).map_err(first_of)?,
    };
    Ok(render(&dump, style)
        .map_err(|error| Finding::new(Code::ObjectTooLarge, error.to_string()))?)
}

fn person<'a>(person: &'a Person<'_>) -> Result<PersonDump<'a>, Box<Finding>> {
    if !person.time.is_printable() {
        let message =
            format!("the commit has the time {}, which Gitiles cannot print", person.time.seconds);
        return Err(Box::new(Finding::new(Code::MalformedObject, message)));
    }
    let (name, email) = (exactly(&person.name)?, exactly(&person.email)?);
    Ok(PersonDump { name, email, time: person.time.to_string() })
}

fn exactly<'a>(field: &'a TextField<'_>) -> Result<&'a str, Box<Finding>> {
    field.as_deref().map_err(|unsupported| Box::new(unsupported.into()))
}

fn render(dump: &Dump<'_>, style: Style) -> io::Result<Vec<u8>> {
    let gson_escapes = |c| matches!(c, '<' | '>' | '&' | '\'' | '=' | '\u{2028}' | '\u{2029}');
    let mut text = Vec::with_capacity(1024 + dump.message.len() + 512 * dump.tree_diff.len());
    if style == Style::Response {
        text.extend_from_slice(RESPONSE_PREFIX.as_bytes());
        text.push(b'\n');
    }
    if style == Style::OneLine {
        // JSON Lines may well go to a terminal.
        style::write(&mut text, dump, CompactFormatter, |c| gson_escapes(c) || is_unprintable(c))?;
    } else {
        style::write(&mut text, dump, PrettyFormatter::new(), gson_escapes)?;
    }
    Ok(text)
}
