//! Accept lines that belong to one package, and repository lines.

use super::{Project, verdicts};

const ALL: &str = "cargo/Cargo.lock python/uv.lock npm/package-lock.json";
const REPOSITORY_LINE: &str = "cargo:lantern repository https://example.org/glow/lantern";

impl Project {
    fn accepting(&self, lines: &str, args: &str) -> crate::support::Run {
        self.0.write("known", format!("git-crosscheck accept 1\n{lines}\n"));
        self.gate(&format!("--accept known {args}"))
    }

    fn lines(&self) -> Vec<String> {
        let text = self.0.read("known");
        text.lines().skip(1).filter(|line| !line.starts_with('#')).map(String::from).collect()
    }
}

#[test]
fn a_line_passes_only_its_own_package() {
    let project = Project::new();
    project.sh("repack 1.1.0 'mkdir dist; echo x >dist/x'");
    for other in ["", "cargo:lamp", "npm:lantern", "cargo:*", "cargo:"] {
        project.accepting(&format!("{other} extra-file dist/**"), ALL).exits(1);
    }
    let run = project.accepting("cargo:lantern extra-file dist/**", ALL).exits(0);
    assert_eq!([run.count("verified"), run.count("waived")], [2, 1]);
    // `source` has no use for the line, and leaves it alone.
    let run = project.run("git-crosscheck source --format json --repo $lantern --accept known --write-accept known files/lantern-1.1.0.crate");
    assert_eq!(run.exits(1).codes(), ["extra-file"]);
    assert_eq!(project.lines().len(), 2);
    project.sh("sed -i /^cargo:/d known");
    assert_eq!(
        project.gate("--accept known cargo/Cargo.lock").exits(1).codes(),
        ["extra-file", "stale-accept"]
    );
}

#[test]
fn a_fingerprint_outlasts_a_version_but_not_a_change() {
    let project = Project::new();
    project.sh("repack 1.0.0 'echo x >x'; repack 1.1.0 'echo x >x'");
    project.gate("--write-accept known cargo/old.lock").exits(1);
    assert_eq!(project.gate("--accept known cargo/Cargo.lock").exits(0).count("waived"), 1);
    project.sh("repack 1.1.0 'echo y >x'");
    project.gate("--accept known cargo/Cargo.lock").exits(1);
}

#[test]
fn writing_keeps_the_lines_of_packages_that_it_did_not_see() {
    let project = Project::new();
    project.sh("repack 1.1.0 'echo x >x'");
    project.gate(&format!("--write-accept known {ALL}")).exits(1);
    let lines = project.lines();
    assert_eq!(lines.len(), 4);
    for args in
        ["python/uv.lock", "--since cargo/Cargo.lock cargo/Cargo.lock", "python/uv.lock absent"]
    {
        let run = project.gate(&format!("--accept known --write-accept known {args}"));
        assert!(!run.codes().contains(&"stale-accept".into()), "{args}");
        assert_eq!(project.lines(), lines, "{args}");
    }
    project.run("gate --write-accept known cargo/Cargo.lock").exits(3);
    assert_eq!(project.lines(), lines);
    assert_eq!(
        project.gate("--accept known --write-accept known cargo/old.lock").codes(),
        ["stale-accept"]
    );
    assert_eq!(project.lines().len(), 3);
}

