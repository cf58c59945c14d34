//! A time in any spelling, which is true to the precision that it has.

use jiff::tz::TimeZone;

use crate::claim::{AssumedZone, TimeClaim};
use crate::finding::{Code, Finding, Remedy};
use crate::text::quoted;
use crate::time::{SpelledTime, Time, Zone};

pub(super) fn check_time(claim: &TimeClaim<'_>, actual: Time) -> Option<Finding> {
    let TimeClaim { text, time, zone } = claim;
    let (offset, read_in) = match zone {
        AssumedZone::Utc => (time.offset_for(actual, Some(&TimeZone::UTC)), Some("UTC")),
        AssumedZone::Own => (time.offset_for(actual, None), Some("the person's own zone")),
        AssumedZone::Named(zone) => (time.offset_for(actual, Some(zone)), None),
    };
    if time.shows(actual.seconds, offset) {
        return None;
    }
    let (said, is) = (quoted(text), actual.to_iso());
    let finding = if let Some(read_in) = read_in.filter(|_| !time.has_zone())
        && let Some(Zone(true_at)) = zone_that_fits(time, actual.seconds)
    {
        let message =
            format!("{said} has no zone; it is true at {true_at:+05}, but not in {read_in}");
        Finding::new(Code::UnknownTimeZone, message).hint(Remedy::NameZone { of: "table" })
    } else {
        Finding::new(Code::WrongTime, format!("the row says {said}, the commit has \"{is}\""))
    };
    let finding = finding.claimed(*text).actual(is);
    let is_midnight_at = |offset| time.is_midnight_of(actual.seconds.saturating_add(offset));
    Some(match is_midnight_at(offset) || is_midnight_at(actual.zone.seconds()) {
        true => finding.hint(
            "the day is right, and its midnight is not; if the column holds days, write them without a time",
        ),
        false => finding,
    })
}

/// The likeliest zone in which `time` is true: one of whole hours, and near UTC.
fn zone_that_fits(time: &SpelledTime, instant: i64) -> Option<Zone> {
    let mut quarters = Vec::from_iter(-12 * 4..=14 * 4);
    quarters.sort_by_key(|quarters: &i32| (quarters % 4 != 0, quarters.abs()));
    let mut zones = quarters.into_iter().map(|quarters| Zone::from_minutes(quarters * 15));
    zones.find(|zone| time.shows(instant, zone.seconds()))
}
