//! Accept lines that belong to one package, and pins on repositories.

use super::{Project, verdicts};

const ALL: &str = "cargo/Cargo.lock python/uv.lock npm/package-lock.json";
const PIN: &str = "cargo:lantern repository https://example.org/glow/lantern";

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
fn a_pin_outlasts_a_version_but_not_a_change() {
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
fn a_package_cannot_choose_another_repository_than_the_pinned_one() {
    let project = Project::new();
    project.gate("--write-accept known cargo/Cargo.lock").exits(0);
    assert_eq!(project.lines(), [PIN]);
    project.sh(r#"git clone -q -b v1.1.0 $lantern forge/example.org/thief/lantern; cd forge/example.org/thief/lantern
        steal='sed -i s,/glow/,/thief/, Cargo.toml*; echo "// stolen" >>src/lib.rs'
        eval "$steal"; git commit -qam steal; git tag -f v1.1.0; id=$(git rev-parse HEAD); cd - >/dev/null
        repack 1.1.0 "$steal; sed -Ei 's/[0-9a-f]{40}/$id/' .cargo_vcs_info.json""#);
    project.gate("cargo/Cargo.lock").exits(0);
    for _ in 0..2 {
        let run = project.gate("--accept known --write-accept known cargo/Cargo.lock").exits(1);
        assert_eq!(run.codes()[0], "wrong-repository");
        assert_eq!(run.json()["packages"][0]["repository"], "https://example.org/glow/lantern");
        assert_eq!(project.lines(), [PIN]);
    }
    assert_ne!(
        project
            .gate("--accept known --allow wrong-repository,missing-commit cargo/Cargo.lock")
            .status,
        0
    );
}

#[test]
fn once_one_repository_is_pinned_all_must_be() {
    let project = Project::new();
    let run = project.accepting(PIN, &format!("--write-accept known {ALL}")).exits(3);
    assert_eq!(
        verdicts(&run),
        ["lantern@1.1.0 verified", "wick@1.0 unverifiable", "@glow/ember@1.0.0 unverifiable"]
    );
    assert_eq!(run.codes(), ["unpinned-repository"; 2]);
    assert_eq!(project.lines().len(), 3);
    assert_eq!(project.gate(&format!("--accept known {ALL}")).exits(0).count("verified"), 3);
    project
        .accepting("PyPI:Wick Repository git@example.org:Glow/wick.git", "python/uv.lock")
        .exits(0);
    project.accepting("pypi:wick repository /srv/wick", "python/uv.lock").exits(2);
}

#[test]
fn a_pin_supplies_a_repository() {
    let project = Project::new();
    project.sh(r#"git clone -q -b main $lantern work; cd work; sed -i /^repository/d Cargo.toml; git commit -qam none
        git tag -f v1.1.0; git push -qf --tags; id=$(git rev-parse HEAD); cd ..
        repack 1.1.0 "sed -i /^repository/d Cargo.toml*; sed -Ei 's/[0-9a-f]{40}/$id/' .cargo_vcs_info.json""#);
    let run = project.gate("--write-accept known cargo/Cargo.lock").exits(3);
    assert_eq!((run.codes(), project.lines()), (vec!["no-repository".into()], vec![]));
    assert_eq!(project.accepting(PIN, "cargo/Cargo.lock").exits(0).count("verified"), 1);
}

#[test]
fn a_package_that_cannot_be_compared_passes_only_by_its_checksum() {
    let project = Project::new();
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
