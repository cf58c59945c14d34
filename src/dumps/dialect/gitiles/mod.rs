//! The `?format=JSON` responses of Gitiles.

mod kind;
pub(crate) mod salvage;

use rustc_hash::FxHashSet;

use self::kind::{Kind, is_beside_refs};
use super::document::{self, Dialect, Document};
use super::forge;
use crate::check::Rules;
use crate::claim::{
    Change, ChangeKind, Claim, CommitClaim, EmptyParents, FileClaim, PersonClaim, RefClaim, Side,
    Stated, TreeClaim, TreeEntryClaim,
};
use crate::dumps::json::{
    Field, Fields, Json, Parsed, Table, missing_key, no_claim, proven, repeated_key,
};
use crate::finding::remedy::Repair;
use crate::finding::{Code, Finding};
use crate::jgit::CommitText;
use crate::repo::{Mode, Node};
use crate::time::PrintedTime;

/// Keys that its documents have and a map from URL to response does not.
const DOCUMENT_KEYS: [&str; 7] =
    ["commit", "author", "log", "entries", "regions", "tree_diff", "revision"];
/// The keys, with their quotes, of the path and the id of a file that was added or changed.
pub(crate) const NEW_FILE_KEYS: [&str; 2] = ["\"new_path\"", "\"new_id\""];

pub(crate) const RULES: Rules =
    Rules { server: "Gitiles", unit: "dump", read_commit: |commit| CommitText::of(commit) };

pub(super) const TABLES: &[&Table] = &[&COMMIT, &PERSON, &CHANGE, &LOG, &TREE, &ENTRY, &FILE, &REF];

/// All of its documents, which `read` tells apart.
pub(super) const KIND: document::Kind = document::Kind {
    name: "a response",
    dialects: &[Dialect::Gitiles],
    fits: |json| Kind::of(json).is_some(),
    read,
};

pub(crate) fn is_key_of_document(key: &[u8]) -> bool {
    DOCUMENT_KEYS.iter().any(|known| key.eq_ignore_ascii_case(known.as_bytes()))
}

pub(crate) fn is_key_of_ref(key: &[u8]) -> bool {
    Table::names(&REF).any(|known| key.eq_ignore_ascii_case(known.as_bytes()))
}

fn read<'a>(root: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let json = root.value.unwrap_or(&Json::Null);
    document.claims = match Kind::of(json).map_or_else(|| Kind::guess(json), Ok)? {
        Kind::Commit => vec![commit_dump(root, document)?],
        Kind::Log => log(root)?,
        Kind::Tree => vec![Claim::Tree(tree(root)?)],
        Kind::File => vec![Claim::File(file(root)?)],
        Kind::Refs => vec![Claim::Refs(refs(root)?)],
    };
    Ok(())
}

fn commit_dump<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<Claim<'a>> {
    let commit = commit(field)?;
    if commit.diff.is_none() {
        let message = "the dump has no tree_diff, so the commit's changes are not shown";
        let hint = Repair::NoTreeDiff;
        let finding = Finding::new(Code::NoTreeDiff, message).in_commit(commit.id.value);
        document.faults.push(finding.hint(hint));
    }
    document.dump_of = Some(commit.id);
    Ok(Claim::Commit(commit))
}

const COMMIT: Fields<8> = Table {
    name: "a commit",
    proven: [
        proven("commit"),
        proven("tree"),
        proven("parents"),
        proven("author").or_none(),
        proven("committer").or_none(),
        proven("message"),
        proven("tree_diff")
            .optional("a log may have it on no entry. A dump without it is `no-tree-diff`"),
        proven("notes").optional("notes are added later, and old servers show none"),
    ],
    no_claim: &[],
};

fn commit<'a>(field: &Field<'a>) -> Parsed<Box<CommitClaim<'a>>> {
    let [id, tree, parents, author, committer, message, tree_diff, notes] = field.read(&COMMIT)?;
    let of_id = CommitClaim::of_id(id.stated(Field::id)?);
    Ok(Box::new(CommitClaim {
        tree: Some(tree.stated(Field::full_id)?),
        parents: Some(parents.stated(|parents| parents.list(Field::full_id))?),
        // Gitiles leaves out a person whom it cannot read.
        author: Some(author.stated(|author| author.optional(person))?),
        committer: Some(committer.stated(|committer| committer.optional(person))?),
        messages: vec![forge::message(&message, str::eq)?],
        note: notes.stated_if_present(Field::text)?.filter(|note| !note.value.is_empty()),
        diff: tree_diff.stated_if_present(|changes| changes.list(change))?,
        ..of_id
    }))
}

const PERSON: Fields<3> = Table {
    name: "a person",
    proven: [proven("name"), proven("email"), proven("time")],
    no_claim: &[],
};

fn person<'a>(field: &Field<'a>) -> Parsed<PersonClaim<'a>> {
    let [name, email, time] = field.read(&PERSON)?;
    let spelling =
        "a time such as \"Sun Oct 15 18:21:47 2023 -0700\" or \"2023-10-15T18:21:47-07:00\"";
    Ok(PersonClaim {
        name: Some(name.stated(Field::text)?),
        email: Some(email.stated(Field::text)?),
        time: Some(time.stated(|time| time.text_as(spelling, PrintedTime::parse))?),
    })
}

