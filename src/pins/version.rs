//! Versions as tags and comments spell them: `v1.2.3`, `1.2`, `lint/v4`, `lint-v1.2.0-rc.1`.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version<'a> {
    /// What it is a version of, with the separator. Empty for the whole repository.
    pub prefix: &'a str,
    has_v: bool,
    numbers: Vec<&'a str>,
    suffix: &'a str,
}

impl<'a> Version<'a> {
    pub fn parse(word: &'a str) -> Option<Self> {
        let after_separators = word.match_indices(['/', '-', '@', '_']).map(|(at, _)| at + 1);
        let readings = [0].into_iter().chain(after_separators);
        let mut readings = readings.filter_map(|start| Self::starting_at(word, start));
        readings.clone().find(|reading| !reading.is_bare_number()).or_else(|| readings.next())
    }

    fn starting_at(word: &'a str, start: usize) -> Option<Self> {
        let (prefix, rest) = word.split_at(start);
        let digits = rest.strip_prefix(['v', 'V']).unwrap_or(rest);
        let len = digits.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(digits.len());
        let (numbers, suffix) = digits.split_at(digits[..len].trim_end_matches('.').len());
        let numbers = Vec::from_iter(numbers.split('.'));
        let has_v = digits.len() < rest.len();
        (!numbers.contains(&"")).then_some(Self { prefix, has_v, numbers, suffix })
    }

    /// Such a word may as well be a count or a date.
    pub fn is_bare_number(&self) -> bool {
        !self.has_v && self.numbers.len() == 1
    }

    /// Whether it is of the whole repository, and reads as one release: `v2` or `1.2.0-rc1`, but not `1.2.x`.
    pub fn is_plain(&self) -> bool {
        let is_whole = self.suffix.is_empty() || self.numbers.len() >= 3;
        self.prefix.is_empty() && !self.is_bare_number() && is_whole
    }

    /// Whether a project may move a tag of this name to each new release, as with `v4` or `v4.1.x`.
    pub fn may_float(&self) -> bool {
        self.numbers.len() < 3 && self.suffix.split('.').all(|part| ["", "x"].contains(&part))
    }

    /// As `v4.1.1` is of `v4`.
    pub fn is_fuller_than(&self, other: &Self) -> bool {
        self.prefix == other.prefix
            && self.numbers.len() > other.numbers.len()
            && self.numbers.starts_with(&other.numbers)
    }

    /// Whether both are of one project, and cannot be one release.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.prefix == other.prefix
            && !self.is_bare_number()
            && self.numbers.iter().zip(&other.numbers).any(|(own, other)| own != other)
    }

    pub fn has_more_numbers_than(&self, other: &Self) -> bool {
        self.prefix == other.prefix && self.numbers.len() > other.numbers.len()
    }

    pub fn of(&self, prefix: &'a str) -> Self {
        Self { prefix, ..self.clone() }
    }

    /// The names that its tag may have, the nearest first.
    pub fn spellings(&self) -> [String; 3] {
        let Self { prefix, has_v, numbers, suffix } = self;
        let markers = if *has_v { ["v", "V", ""] } else { ["", "v", "V"] };
        markers.map(|marker| format!("{prefix}{marker}{}{suffix}", numbers.join(".")))
    }

    /// Equal for spellings of one release, such as `v1.2-RC.1` and `release-1.2.0-rc1`.
    pub fn normalized(&self) -> (&'a str, &[&'a str], String) {
        let prefix = if self.prefix == "release-" { "" } else { self.prefix };
        let len = self.numbers.iter().rposition(|number| *number != "0").map_or(0, |last| last + 1);
        let suffix = self.suffix.trim_start_matches(['.', '-', '_']).to_lowercase();
        let (stage, number) =
            suffix.split_at(suffix.find(|c: char| !c.is_alphabetic()).unwrap_or(suffix.len()));
        (prefix, &self.numbers[..len], format!("{stage}{}", number.trim_start_matches(['.', '-'])))
    }
}

/// The version that a comment beside a pin claims: its first word, if that has one.
pub fn version_in_comment(comment: &str) -> Option<&str> {
    // What pre-commit, Renovate and their like write before it.
    const LABELS: [&str; 8] =
        ["frozen:", "renovate:", "tag:", "tag", "version:", "version", "release:", "release"];
    const LONGEST: usize = 255;
    let words = comment.split(|c: char| c.is_whitespace() || "#,;".contains(c));
    let mut words = words.map(|word| {
        let is_label = |label: &&&str| label.ends_with(':') || word.len() == label.len();
        let labels = LABELS.iter().filter(is_label);
        let mut rests = labels.filter_map(|label| {
            let (start, rest) = word.split_at_checked(label.len())?;
            start.eq_ignore_ascii_case(label).then_some(rest)
        });
        rests.next().unwrap_or(word)
    });
    let word = words.find(|word| word.contains(char::is_alphanumeric))?;
    // A tag may be `NAME@1.0`, but `OWNER/REPO@v1` is a whole reference.
    let is_labelled = ["pin@", "ratchet:", "@"].iter().any(|label| word.starts_with(label))
        || word.split_once('@').is_some_and(|(before, _)| before.contains('/'));
    let word = if is_labelled { word.rsplit('@').next()? } else { word };
    // `KEY=`, a release's page and a ref all end in the tag.
    let word = ["=", "/releases/tag/", "refs/tags/"]
        .iter()
        .fold(word, |word, before| word.split_once(before).map_or(word, |(_, tag)| tag));
    let word = word.trim_matches(|c: char| !c.is_alphanumeric()).split('(').next()?;
    let word = word.strip_prefix("v.").unwrap_or(word);
    (word.len() <= LONGEST && !word.contains("://") && Version::parse(word).is_some())
        .then_some(word)
}

#[cfg(test)]
mod tests {
    use super::version_in_comment;

    #[test]
    fn a_comment_claims_its_first_word() {
        for comment in [
            "# v1.2.3",
            "#v1.2.3",
            "##\u{a0}v1.2.3 # zizmor: ignore[x]",
            "# frozen: v1.2.3",
            "# Frozen:v1.2.3",
            "# (v1.2.3), until May",
            "# - v1.2.3.",
            "# Version v1.2.3",
            "# tag v1.2.3",
            "# renovate: tag=v1.2.3",
            "# pin@v1.2.3",
            "# ref=v1.2.3",
            "# kiln/setup@v1.2.3",
            "# refs/tags/v1.2.3",
            "# v1.2.3(latest)",
            "# ratchet:kiln/setup@v1.2.3",
            "# https://example.org/kiln/setup/releases/tag/v1.2.3",
        ] {
            assert_eq!(version_in_comment(comment), Some("v1.2.3"), "{comment}");
        }
        assert_eq!(version_in_comment("# v.1.2.3"), Some("1.2.3"));
        for comment in ["", "#", "# main", "# main, after v1.2.3", "# b3sum", "# https://x.org/1.2"]
        {
            assert_eq!(version_in_comment(comment), None, "{comment}");
        }
    }
}
