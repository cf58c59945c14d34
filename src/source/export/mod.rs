//! What `git archive` and Git LFS make of a file, by the commit's own attributes alone.

mod attributes;
mod convert;
mod encoding;
pub mod lfs;
mod subst;

pub use self::attributes::{Attributes, resolve};
pub use self::convert::{LineEnds, expand_ident, to_crlf};
pub use self::encoding::encode;
pub use self::subst::{Expansion, Substitution, tags_at};
