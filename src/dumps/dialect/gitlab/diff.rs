//! A commit's diff, and a comparison.

use gix::bstr::ByteSlice;

use super::OLD_SERVERS;
use super::commit::commit;
use crate::claim::{
    ChangeKind, Claim, CommitClaim, Convention, DiffSize, EmptyParents, Extent, FileChangeClaim,
    FilesClaim, Limits, NoPatch, PageSize, RangeClaim, Stated,
};
use crate::dumps::dialect::document::Document;
use crate::dumps::dialect::forge::{self, SETTING};
use crate::dumps::json::{Field, Fields, Parsed, Table, no_claim, proven};
use crate::finding::{Code, Finding};
use crate::jgit::decode_path;
use crate::text::quoted;

const FILES_ON_A_PAGE: usize = 20;
const MOST_ON_A_PAGE: usize = 100;
/// In percent.
const RENAME_THRESHOLD: u32 = 30;
/// Where a diff ends by default.
const LARGEST_DIFF: DiffSize = DiffSize { files: 1000, lines: 50_000, bytes: 1000 * 5 * 1024 };
/// The most that a server's owner can allow.
const MOST_FILES: usize = 3000;

/// The limits on one patch are those of old servers, which are half of today's.
const OF_COMMIT: Limits =
    Limits { one_patch: 100 * 1024, all_patches: LARGEST_DIFF, list: Some(LARGEST_DIFF) };
/// A comparison also leaves out the patches that its web page would show collapsed.
const OF_COMPARISON: Limits = Limits {
    one_patch: 10 * 1024,
    all_patches: DiffSize { files: 100, lines: 5000, bytes: 100 * 5 * 1024 },
    ..OF_COMMIT
};

pub(super) fn read<'a>(field: &Field<'a>, document: &mut Document<'a, '_>) -> Parsed<()> {
    let size = forge::page_size(&document.origin, FILES_ON_A_PAGE, MOST_ON_A_PAGE);
    let files = vec![changed_files(field, size, OF_COMMIT, document)?];
    // The files of a merge request have the same shape, and are those of no one commit.
    let is_of_request = document.origin.label().contains("merge_requests");
    match document.origin.commit().filter(|_| !is_of_request) {
        Some(value) => {
            let id = Stated { value, at: field.at };
            document.claim_commit(CommitClaim { files, ..CommitClaim::of_id(id) });
        }
        None => document.names_no_commit("makes this diff", field),
    }
    Ok(())
}

fn changed_files<'a>(
    list: &Field<'a>,
    size: PageSize,
    limits: Limits,
    document: &mut Document<'a, '_>,
) -> Parsed<FilesClaim<'a>> {
    let mut says_why = false;
    let mut files = list.list(|file| {
        says_why |= LEFT_OUT.iter().any(|key| file.peek(key).value.is_some());
        changed_file(file, document)
    })?;
    if !says_why && files.iter().all(|file| file.patch.is_none()) {
        let blanks = files.iter_mut().filter_map(|file| file.no_patch.as_mut());
        for blank in blanks.filter(|blank| blank.value == NoPatch::EmptyOrLarge) {
            blank.value = NoPatch::EmptyThroughout;
        }
    }
    Ok(FilesClaim {
        list: Some(Stated { value: files, at: list.at }),
        extent: Extent::Paged { size, cap: Some(MOST_FILES) },
        convention: Convention {
            rename_threshold: Some(RENAME_THRESHOLD),
            splits_kind_changes: true,
            limits,
            ..Convention::default()
        },
        ..FilesClaim::default()
    })
}

/// The keys with which newer servers say that they left a patch out.
const LEFT_OUT: &[&str] = &["collapsed", "too_large"];

