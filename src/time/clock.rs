//! Times as Java prints them: in the Julian calendar before 1582, and in years of any length.

use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;

const SECONDS_PER_DAY: i64 = 86_400;
const DAYS_IN_400_YEARS: i64 = 146_097;

/// A person's time as the commit stores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Time {
    pub seconds: i64,
    pub zone: Zone,
}

/// A zone as it is written: `-0730` is -730.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Zone(pub i32);

impl Zone {
    pub fn from_minutes(minutes: i32) -> Self {
        Self(minutes / 60 * 100 + minutes % 60)
    }

    pub fn minutes(self) -> i32 {
        self.0 / 100 * 60 + self.0 % 100
    }

    pub fn seconds(self) -> i64 {
        i64::from(self.minutes()) * 60
    }

    /// What a current Gitiles prints: UTC in place of a zone that cannot exist.
    pub fn printed(self) -> Self {
        let digits = self.0.unsigned_abs();
        if digits <= 1800 && digits % 100 < 60 { self } else { Self(0) }
    }

    /// Whether some Gitiles prints this stored zone as `claimed`. JGit up to 7.0 kept any within a day.
    pub fn can_print_as(self, claimed: Self) -> bool {
        let within_a_day = self.minutes().unsigned_abs() < 24 * 60;
        claimed == self.printed()
            || (within_a_day && [self, Self::from_minutes(self.minutes())].contains(&claimed))
    }
}

impl Time {
    /// Java counts milliseconds in 64 bits, and Gitiles fails on a time beyond that.
    pub fn is_printable(self) -> bool {
        self.seconds.checked_mul(1000).is_some()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = self.zone.printed();
        let clock = WallClock::at(self.seconds.saturating_add(zone.seconds()), Calendar::Java);
        write!(f, "{clock} {:+05}", zone.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Calendar {
    /// Julian before 15 October 1582, and with years before 1 counted backwards, without an era.
    Java,
    /// Gregorian throughout, as in RFC 3339.
    Iso,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WallClock {
    pub year: i64,
    /// From 1.
    pub month: u8,
    pub day: u8,
    /// From Monday as 0.
    pub weekday: u8,
    pub hms: [u8; 3],
}

impl WallClock {
    pub const WEEKDAYS: [&str; 7] =
        ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    pub const MONTHS: [&str; 12] = [
        "January",
        "February",
        "March",
        "April",
        "May",
        "June",
        "July",
        "August",
        "September",
        "October",
        "November",
        "December",
    ];

    /// What a clock in UTC shows `seconds` after the epoch.
    pub fn at(seconds: i64, calendar: Calendar) -> Self {
        const FIRST_GREGORIAN_DAY: i64 = -141_427;
        const JULIAN_MARCH_OF_YEAR_0: i64 = -719_470;
        const GREGORIAN_MARCH_OF_YEAR_0: i64 = -719_468;
        const DAYS_IN_4_YEARS: i64 = 1461;

        let (epoch_day, second) =
            (seconds.div_euclid(SECONDS_PER_DAY), seconds.rem_euclid(SECONDS_PER_DAY));
        // Years start in March here, so that a leap day is the last of its year.
        let (century, day) = if calendar == Calendar::Java && epoch_day < FIRST_GREGORIAN_DAY {
            (0, epoch_day - JULIAN_MARCH_OF_YEAR_0)
        } else {
            let quarter_days = 4 * (epoch_day - GREGORIAN_MARCH_OF_YEAR_0) + 3;
            let century = quarter_days.div_euclid(DAYS_IN_400_YEARS);
            (century, quarter_days.rem_euclid(DAYS_IN_400_YEARS) / 4)
        };
        let day_of_year = (4 * day + 3).rem_euclid(DAYS_IN_4_YEARS) / 4;
        let month_from_march = (5 * day_of_year + 2) / 153;
        let year =
            100 * century + (4 * day + 3).div_euclid(DAYS_IN_4_YEARS) + month_from_march / 10;
        Self {
            year: if calendar == Calendar::Java && year < 1 { 1 - year } else { year },
            month: ((month_from_march + 2) % 12 + 1) as u8,
            day: (day_of_year - (153 * month_from_march + 2) / 5 + 1) as u8,
            weekday: (epoch_day + 3).rem_euclid(7) as u8,
            hms: [second / 3600, second / 60 % 60, second % 60].map(|part| part as u8),
        }
    }
}

/// The place in `names` of the one that starts with `word`, which has three letters or more.
pub(super) fn position_of(names: &[&str], word: &str) -> Option<u8> {
    let starts =
        |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    Some(names.iter().position(starts).filter(|_| word.len() >= 3)? as u8)
}

impl fmt::Display for WallClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { year, month, day, weekday, hms: [hour, minute, second] } = *self;
        let (weekday, month) =
            (Self::WEEKDAYS[usize::from(weekday)], Self::MONTHS[usize::from(month - 1)]);
        write!(f, "{weekday:.3} {month:.3} {day:02} {hour:02}:{minute:02}:{second:02} {year:04}")
    }
}

/// The seconds that `zone` is east of UTC at an instant.
pub(super) fn offset_at(zone: &TimeZone, seconds: i64) -> i64 {
    Timestamp::from_second(seconds).map_or(0, |instant| zone.to_offset(instant).seconds().into())
}

/// The seconds east of UTC at which a server fixed to `zone` prints an instant.
///
/// Before 1970 Java gives many smaller places the history of a neighbour, such as Brussels' to
/// Amsterdam, where our database keeps their own. Naming that neighbour gives Java's answer.
pub(crate) fn fixed_zone_offset(zone: &TimeZone, seconds: i64) -> i64 {
    const YEAR_1900: i64 = -2_208_988_800;
    const JANUARY_2036: i64 = 2_083_968_000;
    const HALF_A_YEAR: i64 = 182 * SECONDS_PER_DAY;
    let offset_at = |seconds| offset_at(zone, seconds);
    if seconds < YEAR_1900 {
        // Java knows no local mean time from before then, and takes the latest standard time.
        offset_at(JANUARY_2036).min(offset_at(JANUARY_2036 + HALF_A_YEAR))
    } else if seconds > JANUARY_2036 {
        // The calendar, and so each rule for summer time, repeats every 400 years.
        offset_at(JANUARY_2036 + (seconds - JANUARY_2036) % (DAYS_IN_400_YEARS * SECONDS_PER_DAY))
    } else {
        offset_at(seconds)
    }
}
