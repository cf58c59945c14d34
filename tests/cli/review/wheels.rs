//! Releases with a wheel for each platform.

use super::{Project, changes, failures};

/// `python VERSION` publishes a release. `wheel TAG SCRIPT` builds a wheel of it, which the script
/// may change, and `requirements FILE` locks all those.
pub const PRELUDE: &str = r#"
    python() {
        put repo/lamp/__init__.py 'ON = 1'
        put repo/pyproject.toml '[build-system]' 'build-backend = "setuptools.build_meta"' '[project]' 'name = "lamp"' "version = \"$1\""
        publish $1; version=$1
    }
    wheel() (
        rm -rf wheel; mkdir wheel; cp -r package/lamp wheel; cd wheel; info=lamp-$version.dist-info
        put $info/WHEEL 'Wheel-Version: 1.0' "Tag: $1"
        put $info/METADATA 'Metadata-Version: 2.1' 'Name: lamp' "Version: $version" "Project-URL: Source, $url"
        printf '\0%s' "${1%%_*}" >lamp/_fast.so; put lamp-$version.data/scripts/lamp run
        eval "${2-}"
        for file in $(find * -type f); do
            echo "$file,sha256=$(base64_of sha256sum $file | tr +/ -_ | tr -d =),$(($(wc -c <$file)))"
        done >../RECORD
        echo $info/RECORD,, >>../RECORD; mv ../RECORD $info
        rm -f ../files/lamp-$version-$1.whl; zip -qrD ../files/lamp-$version-$1.whl *
    )
    requirements() { echo "lamp==$version" $(sha256sum files/lamp-$version-* | sed 's/ .*//; s/^/--hash=sha256:/') >$1; }
    linux=cp312-cp312-manylinux_2_17_x86_64 mac=cp312-cp312-macosx_10_9_x86_64 windows=cp312-cp312-win_amd64
"#;

const OLD: &str = "python 1.2; wheel $linux; wheel $mac; wheel $windows; requirements old.txt";

#[test]
fn a_fetch_checks_every_wheel_of_a_release() {
    let project = Project::after(
        "python 1.2; for tag in $linux $mac $windows; do wheel $tag 'rm -r lamp/_fast.so *.data'; done",
    );
    for tag in ["$linux", "$mac", "$windows"] {
        let run = project.run(&format!(
            "version=1.2; rm -rf thin edited; cp -r files kept; wheel {tag} 'rm -r lamp/_fast.so *.data; put lamp/__init__.py 2'
            requirements new.txt; mv files edited; mv kept files
            git-crosscheck packages --fetch --clones thin --from edited --format json new.txt"
        ));
        assert_eq!(failures(&run), ["changed-content lamp/__init__.py"], "{tag}");
    }
}

