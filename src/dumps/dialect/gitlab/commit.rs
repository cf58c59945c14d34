//! A commit, and a branch or a tag with its commit.

use super::OLD_SERVERS;
use crate::check::Filing;
use crate::claim::{
    Claim, CommitClaim, EmptyParents, FilesClaim, MessageClaim, Quirks, SingleRefClaim, Stated,
    StatedId, TagClaim,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, LINK, SETTING, is_exact_or_trimmed};
use crate::dumps::json::{Field, Fields, Json, Parsed, Table, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::text::quoted;

const SOME_TRAILERS: &str = "that it has them all";

pub(super) const COMMIT: Fields<15> = Table {
    name: "a commit",
    proven: [
        proven("id"),
        proven("short_id").optional(OLD_SERVERS),
        proven("created_at").optional(OLD_SERVERS),
        proven("parent_ids").optional("a list of branches has none"),
        proven("title").optional(OLD_SERVERS),
        proven("message"),
        proven("author_name"),
        proven("author_email"),
        proven("authored_date"),
        proven("committer_name"),
        proven("committer_email"),
        proven("committed_date"),
        proven("trailers").optional(OLD_SERVERS).except(SOME_TRAILERS),
        proven("extended_trailers").optional(OLD_SERVERS).except(SOME_TRAILERS),
        proven("stats").optional("a list has none unless asked"),
    ],
    no_claim: &[
        no_claim(&["web_url", "project_id"], LINK),
        no_claim(&["status", "last_pipeline"], SETTING),
    ],
};

pub(super) fn read<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    // The commits of a merge request come in a list, without their parents and without counts.
    let label = document.origin.label();
    let is_in_list = !document.origin.is_alone && field.peek("stats").value.is_none();
    let is_of_request = label.contains("merge_requests");
    let is_of_other_url =
        matches!(document.origin.filing, Filing::Key(_)) || label.contains("/repository/commits");
    let empty_parents = match is_in_list {
        true if is_of_request => EmptyParents::Habit,
        true if !is_of_other_url => EmptyParents::PerhapsHabit,
        _ => EmptyParents::False,
    };
    let id = commit(field, empty_parents, document)?;
    document.require_unless_listed(&field.peek("parent_ids"));
    document.is_about(id);
    Ok(())
}

/// Adds the claims of a commit, and returns its id.
pub(super) fn commit<'a>(
    field: &Field<'a>,
    empty_parents: EmptyParents,
    document: &mut Document<'a, '_>,
) -> Parsed<StatedId<'a>> {
    let [header @ .., trailers, extended_trailers, stats] = field.read(&COMMIT)?;
    let [id, short_id, created, parents, title, message, people @ ..] = header;
    let id = id.stated(Field::id)?;
    if let Some(short) = short_id.optional(Field::text)?
        && (short.is_empty() || !id.value.to_string().starts_with(&short.to_ascii_lowercase()))
    {
        let why = format!("{} does not abbreviate {}", quoted(short), id.value);
        document.contradicts(Code::WrongId, &short_id, why);
    }

    let mut messages = vec![forge::message(&message, is_exact_or_trimmed)?];
    messages.extend(title.optional(|title| forge::message(title, is_title))?);
    for map in [trailers, extended_trailers] {
        if map.value.is_some_and(|json| !matches!(json, Json::Object(_))) {
            return Err(map.wrong_type("an object"));
        }
    }
    for (key, value) in trailers.members().chain(extended_trailers.members()) {
        let trailer = |value: &Field<'a>| {
            let text = value.keep(&format!("{key}: {}", value.text()?));
            Ok(Stated { value: MessageClaim { text, is_made_of: is_trailer }, at: value.at })
        };
        match value.value {
            Some(Json::Array(_)) => messages.extend(value.list(trailer)?),
            _ => messages.push(trailer(&value)?),
        }
    }
    let person = |[name, email, time]: [Field<'a>; 3]| {
        name.stated(|name| forge::person(name, &email, Some(&time)).map(Some))
    };
    let ([author @ .., _, _, _], [_, _, _, committer @ ..]) = (people, people);
    let lines = stats.optional(forge::stats)?;
    document.claims.push(Claim::Commit(Box::new(CommitClaim {
        parents: parents.stated_if_present(|list| list.list(Field::full_id))?,
        author: Some(person(author)?),
        committer: Some(person(committer)?),
        messages,
        files: Vec::from_iter(lines.map(|lines| FilesClaim { lines, ..FilesClaim::default() })),
        quirks: Quirks { applies_mailmap: true, empty_parents, ..Quirks::default() },
        ..CommitClaim::of_id(id)
    })));
    document.claims.extend(created.optional(|time| forge::committed_at(id, time))?);
    Ok(id)
}

