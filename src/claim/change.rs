//! An entry of `tree_diff`, whether claimed by a dump or worked out from a clone.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::repo::{Mode, Node, ObjectId};
use crate::text::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry<'a> {
    pub kind: EntryKind,
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub score: Option<u32>,
}

/// In the order that entries at one path take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum EntryKind {
    Delete,
    Add,
    Modify,
    Rename,
    Copy,
}

/// A file before or after a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Side<'a> {
    pub path: &'a str,
    pub node: Node,
}

impl EntryKind {
    pub const ALL: [Self; 5] = [Self::Modify, Self::Add, Self::Delete, Self::Rename, Self::Copy];

    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Add => "add",
            Self::Modify => "modify",
            Self::Rename => "rename",
            Self::Copy => "copy",
        }
    }

    pub fn is_pair(self) -> bool {
        matches!(self, Self::Rename | Self::Copy)
    }
}

impl Side<'_> {
    pub const OLD_KEYS: [&'static str; 3] = ["old_id", "old_mode", "old_path"];
    pub const NEW_KEYS: [&'static str; 3] = ["new_id", "new_mode", "new_path"];

    /// What stands for the old side of an add or the new side of a delete.
    pub fn placeholder(hash_kind: gix::hash::Kind) -> Self {
        Self {
            path: "/dev/null",
            node: Node { mode: Mode::verbatim(0), id: ObjectId::null(hash_kind) },
        }
    }
}

impl<'a> Entry<'a> {
    pub fn add(new: Side<'a>) -> Self {
        Self { kind: EntryKind::Add, old: Side::placeholder(new.node.id.kind()), new, score: None }
    }

    pub fn delete(old: Side<'a>) -> Self {
        Self {
            kind: EntryKind::Delete,
            old,
            new: Side::placeholder(old.node.id.kind()),
            score: None,
        }
    }

    pub fn to_json(self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// The path that the entry sorts by.
    pub fn path(&self) -> &'a str {
        if self.kind == EntryKind::Delete { self.old.path } else { self.new.path }
    }
}

/// What the entry says the commit does: `renames "a" to "b"`.
impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = quoted(self.path());
        match self.kind {
            EntryKind::Delete => write!(f, "deletes {path}"),
            EntryKind::Add => write!(f, "adds {path}"),
            EntryKind::Modify => write!(f, "modifies {path}"),
            EntryKind::Rename => write!(f, "renames {} to {path}", quoted(self.old.path)),
            EntryKind::Copy => write!(f, "copies {} to {path}", quoted(self.old.path)),
        }
    }
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", self.kind.name())?;
        for (side, [id, mode, path]) in [(self.old, Side::OLD_KEYS), (self.new, Side::NEW_KEYS)] {
            map.serialize_entry(id, side.node.id.hex_to_buf(&mut gix::hash::Kind::hex_buf()))?;
            map.serialize_entry(mode, &side.node.mode.bits())?;
            map.serialize_entry(path, side.path)?;
        }
        if let Some(score) = self.score {
            map.serialize_entry("score", &score)?;
        }
        map.end()
    }
}
