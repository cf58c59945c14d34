//! A commit's own fields, in a dump or in a log.

use super::{Checker, SeenCommit, abbreviates};
use crate::claim::{
    ChangeKind, CommitClaim, EmptyParents, Extent, FilesClaim, MessageClaim, Prefix, Quirks, Stated,
};
use crate::finding::{Class, Code, Examined, Finding, Lack, Remedy, Topic};
use crate::jgit::{self, NOTES_REF, Note, TextField};
use crate::repo::{Commit, ObjectId};
use crate::text::{common_prefix_len, look_alike, quoted};

impl Checker<'_, '_> {
    pub(super) fn commit(&mut self, claim: &CommitClaim<'_>) {
        let first = self.findings.len();
        match self.reader.commit(claim.id.value) {
            Ok(commit) => self.compare_commit(claim, &commit),
            Err(error) => self.report_subject(&error, claim.id.at),
        }
        // A commit that is new to the clone brings no note with it.
        if let Some(finding) = self.findings.get_mut(first)
            && finding.code == Code::MissingCommit
            && claim.note.is_some()
        {
            finding.lacks.extend(Lack::of_ref(self.reader.repo().origin(), NOTES_REF));
        }
        for finding in &mut self.findings[first..] {
            finding.commit = Some(claim.id.value);
        }
    }

