//! The spellings of counts and modes.

use super::ballot::Ballot;
use crate::table::cells;
use crate::table::columns::Binding;
use crate::text::grouped;

#[derive(Default)]
pub(super) struct NumberHabits {
    /// Such as the `.0` of a column of floats.
    fraction: Ballot<String>,
    /// What stands between the thousands, which may be nothing.
    mark: Ballot<String>,
    is_decimal: Ballot<bool>,
    /// What stands for the mode of a file that does not exist.
    no_mode: Ballot<String>,
}

impl NumberHabits {
    pub fn learn_count(&mut self, said: &str, column: &Binding) {
        let (mark, fraction) = marks(said, column);
        self.fraction.vote(fraction);
        self.mark.vote(mark);
    }

    pub fn count(&self, said: &str, count: u64, column: &Binding) -> String {
        let (mark, fraction) = marks(said, column);
        let mark = self.mark.winner(mark).unwrap_or_default();
        let digits = grouped(count.try_into().unwrap_or(usize::MAX)).replace(',', &mark);
        digits + &self.fraction.winner(fraction).unwrap_or_default()
    }

    pub fn learn_mode(&mut self, said: &str) {
        match cells::mode(said).map(|mode| mode.bits()) {
            Ok(0) => self.no_mode.vote([said.into()]),
            Ok(bits) => self.is_decimal.vote([said.starts_with(&bits.to_string())]),
            Err(_) => {}
        }
    }

    /// `mode` is in octal.
    pub fn mode(&self, said: &str, mode: &str) -> Option<String> {
        let bits = u32::from_str_radix(mode, 8).ok()?;
        let digits = said.trim_end_matches(".0");
        let is_decimal = self.is_decimal.says_yes(digits.len() == 5);
        let own = if is_decimal { bits.to_string() } else { mode.into() } + &said[digits.len()..];
        if bits == 0 { self.no_mode.winner([own]) } else { Some(own) }
    }
}

/// The mark between the thousands of the count `said`, and its fraction, as far as it shows them.
fn marks(said: &str, column: &Binding) -> (Option<String>, Option<String>) {
    let said = said.trim();
    let Some(count) = column.count(said).ok().filter(|_| !said.contains(['-', 'e', 'E'])) else {
        return (None, None);
    };
    let mut digits = said.match_indices(|c: char| c.is_ascii_digit());
    let Some((last, _)) = digits.nth(count.to_string().len() - 1) else { return (None, None) };
    let (whole, fraction) = said.split_at(last + 1);
    let mark = whole.chars().find(|c| !c.is_ascii_digit()).map(String::from).unwrap_or_default();
    let is_fraction = fraction.is_empty() || fraction.starts_with(['.', ',']);
    ((count >= 1000).then_some(mark), is_fraction.then(|| fraction.into()))
}
