//! Whenever an archive with mutated headers verifies, real extractors must agree with the commit.
//!
//! `extractors.py` makes the archives and runs the extractors. It asks this test for each verdict,
//! which spares a process for each case. `CASES` and `SEED` in the environment vary the run.

use std::io::{BufReader, Read, Write};
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};

use git_crosscheck::{Input, Repository, SourceOptions, Verdict, check_source};

use super::Scene;

#[test]
#[ignore = "needs Python, bsdtar and unzip"]
fn extractors_agree_with_whatever_verifies() {
    let scene = Scene::new(
        r#"repo 'echo long >src/$(printf %0110d 0); echo accent >é; cp README twin; : >empty
            ln -s src/$(printf %0110d 0) far
            for i in 1 3 5 7 9; do echo $i | dd of=holes bs=4k seek=$i status=none; done'"#,
    );
    let repos = [Repository::open(scene.path("r")).unwrap()];
    let mut options = SourceOptions::default();
    options.revision = Some("v1".into());
    options.jobs = Some(NonZeroUsize::MIN);

    let mut python = Command::new("python3")
        .arg("tests/cli/source/extractors.py")
        .arg(scene.path("r"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut archives = BufReader::new(python.stdout.take().unwrap());
    let mut verdicts = python.stdin.take().unwrap();
    let mut len = [0; 4];
    while archives.read_exact(&mut len).is_ok() {
        let mut content = vec![0; u32::from_le_bytes(len) as usize];
        archives.read_exact(&mut content).unwrap();
        let input = Input::Bytes { name: "x".into(), content: content.as_slice().into() };
        let report = check_source(&repos, &input, &options);
        verdicts.write_all(&[u8::from(report.verdict == Verdict::Verified)]).unwrap();
    }
    assert!(python.wait().unwrap().success());
}