const CHANGE: Fields<8> = Table {
    name: "a change",
    proven: [
        proven("type"),
        proven("old_id"),
        proven("old_mode"),
        proven("old_path"),
        proven("new_id"),
        proven("new_mode"),
        proven("new_path"),
        proven("score").or_none(),
    ],
    no_claim: &[],
};

fn change<'a>(field: &Field<'a>) -> Parsed<Change<'a>> {
    let [kind, old_id, old_mode, old_path, new_id, new_mode, new_path, score] =
        field.read(&CHANGE)?;
    let kind_named = |name: &str| {
        ChangeKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    };
    Ok(Change {
        kind: kind.text_as("add, delete, modify, rename or copy", kind_named)?,
        old: side(&old_id, &old_mode, &old_path)?,
        new: side(&new_id, &new_mode, &new_path)?,
        score: score.optional(Field::number)?,
    })
}

const LOG: Fields<1> = Table {
    name: "a log",
    proven: [proven("log").except("which commits it has; `--covers` checks that")],
    no_claim: &[no_claim(&["previous", "next"], "they depend on the request")],
};

fn log<'a>(field: &Field<'a>) -> Parsed<Vec<Claim<'a>>> {
    let [log] = field.read(&LOG)?;
    let commits = log.list(commit)?;
    if commits.is_empty() {
        return Err(empty("this log has no entries"));
    } else if let Some(bare) = commits.iter().position(|commit| commit.diff.is_none())
        && commits.iter().any(|commit| commit.diff.is_some())
    {
        let hint = "other entries have it, and Gitiles writes it on all or on none";
        return Err(Box::new(missing_key(log.at.index(bare).key("tree_diff")).hint(hint)));
    }
    let in_log = |mut commit: Box<CommitClaim<'a>>| {
        commit.quirks.empty_parents = EmptyParents::Dropped(
            "Gitiles drops them when a log follows a rename; fetch the log with follow=0",
        );
        Claim::Commit(commit)
    };
    Ok(commits.into_iter().map(in_log).collect())
}

const TREE: Fields<2> =
    Table { name: "a tree", proven: [proven("id"), proven("entries")], no_claim: &[] };

const ENTRY: Fields<6> = Table {
    name: "an entry of a tree",
    proven: [
        proven("mode"),
        proven("type"),
        proven("id"),
        proven("name"),
        proven("size").optional("only `long=1` gives it"),
        proven("target").optional("only `long=1` gives it"),
    ],
    no_claim: &[],
};

fn tree<'a>(field: &Field<'a>) -> Parsed<TreeClaim<'a>> {
    let [id, entries] = field.read(&TREE)?;
    let entry = |entry: &Field<'a>| {
        let [mode, object_type, id, name, size, target] = entry.read(&ENTRY)?;
        Ok(TreeEntryClaim {
            file: side(&id, &mode, &name)?,
            object_type: object_type.text()?,
            size: size.optional(Field::number)?,
            target: target.optional(Field::text)?,
        })
    };
    let id = id.stated(Field::id)?;
    Ok(TreeClaim { id, entries: entries.stated(|entries| entries.list(entry))? })
}

const FILE: Fields<3> = Table {
    name: "a file",
    proven: [proven("id"), proven("revision"), proven("path")],
    no_claim: &[no_claim(&["repo"], "the server's name for the repository")],
};

fn file<'a>(field: &Field<'a>) -> Parsed<FileClaim<'a>> {
    let [id, revision, path] = field.read(&FILE)?;
    let id = id.stated(Field::id)?;
    Ok(FileClaim { id, revision: revision.stated(Field::text)?, path: path.stated(Field::text)? })
}

const REF: Fields<3> = Table {
    name: "a ref",
    proven: [
        proven("value"),
        proven("peeled").optional("Gitiles leaves it out for a loose tag"),
        proven("target").optional("a clone does not show which of the server's refs are symbolic"),
    ],
    no_claim: &[],
};

fn refs<'a>(root: &Field<'a>) -> Parsed<Vec<RefClaim<'a>>> {
    let (mut names, mut refs) = (FxHashSet::default(), Vec::new());
    for (name, field) in root.members() {
        if !names.insert(name) {
            return Err(repeated_key(name, root.at));
        } else if let Some(value) = field.value.filter(|value| is_beside_refs(name, value)) {
            root.warn_of_unknown_key(name, value);
            continue;
        }
        let [value, peeled, target] = field.read(&REF)?;
        refs.push(RefClaim {
            name: Stated { value: name, at: field.at },
            id: value.stated(Field::id)?,
            peeled: peeled.stated_if_present(Field::id)?,
            target: target.stated_if_present(Field::text)?,
        });
    }
    if refs.is_empty() { Err(empty("this is an empty list of refs")) } else { Ok(refs) }
}

fn side<'a>(id: &Field<'a>, mode: &Field<'a>, path: &Field<'a>) -> Parsed<Side<'a>> {
    let node = Node { id: id.id()?, mode: Mode::verbatim(mode.number()?) };
    Ok(Side { node, path: path.text()? })
}

fn empty(what: &str) -> Box<Finding> {
    Box::new(Finding::new(Code::EmptyAnswer, format!("{what}, so it proves nothing")))
}
