//! A commit's own fields, in a dump or in a log.

use super::{Checker, SeenCommit};
use crate::common_ends::common_prefix_len;
use crate::document::{CommitClaim, PersonClaim, Pointer};
use crate::finding::{Code, Finding, Lack};
use crate::gitiles::{self, CommitText, EntryKind, NOTES_REF, Note, Person, TextField};
use crate::repo::{Commit, ObjectId};
use crate::report::Examined;
use crate::text::{look_alike, quoted};

impl Checker<'_, '_> {
    pub(super) fn commit(&mut self, claim: &CommitClaim<'_>, at: Pointer<'_>) {
        let first = self.findings.len();
        match self.reader.commit(claim.id) {
            Ok(commit) => self.compare_commit(claim, &commit, at),
            Err(error) => self.report_subject(&error, at.key("commit")),
        }
        // A commit that is new to the clone brings no note with it.
        if let Some(finding) = self.findings.get_mut(first)
            && finding.code == Code::MissingCommit
            && claim.notes.is_some_and(|note| !note.is_empty())
        {
            finding.lacks.extend(Lack::of_ref(self.reader.repo().origin(), NOTES_REF));
        }
        for finding in &mut self.findings[first..] {
            finding.commit = Some(claim.id.to_string());
        }
    }

    fn compare_commit(&mut self, claim: &CommitClaim<'_>, commit: &Commit, at: Pointer<'_>) {
        let is_in_log = !matches!(at, Pointer::Root);
        let has_dropped_parents =
            is_in_log && claim.parents.is_empty() && !commit.parents.is_empty();
        let text = CommitText::of(commit);
        let first = self.findings.len();
        let differing = [
            self.finds_mismatch(|checker| checker.tree_id(claim.tree, commit.tree, at.key("tree"))),
            self.finds_mismatch(|checker| {
                checker.parents(
                    &claim.parents,
                    &commit.parents,
                    has_dropped_parents,
                    at.key("parents"),
                )
            }),
            self.finds_mismatch(|checker| {
                checker.person("author", claim.author.as_ref(), text.author.as_ref(), at)
            }),
            self.finds_mismatch(|checker| {
                checker.person("committer", claim.committer.as_ref(), text.committer.as_ref(), at)
            }),
            self.finds_mismatch(|checker| {
                checker.text(Code::WrongMessage, claim.message, &text.message, at.key("message"))
            }),
        ];
        // One wrong id is one finding, not one for each field and file of the commit that it hits.
        if differing.into_iter().filter(|&differs| differs).count() >= 4 {
            self.findings.truncate(first);
            let subject = text
                .message
                .as_ref()
                .ok()
                .and_then(|message| message.lines().next())
                .unwrap_or_default();
            let message = format!(
                "the dump describes another commit than {}, which is {}",
                claim.id,
                quoted(subject)
            );
            return self.report(
                Finding::new(Code::WrongCommit, message)
                    .at(at.key("commit"))
                    .claimed(claim.id.to_string()),
            );
        }

        self.examined = Examined::Yes;
        if let Some(note) = claim.notes.filter(|note| !note.is_empty()) {
            self.note(commit.id, note, at.key("notes"));
        }
        let mut with_diff = false;
        if let Some(entries) = &claim.tree_diff {
            // Having dropped the parents, Gitiles lists the commit as it would a root.
            let as_root = has_dropped_parents
                && !entries.is_empty()
                && entries.iter().all(|entry| entry.kind == EntryKind::Add);
            with_diff = !as_root;
            self.diff(commit, as_root, entries, at);
        }
        self.commits.push(SeenCommit { id: commit.id, parents: commit.parents.clone(), with_diff });
    }

    fn finds_mismatch(&mut self, check: impl FnOnce(&mut Self)) -> bool {
        let first = self.findings.len();
        check(self);
        self.findings[first..].iter().any(|finding| finding.class == crate::Class::Mismatch)
    }

    fn tree_id(&mut self, claimed: ObjectId, actual: ObjectId, at: Pointer<'_>) {
        if claimed != actual {
            let finding = Finding::new(
                Code::WrongTree,
                format!("the dump says tree {claimed}, the commit has {actual}"),
            );
            self.report(finding.at(at).claimed(claimed.to_string()).actual(actual.to_string()));
        }
    }

