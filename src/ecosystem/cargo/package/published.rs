//! A crate's own manifest and files, and what they tell of the Cargo that made it.

use gix::bstr::ByteSlice;
use serde_json::Value;

use super::table::{Table, value_at};
use super::targets::{self, FilePaths};

pub struct Published<'a> {
    /// With its targets resolved.
    pub manifest: Table,
    pub files: FilePaths<'a>,
    /// Whether it is from Cargo 1.80 or later, which writes out all targets.
    pub lists_targets: bool,
    /// Whether it may be from before Cargo 1.36, which read `include` and `exclude` as globs.
    pub may_use_globs: bool,
}

impl<'a> Published<'a> {
    /// `text` is what `manifest` was parsed from.
    pub fn new(mut manifest: Table, text: &[u8], files: FilePaths<'a>) -> Self {
        let has = |key| value_at(&manifest, "package", key).is_some();
        let lists_targets = has("build") && targets::KINDS.iter().all(|(_, switch, _)| has(switch));
        let may_use_globs =
            !lists_targets && text.contains_str("# If you believe there's an error");
        targets::resolve(&mut manifest, &files);
        Self { manifest, files, lists_targets, may_use_globs }
    }

    pub fn has_binary(&self) -> bool {
        self.manifest.get("bin").and_then(Value::as_object).is_some_and(|bins| !bins.is_empty())
    }
}