pub(super) const CHANGED_FILE: Fields<8> = Table {
    name: "a changed file",
    proven: [
        proven("diff"),
        proven("new_path"),
        proven("old_path"),
        proven("a_mode").optional(OLD_SERVERS),
        proven("b_mode").optional(OLD_SERVERS),
        proven("new_file"),
        proven("renamed_file"),
        proven("deleted_file"),
    ],
    no_claim: &[
        no_claim(LEFT_OUT, "why `diff` is empty, which the clone must bear out"),
        no_claim(&["generated_file"], SETTING),
    ],
};

fn changed_file<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<FileChangeClaim<'a>> {
    let [diff, new_path, old_path, old_mode, new_mode, added, renamed, deleted] =
        field.read(&CHANGED_FILE)?;
    let mut kind = None;
    for (flag, value) in
        [(added, ChangeKind::Add), (renamed, ChangeKind::Rename), (deleted, ChangeKind::Delete)]
    {
        if flag.boolean()? && kind.replace(Stated { value, at: flag.at }).is_some() {
            return Err(field.bad_value("a file is only one of new, renamed and deleted"));
        }
    }
    let mut claim = FileChangeClaim {
        kind: kind.or(Some(Stated { value: ChangeKind::Modify, at: field.at })),
        old_path: Some(old_path.stated(Field::text)?),
        ..FileChangeClaim::of_path(new_path.stated(Field::text)?)
    };
    let is_whole = LEFT_OUT.iter().all(|key| field.peek(key).boolean().is_ok_and(|is_so| !is_so));
    let blank = if is_whole { NoPatch::Empty } else { NoPatch::EmptyOrLarge };
    read_patch(&diff, [old_path.text()?, new_path.text()?], blank, &mut claim, document)?;
    let too_large = field.peek("too_large");
    if claim.patch.is_some() && too_large.boolean().is_ok_and(|is_so| is_so) {
        let why = "this says that the diff is too large to give, and gives one";
        document.contradicts(Code::UnprovenValue, &too_large, why);
    }
    claim.old.mode = old_mode.stated_if_present(forge::octal_mode)?;
    claim.new.mode = new_mode.stated_if_present(forge::octal_mode)?;
    Ok(claim)
}

/// Old servers and `unidiff=true` give a diff a file header. `blank` is what no hunks mean.
fn read_patch<'a>(
    diff: &Field<'a>,
    [old_path, new_path]: [&str; 2],
    blank: NoPatch,
    claim: &mut FileChangeClaim<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let (mut text, at) = (diff.text()?, diff.at);
    // This notice is GitLab's own. Git's has the prefixes.
    if text.trim_end_matches('\n') == format!("Binary files {old_path} and {new_path} differ") {
        claim.no_patch = Some(Stated { value: NoPatch::NotText, at });
        return Ok(());
    }
    let kind = claim.kind.map(|kind| kind.value);
    let name = |absent, prefix, path| {
        if kind == Some(absent) { "/dev/null".into() } else { format!("{prefix}/{path}") }
    };
    let (old, new): (String, String) =
        (name(ChangeKind::Add, "a", old_path), name(ChangeKind::Delete, "b", new_path));
    let mut header = |start: &str, parts: &[&str]| {
        let Some(rest) = text.strip_prefix(start) else { return false };
        let said;
        (said, text) = rest.split_once('\n').unwrap_or((rest, ""));
        // Git puts a tab after a path with a space.
        let rest = parts.iter().try_fold(said, |rest, part| strip_name(rest, part));
        if !matches!(rest, Some("" | "\t")) {
            let [said, names] = [said, &parts.concat()].map(quoted);
            let why = format!("the diff's header has {said}, not {names}");
            document.contradicts(Code::WrongPatch, diff, why);
        }
        true
    };
    header("--- ", &[&old]);
    header("+++ ", &[&new]);
    let is_binary = header("Binary files ", &[&old, " and ", &new, " differ"]);
    // Git counts no lines in a binary file.
    claim.lines.total = is_binary.then_some(Stated { value: 0, at });
    claim.patch = (!text.is_empty()).then_some(Stated { value: text, at });
    let no_patch = if is_binary { Some(NoPatch::Binary) } else { text.is_empty().then_some(blank) };
    claim.no_patch = no_patch.map(|value| Stated { value, at });
    Ok(())
}

