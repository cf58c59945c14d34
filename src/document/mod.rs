//! Bytes to typed claims, with positions on demand.

mod buried;
mod claims;
mod digest;
mod fields;
mod json;
mod junk;
mod kind;
mod locate;
mod pointer;
mod resume;
mod room;
mod scan;
mod split;
mod time;

pub(crate) use self::buried::{holds_document, left_unread, opens_collection};
pub(crate) use self::claims::{
    CommitClaim, Document, FileClaim, PersonClaim, RefClaim, TreeClaim, TreeEntryClaim,
};
pub(crate) use self::digest::digest;
pub(crate) use self::json::{Json, SyntaxError};
pub(crate) use self::locate::{Position, locate};
pub(crate) use self::pointer::Pointer;
pub(crate) use self::scan::{strings_after, strip_envelope};
pub(crate) use self::split::{Fragment, decoded, split};
pub(crate) use self::time::{TimeClaim, ZoneClaim};

/// The most levels of arrays and objects in one document.
const MAX_DEPTH: usize = 128;
