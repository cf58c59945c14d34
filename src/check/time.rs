//! A person's time: its instant, and its zone where one is claimed.

use std::sync::LazyLock;

use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::Checker;
use crate::claim::Place;
use crate::finding::{Code, Finding, Remedy};
use crate::text::quoted;
use crate::time::{Calendar, PrintedTime, PrintedZone, Time, WallClock, Zone, fixed_zone_offset};

static REAL_ZONES: LazyLock<Vec<TimeZone>> = LazyLock::new(|| {
    let zones = TimeZoneDatabase::bundled();
    zones.available().filter_map(|name| zones.get(name.as_str()).ok()).collect()
});

impl Checker<'_, '_> {
    pub(super) fn time(&mut self, claim: &PrintedTime<'_>, actual: Time, at: Place<'_>) {
        let fixed_zone =
            self.rigor.time_zone.as_ref().filter(|_| claim.zone == PrintedZone::Unstated);
        let offset = match claim.zone {
            PrintedZone::Own(zone) => zone.seconds(),
            PrintedZone::Utc | PrintedZone::Unstated => {
                fixed_zone.map_or(0, |zone| fixed_zone_offset(zone, actual.seconds))
            }
        };
        let has_true_instant = claim.shows(actual.seconds, offset);
        let has_true_zone =
            !matches!(claim.zone, PrintedZone::Own(zone) if !actual.zone.can_print_as(zone));
        if has_true_instant && has_true_zone {
            return;
        }

        let (unit, said) = (self.rules.unit, quoted(claim.text));
        let message = format!("the {unit} says {said}, the commit has \"{actual}\"");
        let explaining_offset = || {
            let mut offsets = REAL_ZONES.iter().map(|zone| fixed_zone_offset(zone, actual.seconds));
            offsets.find(|&offset| claim.shows(actual.seconds, offset))
        };
        let finding = if has_true_instant {
            Finding::new(Code::WrongTime, message + ": the same instant, but another zone")
        } else if claim.zone != PrintedZone::Unstated {
            Finding::new(Code::WrongTime, message)
        } else if let Some(offset) = fixed_zone.is_none().then(explaining_offset).flatten() {
            let zone = Zone::from_minutes((offset / 60) as i32).0;
            let message = format!("{said} has no zone; it is true at {zone:+05}, but not in UTC");
            Finding::new(Code::UnknownTimeZone, message).hint(Remedy::NameZone { of: "server" })
        } else if let Some(zone) = fixed_zone
            && offsets_by_other_data(zone, actual.seconds)
                .any(|offset| claim.shows(actual.seconds, offset))
        {
            let zone = zone.iana_name().unwrap_or("that zone");
            let message = format!(
                "{said} is not true in {zone} by our zone data, but may be by its writer's"
            );
            let hint = "compare it with the commit's time by eye, then accept the finding";
            Finding::new(Code::UnknownTimeZone, message).hint(hint)
        } else {
            let clock = WallClock::at(actual.seconds.saturating_add(offset), Calendar::Java);
            let zone = fixed_zone.and_then(TimeZone::iana_name).unwrap_or("UTC");
            Finding::new(Code::WrongTime, format!("{message}, which is \"{clock}\" in {zone}"))
        };
        self.report(finding.at(at).claimed(claim.text).actual(actual.to_string()));
    }
}

/// The offsets that another release of the zone database may give `zone` at an instant.
fn offsets_by_other_data(zone: &TimeZone, seconds: i64) -> impl Iterator<Item = i64> {
    const YEAR: i64 = 31_556_952;
    /// Releases still correct the times before this, and builds differ in those before 1970.
    const SETTLED_SINCE: i64 = (1982 - 1970) * YEAR;
    /// Release 2024b gave each of these the history of a city.
    const REDEFINED: [&str; 4] = ["CET", "EET", "MET", "WET"];
    /// From the last year before Java 8.
    const YEARS_OF_OLD_RULES: std::ops::Range<i64> = 2013 - 1970..2040 - 1970;

    let has_history = zone.following(jiff::Timestamp::MIN).next().is_some();
    let is_redefined = zone.iana_name().is_some_and(|name| REDEFINED.contains(&name));
    let is_unsettled = has_history && (seconds < SETTLED_SINCE || is_redefined);
    let neighbours = if is_unsettled { &REAL_ZONES[..] } else { &[] };
    let own = fixed_zone_offset(zone, seconds);
    let of_neighbours = neighbours
        .iter()
        .map(move |neighbour| fixed_zone_offset(neighbour, seconds))
        .filter(move |offset| (offset - own).abs() <= 2 * 3600);
    // Older data goes on with the rules of an earlier year.
    let by_old_rules = YEARS_OF_OLD_RULES
        .map(move |year| year * YEAR + seconds.rem_euclid(YEAR))
        .filter(move |&earlier| earlier < seconds)
        .map(|earlier| fixed_zone_offset(zone, earlier));
    of_neighbours.chain(by_old_rules)
}
