//! What people and CI systems are told about packages.

use git_crosscheck::{Input, PackagesOptions, Verdict, check_packages};

use super::Project;

const COMMAND: &str = "git-crosscheck packages --clones forge --from files";

#[test]
fn each_package_that_fails_gets_one_line_and_the_worst_is_first() {
    let project = Project::new();
    project.sh("repack 1.1.0 'echo >>src/lib.rs; echo x >x'; rm files/*.tgz");
    let lines = |flags: &str| {
        let run = project.run(&format!(
            "{COMMAND} {flags} npm/package-lock.json python/uv.lock cargo/Cargo.lock"
        ));
        let text = run.exits(1).stdout;
        let is_line = |line: &&str| {
            ["mismatch ", "unverifiable ", "verified "].iter().any(|word| line.starts_with(word))
        };
        let start = |line: &str| Vec::from_iter(line.split_whitespace().take(3)).join(" ");
        assert!(text.ends_with("mismatch: 1 of 3 packages verified, 1 mismatch, 1 unverifiable, 5 packages skipped\n"), "{text}");
        assert!(text.contains("compared with the repository that it names"), "{text}");
        Vec::from_iter(text.lines().filter(is_line).map(start))
    };
    let all = [
        "mismatch lantern@1.1.0 https://example.org/glow/lantern",
        "unverifiable @glow/ember@1.0.0 -",
        "verified wick@1.0 https://example.org/glow/wick",
    ];
    assert_eq!(lines(""), all[..2]);
    assert_eq!(lines("--verbose"), all);
}

#[test]
fn a_finding_points_at_its_line_in_the_lock_file() {
    let project = Project::new();
    project.sh("repack 1.1.0 'echo >>src/lib.rs'; rm files/*.tgz files/wick*");
    for (lock, package, start) in [
        ("cargo/Cargo.lock", "lantern@1.1.0", "name = \"lantern\""),
        ("python/poetry.lock", "wick@1.0", "name = \"wick\""),
        ("python/requirements.txt", "wick@1.0", "wick=="),
        ("npm/package-lock.json", "@glow/ember@1.0.0", "    \"node_modules/@glow/ember\""),
    ] {
        let line =
            1 + project.0.read(lock).lines().position(|line| line.starts_with(start)).unwrap();
        assert_eq!(project.gate(lock).each("package")[0], package);
        let sarif = project.run(&format!("{COMMAND} --format sarif {lock}")).json();
        let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(
            (&location["artifactLocation"]["uri"], &location["region"]["startLine"]),
            (&lock.into(), &line.into())
        );
        let log = project.run(&format!("{COMMAND} --format github {lock}")).stdout;
        assert!(
            log.starts_with(&format!("::error file={lock},line={line},")) && log.contains(package),
            "{log}"
        );
    }
}

#[test]
fn text_of_a_lock_file_stays_text_and_its_tokens_stay_secret() {
    let project = Project::new();
    project.0.write("x", "wax @ https://me:secret@example.org/wax.zip\nhttps://secret@example.org/b\n\x1b[2J##[error]\n");
    for format in ["human", "human --verbose", "json", "junit", "sarif", "github"] {
        let run =
            project.run(&format!("{COMMAND} --write-accept known --format {format} x")).exits(3);
        let text = run.stdout + &project.0.read("known");
        assert!(
            !text.contains("secret") && !text.contains('\x1b') && !text.contains("##["),
            "{text}"
        );
    }
}

#[test]
fn the_library_checks_a_lock_file_and_can_be_cancelled() {
    let project = Project::new();
    let mut options = PackagesOptions::default();
    options.clones = Some(project.0.path("forge"));
    options.from = vec![project.0.path("files")];
    let inputs = [Input::Path(project.0.path("cargo/Cargo.lock"))];
    let report = check_packages(&[], &inputs, &options);
    assert_eq!(report.packages.unwrap()[0].source.as_ref().unwrap().form, "crate");
    assert_eq!(report.verdict, Verdict::Verified);
    options.progress.cancel();
    assert_eq!(check_packages(&[], &inputs, &options).verdict, Verdict::Invalid);
}

#[test]
fn a_tag_of_the_version_on_another_commit_is_shown_without_verbose() {
    let project = Project::new();
    project.sh(
        r#"git clone -q -b v1.1.0 $lantern work; cd work; git commit -qm later --allow-empty
        git push -q origin HEAD:refs/heads/later; id=$(git rev-parse HEAD); cd ..
        repack 1.1.0 "sed -Ei 's/[0-9a-f]{40}/$id/' .cargo_vcs_info.json""#,
    );
    let text = project.run(&format!("{COMMAND} cargo/Cargo.lock")).exits(0).stdout;
    let line = text.lines().find(|line| line.contains("lantern@1.1.0  tag-elsewhere"));
    assert!(line.is_some_and(|line| line.contains("v1.1.0")), "{text}");
}
