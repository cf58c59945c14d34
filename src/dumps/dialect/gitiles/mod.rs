//! What each kind of Gitiles document claims.

use rustc_hash::FxHashSet;

use super::fields::{Field, Parsed, UnknownKeys, missing_key, repeated_key};
use super::kind::{Kind, is_beside_refs};
use super::{Json, Pointer, TimeClaim, junk};
use crate::finding::Finding;
use crate::gitiles::{Entry, EntryKind, Side};
use crate::repo::{Mode, Node, ObjectId};

#[derive(Debug)]
pub(crate) enum Document<'a> {
    Commit(Box<CommitClaim<'a>>),
    Log(Vec<CommitClaim<'a>>),
    Tree(TreeClaim<'a>),
    File(FileClaim<'a>),
    Refs(Vec<RefClaim<'a>>),
    /// A kind of document that objects cannot prove, by name.
    Unsupported(&'static str),
}

#[derive(Debug)]
pub(crate) struct CommitClaim<'a> {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub author: Option<PersonClaim<'a>>,
    pub committer: Option<PersonClaim<'a>>,
    pub message: &'a str,
    pub notes: Option<&'a str>,
    pub tree_diff: Option<Vec<Entry<'a>>>,
}

#[derive(Debug)]
pub(crate) struct PersonClaim<'a> {
    pub name: &'a str,
    pub email: &'a str,
    pub time: TimeClaim<'a>,
}

#[derive(Debug)]
pub(crate) struct TreeClaim<'a> {
    pub id: ObjectId,
    pub entries: Vec<TreeEntryClaim<'a>>,
}

#[derive(Debug)]
pub(crate) struct TreeEntryClaim<'a> {
    pub file: Side<'a>,
    pub object_type: &'a str,
    pub size: Option<u64>,
    pub target: Option<&'a str>,
}

#[derive(Debug)]
pub(crate) struct FileClaim<'a> {
    pub id: ObjectId,
    pub revision: &'a str,
    pub path: &'a str,
}

#[derive(Debug)]
pub(crate) struct RefClaim<'a> {
    /// Without the prefix that the request had.
    pub name: &'a str,
    pub value: ObjectId,
    pub peeled: Option<ObjectId>,
    pub target: Option<&'a str>,
}

impl<'a> Document<'a> {
    /// Tells the kind by its keys and reads its claims. Warnings come with it.
    pub fn read(json: &'a Json<'a>) -> Parsed<(Self, Vec<Finding>)> {
        let kind = match Kind::of(json) {
            Some(kind) => kind,
            None => match guess_kind(json)? {
                Guess::Checked(kind) => kind,
                Guess::Unsupported(name) => return Ok((Self::Unsupported(name), Vec::new())),
            },
        };
        let mut reader = ClaimReader::default();
        let root = Field::new(json, Pointer::Root);
        let document = match kind {
            Kind::Commit => Self::Commit(Box::new(reader.commit(&root)?)),
            Kind::Log => Self::Log(reader.log(&root)?),
            Kind::Tree => Self::Tree(reader.tree(&root)?),
            Kind::File => Self::File(reader.file(&root)?),
            Kind::Refs => Self::Refs(reader.refs(json)?),
        };
        Ok((document, reader.unknown.warnings))
    }

    /// Whether `json` is meant as a commit dump, even if it cannot be read as one.
    pub fn is_commit(json: &Json<'_>) -> bool {
        if let Some(kind) = Kind::of(json) {
            return kind == Kind::Commit;
        }
        let has = |key: &&&str| json.get(key).is_some();
        let keys = ["commit", "tree", "parents", "committer", "tree_diff"];
        keys.iter().filter(has).count() >= 2
            || (json.get("commit").is_some() && json.get("log").is_none())
    }
}

enum Guess {
    Checked(Kind),
    Unsupported(&'static str),
}

/// Goes by the keys alone, for a document that is empty, malformed or of no kind that is checked.
fn guess_kind(json: &Json<'_>) -> Parsed<Guess> {
    if let Some(finding) = junk::recognize_json(json) {
        return Err(Box::new(finding));
    }
    let has = |key: &str| json.get(key).is_some();
    // Refs and repositories can have any name, such as `log`, so their values decide first.
    let values = || json.members().iter().map(|(_, value)| value);
    let is_map_of = |keys: &[&str]| {
        values().all(|value| matches!(value, Json::Object(_)))
            && values().any(|value| keys.iter().any(|key| value.get(key).is_some()))
    };
    let is_empty = matches!(json, Json::Object(members) if members.is_empty());
    Ok(if is_empty || is_map_of(&["value", "peeled", "target"]) {
        Guess::Checked(Kind::Refs)
    } else if is_map_of(&["clone_url"]) {
        Guess::Unsupported("an index")
    } else if Document::is_commit(json) {
        Guess::Checked(Kind::Commit)
    } else if has("log") {
        Guess::Checked(Kind::Log)
    } else if has("entries") {
        Guess::Checked(Kind::Tree)
    } else if ["repo", "revision", "path"].into_iter().filter(|key| has(key)).count() >= 2 {
        if has("id") { Guess::Checked(Kind::File) } else { Guess::Unsupported("a gitlink") }
    } else if has("clone_url") {
        Guess::Unsupported("an index")
    } else if has("regions") {
        Guess::Unsupported("a blame")
    } else if is_describe(json) {
        Guess::Unsupported("a describe")
    } else {
        return Err(Box::new(junk::unknown_json(json)));
    })
}

/// A describe document maps one revision to a name. We know it only by a revision in hex.
fn is_describe(json: &Json<'_>) -> bool {
    let is_id = |text: &str| text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_revision = |text: &str| {
        is_id(text.split(['~', '^']).next().unwrap_or(text))
            || text.starts_with("refs/")
            || ["HEAD", "main", "master"].contains(&text)
    };
    matches!(json.members(), [(revision, Json::String(_))] if is_revision(revision))
}

#[derive(Default)]
struct ClaimReader {
    unknown: UnknownKeys,
}

impl ClaimReader {
    fn commit<'a>(&mut self, field: &Field<'a, '_>) -> Parsed<CommitClaim<'a>> {
        let keys =
            ["commit", "tree", "parents", "author", "committer", "message", "tree_diff", "notes"];
        let [id, tree, parents, author, committer, message, tree_diff, notes] =
            field.fields(keys, &mut self.unknown)?;
        Ok(CommitClaim {
            id: id.id()?,
            tree: tree.id()?,
            parents: parents.list(|parent| parent.id())?,
            author: author.optional(|author| self.person(author))?,
            committer: committer.optional(|committer| self.person(committer))?,
            message: message.text()?,
            notes: notes.optional(Field::text)?,
            tree_diff: tree_diff
                .optional(|entries| entries.list(|entry| self.diff_entry(entry)))?,
        })
    }

