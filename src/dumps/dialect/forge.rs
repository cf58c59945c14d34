//! What the readers of GitHub, GitLab and Gitea share.

use base64::Engine;
use gix::bstr::ByteSlice;

use super::document::{Document, Origin};
use crate::claim::{
    ChangeKind, Claim, CommitClaim, Extent, FileChangeClaim, FilesClaim, LinesClaim, MessageClaim,
    PageSize, PersonClaim, RangeClaim, Renames, SingleRefClaim, Stated, StatedId,
};
use crate::dumps::json::{Field, Fields, Json, Parsed, Table, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::jgit::{self, TextField, UnsupportedEncoding};
use crate::repo::Mode;
use crate::text::{counted, quoted};
use crate::time::PrintedTime;

// The usual reasons why a field is no claim.
pub(super) const LINK: &str = "a link, or the server's own id";
pub(super) const ACCOUNT: &str = "an account on the server";
pub(super) const SETTING: &str = "a setting or a record of the server";
pub(super) const REQUEST: &str = "it repeats the request";

pub(super) fn has_text(json: &Json<'_>, key: &str) -> bool {
    json.has(key, |value| value.as_str().is_some())
}

pub(super) fn has_id(json: &Json<'_>, key: &str) -> bool {
    json.has(key, Json::is_id)
}

pub(super) fn has_object(json: &Json<'_>, key: &str) -> bool {
    json.has(key, |value| matches!(value, Json::Object(_)))
}

pub(super) fn has_array(json: &Json<'_>, key: &str) -> bool {
    json.has(key, |value| matches!(value, Json::Array(_)))
}

pub(super) fn has_any(json: &Json<'_>, keys: &[&str]) -> bool {
    keys.iter().any(|key| json.get(key).is_some())
}

/// Decodes as Git does. GitHub and GitLab guess at any other text, in ways that are not known.
pub(super) fn decode_unless_guessed<'a>(bytes: &'a [u8], encoding: Option<&str>) -> TextField<'a> {
    if encoding.is_none() && !bytes.is_utf8() {
        return Err(UnsupportedEncoding("an unknown encoding".into()));
    }
    jgit::decode_field(bytes, encoding)
}

/// Whether `text` is `message` without the white space at its end. Servers also drop blank lines
/// at its start.
pub(super) fn is_trimmed(text: &str, message: &str) -> bool {
    let message = message.trim_end_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r', '\0']);
    [message, message.trim_start_matches('\n'), message.trim_ascii_start()].contains(&text)
}

pub(super) fn is_exact_or_trimmed(text: &str, message: &str) -> bool {
    text == message || is_trimmed(text, message)
}

pub(super) fn message<'a>(
    field: &Field<'a>,
    is_made_of: fn(&str, &str) -> bool,
) -> Parsed<Stated<'a, MessageClaim<'a>>> {
    field.stated(|field| Ok(MessageClaim { text: field.text()?, is_made_of }))
}

/// A time whose zone is the server's choice, and so claims nothing.
pub(super) fn instant<'a>(field: &Field<'a>) -> Parsed<Stated<'a, PrintedTime<'a>>> {
    let parse = |text| match seconds_of(text) {
        Some(seconds) => Some(PrintedTime::at_instant(text, seconds)),
        None => PrintedTime::parse(text),
    };
    field.stated(|field| field.text_as("a time such as \"2023-10-16T01:21:47Z\"", parse))
}

/// Reads RFC 3339 in whole seconds, also after the year 9999. The calendar repeats every 400 years.
fn seconds_of(text: &str) -> Option<i64> {
    const SECONDS_IN_400_YEARS: i64 = 146_097 * 86_400;
    let (year, rest) = text.split_once('-').filter(|_| !text.contains(":60"))?;
    let year = i64::from(year.parse::<u32>().ok()?);
    let time: jiff::Timestamp = format!("{}-{rest}", 2000 + year % 400).parse().ok()?;
    let seconds = time.as_second() + (year / 400 - 5) * SECONDS_IN_400_YEARS;
    (time.subsec_nanosecond() == 0).then_some(seconds)
}

pub(super) fn person<'a>(
    name: &Field<'a>,
    email: &Field<'a>,
    time: Option<&Field<'a>>,
) -> Parsed<PersonClaim<'a>> {
    Ok(PersonClaim {
        name: Some(name.stated(Field::text)?),
        email: Some(email.stated(Field::text)?),
        time: time.map(instant).transpose()?,
    })
}

