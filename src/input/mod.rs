//! Paths, pipes and archives as a stream of members, told apart by content and never extracted.
//!
//! [`list`] finds the files, and [`InputFile::read`] yields the plain files in each, through any
//! nesting of containers, which are archives and compressed streams.
//! [`read_archive`] yields the raw members of one archive instead.

mod archive;
mod budget;
mod decompress;
mod error;
mod filter;
mod findings;
mod format;
mod links;
mod listing;
mod member;
mod opened;
mod stream;
mod tar;
#[cfg(test)]
mod tests;
mod unpack;
mod zip;

pub use archive::read_archive;
pub use budget::{Allowance, Limits};
pub use error::InputError;
pub use filter::{Filter, GlobError, without_compression_suffix};
pub use listing::{InputFile, InputFiles, list};
pub use member::{Hazard, Item, Kind, Member};
pub use opened::Input;
pub use unpack::Event;
