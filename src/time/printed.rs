//! Times in Gitiles' spelling, and in those that scripts convert it to.

use jiff::fmt::temporal::Pieces;

use super::clock::{Calendar, WallClock, Zone, position_of};

#[derive(Clone, Copy, Debug)]
pub(crate) struct PrintedTime<'a> {
    pub text: &'a str,
    pub zone: PrintedZone,
    clock: WallClock,
    calendar: Calendar,
    /// Git stores whole seconds, so a time with a fraction is never true.
    has_fraction: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PrintedZone {
    /// The person's own zone.
    Own(Zone),
    /// Converted to UTC, so only the instant is claimed.
    Utc,
    /// In whichever zone the server was fixed to.
    Unstated,
}

impl<'a> PrintedTime<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let starts_with_year =
            text.trim_start().bytes().take_while(u8::is_ascii_digit).count() == 4;
        let is_iso = starts_with_year || text.starts_with(['+', '-']);
        if is_iso { Self::parse_iso(text) } else { Self::parse_words(text) }
    }

    /// Claims only an instant, in seconds from the epoch.
    pub fn at_instant(text: &'a str, seconds: i64) -> Self {
        let (calendar, zone) = (Calendar::Iso, PrintedZone::Utc);
        Self { text, zone, clock: WallClock::at(seconds, calendar), calendar, has_fraction: false }
    }

    /// Whether this is what a clock `offset` seconds east of UTC shows at `instant`.
    pub fn shows(&self, instant: i64, offset: i64) -> bool {
        !self.has_fraction
            && instant
                .checked_add(offset)
                .is_some_and(|local| WallClock::at(local, self.calendar) == self.clock)
    }

    /// A number that sorts times, in months of 31 days each.
    pub fn rough_instant(&self) -> i64 {
        let WallClock { year, month, day, hms: [hour, minute, second], .. } = self.clock;
        let places = [(12, month), (31, day), (24, hour), (60, minute), (60, second)];
        let local = places
            .into_iter()
            .fold(year, |sum, (base, digit)| sum.wrapping_mul(base).wrapping_add(digit.into()));
        local.wrapping_sub(if let PrintedZone::Own(zone) = self.zone { zone.seconds() } else { 0 })
    }

    /// `Sun Oct 15 18:21:47 2023 -0700`, or RFC 2822's `Sun, 15 Oct 2023 18:21:47 -0700`.
    fn parse_words(text: &'a str) -> Option<Self> {
        let mut words = text.split_ascii_whitespace();
        let [weekday, second, third, fourth, fifth, zone, extra] =
            std::array::from_fn(|_| words.next());
        let (weekday, month, day, hms, year) = match weekday?.strip_suffix(',') {
            None => (weekday?, second?, third?, fourth?, fifth?),
            Some(weekday) => (weekday, third?, second?, fifth?, fourth?),
        };
        let position = |names, word: &str| position_of(names, word).filter(|_| word.len() == 3);
        let mut parts = hms.split(':').map(|part| part.parse().ok());
        let [Some(Some(hour)), Some(Some(minute)), Some(Some(second)), None] =
            std::array::from_fn(|_| parts.next())
        else {
            return None;
        };
        let clock = WallClock {
            year: year.parse().ok()?,
            month: position(&WallClock::MONTHS[..], month)? + 1,
            day: day.parse().ok()?,
            weekday: position(&WallClock::WEEKDAYS[..], weekday)?,
            hms: [hour, minute, second],
        };
        let zone = zone.map_or(Some(PrintedZone::Unstated), parse_zone)?;
        let time = Self { text, zone, clock, calendar: Calendar::Java, has_fraction: false };
        extra.is_none().then_some(time)
    }

    /// RFC 3339, also without a zone, or with a space before it as in `git log --date=iso`.
    fn parse_iso(text: &'a str) -> Option<Self> {
        let joined = text.trim().replace(" +", "+").replace(" -", "-").replace(" UTC", "Z");
        let pieces = Pieces::parse(&joined).ok()?;
        let (date, time) = (pieces.date(), pieces.time()?);
        let zone = match pieces.to_numeric_offset().map(|offset| offset.seconds()) {
            None => PrintedZone::Unstated,
            Some(0) => PrintedZone::Utc,
            Some(seconds) if seconds % 60 == 0 => {
                PrintedZone::Own(Zone::from_minutes(seconds / 60))
            }
            Some(_) => return None,
        };
        let clock = WallClock {
            year: date.year().into(),
            month: date.month() as u8,
            day: date.day() as u8,
            weekday: date.weekday().to_monday_zero_offset() as u8,
            hms: [time.hour(), time.minute(), time.second()].map(|part| part as u8),
        };
        // jiff reads a leap second as :59, which would let a changed digit pass.
        let has_fraction = time.subsec_nanosecond() != 0 || joined.contains(":60");
        Some(Self { text, zone, clock, calendar: Calendar::Iso, has_fraction })
    }
}

fn parse_zone(word: &str) -> Option<PrintedZone> {
    match word.as_bytes() {
        [b'+' | b'-', _, _, _, _] => Some(PrintedZone::Own(Zone(word.parse().ok()?))),
        [b'+' | b'-', _, _, b':', _, _] => parse_zone(&word.replace(':', "")),
        _ => matches!(&*word.to_ascii_uppercase(), "Z" | "UTC" | "GMT").then_some(PrintedZone::Utc),
    }
}
