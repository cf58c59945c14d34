//! How each unit of input ends. A run passes because all of its units are accounted for.

use super::{Class, Finding};

/// How far a unit got. Waiving a finding never moves it further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Examined {
    /// It was compared with objects of the clone.
    Yes,
    /// It could not be read, or the clone does not have what it is about.
    No,
    /// It claims nothing.
    Empty,
}

/// The one outcome of a unit. There is no default, so that nothing passes by omission.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Proven,
    Refuted,
    Undecided,
    Unreadable,
    Waived,
    Empty,
}

impl Outcome {
    /// The outcome of a unit whose `findings` stand after waivers. `None` if it was not compared
    /// and nothing says why, which is a failure in itself.
    pub fn of(examined: Examined, findings: &[Finding], is_waived: bool) -> Option<Self> {
        match (findings.iter().map(|finding| finding.class).min(), examined) {
            (Some(Class::Mismatch), _) => Some(Self::Refuted),
            (Some(Class::Invalid), _) => Some(Self::Unreadable),
            (Some(Class::Unverifiable), _) => Some(Self::Undecided),
            _ if is_waived => Some(Self::Waived),
            (_, Examined::Yes) => Some(Self::Proven),
            (_, Examined::Empty) => Some(Self::Empty),
            (_, Examined::No) => None,
        }
    }
}