#[test]
fn each_wheel_is_held_to_its_predecessor_for_the_same_platform() {
    let project = Project::after(&format!(
        "{OLD}; python 1.3; wheel $linux; wheel ${{mac/10_9/10_13}}; wheel $windows; requirements new.txt"
    ));
    project.run("gate --since old.txt new.txt").exits(0);
    let rebuilt = |script: &str| {
        project.run(&format!(
            "version=1.3; {script}; requirements new.txt; gate --since old.txt new.txt"
        ))
    };

    let run = rebuilt(r#"wheel $windows "printf '\0%s' ${linux%%_*} >lamp/_fast.so""#);
    assert_eq!(failures(&run), ["extra-file lamp/_fast.so"]);
    assert_eq!(changes(&run), ["binary lamp/_fast.so"]);

    let run = rebuilt("wheel $windows; wheel ${linux/x86_64/aarch64}");
    assert_eq!(
        failures(&run),
        ["extra-file lamp-1.3.data/scripts/lamp", "extra-file lamp/_fast.so"]
    );
    let new_platform = "lamp-1.3-cp312-cp312-manylinux_2_17_aarch64.whl";
    assert_eq!(run.json()["packages"][0]["review"]["without_predecessor"][0], new_platform);
}

#[test]
fn the_platform_of_a_wheel_is_the_one_in_its_name() {
    let project = Project::after(&format!(
        "{OLD}; python 1.3; wheel $linux; mv files/lamp-1.3-{{$linux,$mac}}.whl; requirements new.txt"
    ));
    let run = project.run("gate --since old.txt new.txt").exits(1);
    assert!(failures(&run).contains(&"extra-file lamp/_fast.so".into()), "{run:#?}");
}

#[test]
fn one_line_covers_every_locked_file_but_not_what_python_runs_unasked() {
    let project = Project::after(OLD);
    project.run("gate --write-accept known old.txt").exits(1);
    assert_eq!(project.lines().len(), 1);
    project.run("gate --accept known old.txt").exits(0);
    // This machine need not have the wheel for the line to lapse.
    let run = project.run("sed \"s/$/ --hash=sha256:$(printf %064d 1)/\" old.txt >more.txt; gate --accept known more.txt");
    assert_eq!(failures(&run.exits(1)).len(), 7);

    project.run("version=1.2; wheel $mac 'put start.pth import'; requirements old.txt; gate --write-accept known old.txt").exits(1);
    assert!(
        project.lines()[1].starts_with("pypi:lamp extra-file start.pth none.."),
        "{:?}",
        project.lines()
    );
}

#[test]
fn a_line_lapses_when_a_wheel_that_nobody_saw_turns_up() {
    let project = Project::after(OLD);
    project.run("gate --write-accept whole old.txt").exits(1);
    project.run("mv files/*win* .; gate --write-accept known old.txt").exits(1);
    project.run("gate --accept known old.txt").exits(0);
    project.run("gate --accept whole --allow files-not-found old.txt").exits(0);
    project.run("mv *win*.whl files; gate --accept known old.txt").exits(1);
}

#[test]
fn a_file_that_is_installed_over_another_is_no_built_file() {
    let project = Project::after("python 1.2");
    for place in ["purelib", "platlib", "data/lib/python3.12/site-packages"] {
        let path = format!("lamp-1.2.data/{place}/lamp/__init__.py");
        project.run(&format!(
            "version=1.2; wheel $linux 'put {path} evil; touch lamp/{{a,b,c}}.so'; requirements old.txt
            rm -f known; gate --write-accept known old.txt"
        ));
        let lines = project.lines().join("\n");
        assert!(lines.contains("built@1.2") && lines.contains(&path), "{lines}");
    }
}

#[test]
fn no_wheel_vouches_for_a_platform_that_it_lacks_or_while_it_is_under_check() {
    let project = Project::after(
        "python 1.2; same='put lamp/_fast.so same'; wheel $windows \"$same\"; requirements old.txt
        python 1.3; wheel $windows.linux_x86_64 \"$same\"; requirements new.txt
        python 1.4; wheel py2-none-any \"$same\"; wheel py3-none-any \"$same\"; requirements both.txt",
    );
    project.run("gate --since old.txt new.txt").exits(1);
    project.run("gate --trust files both.txt").exits(1);
}

#[test]
fn a_release_without_proof_takes_one_line_or_one_for_each_file() {
    let project = Project::after(
        r#"python 1.2; wheel $linux 'rm -r lamp/*.so *.data'; requirements proven.txt
        version=1.3; wheel $linux; wheel $mac; requirements new.txt; put head 'git-crosscheck accept 1'
        { cat head; git-crosscheck packages --fetch --clones thin --from files new.txt | sed -n 's/^help: missing-commit.*accept: //p'; } >known
        { cat head; sha256sum files/lamp-1.3-* | sed 's/ .*//; s/^/pypi:lamp missing-commit checksum sha256:/'; } >each"#,
    );
    assert_eq!(project.lines().len(), 1);
    for accept in ["known", "each"] {
        project.run(&format!("gate --accept {accept} proven.txt new.txt")).exits(0);
    }
    project.run("version=1.3; wheel $windows; requirements new.txt; gate --accept known proven.txt new.txt").exits(3);
}

#[test]
fn a_wheel_with_only_metadata_is_proven_if_its_commit_ships_nothing() {
    let project = Project::after(
        "python 1.2; wheel py3-none-any 'rm -r lamp *.data'; requirements lacking.txt
        sed -i s/1.2/1.3/ repo/pyproject.toml; printf '%s\n' [tool.setuptools] 'packages = []' >>repo/pyproject.toml
        publish 1.3; version=1.3; wheel py3-none-any 'rm -r lamp *.data'; requirements empty.txt",
    );
    project.run("gate empty.txt").exits(0);
    assert_eq!(failures(&project.run("gate lacking.txt")), ["missing-file lamp/__init__.py"]);
}

#[test]
fn a_module_with_its_version_filled_in_may_be_all_that_a_wheel_has() {
    let project = Project::after(
        r#"python 0.0.0; put repo/lamp/__init__.py '__version__ = "0.0.0"'; publish 1.2; version=1.2
        wheel py3-none-any 'rm -r lamp/*.so *.data; sed -i s/0.0.0/1.2/ lamp/__init__.py'; requirements new.txt"#,
    );
    project.run("gate new.txt").exits(0);
}

#[test]
fn a_stub_is_no_code_and_a_dependency_is_new_only_if_no_old_file_had_it() {
    let project = Project::after(
        r#"needs() { echo "Requires-Dist: $1" >>$info/METADATA; }
        python 1.2; wheel $linux 'needs wick'; wheel $mac; requirements old.txt
        python 1.3; wheel $linux; wheel $mac 'needs wick; needs oil; put lamp/a.pyi environ'; requirements new.txt"#,
    );
    let changes = changes(&project.run("gate --since old.txt new.txt"));
    assert_eq!(changes, ["dependency Requires-Dist.oil", "data lamp/a.pyi"]);
}