/// The first line, which from 100 characters on is cut at a word.
pub(super) fn is_title(title: &str, message: &str) -> bool {
    const SHORTEST_CUT_LINE: usize = 100;
    const LONGEST_CUT_TITLE: usize = 81;
    let is_title_of = |message: &str| {
        let line = message.split(['\r', '\n']).next().unwrap_or_default();
        let cut = title.strip_suffix("...").or(title.strip_suffix('…'));
        let is_start = |start: &str| {
            let is_at_word = |rest: &str| rest.starts_with(' ') || !start.contains(' ');
            let is_latest_cut = |rest: &str| {
                let next_word = rest.trim_start().split(' ').next().unwrap_or_default();
                let spaces = rest.len() - rest.trim_start().len();
                start.chars().count() + spaces + next_word.chars().count() + 4 > LONGEST_CUT_TITLE
            };
            // The oldest servers cut within a word.
            let is_full = title.ends_with('…') && title.chars().count() == LONGEST_CUT_TITLE;
            line.strip_prefix(start)
                .is_some_and(|rest| is_full || is_at_word(rest) && is_latest_cut(rest))
        };
        is_exact_or_trimmed(title, line)
            || line.chars().count() >= SHORTEST_CUT_LINE && cut.is_some_and(is_start)
    };
    let is_placeholder = message.trim().is_empty()
        && title.trim_start_matches('-').eq_ignore_ascii_case("no commit message");
    is_placeholder || is_title_of(message) || is_title_of(message.trim_ascii_start())
}

/// Whether `trailer` is a line of `message`, which may continue on further lines.
fn is_trailer(trailer: &str, message: &str) -> bool {
    let unfolded = message.replace("\n ", " ").replace("\n\t", " ");
    let Some((key, value)) = trailer.split_once(':') else { return false };
    unfolded.lines().filter_map(|line| line.split_once(':')).any(|(stored_key, stored)| {
        stored_key.trim().eq_ignore_ascii_case(key)
            && stored.split_whitespace().eq(value.split_whitespace())
    })
}

pub(super) const BRANCH: Fields<2> = Table {
    name: "a branch",
    proven: [proven("name"), proven("commit")],
    no_claim: &[
        no_claim(&["web_url"], LINK),
        no_claim(
            &[
                "merged",
                "protected",
                "developers_can_push",
                "developers_can_merge",
                "can_push",
                "default",
            ],
            SETTING,
        ),
    ],
};

pub(super) fn read_branch<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, tip] = field.read(&BRANCH)?;
    let id = commit(&tip, EmptyParents::False, document)?;
    document.claims.insert(0, Claim::Ref(forge::named_ref("refs/heads/", &name, id)?));
    Ok(())
}

pub(super) const TAG: Fields<5> = Table {
    name: "a tag",
    proven: [
        proven("name"),
        proven("message").or_none(),
        proven("target").optional(OLD_SERVERS),
        proven("commit").optional("the tag of a tree or a blob has none"),
        proven("created_at").optional(OLD_SERVERS),
    ],
    no_claim: &[no_claim(&["release", "protected"], SETTING)],
};

pub(super) fn read_tag<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let [name, message, target, tip, created] = field.read(&TAG)?;
    let commit = tip.optional(|tip| commit(tip, EmptyParents::False, document))?;
    let id = match commit {
        Some(commit) if target.value.is_none() => commit,
        _ => target.stated(Field::id)?,
    };
    let has_message = message.optional(Field::text)?.is_some_and(|text| !text.is_empty());
    let peeled = commit.filter(|commit| commit.value != id.value);
    let is_peeled = target.value.is_none() && has_message;
    let claim = SingleRefClaim { peeled, is_peeled, ..forge::named_ref("refs/tags/", &name, id)? };
    document.claims.insert(0, Claim::Ref(claim));

    if is_peeled {
        let why = "without a `target`, nothing says which tag object has this message";
        document.faults.push(Finding::new(Code::UnprovenValue, why).at(message.at));
    } else if commit.is_some() && peeled.is_none() {
        let lightweight = "a tag whose target is its commit is lightweight";
        if has_message {
            let why = format!("{lightweight}, and has no message");
            document.contradicts(Code::WrongMessage, &message, why);
        }
        if created.value.is_some() {
            let why = format!("{lightweight}, and has no time");
            document.contradicts(Code::WrongTime, &created, why);
        }
    } else if peeled.is_some() || has_message || created.value.is_some() {
        document.claims.push(Claim::Tag(Box::new(TagClaim {
            tagger: created.stated_if_present(forge::person_at)?,
            message: Some(forge::message(&message, is_exact_or_trimmed)?),
            ..TagClaim::of_id(id)
        })));
    }
    Ok(())
}
