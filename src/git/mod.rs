//! Git's own rules: attributes, conversions of content, and the placeholders of `export-subst`.

mod attributes;
mod convert;
pub mod diff;
mod encoding;
pub mod lfs;
mod subst;

pub use self::attributes::{
    AttributeFiles, Attributes, attribute_files_above, attributes_at, attributes_of,
};
pub use self::convert::{LineEnds, expand_ident, to_crlf};
pub use self::encoding::{decode, encode};
pub use self::subst::{Expansion, Substitution, date_of, tags_at};
