//! Where in its input a claim stands. It is written as a JSON Pointer, once a finding needs one.

use std::fmt;

use crate::finding::Part;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Place<'a> {
    #[default]
    Root,
    /// A cell of a table, by the number that the table gave it. Nothing inside it has a place.
    Cell(usize),
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl Place<'_> {
    pub fn key<'a>(&'a self, key: &'a str) -> Place<'a> {
        Place::Key(self, key)
    }

    pub fn index(&self, index: usize) -> Place<'_> {
        Place::Index(self, index)
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root | Self::Cell(_) => Ok(()),
            Self::Key(parent, key) => {
                write!(f, "{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
            }
            Self::Index(parent, index) => write!(f, "{parent}/{index}"),
        }
    }
}

impl From<Place<'_>> for Part {
    fn from(place: Place<'_>) -> Self {
        let mut outermost = &place;
        while let Place::Key(parent, _) | Place::Index(parent, _) = outermost {
            outermost = parent;
        }
        match *outermost {
            Place::Cell(number) => Self::Cell(number),
            _ => Self::Value(place.to_string()),
        }
    }
}

impl From<&Place<'_>> for Part {
    fn from(place: &Place<'_>) -> Self {
        (*place).into()
    }
}
