//! A person's time: its instant, and its zone where one is claimed.

use std::sync::LazyLock;

use jiff::tz::TimeZone;

use super::Checker;
use crate::claim::{
    Calendar, Place, Time, TimeClaim, WallClock, Zone, ZoneClaim, fixed_zone_offset,
};
use crate::finding::{Code, Finding};
use crate::text::quoted;

static REAL_ZONES: LazyLock<Vec<TimeZone>> = LazyLock::new(|| {
    let zones = jiff::tz::db();
    zones.available().filter_map(|name| zones.get(name.as_str()).ok()).collect()
});

impl Checker<'_, '_> {
    pub(super) fn time(&mut self, claim: &TimeClaim<'_>, actual: Time, at: Place<'_>) {
        let fixed_zone =
            self.rigor.time_zone.as_ref().filter(|_| claim.zone == ZoneClaim::Unstated);
        let offset = match claim.zone {
            ZoneClaim::Own(zone) => zone.seconds(),
            ZoneClaim::Utc | ZoneClaim::Unstated => {
                fixed_zone.map_or(0, |zone| fixed_zone_offset(zone, actual.seconds))
            }
        };
        let has_true_instant = claim.shows(actual.seconds, offset);
        let has_true_zone =
            !matches!(claim.zone, ZoneClaim::Own(zone) if !actual.zone.can_print_as(zone));
        if has_true_instant && has_true_zone {
            return;
        }

        let mut message = format!(
            "the {} says {}, the commit has \"{actual}\"",
            self.rules.unit,
            quoted(claim.text)
        );
        let explaining_offset = || {
            let mut offsets = REAL_ZONES.iter().map(|zone| fixed_zone_offset(zone, actual.seconds));
            offsets.find(|&offset| claim.shows(actual.seconds, offset))
        };
        let finding = if has_true_instant {
            Finding::new(Code::WrongTime, message + ": the same instant, but another zone")
        } else if claim.zone != ZoneClaim::Unstated {
            Finding::new(Code::WrongTime, message)
        } else if let Some(offset) = fixed_zone.is_none().then(explaining_offset).flatten() {
            let zone = Zone::from_minutes((offset / 60) as i32).0;
            let message = format!(
                "{} has no zone; it is true at {zone:+05}, but not in UTC",
                quoted(claim.text)
            );
            Finding::new(Code::UnknownTimeZone, message)
                .hint("name the server's zone, as in --time-zone America/Los_Angeles")
        } else {
            let clock = WallClock::at(actual.seconds.saturating_add(offset), Calendar::Java);
            message += &format!(
                ", which is \"{clock}\" in {}",
                fixed_zone.and_then(TimeZone::iana_name).unwrap_or("UTC")
            );
            Finding::new(Code::WrongTime, message)
        };
        self.report(finding.at(at).claimed(claim.text).actual(actual.to_string()));
    }
}
