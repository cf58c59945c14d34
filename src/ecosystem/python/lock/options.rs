//! The lines of a `requirements.txt` that hold only options.

use crate::fields::{Table, no_claim, proven};
use crate::finding::Finding;
use crate::lock::unknown_field;

/// Options that say where packages come from, or whom to believe about that.
const INDEXES: [&str; 7] = [
    "-i",
    "--index-url",
    "--pypi-url",
    "--extra-index-url",
    "-f",
    "--find-links",
    "--trusted-host",
];
const REQUIREMENTS: [&str; 2] = ["-r", "--requirement"];
const CONSTRAINTS: [&str; 2] = ["-c", "--constraint"];
/// Other options with a value, and those without one.
const SETTINGS: [&str; 5] =
    ["--no-binary", "--only-binary", "--only-final", "--all-releases", "--use-feature"];
const SWITCHES: [&str; 4] = ["--no-index", "--require-hashes", "--pre", "--prefer-binary"];

pub const TABLE: &Table = &Table {
    name: "a line",
    proven: [
        proven("--hash"),
        proven("-e"),
        proven("--editable"),
        proven(REQUIREMENTS[0]),
        proven(REQUIREMENTS[1]),
        proven(CONSTRAINTS[0]),
        proven(CONSTRAINTS[1]),
    ],
    no_claim: &[
        no_claim(
            &INDEXES,
            "hashes bind the packages. Unless nothing is built, it needs an accept line, since none binds a build backend",
        ),
        no_claim(&SETTINGS, "it only chooses among the files, each of which is checked"),
        no_claim(&SWITCHES, "it only chooses among the files, each of which is checked"),
    ],
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Requirements,
    /// They add no package, but may say where one comes from.
    Constraints,
}

/// One option, with its value if it takes one.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

pub enum OptionLine<'a> {
    Settings(Vec<Setting<'a>>),
    Include(&'a str, Purpose),
    Unknown(Box<Finding>),
    Unreadable(&'static str),
}

impl Setting<'_> {
    pub fn is_index(&self) -> bool {
        INDEXES.contains(&self.name)
    }
}

pub fn read(line: &str) -> OptionLine<'_> {
    let (mut words, mut settings) = (line.split(' '), Vec::new());
    while let Some(word) = words.next() {
        let (name, value) = match word.split_at_checked(2) {
            Some((name, value)) if !word.starts_with("--") => {
                (name, Some(value).filter(|value| !value.is_empty()))
            }
            _ => word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value))),
        };
        if !TABLE.names().any(|known| known == name) {
            // pip takes any start of a long option for the whole.
            if !word.starts_with('-') || TABLE.names().any(|known| known.starts_with(name)) {
                return OptionLine::Unreadable("it has a word that is no whole option");
            }
            return OptionLine::Unknown(unknown_field(TABLE, name, line).into());
        }
        let value = if SWITCHES.contains(&name) { value } else { value.or_else(|| words.next()) };
        let value = value.unwrap_or_default();
        // After quotes or a backslash, pip may see other words than these.
        if value.starts_with(['-', '=']) || value.contains(['"', '\'', '\\']) {
            return OptionLine::Unreadable(
                "the value of an option has quotes, or looks like an option",
            );
        }
        settings.push(Setting { name, value });
    }
    let is_setting = |setting: &Setting| TABLE.unclaimed_names().any(|name| name == setting.name);
    match settings[..] {
        [Setting { name, value }] if REQUIREMENTS.contains(&name) => {
            OptionLine::Include(value, Purpose::Requirements)
        }
        [Setting { name, value }] if CONSTRAINTS.contains(&name) => {
            OptionLine::Include(value, Purpose::Constraints)
        }
        _ if settings.iter().all(is_setting) => OptionLine::Settings(settings),
        _ => OptionLine::Unreadable("it has options that do not belong on one line"),
    }
}