#[test]
fn a_package_cannot_choose_another_repository_than_the_recorded_one() {
    let project = Project::new();
    project.gate("--write-accept known cargo/Cargo.lock").exits(0);
    assert_eq!(project.lines(), [REPOSITORY_LINE]);
    project.sh(r#"git clone -q -b v1.1.0 $lantern forge/example.org/thief/lantern; cd forge/example.org/thief/lantern
        steal='sed -i s,/glow/,/thief/, Cargo.toml*; echo "// stolen" >>src/lib.rs'
        eval "$steal"; git commit -qam steal; git tag -f v1.1.0; git remote remove origin; id=$(git rev-parse HEAD); cd - >/dev/null
        repack 1.1.0 "$steal; sed -Ei 's/[0-9a-f]{40}/$id/' .cargo_vcs_info.json""#);
    project.gate("cargo/Cargo.lock").exits(0);
    for _ in 0..2 {
        let run = project.gate("--accept known --write-accept known cargo/Cargo.lock").exits(1);
        assert_eq!(run.codes()[0], "wrong-repository");
        assert_eq!(run.json()["packages"][0]["repository"], "https://example.org/glow/lantern");
        assert_eq!(project.lines(), [REPOSITORY_LINE]);
    }
    assert_ne!(
        project
            .gate("--accept known --allow wrong-repository,missing-commit cargo/Cargo.lock")
            .status,
        0
    );
}

#[test]
fn once_one_repository_is_recorded_all_must_be() {
    let project = Project::new();
    let run = project.accepting(REPOSITORY_LINE, &format!("--write-accept known {ALL}")).exits(3);
    assert_eq!(
        verdicts(&run),
        ["lantern@1.1.0 verified", "wick@1.0 unverifiable", "@glow/ember@1.0.0 unverifiable"]
    );
    assert_eq!(run.codes(), ["unpinned-repository"; 2]);
    assert_eq!(project.lines().len(), 3);
    assert_eq!(project.gate(&format!("--accept known {ALL}")).exits(0).count("verified"), 3);
    project
        .accepting("PyPI:Wick Repository git@Example.org:glow/wick.git", "python/uv.lock")
        .exits(0);
    // This host may tell the two apart.
    let run = project.accepting("pypi:wick repository example.org/Glow/wick", "python/uv.lock");
    assert_eq!(run.exits(3).codes(), ["no-clone"; 2]);
    project.accepting("pypi:wick repository /srv/wick", "python/uv.lock").exits(2);
}

#[test]
fn a_repository_line_supplies_a_repository() {
    let project = Project::new();
    project.sh(r#"git clone -q -b main $lantern work; cd work; sed -i /^repository/d Cargo.toml; git commit -qam none
        git tag -f v1.1.0; git push -qf --tags; id=$(git rev-parse HEAD); cd ..
        repack 1.1.0 "sed -i /^repository/d Cargo.toml*; sed -Ei 's/[0-9a-f]{40}/$id/' .cargo_vcs_info.json""#);
    let run = project.gate("--write-accept known cargo/Cargo.lock").exits(3);
    assert_eq!((run.codes(), project.lines()), (vec!["no-repository".into()], vec![]));
    assert_eq!(
        project.accepting(REPOSITORY_LINE, "cargo/Cargo.lock").exits(0).count("verified"),
        1
    );
}

#[test]
fn a_package_that_cannot_be_compared_passes_only_by_its_checksum() {
    let project = Project::new();
    // The tag would stand in for the commit.
    project.sh("git -C $lantern tag -d v1.1.0");
    project.sh(&format!(
        "repack 1.1.0 \"sed -Ei 's/[0-9a-f]{{40}}/{:040}/' .cargo_vcs_info.json\"",
        1
    ));
    let locks = "cargo/Cargo.lock python/uv.lock";
    project.gate(&format!("--allow missing-commit {locks}")).exits(2);
    let run = project.run(&format!("gate --fetch --clones c {locks}")).exits(3);
    let line = run.each("hint")[0].split_once("accept: ").unwrap().1.to_owned();
    assert_eq!(project.accepting(&line, locks).exits(0).count("waived"), 1);
    project.sh("repack 1.1.0 'echo >>src/lib.rs'");
    project.accepting(&line, locks).exits(3);
}

#[test]
fn writing_keeps_the_lines_of_another_lock_file_and_says_what_it_removed() {
    let project = Project::new();
    let [other, stale] =
        ["soot", "lantern"].map(|name| format!("cargo:{name} extra-file x none..100644:{:040}", 1));
    let run =
        project.accepting(&format!("{other}\n{stale}"), "--write-accept known cargo/Cargo.lock");
    assert_eq!(project.lines(), [REPOSITORY_LINE, &other]);
    assert!(run.stderr.contains(&format!("removed a line that the run had no use for: {stale}")));
    assert!(!run.stderr.contains("soot"), "{run:?}");
    assert_eq!(run.exits(0).each("line"), ["3"]);
}

#[test]
fn writing_honours_the_repository_lines_of_its_own_file() {
    let project = Project::new();
    project.0.write("known", format!("git-crosscheck accept 1\n{REPOSITORY_LINE}\n"));
    // A new package needs no repository line yet, since this run is to write it.
    project.gate(&format!("--write-accept known {ALL}")).exits(0);
    project.sh("cp -r $lantern forge/example.org/glow/thief.git; repack 1.1.0 'sed -i s,glow/lantern,glow/thief, Cargo.toml*'");
    let run = project.gate("--write-accept known cargo/Cargo.lock").exits(1);
    assert_eq!(run.codes()[0], "wrong-repository");
    assert_eq!(run.json()["packages"][0]["repository"], "https://example.org/glow/lantern");
}

#[test]
fn a_package_that_is_accepted_unproven_stays_so_and_is_not_cloned() {
    let project = Project::new();
    let sum = project.sh("repack 1.1.0 'echo >>src/lib.rs'; sum files/lantern-1.1.0.crate");
    let locks = "cargo/Cargo.lock python/uv.lock";
    for code in ["no-clone", "missing-commit", "unreachable-commit", "no-repository"] {
        let line = format!("cargo:lantern {code} checksum sha256:{sum}");
        let run = project.accepting(&line, locks).exits(0);
        assert_eq!((run.count("waived"), run.codes().len()), (1, 0), "{code}");
        let run = project.run(&format!("gate --fetch --clones c --write-accept known {locks}"));
        assert!(!run.exits(0).stderr.contains("cannot be accepted"));
        assert!(project.lines().contains(&line), "{code}");
        assert!(!project.0.path("c/example.org/glow/lantern.git").exists(), "{code}");
    }
    // Such a line is about one thing that is unproven, not about all of the file.
    project.accepting(&format!("cargo:lantern missing-blob checksum sha256:{sum}"), locks).exits(1);
}

#[test]
fn a_change_that_adds_only_accepted_packages_passes() {
    let project = Project::new();
    let sum = project.sh("sum files/lantern-1.1.0.crate");
    let line = format!("cargo:lantern no-clone checksum sha256:{sum}");
    let change = "--since cargo/old.lock cargo/Cargo.lock";
    assert_eq!(project.accepting(&line, change).exits(0).count("waived"), 1);
    project.accepting(&line, "cargo/Cargo.lock").exits(2);
    project.run(&format!("gate --allow no-clone {change}")).exits(2);
}