/// What follows `name` in `text`, which starts with it as it is or in Git's quotes.
fn strip_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix(name).or_else(|| {
        let (said, len) = gix::quote::ansi_c::undo(text.as_bytes().as_bstr()).ok()?;
        let is_name = said.to_str_lossy() == name || decode_path(&said) == name;
        text.get(len..).filter(|_| is_name)
    })
}

pub(super) const COMPARISON: Fields<5> = Table {
    name: "a comparison",
    proven: [
        proven("commit").optional("a head that adds no commit has none"),
        proven("commits"),
        proven("diffs"),
        proven("compare_same_ref").optional(OLD_SERVERS).except("if it is false"),
        proven("web_url").optional(OLD_SERVERS).except("what stands before its two ids"),
    ],
    no_claim: &[no_claim(&["compare_timeout"], "why `diffs` ends, which the clone must bear out")],
};

pub(super) fn read_comparison<'a>(
    field: &Field<'a>,
    document: &mut Document<'a, '_>,
) -> Parsed<()> {
    let [head, commits, diffs, is_same, link] = field.read(&COMPARISON)?;
    let head = head.optional(|head| commit(head, EmptyParents::False, document))?;
    let commits =
        commits.stated(|list| list.list(|entry| commit(entry, EmptyParents::False, document)))?;
    // A real timeout can end the list anywhere.
    let is_cut = field.peek("compare_timeout").optional(Field::boolean)? == Some(true);
    let size = if is_cut { PageSize::Usually(MOST_FILES) } else { PageSize::None };
    let files = changed_files(&diffs, size, OF_COMPARISON, document)?;

    // No key holds the base, nor the head if that adds no commit.
    let label = document.origin.label().to_owned();
    let mut commits_in = |names: [Option<&str>; 2]| {
        names
            .map(|name| Some(Stated { value: document.origin.commit_with_id(name?)?, at: link.at }))
    };
    let ends_in = |url| forge::ends_in(url).map_or([None; 2], |ends| ends.map(Some));
    let [from, to] = ["from", "to"].map(|name| forge::parameter(&label, name));
    let asked = commits_in([from.as_deref(), to.as_deref()]);
    let linked = commits_in(ends_in(link.optional(Field::text)?.unwrap_or_default()));
    let named = commits_in(ends_in(&label));
    let base = asked[0].or(linked[0]).or(named[0]);
    let head = head.or(asked[1]).or(linked[1]).or(named[1]);
    if base.is_none() || head.is_none() {
        let message = "nothing says which commit of the clone this comparison starts or ends at";
        let hint = "ask with commit ids as `from` and `to` and keep that URL as the key, \
            or name the file BASE...HEAD.json with both ids";
        document.faults.push(Finding::new(Code::NoCommitNamed, message).at(diffs.at).hint(hint));
    }
    let Some(head) = head else { return Ok(()) };

    // With `straight`, the change and the link start at the base, and else at the merge base.
    let is_straight = forge::parameter(&label, "straight")
        .is_some_and(|value| value.starts_with(['t', 'T', '1']));
    let is_other_than_base = |id: &Stated<'_, _>| base.is_some_and(|base| base.value != id.value);
    let is_neither = is_same.optional(Field::boolean)?.filter(|&is_same| is_same);
    let is_neither = is_neither.map(|_| Stated { value: false, at: is_same.at });
    document.claims.push(Claim::Range(Box::new(RangeClaim {
        head_commit: linked[1],
        merge_base: linked[0].filter(|id| !is_straight && is_other_than_base(id)),
        is_ahead: is_neither,
        is_behind: is_neither,
        commits: Some(commits),
        files: Some(files),
        may_be_direct: is_straight || from.is_none(),
        ..RangeClaim::between(base, head)
    })));
    Ok(())
}
