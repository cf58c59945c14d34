//! A module's version: the name of a tag, or a *pseudo-version*, which spells out a commit.

use jiff::Timestamp;
use jiff::civil::DateTime;

/// As in `v1.2.4-0.20240131120000-0123456789ab`.
const TIME_FORMAT: &str = "%Y%m%d%H%M%S";
const TIME_LEN: usize = 14;
const ID_LEN: usize = 12;

#[derive(Clone, Debug)]
pub enum Version {
    /// The name of its tag, but for the module's directory.
    Tagged(String),
    Pseudo(Pseudo),
}

#[derive(Clone, Debug)]
pub struct Pseudo {
    /// The last version before the commit.
    pub base: Option<String>,
    /// The committer's, in seconds.
    pub time: i64,
    pub digits: String,
}

impl Version {
    /// `major` is the one that ends the module's path. The error says why Go would not use it.
    pub fn parse(text: &str, major: Option<u64>) -> Result<Self, &'static str> {
        let number = text.strip_prefix('v').and_then(|text| semver::Version::parse(text).ok());
        let number = number.ok_or("its version is not like v1.2.3")?;
        let name = text.strip_suffix("+incompatible").unwrap_or(text);
        let pseudo = Pseudo::parse(&number)?;
        let has_no_base = pseudo.as_ref().is_some_and(|pseudo| pseudo.base.is_none());
        let fits_path = match (major, number.build.as_str()) {
            // Go once wrote such versions for `gopkg.in/NAME.v1`.
            (Some(1), "") if has_no_base => number.major <= 1,
            (Some(major), "") => number.major == major,
            (None, "") => number.major <= if has_no_base { 0 } else { 1 },
            (None, "incompatible") => number.major > 1 && !has_no_base,
            _ => false,
        };
        if !fits_path {
            return Err("its major version does not fit the module's path");
        }
        Ok(pseudo.map_or_else(|| Self::Tagged(name.into()), Self::Pseudo))
    }
}

impl Pseudo {
    fn parse(number: &semver::Version) -> Result<Option<Self>, &'static str> {
        let semver::Version { major, minor, patch, pre, .. } = number;
        let Some((before, digits)) = pre.rsplit_once('-') else { return Ok(None) };
        let (lead, time) = before.split_at(before.len().saturating_sub(TIME_LEN));
        if time.len() != TIME_LEN || !time.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(None);
        }
        let base = match (lead, lead.strip_suffix(".0.")) {
            ("", _) if (*minor, *patch) == (0, 0) => None,
            ("0.", _) => {
                let patch = patch.checked_sub(1).ok_or("its pseudo-version follows no version")?;
                Some(format!("v{major}.{minor}.{patch}"))
            }
            (_, Some(pre)) => Some(format!("v{major}.{minor}.{patch}-{pre}")),
            _ => return Ok(None),
        };
        let is_id = digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if digits.len() != ID_LEN || !is_id {
            return Err("its pseudo-version does not end in 12 digits of an id");
        }
        let time = DateTime::strptime(TIME_FORMAT, time).ok();
        let time = time.and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time).ok());
        let time = time.ok_or("its pseudo-version has no valid time")?.as_second();
        Ok(Some(Self { base, time, digits: digits.into() }))
    }
}

/// `seconds` as a pseudo-version spells them.
pub fn spelled(seconds: i64) -> Option<String> {
    Some(Timestamp::from_second(seconds).ok()?.strftime(TIME_FORMAT).to_string())
}
