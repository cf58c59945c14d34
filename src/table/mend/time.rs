//! The spellings of times, each as a pattern for `strftime`.

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};

use super::ballot::Ballot;
use crate::time::{DateOrder, SpelledTime, Time, WallClock};

/// So many true times show every habit of their column, and each vote takes several tries.
const VOTERS: usize = 10_000;
/// No spelling that a person would know is longer.
const LONGEST: usize = 64;

#[derive(Default)]
pub(super) struct TimeHabits {
    spelling: Ballot<Spelling>,
    voters: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Spelling {
    pattern: String,
    clock: Clock,
    /// Whether `+00:00` is written as `Z`.
    has_z: bool,
}

/// Whose clock a time is read off.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clock {
    /// The time has no zone, so the convention of its column says.
    Assumed,
    Own,
    /// This many seconds east of UTC.
    Fixed(i32),
}

impl TimeHabits {
    /// `zone` is that of times without one, unless it is each person's own.
    pub fn learn(
        &mut self,
        said: &str,
        order: Option<DateOrder>,
        time: Time,
        zone: Option<&TimeZone>,
    ) {
        self.voters += 1;
        if self.voters <= VOTERS {
            let all = spellings(said, order, time).into_iter();
            self.spelling
                .vote(all.filter(|one| one.of(time, zone).is_some_and(|text| text == said)));
        }
    }

    pub fn spell(
        &self,
        said: &str,
        order: Option<DateOrder>,
        time: Time,
        zone: Option<&TimeZone>,
    ) -> Option<String> {
        self.spelling.winner(spellings(said, order, time))?.of(time, zone)
    }
}

impl Spelling {
    fn of(&self, time: Time, assumed: Option<&TimeZone>) -> Option<String> {
        let fixed = |seconds: i32| Offset::from_seconds(seconds).ok().map(TimeZone::fixed);
        let zone = match (self.clock, assumed) {
            (Clock::Assumed, Some(zone)) => zone.clone(),
            (Clock::Assumed | Clock::Own, _) => fixed(time.zone.seconds().try_into().ok()?)?,
            (Clock::Fixed(seconds), _) => fixed(seconds)?,
        };
        let zoned = Timestamp::from_second(time.seconds).ok()?.to_zoned_datetime(zone);
        let text = strtime::format(&self.pattern, &zoned).ok()?;
        Some(if self.has_z { text.replace("+00:00", "Z") } else { text })
    }
}

/// Each spelling that `said` may be in, the likeliest first. A rare one, as with `3rd` or the name
/// of a zone, has none.
fn spellings(said: &str, order: Option<DateOrder>, time: Time) -> Vec<Spelling> {
    let Some(parsed) = SpelledTime::parse(said, order).ok().filter(|_| said.len() <= LONGEST)
    else {
        return Vec::new();
    };
    let patterns = match pattern_of_number(said) {
        Some(pattern) => vec![pattern],
        None => patterns_of_words(said, parsed.order.or(order)).unwrap_or_default(),
    };
    let stated = Clock::Fixed(parsed.offset_for(time, None).try_into().unwrap_or(0));
    let mut all = Vec::new();
    for pattern in patterns {
        let clocks = match pattern.contains('z') {
            // The offset of an epoch says nothing of its instant.
            true if pattern.contains("%s") && !said.ends_with("+0000") => vec![Clock::Own],
            true if stated == Clock::Fixed(0) => vec![stated, Clock::Own],
            true => vec![Clock::Own, stated],
            false if parsed.has_zone() => vec![stated],
            false => vec![Clock::Assumed],
        };
        let ways_of_z: &[bool] = match pattern.contains("%:z") {
            true if said.ends_with('Z') => &[true],
            true if !said.contains("+00:00") => &[false, true],
            _ => &[false],
        };
        for clock in clocks {
            let spelling = |&has_z: &bool| Spelling { pattern: pattern.clone(), clock, has_z };
            all.extend(ways_of_z.iter().map(spelling));
        }
    }
    all
}

/// For an epoch, or a date without separators.
fn pattern_of_number(said: &str) -> Option<String> {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (number, zone) = said.split_once(' ').unwrap_or((said, ""));
    let (mark, number) = number.split_at(usize::from(number.starts_with('@')));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if !is_digits(whole)
        || !is_digits(fraction)
        || !zone.is_empty() && !zone.starts_with(['+', '-'])
    {
        return None;
    } else if whole == said && SpelledTime::parse(said, None).is_ok_and(|time| !time.has_zone()) {
        return "%Y%m%d%H%M%S".get(..whole.len().checked_sub(2)?).map(String::from);
    }
    // Milliseconds and finer units add three digits each.
    let unit = "000".repeat(whole.len().saturating_sub(9) / 3);
    let fraction = number[whole.len()..].replace(|c: char| c.is_ascii_digit(), "0");
    Some(format!("{mark}%s{unit}{fraction}{}", if zone.is_empty() { "" } else { " %z" }))
}

