//! The library, as another crate uses it.

use std::io::Read;
use std::sync::Arc;

use git_crosscheck::{
    AcceptList, Class, Code, DumpsOptions, Format, Input, Limits, Progress, Repository,
    SourceOptions, Verdict, check_dumps, check_source,
};

use crate::support::{EDGE_REPO, Scratch, case, check, check_bytes, edge};

#[test]
fn one_clone_serves_many_checks_on_many_threads() {
    let clones = [Repository::open(EDGE_REPO).unwrap()];
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let input = Input::Path(edge("commits/modify.json").into());
            let report = check_dumps(&clones, &[input], &DumpsOptions::default());
            assert_eq!(report.verdict, Verdict::Verified);
        });
        scope.spawn(|| {
            let content = std::fs::read(edge("archive/git-archive-v1.zip")).unwrap().into();
            let input = Input::Bytes { name: "v1.zip".into(), content };
            let report = check_source(&clones, &input, &SourceOptions::default());
            assert_eq!(report.verdict, Verdict::Verified);
            assert!(report.source.unwrap().tags.contains(&"v1".into()));
        });
    });
}

#[test]
fn no_clone_is_no_pass() {
    let input = Input::Path(edge("commits/modify.json").into());
    let report = check_dumps(&[], &[input], &DumpsOptions::default());
    assert_eq!(report.verdict, Verdict::Invalid);
    let input = Input::Path(edge("archive/git-archive-v1.zip").into());
    assert_eq!(check_source(&[], &input, &SourceOptions::default()).verdict, Verdict::Invalid);
}

#[test]
fn findings_are_typed_and_can_be_accepted_in_memory() {
    let mut dump = case("modify");
    dump["tree_diff"][0]["new_mode"] = 33261.into();
    let report = check(&dump);
    let finding = &report.findings[0];
    assert_eq!((finding.code, finding.actual.clone()), (Code::WrongMode, Some(33188.into())));

    let mut json = Vec::new();
    report.write(Format::Json, &mut json).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(json, serde_json::to_value(&report).unwrap());

    let known = AcceptList::parse("known", &report.accept_file(&AcceptList::default()).text);
    let report =
        check_bytes(EDGE_REPO, dump.to_string(), |options| options.policy.accept = known.ok());
    assert_eq!((report.verdict, report.summary.accepted), (Verdict::Verified, 1));
}

/// The example of release 0.1.0, with a struct literal and a match that it also allowed.
#[test]
fn a_program_for_the_first_release_still_works() -> anyhow::Result<()> {
    let clones = [Repository::open(std::ffi::OsString::from(EDGE_REPO))?];
    let response = std::fs::read_to_string(edge("commits/modify.json"))?;
    let response = response.replace(r#""new_mode": 33188"#, r#""new_mode": 33261"#).into_bytes();

    let input = Input::Bytes { name: "response".into(), content: response.into() };
    let mut options = DumpsOptions::default();
    options.limits = Limits { expanded_size: 1 << 20 };
    let report = check_dumps(&clones, &[input], &options);

    let advice = match report.findings[0].class {
        Class::Mismatch | Class::Invalid => "download it again",
        Class::Unverifiable => "update the clone",
        Class::Warning => "keep it",
    };
    let status = match report.verdict {
        Verdict::Verified => 0,
        Verdict::Mismatch => 1,
        Verdict::Invalid => 2,
        Verdict::Unverifiable => 3,
    };
    assert_eq!((advice, status, report.verdict.exit_status()), ("download it again", 1, 1));
    Ok(())
}

#[test]
fn any_reader_is_an_input() {
    let clones = [Repository::open(EDGE_REPO).unwrap()];
    let open = |path| Input::from_reader("download", std::fs::File::open(edge(path)).unwrap());
    let report = check_dumps(&clones, &[open("commits/modify.json")], &DumpsOptions::default());
    assert_eq!((report.verdict, report.summary.verified), (Verdict::Verified, 1));
    for archive in ["archive/git-archive-v1.zip", "archive/gitiles-v1.tar"] {
        let mut options = SourceOptions::default();
        options.revision = Some("v1".into());
        assert_eq!(check_source(&clones, &open(archive), &options).verdict, Verdict::Verified);
    }
}

#[test]
fn a_reader_that_was_used_up_is_no_pass() {
    let clones = [Repository::open(EDGE_REPO).unwrap()];
    let file = std::fs::File::open(edge("commits/modify.json")).unwrap();
    let inputs = [Input::from_reader("download", file)];
    let verdict = || check_dumps(&clones, &inputs, &DumpsOptions::default()).verdict;
    assert_eq!([verdict(), verdict()], [Verdict::Verified, Verdict::Invalid]);
}

/// An empty reader that cancels the run when it gets that far.
struct Cancel(Arc<Progress>);

impl Read for Cancel {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        self.0.cancel();
        Ok(0)
    }
}

