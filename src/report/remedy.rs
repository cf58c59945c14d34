//! The words for each remedy.

use crate::finding::Code;
use crate::finding::remedy::{Accept, Column, Doubt, Download, Fetch, Remedy, Repair};
use crate::text::shell_word;

pub(super) fn words(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Advice(text) => text.to_string(),
        Remedy::Accept(how) => accept(how),
        Remedy::NameCommit(doubt) => name_commit(*doubt).into(),
        Remedy::Fetch(how) => fetch(how),
        Remedy::Download(how) => download(how),
        Remedy::Repair(what) => repair(*what).into(),
        Remedy::Column(what) => column(what),
        Remedy::AskAgain => "fetch it again".into(),
        Remedy::FetchOrAllow(code) => {
            let fetch = match code {
                Code::NoteDiffers => "notes change over time; fetch refs/notes/commits",
                Code::RefNotFetched => "fetch it",
                _ => "fetch",
            };
            format!("{fetch}, or pass --allow {code}")
        }
        Remedy::FetchIfNewer { unit } => {
            format!("fetch if the {unit} is the newer, else pass --allow ref-moved")
        }
        Remedy::Exclude => "if it is not meant to be checked, leave it out with --exclude".into(),
        Remedy::AllowOrExclude => {
            "pass --allow unsupported-document, or leave it out with --exclude".into()
        }
        Remedy::MendOrExclude => "fix that fault, or leave the file out with --exclude".into(),
        Remedy::ExcludeOrAccept => {
            "leave it out with --exclude, or review it and record it with --write-accept FILE"
                .into()
        }
        Remedy::OrExclude(advice) => format!("{advice}; or leave it out with --exclude"),
        Remedy::RaiseLimit { is_named: true } => "--max-document-size raises it".into(),
        Remedy::RaiseLimit { is_named: false } => "--max-document-size raises the limit".into(),
        Remedy::Unwrap(pointer) => format!("it holds a response: pass --at {pointer}"),
        Remedy::OtherRenameLimit => {
            "an older server, or another --rename-limit, pairs differently".into()
        }
        Remedy::NameZone { of } => {
            format!("name the {of}'s zone, as in --time-zone America/Los_Angeles")
        }
        Remedy::AddSubmoduleClone => {
            "add its clone with --repo; `git show REV:.gitmodules` has its URL".into()
        }
        Remedy::CloneSubmodule { source, commit } => {
            let directory = format!("submodule-{}.git", commit.to_hex_with_len(12));
            format!("run `git clone --bare -- {source} {directory}`, and add `--repo {directory}`")
        }
        Remedy::TrustAnother => {
            "give --trust an earlier release, or a directory outside this one".into()
        }
    }
}

fn accept(how: &Accept) -> String {
    let record = |lead: &str| format!("{lead} with --write-accept FILE");
    match how {
        Accept::IfMeant => record("if this is meant, record it"),
        Accept::BuiltFile => record("review the built files with --diff, and record them"),
        Accept::NoCode => "pass --allow no-code, which also spares cloning its repository".into(),
        Accept::ChangedText => {
            "--diff shows changed text, and --write-accept FILE records a change that is meant"
                .into()
        }
        Accept::Expansion => "fetch the tags, or read the text with --diff and accept it".into(),
        Accept::Omission => record("if the package needs no such file, record that"),
        Accept::MissingModule => record("if a wheel without it is meant, record that"),
        Accept::OtherCode(commits) => {
            let [tagged, commit] = &**commits;
            record(&format!("review `git diff {tagged} {commit}`, and record it"))
                + " if it is meant"
        }
        Accept::Source => record("review that source, and record it"),
        Accept::Setting => record("review that, and record it"),
        Accept::UnknownField => record("find out what the installer does with it, and record it"),
        Accept::Vendored => record("run `cargo vendor` again, or review the change and record it"),
        Accept::Repository => record("if that is the project's own repository, record it"),
        Accept::ByHand { line, instead_of } => {
            let first = instead_of.as_deref().map_or(String::new(), |other| words(other) + "; or ");
            format!("{first}to pass it unproven once you have read it, accept: {line}")
        }
        Accept::WithoutChecksum { line } => format!(
            "make the lock file anew, with hashes; or, only if you trust whoever serves it with any content, accept: {line}"
        ),
        Accept::StaleLine => "remove the line, or run with --write-accept".into(),
        Accept::AmbiguousLine => "--write-accept gives each its own line to review".into(),
    }
}

