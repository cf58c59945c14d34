//! The packaging tools whose rules we know, one file or folder for each.

mod cargo;

use super::package::Ecosystem;

/// The first that recognizes an archive explains it.
pub const ALL: &[Ecosystem] = &[cargo::ECOSYSTEM];