#[test]
fn a_run_that_is_cancelled_midway_never_passes() {
    let clones = [Repository::open(EDGE_REPO).unwrap()];
    let mut options = DumpsOptions::default();
    options.policy.allow = Code::ALL.to_vec();
    let file = std::fs::File::open(edge("commits/modify.json")).unwrap();
    let input = Input::from_reader("download", file.chain(Cancel(options.progress.clone())));
    let report = check_dumps(&clones, &[input], &options);
    assert_eq!(report.verdict, Verdict::Invalid);
    assert!(report.findings.iter().any(|finding| finding.code == Code::Cancelled));
    assert_eq!(report.accept_file(&AcceptList::default()).pinned, 0);
}

#[test]
fn debug_explains_on_standard_error_and_keeps_names_printable() {
    let scratch = Scratch::new();
    let name = "a\x1b[2J\n##[error]b";
    scratch.write(name, "git-crosscheck accept 1\n");
    let dump = edge("commits/modify.json");
    let args = ["dumps", "--repo", EDGE_REPO, "--accept", name, &dump];
    let plain = scratch.run(&args).exits(0);
    let debug = scratch.run(&[&args[..], &["--debug"]].concat()).exits(0);

    assert_eq!((&plain.stdout, &*plain.stderr), (&debug.stdout, ""));
    assert!(debug.stderr.lines().all(|line| line.starts_with("debug: ")), "{}", debug.stderr);
    assert!(debug.stderr.contains("repo.git: --repo names it"), "{}", debug.stderr);
    assert!(debug.stderr.contains(r"accept file a\u{1b}[2J\n##\[error]b"), "{}", debug.stderr);
}

#[test]
fn a_cancelled_check_of_an_archive_never_passes() {
    let options = SourceOptions::default();
    options.progress.cancel();
    let input = Input::Path(edge("archive/git-archive-v1.zip").into());
    let report = check_source(&[Repository::open(EDGE_REPO).unwrap()], &input, &options);
    assert_eq!((report.verdict, report.findings[0].code), (Verdict::Invalid, Code::Cancelled));
}

#[test]
fn a_table_from_a_stream_is_checked_again_after_a_fetch() {
    use git_crosscheck::{FetchOptions, TableOptions, check_tables, fetch_and_check_tables};

    let scratch = Scratch::new();
    // This process has no configuration that leads to the repository, so the clone's remote must.
    let id = scratch.sh("git init -q r; git -C r commit -q --allow-empty -m old
        git clone -q --bare $PWD/r clones/example.org/own/name.git
        git -C r commit -q --allow-empty -m new; git -C r rev-parse HEAD");
    let text = format!("repo,sha,subject\nhttps://example.org/own/name,{id},new\n");
    let table = || [Input::from_reader("t.csv", std::io::Cursor::new(text.clone()))];
    let mut options = TableOptions::default();
    options.clones = Some(scratch.path("clones"));
    assert_eq!(check_tables(&[], &table(), &options).verdict, Verdict::Unverifiable);

    // A new clone would come from a real server.
    let note = |line: &str| assert_eq!(line, "updating https://example.org/own/name");
    let report = fetch_and_check_tables(&[], &table(), &options, &FetchOptions::default(), &note);
    assert_eq!(report.unwrap().verdict, Verdict::Verified);
}
