//! Names, versions and requirements, in a form in which equal meanings are equal values.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use pep440_rs::{Operator, Version, VersionSpecifiers};
use pep508_rs::{ExtraName, MarkerTree};

use crate::ecosystem::python::names::normal_name;

/// A marker's decision diagram can double with each comparison, so one with more is only text.
const MAX_COMPARISONS: usize = 12;
const QUOTES: [char; 2] = ['"', '\''];
const MAX_MARKER_BYTES: usize = 2000;
/// Extras that name each other can stand for the square of their number.
const MAX_EXPANSIONS: usize = 100_000;

/// The first release after all that start with `prefix`.
pub fn release_after(prefix: &[u64]) -> Option<Version> {
    let (last, rest) = prefix.split_last()?;
    Some(Version::new(rest.iter().copied().chain([last.checked_add(1)?])))
}

/// One spelling for version specifiers: sorted, without final zeros, `~=` and `==1.*` as ranges.
pub fn normal_specifiers(text: &str) -> Option<String> {
    let short = |version: &Version| {
        let release = version.release();
        let length = release.iter().rposition(|&number| number != 0).map_or(1, |last| last + 1);
        version.clone().with_release(release.iter().take(length))
    };
    let mut parts = BTreeSet::new();
    for specifier in text.trim().trim_end_matches(',').parse::<VersionSpecifiers>().ok()?.iter() {
        let (operator, version) = (specifier.operator(), specifier.version());
        let release = version.release();
        match operator {
            Operator::TildeEqual | Operator::EqualStar => {
                let prefix = if operator.is_star() { release } else { release.split_last()?.1 };
                let end = release_after(prefix)?.with_epoch(version.epoch());
                parts.extend([format!(">={}", short(version)), format!("<{}", short(&end))]);
            }
            Operator::NotEqualStar | Operator::ExactEqual => {
                parts.insert(specifier.to_string());
            }
            _ => drop(parts.insert(format!("{operator}{}", short(version)))),
        }
    }
    Some(Vec::from_iter(parts).join(","))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    /// The project's extra that asks for it.
    pub extra: Option<String>,
    pub name: String,
    /// Of the required project.
    extras: BTreeSet<String>,
    /// Version specifiers or `@ URL`. Of a requirement that cannot be parsed, all after the name.
    source: String,
    /// The environments that it applies in.
    marker: MarkerTree,
}

