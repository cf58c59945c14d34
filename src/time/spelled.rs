//! Times in any usual spelling, each true to the precision that it has.

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::clock::{Calendar, Time, WallClock, Zone, offset_at, position_of};

/// An error completes the sentence that starts with the quoted text.
type Parsed<T> = Result<T, &'static str>;

const NO_TIME: &str = "is no time in a known spelling";
const UNCLEAR_ZONE: &str = "is ambiguous: several zones have that name, or none; write its offset";

/// The order of `13/04/2021` or of `04/13/2021`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SpelledTime {
    /// From the year to the second, as far as they are stated.
    parts: Vec<i64>,
    /// Seconds east of UTC.
    offset: Option<i64>,
    /// A zone such as `Asia/Tokyo`, which counts only without an offset.
    region: Option<TimeZone>,
    weekday: Option<u8>,
    /// Git stores whole seconds, so a time with a fraction is never true.
    has_fraction: bool,
    /// The number of an epoch, whose unit is only a guess.
    epoch: Option<i64>,
    /// The order of its day and month, if only one is possible.
    pub order: Option<DateOrder>,
}

impl SpelledTime {
    /// `order` is the one that the other cells of its column have.
    pub fn parse(text: &str, order: Option<DateOrder>) -> Parsed<Self> {
        let text = text.trim().trim_start_matches('\'');
        if let Some(time) = Self::parse_number(text).or_else(|| Self::parse_exponent(text)) {
            return time;
        }
        let (text, name) = split_zone_name(text);
        let text = text.to_lowercase().replace('−', "-").replace(".m.", "m");
        let time = Self::parse_words(&text, order)?;
        // Beside an offset, the name only repeats it.
        let region = name.filter(|_| time.offset.is_none()).map(|name| {
            let is_clear = name.contains('/') || name == "UTC";
            TimeZone::get(name).ok().filter(|_| is_clear).ok_or(UNCLEAR_ZONE)
        });
        Ok(Self { region: region.transpose()?, ..time })
    }

    pub fn has_zone(&self) -> bool {
        self.offset.is_some() || self.region.is_some()
    }

    pub fn has_seconds(&self) -> bool {
        self.parts.len() == 6
    }

    /// An epoch such as `1.615200007e+12`.
    fn parse_exponent(text: &str) -> Option<Parsed<Self>> {
        let (digits, _) = text.split_once(['e', 'E'])?;
        let number: f64 = text.parse().ok()?;
        if digits.bytes().filter(u8::is_ascii_digit).count() < 10 {
            return Some(Err("is a rounded number; write the epoch with all its digits"));
        }
        Self::parse_number(&number.to_string())
    }

