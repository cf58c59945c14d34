//! How JGit, on which Gitiles runs, decodes text, orders changes and pairs renames. Git's or
//! gitoxide's answers would raise false alarms on genuine dumps. Checking and export share these.

mod changes;
mod charset;
mod commit;
mod java_map;
mod notes;
mod pairing;
mod similarity;
mod text;

pub(crate) use self::changes::{OwnedChange, changes, changes_at, diff_base, readable_changes};
pub(crate) use self::charset::UnsupportedEncoding;
pub(crate) use self::commit::{CommitText, Person, TextField};
pub(crate) use self::notes::{NOTES_REF, Note, note};
pub(crate) use self::pairing::{can_pair, pair, pairs_across_kinds};
pub(crate) use self::similarity::{BinaryRule, EXACT_SCORE, MIN_SCORE, score, sizes_can_pair};
use self::similarity::{Fingerprint, Name, weigh};
pub(crate) use self::text::{decode_field, decode_lossy, decode_path};

/// How many adds or deletes a current Gitiles still compares by content.
pub const DEFAULT_RENAME_LIMIT: usize = 400;
