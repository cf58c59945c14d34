//! What Gitiles would say of an object. Checking and export share every rule here.
//!
//! Gitiles runs on JGit, which decodes text, orders changes and pairs renames in its own way.
//! Git's or gitoxide's answers would raise false alarms on genuine dumps.

mod changes;
mod charset;
mod commit;
mod entry;
mod java_map;
mod name_score;
mod notes;
mod pairing;
mod similarity;
mod text;
mod time;

pub(crate) use self::changes::{Change, changes, diff_base, readable_changes};
pub(crate) use self::commit::{CommitText, Person, TextField};
pub(crate) use self::entry::{Entry, EntryKind, Side};
pub(crate) use self::notes::{NOTES_REF, Note, NoteError, note};
pub(crate) use self::pairing::{can_pair, pair, pairs_across_kinds};
pub(crate) use self::similarity::{BinaryRule, EXACT_SCORE, MIN_SCORE, score, sizes_can_pair};
pub(crate) use self::text::{UnsupportedEncoding, decode_lossy, decode_path};
pub(crate) use self::time::{Calendar, Time, WallClock, Zone, fixed_zone_offset};

/// How many adds or deletes a current Gitiles still compares by content.
pub const DEFAULT_RENAME_LIMIT: usize = 400;

/// The line before each response, which keeps a browser from running it as a script.
pub(crate) const RESPONSE_PREFIX: &str = ")]}'";
