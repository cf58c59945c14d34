//! The library, as another crate uses it.

use git_crosscheck::{
    AcceptList, Code, DumpsOptions, Format, Input, Repository, SourceOptions, Verdict, check_dumps,
    check_source,
};

use crate::support::{EDGE_REPO, case, check, check_bytes, edge};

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
