//! Patterns as minimatch reads them for npm: with braces, without regard to case, and with
//! wildcards that match a leading dot.

use gix::glob::wildmatch;

/// Braces may spell out this many patterns.
const MAX_ALTERNATIVES: usize = 256;

pub struct Glob {
    /// Whether it began with an odd number of `!`.
    pub is_negated: bool,
    alternatives: Vec<Vec<Segment>>,
}

/// A path in lower case, split once for all patterns. It has at least one name.
pub struct Names(Vec<String>);

impl Names {
    pub fn of(path: &str) -> Self {
        Self(path.to_lowercase().split('/').map(String::from).collect())
    }
}

/// What stands between two slashes.
enum Segment {
    /// `**`
    AnyDepth,
    OneOf(Vec<String>),
    /// `!(a|b)`
    NoneOf(Vec<String>),
    /// Syntax that is not read here. It matches only in a negated pattern, so that among ignore
    /// rules it never excuses an omission.
    Unknown,
}

impl Glob {
    pub fn new(pattern: &str) -> Self {
        let body = pattern.trim_start_matches('!');
        let is_negated = (pattern.len() - body.len()) % 2 == 1;
        let segments = |pattern: &String| split(pattern).map(Segment::new).collect();
        let alternatives = match expand(&body.to_lowercase(), ("{", ',', '}')) {
            Some(all) => all.iter().map(segments).collect(),
            None => vec![vec![Segment::Unknown]],
        };
        Self { is_negated, alternatives }
    }

    /// Whether it has no slash, except at its end.
    pub fn is_relative(&self) -> bool {
        self.alternatives.iter().any(|segments| match &segments[..] {
            [_, Segment::OneOf(last)] => *last == [""],
            _ => segments.len() == 1,
        })
    }

    /// With `is_partial`, the path need only lead to something that matches.
    pub fn matches(&self, Names(names): &Names, is_partial: bool) -> bool {
        self.alternatives.iter().any(|segments| self.matches_names(segments, names, is_partial))
    }

    /// Like [`Self::matches`], but a pattern without a slash is held against the last name.
    pub fn matches_anywhere(&self, Names(names): &Names, is_partial: bool) -> bool {
        let last = names.iter().rposition(|name| !name.is_empty()).unwrap_or_default();
        self.alternatives.iter().any(|segments| {
            let names = if segments.len() == 1 { &names[last..=last] } else { names };
            self.matches_names(segments, names, is_partial)
        })
    }

    fn matches_names(&self, segments: &[Segment], names: &[String], is_partial: bool) -> bool {
        // Most patterns fail on the last name, which is cheap to see.
        if let (Some(segment), Some(name)) = (segments.last(), names.last())
            && !is_partial
            && !name.is_empty()
            && segment.matches(name) == Some(false)
        {
            return false;
        }
        // Each number of names that the segments so far can account for, in ascending order.
        let mut ends = vec![0];
        for (at, segment) in segments.iter().enumerate() {
            let Some(&first) = ends.first() else { return false };
            if is_partial && ends.last() == Some(&names.len()) {
                return true;
            }
            if let Segment::AnyDepth = segment {
                // At the end it takes at least one name.
                ends = (first + usize::from(at + 1 == segments.len())..=names.len()).collect();
            } else {
                let fits = |name: &String| segment.matches(name).unwrap_or(self.is_negated);
                ends.retain(|&end| names.get(end).is_some_and(fits));
                ends.iter_mut().for_each(|end| *end += 1);
            }
        }
        // Only the empty name after a final slash may be left over.
        ends.iter().any(|&end| names[end..].is_empty() || names[end..] == [""])
    }
}

impl Segment {
    fn new(text: &str) -> Self {
        if text == "**" {
            return Self::AnyDepth;
        }
        let negated = text.strip_prefix("!(").and_then(|rest| rest.strip_suffix(')'));
        let choice = negated.map_or_else(|| text.into(), |inside| format!("@({inside})"));
        let is_plain = |choice: &String| {
            let has_odd_class = choice.rfind('[') > choice.rfind(']') || choice.contains("[:");
            !has_odd_class
                && !["!(", "?(", "*(", "+(", "@("].iter().any(|open| choice.contains(open))
        };
        match expand(&choice, ("@(", '|', ')')).filter(|all| all.iter().all(is_plain)) {
            Some(all) if negated.is_some() => Self::NoneOf(all),
            Some(all) => Self::OneOf(all),
            None => Self::Unknown,
        }
    }

    fn matches(&self, name: &str) -> Option<bool> {
        let (Self::OneOf(patterns) | Self::NoneOf(patterns)) = self else { return None };
        if name.is_empty() {
            return Some(*patterns == [""]);
        }
        let is_match = |pattern: &String| matches_name(pattern, name);
        Some(patterns.iter().any(is_match) == matches!(self, Self::OneOf(_)))
    }
}

fn matches_name(pattern: &str, name: &str) -> bool {
    let mode = wildmatch::Mode::empty();
    if name.is_ascii() {
        return wildmatch(pattern.into(), name.into(), mode);
    }
    // Git's matcher counts bytes, so each character beyond ASCII is given a single one.
    let others = Vec::from_iter(pattern.chars().filter(|c| !c.is_ascii()).take(127));
    let byte = |c: char| match others.iter().position(|&other| other == c) {
        Some(at) => 128 + at as u8,
        None if c.is_ascii() => c as u8,
        None => u8::MAX,
    };
    let [pattern, name] = [pattern, name].map(|text| Vec::from_iter(text.chars().map(byte)));
    wildmatch(pattern[..].into(), name[..].into(), mode)
}

/// Splits at each run of slashes.
fn split(pattern: &str) -> impl Iterator<Item = &str> {
    let last = pattern.matches('/').count();
    let names = pattern.split('/').enumerate();
    names.filter_map(move |(at, name)| (!name.is_empty() || at == 0 || at == last).then_some(name))
}

/// Spells out each group of choices. It gives up on too many, on a range, and on a group that has
/// an escape or, for braces, no comma.
fn expand(pattern: &str, (open, separator, close): (&str, char, char)) -> Option<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    for _ in 0..2 * MAX_ALTERNATIVES {
        let Some(pattern) = pending.pop() else { return Some(done) };
        let Some((before, rest)) = pattern.rsplit_once(open) else {
            done.push(pattern);
            continue;
        };
        let (choices, after) = rest.split_once(close)?;
        if pattern.contains('\\') || open == "{" && !choices.contains(separator) {
            return None;
        }
        let choices = choices.split(separator).take(2 * MAX_ALTERNATIVES);
        pending.extend(choices.map(|choice| format!("{before}{choice}{after}")));
    }
    None
}