/// A run of digits, a run of letters, or one other character.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let is_alike = |c: char| {
            c.is_ascii_digit() && first.is_ascii_digit()
                || c.is_alphabetic() && first.is_alphabetic()
        };
        let len = text.find(|c| !is_alike(c)).unwrap_or(text.len()).max(first.len_utf8());
        words.push(&text[..len]);
        text = &text[len..];
    }
    words
}

fn patterns_of_words(said: &str, order: Option<DateOrder>) -> Option<Vec<String>> {
    let words = words(said);
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let is_half_day = |word: &&str| ["am", "pm"].contains(&&*word.to_ascii_lowercase());
    let hour = if words.iter().any(is_half_day) { 'I' } else { 'H' };
    // The ways to write each word. The numbers of the date get theirs once all are known.
    let (mut parts, mut date, mut has_month_name) = (Vec::<Vec<String>>::new(), Vec::new(), false);
    let (mut rest, mut has_clock) = (&words[..], false);
    while let Some((&word, after)) = rest.split_first() {
        let one = |pattern: &str| vec![pattern.to_owned()];
        let is_after_t = parts.last().is_some_and(|last| *last == ["T"]);
        let ways;
        (ways, rest) = match (word, after) {
            ("+" | "-", [_, ":", _, after @ ..]) if has_clock => (one("%:z"), after),
            ("+" | "-", [digits, after @ ..]) if has_clock => {
                (one(if digits.len() == 2 { "%:::z" } else { "%z" }), after)
            }
            (_, [":", _, ":", _, after @ ..]) if is_number(word) => {
                has_clock = true;
                (padded(word, hour).into_iter().map(|hour| hour + ":%M:%S").collect(), after)
            }
            (_, [":", _, after @ ..]) if is_number(word) => {
                has_clock = true;
                (padded(word, hour).into_iter().map(|hour| hour + ":%M").collect(), after)
            }
            _ if is_number(word) && is_after_t => {
                has_clock = true;
                (one("%H%M%S".get(..word.len())?), after)
            }
            ("." | ",", [digits, after @ ..]) if has_clock && is_number(digits) => {
                (vec![word.to_owned() + &"0".repeat(digits.len())], after)
            }
            _ if is_number(word) => {
                date.push((parts.len(), word));
                (Vec::new(), after)
            }
            ("Z", _) => (one("%:z"), after),
            ("AM" | "PM", _) => (one("%p"), after),
            ("am" | "pm", _) => (one("%P"), after),
            ("T" | "UTC" | "GMT" | "at" | " " | "-" | "/" | "." | "," | "_" | "'", _) => {
                (one(word), after)
            }
            _ => {
                let month = names(word, &WallClock::MONTHS, ["b", "B"]);
                has_month_name |= month.is_some();
                (month.or_else(|| names(word, &WallClock::WEEKDAYS, ["a", "A"]))?, after)
            }
        };
        parts.push(ways);
    }
    let lens = Vec::from_iter(date.iter().map(|(_, digits)| digits.len()));
    let is_dotted = words.get(1) == Some(&".");
    let fields = match (&lens[..], has_month_name) {
        ([8], false) => "F",
        ([4], true) => "Y",
        ([4, _], true) => "Yd",
        ([_, _], true) => "dY",
        ([4, ..], false) => "Ymd",
        ([_, _], false) => "mY",
        _ if is_dotted || order == Some(DateOrder::DayFirst) => "dmY",
        _ => "mdY",
    };
    for ((at, digits), field) in date.into_iter().zip(fields.chars()) {
        parts[at] = match field {
            'F' => vec!["%Y%m%d".into()],
            'Y' => vec![if digits.len() == 2 { "%y" } else { "%Y" }.into()],
            _ => padded(digits, field),
        };
    }
    Some(parts.into_iter().fold(vec![String::new()], |starts, ways| {
        let after = |start| ways.iter().map(move |way| format!("{start}{way}"));
        starts.iter().flat_map(after).collect()
    }))
}

/// The patterns for `field` that give `digits`. `17` does not show whether 7 would be `07`.
fn padded(digits: &str, field: char) -> Vec<String> {
    let (with_zero, without) = (format!("%{field}"), format!("%-{field}"));
    match digits.len() {
        1 => vec![without],
        _ if digits.starts_with('0') => vec![with_zero],
        _ => vec![with_zero, without],
    }
}

/// The patterns that give `word`, if it is one of `all`: those for its `short` and its `long` form.
fn names(word: &str, all: &[&str], [short, long]: [&str; 2]) -> Option<Vec<String>> {
    let starts =
        |name: &&&str| name.get(..word.len()).is_some_and(|at| at.eq_ignore_ascii_case(word));
    let name = all.iter().find(starts)?;
    let case = if word.contains(char::is_lowercase) { "" } else { "^" };
    let forms = [(short, word.len() == 3), (long, word.len() == name.len())];
    let fitting = forms.into_iter().filter(|&(_, fits)| fits);
    Some(fitting.map(|(field, _)| format!("%{case}{field}")).collect())
}
