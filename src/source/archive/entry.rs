//! What is remembered of a member.

use std::sync::Arc;

use super::digest::Digest;

pub struct Entry {
    /// Without `.` and empty components.
    pub name: Vec<u8>,
    pub body: Body,
}

#[derive(Clone)]
pub enum Body {
    File {
        executable: bool,
        digest: Arc<Digest>,
    },
    Symlink(Arc<[u8]>),
    Directory,
    /// A `.git` in an input directory, which was not entered.
    GitData,
    /// Something that has a finding of its own, and cannot be compared.
    Reported,
}
