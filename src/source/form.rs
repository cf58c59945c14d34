//! The ways in which a tree can honestly become an archive.

use std::fmt;

use crate::git::LineEnds;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// The blobs as they are, which is what Gitiles serves.
    #[default]
    Plain,
    /// `git archive COMMIT`.
    Commit(LineEnds),
    /// `git archive COMMIT:DIRECTORY`, which expands no `$Format:$` and sees no attributes above
    /// the directory.
    Tree(LineEnds),
}

impl Form {
    /// What `git archive` can have made, the likelier first. An archive of a tree names no commit.
    pub fn exported(names_commit: bool) -> impl Iterator<Item = Self> {
        [LineEnds::Lf, LineEnds::AutoCrlf, LineEnds::EolCrlf]
            .into_iter()
            .flat_map(|ends| [Self::Commit(ends), Self::Tree(ends)])
            .filter(move |form| !(names_commit && matches!(form, Self::Tree(_))))
    }

    pub fn line_ends(self) -> Option<LineEnds> {
        match self {
            Self::Plain => None,
            Self::Commit(ends) | Self::Tree(ends) => Some(ends),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "plain",
            Self::Commit(_) => "git-archive",
            Self::Tree(_) => "git-archive-of-tree",
        })?;
        f.write_str(match self.line_ends() {
            None | Some(LineEnds::Lf) => "",
            Some(LineEnds::AutoCrlf) => "-autocrlf",
            Some(LineEnds::EolCrlf) => "-crlf",
        })
    }
}