impl Requirement {
    /// One for each extra that the marker names. What cannot be parsed equals only the same text.
    pub fn parse(text: &str, extra: Option<&str>) -> Vec<Self> {
        let text = text.trim();
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let (name, rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
        let whole = Self {
            extra: extra.map(normal_name),
            name: normal_name(name),
            extras: BTreeSet::new(),
            source: format!(" {}", rest.trim_start()),
            marker: MarkerTree::TRUE,
        };
        whole.parse_rest(rest.trim_start()).unwrap_or_else(|| vec![whole])
    }

    /// A line of `requires.txt` or `extras_require`, whose `section` is `EXTRA:MARKER` or a part.
    pub fn parse_in_section(text: &str, section: &str) -> Vec<Self> {
        let (extra, marker) = section.split_once(':').unwrap_or((section, ""));
        let text = match text.split_once(';') {
            _ if marker.is_empty() => text.into(),
            Some((start, own)) if !start.contains('@') => {
                format!("{start}; ({own}) and ({marker})")
            }
            _ => format!("{text} ; {marker}"),
        };
        Self::parse(&text, Some(extra).filter(|extra| !extra.is_empty()))
    }

    /// As uv's backend writes it, which has one name for each variable and for each common system.
    pub fn spelled_by_uv(&self) -> Self {
        const SYSTEMS: [(&str, &str); 6] = [
            ("AIX", "aix"),
            ("Android", "android"),
            ("Darwin", "darwin"),
            ("Emscripten", "emscripten"),
            ("Linux", "linux"),
            ("Windows", "win32"),
        ];
        let Some(mut text) = self.marker.try_to_string() else { return self.clone() };
        for (system, platform) in SYSTEMS {
            for operator in ["==", "!="] {
                let new = format!("sys_platform {operator} '{platform}'");
                text = text.replace(&format!("platform_system {operator} '{system}'"), &new);
            }
        }
        Self { marker: parse_strictly(&text).unwrap_or(self.marker.clone()), ..self.clone() }
    }

    fn parse_rest(&self, text: &str) -> Option<Vec<Self>> {
        let (extras, text) = match text.strip_prefix('[') {
            Some(inside) => inside.split_once(']')?,
            None => ("", text),
        };
        let extras = extras.split(',').map(normal_name).filter(|extra| !extra.is_empty()).collect();
        let (source, marker) = match text.trim().strip_prefix('@').map(str::trim_start) {
            // A semicolon can be part of a URL.
            Some(text) => {
                let (url, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
                let marker = if rest.is_empty() { rest } else { rest.trim().strip_prefix(';')? };
                (format!(" @ {url} "), marker)
            }
            None => {
                let (versions, marker) = text.split_once(';').unwrap_or((text, ""));
                let inner =
                    versions.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
                (normal_specifiers(inner.unwrap_or(versions))?, marker)
            }
        };
        let (marker, askers) = parse_marker(marker.trim())?;
        let parsed = Self { extras, source, marker, ..self.clone() };
        if askers.is_empty() {
            return Some(vec![parsed]);
        }
        let for_asker = |it: &ExtraName| Self { extra: Some(it.to_string()), ..parsed.clone() };
        self.extra.is_none().then(|| askers.iter().map(for_asker).collect())
    }
}

/// Splits a marker into a condition on the environment and extras of which any one is enough.
fn parse_marker(text: &str) -> Option<(MarkerTree, Vec<ExtraName>)> {
    if text.is_empty() {
        return Some((MarkerTree::TRUE, Vec::new()));
    }
    let strings = Vec::from_iter(text.split(QUOTES).skip(1).step_by(2));
    let of_extras = text.split(QUOTES).step_by(2).filter(|part| part.contains("extra")).count();
    let has_inner_quote =
        Vec::from_iter(text.matches(QUOTES)).chunks(2).any(|pair| pair.first() != pair.last());
    let has_huge_number = text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 18);
    if text.len() > MAX_MARKER_BYTES
        || strings.len() > of_extras + MAX_COMPARISONS
        || has_inner_quote
        || text.matches('(').count() > 2 * MAX_COMPARISONS
        || has_huge_number
        || !text.is_ascii()
    {
        return None;
    }
    let mut marker = parse_strictly(text).filter(|marker| keeps_ordered_strings(text, marker))?;
    // The library tells this variable's names apart, but writes only the newest, as backends do.
    if text.contains("python_implementation") {
        marker = marker.try_to_string().and_then(|text| parse_strictly(&text)).unwrap_or(marker);
    }
    let names =
        BTreeSet::from_iter(strings.iter().filter_map(|text| text.parse::<ExtraName>().ok()));
    let matters =
        |extra: &ExtraName| marker.clone().simplify_extras_with(|one| one == extra) != marker;
    let askers = Vec::from_iter(names.into_iter().filter(matters));
    let environment = marker.clone().simplify_extras(&askers);
    if !askers.is_empty() {
        let any = Vec::from_iter(askers.iter().map(|name| format!("extra == '{name}'")));
        let mut rebuilt = parse_strictly(&any.join(" or "))?;
        rebuilt.and(environment.clone());
        if rebuilt != marker {
            return (strings.len() <= MAX_COMPARISONS).then_some((marker, Vec::new()));
        }
    }
    Some((environment, askers))
}

/// The library orders strings by their letters and pip does not, so to pip a comparison such as
/// `platform_release < '10'` still counts where the library has simplified it away.
fn keeps_ordered_strings(text: &str, marker: &MarkerTree) -> bool {
    let simplified = marker.try_to_string().unwrap_or_default();
    let parts = Vec::from_iter(text.split(QUOTES));
    (1..parts.len()).step_by(2).all(|at| {
        let before = parts[at - 1].trim_end();
        let after = parts.get(at + 1).map_or("", |part| part.trim_start());
        let is_left_side = after.starts_with(['<', '>']);
        let is_ordered = is_left_side || before.trim_end_matches('=').ends_with(['<', '>']);
        let mut words = if is_left_side { after } else { before }
            .split(|c: char| !c.is_ascii_alphabetic() && !"_.".contains(c))
            .filter(|word| !word.is_empty());
        let variable = if is_left_side { words.next() } else { words.next_back() };
        let is_version = matches!(
            variable,
            Some("python_version" | "python_full_version" | "implementation_version")
        );
        !is_ordered || is_version || simplified.contains(&format!("'{}'", parts[at]))
    })
}

/// The library skips a comparison that it warns of, which pip would evaluate.
fn parse_strictly(text: &str) -> Option<MarkerTree> {
    let mut is_whole = true;
    let mut reporter = |kind, _: String| {
        use pep508_rs::MarkerWarningKind::{DeprecatedMarkerName, LexicographicComparison};
        is_whole &= matches!(kind, DeprecatedMarkerName | LexicographicComparison);
    };
    let marker = MarkerTree::parse_reporter(text, &mut reporter).ok();
    marker.filter(|_| is_whole)
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.extras.is_empty() {
            write!(f, "[{}]", Vec::from_iter(self.extras.iter().cloned()).join(","))?;
        }
        f.write_str(&self.source)?;
        match (self.marker.try_to_string(), &self.extra) {
            (None, None) => Ok(()),
            (Some(marker), None) => write!(f, "; {marker}"),
            (None, Some(extra)) => write!(f, "; extra == '{extra}'"),
            (Some(marker), Some(extra)) => write!(f, "; ({marker}) and extra == '{extra}'"),
        }
    }
}

