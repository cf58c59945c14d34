//! What is installed beside a package's own file, and so must agree with it.

use crate::finding::Finding;
use crate::source::{Scanned, SourceOptions};

/// Only the package's file can prove one.
pub trait Claim: std::fmt::Debug + Send + Sync {
    fn prove(&self, package: &Scanned, options: &SourceOptions) -> Vec<Finding>;

    /// What an accept line must cover if there is no file to prove it.
    fn unproven(&self, options: &SourceOptions) -> Option<String>;

    /// Whether it can change while the lock file stays the same.
    fn is_outside_the_lock(&self) -> bool;
}