    fn person<'a>(&mut self, field: &Field<'a, '_>) -> Parsed<PersonClaim<'a>> {
        let [name, email, time] = field.fields(["name", "email", "time"], &mut self.unknown)?;
        let spelling =
            "a time such as \"Sun Oct 15 18:21:47 2023 -0700\" or \"2023-10-15T18:21:47-07:00\"";
        Ok(PersonClaim {
            name: name.text()?,
            email: email.text()?,
            time: time.text_as(spelling, TimeClaim::parse)?,
        })
    }

    fn diff_entry<'a>(&mut self, field: &Field<'a, '_>) -> Parsed<Entry<'a>> {
        let keys =
            ["type", "old_id", "old_mode", "old_path", "new_id", "new_mode", "new_path", "score"];
        let [kind, old_id, old_mode, old_path, new_id, new_mode, new_path, score] =
            field.fields(keys, &mut self.unknown)?;
        let kind_named = |name: &str| {
            EntryKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
        };
        Ok(Entry {
            kind: kind.text_as("add, delete, modify, rename or copy", kind_named)?,
            old: side(&old_id, &old_mode, &old_path)?,
            new: side(&new_id, &new_mode, &new_path)?,
            score: score.optional(Field::number)?,
        })
    }

    fn log<'a>(&mut self, field: &Field<'a, '_>) -> Parsed<Vec<CommitClaim<'a>>> {
        let [log, _previous, _next] =
            field.fields(["log", "previous", "next"], &mut self.unknown)?;
        let commits = log.list(|commit| self.commit(commit))?;
        match commits.iter().position(|commit| commit.tree_diff.is_none()) {
            Some(bare) if commits.iter().any(|commit| commit.tree_diff.is_some()) => {
                let finding = missing_key(Pointer::Root.key("log").index(bare).key("tree_diff"));
                Err(Box::new(
                    finding.hint("other entries have it, and Gitiles writes it on all or on none"),
                ))
            }
            _ => Ok(commits),
        }
    }

    fn tree<'a>(&mut self, field: &Field<'a, '_>) -> Parsed<TreeClaim<'a>> {
        let [id, entries] = field.fields(["id", "entries"], &mut self.unknown)?;
        let id = id.id()?;
        let entries = entries.list(|entry| {
            let keys = ["mode", "type", "id", "name", "size", "target"];
            let [mode, object_type, id, name, size, target] =
                entry.fields(keys, &mut self.unknown)?;
            Ok(TreeEntryClaim {
                file: side(&id, &mode, &name)?,
                object_type: object_type.text()?,
                size: size.optional(Field::number)?,
                target: target.optional(Field::text)?,
            })
        })?;
        Ok(TreeClaim { id, entries })
    }

    fn file<'a>(&mut self, field: &Field<'a, '_>) -> Parsed<FileClaim<'a>> {
        let [id, _repo, revision, path] =
            field.fields(["id", "repo", "revision", "path"], &mut self.unknown)?;
        Ok(FileClaim { id: id.id()?, revision: revision.text()?, path: path.text()? })
    }

    fn refs<'a>(&mut self, json: &'a Json<'a>) -> Parsed<Vec<RefClaim<'a>>> {
        let mut names = FxHashSet::default();
        let mut refs = Vec::new();
        for (name, value) in json.members() {
            if !names.insert(name) {
                return Err(repeated_key(name, Pointer::Root));
            }
            if is_beside_refs(name, value) {
                self.unknown.add(name, Pointer::Root);
                continue;
            }
            let field = Field::new(value, Pointer::Key(&Pointer::Root, name));
            let [value, peeled, target] =
                field.fields(["value", "peeled", "target"], &mut self.unknown)?;
            refs.push(RefClaim {
                name,
                value: value.id()?,
                peeled: peeled.optional(Field::id)?,
                target: target.optional(Field::text)?,
            });
        }
        Ok(refs)
    }
}

fn side<'a>(id: &Field<'a, '_>, mode: &Field<'a, '_>, path: &Field<'a, '_>) -> Parsed<Side<'a>> {
    Ok(Side {
        node: Node { id: id.id()?, mode: Mode::verbatim(mode.number()?) },
        path: path.text()?,
    })
}