    /// A year, a date without separators, or an epoch, which Git's raw form follows with a zone.
    fn parse_number(text: &str) -> Option<Parsed<Self>> {
        let (number, zone) = text.split_once(' ').unwrap_or((text, "+0000"));
        parse_offset(zone)?;
        let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
        let whole = whole.strip_prefix('@').unwrap_or(whole);
        let value: i64 =
            whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit.is_ascii_digit()))?;
        let has_fraction = fraction.bytes().any(|digit| digit != b'0');
        let is_bare = number == text && !text.starts_with(['@', '-', '+']);
        let is_recent_year = whole.starts_with("19") || whole.starts_with("20");
        let is_date =
            matches!(whole.len(), 4 | 8 | 14) || matches!(whole.len(), 6 | 12) && is_recent_year;
        let unit = match whole.len() {
            _ if is_date && is_bare && !has_fraction => {
                let pairs = (4..whole.len()).step_by(2).map(|at| &whole[at..at + 2]);
                let parts = [&whole[..4]].into_iter().chain(pairs).flat_map(str::parse).collect();
                return Some(Self { parts, ..Self::default() }.validated());
            }
            5 if is_bare => {
                return Some(Err("is a spreadsheet's number of days; format it as a date"));
            }
            ..=11 => 1,
            12..=14 => 1000,
            15..=17 => 1_000_000,
            _ => 1_000_000_000,
        };
        let epoch = (!has_fraction).then_some(value);
        let parts = parts_at(value / unit).into();
        let has_fraction = has_fraction || value % unit != 0;
        Some(Ok(Self { parts, offset: Some(0), epoch, has_fraction, ..Self::default() }))
    }

    fn parse_words(text: &str, order: Option<DateOrder>) -> Parsed<Self> {
        let mut this = Self::default();
        let (mut numbers, mut month, mut clock) = (Vec::new(), None, Vec::<i64>::new());
        let mut rest = text;
        let (mut is_after_t, mut is_after_offset) = (false, false);
        while let Some(first) = rest.chars().next() {
            let run = |is_in: fn(char) -> bool| {
                rest.split_at(rest.find(|c| !is_in(c)).unwrap_or(rest.len()))
            };
            if first.is_ascii_digit() {
                let (digits, after) = run(|c| c.is_ascii_digit());
                if clock.is_empty() && (is_after_t || after.starts_with(':')) {
                    let (word, after) = run(|c| c.is_ascii_digit() || ":.,".contains(c));
                    let (hms, fraction) = word.split_once(['.', ',']).unwrap_or((word, ""));
                    this.has_fraction = fraction.contains(|c| ('1'..='9').contains(&c));
                    clock = parse_clock(hms).ok_or(NO_TIME)?;
                    rest = after;
                } else {
                    numbers.push(digits);
                    rest = after;
                }
            } else if first.is_alphabetic() {
                let (word, after) = run(char::is_alphabetic);
                let [as_month, as_weekday] = [&WallClock::MONTHS[..], &WallClock::WEEKDAYS]
                    .map(|names| position_of(names, word));
                rest = after;
                match (word, clock.first_mut()) {
                    ("t", None) => is_after_t = true,
                    ("st" | "nd" | "rd" | "th" | "at" | "of", _) => {}
                    ("am" | "pm", Some(hour @ 1..=12)) => {
                        *hour = *hour % 12 + 12 * i64::from(word == "pm")
                    }
                    ("z" | "utc" | "gmt" | "ut", _) => this.offset = this.offset.or(Some(0)),
                    _ if month.is_none() && as_month.is_some() => month = as_month,
                    _ if this.weekday.is_none() && as_weekday.is_some() => {
                        this.weekday = as_weekday
                    }
                    // Go prints the zone's name after its offset.
                    (_, Some(_)) if is_after_offset && word.len() <= 5 && rest.is_empty() => {}
                    (_, Some(_)) if word.len() <= 4 && word.ends_with('t') => {
                        return Err(UNCLEAR_ZONE);
                    }
                    _ => return Err(NO_TIME),
                }
            } else if matches!(first, '+' | '-') && !clock.is_empty() {
                let end = rest.find(' ').unwrap_or(rest.len());
                let offset = parse_offset(&rest[..end])
                    .filter(|&new| this.offset.is_none_or(|old| old == 0 || old == new));
                (this.offset, rest) = (Some(offset.ok_or(NO_TIME)?), &rest[end..]);
                is_after_offset = true;
            } else if first.is_whitespace() || "-/.,_".contains(first) {
                rest = &rest[first.len_utf8()..];
            } else {
                return Err(NO_TIME);
            }
        }
        let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
        if after_digits.starts_with('-')
            && numbers.len() == 3
            && numbers.iter().all(|digits| digits.len() == 2)
        {
            return Err("is ambiguous: the year may come first or last; write it as YYYY-MM-DD");
        }
        // No country writes the month first with points.
        let is_dotted = after_digits.starts_with('.');
        this.read_date(&numbers, month, if is_dotted { Some(DateOrder::DayFirst) } else { order })?;
        if this.parts.len() < 3 && !clock.is_empty() {
            return Err(NO_TIME);
        }
        this.parts.extend(clock);
        this.validated()
    }

    fn read_date(
        &mut self,
        numbers: &[&str],
        month: Option<u8>,
        order: Option<DateOrder>,
    ) -> Parsed<()> {
        let number = |digits: &str| digits.parse::<i64>().map_err(|_| NO_TIME);
        let year = |digits: &str| match (digits.len(), number(digits)?) {
            (2, year @ ..69) => Ok(2000 + year),
            (2, year) => Ok(1900 + year),
            (4, year) => Ok(year),
            _ => Err(NO_TIME),
        };
        self.parts = match (numbers, month.map(|month| i64::from(month) + 1)) {
            (&[y], Some(month)) if y.len() == 4 => vec![year(y)?, month],
            (&[y, d], Some(month)) if y.len() == 4 => vec![year(y)?, month, number(d)?],
            (&[d, y], Some(month)) => vec![year(y)?, month, number(d)?],
            (&[ymd], None) if ymd.len() == 8 => {
                vec![year(&ymd[..4])?, number(&ymd[4..6])?, number(&ymd[6..])?]
            }
            (&[y, m], None) | (&[m, y], None) if y.len() == 4 => vec![year(y)?, number(m)?],
            (&[y, m, d], None) if y.len() == 4 => vec![year(y)?, number(m)?, number(d)?],
            (&[a, b, y], None) => {
                let (a, b) = (number(a)?, number(b)?);
                self.order = match (a > 12, b > 12) {
                    (true, false) => Some(DateOrder::DayFirst),
                    (false, true) => Some(DateOrder::MonthFirst),
                    _ => None,
                };
                match self.order.or(order) {
                    Some(DateOrder::DayFirst) => vec![year(y)?, b, a],
                    None if a != b && a <= 12 => {
                        return Err(
                            "is ambiguous: the day or the month may come first; write it as YYYY-MM-DD",
                        );
                    }
                    _ => vec![year(y)?, a, b],
                }
            }
            _ => return Err(NO_TIME),
        };
        Ok(())
    }

    fn validated(self) -> Parsed<Self> {
        self.start().map(|_| self).ok_or("is no time that a calendar has")
    }

    /// Where it starts, in seconds on its own clock.
    fn start(&self) -> Option<i64> {
        let part =
            |at: usize, least| i8::try_from(self.parts.get(at).copied().unwrap_or(least)).ok();
        let year = (*self.parts.first()?).try_into().ok()?;
        let time =
            DateTime::new(year, part(1, 1)?, part(2, 1)?, part(3, 0)?, part(4, 0)?, part(5, 0)?, 0);
        Some(Offset::UTC.to_timestamp(time.ok()?).ok()?.as_second())
    }

    /// Whether this is what a clock `offset` seconds east of UTC shows at `instant`.
    pub fn shows(&self, instant: i64, offset: i64) -> bool {
        let local = instant.saturating_add(offset);
        let weekday = || WallClock::at(local, Calendar::Iso).weekday;
        self.epoch == Some(instant)
            || !self.has_fraction
                && parts_at(local).starts_with(&self.parts)
                && self.weekday.is_none_or(|said| said == weekday())
    }

    /// The offset at which it is to show `actual`. Without a zone of its own it is read in `zone`,
    /// or else in the person's.
    pub fn offset_for(&self, actual: Time, zone: Option<&TimeZone>) -> i64 {
        let of_zone = || Some(offset_at(self.region.as_ref().or(zone)?, actual.seconds));
        self.offset.or_else(of_zone).unwrap_or(actual.zone.seconds())
    }

    /// Whether it starts the day on which a clock shows `local`. pandas stores a day in that way.
    pub fn is_midnight_of(&self, local: i64) -> bool {
        self.parts.split_at_checked(3).is_some_and(|(day, clock)| {
            let is_midnight = !clock.is_empty() && clock.iter().all(|&part| part == 0);
            is_midnight && parts_at(local).starts_with(day)
        })
    }
}

