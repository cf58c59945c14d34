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

pub use self::archive::read_archive;
use self::archive::read_members;
use self::budget::Budget;
pub use self::budget::{Allowance, Limits};
use self::decompress::{Compression, decompress};
pub use self::error::InputError;
use self::error::{Fault, proceed};
use self::filter::Skip;
pub use self::filter::{Filter, GlobError, without_compression_suffix};
use self::format::{Format, detect};
pub use self::listing::{InputFile, InputFiles, list};
use self::member::Visit;
pub use self::member::{Hazard, Item, Kind, Member};
pub use self::opened::Input;
use self::stream::{
    Fill, Filled, Raw, Stream, drain, expect_end, put_aside, read_buffered, read_fully, read_vec,
};
pub use self::unpack::Event;
