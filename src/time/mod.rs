//! Times: as a commit stores them, as a server prints them, and as a table may spell them.
//!
//! A server's time has one of a few forms, and any other is a fault. A table's has any usual form
//! and precision. So each has its own parser.

mod clock;
pub(crate) mod human;
mod printed;
mod spelled;

pub(crate) use self::clock::{Calendar, Time, WallClock, Zone, fixed_zone_offset};
pub(crate) use self::printed::{PrintedTime, PrintedZone};
pub(crate) use self::spelled::{DateOrder, SpelledTime};
