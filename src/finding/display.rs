//! A finding in words that are safe to display, for every format to arrange.

use std::borrow::Cow;

use super::Finding;
use crate::text::{printable, quoted};

impl Finding {
    /// `input`, or `input!/member`, safe to display.
    pub(crate) fn file(&self) -> Option<String> {
        let input = printable(self.input.as_deref()?);
        Some(match &self.member {
            Some(member) => format!("{input}!/{}", printable(member)),
            None => input.into_owned(),
        })
    }

    /// [`Self::file`] with the line and the column, as far as they are known.
    pub(crate) fn place(&self) -> Option<String> {
        let position = [self.line, self.column].into_iter().flatten();
        Some(position.fold(self.file()?, |place, number| format!("{place}:{number}")))
    }

    /// The line, unless it is one of a member rather than of the file on disk.
    pub(crate) fn line_in_input(&self) -> Option<usize> {
        self.line.filter(|_| self.member.is_none())
    }

    /// What the finding is about, by name, as far as its message does not say.
    pub(crate) fn notes(&self) -> impl Iterator<Item = (&'static str, Cow<'_, str>)> {
        let is_quoted = |path: &&str| self.message.contains(&format!("\"{path}\""));
        let commit = self.commit.as_deref().filter(|commit| !self.message.contains(commit));
        let notes = [
            ("package", self.package.as_deref()),
            ("key", self.key.as_deref()),
            ("commit", commit),
            ("path", self.path.as_deref().filter(|path| !is_quoted(path))),
        ];
        let cell = self.cell().map(|cell| ("cell", cell.into()));
        let notes = notes.into_iter().filter_map(|(name, value)| Some((name, printable(value?))));
        cell.into_iter().chain(notes)
    }

    /// `row 3, column "date"`
    fn cell(&self) -> Option<String> {
        let row = format!("row {}", self.row?);
        Some(match &self.field {
            Some(field) => format!("{row}, column {}", quoted(field)),
            None => row,
        })
    }

    /// The place and the message.
    pub(crate) fn one_line(&self) -> String {
        let place = self.place().map(|place| place + ": ").unwrap_or_default();
        let package = self.package.as_deref().map(|package| printable(package).into_owned());
        let within: String = package.into_iter().chain(self.cell()).map(|it| it + ": ").collect();
        place + &within + &printable(&self.message)
    }

    /// All that a terminal shows but the excerpt.
    pub(crate) fn plain_lines(&self) -> Vec<String> {
        let mut lines = vec![printable(&self.message).into_owned()];
        lines.extend(self.place().map(|place| format!("at: {place}")));
        lines.extend(self.notes().map(|(name, value)| format!("{name}: {value}")));
        lines.extend(self.hint.as_deref().map(|hint| format!("help: {}", printable(hint))));
        let diff = self.diff.as_deref().unwrap_or_default();
        lines.extend(diff.split_terminator('\n').map(|line| format!("| {}", printable(line))));
        lines
    }
}
