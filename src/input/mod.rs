//! Paths, pipes and archives as a stream of members, told apart by content and never extracted.
//!
//! [`list`] finds the files, and [`InputFile::read`] yields their leaves through any nesting of
//! containers. [`read_archive`] yields the raw members of one archive instead.

mod archive;
mod budget;
mod decompress;
mod error;
mod filter;
mod format;
mod leaves;
mod links;
mod listing;
mod member;
mod opened;
mod stream;
mod tar;
#[cfg(test)]
mod tests;
mod zip;

pub use archive::read_archive;
pub use budget::Limits;
pub use error::InputError;
pub use filter::{Filter, without_compression_suffix};
pub use leaves::Event;
pub use listing::{InputFile, Listing, list};
pub use member::{Hazard, Item, Kind, Member};
pub use opened::Input;
