//! Go's modules. A version names a commit, and `go.sum` has the hashes of what that holds.
//!
//! `sum` reads that file, `project` the `go.mod` beside it, and `workspace` a `go.work`. `module`
//! says where a path leads and `version` to which commit, `import` asks a server where no rule does,
//! and `claims` holds the hashes against `files`.

mod claims;
mod directives;
mod files;
mod hashes;
mod import;
mod module;
mod project;
mod sum;
mod vendor;
mod version;
mod workspace;

pub use self::import::ask_for_repositories;
pub use self::workspace::obeyed_with;
use super::PinKind;
use crate::policy::Registry;

pub const MODULES: PinKind =
    PinKind { registry: REGISTRY, formats: &[sum::FORMAT, vendor::FORMAT, workspace::FORMAT] };

const REGISTRY: &Registry = &Registry::of_pins("go:");