pub(super) const PUSHED_PERSON: Fields<3> = Table {
    name: "a person in a push",
    proven: [proven("name"), proven("email"), proven("date").optional("few payloads have it")],
    no_claim: &[no_claim(&["username"], ACCOUNT)],
};

/// A person as webhooks give one: without a time.
pub(super) fn account<'a>(field: &Field<'a>) -> Parsed<Stated<'a, Option<PersonClaim<'a>>>> {
    let [name, email, date] = field.read(&PUSHED_PERSON)?;
    field.stated(|_| person(&name, &email, date.value.and(Some(&date))).map(Some))
}

/// Somebody of whom only the time is stated.
pub(super) fn person_at<'a>(time: &Field<'a>) -> Parsed<PersonClaim<'a>> {
    Ok(PersonClaim { name: None, email: None, time: Some(instant(time)?) })
}

pub(super) fn authored_at<'a>(id: StatedId<'a>, time: &Field<'a>) -> Parsed<Claim<'a>> {
    let author = Some(time.stated(|time| person_at(time).map(Some))?);
    Ok(Claim::Commit(Box::new(CommitClaim { author, ..CommitClaim::of_id(id) })))
}

pub(super) fn committed_at<'a>(id: StatedId<'a>, time: &Field<'a>) -> Parsed<Claim<'a>> {
    let committer = Some(time.stated(|time| person_at(time).map(Some))?);
    Ok(Claim::Commit(Box::new(CommitClaim { committer, ..CommitClaim::of_id(id) })))
}

pub(super) const STATS: Fields<3> = Table {
    name: "a commit's `stats`",
    proven: [proven("additions"), proven("deletions"), proven("total")],
    no_claim: &[],
};

/// The lines of a whole commit.
pub(super) fn stats<'a>(field: &Field<'a>) -> Parsed<LinesClaim<'a>> {
    let [additions, deletions, total] = field.read(&STATS)?;
    Ok(LinesClaim {
        additions: Some(additions.stated(Field::number)?),
        deletions: Some(deletions.stated(Field::number)?),
        total: Some(total.stated(Field::number)?),
    })
}

/// The `added`, `removed` and `modified` of a webhook's commit, which stands at `commit`. They are
/// empty if the commit is large, and claim nothing if all are left out.
pub(super) fn pushed_files<'a>(
    commit: &Field<'a>,
    lists: [Field<'a>; 3],
    renames: Renames,
) -> Parsed<Option<FilesClaim<'a>>> {
    let mut changes = Vec::new();
    for (list, kind) in lists.iter().zip([ChangeKind::Add, ChangeKind::Delete, ChangeKind::Modify])
    {
        let change = |path: &Field<'a>| {
            let kind = Some(Stated { value: kind, at: path.at });
            Ok(FileChangeClaim { kind, ..FileChangeClaim::of_path(path.stated(Field::text)?) })
        };
        changes.extend(list.optional(|list| list.list(change))?.unwrap_or_default());
    }
    if lists.iter().all(|list| list.value.is_none()) {
        return Ok(None);
    }
    let list = Some(Stated { value: changes, at: commit.at });
    let mut files = FilesClaim { list, ..FilesClaim::default() };
    files.convention.renames = renames;
    files.convention.may_omit_list = true;
    Ok(Some(files))
}

/// An end of a push, which is zeros if the ref did not or does not exist.
pub(super) fn end_of_push<'a>(field: &Field<'a>) -> Parsed<Option<StatedId<'a>>> {
    Ok(Some(field.stated(Field::id)?).filter(|id| !id.value.is_null()))
}

/// Says that the ref `prefix` + `name` points to `id`.
pub(super) fn named_ref<'a>(
    prefix: &str,
    name: &Field<'a>,
    id: StatedId<'a>,
) -> Parsed<SingleRefClaim<'a>> {
    let name = name.stated(|name| Ok(name.keep(&format!("{prefix}{}", name.text()?))))?;
    Ok(SingleRefClaim::new(name, id))
}

pub(super) fn octal_mode(field: &Field<'_>) -> Parsed<Mode> {
    let parse = |text| u32::from_str_radix(text, 8).ok().map(Mode::verbatim);
    field.text_as("a mode such as \"100644\"", parse)
}

