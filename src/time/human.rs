//! The times of `git log --date=human` and `--date=relative`, which leave out what a reader knows.

use super::clock::{Calendar, Time, WallClock, position_of};

/// Whether Git prints `time` as `text` in the year, or in the week, that it is of.
pub(crate) fn shows(text: &str, time: Time) -> bool {
    if !lacks_year(text) {
        return false;
    }
    let local = time.seconds.saturating_add(time.zone.seconds());
    let WallClock { month, day, weekday, hms: [hour, minute, _], .. } =
        WallClock::at(local, Calendar::Iso);
    let weekday = WallClock::WEEKDAYS[usize::from(weekday)];
    let month = WallClock::MONTHS[usize::from(month - 1)];
    let forms = [
        format!("{weekday:.3} {month:.3} {day} {hour:02}:{minute:02}"),
        format!("{weekday:.3} {hour:02}:{minute:02}"),
        format!("{weekday:.3} {hour:02}:{minute:02} {:+05}", time.zone.0),
    ];
    forms.iter().any(|form| form == text)
}

/// Whether `text` is like `Mon Oct 9 00:37` or `Mon 00:37 +0200`.
pub(crate) fn lacks_year(text: &str) -> bool {
    let is_clock = |word: &str| word.len() == "00:37".len() && word.contains(':');
    match Vec::from_iter(text.splitn(5, ' '))[..] {
        [weekday, clock] | [weekday, clock, _] | [weekday, _, _, clock] => {
            is_clock(clock) && position_of(&WallClock::WEEKDAYS, weekday).is_some()
        }
        _ => false,
    }
}

pub(crate) fn is_relative(text: &str) -> bool {
    text.ends_with(" ago") || text == "in the future"
}