/// Replaces each requirement on extras of `project` itself by what those require, as hatchling
/// does. Past a limit, it leaves them all as they are.
pub fn expand_own_extras(all: &BTreeSet<Requirement>, project: &str) -> BTreeSet<Requirement> {
    let is_own =
        |requirement: &Requirement| requirement.name == project && requirement.source.is_empty();
    let mut by_extra: BTreeMap<_, Vec<_>> = BTreeMap::new();
    all.iter().for_each(|requirement| {
        by_extra.entry(requirement.extra.as_ref()).or_default().push(requirement)
    });
    let mut expanded = all.clone();
    let mut pending = Vec::from_iter(all.iter().filter(|requirement| is_own(requirement)).cloned());
    let mut steps = 0;
    while let Some(own) = pending.pop() {
        for &inner in own.extras.iter().filter_map(|extra| by_extra.get(&Some(extra))).flatten() {
            let markers = [&own.marker, &inner.marker];
            let is_too_long = !markers.iter().any(|marker| marker.is_true())
                && markers.iter().flat_map(|marker| marker.to_dnf()).flatten().count()
                    > MAX_COMPARISONS;
            steps += 1;
            if steps > MAX_EXPANSIONS || is_too_long {
                return all.clone();
            }
            let mut copy = Requirement { extra: own.extra.clone(), ..inner.clone() };
            copy.marker.and(own.marker.clone());
            if expanded.insert(copy.clone()) && is_own(&copy) {
                pending.push(copy);
            }
        }
    }
    expanded.retain(|requirement| !is_own(requirement));
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_meanings_are_equal() {
        let is_same = |a, b| Requirement::parse(a, None) == Requirement::parse(b, None);
        assert!(is_same("A_b[y, X] (~=1.4.0)", "a-b[x,y]<1.5,>=1.4"));
        assert!(is_same("a; python_version<'3.9'", "a ; python_full_version < \"3.9\""));
        assert!(is_same("a; platform_release>='20'", "a ; (platform_release >= \"20\")"));
        assert!(is_same(
            "a; python_implementation!='PyPy'",
            "a; platform_python_implementation!='PyPy'"
        ));
        for (a, b) in [
            ("a>=1", "a>=1rc1"),
            ("a~=1.4", "a~=1.4.0"),
            ("a!=1.*", "a!=1.0.*"),
            ("a", "a @ https://example.com/a.whl"),
            ("a @ https://example.com/a;b", "a @ https://example.com/a;c"),
            ("a; os_name == 'nt'", "a; os_name == 'nt' or 'x' == 'x'"),
            ("a; extra == 'x'", "a; extra == 'x' or os_name == 'posix'"),
            ("a; extra == 'x'", "a; extra != 'x'"),
            ("a", "a; platform_release < '2' or platform_release >= '10'"),
            ("a", "a; '2' > platform_release or '10' <= platform_release"),
        ] {
            assert!(!is_same(a, b), "{a} and {b}");
        }
    }

    #[test]
    fn nonsense_is_kept_as_text() {
        let deep = format!("a; {}", "(".repeat(100_000));
        let huge = "a; python_version <= '3.18446744073709551615'";
        for text in ["", "a-", "a[b-]", "a[", "a; é", "a==18446744073709551615.*", huge, &deep] {
            assert_eq!(Requirement::parse(text, None).len(), 1);
        }
    }
}