    fn parents(
        &mut self,
        claimed: &[ObjectId],
        actual: &[ObjectId],
        are_dropped: bool,
        at: Pointer<'_>,
    ) {
        if claimed == actual {
            return;
        }
        let [claimed, actual] =
            [claimed, actual].map(|ids| ids.iter().map(ObjectId::to_string).collect::<Vec<_>>());
        let in_words = |ids: &[String]| match ids {
            [] => "no parents".to_owned(),
            [id] => format!("parent {id}"),
            [..] if ids.len() > 8 => format!("{} parents", ids.len()),
            _ => format!("parents {}", ids.join(", ")),
        };
        let message =
            format!("the dump says {}, the commit has {}", in_words(&claimed), in_words(&actual));
        let finding = if are_dropped {
            Finding::new(Code::DroppedParents, message)
                .hint("Gitiles drops them when a log follows a rename; fetch the log with follow=0")
        } else {
            Finding::new(Code::WrongParents, message)
        };
        let differing: Vec<_> =
            claimed.iter().zip(&actual).enumerate().filter(|(_, (a, b))| a != b).collect();
        self.report(match differing[..] {
            [(index, (one, other))] if claimed.len() == actual.len() => {
                finding.at(at.index(index)).claimed(&**one).actual(&**other)
            }
            _ => finding.at(at).claimed(claimed).actual(actual),
        });
    }

    fn person(
        &mut self,
        role: &str,
        claim: Option<&PersonClaim<'_>>,
        actual: Option<&Person<'_>>,
        commit: Pointer<'_>,
    ) {
        let at = commit.key(role);
        match (claim, actual) {
            (None, None) => {}
            (Some(claim), Some(actual)) => {
                self.text(Code::WrongName, claim.name, &actual.name, at.key("name"));
                self.text(Code::WrongEmail, claim.email, &actual.email, at.key("email"));
                self.time(&claim.time, actual.time, at.key("time"));
            }
            (None, Some(actual)) => {
                let name = actual.name.as_deref().unwrap_or_default();
                let message = format!("the dump has no {role}, the commit has {}", quoted(name));
                self.report(Finding::new(Code::WrongPerson, message).at(at).actual(name));
            }
            (Some(claim), None) => {
                let message = format!(
                    "the dump says the {role} is {}, the commit has none that Gitiles can read",
                    quoted(claim.name)
                );
                self.report(Finding::new(Code::WrongPerson, message).at(at).claimed(claim.name));
            }
        }
    }

    fn text(&mut self, code: Code, claimed: &str, actual: &TextField<'_>, at: Pointer<'_>) {
        match actual {
            Ok(actual) if actual == claimed => {}
            Ok(actual) => self.report(text_differs(code, claimed, "the commit has", actual).at(at)),
            Err(unsupported) => self.report(Finding::from(unsupported).at(at).claimed(claimed)),
        }
    }

    fn note(&mut self, commit: ObjectId, claimed: &str, at: Pointer<'_>) {
        let notes = Lack::of_ref(self.reader.repo().origin(), NOTES_REF);
        let finding = match gitiles::note(self.reader, commit) {
            Ok(Note::Text(actual)) if actual == claimed => return,
            Ok(Note::Text(actual)) => text_differs(
                Code::NoteDiffers,
                claimed,
                "the clone's note is",
                &actual,
            )
            .hint("notes change over time; fetch refs/notes/commits, or pass --allow note-differs")
            .lacking(notes.filter(|_| actual.is_empty())),
            Ok(Note::NotFetched) => Finding::new(
                Code::NoteNotFetched,
                format!("the dump has a note, and the clone has not fetched {NOTES_REF}"),
            )
            .claimed(claimed)
            .lacking(notes),
            Err(error) => (&error).into(),
        };
        self.report(finding.at(at));
    }
}

/// Shows two texts from just before they part, since a message can be long and differ late.
pub(super) fn text_differs(
    code: Code,
    claimed: &str,
    what_is_there: &str,
    actual: &str,
) -> Finding {
    const SHOWN_BEFORE: usize = 24;
    const SHOWN: usize = 72;
    let common = common_prefix_len(claimed.as_bytes(), actual.as_bytes());
    let is_short = claimed.len().max(actual.len()) <= SHOWN;
    let start =
        if is_short { 0 } else { claimed.floor_char_boundary(common.saturating_sub(SHOWN_BEFORE)) };
    let window = |text: &str| {
        let end = text.floor_char_boundary(start + SHOWN);
        let ellipsis_if = |is_cut: bool| if is_cut { "…" } else { "" };
        quoted(&format!(
            "{}{}{}",
            ellipsis_if(start > 0),
            &text[start..end],
            ellipsis_if(end < text.len())
        ))
    };
    let message = format!("the dump says {}, {what_is_there} {}", window(claimed), window(actual));
    let finding = Finding::new(code, message).claimed(claimed).actual(actual);
    let ascii_only =
        |text: &str| text.chars().filter(|&c| c.is_ascii() && c != '?').collect::<String>();
    if claimed.split_whitespace().eq(actual.split_whitespace()) {
        finding.hint("they differ only in white space, which Gitiles keeps as it is")
    } else if let Some(cause) = is_short.then(|| look_alike(claimed, actual)).flatten() {
        finding.hint(cause)
    } else if !actual.is_ascii() && ascii_only(claimed) == ascii_only(actual) {
        finding.hint(
            "they differ only outside ASCII; the file was probably saved in the wrong encoding",
        )
    } else {
        finding
    }
}