impl Time {
    /// As `git log --date=iso` prints it.
    pub fn to_iso(self) -> String {
        let [year, month, day, hour, minute, second] =
            parts_at(self.seconds.saturating_add(self.zone.seconds()));
        let Zone(zone) = self.zone;
        format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02} {zone:+05}")
    }
}

/// Takes the name of a zone off the end of a time: one in brackets, or one such as `Asia/Tokyo`.
fn split_zone_name(text: &str) -> (&str, Option<&str>) {
    let split = match text.strip_suffix([')', ']']) {
        Some(open) => open.rsplit_once(['(', '[']),
        None => text
            .rsplit_once(' ')
            .filter(|(_, name)| name.contains('/') && TimeZone::get(name).is_ok()),
    };
    match split.filter(|(_, name)| name.starts_with(char::is_alphabetic)) {
        Some((time, name)) => (time.trim_end(), Some(name)),
        None => (text, None),
    }
}

/// What a clock shows, from the year to the second.
fn parts_at(seconds: i64) -> [i64; 6] {
    let WallClock { year, month, day, hms: [hour, minute, second], .. } =
        WallClock::at(seconds, Calendar::Iso);
    [year, month.into(), day.into(), hour.into(), minute.into(), second.into()]
}

/// `9:05`, `09:05:30` or `090530`.
fn parse_clock(text: &str) -> Option<Vec<i64>> {
    let parts: Option<Vec<i64>> = match text.contains(':') {
        true => text.split(':').map(|part| part.parse().ok()).collect(),
        false => (0..text.len()).step_by(2).map(|at| text.get(at..at + 2)?.parse().ok()).collect(),
    };
    parts.filter(|parts| parts.len() <= 3)
}

/// The seconds in `+01`, `-0730` or `+05:45`.
fn parse_offset(text: &str) -> Option<i64> {
    let digits = text.strip_prefix(['+', '-'])?.replace(':', "");
    let number = i64::from(digits.parse::<u32>().ok()?);
    let minutes = if digits.len() <= 2 { number * 60 } else { number / 100 * 60 + number % 100 };
    Some(if text.starts_with('-') { -60 * minutes } else { 60 * minutes })
}
