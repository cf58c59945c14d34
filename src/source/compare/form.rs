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
    /// A work tree: converted, with nothing left out and no `$Format:$` expanded.
    Checkout(LineEnds),
}

impl Form {
    /// Of those that fit equally well, the first counts.
    pub fn all() -> impl Iterator<Item = Self> {
        const ENDS: [LineEnds; 3] = [LineEnds::Lf, LineEnds::AutoCrlf, LineEnds::EolCrlf];
        let exported = ENDS.into_iter().flat_map(|ends| [Self::Commit(ends), Self::Tree(ends)]);
        [Self::Plain].into_iter().chain(exported).chain(ENDS.map(Self::Checkout))
    }

    /// Whether it leaves out what has `export-ignore`.
    pub fn is_exported(self) -> bool {
        matches!(self, Self::Commit(_) | Self::Tree(_))
    }

    pub fn line_ends(self) -> Option<LineEnds> {
        match self {
            Self::Plain => None,
            Self::Commit(ends) | Self::Tree(ends) | Self::Checkout(ends) => Some(ends),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "plain",
            Self::Commit(_) => "git-archive",
            Self::Tree(_) => "git-archive-of-tree",
            Self::Checkout(_) => "checkout",
        })?;
        f.write_str(match self.line_ends() {
            None | Some(LineEnds::Lf) => "",
            Some(LineEnds::AutoCrlf) => "-autocrlf",
            Some(LineEnds::EolCrlf) => "-crlf",
        })
    }
}

/// The form that an archive must have. It is parsed from its name in a report, such as `plain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceForm(pub(crate) Required);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Required {
    Git(Form),
    Package(&'static str),
}

impl SourceForm {
    /// `packages` are the forms beside Git's.
    pub(crate) fn parse(name: &str, packages: &[&'static str]) -> Result<Self, String> {
        let name = name.to_ascii_lowercase();
        let git = Form::all().find(|form| form.to_string() == name).map(Required::Git);
        let package = packages.iter().copied().find(|&form| form == name).map(Required::Package);
        git.or(package).map(Self).ok_or_else(|| {
            format!(
                "the forms are plain; git-archive, git-archive-of-tree and checkout, \
                 each also with -autocrlf or -crlf; and {}",
                packages.join(", ")
            )
        })
    }
}