fn name_commit(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Unreachable => {
            "anyone can make such a commit in a fork; name the commit that you trust with --rev"
        }
        Doubt::SeveralCommits => "give --rev the id of the commit that you mean",
        Doubt::NoTag => "fetch the tags, or name the tag or the commit with --rev",
        Doubt::NoRelease => "check --repo and fetch its tags, or name the commit with --rev",
        Doubt::OtherRelease => "name the release that you expect with --rev",
        Doubt::OtherPackage => "check --repo, --rev and --path, and fetch the clone's tags",
        Doubt::NoDirectory => "give the right one with --path",
    }
}

fn fetch(how: &Fetch) -> String {
    match how {
        Fetch::Missing(command) => format!("fetch what is missing: {command}"),
        Fetch::WithFlag => "pass --fetch".into(),
        Fetch::WithFlagOr(command) => format!("pass --fetch, or run: {command}"),
        Fetch::Anew => "pass --fetch, which makes a new one".into(),
        Fetch::Again => "mend that cause, and run again".into(),
        Fetch::Failed(why) => format!("it could not be fetched: {why}"),
        Fetch::NameClones => "pass --clones, or a --repo that has it as a remote".into(),
        Fetch::NameRepository => "pass --repo, or add --column repository=COLUMN".into(),
    }
}

fn download(how: &Download) -> String {
    match how {
        Download::ToCache(command) => format!("pass --fetch, or download it with: {command}"),
        Download::ToDirectory(command) => {
            format!("pass --fetch; or pass --from downloads, after you download it with: {command}")
        }
        Download::ByHand => {
            "pass --fetch; or download its sdist, and name the directory with --from".into()
        }
        Download::Rest(command) => {
            let how = command.as_ref().map_or("too".into(), |command| format!("with: {command}"));
            format!(
                "pass --fetch, or download them {how}; or record these very files with --write-accept FILE"
            )
        }
        Download::Gone => {
            "if they were deleted there, record these very files with --write-accept FILE".into()
        }
    }
}

fn repair(what: Repair) -> &'static str {
    match what {
        Repair::FailedDownload => {
            "fetch it again; --repair-to can write a Gitiles dump from the clone"
        }
        Repair::NotJson => {
            "fetch it again with ?format=JSON, or let --repair-to write it from the clone"
        }
        Repair::Misfiled => "the named commit's own dump is probably lost; --repair-to writes it",
        Repair::NoTreeDiff => "--repair-to adds it; --allow no-tree-diff does without",
        Repair::Gap => "--repair-to DIR writes a copy with the missing dumps added",
    }
}

fn column(what: &Column) -> String {
    let flag =
        |fact: &str, column: &str| format!("--column {}", shell_word(&format!("{fact}={column}")));
    match what {
        Column::Map { fact, column } => format!("add {}", flag(fact, column)),
        Column::MapOrLeaveOut { fact, holder, column } => {
            format!("add {}, or {} if it is no claim", flag(fact, holder), flag("none", column))
        }
        Column::MapKey { fact, key } => {
            format!("name one of their keys, as in {}", flag(fact, key))
        }
        Column::Empty(column) => {
            format!("export it again, or pass {} if it is no claim", flag("none", column))
        }
        Column::SeemsToHold { fact, column } => {
            format!("the column seems to hold the {fact}; try {}", flag(fact, column))
        }
        Column::OtherZone => {
            "its times seem to be in another time zone; name that with --time-zone".into()
        }
        Column::WriteTable => {
            "have Git write a table, as in: git log -z --format='%H%x1f%an%x1f%aI%x1f%B'; \
             then pass --no-header, and name its columns by number"
                .into()
        }
        Column::ProveOrQuote(column) => format!(
            "add {} if it is the message, or write the table with 0x1F and NUL as separators",
            flag("message", column)
        ),
        Column::NoHeader => {
            "pass --no-header, and name columns by number, as in --column commit=1".into()
        }
    }
}