/// A file's bytes, unless the server left them out for their size.
pub(super) fn content<'a>(
    content: &Field<'a>,
    encoding: &Field<'a>,
) -> Parsed<Option<Stated<'a, Vec<u8>>>> {
    let Some(text) = content.optional(Field::text)? else { return Ok(None) };
    let value = match &*encoding.text()?.to_ascii_lowercase() {
        "none" if text.is_empty() => return Ok(None),
        "utf-8" | "text" => text.into(),
        "base64" => {
            let digits: Vec<_> = text.bytes().filter(|it| !it.is_ascii_whitespace()).collect();
            let decoded = base64::engine::general_purpose::STANDARD.decode(digits);
            decoded.map_err(|_| content.bad_value("this is not base64"))?
        }
        other => return Err(encoding.bad_value(format!("{} is no known encoding", quoted(other)))),
    };
    Ok(Some(Stated { value, at: content.at }))
}

/// The value of a parameter in the query of `url`.
pub(super) fn parameter(url: &str, name: &str) -> Option<String> {
    let mut pairs = url.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(key, _)| *key == name)?;
    Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into())
}

/// A number in the query of the request.
pub(super) fn number_asked(origin: &Origin<'_>, name: &str) -> Option<usize> {
    // A file that is named after its URL has an extension after the number.
    parameter(origin.label(), name)?.split('.').next()?.parse().ok()
}

/// What `list` says if it is an empty page after the first, where a scraper stops.
pub(super) fn empty_page(list: &Field<'_>, page: Option<usize>, size: PageSize) -> Option<Extent> {
    let (PageSize::Usually(size) | PageSize::Exactly(size)) = size else { return None };
    let is_empty = list.value.is_none_or(|it| matches!(it, Json::Array(list) if list.is_empty()));
    let page = page.filter(|&page| page > 1 && is_empty)?;
    Some(Extent::EmptyAfter((page - 1).saturating_mul(size)))
}

/// The size of a page, where the server gives `usual` entries unless asked, and at least `most`
/// if asked.
pub(super) fn page_size(origin: &Origin<'_>, usual: usize, most: usize) -> PageSize {
    match number_asked(origin, "per_page") {
        None | Some(0) => PageSize::Usually(usual),
        Some(size) => PageSize::Exactly(most.min(size)),
    }
}

/// The ends of the `BASE...HEAD` that `label` ends in, each without an `OWNER:` before it.
pub(super) fn ends_in(label: &str) -> Option<[&str; 2]> {
    let (left, right) = label.rsplit_once("...").or_else(|| label.rsplit_once(".."))?;
    let right = right.split(['?', '.']).next()?;
    let base = left.rsplit(['/', '\\', ':', '-', '_']).next()?;
    Some([base, right.rsplit(':').next()?])
}

/// Says only that there is such a commit, or a tag of one.
pub(super) fn exists(id: StatedId<'_>) -> Claim<'_> {
    Claim::Range(Box::new(RangeClaim::between(None, id)))
}

impl<'a> Document<'a, '_> {
    /// Notes a fault unless `name` is the last part of `path`.
    pub(super) fn require_last_name(&mut self, name: &Field<'_>, path: &str) -> Parsed<()> {
        let said = name.text()?;
        if path.rsplit('/').next() != Some(said) {
            let why = format!("the name {} is not that of the path {}", quoted(said), quoted(path));
            self.contradicts(Code::WrongPath, name, why);
        }
        Ok(())
    }

    /// Notes a fault unless a file whose `content` is left out is larger than the server would send.
    pub(super) fn require_large(&mut self, content: &Field<'_>, size: u64, largest: u64) {
        if size <= largest {
            let why = "the content is left out, though the file is small enough to be sent";
            self.contradicts(Code::UnprovenValue, content, why);
        }
    }

    /// The push that deletes a ref, and says only that `old` exists. It lists `len` commits.
    pub(super) fn deletion(&mut self, push: &Field<'a>, old: Option<StatedId<'a>>, len: usize) {
        if len > 0 || old.is_none() {
            let why = "this push deletes its ref, so it must have an old value and no commits";
            self.contradicts(Code::WrongRange, push, why);
        }
        self.claims.extend(old.map(exists));
    }

    /// For a push without a base, whose `count` only the server's refs could decide. It must still
    /// agree with the number of commits that are listed, `len`.
    pub(super) fn require_count(&mut self, count: Stated<'_, u64>, len: usize, cap: usize) {
        if count.value.min(cap as u64) != len as u64 {
            let why =
                format!("the push says {}, and lists {}", count.value, counted(len, "commit"));
            self.faults.push(Finding::new(Code::WrongCount, why).at(count.at));
        }
    }
}
