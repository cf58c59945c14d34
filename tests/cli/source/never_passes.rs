//! One tampered file fails the run, whatever the container, the clones and the other waivers.

use git_crosscheck::Code;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;

use super::Scene;
use crate::support::seeded;

/// `genuine` is what `git archive` writes, with the submodule and the file of Git LFS filled in.
const PROJECT: &str = r#"
    repo 'echo inner >README; echo "*.c eol=crlf" >.gitattributes'; partial tree:0 lib-treeless; mv r lib
    repo 'git -c protocol.file.allow=always submodule -q add ../lib lib
          printf "*.bat eol=crlf\nv export-subst\n*.bin filter=lfs\nsecret export-ignore\n" >.gitattributes
          echo "id.c ident" >src/.gitattributes; echo "\$Id\$" >src/id.c
          echo "\$Format:%H\$" >v; echo rem >a.bat; echo hidden >secret
          printf "version https://git-lfs.github.com/spec/v1\noid sha256:%.64s\nsize 5\n" "$(echo data | sha256sum)" >a.bin'
    partial blob:none blobless; partial tree:0 treeless; git clone -q --depth 1 file://$PWD/r shallow
    git clone -q r fork; echo fork >fork/NEWS; git -C fork add .; git -C fork commit -qm fork; git -C fork tag -f v1
    unpack; git -C lib archive v1 | tar x -C p/lib; echo data >p/a.bin; mv p genuine
    git -C r rev-parse main >id; pack >whole.tar; head -c 1024 whole.tar >header
"#;
const CLONES: &[&str] = &["r", "blobless", "treeless", "shallow", "fork", "lib", "lib-treeless"];
const FILES: &[&str] = &[
    "README",
    "run",
    "v",
    "a.bat",
    "a.bin",
    "src/id.c",
    "src/main.c",
    "src/.gitattributes",
    ".gitattributes",
    "lib/README",
    "lib/src/main.c",
];
/// What is done to the file `$f`, and the code that names it.
const TAMPERINGS: &[(&str, Code)] = &[
    ("echo evil >>$f", Code::ChangedContent),
    (r"printf 'evil\r\n' >>$f", Code::ChangedContent),
    ("rm $f", Code::MissingFile),
    ("cp $f $f.orig", Code::ExtraFile),
    ("if [ -x $f ]; then chmod -x $f; else chmod +x $f; fi", Code::WrongExecutableBit),
    ("ln -sf /dev/null $f", Code::WrongKind),
];
const CONTAINERS: &[&str] = &[
    "p",
    "<(tar c p)",
    "<(cat header; tar c p)",
    "- < <(tar cz -C p .)",
    "<(zip -qry x.zip p; cat x.zip)",
];

#[test]
fn a_tampered_file_never_passes() {
    let scene = Scene::new(PROJECT);
    scene.sh("cp -a genuine p");
    for container in CONTAINERS {
        let clones = "--repo treeless --repo fork --repo lib-treeless --repo blobless --repo lib";
        scene.check(&format!("{clones} --rev v1 {container}")).passes_as("git-archive");
    }

    let waivable: Vec<_> = Code::ALL.iter().copied().filter(|code| code.can_be_allowed()).collect();
    let waivers = prop_oneof![
        3 => Just(waivable.clone()),
        1 => subsequence(waivable.clone(), 0..waivable.len()),
    ];
    let cases = (
        (select(FILES), select(TAMPERINGS), any::<bool>()),
        select(CONTAINERS),
        subsequence(CLONES, 1..4).prop_shuffle(),
        select(&["v1", "$(cat id)", "$(cat id)"][..]),
        1..4,
        (waivers, any::<bool>()),
    );
    let outcome = TestRunner::new(seeded(200)).run(&cases, |case| {
        let ((file, (tampering, code), hides_attributes), container, clones, rev, jobs, waivers) =
            case;
        let (mut waived, by_glob) = waivers;
        // To waive an unchecked submodule is to waive all that is in it.
        let is_inside = file.starts_with("lib/");
        waived.retain(|&other| other != code && !(is_inside && other == Code::SubmoduleNotChecked));
        let names: Vec<_> = waived.iter().map(|code| code.name()).collect();
        let globs: String = names.iter().map(|name| format!("{name} **\n")).collect();
        scene.0.write("globs", format!("git-crosscheck accept 1\n{globs}"));
        let waiver = if by_glob || names.is_empty() {
            "--accept globs".to_owned()
        } else {
            format!("--allow {}", names.join(","))
        };
        // A blobless clone then has no way to read them.
        let hide =
            if hides_attributes && file != ".gitattributes" { "rm p/.gitattributes" } else { "" };
        scene.sh(&format!("rm -rf p x.zip; cp -a genuine p; f=p/{file}; {tampering}; {hide}"));

        let clones = clones.join(" --repo ");
        let checked =
            scene.check(&format!("--repo {clones} --rev {rev} --jobs {jobs} {waiver} {container}"));
        prop_assert!((1..=3).contains(&checked.status), "{:#}", checked.report);
        let count = |name: &str| checked.report["summary"][name].as_u64().unwrap();
        let failed = count("mismatch") + count("invalid") + count("unverifiable");
        prop_assert_eq!((count("documents"), failed), (1, 1), "{:#}", checked.report);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_cancelled_run_never_passes() {
    use git_crosscheck::{Code, Input, Repository, SourceOptions, Verdict, check_source};

    let scene = Scene::new("repo; pack >a.tar");
    let (repos, input) =
        ([Repository::open(scene.path("r")).unwrap()], Input::Path(scene.path("a.tar")));
    let options = SourceOptions::default();
    assert_eq!(check_source(&repos, &input, &options).verdict, Verdict::Verified);
    assert_eq!(options.progress.done(), 3);
    options.progress.cancel();
    let report = check_source(&repos, &input, &options);
    assert_eq!((report.verdict, report.findings[0].code), (Verdict::Invalid, Code::Cancelled));
}