    fn compare_commit(&mut self, claim: &CommitClaim<'_>, commit: &Commit) {
        let unit = self.rules.unit;
        let quirks = claim.quirks;
        let text = (self.rules.read_commit)(commit);
        let first = self.findings.len();
        let differing = [
            self.refutes(&claim.tree, |this, tree| this.tree_id(tree, commit, quirks)),
            self.refutes(&claim.parents, |this, ids| this.parents(ids, &commit.parents, quirks)),
            self.refutes(&claim.author, |this, who| {
                this.person("author", who, &text.author, quirks)
            }),
            self.refutes(&claim.committer, |this, who| {
                this.person("committer", who, &text.committer, quirks)
            }),
            self.refutes(&Some(&claim.messages), |this, messages| {
                for &Stated { value: MessageClaim { text: value, is_made_of }, at } in *messages {
                    if !text.message.as_ref().is_ok_and(|actual| is_made_of(value, actual)) {
                        this.text(Code::WrongMessage, &Stated { value, at }, &text.message);
                    }
                }
            }),
        ];
        // One wrong id is one finding, not one for each field and file of the commit that it hits.
        if differing.into_iter().filter(|&differs| differs).count() >= 4 {
            self.findings.truncate(first);
            let subject = text.message.as_deref().unwrap_or_default().lines().next();
            let (id, subject) = (commit.id, quoted(subject.unwrap_or_default()));
            let message =
                format!("the {unit} describes another commit than {id}, which is {subject}");
            let finding = Finding::new(Code::WrongCommit, message);
            return self.report(finding.at(claim.id.at).claimed(id.to_string()));
        }

        self.examined = Examined::Yes;
        if let Some(note) = claim.note {
            self.note(commit.id, note);
        }
        let mut with_diff = false;
        if let Some(diff) = &claim.diff {
            // Having dropped the parents, a server lists the commit as it would a root.
            let as_root = matches!(quirks.empty_parents, EmptyParents::Dropped(_))
                && claim.parents.as_ref().is_some_and(|parents| parents.value.is_empty())
                && !commit.parents.is_empty()
                && !diff.value.is_empty()
                && diff.value.iter().all(|change| change.kind == ChangeKind::Add);
            with_diff = !as_root;
            let parents = claim.parents.as_ref().map_or(claim.id.at, |parents| parents.at.index(0));
            self.diff(commit, as_root, diff, parents);
        }
        let page = self.files_of(commit, &claim.files, claim.id.at);
        let lists_all = |files: &FilesClaim<'_>| {
            files.list.is_some() && matches!(files.extent, Extent::All | Extent::Paged { .. })
        };
        with_diff |= page.is_none() && claim.files.iter().any(lists_all);
        let parents = commit.parents.clone();
        self.commits.push(SeenCommit { id: commit.id, parents, with_diff, page });
    }

    /// Checks a part of a claim if it is stated, and says whether it is false.
    fn refutes<T>(&mut self, part: &Option<T>, check: impl FnOnce(&mut Self, &T)) -> bool {
        let first = self.findings.len();
        if let Some(part) = part {
            check(self, part);
        }
        self.findings[first..].iter().any(|finding| finding.class == Class::Mismatch)
    }

    fn tree_id(&mut self, claim: &Stated<'_, Prefix>, commit: &Commit, quirks: Quirks) {
        let (unit, actual) = (self.rules.unit, commit.tree);
        let &Stated { value: claimed, at } = claim;
        let finding = if abbreviates(claimed, actual) {
            return;
        } else if quirks.gives_own_id_as_tree && abbreviates(claimed, commit.id) {
            self.known_false("gives a commit's own id as that of its tree", at)
        } else {
            let message = format!("the {unit} says tree {claimed}, the commit has {actual}");
            Finding::new(Code::WrongTree, message).at(at)
        };
        self.report(finding.claimed(claimed.to_string()).actual(actual.to_string()));
    }

    fn parents(&mut self, claim: &Stated<'_, Vec<Prefix>>, actual: &[ObjectId], quirks: Quirks) {
        let unit = self.rules.unit;
        let (claimed, at) = (&claim.value[..], claim.at);
        let pairs = claimed.iter().zip(actual).enumerate();
        let differing: Vec<_> =
            pairs.filter(|(_, (a, b))| !abbreviates(**a, **b)).map(|(at, _)| at).collect();
        if differing.is_empty() && claimed.len() == actual.len() {
            return;
        }
        let claimed = Vec::from_iter(claimed.iter().map(Prefix::to_string));
        let actual = Vec::from_iter(actual.iter().map(ObjectId::to_string));
        let in_words = |ids: &[String]| match ids {
            [] => "no parents".to_owned(),
            [id] => format!("parent {id}"),
            [..] if ids.len() > 8 => format!("{} parents", ids.len()),
            _ => format!("parents {}", ids.join(", ")),
        };
        let message =
            format!("the {unit} says {}, the commit has {}", in_words(&claimed), in_words(&actual));
        let finding = match quirks.empty_parents {
            EmptyParents::Habit if claimed.is_empty() => {
                self.known_false("gives the commits of this list no parents", at)
            }
            EmptyParents::PerhapsHabit if claimed.is_empty() => {
                Finding::new(Code::UnprovenValue, message).hint(
                    "GitLab empties them for a merge request's commits; if these are such, \
                     store the list under its URL",
                )
            }
            EmptyParents::Dropped(why) if claimed.is_empty() => {
                Finding::new(Code::DroppedParents, message).hint(why)
            }
            _ => Finding::new(Code::WrongParents, message),
        };
        self.report(match differing[..] {
            [index] if claimed.len() == actual.len() => {
                finding.at(at.index(index)).claimed(&*claimed[index]).actual(&*actual[index])
            }
            _ => finding.at(at).claimed(claimed).actual(actual),
        });
    }

    pub(super) fn text(&mut self, code: Code, claim: &Stated<'_, &str>, actual: &TextField<'_>) {
        let &Stated { value: claimed, at } = claim;
        match actual {
            Ok(actual) if actual == claimed => {}
            Ok(actual) => {
                self.report(self.text_differs(code, claimed, "the commit has", actual).at(at))
            }
            Err(unsupported) => self.report(Finding::from(unsupported).at(at).claimed(claimed)),
        }
    }

    fn note(&mut self, commit: ObjectId, Stated { value: claimed, at }: Stated<'_, &str>) {
        let notes = Lack::of_ref(self.reader.repo().origin(), NOTES_REF);
        let finding = match jgit::note(self.reader, commit) {
            Ok(Note::Text(actual)) if actual == claimed => return,
            Ok(Note::Text(actual)) => self
                .text_differs(Code::NoteDiffers, claimed, "the clone's note is", &actual)
                .hint(Remedy::FetchOrAllow(Code::NoteDiffers))
                .lacking(notes.filter(|_| actual.is_empty())),
            Ok(Note::NotFetched) => {
                let message =
                    format!("the dump has a note, and the clone has not fetched {NOTES_REF}");
                Finding::new(Code::NoteNotFetched, message).claimed(claimed).lacking(notes)
            }
            Err(error) => (&error).into(),
        };
        self.report(finding.at(at).about(Topic::Note));
    }

    /// Shows two texts from just before they part, since a message can be long and differ late.
    pub(super) fn text_differs(
        &self,
        code: Code,
        claimed: &str,
        what_is_there: &str,
        actual: &str,
    ) -> Finding {
        let (server, unit) = (self.rules.server, self.rules.unit);
        const SHOWN_BEFORE: usize = 24;
        const SHOWN: usize = 72;
        let common = common_prefix_len(claimed.as_bytes(), actual.as_bytes());
        let is_short = claimed.len().max(actual.len()) <= SHOWN;
        let skipped = if is_short { 0 } else { common.saturating_sub(SHOWN_BEFORE) };
        let start = claimed.floor_char_boundary(skipped);
        let window = |text: &str| {
            let end = text.floor_char_boundary(start + SHOWN);
            let [before, after] =
                [start > 0, end < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
            quoted(&format!("{before}{}{after}", &text[start..end]))
        };
        let message =
            format!("the {unit} says {}, {what_is_there} {}", window(claimed), window(actual));
        let finding = Finding::new(code, message).claimed(claimed).actual(actual);
        let ascii_only =
            |text: &str| text.chars().filter(|&c| c.is_ascii() && c != '?').collect::<String>();
        if claimed.split_whitespace().eq(actual.split_whitespace()) {
            finding.hint(format!("they differ only in white space, which {server} keeps as it is"))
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
}
