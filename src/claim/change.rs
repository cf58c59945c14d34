//! What a commit does to one file, whether claimed by an input or worked out from a clone.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::repo::{Mode, Node, ObjectId};
use crate::text::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Change<'a> {
    pub kind: ChangeKind,
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub score: Option<u32>,
}

/// In the order that entries at one path take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ChangeKind {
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

/// The keys of the id, the mode and the path of a file.
pub(crate) type SideKeys = [&'static str; 3];

/// The keys of a change's parts. Gitiles and our reports spell them alike.
impl Change<'_> {
    pub const KIND: &'static str = "type";
    pub const OLD: SideKeys = ["old_id", "old_mode", "old_path"];
    pub const NEW: SideKeys = ["new_id", "new_mode", "new_path"];
    pub const SCORE: &'static str = "score";
}

impl ChangeKind {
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
    /// What stands for the old side of an add or the new side of a delete.
    pub fn placeholder(hash_kind: gix::hash::Kind) -> Self {
        Self {
            path: "/dev/null",
            node: Node { mode: Mode::verbatim(0), id: ObjectId::null(hash_kind) },
        }
    }
}

impl<'a> Change<'a> {
    pub fn add(new: Side<'a>) -> Self {
        Self { kind: ChangeKind::Add, old: Side::placeholder(new.node.id.kind()), new, score: None }
    }

    pub fn delete(old: Side<'a>) -> Self {
        let new = Side::placeholder(old.node.id.kind());
        Self { kind: ChangeKind::Delete, old, new, score: None }
    }

    pub fn to_json(self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// The path that the entry sorts by.
    pub fn path(&self) -> &'a str {
        if self.kind == ChangeKind::Delete { self.old.path } else { self.new.path }
    }
}

/// What the entry says the commit does: `renames "a" to "b"`.
impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = quoted(self.path());
        match self.kind {
            ChangeKind::Delete => write!(f, "deletes {path}"),
            ChangeKind::Add => write!(f, "adds {path}"),
            ChangeKind::Modify => write!(f, "modifies {path}"),
            ChangeKind::Rename => write!(f, "renames {} to {path}", quoted(self.old.path)),
            ChangeKind::Copy => write!(f, "copies {} to {path}", quoted(self.old.path)),
        }
    }
}

/// Reports show a change as Gitiles writes it.
impl Serialize for Change<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(Self::KIND, self.kind.name())?;
        for (side, [id, mode, path]) in [(self.old, Self::OLD), (self.new, Self::NEW)] {
            map.serialize_entry(id, side.node.id.hex_to_buf(&mut gix::hash::Kind::hex_buf()))?;
            map.serialize_entry(mode, &side.node.mode.bits())?;
            map.serialize_entry(path, side.path)?;
        }
        if let Some(score) = self.score {
            map.serialize_entry(Self::SCORE, &score)?;
        }
        map.end()
    }
}
