//! What a column can say of a commit, and the headers that leave no doubt which it is.

use std::fmt;
use std::str::FromStr;

use crate::claim::Role;
use crate::text::quoted;

macro_rules! facts {
    ($($variant:ident $name:literal $meaning:literal)*) => {
        /// What a column of a table holds.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Fact {
            $(#[doc = $meaning] $variant,)*
        }

        impl Fact {
            /// Every fact.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name, as in reports and flags.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

facts! {
    Commit "commit" "The row's commit: an id, an abbreviation, or a forge's URL for it."
    Repository "repository" "The URL or the `OWNER/NAME` of the commit's repository."
    Tree "tree" "The id of its tree."
    Parents "parents" "The ids of all its parents, in their order."
    FirstParent "first-parent" "The id of its first parent."
    Author "author" "`Name <email>` of its author."
    AuthorName "author-name" "Its author's name."
    AuthorEmail "author-email" "Its author's email address."
    AuthorTime "author-time" "When it was written."
    Committer "committer" "`Name <email>` of its committer."
    CommitterName "committer-name" "Its committer's name."
    CommitterEmail "committer-email" "Its committer's email address."
    CommitterTime "committer-time" "When it was committed."
    Message "message" "Its whole message."
    Subject "subject" "The first line or the first paragraph of its message."
    Files "files" "All paths that it changes."
    FileCount "file-count" "How many files it changes."
    Additions "additions" "How many lines it adds, to the row's `path` if there is one."
    Deletions "deletions" "How many lines it deletes, from the row's `path` if there is one."
    Path "path" "One path that it changes."
    OldPath "old-path" "That file's path before."
    Blob "blob" "That file's id after the commit."
    OldBlob "old-blob" "That file's id before."
    Mode "mode" "That file's mode after the commit."
    OldMode "old-mode" "That file's mode before."
    Change "change" "Whether that file is added, modified, deleted, renamed or copied."
    Contains "contains" "Commits that are in its history."
    Lacks "lacks" "Commits that are not in its history."
    Tag "tag" "A tag on it."
    Patch "patch" "A diff that applies at it."
    Diff "diff" "Its own change as a patch, or that of the row's `path`."
    Stat "stat" "Its change as `--stat`, `--numstat`, `--name-status` or `--name-only` prints it."
    Refs "refs" "Refs that point to it, as `%D` prints them."
    Note "note" "Its note in `refs/notes/commits`."
    ExtraHeaders "extra-headers" "Its headers after the committer, such as a signature."
    None "none" "No claim."
}

impl Fact {
    /// The only fact that a header can mean, given as [`folded`].
    pub(crate) fn of_header(header: &str) -> Option<Self> {
        Some(match header {
            "commit" | "sha" | "sha1" | "hash" | "hexsha" | "commitid" | "commitsha"
            | "commitsha1" | "commithash" => Self::Commit,
            "tree" | "treeid" | "treesha" | "treehash" => Self::Tree,
            "parents" | "parentids" | "parentshas" | "parenthashes" => Self::Parents,
            "firstparent" => Self::FirstParent,
            "authorname" => Self::AuthorName,
            "authoremail" | "authormail" => Self::AuthorEmail,
            "authortime" | "authordate" | "authortimestamp" | "authoreddate" | "authoredat" => {
                Self::AuthorTime
            }
            "committername" => Self::CommitterName,
            "committeremail" | "committermail" => Self::CommitterEmail,
            "committertime" | "committerdate" | "committertimestamp" | "committeddate" => {
                Self::CommitterTime
            }
            "subject" | "commitsubject" | "messageheadline" => Self::Subject,
            "filecount" => Self::FileCount,
            "additions" | "insertions" | "linesadded" | "addedlines" => Self::Additions,
            "deletions" | "linesdeleted" | "deletedlines" | "linesremoved" => Self::Deletions,
            "path" | "newpath" => Self::Path,
            "oldpath" => Self::OldPath,
            "blob" | "newblob" => Self::Blob,
            "oldblob" => Self::OldBlob,
            "mode" | "newmode" => Self::Mode,
            "oldmode" => Self::OldMode,
            "change" | "changetype" => Self::Change,
            "repository" | "repo" | "repourl" | "repositoryurl" => Self::Repository,
            _ => return None,
        })
    }

    /// The likeliest fact of any known header, given as [`folded`].
    pub(crate) fn hinted_by(header: &str) -> Option<Self> {
        Self::of_header(header).or(match header {
            "message" | "msg" | "commitmessage" | "commitmsg" => Some(Self::Message),
            "files" | "changedfiles" | "fileschanged" | "modifiedfiles" => Some(Self::Files),
            "file" | "filename" | "filepath" => Some(Self::Path),
            "parent" | "parentid" | "parentsha" | "parenthash" => Some(Self::Parents),
            "author" | "commitauthor" => Some(Self::Author),
            "committer" => Some(Self::Committer),
            "date" => Some(Self::AuthorTime),
            "commitdate" | "committime" | "committedat" => Some(Self::CommitterTime),
            "contains" => Some(Self::Contains),
            "lacks" => Some(Self::Lacks),
            "tag" => Some(Self::Tag),
            "patch" => Some(Self::Patch),
            "diff" | "commitdiff" => Some(Self::Diff),
            _ => None,
        })
    }

    /// Whether an unchecked column is sampled for it.
    pub(crate) fn is_guessed(self) -> bool {
        use Fact::{Contains, ExtraHeaders, Lacks, Note, Refs, Repository, Stat};
        !matches!(self, Repository | Contains | Lacks | Stat | Refs | Note | ExtraHeaders)
            && self != Self::None
            && !self.needs_path()
    }

    /// Whether it is text of many lines, each of which is checked.
    pub(crate) fn proves_lines(self) -> bool {
        matches!(self, Self::Message | Self::Patch | Self::Diff)
    }

    /// Whom it is about.
    pub(crate) fn role(self) -> Option<Role> {
        use Fact::{
            Author, AuthorEmail, AuthorName, AuthorTime, Committer, CommitterEmail, CommitterName,
            CommitterTime,
        };
        match self {
            Author | AuthorName | AuthorEmail | AuthorTime => Some(Role::Author),
            Committer | CommitterName | CommitterEmail | CommitterTime => Some(Role::Committer),
            _ => None,
        }
    }

    /// Whether it means nothing without a path.
    pub(crate) fn needs_path(self) -> bool {
        use Fact::{Blob, Change, Mode, OldBlob, OldMode, OldPath};
        matches!(self, OldPath | Blob | OldBlob | Mode | OldMode | Change)
    }
}

/// A header or a pointer without its letter case, spacing and punctuation.
pub(crate) fn folded(name: &str) -> String {
    let kept = name.chars().filter(|&c| c.is_alphanumeric() || matches!(c, '/' | '*'));
    kept.flat_map(char::to_lowercase).collect()
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Says which fact a column holds. It parses from `FACT=COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    /// What the column holds.
    pub fact: Fact,
    /// A header, a number from 1, or a JSON Pointer in which `*` is each element of an array.
    pub column: String,
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, column) = (text.split_once('=').filter(|(_, column)| !column.is_empty()))
            .ok_or("expected FACT=COLUMN, as in author-time=date")?;
        let fact = Fact::ALL.iter().find(|fact| folded(fact.name()) == folded(name));
        let fact = *fact.ok_or_else(|| {
            let names = Vec::from_iter(Fact::ALL.iter().map(|fact| fact.name()));
            format!("{} is no fact; those are {}", quoted(name), names.join(", "))
        })?;
        Ok(Self { fact, column: column.into() })
    }
}
